package changelog

import (
	"bytes"
	"cmp"
	"slices"
)

// Compare returns -1, 0 or 1 as value i of a is less than, equal to or greater
// than value j of b. The values are of one kind, and not NULL. NaN equals itself
// and is greatest, and so is a NULL inside an array or row.
func Compare(a *Vector, i int, b *Vector, j int) int {
	x, y := a.Words[i], b.Words[j]
	switch kind := a.Type.Kind; kind {
	case Float4, Float8:
		return cmp.Compare(floatOrder(x), floatOrder(y))
	case Numeric:
		if uint8(x) == uint8(y) && x&1 == 0 { // both small, and of one scale
			return cmp.Compare(x, y)
		}
		return a.Decimal(i).Cmp(b.Decimal(j))
	case Interval:
		return a.Interval(i).Cmp(b.Interval(j))
	case JSONB, Array, Row, Map, Int4Range, Int8Range, NumRange, DateRange, TSRange, TSTZRange:
		if bytes.Equal(a.Bytes(i), b.Bytes(j)) {
			return 0
		}
		var bufA, bufB [64]byte
		return bytes.Compare(appendSpanKey(bufA[:0], &a.Type, a.Bytes(i)), appendSpanKey(bufB[:0], &b.Type, b.Bytes(j)))
	case Char:
		return bytes.Compare(bytes.TrimRight(a.Bytes(i), " "), bytes.TrimRight(b.Bytes(j), " "))
	default:
		if kind.Layout() == Fixed {
			return cmp.Compare(x, y)
		}
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	}
}

func compareNullsLast(a *Vector, i int, b *Vector, j int) int {
	switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
	case aNull && bNull:
		return 0
	case aNull:
		return 1
	case bNull:
		return -1
	}
	return Compare(a, i, b, j)
}

// sortRows orders row numbers by their values in v, and keeps the order of equal ones.
func sortRows(v *Vector, rows []int32) {
	slices.SortStableFunc(rows, func(i, j int32) int { return compareNullsLast(v, int(i), v, int(j)) })
}

// floatOrder maps a float's bits to an integer that compares as SQL compares floats.
func floatOrder(word int64) int64 {
	const infinity = 0x7ff << 52
	switch magnitude := word & (1<<63 - 1); {
	case magnitude > infinity:
		return infinity + 1
	case word < 0:
		return -magnitude
	}
	return word
}
