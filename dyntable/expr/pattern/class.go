package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sets of characters are ordered pairs of first and last.
var (
	anyRune       = []rune{0, unicode.MaxRune}
	anyButNewline = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
)

// rangesOf returns what a class matches, or what character i of a literal does.
func rangesOf(re *syntax.Regexp, i int) []rune {
	switch re.Op {
	case syntax.OpAnyChar:
		return anyRune
	case syntax.OpAnyCharNotNL:
		return anyButNewline
	case syntax.OpCharClass:
		return re.Rune
	default:
	}
	r := re.Rune[i]
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); other != r && re.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	slices.Sort(ranges)
	return ranges
}

func markASCII(table *[256]bool, ranges []rune) {
	for i := 0; i < len(ranges) && ranges[i] < utf8.RuneSelf; i += 2 {
		for r := ranges[i]; r <= min(ranges[i+1], utf8.RuneSelf-1); r++ {
			table[r] = true
		}
	}
}

// class is a set of characters.
type class struct {
	ranges []rune
	// bytes has the ASCII members, and all other bytes if all other characters are members.
	bytes [256]bool
	// stop is the only character that is not a member, or else -1.
	stop int
}

func newClass(ranges []rune) *class {
	c := &class{ranges: ranges, stop: -1}
	markASCII(&c.bytes, ranges)
	if n := len(ranges); n > 0 && ranges[n-2] <= utf8.RuneSelf && ranges[n-1] == unicode.MaxRune {
		for b := utf8.RuneSelf; b < len(c.bytes); b++ {
			c.bytes[b] = true
		}
		if n == 4 && ranges[0] == 0 && ranges[1]+2 == ranges[2] {
			c.stop = int(ranges[1]) + 1
		}
	}
	return c
}

// take returns the size of the character at s[at], if that is a member, or else 0.
func (c *class) take(s string, at int) int {
	if at >= len(s) {
		return 0
	}
	if s[at] < utf8.RuneSelf {
		if c.bytes[s[at]] {
			return 1
		}
		return 0
	}
	r, size := utf8.DecodeRuneInString(s[at:])
	if i, found := slices.BinarySearch(c.ranges, r); found || i%2 == 1 {
		return size
	}
	return 0
}

// span returns the end of the run of members that starts at s[at].
func (c *class) span(s string, at int) int {
	if c.stop >= 0 {
		if i := strings.IndexByte(s[at:], byte(c.stop)); i >= 0 {
			return at + i
		}
		return len(s)
	}
	for {
		for at < len(s) && c.bytes[s[at]] {
			at++
		}
		size := c.take(s, at)
		if size == 0 {
			return at
		}
		at += size
	}
}

func (c *class) excludes(b byte) bool { return b < utf8.RuneSelf && !c.bytes[b] }
