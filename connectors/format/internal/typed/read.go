package typed

import (
	"math"
	"math/big"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// maxDecimalBytes bounds a coefficient to about 2400 digits.
const maxDecimalBytes = 1000

func (c *Conversion) outOfRange() *sqlerr.Error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value is out of range for type %s", c.to)
}

// AppendInt adds a value that is passed as an integer.
func (c *Conversion) AppendInt(v *changelog.Vector, x int64) (err *sqlerr.Error) {
	if c.Class == Unsigned && x < 0 {
		if c.to.Kind.IsInteger() {
			return c.outOfRange()
		}
		return c.appendDecimal(v, decimal.FromInt128(0, uint64(x), 0))
	}
	switch c.to.Kind {
	case changelog.Int8:
	case changelog.Int4, changelog.Int2:
		if x != int64(int32(x)) || c.to.Kind == changelog.Int2 && x != int64(int16(x)) {
			return c.outOfRange()
		}
	case changelog.Bool:
		v.AppendBool(x != 0)
		return nil
	case changelog.Float4, changelog.Float8:
		return c.AppendFloat(v, float64(x))
	case changelog.Numeric:
		return c.appendDecimal(v, decimal.FromInt(x))
	case changelog.Date:
		x, err = datetime.CheckDate(x)
	default:
		x, err = c.toMicros(x)
	}
	if err == nil {
		v.AppendInt(x)
	}
	return err
}

func (c *Conversion) toMicros(x int64) (int64, *sqlerr.Error) {
	if c.PerSecond > datetime.Second {
		x = datetime.FloorDiv(x, c.PerSecond/datetime.Second)
	} else if factor := datetime.Second / c.PerSecond; x > math.MaxInt64/factor || x < math.MinInt64/factor {
		return 0, datetime.ErrTimestampRange
	} else {
		x *= factor
	}
	switch {
	case c.Class == Time && (x < 0 || x > datetime.Day):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time out of range")
	case x < datetime.MinTimestamp || x > datetime.MaxTimestamp:
		return 0, datetime.ErrTimestampRange
	case c.Class == Local && c.to.Kind == changelog.TimestampTZ:
		x = datetime.FromLocal(x, c.zone)
	}
	return pgtext.FitTime(x, c.to), nil
}

// AppendFloat adds a value that is passed as a float.
func (c *Conversion) AppendFloat(v *changelog.Vector, x float64) *sqlerr.Error {
	switch c.to.Kind {
	case changelog.Numeric:
		return c.appendDecimal(v, decimal.FromFloat(x, 64))
	case changelog.Float4:
		narrow := float64(float32(x))
		if math.IsInf(narrow, 0) && !math.IsInf(x, 0) {
			return c.outOfRange()
		}
		x = narrow
	}
	v.AppendFloat(x)
	return nil
}

func (c *Conversion) appendDecimal(v *changelog.Vector, d decimal.Decimal) *sqlerr.Error {
	if c.to.Kind.IsFloat() {
		return c.AppendFloat(v, d.Float64())
	}
	d, err := pgtext.FitDecimal(d, c.to)
	if err == nil {
		v.AppendDecimal(d)
	}
	return err
}

// AppendBytes adds a value that is passed as bytes.
func (c *Conversion) AppendBytes(v *changelog.Vector, b []byte) *sqlerr.Error {
	if c.Class == Decimal {
		return c.appendCoefficient(v, b)
	}
	if c.to.Kind != changelog.Bytea && c.Class != UUID {
		if err := format.CheckText(b); err != nil {
			return err.WithHint("Declare the column as bytea.")
		}
	}
	if !c.verbatim {
		return c.parser.Append(v, b)
	}
	v.AppendBytes(b)
	return nil
}

func (c *Conversion) appendCoefficient(v *changelog.Vector, b []byte) *sqlerr.Error {
	negative := len(b) > 0 && b[0] >= 0x80
	switch {
	case len(b) > maxDecimalBytes:
		return c.outOfRange()
	case len(b) > 16:
		coefficient := new(big.Int).SetBytes(b)
		if negative {
			coefficient.Sub(coefficient, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return c.appendDecimal(v, decimal.FromBig(coefficient, c.Scale))
	}
	var hi, lo uint64
	if negative {
		hi, lo = math.MaxUint64, math.MaxUint64
	}
	for _, digit := range b {
		hi, lo = hi<<8|lo>>56, lo<<8|uint64(digit)
	}
	return c.appendDecimal(v, decimal.FromInt128(int64(hi), lo, c.Scale))
}
