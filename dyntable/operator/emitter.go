package operator

import (
	"streamsql/changelog"
)

// emitter gathers an operator's output rows into batches.
type emitter struct {
	*changelog.Batch
	out Output
}

func newEmitter(c *Context) emitter {
	return emitter{changelog.NewBatch(changelog.TypesOf(c.Node.Columns)), c.Out}
}

// endRow completes a row, and passes the batch on if it is full.
func (e emitter) endRow(weight int64) error {
	if e.EndRow(weight); e.Full() {
		return e.flush()
	}
	return nil
}

// row emits a stored row.
func (e emitter) row(stored []byte, weight int64) error {
	changelog.ReadRow(e.Cols, stored)
	return e.endRow(weight)
}

// flush passes on what has been gathered. An operator calls it before it returns.
func (e emitter) flush() error {
	if e.Len() == 0 {
		return nil
	}
	err := e.out.Emit(e.Batch)
	e.Reset()
	return err
}
