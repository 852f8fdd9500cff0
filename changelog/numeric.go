package changelog

import "streamsql/changelog/decimal"

// Decimal returns numeric value i. It allocates only beyond 38 digits.
func (v *Vector) Decimal(i int) decimal.Decimal {
	if word := v.Words[i]; word&1 == 0 {
		return decimal.New(SplitSmallNumeric(word))
	}
	return decimal.FromStored(v.Bytes(i))
}

// AppendDecimal adds a numeric.
func (v *Vector) AppendDecimal(d decimal.Decimal) { v.Words = append(v.Words, v.DecimalWord(d)) }

// DecimalWord returns the word for d, having added to Data any bytes that it needs.
func (v *Vector) DecimalWord(d decimal.Decimal) int64 {
	if c, ok := d.Small(); ok && c >= -MaxSmallCoefficient && c <= MaxSmallCoefficient && d.Scale() <= MaxSmallScale {
		return SmallNumeric(c, d.Scale())
	}
	start := len(v.Data)
	v.Data = d.AppendStored(v.Data)
	return SpanWord(start, len(v.Data)-start)
}
