package changelog

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"streamsql/changelog/decimal"
	"streamsql/changelog/jsonb"
)

// The first byte of a key. That of a value is never one of the two for NULL, even when inverted.
const (
	keyNullFirst = 0x00
	keyEnd       = 0x00 // of the values inside an array, row or map
	keySpan      = 0x01
	keyZero      = 0x80 // plus or minus the length of a word
	keyNullLast  = 0xff
)

// AppendSortKey appends bytes that compare as value i of v does in ORDER BY.
// Equal values have equal keys, even 1.0 and 1.00 or integers of two widths. No
// key is a prefix of another, so the keys of several columns can be joined.
func AppendSortKey(dst []byte, v *Vector, i int, descending, nullsFirst bool) []byte {
	if v.IsNull(i) {
		if nullsFirst {
			return append(dst, keyNullFirst)
		}
		return append(dst, keyNullLast)
	}
	start, word := len(dst), v.Words[i]
	if layout := v.Type.Kind.Layout(); layout == Fixed || layout == Mixed && word&1 == 0 {
		dst = appendWordKey(dst, v.Type.Kind, word)
	} else {
		dst = appendSpanKey(dst, &v.Type, v.Bytes(i))
	}
	if descending {
		for n := start; n < len(dst); n++ {
			dst[n] = ^dst[n]
		}
	}
	return dst
}

func appendWordKey(dst []byte, kind Kind, word int64) []byte {
	switch kind {
	case Numeric:
		return decimal.New(SplitSmallNumeric(word)).AppendSortKey(dst)
	case Float4, Float8:
		word = floatOrder(word)
	}
	return appendIntKey(dst, word)
}

// appendIntKey appends a byte for the sign and length of x, and its significant bytes.
func appendIntKey(dst []byte, x int64) []byte {
	sign := x >> 63
	size := (bits.Len64(uint64(x^sign)) + 7) >> 3
	dst = append(dst, byte(keyZero+(int64(size)^sign)))
	return binary.BigEndian.AppendUint64(dst, uint64(x)<<(64-8*size))[:len(dst)+size]
}

func appendSpanKey(dst []byte, t *Type, b []byte) []byte {
	switch t.Kind {
	case Numeric:
		return decimal.FromStored(b).AppendSortKey(dst)
	case Interval:
		days, micros := readInterval(b).Span()
		return appendIntKey(appendIntKey(dst, days), micros)
	case JSONB:
		return jsonb.Value(b).AppendSortKey(append(dst, keySpan))
	case UUID:
		return append(append(dst, keySpan), b...)
	case Bytea:
		return appendByteaKey(append(dst, keySpan), b)
	case Array, Row, Map:
		dst = appendNestedKey(append(dst, keySpan), t.Fields, Elements(b))
		if IsMultidimensional(b) {
			return appendShapeKey(dst, t.Elem().Kind, ShapeOf(b))
		}
		return append(dst, keyEnd)
	case Int4Range, Int8Range, NumRange, DateRange, TSRange, TSTZRange:
		return appendRangeKey(append(dst, keySpan), t.Kind, b)
	case Char:
		b = bytes.TrimRight(b, " ")
	}
	return append(append(append(dst, keySpan), b...), 0)
}

// appendByteaKey writes a zero byte as 0, 255 and the end as 0, 0.
func appendByteaKey(dst, b []byte) []byte {
	for {
		before, after, found := bytes.Cut(b, []byte{0})
		if dst = append(dst, before...); !found {
			return append(dst, 0, 0)
		}
		dst, b = append(dst, 0, 0xff), after
	}
}

// appendNestedKey appends the keys of stored values, whose types are those of fields in rotation.
func appendNestedKey(dst []byte, fields []Column, stored []byte) []byte {
	for n := 0; len(stored) > 0; n++ {
		switch t := &fields[n%len(fields)].Type; {
		case StartsWithNull(stored):
			dst, stored = append(dst, keyNullLast), stored[1:]
		case stored[0] < tagShort:
			word, rest := ReadWord(stored)
			dst, stored = appendWordKey(dst, t.Kind, word), rest
		default:
			b, rest := ReadSpan(stored)
			dst, stored = appendSpanKey(dst, t, b), rest
		}
	}
	return dst
}

// appendShapeKey ends the key of an array of several dimensions. PostgreSQL puts that after the array of one
// dimension with the same elements, and before any that has more. The bytes here begin no element's key, and are
// less than all but that of an empty string, row or range. Among UUIDs no such bytes exist, so there they are greater.
func appendShapeKey(dst []byte, elem Kind, shape Shape) []byte {
	if elem != UUID {
		dst = append(dst, keySpan, 0)
	}
	dst = append(dst, keySpan+1, byte(shape.N))
	for _, length := range shape.Lengths[:shape.N] {
		dst = appendIntKey(dst, int64(length))
	}
	return dst
}
