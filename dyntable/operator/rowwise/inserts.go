package rowwise

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/internal/sqlerr"
)

// inserts makes its input append-only, by failing each retraction. It keeps no state.
type inserts struct {
	operator.Subset
	err *sqlerr.Error
}

// NewInserts returns the operator of a [plan.Inserts].
func NewInserts(c *operator.Context) operator.Operator {
	return &inserts{operator.NewSubset(c), sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot take back a row that was updated or deleted", c.Node.Inserts.For)}
}

func (n *inserts) Push(_ int, b *changelog.Batch) error {
	n.Rows = n.Rows[:0]
	for i, weight := range b.Weights {
		if weight < 0 {
			n.Out.Fail(n.err, -weight, b.Cols, i)
		} else {
			n.Rows = append(n.Rows, int32(i))
		}
	}
	return n.Emit(b)
}
