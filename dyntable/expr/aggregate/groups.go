package aggregate

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// states holds one S for each group. The zero S is the empty group.
type states[S any] struct{ of []S }

func (s *states[S]) Resize(n int) {
	kept := min(n, len(s.of))
	s.of = slices.Grow(s.of[:kept], n-kept)[:n]
	clear(s.of[kept:])
}

// presence hides the rows that an aggregate skips, so that its loop tests for no NULL.
type presence struct{ weights []int64 }

// mask returns weights with 0 for each row in which any of args is NULL. The result
// is lent until the next call.
func (p *presence) mask(weights []int64, args ...*changelog.Vector) []int64 {
	copied := false
	for _, v := range args {
		if len(v.Nulls) == 0 {
			continue
		}
		if !copied {
			p.weights = append(p.weights[:0], weights...)
			weights, copied = p.weights, true
		}
		for i := range min(len(weights), 64*len(v.Nulls)) {
			if v.IsNull(i) {
				weights[i] = 0
			}
		}
	}
	return weights
}

// null is the result of an aggregate over no rows.
func null(out *changelog.Vector) *sqlerr.Error { return fail(out, nil) }

// fail is the result of an aggregate that cannot be computed.
func fail(out *changelog.Vector, err *sqlerr.Error) *sqlerr.Error {
	out.AppendNull()
	return err
}

// addWord adds the first word of src to *total, and returns what follows it.
func addWord(total *int64, src []byte) []byte {
	word, rest := changelog.ReadWord(src)
	*total += word
	return rest
}
