package group

import (
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// sessionFold computes the aggregates of the loaded sessions.
type sessionFold interface {
	// load takes what appendStates gave for a session.
	load(slot int32, states []byte)
	// add folds rows into their sessions. A row that has none has slot 0 and weight 0.
	add(slots []int32, b *changelog.Batch, weights []int64)
	merge(slot, into int32)
	// appendValues is as for a [folder].
	appendValues(dst []byte, slot int32) ([]byte, error)
	appendStates(dst []byte, slot int32) []byte
	// clear drops what is kept of a session besides its states.
	clear(slot int32)
	// unload forgets the loaded sessions.
	unload()
}

func newSessionFold(s *session) (sessionFold, error) {
	c, types := s.ctx, s.ctx.InputTypes(0)
	if !s.trigger.evicts() && !slices.ContainsFunc(s.spec.Calls, func(call aggregate.Call) bool { return !aggregate.Mergeable(call) }) {
		fold, err := newFolder(s.spec.Calls, types, true, c.Env)
		return &mergingFold{fold: fold}, err
	}
	once := *c
	once.Node, once.State, once.OneOff, once.TTL = &plan.Node{Aggregate: &plan.Aggregate{Calls: s.spec.Calls}}, state.NewScratch().Scope(0), true, 0
	inner, err := newAggregator(&once)
	if err != nil {
		return nil, err
	}
	return &repeatingFold{s: s, rows: c.State.Sorted(), inner: inner, batch: changelog.NewBatch(types)}, nil
}

// mergingFold keeps only accumulators.
type mergingFold struct {
	fold   *folder
	states []byte
}

func (m *mergingFold) load(slot int32, states []byte) {
	m.fold.reserve(slot)
	m.fold.merge(slot, states)
}

func (m *mergingFold) add(slots []int32, b *changelog.Batch, weights []int64) {
	m.fold.reserve(0)
	m.fold.filter(b, weights)
	m.fold.accumulate(slots)
}

func (m *mergingFold) merge(slot, into int32) {
	m.states = m.fold.appendStates(m.states[:0], slot)
	m.fold.merge(into, m.states)
}

func (m *mergingFold) appendValues(dst []byte, slot int32) ([]byte, error) {
	return m.fold.appendValues(dst, 0, slot, nil), nil
}

func (m *mergingFold) appendStates(dst []byte, slot int32) []byte {
	return m.fold.appendStates(dst, slot)
}

func (m *mergingFold) clear(int32) {}

func (m *mergingFold) unload() { m.fold.resize(0) }

// repeatingFold serves EVICT, and calls whose states cannot be merged. It keeps each session's
// rows by time and arrival, and folds them all for each result.
type repeatingFold struct {
	s     *session
	rows  *state.Sorted
	inner *aggregator
	batch *changelog.Batch

	key, value []byte
}

func (r *repeatingFold) open(slot int32) state.Set { return r.rows.Open(r.s.keyOf(slot)) }

func (r *repeatingFold) add(slots []int32, b *changelog.Batch, weights []int64) {
	times := b.Cols[r.s.spec.Time.Column]
	for i, weight := range weights {
		if weight != 0 {
			r.key = binary.BigEndian.AppendUint64(state.AppendTime(r.key[:0], sessionTime(times, i)), r.s.ctx.State.Sequence())
			r.value = changelog.AppendRow(r.value[:0], b.Cols, i)
			r.open(slots[i]).Add(r.key, r.value, weight)
			r.trim(slots[i])
		}
	}
}

func (r *repeatingFold) trim(slot int32) {
	for rows := r.open(slot); ; {
		oldest, surplus := r.s.trigger.surplus(rows)
		if !surplus {
			return
		}
		rows.Add(oldest.Key, oldest.Value, -1)
	}
}

func (r *repeatingFold) merge(slot, into int32) {
	r.value = takeItems(r.value, r.open(slot), func(key, row []byte, copies int64) { r.open(into).Add(key, row, copies) })
	r.trim(into)
}

func (r *repeatingFold) appendValues(dst []byte, slot int32) (_ []byte, err error) {
	a := r.inner
	push := func() bool {
		err = a.Push(0, r.batch)
		r.batch.Reset()
		return err == nil
	}
	r.open(slot).Ascend(nil, func(item state.Item) bool {
		changelog.ReadRow(r.batch.Cols, item.Value)
		r.batch.EndRow(item.Count)
		return !r.batch.Full() || push()
	})
	if err != nil || !push() {
		return nil, err
	}
	return a.takeValues(dst), nil
}

func (r *repeatingFold) clear(slot int32) { r.open(slot).Clear() }

func (r *repeatingFold) load(int32, []byte) {}

func (r *repeatingFold) appendStates(dst []byte, _ int32) []byte { return dst }

func (r *repeatingFold) unload() {}

// takeValues appends the values of a one-off aggregator's only group to a result, and empties the aggregator.
func (a *aggregator) takeValues(result []byte) []byte {
	a.settling = &a.work[0]
	result = a.fold.appendValues(result, 0, 0, a.rowsOf)
	a.work = a.work[:0]
	a.fold.resize(0)
	a.ctx.State.Reset()
	return result
}

// takeItems empties a set, and then passes each of its items to put. It returns its buffer.
func takeItems(buffer []byte, set state.Set, put func(key, value []byte, copies int64)) []byte {
	buffer = buffer[:0]
	set.Ascend(nil, func(item state.Item) bool {
		buffer = changelog.AppendWord(changelog.AppendSpan(changelog.AppendSpan(buffer, item.Key), item.Value), item.Count)
		return true
	})
	set.Clear()
	for rest := buffer; len(rest) > 0; {
		key, after := changelog.ReadSpan(rest)
		value, after := changelog.ReadSpan(after)
		var copies int64
		copies, rest = changelog.ReadWord(after)
		put(key, value, copies)
	}
	return buffer
}
