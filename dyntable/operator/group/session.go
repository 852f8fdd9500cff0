package group

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// session finds session windows. Under each partition's key it keeps the bounds of its
// sessions, and under that key and a session's number, the session's contents: its
// accumulators or its rows. A session goes when it has closed for good.
type session struct {
	ctx      *operator.Context
	spec     *plan.Session
	trigger  trigger
	keys     *state.Keys
	bounds   *state.Map
	contents sessionContents
	// timers has one for the next close in each partition, and ticks one for each
	// partition with a session that waits for EMIT EVERY.
	timers, ticks *state.Timers
	out           operator.Emitter

	work []workSession
	// absorbed are the loaded sessions whose contents have yet to move to another.
	absorbed []int32
	// slots has the loaded session of each row being added, or -1 for none.
	slots   []int32
	lateOut operator.Subset
	segment segment
	key     []byte
}

// workSession is a session that is loaded.
type workSession struct {
	partition state.ID
	number    uint64
	period
	// pending counts the rows since the last result.
	pending int64
	// due says that its result is to be emitted, and gone that it is then dropped.
	// into is the session that absorbed it, or -1.
	due, gone bool
	into      int32
}

// sessionContents is what sessions hold. Loaded sessions are numbered from 0.
type sessionContents interface {
	// load takes in the session just added to the loaded ones.
	load(slot int32)
	add(slots []int32, b *changelog.Batch) error
	// settle emits what is due, and stores or drops every loaded session.
	settle() error
}

// NewSession returns the operator of a [plan.Session].
func NewSession(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.Session
	emit := spec.Emit
	emit.OnUpdate = emit.OnUpdate || spec.OnUpdate
	s := &session{
		ctx: c, spec: spec, trigger: newTrigger(emit, spec.Time.Clock != plan.NoClock), keys: state.NewKeys(c.Inputs[0].Columns, spec.PartitionBy),
		bounds: c.State.Map(), timers: c.State.Timers(), ticks: c.State.Timers(), out: operator.NewEmitter(c),
	}
	var err error
	switch {
	case spec.Invert:
		s.contents, s.lateOut = noContents{}, operator.NewSubset(c)
	case spec.Fold:
		s.contents, err = newFoldedSessions(s)
	default:
		s.contents = newSessionRows(s)
	}
	return s, err
}

func (s *session) Push(_ int, b *changelog.Batch) error {
	if s.trigger.byRow() || s.discardsLate() {
		return operator.EachCopy(b, s.push)
	}
	return s.push(b)
}

// discardsLate reports whether each row that comes after its session has closed is a result by itself.
func (s *session) discardsLate() bool { return s.trigger.Discarding && s.spec.Lateness > 0 }

func (s *session) push(b *changelog.Batch) error {
	s.keys.Encode(b)
	s.lateOut.Rows = s.lateOut.Rows[:0]
	for from := 0; from < b.Len(); {
		to, fired := s.assign(b, from)
		if err := s.contents.add(s.slots, s.segment.of(b, from, to)); err != nil {
			return err
		}
		if from = to; fired || len(s.work) >= maxWorkGroups && !s.ctx.OneOff {
			if err := s.settle(); err != nil {
				return err
			}
		}
	}
	if s.spec.Invert {
		return s.lateOut.Emit(b)
	}
	return s.out.Flush()
}

// assign finds the sessions of the rows from from on, up to the first that fires a trigger.
func (s *session) assign(b *changelog.Batch, from int) (to int, fired bool) {
	times := b.Cols[s.spec.Time.Column]
	s.slots = s.slots[:0]
	discardsLate := s.discardsLate()
	for i := from; i < b.Len(); i++ {
		slot, mark, absorbed := int32(-1), s.ctx.Mark(s.spec.Time.Clock, b, i), len(s.absorbed)
		if discardsLate && s.closeBefore(i, mark) {
			return i, true
		}
		if null := times.IsNull(i); !null && operator.InRange(times.Words[i]) || null && s.spec.Time.Clock == plan.NoClock {
			slot = s.place(s.keys.Hashes[i], s.keys.Key(i), sessionTime(times, i), mark)
		}
		if s.slots = append(s.slots, slot); slot < 0 {
			s.reject(b, i, mark)
			continue
		}
		w := &s.work[slot]
		if w.pending++; w.pending == 1 && s.trigger.Every > 0 {
			s.ticks.Set(s.trigger.nextTick(s.ctx.Env.Now), s.keys.Hashes[i], s.keys.Key(i))
		}
		if s.trigger.fires(b, i, w.pending) {
			w.due = true
			return i + 1, true
		}
		// What a merge or a late row emits must not cover the rows after it.
		if len(s.absorbed) > absorbed && s.trigger.byRow() || discardsLate && w.due {
			return i + 1, true
		}
	}
	return b.Len(), false
}

// closeBefore closes the sessions of row i's partition that its mark has reached, and reports whether there may be any.
func (s *session) closeBefore(i int, mark int64) bool {
	id := s.bounds.Find(s.keys.Hashes[i], s.keys.Key(i))
	if id == state.None || sessionList(s.bounds.Value(id)).timer() > mark {
		return false
	}
	s.close(id, mark)
	return true
}

// reject takes a row that has no session: it is late, or its time is out of range.
func (s *session) reject(b *changelog.Batch, i int, mark int64) {
	times := b.Cols[s.spec.Time.Column]
	switch late := s.spec.Time.Clock == plan.EventTime && (times.IsNull(i) || times.Words[i] <= operator.Shift(mark, plan.Millisecond)); {
	case late && s.spec.Invert:
		s.lateOut.Rows = append(s.lateOut.Rows, int32(i))
	case late:
		s.ctx.Out.Late(b, i)
	case !s.spec.Invert:
		s.ctx.Out.Fail(errWindowRange, b.Weights[i], b.Cols, i)
	}
}

// place returns the loaded session of a row, which it begins, extends or merges from
// several; or -1 if the row is late by its mark.
func (s *session) place(h state.Hash, key []byte, time, mark int64) int32 {
	own := period{time, time + s.spec.Gap}
	// Sessions that end by closed have closed, and those that end by gone for good.
	closed, gone := operator.Shift(mark, plan.Millisecond), operator.Shift(mark, plan.Millisecond-s.spec.Lateness)
	id, added := s.bounds.Add(h, key, 8+sessionSize)
	if added {
		sessionList(s.bounds.Resize(id, 8)).setTimer(state.Never)
	}
	list := sessionList(s.bounds.Edit(id))
	at := list.endingAfter(max(gone, time-1))
	if at == list.len() || list.get(at, fieldStart) > own.end {
		if own.end <= gone {
			if added {
				s.bounds.Delete(id)
			}
			return -1
		}
		list = s.bounds.Resize(id, len(list)+sessionSize)
		copy(list[8+(at+1)*sessionSize:], list[8+at*sessionSize:])
		list.set(at, fieldStart, own.start)
		list.set(at, fieldEnd, own.end)
		list.set(at, fieldNumber, int64(s.ctx.State.Sequence()))
		list.set(at, fieldEmitted, 0)
	}
	slot := s.load(id, list, at)
	emitted := list.get(at, fieldEmitted) != 0 || list.get(at, fieldEnd) <= closed
	own = period{min(own.start, list.get(at, fieldStart)), max(own.end, list.get(at, fieldEnd))}
	if next := at + 1; next < list.len() && list.get(next, fieldStart) <= own.end {
		absorbed := s.load(id, list, next)
		own.end, s.work[absorbed].into = list.get(next, fieldEnd), slot
		s.work[slot].pending += s.work[absorbed].pending
		s.absorbed, emitted = append(s.absorbed, absorbed), emitted || list.get(next, fieldEmitted) != 0
		list = s.remove(id, next, next+1)
	}
	list.set(at, fieldStart, own.start)
	list.set(at, fieldEnd, own.end)
	if s.work[slot].period = own; emitted {
		list.set(at, fieldEmitted, 1)
		s.work[slot].due = true
	}
	s.arm(id, list, own.end-plan.Millisecond)
	return slot
}

// remove takes sessions from to to out of a partition's list, and returns the list.
func (s *session) remove(id state.ID, from, to int) sessionList {
	list := s.bounds.Edit(id)
	copy(list[8+from*sessionSize:], list[8+to*sessionSize:])
	return s.bounds.Resize(id, len(list)-(to-from)*sessionSize)
}

// arm makes sure that a partition's timer fires no later than a time.
func (s *session) arm(id state.ID, list sessionList, time int64) {
	if time < list.timer() && s.spec.Time.Clock != plan.NoClock {
		list.setTimer(time)
		s.timers.Set(time, s.bounds.Hash(id), s.bounds.Key(id))
	}
}

// load returns the slot of session i of a partition's list.
func (s *session) load(id state.ID, list sessionList, i int) int32 {
	number, slot := uint64(list.get(i, fieldNumber)), uint64(list.get(i, fieldSlot))
	if slot < uint64(len(s.work)) && s.work[slot].number == number && s.work[slot].partition == id {
		return int32(slot)
	}
	list.set(i, fieldSlot, int64(len(s.work)))
	s.work = append(s.work, workSession{partition: id, number: number, period: period{list.get(i, fieldStart), list.get(i, fieldEnd)}, into: -1})
	s.contents.load(int32(len(s.work) - 1))
	return int32(len(s.work) - 1)
}

// keyOf returns the hash and key of a loaded session's contents.
func (s *session) keyOf(slot int32) (state.Hash, []byte) {
	w := &s.work[slot]
	s.key = binary.LittleEndian.AppendUint64(append(s.key[:0], s.bounds.Key(w.partition)...), w.number)
	return s.bounds.Hash(w.partition).With(w.number), s.key
}

// survivor returns the session that holds the rows of a loaded one.
func (s *session) survivor(slot int32) int32 {
	root := slot
	for s.work[root].into >= 0 {
		root = s.work[root].into
	}
	for slot != root {
		slot, s.work[slot].into = s.work[slot].into, root
	}
	return root
}

func (s *session) Advance() error {
	reached := s.ctx.Reached(s.spec.Time.Clock)
	fired := s.timers.Earliest() <= reached || s.ticks.Earliest() <= s.ctx.Env.Now
	err := s.ticks.Fire(s.ctx.Env.Now, func(_ int64, h state.Hash, key []byte) error {
		id := s.bounds.Find(h, key)
		if id == state.None {
			return nil
		}
		list := sessionList(s.bounds.Edit(id))
		for i := range list.len() {
			slot := s.load(id, list, i)
			s.work[slot].due = s.work[slot].due || s.work[slot].pending > 0
		}
		return nil
	})
	s.ctx.WakeFor(s.ticks)
	if err == nil {
		err = s.ctx.Fire(s.spec.Time.Clock, s.timers, func(time int64, h state.Hash, key []byte) error {
			if id := s.bounds.Find(h, key); id != state.None && sessionList(s.bounds.Value(id)).timer() == time {
				s.close(id, reached)
			}
			return nil
		})
	}
	if err != nil || !fired {
		return err
	}
	return s.Flush()
}

// close marks a partition's sessions that the watermark has reached, and sets its next timer.
func (s *session) close(id state.ID, reached int64) {
	list := sessionList(s.bounds.Edit(id))
	closed, gone := list.endingAfter(operator.Shift(reached, plan.Millisecond)), list.endingAfter(operator.Shift(reached, plan.Millisecond-s.spec.Lateness))
	for i := range closed {
		if i >= gone && list.get(i, fieldEmitted) != 0 {
			continue
		}
		slot := s.load(id, list, i)
		s.work[slot].due, s.work[slot].gone = true, i < gone
		list.set(i, fieldEmitted, 1)
	}
	list.setTimer(state.Never)
	if closed < list.len() {
		s.arm(id, list, list.get(closed, fieldEnd)-plan.Millisecond)
	}
	if gone < closed {
		s.arm(id, list, list.get(gone, fieldEnd)+s.spec.Lateness-plan.Millisecond)
	}
	s.remove(id, 0, gone)
}

func (s *session) Flush() error {
	if err := s.settle(); err != nil {
		return err
	}
	return s.out.Flush()
}

func (s *session) settle() error {
	if err := s.contents.settle(); err != nil {
		return err
	}
	// A partition with no session goes, once, when the last of its sessions is through with its key.
	for slot, w := range s.work {
		*s.bounds.Tag(w.partition) = int32(slot)
	}
	for slot, w := range s.work {
		if *s.bounds.Tag(w.partition) == int32(slot) && sessionList(s.bounds.Value(w.partition)).len() == 0 {
			s.bounds.Delete(w.partition)
		}
	}
	s.work, s.absorbed = s.work[:0], s.absorbed[:0]
	return nil
}
