package operator

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// Subset emits some of the rows of a batch.
type Subset struct {
	Out  Output
	Rows []int32
	kept *changelog.Batch
}

// NewSubset returns a subset of batches that have the node's columns.
func NewSubset(c *Context) Subset {
	return Subset{Out: c.Out, kept: changelog.NewBatch(c.Types())}
}

// Emit passes on the rows of b that s.Rows lists, in ascending order.
func (s *Subset) Emit(b *changelog.Batch) error {
	switch len(s.Rows) {
	case 0:
		return nil
	case b.Len():
		return s.Out.Emit(b)
	}
	s.kept.Gather(b, s.Rows)
	return s.Out.Emit(s.kept)
}

// TrueRows returns the rows for which a condition is true and did not fail.
func TrueRows(dst []int32, condition *changelog.Vector, failed []expr.RowError) []int32 {
	dst = slices.Grow(dst[:0], condition.Len())[:condition.Len()]
	n := 0
	for i, word := range condition.Words {
		dst[n] = int32(i)
		n += int(word & 1)
	}
	if dst = dst[:n]; len(condition.Nulls) > 0 {
		dst = slices.DeleteFunc(dst, func(row int32) bool { return condition.IsNull(int(row)) })
	}
	return WithoutFailed(dst, failed)
}

// WithoutFailed removes the rows that failed. Both lists ascend.
func WithoutFailed(rows []int32, failed []expr.RowError) []int32 {
	if len(failed) == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row int32) bool {
		for len(failed) > 0 && failed[0].Row < row {
			failed = failed[1:]
		}
		return len(failed) > 0 && failed[0].Row == row
	})
}
