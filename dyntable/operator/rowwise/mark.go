package rowwise

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// marker adds a column of the watermark that each row found, and keeps no state.
type marker struct {
	ctx    *operator.Context
	marks  *changelog.Vector
	result changelog.Batch
}

// NewMark returns the operator of a [plan.Mark].
func NewMark(c *operator.Context) operator.Operator {
	return &marker{ctx: c, marks: changelog.NewVector(c.Node.Columns[len(c.Node.Columns)-1].Type)}
}

func (m *marker) Push(_ int, b *changelog.Batch) error {
	m.marks.Reset()
	for i := range b.Len() {
		if mark := m.ctx.Mark(plan.EventTime, b, i); operator.InRange(mark) {
			m.marks.AppendInt(mark)
		} else {
			m.marks.AppendNull()
		}
	}
	m.result = changelog.Batch{Cols: append(append(m.result.Cols[:0], b.Cols...), m.marks), Weights: b.Weights, Marks: b.Marks}
	return m.ctx.Out.Emit(&m.result)
}
