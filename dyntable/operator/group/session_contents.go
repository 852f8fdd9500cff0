package group

import (
	"bytes"
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
)

// noContents serves sessions of which only the bounds matter.
type noContents struct{}

func (noContents) load(int32)                          {}
func (noContents) add([]int32, *changelog.Batch) error { return nil }
func (noContents) settle() error                       { return nil }

// foldedSessions keeps for each session
//
//	rows since the last result (a word) | key values | the last result (spans) | the accumulators' states
type foldedSessions struct {
	s      *session
	stored *state.Map
	fold   sessionFold
	// shown has the key values of new sessions, by slot, if keys cannot be read back.
	shown map[int32][]byte

	groups        []int32
	weights       []int64
	result, value []byte
}

func newFoldedSessions(s *session) (sessionContents, error) {
	fold, err := newSessionFold(s)
	return &foldedSessions{s: s, stored: s.ctx.State.Map(), fold: fold, shown: map[int32][]byte{}}, err
}

func (f *foldedSessions) read(slot int32) (pending int64, shown, result, states []byte) {
	value, ok := f.stored.Get(f.s.keyOf(slot))
	if !ok {
		return 0, f.shown[slot], nil, nil
	}
	pending, value = changelog.ReadWord(value)
	shown, value = changelog.ReadSpan(value)
	result, states = changelog.ReadSpan(value)
	return pending, shown, result, states
}

func (f *foldedSessions) load(slot int32) {
	pending, _, _, states := f.read(slot)
	f.s.work[slot].pending = pending
	f.fold.load(slot, states)
}

func (f *foldedSessions) add(slots []int32, b *changelog.Batch) error {
	f.groups, f.weights = append(f.groups[:0], slots...), append(f.weights[:0], b.Weights...)
	readable := f.s.keys.Readable()
	for i, slot := range slots {
		if slot < 0 {
			f.groups[i], f.weights[i] = 0, 0
		} else if !readable && f.shown[slot] == nil {
			f.shown[slot] = changelog.AppendRow(nil, b.Pick(nil, f.s.spec.PartitionBy), i)
		}
	}
	f.fold.add(f.groups, b, f.weights)
	return nil
}

func (f *foldedSessions) settle() error {
	s := f.s
	for _, slot := range s.absorbed {
		if err := f.absorb(slot, s.survivor(slot)); err != nil {
			return err
		}
	}
	for slot := range int32(len(s.work)) {
		if s.work[slot].into < 0 {
			if err := f.settleOne(slot); err != nil {
				return err
			}
		}
	}
	f.fold.unload()
	clear(f.shown)
	return nil
}

// absorb merges one session into another. If either has had a result, both are replaced at once.
func (f *foldedSessions) absorb(slot, into int32) error {
	f.fold.merge(slot, into)
	_, _, theirs, _ := f.read(into)
	_, shown, result, _ := f.read(slot)
	if len(result) > 0 || len(theirs) > 0 {
		f.s.work[into].due = true
	}
	defer func() { f.stored.Remove(f.s.keyOf(slot)) }()
	return f.emit(slot, shown, result, -1)
}

func (f *foldedSessions) emit(slot int32, shown, result []byte, weight int64) error {
	if len(shown) == 0 {
		shown = f.s.bounds.Key(f.s.work[slot].partition)
	}
	return f.s.out.Result(shown, result, weight)
}

func (f *foldedSessions) settleOne(slot int32) (err error) {
	w, trigger := &f.s.work[slot], &f.s.trigger
	_, shown, result, _ := f.read(slot)
	due := (w.due || trigger.OnUpdate) && (!trigger.Discarding || w.pending > 0)
	if due {
		if f.result, err = f.fold.appendValues(appendBounds(append(f.result[:0], operator.ResultRow), w.period), slot); err != nil {
			return err
		}
		if !bytes.Equal(result, f.result) {
			if err := f.emit(slot, shown, result, -1); err != nil {
				return err
			}
			if err := f.emit(slot, shown, f.result, 1); err != nil {
				return err
			}
		}
		result, w.pending = f.result, 0
	}
	if w.gone || due && trigger.Discarding {
		f.fold.clear(slot)
	}
	h, key := f.s.keyOf(slot)
	if w.gone {
		f.stored.Remove(h, key)
		return nil
	}
	f.value = changelog.AppendSpan(changelog.AppendWord(f.value[:0], w.pending), shown)
	if due && trigger.Discarding {
		f.value = changelog.AppendSpan(f.value, nil)
	} else {
		f.value = f.fold.appendStates(changelog.AppendSpan(f.value, result), slot)
	}
	f.stored.Put(h, key, f.value)
	return nil
}

// sessionRows keeps each session's rows by time and arrival, and the bounds with which they were
// last emitted. A session that changes is retracted, and emitted anew when it is due.
type sessionRows struct {
	s       *session
	rows    *state.Sorted
	emitted *state.Map
	// shrunk are the loaded sessions that lost a row, and may have come apart.
	shrunk      []int32
	time, value []byte
	// moving holds rows that are on their way to another session.
	moving []byte
}

func newSessionRows(s *session) sessionContents {
	return &sessionRows{s: s, rows: s.ctx.State.Sorted(), emitted: s.ctx.State.Map()}
}

func (r *sessionRows) load(int32) {}

func (r *sessionRows) open(slot int32) state.Set { return r.rows.Open(r.s.keyOf(slot)) }

// retract takes back a session's rows, if they were emitted, before it changes.
func (r *sessionRows) retract(slot int32) error {
	id := r.emitted.Find(r.s.keyOf(slot))
	if id == state.None {
		return nil
	}
	defer r.emitted.Delete(id)
	return r.emit(slot, r.emitted.Value(id), -1)
}

func (r *sessionRows) emit(slot int32, bounds []byte, sign int64) (err error) {
	r.open(slot).Ascend(nil, func(item state.Item) bool {
		r.value = append(append(r.value[:0], item.Value...), bounds...)
		err = r.s.out.Row(r.value, sign*item.Count)
		return err == nil
	})
	return err
}

func (r *sessionRows) add(slots []int32, b *changelog.Batch) error {
	times := b.Cols[r.s.spec.Time.Column]
	for i, slot := range slots {
		if slot < 0 {
			continue
		}
		slot = r.s.survivor(slot)
		if err := r.retract(slot); err != nil {
			return err
		}
		if b.Weights[i] < 0 {
			// The row may still lie in a session that this one has absorbed.
			if err := r.gather(); err != nil {
				return err
			}
			r.shrunk = append(r.shrunk, slot)
		}
		r.time, r.value = state.AppendTime(r.time[:0], sessionTime(times, i)), changelog.AppendRow(r.value[:0], b.Cols, i)
		if r.s.ctx.Inputs[0].AppendOnly {
			r.time = binary.BigEndian.AppendUint64(r.time, r.s.ctx.State.Sequence())
		}
		r.open(slot).Add(r.time, r.value, b.Weights[i])
	}
	return nil
}

// takeRows removes a session's rows, and passes each to put.
func (r *sessionRows) takeRows(slot int32, put func(time, row []byte, copies int64)) {
	r.moving = takeItems(r.moving, r.open(slot), put)
}

// gather moves the rows of absorbed sessions to those that absorbed them.
func (r *sessionRows) gather() error {
	for _, slot := range r.s.absorbed {
		into := r.s.survivor(slot)
		if err := r.retract(slot); err != nil {
			return err
		}
		r.takeRows(slot, func(time, row []byte, copies int64) { r.open(into).Add(time, row, copies) })
	}
	r.s.absorbed = r.s.absorbed[:0]
	return nil
}

// regroup drops a session, and finds the sessions of its rows anew.
func (r *sessionRows) regroup(slot int32) {
	s := r.s
	w := &s.work[slot]
	if w.gone {
		return
	}
	w.gone = true
	partition := w.partition
	at := sessionList(s.bounds.Value(partition)).endingAfter(w.end - 1)
	s.remove(partition, at, at+1)
	h, key := s.bounds.Hash(partition), slices.Clone(s.bounds.Key(partition))
	r.takeRows(slot, func(time, row []byte, copies int64) {
		r.open(s.place(h, key, state.ReadTime(time), changelog.NoWatermark)).Add(time, row, copies)
	})
}

func (r *sessionRows) settle() error {
	s := r.s
	if err := r.gather(); err != nil {
		return err
	}
	for _, slot := range r.shrunk {
		r.regroup(s.survivor(slot))
	}
	r.shrunk = r.shrunk[:0]
	for slot := range int32(len(s.work)) {
		w := &s.work[slot]
		if w.into < 0 && (w.due || s.trigger.OnUpdate) && r.emitted.Find(s.keyOf(slot)) == state.None {
			r.time = appendBounds(r.time[:0], w.period)
			if err := r.emit(slot, r.time, 1); err != nil {
				return err
			}
			h, key := s.keyOf(slot)
			r.emitted.Put(h, key, r.time)
		}
		if w.gone {
			r.open(slot).Clear()
			r.emitted.Remove(s.keyOf(slot))
		}
	}
	return nil
}
