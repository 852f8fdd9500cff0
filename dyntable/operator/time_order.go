package operator

import (
	"bytes"
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// TimeOrder holds the rows of an append-only input until their time is reached, and then
// hands them on partition by partition, in order. Tied rows are in order of arrival.
type TimeOrder struct {
	c     *Context
	time  plan.Time
	order []changelog.SortKey
	keys  *state.Keys
	// prompt says that rows go on in the round that brings them, since none that comes later could change their results.
	prompt bool
	// waiting has a timer for each row: its partition's key, the size of its sort key, and the row as for TimeOrdered.Add.
	waiting *state.Timers
	ttl     *KeyTTL

	// The rows being released: their partitions and their bytes.
	partitions   *state.Map
	due, grouped []dueRow
	bytes        []byte
	waited       []duePartition
	hashes       []state.Hash

	sortKey, payload []byte
}

type dueRow struct {
	start, end int
	partition  int32
	orderSize  int32
}

// duePartition counts its rows in end, until they are grouped.
type duePartition struct {
	id  state.ID
	end int32
}

// TimeOrdered takes the rows whose time is reached.
type TimeOrdered interface {
	// Warm is told of partitions that are about to be opened.
	Warm(hashes []state.Hash)
	// Open begins to add rows to a partition. The key is borrowed until Close.
	Open(h state.Hash, key []byte)
	// Add borrows, until Close, orderSize bytes of sort key, an arrival number of ArrivalSize, and a stored row.
	Add(row []byte, orderSize int)
	// Close is told the time up to which the partition has had all its rows.
	Close(h state.Hash, key []byte, upTo int64) error
	// Drop forgets a partition whose state_ttl has passed.
	Drop(h state.Hash, key []byte) error
}

// ArrivalSize is the size of the number that orders tied rows of an append-only input.
const ArrivalSize = 8

// NewTimeOrder takes the next parts of the node's state. Order begins with the time.
// With peers, the rows of one time are always handed on together.
func NewTimeOrder(c *Context, time plan.Time, partitionBy []int, order []changelog.SortKey, peers bool) *TimeOrder {
	return &TimeOrder{
		prompt: time.Clock == plan.ProcessingTime && len(order) == 1 && !peers,
		c:      c, time: time, order: order, keys: state.NewKeys(c.Inputs[0].Columns, partitionBy),
		waiting: c.State.Timers(), ttl: NewKeyTTL(c), partitions: state.NewScratchMap(),
	}
}

func (t *TimeOrder) Push(_ int, b *changelog.Batch) error {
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
		t.sortKey = AppendOrder(t.sortKey[:0], t.order, b, i)
		t.payload = append(changelog.AppendWord(changelog.AppendSpan(t.payload[:0], t.keys.Key(i)), int64(len(t.sortKey))), t.sortKey...)
		for head, copies := len(t.payload), b.Weights[i]; copies > 0; copies-- {
			t.payload = changelog.AppendRow(binary.BigEndian.AppendUint64(t.payload[:head], t.c.State.Sequence()), b.Cols, i)
			t.waiting.Set(time, h, t.payload)
		}
	}
	return nil
}

// Release hands on all rows whose time is reached.
func (t *TimeOrder) Release(to TimeOrdered) error {
	last := changelog.NoWatermark
	gather := func(time int64, h state.Hash, payload []byte) error {
		// Rows of one time may be peers, and so go together.
		if time != last && len(t.bytes) > changelog.BatchBytes {
			if err := t.handOn(to, last); err != nil {
				return err
			}
		}
		key, rest := changelog.ReadSpan(payload)
		orderSize, row := changelog.ReadWord(rest)
		id, added := t.partitions.Add(h, key, 0)
		partition := t.partitions.Tag(id)
		if added {
			*partition = int32(len(t.waited))
			t.waited, t.hashes = append(t.waited, duePartition{id: id}), append(t.hashes, h)
		}
		t.waited[*partition].end++
		t.due = append(t.due, dueRow{len(t.bytes), len(t.bytes) + len(row), *partition, int32(orderSize)})
		t.bytes, last = append(t.bytes, row...), time
		return nil
	}
	if t.prompt {
		if err := t.waiting.Fire(t.c.Env.Now, gather); err != nil {
			return err
		}
	}
	err := t.c.Fire(t.time.Clock, t.waiting, gather)
	if err == nil {
		err = t.handOn(to, t.c.Reached(t.time.Clock))
	}
	if err != nil {
		return err
	}
	return t.ttl.Expire(to.Drop)
}

// handOn passes on the rows that have been gathered, which are all that are left up to a time.
func (t *TimeOrder) handOn(to TimeOrdered, upTo int64) error {
	if len(t.due) == 0 {
		return nil
	}
	t.group()
	const warmed = 64
	start := int32(0)
	for i, partition := range t.waited {
		if i%warmed == 0 {
			to.Warm(t.hashes[i:min(i+warmed, len(t.hashes))])
		}
		h, key, rows := t.hashes[i], t.partitions.Key(partition.id), t.grouped[start:partition.end]
		if start = partition.end; !slices.IsSortedFunc(rows, t.compare) {
			slices.SortFunc(rows, t.compare)
		}
		t.ttl.TouchKey(h, key)
		to.Open(h, key)
		for _, row := range rows {
			to.Add(t.bytes[row.start:row.end], int(row.orderSize))
		}
		if err := to.Close(h, key, upTo); err != nil {
			return err
		}
	}
	t.partitions.Reset()
	t.due, t.bytes, t.waited, t.hashes = t.due[:0], t.bytes[:0], t.waited[:0], t.hashes[:0]
	return nil
}

// group copies the due rows to grouped, by partition and still in order of time.
func (t *TimeOrder) group() {
	total := int32(0)
	for i, partition := range t.waited {
		t.waited[i].end, total = total, total+partition.end
	}
	t.grouped = slices.Grow(t.grouped[:0], len(t.due))[:len(t.due)]
	for _, row := range t.due {
		at := &t.waited[row.partition].end
		t.grouped[*at] = row
		*at++
	}
}

func (t *TimeOrder) compare(a, b dueRow) int {
	return bytes.Compare(t.bytes[a.start:a.end], t.bytes[b.start:b.end])
}
