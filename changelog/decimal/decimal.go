// Package decimal is PostgreSQL's numeric: an exact decimal that remembers its
// scale, or NaN, or an infinity.
//
// A [Decimal] is an immutable value. While coefficients fit in 128 bits, which
// covers 38 digits, arithmetic does not allocate; beyond that it uses math/big,
// up to [MaxIntegerDigits] before the point and [MaxScale] after it. Rounding is
// half away from zero.
package decimal

import (
	"cmp"
	"math"
	"math/big"

	"streamsql/internal/sqlerr"
)

// The limits of a value.
const (
	MaxIntegerDigits = 131072
	MaxScale         = 16383
	// MaxPrecision bounds a declared precision or scale, and the scale of an inexact result.
	MaxPrecision = 1000
)

// The errors of arithmetic.
var (
	ErrOverflow       = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
)

type form uint8

const (
	finite form = iota
	infinite
	notANumber
)

// Decimal is a coefficient divided by 10^scale. The zero Decimal is 0.
type Decimal struct {
	mag uint128
	// wide is the magnitude if that does not fit in mag. It is never changed.
	wide *big.Int
	header
}

// header is apart so that Decimal has few enough fields to live in registers.
type header struct {
	scale int32
	neg   bool
	form  form
}

// New returns coefficient / 10^scale, for a scale from 0 to MaxScale.
func New(coefficient int64, scale int) Decimal {
	mag := uint64(coefficient)
	if coefficient < 0 {
		mag = -mag
	}
	return Decimal{mag: uint128{lo: mag}, header: header{scale: int32(scale), neg: coefficient < 0}}
}

// FromInt returns n with a scale of 0.
func FromInt(n int64) Decimal { return New(n, 0) }

// FromInt128 returns the two's complement integer hi*2^64 + lo, divided by 10^scale.
func FromInt128(hi int64, lo uint64, scale int) Decimal {
	mag := uint128{uint64(hi), lo}
	if hi < 0 {
		mag = uint128{}.sub(mag)
	}
	return narrow(mag, hi < 0, scale)
}

// FromBig returns coefficient / 10^scale. The scale may be negative.
func FromBig(coefficient *big.Int, scale int) Decimal {
	return own(new(big.Int).Set(coefficient), scale)
}

// NaN returns the value that is not a number. It equals itself and is greater than all others.
func NaN() Decimal { return Decimal{header: header{form: notANumber}} }

// Inf returns the infinity of the given sign.
func Inf(sign int) Decimal { return Decimal{header: header{form: infinite, neg: sign < 0}} }

func narrow(mag uint128, neg bool, scale int) Decimal {
	return Decimal{mag: mag, header: header{scale: int32(scale), neg: neg && !mag.isZero()}}
}

// own is FromBig for a coefficient that the caller gives up.
func own(coefficient *big.Int, scale int) Decimal {
	if scale < 0 {
		coefficient.Mul(coefficient, bigPow10(-scale))
		scale = 0
	}
	neg := coefficient.Sign() < 0
	coefficient.Abs(coefficient)
	if coefficient.BitLen() > 128 {
		return Decimal{wide: coefficient, header: header{scale: int32(scale), neg: neg}}
	}
	var buf [16]byte
	return narrow(uint128FromBytes(coefficient.FillBytes(buf[:])), neg, scale)
}

func bigPow10(n int) *big.Int {
	if n < len(pow10) {
		return pow10[n].big()
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Coefficient returns a new copy of the signed coefficient of a finite d.
func (d Decimal) Coefficient() *big.Int {
	c := d.mag.big()
	if d.wide != nil {
		c.Set(d.wide)
	}
	if d.neg {
		c.Neg(c)
	}
	return c
}

// coefficientAt is Coefficient for a scale that is no less than d's.
func (d Decimal) coefficientAt(scale int) *big.Int {
	c := d.Coefficient()
	if scale == d.Scale() {
		return c
	}
	return c.Mul(c, bigPow10(scale-d.Scale()))
}

// Small returns the coefficient, if d is finite and that fits in an int64.
func (d Decimal) Small() (coefficient int64, ok bool) {
	coefficient = int64(d.mag.lo)
	if d.neg {
		coefficient = -coefficient
	}
	return coefficient, d.isNarrow() && d.mag.hi == 0 && (coefficient < 0) == d.neg
}

func (d Decimal) isNarrow() bool { return d.form == finite && d.wide == nil }

// Scale returns the number of digits that are shown after the point.
func (d Decimal) Scale() int { return int(d.scale) }

// IsNaN reports whether d is NaN.
func (d Decimal) IsNaN() bool { return d.form == notANumber }

// IsInf reports whether d is an infinity.
func (d Decimal) IsInf() bool { return d.form == infinite }

// IsFinite reports whether d is neither NaN nor an infinity.
func (d Decimal) IsFinite() bool { return d.form == finite }

// IsZero reports whether d is zero, of any scale.
func (d Decimal) IsZero() bool { return d.isNarrow() && d.mag.isZero() }

// IsInteger reports whether d is finite and has no fraction.
func (d Decimal) IsInteger() bool { return d.IsFinite() && d.Trunc(0).Cmp(d) == 0 }

// Sign returns -1, 0 or 1. That of NaN is 1.
func (d Decimal) Sign() int {
	switch {
	case d.neg:
		return -1
	case d.IsZero():
		return 0
	}
	return 1
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	d.neg = !d.neg && !d.IsZero() && !d.IsNaN()
	return d
}

// Abs returns d without its sign.
func (d Decimal) Abs() Decimal {
	d.neg = false
	return d
}

// Digits returns the number of digits in the coefficient, which is 0 for zero.
func (d Decimal) Digits() int {
	if d.wide == nil {
		return d.mag.digits()
	}
	n := int(float64(d.wide.BitLen()) * (math.Ln2 / math.Ln10))
	if d.wide.Cmp(bigPow10(n)) >= 0 {
		n++
	}
	return n
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than o.
func (d Decimal) Cmp(o Decimal) int {
	if d.form != finite || o.form != finite {
		return cmp.Compare(d.rank(), o.rank())
	}
	if d.neg != o.neg {
		return cmp.Compare(d.Sign(), o.Sign())
	}
	scale := max(d.Scale(), o.Scale())
	a, b, ok := aligned(d, o, scale)
	switch {
	case !ok:
		return d.coefficientAt(scale).Cmp(o.coefficientAt(scale))
	case d.neg:
		return b.cmp(a)
	}
	return a.cmp(b)
}

// rank orders -Infinity, the finite values, Infinity and NaN.
func (d Decimal) rank() int { return int(d.form) * d.Sign() }

// aligned returns both magnitudes at the given scale, if they fit.
func aligned(d, o Decimal, scale int) (a, b uint128, ok bool) {
	if !d.isNarrow() || !o.isNarrow() {
		return a, b, false
	}
	if d.scale == o.scale {
		return d.mag, o.mag, true
	}
	a, okA := d.mag.mulPow10(scale - d.Scale())
	b, okB := o.mag.mulPow10(scale - o.Scale())
	return a, b, okA && okB
}

// checked returns d, or an error if it has too many digits before the point.
func (d Decimal) checked() (Decimal, *sqlerr.Error) {
	// A digit takes more than three bits, so most values need no exact count.
	if d.wide != nil && d.wide.BitLen() > 3*MaxIntegerDigits && d.Digits()-d.Scale() > MaxIntegerDigits {
		return Decimal{}, ErrOverflow
	}
	return d, nil
}
