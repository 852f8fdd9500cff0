package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/plan"
)

// limit is a one-off top-N that [plan.TopN.TakesFirst]. It only counts the rows that have come.
type limit struct {
	subset
	spec   *plan.TopN
	seen   int64
	result changelog.Batch
}

func (l *limit) Push(_ int, b *changelog.Batch) error {
	l.result.Cols, l.result.Weights, l.rows = b.Cols, l.result.Weights[:0], l.rows[:0]
	for i, weight := range b.Weights {
		copies := min(l.seen+weight, l.spec.Last) - max(l.seen, l.spec.Offset)
		if l.seen += weight; copies > 0 {
			l.rows = append(l.rows, int32(i))
		}
		l.result.EndRow(copies)
	}
	return l.emit(&l.result)
}
