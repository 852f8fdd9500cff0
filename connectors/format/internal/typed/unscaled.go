package typed

import (
	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// AppendUnscaled adds a decimal whose coefficient is passed as an integer.
func (c *Conversion) AppendUnscaled(v *changelog.Vector, coefficient int64) *sqlerr.Error {
	return c.appendDecimal(v, decimal.New(coefficient, c.Scale))
}

// Unscaled returns the coefficient of value i, for a decimal of at most 18 digits.
func (c *Conversion) Unscaled(v *changelog.Vector, i int) (int64, *sqlerr.Error) {
	b, err := c.Bytes(v, i)
	if err != nil {
		return 0, err
	}
	coefficient := int64(int8(b[0]))
	for _, digit := range b[1:] {
		coefficient = coefficient<<8 | int64(digit)
	}
	return coefficient, nil
}

// AppendWidened appends the bytes of a decimal's coefficient, with its sign extended to make size bytes.
func AppendWidened(dst, coefficient []byte, size int) []byte {
	for range size - len(coefficient) {
		dst = append(dst, byte(int8(coefficient[0])>>7))
	}
	return append(dst, coefficient...)
}
