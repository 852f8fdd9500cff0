package incremental

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// choices records the decisions that made one part of a query. Any such tree makes
// a valid query, and a missing pick is 0, the simplest. So a query shrinks by
// cutting its tree, with no knowledge of SQL.
type choices struct {
	picks []int
	parts []*choices
}

// chooser replays a tree of choices. If it has a source of random numbers, it also grows the tree.
type chooser struct {
	random *rand.Rand
	at     *choices
	// picks and parts count those of at that are used.
	picks, parts int
	// depth counts the parts around at.
	depth int
}

// pick returns a number below n.
func (c *chooser) pick(n int) int {
	if c.picks == len(c.at.picks) {
		if c.random == nil {
			return 0
		}
		c.at.picks = append(c.at.picks, c.random.IntN(n))
	}
	c.picks++
	return c.at.picks[c.picks-1] % n
}

// oneIn is true once in n times.
func (c *chooser) oneIn(n int) bool { return c.pick(n) == n-1 }

func (c *chooser) word(words ...string) string { return oneOf(c, words) }

func oneOf[T any](c *chooser, list []T) T { return list[c.pick(len(list))] }

// part keeps further picks in a subtree of their own, until its result is called.
func (c *chooser) part() (end func()) {
	if c.parts == len(c.at.parts) {
		c.at.parts = append(c.at.parts, &choices{})
	}
	c.parts++
	outer := *c
	c.at, c.picks, c.parts = c.at.parts[c.parts-1], 0, 0
	c.depth++
	return func() { *c = outer }
}

// cuts changes the tree to each simpler one in turn, the boldest first. It keeps the
// change at which the loop breaks, and undoes the others.
func (c *choices) cuts() iter.Seq[*choices] {
	return func(yield func(*choices) bool) {
		original := *c
		try := func(simpler choices) bool {
			*c = simpler
			return yield(c)
		}
		if !try(choices{}) {
			return
		}
		for _, part := range original.parts {
			for _, inner := range append([]*choices{part}, part.parts...) {
				if len(inner.parts) > 0 && !try(*inner) {
					return
				}
			}
		}
		for i, pick := range original.picks {
			picks := slices.Clone(original.picks)
			if picks[i] = 0; pick != 0 && !try(choices{picks, original.parts}) {
				return
			}
		}
		*c = original
	}
}
