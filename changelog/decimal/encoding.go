package decimal

import (
	"encoding/binary"
	"math/big"
)

// AppendStored appends the stored form of d: a byte for its form and sign, two
// for its scale, and the magnitude, big-endian, in no fewer than 16.
func (d Decimal) AppendStored(dst []byte) []byte {
	flags := byte(d.form) << 1
	if d.neg {
		flags |= 1
	}
	dst = binary.BigEndian.AppendUint16(append(dst, flags), uint16(d.scale))
	if d.wide != nil {
		return append(dst, d.wide.Bytes()...)
	}
	return d.mag.appendBytes(dst)
}

// FromStored is the inverse of [Decimal.AppendStored].
func FromStored(b []byte) Decimal {
	h := header{scale: int32(binary.BigEndian.Uint16(b[1:])), neg: b[0]&1 != 0, form: form(b[0] >> 1)}
	if b = b[3:]; len(b) > 16 {
		return Decimal{wide: new(big.Int).SetBytes(b), header: h}
	}
	return Decimal{mag: uint128FromBytes(b), header: h}
}

// The first byte of a sort key.
const (
	keyZero = 4
	// keyExponentBias makes any exponent a positive number of three bytes.
	keyExponentBias = 1 << 23
)

// AppendSortKey appends bytes that compare as the values do, whatever their
// scales. No key is a prefix of another, and none begins with 0 or 255.
func (d Decimal) AppendSortKey(dst []byte) []byte {
	dst = append(dst, byte(keyZero+d.Sign()+d.rank()))
	if !d.IsFinite() || d.IsZero() {
		return dst
	}
	var buf [40]byte
	digits := d.appendDigits(buf[:0])
	start, exponent := len(dst), keyExponentBias+len(digits)-d.Scale()
	dst = append(dst, byte(exponent>>16), byte(exponent>>8), byte(exponent))
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	// Each digit is a half byte, from 1 to 10, and a half byte of 0 ends them.
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, (digits[0]-'0'+1)<<4|(digits[1]-'0'+1))
	}
	var last byte
	if len(digits) == 1 {
		last = (digits[0] - '0' + 1) << 4
	}
	dst = append(dst, last)
	if d.neg {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}
