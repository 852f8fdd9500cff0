package expr

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Site is one call that is being compiled.
type Site struct {
	Env    *Env
	Args   []changelog.Type
	Result changelog.Type
	// Constants has, for each argument, nil or a vector with the one value that all rows have.
	Constants []*changelog.Vector
}

// Constant returns a vector whose value 0 is argument i, if that is the same for all rows and not NULL.
func (s *Site) Constant(i int) (*changelog.Vector, bool) {
	if i >= len(s.Constants) || s.Constants[i] == nil || s.Constants[i].IsNull(0) {
		return nil, false
	}
	return s.Constants[i], true
}

// Kernel computes a call for a batch. It gives f.Out a value for each of f.Len
// rows, by [Frame.Words] or by appending, and must not reset it.
type Kernel func(f *Frame)

// Frame is what a [Kernel] works on.
type Frame struct {
	Len  int
	Args []*changelog.Vector
	// Out has no values yet. Unless the function TakesNulls, its Nulls already hold
	// the rows where an argument is NULL, and the kernel may put any valid word there.
	Out *changelog.Vector

	errs []RowError
}

// Words gives Out its words, which the kernel must all set.
func (f *Frame) Words() []int64 {
	f.Out.Words = slices.Grow(f.Out.Words[:0], f.Len)[:f.Len]
	return f.Out.Words
}

// ErrNull is not an error: a row that fails with it is just NULL.
var ErrNull = sqlerr.New(sqlerr.NullValueNotAllowed, "the result is NULL")

// Fail reports that a row cannot be computed, unless it is NULL anyway. The row
// still needs a word. Rows must fail in order.
func (f *Frame) Fail(row int, err *sqlerr.Error) {
	if !f.Out.IsNull(row) && err != ErrNull {
		f.errs = append(f.errs, RowError{Row: int32(row), Err: err})
	}
	f.Out.Nulls.Set(row)
}

// RowFunc appends the value of row i to out, or fails. It must not fail after appending a NULL, which would hide the error.
type RowFunc func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error

// AppendEach calls fn for each row that is not NULL already.
func (f *Frame) AppendEach(fn RowFunc) {
	out := f.Out
	for i := range f.Len {
		if out.IsNull(i) {
			out.AppendNull()
			continue
		}
		start := len(out.Data)
		err := fn(out, f.Args, i)
		if err == nil {
			err = CheckSize(len(out.Data)-start, len(out.Data))
		}
		if err != nil {
			out.Words, out.Data = append(out.Words[:i], 0), out.Data[:start]
			f.Fail(i, err)
		}
	}
}

// maxBatchBytes limits a batch's values of one expression.
const maxBatchBytes = 1 << 30

var errBatchTooLarge = changelog.ErrTooLarge.WithDetail("The values of one expression for a batch of rows may have 1 GB together.")

// CheckSize refuses a value that is too large, or that brings its vector's Data to too large a total.
func CheckSize(value, total int) *sqlerr.Error {
	switch {
	case value > changelog.MaxValueBytes:
		return changelog.ErrTooLarge
	case total > maxBatchBytes:
		return errBatchTooLarge
	}
	return nil
}

// Generator computes a set-returning call, one input row at a time.
type Generator struct {
	// Open starts on a row. Unless the function TakesNulls, no argument is NULL there.
	Open func(args []*changelog.Vector, row int) *sqlerr.Error
	// Next appends one value to each output column, or reports that there are no
	// more. A result of Row type has a column for each field.
	Next func(out []*changelog.Vector) bool
}
