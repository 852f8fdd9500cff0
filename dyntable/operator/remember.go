package operator

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// A result is what was emitted for something, kept so that it can be retracted:
// a kind, and then either a stored row or an error. No result is no bytes.
const (
	resultRow = iota
	resultError
)

func appendErrorResult(dst []byte, err *sqlerr.Error) []byte {
	return append(changelog.AppendSpan(append(dst, resultError), []byte(err.Code)), err.Message...)
}

// result emits a result. The row is prefix followed by the result's own values.
func (e emitter) result(prefix, result []byte, weight int64) error {
	if len(result) == 0 {
		return nil
	}
	if result[0] == resultError {
		code, message := changelog.ReadSpan(result[1:])
		e.out.Fail(&sqlerr.Error{Code: sqlerr.Code(code), Message: string(message)}, weight, nil, 0)
		return nil
	}
	cols := e.Cols
	for ; len(prefix) > 0; cols = cols[1:] {
		prefix = cols[0].ReadValue(prefix)
	}
	changelog.ReadRow(cols, result[1:])
	return e.endRow(weight)
}

// remembering makes an operator's retractions equal what it emitted, although it
// would now answer differently. Under each row of the first input it keeps, for
// every live copy, the results that the copy had; they go when it is retracted.
type remembering struct {
	Output
	inner Operator
	scope *state.Scope
	keys  *state.Keys
	seen  *state.Sorted
	out   emitter

	one                  *changelog.Batch
	row, results, result []byte
}

// preparer is an inner operator that wants to see a whole batch before it is given the rows one by one.
type preparer interface {
	prepare(b *changelog.Batch) error
}

func newRemembering(c *Context, partition []int, newInner func(*Context) (Operator, error)) (Operator, error) {
	r := &remembering{
		Output: c.Out, scope: c.State, keys: state.NewKeys(c.Inputs[0].Columns, partition), seen: c.State.Sorted(),
		out: newEmitter(c), one: changelog.NewBatch(typesOf(c.Inputs[0])),
	}
	captured := *c
	captured.Out = r
	var err error
	r.inner, err = newInner(&captured)
	return r, err
}

func (r *remembering) Push(input int, b *changelog.Batch) error {
	if input != 0 {
		return r.inner.Push(input, b)
	}
	if inner, ok := r.inner.(preparer); ok {
		if err := inner.prepare(b); err != nil {
			return err
		}
	}
	r.keys.Hash(b)
	for i, weight := range b.Weights {
		r.row = changelog.AppendRow(r.row[:0], b.Cols, i)
		copies := r.seen.Open(r.keys.Hashes[i].WithBytes(r.row), r.row)
		for ; weight > 0; weight-- {
			if err := r.compute(b, i, copies); err != nil {
				return err
			}
		}
		for ; weight < 0; weight++ {
			if err := r.retract(copies); err != nil {
				return err
			}
		}
	}
	return r.out.flush()
}

func (r *remembering) compute(b *changelog.Batch, i int, copies state.Set) error {
	r.one.Gather(b, []int32{int32(i)})
	r.one.Weights[0], r.results = 1, r.results[:0]
	if err := r.inner.Push(0, r.one); err != nil {
		return err
	}
	copies.Put(binary.BigEndian.AppendUint64(r.result[:0], r.scope.Sequence()), r.results)
	return r.replay(r.results, 1)
}

func (r *remembering) retract(copies state.Set) error {
	last, ok := copies.Last()
	if !ok {
		return nil
	}
	if err := r.replay(last.Value, -1); err != nil {
		return err
	}
	copies.Delete(append(r.result[:0], last.Key...))
	return nil
}

func (r *remembering) replay(results []byte, sign int64) error {
	for len(results) > 0 {
		weight, rest := changelog.ReadWord(results)
		var result []byte
		result, results = changelog.ReadSpan(rest)
		if err := r.out.result(nil, result, sign*weight); err != nil {
			return err
		}
	}
	return nil
}

// Emit records what the inner operator emits.
func (r *remembering) Emit(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		r.record(changelog.AppendRow(append(r.result[:0], resultRow), b.Cols, i), weight)
	}
	return nil
}

// Fail records what the inner operator cannot compute.
func (r *remembering) Fail(err *sqlerr.Error, weight int64, _ []*changelog.Vector, _ int) {
	r.record(appendErrorResult(r.result[:0], err), weight)
}

func (r *remembering) record(result []byte, weight int64) {
	r.result, r.results = result, changelog.AppendSpan(changelog.AppendWord(r.results, weight), result)
}
