package decimal

import (
	"math"
	"math/big"

	"streamsql/internal/sqlerr"
)

// The errors of logarithms and powers, which floats share.
var (
	ErrLogOfZero     = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrLogOfNegative = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	ErrZeroPower     = sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower  = sqlerr.New(sqlerr.InvalidArgumentForPower,
		"a negative number raised to a non-integer power yields a complex result")
)

// maxExponent bounds x in e^x.
const maxExponent = 6000

var one = FromInt(1)

// Exp returns e^d, to at least 16 significant digits.
func (d Decimal) Exp() (Decimal, *sqlerr.Error) {
	x := d.Float64()
	switch {
	case d.IsInf() && d.neg:
		return Decimal{}, nil
	case !d.IsFinite():
		return d, nil
	case x >= maxExponent:
		return Decimal{}, ErrOverflow
	case x <= -maxExponent:
		return New(0, MaxPrecision), nil
	}
	weight := int(x * math.Log10E)
	scale := inexactScale(significantDigits-weight, d, d)
	return fromFloat(exp(d.float(bitsFor(scale+weight))), scale), nil
}

func (d Decimal) checkLogarithm() *sqlerr.Error {
	switch {
	case d.neg:
		return ErrLogOfNegative
	case d.IsZero():
		return ErrLogOfZero
	}
	return nil
}

// Ln returns the natural logarithm of d, to at least 16 significant digits.
func (d Decimal) Ln() (Decimal, *sqlerr.Error) {
	if err := d.checkLogarithm(); err != nil || !d.IsFinite() {
		return d, err
	}
	scale := inexactScale(significantDigits-d.lnWeight(), d, d)
	return fromFloat(ln(d.float(bitsFor(scale))), scale), nil
}

// Log returns the logarithm of d to a base, to at least 16 significant digits.
func (d Decimal) Log(base Decimal) (Decimal, *sqlerr.Error) {
	if d.IsNaN() || base.IsNaN() {
		return NaN(), nil
	}
	for _, x := range []Decimal{base, d} {
		if err := x.checkLogarithm(); err != nil {
			return Decimal{}, err
		}
	}
	switch {
	case d.IsInf() && base.IsInf():
		return NaN(), nil
	case base.IsInf():
		return Decimal{}, nil
	case d.IsInf():
		return d, nil
	case base.Cmp(one) == 0:
		return Decimal{}, ErrDivisionByZero
	}
	scale := inexactScale(significantDigits-d.lnWeight()+base.lnWeight(), d, base)
	precision := bitsFor(scale + 2*max(-base.lnWeight(), 0))
	x := ln(d.float(precision))
	return fromFloat(x.Quo(x, ln(base.float(precision))), scale), nil
}

// lnWeight estimates the power of ten of the first digit of ln(d).
func (d Decimal) lnWeight() int {
	offset := d.Sub(one).Abs()
	switch {
	case offset.IsZero():
		return 0
	case offset.Cmp(New(1, 1)) <= 0:
		return offset.Digits() - offset.Scale() - 1
	}
	return int(math.Log10(math.Abs(d.log10() * math.Ln10)))
}

// log10 estimates the logarithm of the magnitude of d, which may be beyond the range of a float.
func (d Decimal) log10() float64 {
	weight := d.Digits() - d.Scale() - 1
	lead := FromBig(d.Abs().Coefficient(), d.Scale()+weight)
	return math.Log10(lead.Float64()) + float64(weight)
}

// Pow returns d raised to a power, to at least 16 significant digits.
func (d Decimal) Pow(power Decimal) (Decimal, *sqlerr.Error) {
	switch {
	case d.IsZero() && power.neg:
		return Decimal{}, ErrZeroPower
	case d.neg && power.IsFinite() && !power.IsInteger():
		return Decimal{}, ErrComplexPower
	case !d.IsFinite() || !power.IsFinite():
		return d.specialPow(power), nil
	}
	n, fits := power.Int64()
	whole := fits && n == int64(int32(n)) && power.IsInteger()
	if d.IsZero() && !whole {
		return New(0, significantDigits), nil
	}
	var weight float64
	if offset := d.Abs().Sub(one); !offset.IsZero() && offset.Scale()-offset.Digits() > 8 {
		product, _ := offset.Mul(power) // ln(1+x) is x, where a float would see only the 1
		weight = product.Float64() * math.Log10E
	} else if !d.IsZero() && !offset.IsZero() {
		weight = power.Float64() * d.log10()
	}
	switch {
	case weight > MaxIntegerDigits || !whole && weight > maxExponent*math.Log10E:
		return Decimal{}, ErrOverflow
	case weight < -MaxPrecision-1:
		return New(0, MaxPrecision), nil
	}
	scale := inexactScale(significantDigits-int(weight), d, power)
	if whole {
		return d.powInt(n, scale, bitsFor(scale+int(weight)))
	}
	precision := bitsFor(scale + int(weight) + min(max(power.Digits()-power.Scale(), 0), MaxScale))
	x := ln(d.Abs().float(precision))
	result := fromFloat(exp(x.Mul(x, power.float(precision))), scale)
	if d.neg && power.Coefficient().Bit(power.Scale()) != 0 {
		result = result.Neg()
	}
	return result, nil
}

// specialPow is Pow where an operand is not finite. The result is then 0, 1 or not finite either.
func (d Decimal) specialPow(power Decimal) Decimal {
	size := d.Abs().Cmp(one)
	switch {
	case power.IsZero() || size == 0 && (!d.neg || power.IsInf()):
		return one
	case d.IsNaN() || power.IsNaN():
		return NaN()
	case (size > 0) == power.neg:
		return Decimal{}
	case d.neg && power.Coefficient().Bit(power.Scale()) != 0:
		return Inf(-1)
	}
	return Inf(1)
}

func (d Decimal) powInt(n int64, scale int, precision uint) (Decimal, *sqlerr.Error) {
	count := int(max(n, -n))
	if count*max(d.Digits(), d.Scale()) <= MaxScale {
		c := d.Coefficient()
		exact := own(c.Exp(c, big.NewInt(int64(count)), nil), d.Scale()*count)
		if n < 0 {
			return one.DivScale(exact, scale)
		}
		return exact.Round(scale), nil
	}
	result, x := one.float(precision), d.float(precision)
	for ; count > 0; count >>= 1 {
		if count&1 != 0 {
			result.Mul(result, x)
		}
		x.Mul(x, x)
	}
	if n < 0 {
		result.Quo(one.float(precision), result)
	}
	return fromFloat(result, scale).checked()
}

// bitsFor returns a binary precision at which rounding errors stay far below the given number of digits.
func bitsFor(digits int) uint { return uint(max(digits, 0)*10/3 + 128) }

func (d Decimal) float(precision uint) *big.Float {
	return new(big.Float).SetPrec(precision).Quo(new(big.Float).SetInt(d.Coefficient()), new(big.Float).SetInt(bigPow10(d.Scale())))
}

func fromFloat(x *big.Float, scale int) Decimal {
	x.Mul(x, new(big.Float).SetInt(bigPow10(scale)))
	coefficient, _ := x.Add(x, big.NewFloat(float64(x.Sign())/2)).Int(nil)
	return own(coefficient, scale)
}

func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(sum.Prec())
}

// exp sums the Taylor series of a small fraction of x, and squares that back. It overwrites x.
func exp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+8, 0)
	x.SetMantExp(x, -halvings)
	sum, term := one.float(x.Prec()), one.float(x.Prec())
	for n := 1.0; !negligible(term, sum); n++ {
		sum.Add(sum, term.Quo(term.Mul(term, x), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// ln takes roots until x is near 1, and sums the series of 2 atanh((x-1)/(x+1)). It overwrites x.
func ln(x *big.Float) *big.Float {
	roots := 0
	for ; x.Cmp(big.NewFloat(1.01)) > 0 || x.Cmp(big.NewFloat(0.99)) < 0; roots++ {
		x.Sqrt(x)
	}
	unit := big.NewFloat(1)
	z := new(big.Float).Sub(x, unit)
	z.Quo(z, x.Add(x, unit))
	sum, term, square := new(big.Float).Set(z), new(big.Float).Set(z), new(big.Float).Mul(z, z)
	for n := 3.0; !negligible(term, sum); n += 2 {
		sum.Add(sum, term.Quo(z.Mul(z, square), big.NewFloat(n)))
	}
	return sum.SetMantExp(sum, roots+1)
}
