package pattern

import (
	"cmp"
	"slices"
	"unicode"
)

type runeRange struct{ first, last rune }

// runeSet is a set of characters, as ranges that are in order and do not touch. It is never changed.
type runeSet []runeRange

var anyRune = runeSet{{0, unicode.MaxRune}}

// union returns the set of all the ranges, which may be in any order.
func union(sets ...runeSet) runeSet {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b runeRange) int { return cmp.Compare(a.first, b.first) })
	set := all[:0]
	for _, r := range all {
		if n := len(set); n > 0 && r.first <= set[n-1].last+1 {
			set[n-1].last = max(set[n-1].last, r.last)
		} else {
			set = append(set, r)
		}
	}
	return set
}

// setOf reads a list of characters and ranges, such as "a-z_".
func setOf(list string) (set runeSet) {
	for runes := []rune(list); len(runes) > 0; {
		size := 1
		if len(runes) > 2 && runes[1] == '-' {
			size = 3
		}
		set, runes = append(set, runeRange{runes[0], runes[size-1]}), runes[size:]
	}
	return union(set)
}

func setOfTables(tables ...*unicode.RangeTable) (set runeSet) {
	add := func(first, last, stride rune) {
		for ; stride > 1 && first < last; first += stride {
			set = append(set, runeRange{first, first})
		}
		set = append(set, runeRange{first, last})
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(set)
}

func (s runeSet) complement() (others runeSet) {
	next := rune(0)
	for _, r := range s {
		if r.first > next {
			others = append(others, runeRange{next, r.first - 1})
		}
		next = r.last + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, runeRange{next, unicode.MaxRune})
	}
	return others
}

func (s runeSet) without(o runeSet) runeSet { return union(s.complement(), o).complement() }

func (s runeSet) has(c rune) bool {
	low, high := 0, len(s)
	for low < high {
		if mid := (low + high) / 2; s[mid].last < c {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low < len(s) && s[low].first <= c
}

// inEitherCase returns r with the upper and lower case of each of its characters up to limit.
func (r runeRange) inEitherCase(limit rune) runeSet {
	set := runeSet{r}
	for _, cased := range unicode.CaseRanges {
		for c := max(r.first, rune(cased.Lo)); c <= min(r.last, rune(cased.Hi), limit); c++ {
			for _, other := range [...]rune{unicode.ToLower(c), unicode.ToUpper(c)} {
				if other < r.first || other > r.last {
					set = append(set, runeRange{other, other})
				}
			}
		}
	}
	return union(set)
}

// byteSet is a set of bytes.
type byteSet [4]uint64

func (s *byteSet) add(b byte) { s[b/64] |= 1 << (b % 64) }

func (s byteSet) has(b byte) bool { return s[b/64]>>(b%64)&1 != 0 }

func (s byteSet) or(o byteSet) byteSet {
	return byteSet{s[0] | o[0], s[1] | o[1], s[2] | o[2], s[3] | o[3]}
}

func (s byteSet) meets(o byteSet) bool { return s[0]&o[0]|s[1]&o[1]|s[2]&o[2]|s[3]&o[3] != 0 }
