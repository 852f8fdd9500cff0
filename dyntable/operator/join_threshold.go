package operator

import (
	"bytes"
	"cmp"
	"slices"

	"streamsql/changelog"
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
	ttl          *keyTTL
	out          emitter
	// held has the result of a one-off query, since a later value may take a row back.
	held  *Net
	final Output

	// moves are the right input's changes, and data holds their bytes.
	moves      []move
	data       []byte
	order, row []byte
	cols       []*changelog.Vector
}

// move changes the number of matches of the rows of a key, from a bound on.
type move struct {
	hash      state.Hash
	key, from []byte
	weight    int64
}

func newThresholdJoin(c *Context) Operator {
	t := &thresholdJoin{spec: c.Node.Join, rows: c.State.Sorted(), values: c.State.Sorted(), ttl: newKeyTTL(c), out: newEmitter(c)}
	if c.OneOff {
		t.held, t.final = NewNet(typesOf(c.Node)), c.Out
		t.out.out = summing{c.Out, t.held}
	}
	for s := range t.keys {
		t.keys[s] = state.NewKeys(c.Inputs[s].Columns, t.spec.Keys[s])
	}
	return t
}

func (t *thresholdJoin) Push(input int, b *changelog.Batch) error {
	keys, compared := t.keys[input], b.Cols[t.spec.Threshold.Columns[input]]
	keys.Encode(b)
	t.ttl.touch(keys)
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
			t.gather(keys.Hashes[i], keys.Key(i), weight)
		}
	}
	if len(t.moves) >= maxChanged {
		return t.settle()
	}
	return t.out.flush()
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
	return t.out.row(t.row, weight)
}

func (t *thresholdJoin) gather(h state.Hash, key []byte, weight int64) {
	at := len(t.data)
	t.data = append(append(t.data, key...), t.order...)
	t.moves = append(t.moves, move{h, t.data[at:][:len(key)], t.data[at+len(key):], weight})
}

// settle applies the gathered changes, key by key.
func (t *thresholdJoin) settle() error {
	slices.SortStableFunc(t.moves, func(a, b move) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(bytes.Compare(a.key, b.key), bytes.Compare(a.from, b.from))
	})
	for moves := t.moves; len(moves) > 0; {
		n := 1
		for n < len(moves) && bytes.Equal(moves[n].key, moves[0].key) {
			n++
		}
		if err := t.settleKey(moves[0].hash, moves[0].key, moves[:n]); err != nil {
			return err
		}
		moves = moves[n:]
	}
	t.moves, t.data = t.moves[:0], t.data[:0]
	return t.out.flush()
}

func (t *thresholdJoin) settleKey(h state.Hash, key []byte, moves []move) error {
	values := t.values.Open(h, key)
	first, had := values.First()
	t.order = append(t.order[:0], first.Key...)
	for i, m := range moves {
		moves[i].weight = max(m.weight, -values.Add(m.from, nil, m.weight))
	}
	if t.spec.Kind == plan.Inner {
		return t.sweep(t.rows.Open(h, key), moves)
	}
	// Whether a row has any match depends on the first value alone.
	sign := int64(1)
	if t.spec.Kind == plan.Anti {
		sign = -1
	}
	ends := make([]move, 0, 2)
	if had {
		ends = append(ends, move{from: t.order, weight: -sign})
	}
	if first, has := values.First(); has {
		t.row = append(t.row[:0], first.Key...)
		ends = append(ends, move{from: t.row, weight: sign})
	}
	if len(ends) == 2 && bytes.Compare(t.order, t.row) > 0 {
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
			err = t.out.row(item.Value, sum*item.Count)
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
	return t.ttl.expire(func(h state.Hash, key []byte) error {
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
	Output
	sum *Net
}

func (s summing) Emit(b *changelog.Batch) error {
	s.sum.Add(b)
	return nil
}
