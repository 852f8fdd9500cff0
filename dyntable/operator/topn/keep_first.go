package topn

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// keepFirst keeps, under each key, the time and values of its earliest row until the
// watermark reaches that time, and from then on an empty value, until the key's TTL is over.
type keepFirst struct {
	ctx      *operator.Context
	spec     *plan.TopN
	keys     *state.Keys
	earliest *state.Map
	timers   *state.Timers
	ttl      *operator.KeyTTL
	out      operator.Emitter
	value    []byte
}

func newKeepFirst(c *operator.Context) operator.Operator {
	spec := c.Node.TopN
	return &keepFirst{
		ctx: c, spec: spec, keys: state.NewKeys(c.Inputs[0].Columns, spec.PartitionBy),
		earliest: c.State.Map(), timers: c.State.Timers(), ttl: operator.NewKeyTTL(c), out: operator.NewEmitter(c),
	}
}

func (k *keepFirst) Push(_ int, b *changelog.Batch) error {
	k.keys.Encode(b)
	k.ttl.Touch(k.keys)
	clock := k.spec.First.Clock
	for i, time := range b.Cols[k.spec.First.Column].Words {
		if time < k.ctx.Mark(clock, b, i) {
			k.ctx.Out.Late(b, i)
			continue
		}
		id, added := k.earliest.Add(k.keys.Hashes[i], k.keys.Key(i), 0)
		if held := k.earliest.Value(id); !added && (len(held) == 0 || state.ReadTime(held) <= time) {
			continue
		}
		k.value = changelog.AppendRow(state.AppendTime(k.value[:0], time), b.Cols, i)
		if clock != plan.ProcessingTime {
			k.earliest.Set(id, k.value)
			k.timers.Set(time, k.keys.Hashes[i], k.keys.Key(i))
		} else if err := k.emit(k.value); err != nil {
			return err
		}
	}
	return k.out.Flush()
}

func (k *keepFirst) emit(value []byte) error {
	if k.spec.WithRank {
		k.value = changelog.AppendWord(append(k.value[:0], value...), 1)
		value = k.value
	}
	return k.out.Row(value[8:], 1)
}

func (k *keepFirst) Advance() error {
	err := k.ctx.Fire(k.spec.First.Clock, k.timers, func(time int64, h state.Hash, key []byte) error {
		held, _ := k.earliest.Get(h, key)
		if len(held) == 0 || min(state.ReadTime(held), state.Never-1) != time {
			return nil
		}
		defer k.earliest.Put(h, key, nil)
		return k.emit(held)
	})
	if err != nil {
		return err
	}
	return k.out.Flush()
}

func (k *keepFirst) Flush() error {
	err := k.ttl.Expire(func(h state.Hash, key []byte) error {
		// A row that still waits for the watermark is emitted rather than lost.
		defer k.earliest.Remove(h, key)
		if held, _ := k.earliest.Get(h, key); len(held) > 0 {
			return k.emit(held)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return k.out.Flush()
}
