package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator/over"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

func newOver(c *Context) (op Operator, err error) {
	node, input := c.Node.Over, typesOf(c.Inputs[0])
	out := overOutput{newEmitter(c), changelog.NewBatch(input)}
	if node.Time != nil {
		o := &timeOver{timeOrder: newTimeOrder(c, *node.Time, node.PartitionBy, node.OrderBy), out: out, horizons: c.State.Timers()}
		o.table, err = over.NewGrowing(node, input, c.State, c.Env, out.emit)
		o.horizons.Warm = o.warm
		return o, err
	}
	o := &updatingOver{c: c, keys: state.NewKeys(c.Inputs[0].Columns, node.PartitionBy), ttl: newKeyTTL(c), out: out}
	o.table, err = over.NewUpdating(node, input, c.Inputs[0].AppendOnly, c.State, c.Env, out.emit)
	return o, err
}

type overOutput struct {
	emitter
	failed *changelog.Batch
}

func (o overOutput) emit(row, results []byte, failure *sqlerr.Error, weight int64) error {
	if failure != nil {
		o.failed.Reset()
		changelog.ReadRow(o.failed.Cols, row)
		o.out.Fail(failure, weight, o.failed.Cols, 0)
		return nil
	}
	inputs := len(o.failed.Cols)
	changelog.ReadRow(o.Cols[:inputs], row)
	changelog.ReadRow(o.Cols[inputs:], results)
	return o.endRow(weight)
}

// updatingOver is [plan.Over] over any input. It keeps every row, with its results, under
// its partition's key, until the row is retracted.
type updatingOver struct {
	c     *Context
	keys  *state.Keys
	table *over.Updating
	ttl   *keyTTL
	out   overOutput
	order []byte
}

func (o *updatingOver) Push(_ int, b *changelog.Batch) error {
	o.keys.Encode(b)
	o.ttl.touch(o.keys)
	for i, h := range o.keys.Hashes {
		o.order = appendOrder(o.order[:0], o.c.Node.Over.OrderBy, b, i)
		o.table.Change(h, o.keys.Key(i), o.order, b, i)
	}
	return nil
}

func (o *updatingOver) Held() int64 { return o.table.Gathered() }

func (o *updatingOver) Advance() error {
	return o.ttl.expire(func(h state.Hash, key []byte) error {
		o.table.Drop(h, key)
		return nil
	})
}

func (o *updatingOver) Flush() error {
	if err := o.table.Flush(); err != nil {
		return err
	}
	return o.out.flush()
}

// timeOver is [plan.Over] in time order. For each partition it keeps the rows that wait for
// their time, and those that a later frame can reach. If every frame is a span of time, a
// partition is dropped once that has passed.
type timeOver struct {
	*timeOrder
	table    *over.Growing
	horizons *state.Timers
	out      overOutput
}

func (o *timeOver) Advance() error {
	if err := o.release(o); err != nil {
		return err
	}
	err := o.c.Fire(o.time.Clock, o.horizons, func(time int64, h state.Hash, key []byte) error {
		o.table.Expire(h, key, time)
		return nil
	})
	if err != nil {
		return err
	}
	return o.out.flush()
}

func (o *timeOver) drop(h state.Hash, key []byte) error {
	o.table.Drop(h, key)
	return nil
}

func (o *timeOver) warm(hashes []state.Hash) { o.table.Warm(hashes) }

func (o *timeOver) open(h state.Hash, key []byte) { o.table.Open(h, key) }

func (o *timeOver) add(row []byte, orderSize int) { o.table.Add(row, orderSize) }

func (o *timeOver) close(h state.Hash, key []byte, upTo int64) error {
	horizon, err := o.table.Close(upTo)
	if err == nil && horizon != state.Never {
		o.horizons.Set(horizon, h, key)
	}
	return err
}
