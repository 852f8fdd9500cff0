package changelog

import (
	"math"
	"slices"

	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// Vector is one column of a batch. Every value is one 64-bit word, which is
// either the value or the place of its bytes in Data (see [Kind]). Moving rows
// therefore moves only words, whatever the type, and a decoder can point at
// text where it was read.
//
// The word under a NULL may be any value that is valid for the layout; 0 always is.
type Vector struct {
	Type  Type
	Words []int64
	Data  []byte
	Nulls Bitmap

	// own is this vector's buffer, set aside while Data is another's.
	own    []byte
	shared bool
	// lasting says that Data outlives the call that lent the vector.
	lasting bool
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector { return &Vector{Type: t} }

// SpanWord is the word for Data[offset:offset+length].
func SpanWord(offset, length int) int64 { return int64(offset)<<32 | int64(length)<<1 | 1 }

// SpanOf is the inverse of [SpanWord].
func SpanOf(word int64) (offset, length int) { return int(uint64(word) >> 32), int(uint32(word) >> 1) }

// The bounds of a numeric that fits in a word.
const (
	MaxSmallCoefficient = 1<<55 - 1
	MaxSmallScale       = 127
)

// SmallNumeric is the word for coefficient / 10^scale. Every numeric within
// ±MaxSmallCoefficient and MaxSmallScale is held this way, and all others as spans.
func SmallNumeric(coefficient int64, scale int) int64 { return coefficient<<8 | int64(scale)<<1 }

// SplitSmallNumeric is the inverse of [SmallNumeric], for an even word.
func SplitSmallNumeric(word int64) (coefficient int64, scale int) {
	return word >> 8, int(word >> 1 & MaxSmallScale)
}

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.Words) }

// IsNull reports whether value i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls.Has(i) }

// IsTrue reports whether boolean value i is neither false nor NULL.
func (v *Vector) IsTrue(i int) bool { return v.Words[i] != 0 && !v.Nulls.Has(i) }

// Floats views the words of a float vector.
func (v *Vector) Floats() []float64 { return unsafecast.Words[float64](v.Words) }

// Bytes returns the bytes of span i, valid until the vector is reset.
func (v *Vector) Bytes(i int) []byte {
	offset, length := SpanOf(v.Words[i])
	return v.Data[offset : offset+length : offset+length]
}

// Text views span i as a string, valid until the vector is reset.
func (v *Vector) Text(i int) string { return unsafecast.String(v.Bytes(i)) }

// Reset empties the vector and keeps its buffers.
func (v *Vector) Reset() {
	if v.shared {
		v.Data, v.own, v.shared = v.own, nil, false
	}
	v.Words, v.Data, v.Nulls, v.lasting = v.Words[:0], v.Data[:0], v.Nulls[:0], false
}

// Resize resets the vector to n words, which the caller must all set, and returns them.
func (v *Vector) Resize(n int) []int64 {
	v.Reset()
	v.Words = slices.Grow(v.Words, n)[:n]
	return v.Words
}

// Truncate keeps the first n values.
func (v *Vector) Truncate(n int) {
	v.Words = v.Words[:n]
	v.Nulls.Truncate(n)
}

// Share makes the spans refer to data, which the vector will not write to.
func (v *Vector) Share(data []byte) {
	if !v.shared {
		v.own, v.shared = v.Data, true
	}
	v.Data, v.lasting = slices.Clip(data), false
}

// ShareWith makes the spans refer to the Data of src.
func (v *Vector) ShareWith(src *Vector) {
	v.Share(src.Data)
	v.lasting = src.lasting
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.Nulls.Set(len(v.Words))
	v.Words = append(v.Words, 0)
}

// AppendInt adds an integer, date, time or timestamp.
func (v *Vector) AppendInt(x int64) { v.Words = append(v.Words, x) }

// AppendBool adds a boolean.
func (v *Vector) AppendBool(x bool) {
	var word int64
	if x {
		word = 1
	}
	v.Words = append(v.Words, word)
}

// AppendFloat adds a float.
func (v *Vector) AppendFloat(x float64) { v.Words = append(v.Words, int64(math.Float64bits(x))) }

// AppendBytes adds a copy of b.
func (v *Vector) AppendBytes(b []byte) {
	v.Words = append(v.Words, SpanWord(len(v.Data), len(b)))
	v.Data = append(v.Data, b...)
}

// AppendText adds a copy of s.
func (v *Vector) AppendText(s string) { v.AppendBytes(unsafecast.Bytes(s)) }

// EndSpan adds, as one value, the bytes that the caller appended to Data from start on.
func (v *Vector) EndSpan(start int) { v.Words = append(v.Words, SpanWord(start, len(v.Data)-start)) }

// AppendGrown takes the outcome of a function that appended to Data. Unless that failed, what
// it added becomes one value.
func (v *Vector) AppendGrown(data []byte, err *sqlerr.Error) *sqlerr.Error {
	if start := len(v.Data); err == nil {
		v.Data = data
		v.EndSpan(start)
	}
	return err
}

// AppendFrom adds a copy of value i of src.
func (v *Vector) AppendFrom(src *Vector, i int) {
	switch word := src.Words[i]; {
	case src.IsNull(i):
		v.AppendNull()
	case word&1 != 0 && v.Type.Kind.Layout() != Fixed:
		v.AppendBytes(src.Bytes(i))
	default:
		v.Words = append(v.Words, word)
	}
}

// AppendRows adds copies of the given values of src.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	base := len(v.Words)
	v.appendWords(src, rows)
	v.adopt(src.Data, base)
}

// AppendAll adds copies of all values of src.
func (v *Vector) AppendAll(src *Vector) {
	base := len(v.Words)
	v.Words = append(v.Words, src.Words...)
	for i := range min(len(src.Nulls)*64, src.Len()) {
		if src.IsNull(i) {
			v.Nulls.Set(base + i)
		}
	}
	v.adopt(src.Data, base)
}

// Gather makes v the given values of src. It shares src's Data.
func (v *Vector) Gather(src *Vector, rows []int32) {
	v.Reset()
	v.appendWords(src, rows)
	v.ShareWith(src)
}

func (v *Vector) appendWords(src *Vector, rows []int32) {
	base := len(v.Words)
	v.Words = slices.Grow(v.Words, len(rows))[:base+len(rows)]
	to, from := v.Words[base:][:len(rows)], src.Words
	for i, row := range rows {
		to[i] = from[row]
	}
	if len(src.Nulls) > 0 {
		for i, row := range rows {
			if src.IsNull(int(row)) {
				v.Nulls.Set(base + i)
			}
		}
	}
}

// adopt copies the bytes that the words from base on locate in data.
func (v *Vector) adopt(data []byte, base int) {
	if v.Type.Kind.Layout() == Fixed {
		return
	}
	words, own := v.Words[base:], v.Data
	for i, word := range words {
		if word&1 != 0 {
			offset, length := SpanOf(word)
			words[i] = SpanWord(len(own), length)
			own = append(own, data[offset:offset+length]...)
		}
	}
	v.Data = own
}
