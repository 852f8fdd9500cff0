package topn

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// limit is a one-off top-N that [plan.TopN.TakesFirst]. It only counts the rows that have come.
type limit struct {
	operator.Subset
	spec   *plan.TopN
	seen   int64
	result changelog.Batch
}

func (l *limit) Push(_ int, b *changelog.Batch) error {
	l.result.Cols, l.result.Weights, l.Rows = b.Cols, l.result.Weights[:0], l.Rows[:0]
	for i, weight := range b.Weights {
		copies := min(l.seen+weight, l.spec.Last) - max(l.seen, l.spec.Offset)
		if l.seen += weight; copies > 0 {
			l.Rows = append(l.Rows, int32(i))
		}
		l.result.EndRow(copies)
	}
	return l.Emit(&l.result)
}
