package group

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator"
	"streamsql/internal/sqlerr"
)

// folder runs a list of aggregate calls for the groups that a step touches, which
// are numbered from 0.
type folder struct {
	calls []foldedCall
	// accumulators are those of the calls that have one; their states are stored in this order.
	accumulators []aggregate.Accumulator
	groups       int
}

type foldedCall struct {
	aggregate.Call
	aggregate.Function
	// weights are the call's own, for the batch being folded, and buffer holds them
	// when they differ from the batch's.
	weights, buffer []int64
	// args are its arguments in that batch.
	args  []*changelog.Vector
	value *changelog.Vector
}

func newFolder(calls []aggregate.Call, input []changelog.Type, appendOnly bool, env *expr.Env) (*folder, error) {
	f := &folder{}
	for _, call := range calls {
		call = aggregate.Normalize(call, appendOnly)
		function, err := aggregate.Compile(call, input, appendOnly, env)
		if err != nil {
			return nil, err
		}
		f.calls = append(f.calls, foldedCall{Call: call, Function: function, value: changelog.NewVector(call.Type)})
		if function.Accumulator != nil {
			f.accumulators = append(f.accumulators, function.Accumulator)
		}
	}
	return f, nil
}

// reserve makes sure that a group exists. Groups are made empty, many at a time.
func (f *folder) reserve(group int32) {
	if int(group) >= f.groups {
		f.resize(int(group) + 1 + min(int(group), 255))
	}
}

func (f *folder) resize(groups int) {
	f.groups = groups
	for _, a := range f.accumulators {
		a.Resize(groups)
	}
}

// merge folds stored states into a group. No bytes are the empty state.
func (f *folder) merge(group int32, states []byte) {
	if len(states) == 0 {
		return
	}
	for _, a := range f.accumulators {
		states = a.Merge(group, states)
	}
}

func (f *folder) appendStates(dst []byte, group int32) []byte {
	for _, a := range f.accumulators {
		dst = a.AppendState(dst, group)
	}
	return dst
}

// filter gives each call its arguments and weights for a batch: 0 where its FILTER fails.
func (f *folder) filter(b *changelog.Batch, weights []int64) {
	for c := range f.calls {
		call := &f.calls[c]
		if call.args, call.weights = b.Pick(call.args, call.Args), weights; call.Filter == nil {
			continue
		}
		condition, own := b.Cols[*call.Filter], call.ownWeights()
		for i, word := range condition.Words[:len(own)] {
			own[i] = weights[i] & -(word & 1)
		}
		for i := range min(len(own), 64*len(condition.Nulls)) {
			if condition.IsNull(i) {
				own[i] = 0
			}
		}
	}
}

// ownWeights makes the call's weights a copy that may be changed.
func (c *foldedCall) ownWeights() []int64 {
	c.buffer = append(slices.Grow(c.buffer[:0], len(c.weights)), c.weights...)
	c.weights = c.buffer
	return c.weights
}

// accumulate folds the batch last filtered into the calls that have an accumulator.
func (f *folder) accumulate(groups []int32) {
	for c := range f.calls {
		if call := &f.calls[c]; call.Accumulator != nil {
			call.Accumulator.Add(groups, call.args, call.weights)
		}
	}
}

// appendValues appends the calls' values for a group to a result, which begins at
// start in dst. Rows gives a call's rows, if it has no accumulator.
func (f *folder) appendValues(dst []byte, start int, group int32, rows func(call int) aggregate.Rows) []byte {
	for c := range f.calls {
		call := &f.calls[c]
		call.value.Reset()
		var err *sqlerr.Error
		if call.Accumulator != nil {
			err = call.Accumulator.Result(group, call.value)
		} else {
			err = call.Ordered.Result(rows(c), call.value)
		}
		if err != nil {
			return operator.AppendErrorResult(dst[:start], err)
		}
		dst = changelog.AppendValue(dst, call.value, 0)
	}
	return dst
}
