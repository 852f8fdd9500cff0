package pattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// class is a set of characters, in the form that matches them fast.
type class struct {
	members runeSet
	// bytes has the ASCII members, and all other bytes if all other characters are members.
	bytes [256]bool
	// stop is the only character that is not a member, or else -1.
	stop int
}

func newClass(members runeSet) *class {
	c := &class{members: members, stop: -1}
	for _, r := range members {
		if r.first <= utf8.RuneSelf && r.last == unicode.MaxRune {
			r.last = rune(len(c.bytes) - 1)
			if len(members) == 2 && members[0] == (runeRange{0, r.first - 2}) {
				c.stop = int(r.first) - 1
			}
		} else {
			r.last = min(r.last, utf8.RuneSelf-1)
		}
		for b := r.first; b <= r.last; b++ {
			c.bytes[b] = true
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
	if r, size := utf8.DecodeRuneInString(s[at:]); c.members.has(r) {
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
