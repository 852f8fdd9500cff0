package decimal

import (
	"crypto/rand"
	"math/big"

	"streamsql/internal/sqlerr"
)

// Factorial returns n!.
func Factorial(n int64) (Decimal, *sqlerr.Error) {
	const largest = 32177 // whose factorial has no more than MaxIntegerDigits
	switch {
	case n < 0:
		return Decimal{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > largest:
		return Decimal{}, ErrOverflow
	}
	return own(new(big.Int).MulRange(1, n), 0), nil
}

// Random returns any of the values of d's scale from 0 to d, which is finite and not negative.
func (d Decimal) Random() Decimal {
	count := d.Coefficient()
	n, _ := rand.Int(rand.Reader, count.Add(count, big.NewInt(1))) // the system's source does not fail
	return own(n, d.Scale())
}
