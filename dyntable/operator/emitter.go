package operator

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Emitter gathers an operator's output rows into batches.
type Emitter struct {
	*changelog.Batch
	Out Output
}

// NewEmitter returns an emitter of the node's rows.
func NewEmitter(c *Context) Emitter {
	return Emitter{changelog.NewBatch(c.Types()), c.Out}
}

// End completes a row, and passes the batch on if it is full.
func (e Emitter) End(weight int64) error {
	if e.EndRow(weight); e.Full() {
		return e.Flush()
	}
	return nil
}

// Row emits a stored row.
func (e Emitter) Row(stored []byte, weight int64) error {
	changelog.ReadRow(e.Cols, stored)
	return e.End(weight)
}

// Flush passes on what has been gathered. An operator calls it before it returns.
func (e Emitter) Flush() error {
	if e.Len() == 0 {
		return nil
	}
	err := e.Out.Emit(e.Batch)
	e.Reset()
	return err
}

// A result is what was emitted for something, kept so that it can be retracted:
// a kind, and then either a stored row or an error. No result is no bytes.
const (
	ResultRow = iota
	resultError
)

// AppendErrorResult appends the result that is an error.
func AppendErrorResult(dst []byte, err *sqlerr.Error) []byte {
	return append(changelog.AppendSpan(append(dst, resultError), []byte(err.Code)), err.Message...)
}

// Result emits a result. The row is prefix followed by the result's own values.
func (e Emitter) Result(prefix, result []byte, weight int64) error {
	if len(result) == 0 {
		return nil
	}
	if result[0] == resultError {
		code, message := changelog.ReadSpan(result[1:])
		e.Out.Fail(&sqlerr.Error{Code: sqlerr.Code(code), Message: string(message)}, weight, nil, 0)
		return nil
	}
	cols := e.Cols
	for ; len(prefix) > 0; cols = cols[1:] {
		prefix = cols[0].ReadValue(prefix)
	}
	changelog.ReadRow(cols, result[1:])
	return e.End(weight)
}
