package decimal

import (
	"math/big"

	"streamsql/internal/sqlerr"
)

// Add returns d + o, with the greater of their scales. It cannot fail, so that
// a running sum can always be undone.
func (d Decimal) Add(o Decimal) Decimal {
	scale := max(d.Scale(), o.Scale())
	if a, b, ok := aligned(d, o, scale); ok {
		switch {
		case d.neg == o.neg:
			if sum, ok := a.add(b); ok {
				return narrow(sum, d.neg, scale)
			}
		case a.less(b):
			return narrow(b.sub(a), o.neg, scale)
		default:
			return narrow(a.sub(b), d.neg, scale)
		}
	}
	switch {
	case d.IsNaN() || o.IsNaN() || d.IsInf() && o.IsInf() && d.neg != o.neg:
		return NaN()
	case d.IsInf():
		return d
	case o.IsInf():
		return o
	}
	sum := d.coefficientAt(scale)
	return own(sum.Add(sum, o.coefficientAt(scale)), scale)
}

// Sub returns d - o, with the greater of their scales.
func (d Decimal) Sub(o Decimal) Decimal { return d.Add(o.Neg()) }

// Mul returns d * o, with the sum of their scales.
func (d Decimal) Mul(o Decimal) (Decimal, *sqlerr.Error) {
	scale := d.Scale() + o.Scale()
	if d.isNarrow() && o.isNarrow() && scale <= MaxScale {
		if product, ok := d.mag.mul(o.mag); ok {
			return narrow(product, d.neg != o.neg, scale), nil
		}
	}
	if !d.IsFinite() || !o.IsFinite() {
		if d.IsNaN() || o.IsNaN() || d.IsZero() || o.IsZero() {
			return NaN(), nil
		}
		return Inf(d.Sign() * o.Sign()), nil
	}
	product := d.Coefficient()
	return own(product.Mul(product, o.Coefficient()), scale).Round(min(scale, MaxScale)).checked()
}

// Div returns d / o, rounded to at least 16 significant digits and to no fewer
// places than either operand has.
func (d Decimal) Div(o Decimal) (Decimal, *sqlerr.Error) {
	dWeight, dLead := d.leadingGroup()
	oWeight, oLead := o.leadingGroup()
	weight := dWeight - oWeight
	if dLead <= oLead {
		weight--
	}
	return d.divide(o, inexactScale(significantDigits-weight*groupDigits, d, o), halfAway)
}

// DivScale returns d / o, rounded to the given number of places, from 0 to MaxScale.
func (d Decimal) DivScale(o Decimal, scale int) (Decimal, *sqlerr.Error) {
	return d.divide(o, scale, halfAway)
}

// DivTrunc returns the integer part of d / o.
func (d Decimal) DivTrunc(o Decimal) (Decimal, *sqlerr.Error) { return d.divide(o, 0, towardZero) }

// DivTruncScale returns d / o, rounded toward zero to a scale.
func (d Decimal) DivTruncScale(o Decimal, scale int) (Decimal, *sqlerr.Error) {
	return d.divide(o, scale, towardZero)
}

const (
	// significantDigits is how many digits an inexact result has at least.
	significantDigits = 16
	// groupDigits is the size of PostgreSQL's base-10000 digits, on which its choice of scales depends.
	groupDigits = 4
)

func inexactScale(wanted int, a, b Decimal) int {
	return min(max(wanted, a.Scale(), b.Scale()), MaxPrecision)
}

// leadingGroup returns the first base-10000 digit of d, and the power of 10000 that it counts.
func (d Decimal) leadingGroup() (weight int, group uint64) {
	digits := d.Digits()
	if digits == 0 {
		return 0, 0
	}
	weight = (digits - d.Scale() - 1) >> 2
	switch below := d.Scale() + weight*groupDigits; {
	case d.wide != nil:
		return weight, new(big.Int).Quo(d.wide, bigPow10(below)).Uint64()
	case below <= 0:
		return weight, d.mag.lo * pow10[-below].lo
	default:
		lead, _ := d.mag.divMod(pow10[below])
		return weight, lead.lo
	}
}

func (d Decimal) divide(o Decimal, scale int, mode rounding) (Decimal, *sqlerr.Error) {
	switch {
	case d.IsNaN() || o.IsNaN() || d.IsInf() && o.IsInf():
		return NaN(), nil
	case o.IsZero():
		return Decimal{}, ErrDivisionByZero
	case d.IsInf():
		return Inf(d.Sign() * o.Sign()), nil
	case o.IsInf():
		return Decimal{}, nil
	}
	neg, shift := d.neg != o.neg, scale-d.Scale()+o.Scale()
	up, down := max(shift, 0), max(-shift, 0)
	if divisor, ok := o.mag.mulPow10(down); ok && d.isNarrow() && o.isNarrow() && up < len(pow10) {
		quotient, remainder, ok := d.mag.mulWide(pow10[up]).divMod(divisor)
		if ok && mode.increments(neg, remainder, divisor) {
			quotient, ok = quotient.add(pow10[0])
		}
		if ok {
			return narrow(quotient, neg, scale), nil
		}
	}
	return own(mode.quotient(d.coefficientAt(d.Scale()+up), o.coefficientAt(o.Scale()+down)), scale).checked()
}

// Mod returns the remainder of d / o, which has d's sign.
func (d Decimal) Mod(o Decimal) (Decimal, *sqlerr.Error) {
	switch {
	case o.IsZero() && !d.IsNaN():
		return Decimal{}, ErrDivisionByZero
	case !d.IsFinite() || o.IsNaN():
		return NaN(), nil
	case o.IsInf():
		return d, nil
	}
	scale := max(d.Scale(), o.Scale())
	if a, b, ok := aligned(d, o, scale); ok {
		_, remainder := a.divMod(b)
		return narrow(remainder, d.neg, scale), nil
	}
	remainder := d.coefficientAt(scale)
	return own(remainder.Rem(remainder, o.coefficientAt(scale)), scale), nil
}

// GCD returns the greatest value that divides both d and o.
func (d Decimal) GCD(o Decimal) Decimal {
	if !d.IsFinite() || !o.IsFinite() {
		return NaN()
	}
	scale := max(d.Scale(), o.Scale())
	return own(new(big.Int).GCD(nil, nil, d.coefficientAt(scale), o.coefficientAt(scale)), scale)
}
