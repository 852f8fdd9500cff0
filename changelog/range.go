package changelog

import (
	"cmp"
	"math"

	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// The span of an empty range has no bytes. That of any other is a byte of flags, and the
// [AppendValue] of each bound, which is NULL if there is none.
const (
	lowerInclusive = 1 << iota
	upperInclusive
)

// RangeKinds lists the kinds of ranges.
var RangeKinds = []Kind{Int4Range, Int8Range, NumRange, DateRange, TSRange, TSTZRange}

// IsRange reports whether k is one of [RangeKinds].
func (k Kind) IsRange() bool { return k >= Int4Range && k <= TSTZRange }

// Subtype returns the kind of a range's bounds.
func (k Kind) Subtype() Kind {
	return [...]Kind{Int4, Int8, Numeric, Date, Timestamp, TimestampTZ}[k-Int4Range]
}

// Bound is one end of a range.
type Bound struct {
	// Value is a stored value. NULL stands for no bound.
	Value            []byte
	Inclusive, Upper bool
}

// IsAbsent reports whether the range goes on without end at this side.
func (b Bound) IsAbsent() bool { return StartsWithNull(b.Value) }

// Facing returns the bound of the other side that begins just where b ends.
func (b Bound) Facing() Bound { return Bound{b.Value, !b.Inclusive, !b.Upper} }

// side is 1 if the bound lies just above its value, -1 if just below, and 0 if it includes it.
func (b Bound) side() int {
	switch {
	case b.Inclusive && !b.IsAbsent():
		return 0
	case b.Upper == b.IsAbsent():
		return 1
	}
	return -1
}

// CompareBounds orders bounds, of either side, of ranges of a kind.
func CompareBounds(kind Kind, a, b Bound) int {
	switch {
	case a.IsAbsent() && b.IsAbsent():
		return cmp.Compare(a.side(), b.side())
	case a.IsAbsent():
		return a.side()
	case b.IsAbsent():
		return -b.side()
	}
	return cmp.Or(compareBoundValues(kind, a.Value, b.Value), cmp.Compare(a.side(), b.side()))
}

func compareBoundValues(kind Kind, a, b []byte) int {
	if kind == NumRange {
		return storedDecimal(a).Cmp(storedDecimal(b))
	}
	x, _ := ReadWord(a)
	y, _ := ReadWord(b)
	return cmp.Compare(x, y)
}

func storedDecimal(stored []byte) decimal.Decimal {
	if StartsWithWord(stored) {
		word, _ := ReadWord(stored)
		return decimal.New(SplitSmallNumeric(word))
	}
	b, _ := ReadSpan(stored)
	return decimal.FromStored(b)
}

// Bounds returns those of a range that is not empty.
func Bounds(span []byte) (lower, upper Bound) {
	first, second := SplitValue(span[1:])
	return Bound{first, span[0]&lowerInclusive != 0, false}, Bound{second, span[0]&upperInclusive != 0, true}
}

// AppendRange appends the span of a range. One of integers or dates is made to include its lower bound and not its upper.
func AppendRange(dst []byte, kind Kind, lower, upper Bound) ([]byte, *sqlerr.Error) {
	if !lower.IsAbsent() && !upper.IsAbsent() && compareBoundValues(kind, lower.Value, upper.Value) > 0 {
		return nil, sqlerr.New(sqlerr.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	if CompareBounds(kind, lower, upper) > 0 {
		return dst, nil
	}
	start := len(dst)
	dst = append(dst, 0)
	for side, b := range [...]Bound{lower, upper} {
		if word, moves := b.movable(kind); moves {
			if err := checkSuccessor(kind, word); err != nil {
				return nil, err
			}
			dst, b.Inclusive = AppendWord(dst, word+1), !b.Inclusive
		} else {
			dst = append(dst, b.Value...)
		}
		if b.Inclusive && !b.IsAbsent() {
			dst[start] |= lowerInclusive << side
		}
	}
	if lower, upper = Bounds(dst[start:]); CompareBounds(kind, lower, upper) > 0 {
		return dst[:start], nil
	}
	return dst, nil
}

// movable returns the value of a bound that is to be written by the value after it.
func (b Bound) movable(kind Kind) (word int64, ok bool) {
	if b.IsAbsent() || b.Inclusive != b.Upper || kind != Int4Range && kind != Int8Range && kind != DateRange {
		return 0, false
	}
	word, _ = ReadWord(b.Value)
	return word, kind != DateRange || !datetime.IsInfinite(word)
}

func checkSuccessor(kind Kind, word int64) (err *sqlerr.Error) {
	if kind == DateRange {
		_, err = datetime.CheckDate(word + 1)
	} else if word == math.MaxInt64 || kind == Int4Range && word == math.MaxInt32 {
		err = sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", kind.Subtype())
	}
	return err
}

// appendRangeKey puts the empty range first, and the others in the order of their bounds.
func appendRangeKey(dst []byte, kind Kind, span []byte) []byte {
	if len(span) == 0 {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	lower, upper := Bounds(span)
	for _, b := range [...]Bound{lower, upper} {
		switch {
		case b.IsAbsent() && b.Upper:
			dst = append(dst, keyNullLast)
		case b.IsAbsent():
			dst = append(dst, keyNullFirst)
		case kind == NumRange:
			dst = append(storedDecimal(b.Value).AppendSortKey(dst), byte(1+b.side()))
		default:
			word, _ := ReadWord(b.Value)
			dst = append(appendIntKey(dst, word), byte(1+b.side()))
		}
	}
	return dst
}
