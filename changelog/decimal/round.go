package decimal

import (
	"math/big"
	"strconv"

	"streamsql/internal/sqlerr"
)

type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	floor
	ceiling
)

// increments reports whether the magnitude of a truncated quotient must grow by one.
func (r rounding) increments(neg bool, remainder, divisor uint128) bool {
	if r == halfAway {
		return !remainder.less(divisor.sub(remainder))
	}
	return !remainder.isZero() && r.awayFromZero(neg)
}

func (r rounding) awayFromZero(neg bool) bool { return r == floor && neg || r == ceiling && !neg }

// quotient returns n / d, rounded. It overwrites n.
func (r rounding) quotient(n, d *big.Int) *big.Int {
	sign := n.Sign() * d.Sign()
	q, remainder := n.QuoRem(n, d, new(big.Int))
	if remainder.Sign() != 0 && r.awayFromZero(sign < 0) || r == halfAway && remainder.Lsh(remainder, 1).CmpAbs(d) >= 0 {
		q.Add(q, big.NewInt(int64(sign)))
	}
	return q
}

// Round returns d with the given number of places. A negative number rounds to tens, hundreds and so on.
func (d Decimal) Round(places int) Decimal { return d.rescale(places, halfAway) }

// Trunc is like Round, but toward zero.
func (d Decimal) Trunc(places int) Decimal { return d.rescale(places, towardZero) }

// Floor returns the greatest integer that is not above d.
func (d Decimal) Floor() Decimal { return d.rescale(0, floor) }

// Ceil returns the least integer that is not below d.
func (d Decimal) Ceil() Decimal { return d.rescale(0, ceiling) }

func (d Decimal) rescale(places int, mode rounding) Decimal {
	places = min(max(places, -MaxIntegerDigits-1), MaxScale)
	drop := d.Scale() - places
	if drop == 0 || !d.IsFinite() {
		return d
	}
	if drop < 0 {
		if mag, ok := d.mag.mulPow10(-drop); ok && d.wide == nil {
			return narrow(mag, d.neg, places)
		}
		return own(d.coefficientAt(places), places)
	}
	if d.wide == nil && drop < len(pow10) {
		mag, remainder := d.mag.divMod(pow10[drop])
		if mode.increments(d.neg, remainder, pow10[drop]) {
			mag, _ = mag.add(pow10[0])
		}
		if mag, ok := mag.mulPow10(max(-places, 0)); ok {
			return narrow(mag, d.neg, max(places, 0))
		}
	}
	return own(mode.quotient(d.Coefficient(), bigPow10(drop)), places)
}

// TrimScale returns d without the zeros that end its fraction.
func (d Decimal) TrimScale() Decimal {
	if d.IsZero() {
		return Decimal{}
	}
	var buf [40]byte
	digits, places := d.appendDigits(buf[:0]), d.Scale()
	for i := len(digits) - 1; places > 0 && digits[i] == '0'; i-- {
		places--
	}
	return d.Trunc(places)
}

// Fit returns d as a value of the type numeric(precision, scale).
func (d Decimal) Fit(precision, scale int) (Decimal, *sqlerr.Error) {
	d = d.Round(scale)
	limit := precision - scale
	if !d.IsInf() && (d.Digits()-d.Scale() <= limit || d.IsZero() || d.IsNaN()) {
		return d, nil
	}
	rule := "must round to an absolute value less than 10^" + strconv.Itoa(limit)
	if d.IsInf() {
		rule = "cannot hold an infinite value"
	} else if limit == 0 {
		rule = "must round to an absolute value less than 1"
	}
	return Decimal{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, rule)
}

// Int64 returns d rounded to an integer, if that fits.
func (d Decimal) Int64() (n int64, ok bool) { return d.Round(0).Small() }
