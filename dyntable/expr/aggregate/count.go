package aggregate

import (
	"math/bits"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// counter counts the rows in which no argument is NULL.
type counter struct {
	states[int64]
	presence
}

func (c *counter) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	counts, weights := c.of, c.mask(weights, args...)[:len(groups)]
	for i, g := range groups {
		counts[g] += weights[i]
	}
}

func (c *counter) AppendState(dst []byte, group int32) []byte {
	return changelog.AppendWord(dst, c.of[group])
}

func (c *counter) Merge(group int32, src []byte) []byte { return addWord(&c.of[group], src) }

func (c *counter) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	out.AppendInt(c.of[group])
	return nil
}

// bitRule says whether a bit of the result is set, given how many of the rows set it.
type bitRule func(set, rows int64) bool

func allSet(set, rows int64) bool { return set == rows }
func anySet(set, _ int64) bool    { return set != 0 }
func oddSet(set, _ int64) bool    { return set&1 != 0 }

// bitCounter counts how often each bit is set, which lets the bitwise and boolean
// aggregates retract. A boolean is an integer of one bit.
type bitCounter struct {
	// Each group has width counts, and then its number of rows.
	counts states[int64]
	presence
	width int
	rule  bitRule
}

func newBitCounter(kind changelog.Kind, rule bitRule) *bitCounter {
	if kind == changelog.Bool {
		return &bitCounter{width: 1, rule: rule}
	}
	return &bitCounter{width: 16 << (kind - changelog.Int2), rule: rule}
}

func (c *bitCounter) Resize(n int) { c.counts.Resize(n * (c.width + 1)) }

func (c *bitCounter) group(g int32) []int64 { return c.counts.of[int(g)*(c.width+1):][:c.width+1] }

func (c *bitCounter) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = c.mask(weights, args[0])
	used := uint64(1)<<c.width - 1
	for i, g := range groups {
		counts := c.group(g)
		counts[c.width] += weights[i]
		for word := uint64(args[0].Words[i]) & used; word != 0; word &= word - 1 {
			counts[bits.TrailingZeros64(word)] += weights[i]
		}
	}
}

func (c *bitCounter) AppendState(dst []byte, group int32) []byte {
	for _, count := range c.group(group) {
		dst = changelog.AppendWord(dst, count)
	}
	return dst
}

func (c *bitCounter) Merge(group int32, src []byte) []byte {
	counts := c.group(group)
	for i := range counts {
		src = addWord(&counts[i], src)
	}
	return src
}

func (c *bitCounter) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	counts := c.group(group)
	rows := counts[c.width]
	if rows == 0 {
		return null(out)
	}
	var word int64
	for bit, set := range counts[:c.width] {
		if c.rule(set, rows) {
			word |= 1 << bit
		}
	}
	if c.width > 1 {
		word = word << (64 - c.width) >> (64 - c.width)
	}
	out.AppendInt(word)
	return nil
}
