package pgtype

import (
	"bytes"
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// A numeric is four 16-bit numbers and then its digits in base 10000, here
// called groups. The four are the count of groups, the power of the first (its
// weight), the sign, and the number of decimal places to show.
const (
	numericHeaderSize = 8
	groupDigits       = 4
	groupBase         = 10000

	signPositive    = 0x0000
	signNegative    = 0x4000
	signNaN         = 0xC000
	signInfinity    = 0xD000
	signNegInfinity = 0xF000

	// infinityScale means nothing, but is what PostgreSQL sends.
	infinityScale = 32
)

func numericEncoder() EncodeFunc {
	var text []byte
	var groups []uint16
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		d := v.Decimal(i)
		switch {
		case d.IsNaN():
			return appendUint16s(dst, 0, 0, signNaN, 0)
		case d.IsInf():
			return appendUint16s(dst, 0, 0, numericSign(d), infinityScale)
		}
		text = d.Abs().Append(text[:0])
		var weight int
		groups, weight = splitGroups(groups[:0], text)
		dst = appendUint16s(dst, uint16(len(groups)), uint16(weight), numericSign(d), uint16(d.Scale()))
		return appendUint16s(dst, groups...)
	}
}

func numericSign(d decimal.Decimal) uint16 {
	switch {
	case d.IsInf() && d.Sign() < 0:
		return signNegInfinity
	case d.IsInf():
		return signInfinity
	case d.Sign() < 0:
		return signNegative
	}
	return signPositive
}

// splitGroups fills an empty slice with the groups of unsigned decimal text,
// leaving out those that are zero at either end.
func splitGroups(groups []uint16, text []byte) (_ []uint16, weight int) {
	integer, _, _ := bytes.Cut(text, []byte{'.'})
	weight = (len(integer) - 1) / groupDigits
	missing := (len(integer)-1)%groupDigits + 1 // The digits that the current group still needs.
	var group uint16
	for at := 0; at < len(text) || missing < groupDigits; at++ {
		if at == len(integer) {
			continue
		}
		group *= 10
		if at < len(text) {
			group += uint16(text[at] - '0')
		}
		if missing--; missing > 0 {
			continue
		}
		if group == 0 && len(groups) == 0 {
			weight--
		} else {
			groups = append(groups, group)
		}
		group, missing = 0, groupDigits
	}
	if len(groups) == 0 {
		return groups, 0
	}
	for groups[len(groups)-1] == 0 {
		groups = groups[:len(groups)-1]
	}
	return groups, weight
}

func appendUint16s(dst []byte, values ...uint16) []byte {
	for _, value := range values {
		dst = binary.BigEndian.AppendUint16(dst, value)
	}
	return dst
}

func numericDecoder(t changelog.Type) DecodeFunc {
	var text []byte
	return func(v *changelog.Vector, data []byte) *sqlerr.Error {
		var ok bool
		if text, ok = appendNumericText(text[:0], data); !ok {
			return malformed(t.Kind)
		}
		d, err := decimal.Parse(text)
		if err == nil {
			d, err = pgtext.FitDecimal(d, t)
		}
		if err == nil {
			v.AppendDecimal(d)
		}
		return err
	}
}

// appendNumericText spells out a binary numeric, if it is well formed. As in
// PostgreSQL, digits beyond the places to show are dropped.
func appendNumericText(dst, data []byte) (_ []byte, ok bool) {
	if len(data) < numericHeaderSize {
		return dst, false
	}
	count, weight := int(binary.BigEndian.Uint16(data)), int(signed(data[2:4]))
	sign, scale := binary.BigEndian.Uint16(data[4:]), int(binary.BigEndian.Uint16(data[6:]))
	groups := data[numericHeaderSize:]
	if len(groups) != 2*count || scale > decimal.MaxScale {
		return dst, false
	}
	switch sign {
	case signNaN:
		return append(dst, "NaN"...), true
	case signInfinity:
		return append(dst, "Infinity"...), true
	case signNegInfinity:
		return append(dst, "-Infinity"...), true
	case signNegative:
		dst = append(dst, '-')
	case signPositive:
	default:
		return dst, false
	}

	fractionGroups := (scale + groupDigits - 1) / groupDigits
	for power := max(weight, 0); power >= -fractionGroups; power-- {
		var group uint16
		if i := weight - power; i >= 0 && i < count {
			group = binary.BigEndian.Uint16(groups[2*i:])
		}
		if group >= groupBase {
			return dst, false
		}
		if power == -1 {
			dst = append(dst, '.')
		}
		dst = append(dst, '0'+byte(group/1000), '0'+byte(group/100%10), '0'+byte(group/10%10), '0'+byte(group%10))
	}
	return dst[:len(dst)-(fractionGroups*groupDigits-scale)], true
}
