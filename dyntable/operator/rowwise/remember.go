package rowwise

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// remembering keeps, under each row of the first input and for
// every live copy, the results that the copy had; they go when it is retracted.
type remembering struct {
	operator.Output
	inner operator.Operator
	scope *state.Scope
	keys  *state.Keys
	seen  *state.Sorted
	out   operator.Emitter

	one                  *changelog.Batch
	row, results, result []byte
}

// preparer is an inner operator that wants to see a whole batch before it is given the rows one by one.
type preparer interface {
	Prepare(b *changelog.Batch) error
}

// Remember wraps the operator that newInner makes, so that it retracts what it emitted although it would now
// answer differently. Partition are the columns by which the first input is dealt out.
func Remember(c *operator.Context, partition []int, newInner func(*operator.Context) (operator.Operator, error)) (operator.Operator, error) {
	r := &remembering{
		Output: c.Out, scope: c.State, keys: state.NewKeys(c.Inputs[0].Columns, partition), seen: c.State.Sorted(),
		out: operator.NewEmitter(c), one: changelog.NewBatch(c.InputTypes(0)),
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
		if err := inner.Prepare(b); err != nil {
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
	return r.out.Flush()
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
		if err := r.out.Result(nil, result, sign*weight); err != nil {
			return err
		}
	}
	return nil
}

// Emit records what the inner operator emits.
func (r *remembering) Emit(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		r.record(changelog.AppendRow(append(r.result[:0], operator.ResultRow), b.Cols, i), weight)
	}
	return nil
}

// Fail records what the inner operator cannot compute.
func (r *remembering) Fail(err *sqlerr.Error, weight int64, _ []*changelog.Vector, _ int) {
	r.record(operator.AppendErrorResult(r.result[:0], err), weight)
}

func (r *remembering) record(result []byte, weight int64) {
	r.result, r.results = result, changelog.AppendSpan(changelog.AppendWord(r.results, weight), result)
}
