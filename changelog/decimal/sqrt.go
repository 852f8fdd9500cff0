package decimal

import (
	"math/big"

	"streamsql/internal/sqlerr"
)

// ErrNegativeRoot is the error for the square root of a negative number.
var ErrNegativeRoot = sqlerr.New(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")

// Sqrt returns the square root of d, to at least 16 significant digits.
func (d Decimal) Sqrt() (Decimal, *sqlerr.Error) {
	weight, _ := d.leadingGroup()
	return d.SqrtScale(inexactScale(significantDigits-(weight*groupDigits/2+1), d, d))
}

// SqrtScale returns the square root of d, rounded to the given number of places.
func (d Decimal) SqrtScale(scale int) (Decimal, *sqlerr.Error) {
	switch {
	case d.neg:
		return Decimal{}, ErrNegativeRoot
	case !d.IsFinite():
		return d, nil
	}
	// A root that is truncated at a further place still rounds correctly.
	places := max(scale, (d.Scale()+1)/2) + 1
	return own(new(big.Int).Sqrt(d.coefficientAt(2*places)), places).Round(scale), nil
}
