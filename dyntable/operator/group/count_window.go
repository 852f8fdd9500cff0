package group

import (
	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// countWindow keeps the number of rows that each partition has had, until its TTL is over.
type countWindow struct {
	operator.Extender
	spec   *plan.CountWindow
	keys   *state.Keys
	counts *state.Map
	ttl    *operator.KeyTTL
	count  []byte
	single changelog.Batch
}

// NewCountWindow returns the operator of a [plan.CountWindow].
func NewCountWindow(c *operator.Context) operator.Operator {
	spec := c.Node.CountWindow
	return &countWindow{
		Extender: operator.NewExtender(c), spec: spec, keys: state.NewKeys(c.Inputs[0].Columns, spec.PartitionBy), counts: c.State.Map(), ttl: operator.NewKeyTTL(c),
	}
}

func (w *countWindow) Push(_ int, b *changelog.Batch) error {
	w.keys.Encode(b)
	w.ttl.Touch(w.keys)
	// Each copy of a row has windows of its own.
	w.single.Cols, w.single.Marks, w.single.Weights = b.Cols, b.Marks, w.single.Weights[:0]
	for range b.Weights {
		w.single.EndRow(1)
	}
	for i, copies := range b.Weights {
		id, added := w.counts.Add(w.keys.Hashes[i], w.keys.Key(i), 8)
		var seen int64
		if !added {
			seen, _ = changelog.ReadWord(w.counts.Value(id))
		}
		for range copies {
			if err := w.assign(i, seen); err != nil {
				return err
			}
			seen++
		}
		w.count = changelog.AppendWord(w.count[:0], seen)
		w.counts.Set(id, w.count)
	}
	return w.Emit(&w.single)
}

func (w *countWindow) Flush() error {
	return w.ttl.Expire(func(h state.Hash, key []byte) error {
		w.counts.Remove(h, key)
		return nil
	})
}

// assign emits row i, which has a position from 0 in its partition, for each of its windows.
func (w *countWindow) assign(i int, position int64) error {
	size, slide := w.spec.Size, w.spec.Slide
	for id := max(datetime.FloorDiv(position-size, slide)+1, 0); id <= position/slide; id++ {
		w.Added[0].AppendInt(id)
		w.Added[1].AppendBool(position-id*slide == size-1)
		if err := w.Add(&w.single, i); err != nil {
			return err
		}
	}
	return nil
}
