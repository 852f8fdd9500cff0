package join

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// thresholdJoin is a join with a [plan.Threshold]. Under each key it keeps the left rows and
// the right values, both in the order in which a row matches the values before it, until
// they are retracted or the key's TTL is over.
//
// The right input's changes wait for the end of the step. When a threshold moves, its
// retraction and its new value then cancel for all rows but those between the two.
type thresholdJoin struct {
	spec         *plan.Join
	keys         [2]*state.Keys
	rows, values *state.Sorted
	ttl          *operator.KeyTTL
	out          operator.Emitter
	// held has the result of a one-off query, since a later value may take a row back.
	held  *operator.Net
	final operator.Output

	// changes are the right input's, and moves what they come to for the key being settled.
	changes    operator.Changes
	moves      []move
	order, row []byte
	cols       []*changelog.Vector
}

// move changes the number of matches of the rows of a key, from a bound on.
type move struct {
	from   []byte
	weight int64
}

func newThresholdJoin(c *operator.Context) operator.Operator {
	t := &thresholdJoin{spec: c.Node.Join, rows: c.State.Sorted(), values: c.State.Sorted(), ttl: operator.NewKeyTTL(c), out: operator.NewEmitter(c)}
	if c.OneOff {
		t.held, t.final = operator.NewNet(c.Types()), c.Out
		t.out.Out = summing{c.Out, t.held}
	}
	for s := range t.keys {
		t.keys[s] = state.NewKeys(c.Inputs[s].Columns, t.spec.Keys[s])
	}
	return t
}

func (t *thresholdJoin) Push(input int, b *changelog.Batch) error {
	keys, compared := t.keys[input], b.Cols[t.spec.Threshold.Columns[input]]
	keys.Encode(b)
	t.ttl.Touch(keys)
	if input == 0 {
		t.cols = b.Pick(t.cols, t.spec.Output)
	}
	for i, weight := range b.Weights {
		t.order = t.order[:0]
		if !compared.IsNull(i) && !hasUnmatchableKey(t.spec, keys, i) {
			t.order = changelog.AppendSortKey(t.order, compared, i, t.spec.Threshold.Below, false)
		}
		if input == 0 {
			if err := t.pushRow(i, weight); err != nil {
				return err
			}
		} else if len(t.order) > 0 {
			t.changes.Add(keys.Hashes[i], keys.Key(i), t.order, nil, i, weight)
		}
	}
	if t.changes.Len() >= operator.MaxGathered {
		return t.settle()
	}
	return t.out.Flush()
}

// pushRow takes a left row, whose t.order is empty if it can match nothing.
func (t *thresholdJoin) pushRow(i int, weight int64) error {
	t.row = changelog.AppendRow(t.row[:0], t.cols, i)
	var matches int64
	if len(t.order) > 0 {
		h, key := t.keys[0].Hashes[i], t.keys[0].Key(i)
		weight = max(weight, -t.rows.Open(h, key).Add(t.order, t.row, weight))
		if t.spec.Threshold.OrEqual {
			t.order = state.After(t.order)
		}
		matches = t.values.Open(h, key).Rank(t.order)
	}
	switch t.spec.Kind {
	case plan.Semi:
		matches = min(matches, 1)
	case plan.Anti:
		matches = 1 - min(matches, 1)
	}
	if weight *= matches; weight == 0 {
		return nil
	}
	return t.out.Row(t.row, weight)
}

// settle applies the gathered changes, key by key.
func (t *thresholdJoin) settle() error {
	if err := t.changes.Drain(t.settleKey); err != nil {
		return err
	}
	return t.out.Flush()
}

func (t *thresholdJoin) settleKey(h state.Hash, key []byte, changes []operator.Change) error {
	values := t.values.Open(h, key)
	first, had := values.First()
	t.order, t.moves = append(t.order[:0], first.Key...), t.moves[:0]
	for _, c := range changes {
		value := t.changes.Item(c)
		t.moves = append(t.moves, move{value, max(c.Weight, -values.Add(value, nil, c.Weight))})
	}
	if t.spec.Kind == plan.Inner {
		return t.sweep(t.rows.Open(h, key), t.moves)
	}
	// Whether a row has any match depends on the first value alone.
	sign, ends := int64(1), t.moves[:0]
	if t.spec.Kind == plan.Anti {
		sign = -1
	}
	if had {
		ends = append(ends, move{t.order, -sign})
	}
	if first, has := values.First(); has {
		t.row = append(t.row[:0], first.Key...)
		ends = append(ends, move{t.row, sign})
	}
	if t.moves = ends; len(ends) == 2 && bytes.Compare(t.order, t.row) > 0 {
		ends[0], ends[1] = ends[1], ends[0]
	}
	return t.sweep(t.rows.Open(h, key), ends)
}

// sweep emits the rows between each two sorted moves, by the sum of the moves before them.
func (t *thresholdJoin) sweep(rows state.Set, moves []move) (err error) {
	if !t.spec.Threshold.OrEqual {
		for i := range moves {
			moves[i].from = state.After(moves[i].from)
		}
	}
	var sum int64
	for i := 0; i < len(moves) && err == nil; i++ {
		if sum += moves[i].weight; sum == 0 {
			continue
		}
		rows.Ascend(moves[i].from, func(item state.Item) bool {
			if i+1 < len(moves) && bytes.Compare(item.Key, moves[i+1].from) >= 0 {
				return false
			}
			err = t.out.Row(item.Value, sum*item.Count)
			return err == nil
		})
	}
	return err
}

func (t *thresholdJoin) Flush() error {
	if err := t.settle(); err != nil {
		return err
	}
	if t.held != nil {
		return t.held.Drain(t.final.Emit)
	}
	return t.ttl.Expire(func(h state.Hash, key []byte) error {
		t.rows.Open(h, key).Clear()
		t.values.Open(h, key).Clear()
		return nil
	})
}

func (t *thresholdJoin) Held() int64 {
	if t.held == nil {
		return 0
	}
	return t.held.Memory()
}

// summing is an output that adds its rows up.
type summing struct {
	operator.Output
	sum *operator.Net
}

func (s summing) Emit(b *changelog.Batch) error {
	s.sum.Add(b)
	return nil
}
