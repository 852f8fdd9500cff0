package operator

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// timeOrder holds the rows of an append-only input until their time is reached, and then
// hands them on partition by partition, in order. Tied rows are in order of arrival.
type timeOrder struct {
	c     *Context
	time  plan.Time
	order []changelog.SortKey
	keys  *state.Keys
	// waiting has, under sort key | arrival number | row, the size of the sort key and the time.
	waiting *state.Sorted
	// timers has one for the earliest row of each partition.
	timers *state.Timers
	ttl    *keyTTL

	key, value, taken []byte
}

// timeOrdered takes the rows whose time is reached.
type timeOrdered interface {
	open(h state.Hash, key []byte)
	// add takes orderSize bytes of sort key, an arrival number of arrivalBytes, and a stored row.
	add(row []byte, orderSize int)
	close(h state.Hash, key []byte) error
	// drop forgets a partition whose state_ttl has passed.
	drop(h state.Hash, key []byte) error
}

const arrivalBytes = 8

func newTimeOrder(c *Context, time plan.Time, partitionBy []int, order []changelog.SortKey) *timeOrder {
	return &timeOrder{
		c: c, time: time, order: order, keys: state.NewKeys(c.Inputs[0].Columns, partitionBy),
		waiting: c.State.Sorted(), timers: c.State.Timers(), ttl: newKeyTTL(c),
	}
}

func waitingRow(item state.Item) (orderSize int, time int64) {
	size, rest := changelog.ReadWord(item.Value)
	time, _ = changelog.ReadWord(rest)
	return int(size), time
}

func (t *timeOrder) Push(_ int, b *changelog.Batch) error {
	t.keys.Encode(b)
	times := b.Cols[t.time.Column]
	for i, h := range t.keys.Hashes {
		// With no clock the column may be of any type, and all rows wait for the end.
		time := state.Never
		if t.time.Clock != plan.NoClock && !times.IsNull(i) {
			time = times.Words[i]
		}
		if mark := t.c.Mark(t.time.Clock, b, i); time <= mark && mark != changelog.NoWatermark {
			t.c.Out.Late(b, i)
			continue
		}
		rows := t.waiting.Open(h, t.keys.Key(i))
		earliest := true
		if first, ok := rows.First(); ok {
			_, firstTime := waitingRow(first)
			earliest = time < firstTime
		}
		if earliest {
			t.timers.Set(time, h, t.keys.Key(i))
		}
		t.key = appendOrder(t.key[:0], t.order, b, i)
		t.value = changelog.AppendWord(changelog.AppendWord(t.value[:0], int64(len(t.key))), time)
		for orderSize, copies := len(t.key), b.Weights[i]; copies > 0; copies-- {
			t.key = changelog.AppendRow(binary.BigEndian.AppendUint64(t.key[:orderSize], t.c.State.Sequence()), b.Cols, i)
			rows.Put(t.key, t.value)
		}
	}
	return nil
}

// release hands on all rows whose time is reached.
func (t *timeOrder) release(to timeOrdered) error {
	reached := t.c.Reached(t.time.Clock)
	err := t.c.Fire(t.time.Clock, t.timers, func(_ int64, h state.Hash, key []byte) error {
		rows := t.waiting.Open(h, key)
		next, more := t.take(rows, reached)
		if len(t.taken) == 0 {
			return nil
		}
		if more {
			t.timers.Set(next, h, key)
		} else {
			rows.Clear()
		}
		t.ttl.touchKey(h, key)
		to.open(h, key)
		for rest := t.taken; len(rest) > 0; {
			var row []byte
			var orderSize int64
			row, rest = changelog.ReadSpan(rest)
			orderSize, rest = changelog.ReadWord(rest)
			if to.add(row, int(orderSize)); more {
				rows.Delete(row)
			}
		}
		return to.close(h, key)
	})
	if err != nil {
		return err
	}
	return t.ttl.expire(to.drop)
}

// take copies the rows up to a time into taken, and returns the time of the next, if there is one.
func (t *timeOrder) take(rows state.Set, upTo int64) (next int64, more bool) {
	t.taken = t.taken[:0]
	rows.Ascend(nil, func(item state.Item) bool {
		orderSize, time := waitingRow(item)
		if next, more = time, time > upTo; !more {
			t.taken = changelog.AppendWord(changelog.AppendSpan(t.taken, item.Key), int64(orderSize))
		}
		return !more
	})
	return next, more
}
