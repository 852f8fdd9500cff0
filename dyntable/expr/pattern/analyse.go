package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

func contains(re *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return test(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return contains(sub, test) })
}

func deeperThan(re *syntax.Regexp, limit int) bool {
	return limit == 0 || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return deeperThan(sub, limit-1) })
}

// size estimates the length of the program, once counted repeats are written out.
func size(re *syntax.Regexp) int {
	total := 1
	if re.Op == syntax.OpLiteral {
		total = len(re.Rune)
	}
	for _, sub := range re.Sub {
		total += size(sub)
	}
	if re.Op == syntax.OpRepeat {
		total *= max(re.Min, re.Max, 1)
	}
	return total
}

func isReluctant(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpStar && re.Op <= syntax.OpRepeat && re.Flags&syntax.NonGreedy != 0
}

// preferenceOf applies PostgreSQL's rule: the first quantifier or alternation
// decides whether the whole match is the longest or the shortest.
func preferenceOf(re *syntax.Regexp) preference {
	switch {
	case isExtension(re):
		return firstListed
	case isReluctant(re):
		return shortest
	case re.Op == syntax.OpRepeat && re.Min == re.Max:
	case re.Op >= syntax.OpStar && re.Op <= syntax.OpRepeat || re.Op == syntax.OpAlternate:
		return longest
	}
	for _, sub := range re.Sub {
		if prefer := preferenceOf(sub); prefer != firstListed {
			return prefer
		}
	}
	return firstListed
}

// loopsOnNothing reports a loop whose body can be empty, which plain backtracking would never leave.
func loopsOnNothing(re *syntax.Regexp) bool {
	if re.Op != syntax.OpStar && re.Op != syntax.OpPlus {
		return false
	}
	least, _ := width(re.Sub[0])
	return least == 0
}

// unbounded is any width at which knowing it is of no use.
const unbounded = 1 << 10

// width bounds the number of bytes in a match.
func width(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			least, most = len(re.Rune), len(re.Rune)*utf8.UTFMax
		} else {
			least = len(string(re.Rune))
			most = least
		}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		if least, most = 1, utf8.UTFMax; len(re.Rune) > 0 && re.Rune[len(re.Rune)-1] < utf8.RuneSelf {
			most = 1
		}
	case nodeAhead, nodeNotAhead, nodeBehind, nodeNotBehind:
	case syntax.OpStar, nodeReference:
		most = unbounded
	case syntax.OpPlus:
		least, _ = width(re.Sub[0])
		most = unbounded
	case syntax.OpQuest:
		_, most = width(re.Sub[0])
	case syntax.OpAlternate:
		least = unbounded
		for _, sub := range re.Sub {
			low, high := width(sub)
			least, most = min(least, low), max(most, high)
		}
	default:
		for _, sub := range re.Sub {
			low, high := width(sub)
			least, most = least+low, most+high
		}
	}
	return least, most
}

// starts says where a match can begin.
type starts struct {
	anchored bool
	// bytes has those that can be first.
	bytes [256]bool
	// literal is in every match, from least to most bytes after its start.
	literal     needle
	least, most int
}

func analyse(re *syntax.Regexp) (s starts) {
	if canBeEmpty := s.addFirst(re); canBeEmpty {
		s.addClass(anyRune)
	}
	least, most := 0, 0
	for i, part := range sequence(nil, re) {
		s.anchored = s.anchored || i == 0 && part.Op == syntax.OpBeginText
		literal, _ := plainLiteral(part)
		losesPlace := most >= unbounded && s.literal.text != "" && s.most < unbounded
		if len(literal) > len(s.literal.text) && !losesPlace {
			s.literal, s.least, s.most = newNeedle(literal), least, most
		}
		low, high := width(part)
		least, most = least+low, most+high
	}
	return s
}

// plainLiteral returns the bytes of a literal that matches only those.
func plainLiteral(re *syntax.Regexp) (string, bool) {
	if re.Op != syntax.OpLiteral || re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Rune, func(r rune) bool { return !utf8.ValidRune(r) }) {
		return "", false
	}
	return string(re.Rune), true
}

// sequence appends the parts that every match passes through, in order.
func sequence(parts []*syntax.Regexp, re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return append(parts, re)
	}
	for _, sub := range re.Sub {
		parts = sequence(parts, sub)
	}
	return parts
}

// addFirst adds the bytes that a match of re can begin with.
func (s *starts) addFirst(re *syntax.Regexp) (canBeEmpty bool) {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.addClass(rangesOf(re, 0))
		return false
	case nodeAhead, nodeNotAhead, nodeBehind, nodeNotBehind:
		return true
	case nodeReference:
		s.addClass(anyRune)
		return true
	case syntax.OpAlternate, syntax.OpStar, syntax.OpQuest:
		for _, sub := range re.Sub {
			canBeEmpty = s.addFirst(sub) || canBeEmpty
		}
		return canBeEmpty || re.Op != syntax.OpAlternate
	default:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !s.addFirst(sub) })
	}
}

func (s *starts) addClass(ranges []rune) {
	const firstLeadByte = 0xc0
	markASCII(&s.bytes, ranges)
	if len(ranges) > 0 && ranges[len(ranges)-1] >= utf8.RuneSelf {
		for b := firstLeadByte; b < len(s.bytes); b++ {
			s.bytes[b] = true
		}
	}
}

// next returns the first run of places from at on where a match may start. If there is none, it is past the end.
func (s *starts) next(text string, at int) (first, last int) {
	first, last = len(text)+1, len(text)
	switch {
	case s.anchored && at == 0:
		return 0, 0
	case s.anchored || at+s.least > len(text):
		return first, last
	case s.literal.text == "":
		return at, last
	}
	ahead := s.literal.index(text[at+s.least:])
	switch {
	case ahead < 0:
		return first, last
	case s.most >= unbounded:
		return at, at + ahead
	}
	return max(at, at+ahead+s.least-s.most), at + ahead
}
