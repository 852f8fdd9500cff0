package operator

import "streamsql/changelog"

// Extender emits input rows, each any number of times, with columns added.
type Extender struct {
	Out    Output
	result *changelog.Batch
	// Added are the new columns, to which the caller appends a value for each of Rows.
	Added []*changelog.Vector
	Rows  []int32
}

// NewExtender returns an extender of the first input's rows to the node's.
func NewExtender(c *Context) Extender {
	result := changelog.NewBatch(c.Types())
	return Extender{Out: c.Out, result: result, Added: result.Cols[len(c.Inputs[0].Columns):]}
}

// Add emits row i of b, with the values just appended to the new columns.
func (e *Extender) Add(b *changelog.Batch, i int) error {
	if e.Rows = append(e.Rows, int32(i)); len(e.Rows) < 2*changelog.BatchRows {
		return nil
	}
	return e.Emit(b)
}

// Emit passes on the rows of b that have been added. An operator calls it before it returns.
func (e *Extender) Emit(b *changelog.Batch) error {
	if len(e.Rows) == 0 {
		return nil
	}
	for c, col := range b.Cols {
		e.result.Cols[c].Gather(col, e.Rows)
	}
	e.result.GatherWeights(b, e.Rows)
	err := e.Out.Emit(e.result)
	e.result.Reset()
	e.Rows = e.Rows[:0]
	return err
}
