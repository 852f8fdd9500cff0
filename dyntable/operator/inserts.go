package operator

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// inserts makes its input append-only, by failing each retraction. It keeps no state.
type inserts struct {
	subset
	err *sqlerr.Error
}

func newInserts(c *Context) Operator {
	return &inserts{newSubset(c), sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot take back a row that was updated or deleted", c.Node.Inserts.For)}
}

func (n *inserts) Push(_ int, b *changelog.Batch) error {
	n.rows = n.rows[:0]
	for i, weight := range b.Weights {
		if weight < 0 {
			n.out.Fail(n.err, -weight, b.Cols, i)
		} else {
			n.rows = append(n.rows, int32(i))
		}
	}
	return n.emit(b)
}
