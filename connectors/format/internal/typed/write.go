package typed

import (
	"encoding/binary"
	"math"
	"math/big"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

var errDoesNotFit = sqlerr.New(sqlerr.NumericValueOutOfRange, "the value does not fit its type in the schema")

func (c *Conversion) decimalOf(v *changelog.Vector, i int) decimal.Decimal {
	switch c.to.Kind {
	case changelog.Float4:
		return decimal.FromFloat(v.Floats()[i], 32)
	case changelog.Float8:
		return decimal.FromFloat(v.Floats()[i], 64)
	}
	return v.Decimal(i)
}

// Int returns value i as an integer, which must fit in so many bits.
func (c *Conversion) Int(v *changelog.Vector, i, bits int) (int64, *sqlerr.Error) {
	x, ok := v.Words[i], true
	switch kind := c.to.Kind; {
	case kind.IsInteger() || kind == changelog.Bool:
	case kind.IsFloat():
		f := v.Floats()[i]
		x, ok = int64(f), f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64
	case kind == changelog.Numeric:
		d := v.Decimal(i)
		if !d.IsInteger() {
			return 0, errDoesNotFit
		}
		if x, ok = d.Int64(); !ok && c.Class == Unsigned && bits == 64 {
			if whole := d.Round(0).Coefficient(); whole.IsUint64() {
				return int64(whole.Uint64()), nil
			}
		}
	case datetime.IsInfinite(x):
		ok = false
	case kind != changelog.Date:
		x, ok = c.fromMicros(x)
	}
	if c.Class == Unsigned {
		ok = ok && x >= 0 && (bits == 64 || x <= math.MaxUint32)
	} else if bits == 32 {
		ok = ok && x == int64(int32(x))
	}
	if !ok {
		return 0, errDoesNotFit
	}
	return x, nil
}

func (c *Conversion) fromMicros(x int64) (int64, bool) {
	if c.Class == Local && c.to.Kind == changelog.TimestampTZ {
		x = datetime.ToLocal(x, c.zone)
	}
	if c.PerSecond <= datetime.Second {
		return datetime.FloorDiv(x, datetime.Second/c.PerSecond), true
	}
	factor := c.PerSecond / datetime.Second
	return x * factor, x <= math.MaxInt64/factor && x >= math.MinInt64/factor
}

// FloatBits returns value i as the bits of a float of that size.
func (c *Conversion) FloatBits(v *changelog.Vector, i, bits int) (uint64, *sqlerr.Error) {
	x := v.Floats()[i]
	if c.to.Kind == changelog.Numeric {
		x = v.Decimal(i).Float64()
	}
	switch narrow := float32(x); {
	case bits == 64:
		return math.Float64bits(x), nil
	case math.IsInf(float64(narrow), 0) && !math.IsInf(x, 0):
		return 0, errDoesNotFit
	default:
		return uint64(math.Float32bits(narrow)), nil
	}
}

// Bytes returns value i as bytes, which last until the next call.
func (c *Conversion) Bytes(v *changelog.Vector, i int) ([]byte, *sqlerr.Error) {
	switch {
	case c.Class == Decimal:
		return c.coefficient(c.decimalOf(v, i))
	case c.Class == Text && c.to.Kind == changelog.Bytea:
		return v.Bytes(i), format.CheckText(v.Bytes(i))
	case c.verbatim:
		return v.Bytes(i), nil
	}
	c.scratch = c.formatter.Append(c.scratch[:0], v, i)
	return c.scratch, nil
}

func (c *Conversion) coefficient(d decimal.Decimal) ([]byte, *sqlerr.Error) {
	if !d.IsFinite() {
		return nil, errDoesNotFit
	}
	d, err := d.Fit(c.Precision, c.Scale)
	if err != nil {
		return nil, err
	}
	if small, ok := d.Small(); ok {
		c.scratch = binary.BigEndian.AppendUint64(c.scratch[:0], uint64(small))
	} else {
		whole := d.Coefficient()
		size := whole.BitLen()/8 + 1
		if whole.Sign() < 0 {
			whole.Add(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		}
		c.scratch = whole.FillBytes(make([]byte, size))
	}
	b := c.scratch
	for len(b) > 1 && b[0] == byte(int8(b[1])>>7) {
		b = b[1:]
	}
	return b, nil
}
