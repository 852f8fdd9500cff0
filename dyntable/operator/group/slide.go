package group

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// slide merges slices into hopping or cumulating windows, at a cost for each slice and
// each window that does not grow with the number of slices in a window.
//
// A key's next window is the sum of two states. Recent has the slices after a boundary.
// Each slice up to the boundary holds the sum of itself and those after it, so the oldest has
// them all. When the oldest slice that must go lies after the boundary, that moves to the
// newest. A cumulating window loses no slice, and needs only recent.
//
// Under each key it keeps a head, and its slices by their ends, until its last window is out.
//
//	head: start and end of the next window, boundary (words) | key values (span) | recent
type slide struct {
	ctx    *operator.Context
	spec   *plan.Slide
	grid   *windowGrid
	keys   *state.Keys
	fold   *folder
	heads  *state.Map
	slices *state.Sorted
	// arriving holds each slice until the first window that takes it is due, which puts them in
	// order. Closing has a timer for each head.
	arriving, closing *state.Timers
	out               operator.Emitter

	// With distinct counts a slice comes in a row for each value. Parts merges those of a batch.
	distinct *distinctCounts
	parts    *state.Map
	open     []int32
	runs     []windowRun

	// The key being worked on. Its recent is in the folder.
	id       state.ID
	rows     state.Set
	next     period
	boundary int64
	shown    []byte

	// following remembers the window after some recent ones, since every key asks for the same.
	following [16]followingWindow

	payload, time, states []byte
}

type followingWindow struct {
	end    int64
	next   period
	exists bool
}

// The folder's groups.
const (
	recentGroup = iota
	scratchGroup
)

// NewSlide returns the operator of a [plan.Slide].
func NewSlide(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.Slide
	fold, err := newFolder(spec.Calls, spec.Inputs, true, c.Env)
	s := &slide{
		ctx: c, spec: spec, grid: newWindowGrid(c, &spec.Window), keys: state.NewKeys(c.Inputs[0].Columns, spec.Keys), fold: fold,
		heads: c.State.Map(), slices: c.State.Sorted(), arriving: c.State.Timers(), closing: c.State.Timers(), out: operator.NewEmitter(c),
	}
	s.arriving.Warm, s.closing.Warm = s.warm, s.warm
	if s.distinct = newDistinctCounts(c); s.distinct != nil {
		s.parts = state.NewScratchMap()
	}
	return s, err
}

func (s *slide) warm(hashes []state.Hash) {
	s.heads.Warm(hashes)
	s.slices.Warm(hashes)
}

// firstWindow returns the earliest window that holds a time and ends after another.
func (s *slide) firstWindow(time, after int64) (period, bool) {
	for n := range s.grid.windowsAt(time) {
		if w := s.grid.window(n); w.start <= time && time < w.end && w.end > after {
			return w, true
		}
	}
	return period{}, false
}

// lastEnd returns the end of the latest window that holds a time, of which there must be one.
func (s *slide) lastEnd(time int64) int64 {
	for n := s.grid.windowsAt(time) - 1; ; n-- {
		if w := s.grid.window(n); w.start <= time && time < w.end {
			return w.end
		}
	}
}

func (s *slide) windowAfter(end int64) (period, bool) {
	known := &s.following[uint64(end)*0x9e3779b97f4a7c15>>60]
	if !known.exists || known.end != end {
		known.end = end
		known.next, known.exists = s.firstWindow(end, end)
	}
	return known.next, known.exists
}

func (s *slide) Push(_ int, b *changelog.Batch) error {
	s.keys.Encode(b)
	clock, states := s.spec.Window.Time.Clock, b.Cols[s.spec.States]
	for i, end := range b.Cols[s.spec.Window.Time.Column].Words {
		first, open := s.firstWindow(end-1, operator.Shift(s.ctx.Mark(clock, b, i), plan.Millisecond))
		if !open {
			continue
		}
		if s.shown = s.shown[:0]; !s.keys.Readable() {
			s.shown = changelog.AppendRow(s.shown, s.keys.Vectors(), i)
		}
		s.payload = changelog.AppendSpan(changelog.AppendSpan(s.payload[:0], s.keys.Key(i)), s.shown)
		s.payload = changelog.AppendWord(changelog.AppendWord(s.payload, first.start), end)
		if s.distinct != nil {
			s.open, s.runs = append(s.open, int32(i)), append(s.runs, windowRun{first.end, s.lastEnd(end - 1)})
			s.mergePart(first.end-plan.Millisecond, s.keys.Hashes[i], states.Bytes(i))
			continue
		}
		s.payload = append(s.payload, states.Bytes(i)...)
		s.arriving.Set(first.end-plan.Millisecond, s.keys.Hashes[i], s.payload)
	}
	if s.distinct != nil {
		s.distinct.add(b, s.keys, s.open, s.runs)
		s.open, s.runs = s.open[:0], s.runs[:0]
		s.queueParts()
	}
	return nil
}

// mergePart adds states to the slice that s.payload names. Each slice in parts has a group of the folder.
func (s *slide) mergePart(due int64, h state.Hash, states []byte) {
	if s.parts.Len() == 0 {
		s.fold.resize(0)
	}
	s.payload = appendFixed(s.payload, due)
	id, added := s.parts.Add(h.With(uint64(due)), s.payload, 8)
	if added {
		s.time = changelog.AppendWord(s.time[:0], int64(h))
		s.parts.Set(id, s.time)
		*s.parts.Tag(id) = int32(s.parts.Len() - 1)
		s.fold.reserve(*s.parts.Tag(id))
	}
	s.fold.merge(*s.parts.Tag(id), states)
}

func (s *slide) queueParts() {
	for id := range s.parts.All {
		key := s.parts.Key(id)
		due, _ := readFixed(key[len(key)-8:])
		h, _ := changelog.ReadWord(s.parts.Value(id))
		s.payload = s.fold.appendStates(append(s.payload[:0], key[:len(key)-8]...), *s.parts.Tag(id))
		s.arriving.Set(due, state.Hash(h), s.payload)
	}
	s.parts.Reset()
}

func (s *slide) Advance() error {
	clock := s.spec.Window.Time.Clock
	if err := s.ctx.Fire(clock, s.arriving, s.arrive); err != nil {
		return err
	}
	reached := s.ctx.Reached(clock)
	err := s.ctx.Fire(clock, s.closing, func(_ int64, h state.Hash, key []byte) error {
		s.load(s.heads.Find(h, key))
		more, err := s.emitThrough(operator.Shift(reached, plan.Millisecond))
		if !more {
			s.heads.Delete(s.id)
			return err
		}
		s.store()
		s.closing.Set(s.next.end-plan.Millisecond, h, key)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.distinct.expire(); err != nil {
		return err
	}
	return s.out.Flush()
}

// arrive adds a slice, after emitting the key's windows that come before its first.
func (s *slide) arrive(due int64, h state.Hash, payload []byte) (err error) {
	key, payload := changelog.ReadSpan(payload)
	shown, payload := changelog.ReadSpan(payload)
	start, payload := changelog.ReadWord(payload)
	end, states := changelog.ReadWord(payload)
	id, added := s.heads.Add(h, key, 32+len(shown)+len(states))
	s.load(id)
	more := false
	if added {
		s.closing.Set(due, h, key)
	} else if more, err = s.emitThrough(due); err != nil {
		return err
	}
	if !more {
		s.fold.resize(0)
		s.next, s.boundary, s.shown = period{start, due + plan.Millisecond}, start, append(s.shown[:0], shown...)
	}
	if end > s.boundary {
		s.fold.reserve(recentGroup)
		s.fold.merge(recentGroup, states)
	}
	if !s.spec.Window.Cumulate {
		s.keep(end, states)
	}
	s.store()
	return nil
}

func (s *slide) load(id state.ID) {
	s.id, s.rows = id, s.slices.Open(s.heads.Hash(id), s.heads.Key(id))
	s.fold.resize(0)
	head := s.heads.Value(id)
	if len(head) == 0 {
		return
	}
	s.next.start, head = changelog.ReadWord(head)
	s.next.end, head = changelog.ReadWord(head)
	s.boundary, head = changelog.ReadWord(head)
	shown, recent := changelog.ReadSpan(head)
	s.shown = append(s.shown[:0], shown...)
	s.fold.reserve(recentGroup)
	s.fold.merge(recentGroup, recent)
}

func (s *slide) store() {
	head := changelog.AppendWord(changelog.AppendWord(changelog.AppendWord(s.states[:0], s.next.start), s.next.end), s.boundary)
	s.fold.reserve(recentGroup)
	s.states = s.fold.appendStates(changelog.AppendSpan(head, s.shown), recentGroup)
	s.heads.Set(s.id, s.states)
}

// sum makes the scratch group the sum of some states.
func (s *slide) sum(a, b []byte) {
	s.fold.resize(scratchGroup)
	s.fold.resize(scratchGroup + 1)
	s.fold.merge(scratchGroup, a)
	s.fold.merge(scratchGroup, b)
}

// putSum stores the sum of some states as that of a slice.
func (s *slide) putSum(end int64, a, b []byte) {
	s.sum(a, b)
	s.time, s.states = state.AppendTime(s.time[:0], end), s.fold.appendStates(s.states[:0], scratchGroup)
	s.rows.Put(s.time, s.states)
}

// from returns the first slice that ends at or after a time.
func (s *slide) from(time int64) (end int64, states []byte, ok bool) {
	s.time = state.AppendTime(s.time[:0], time)
	s.rows.Ascend(s.time, func(item state.Item) bool {
		end, states, ok = state.ReadTime(item.Key), item.Value, true
		return false
	})
	return end, states, ok
}

// keep adds a slice to those that are kept. Only a late one lies at or before the boundary.
func (s *slide) keep(end int64, states []byte) {
	switch found, held, ok := s.from(end); {
	case ok && (found == end || found <= s.boundary):
		s.putSum(end, held, states)
	default:
		s.rows.Put(s.time, states)
	}
	if end > s.boundary {
		return
	}
	for earlier, held, ok := s.from(changelog.NoWatermark); ok && earlier < end; earlier, held, ok = s.from(earlier + 1) {
		s.putSum(earlier, held, states)
	}
}

// emitThrough emits the key's windows that end by a time, and reports whether it has any more.
func (s *slide) emitThrough(end int64) (more bool, err error) {
	for more = true; more && err == nil && s.next.end <= end; {
		err = s.emit()
		emitted := s.next
		if s.next, more = s.windowAfter(emitted.end); s.spec.Window.Cumulate {
			more = more && s.next.start < emitted.end
		} else {
			more = s.dropThrough(s.next.start, more)
		}
	}
	return more, err
}

func (s *slide) emit() error {
	group := int32(recentGroup)
	if s.fold.reserve(recentGroup); !s.spec.Window.Cumulate {
		if oldest, ok := s.rows.First(); ok && state.ReadTime(oldest.Key) <= s.boundary {
			s.states = s.fold.appendStates(s.states[:0], recentGroup)
			s.sum(oldest.Value, s.states)
			group = scratchGroup
		}
	}
	key, keys := s.shown, len(s.spec.Keys)
	if len(key) == 0 {
		key = s.heads.Key(s.id)
	}
	changelog.ReadRow(s.out.Cols[:keys], key)
	s.out.Cols[keys].AppendInt(s.next.start)
	s.out.Cols[keys+1].AppendInt(s.next.end)
	s.out.Cols[keys+2].AppendInt(s.next.end - plan.Millisecond)
	for c, count := range s.distinct.take(s.heads.Hash(s.id), s.heads.Key(s.id), s.next.end) {
		s.out.Cols[keys+3+len(s.spec.Calls)+c].AppendInt(count)
	}
	for c, call := range s.fold.accumulators {
		if err := call.Result(group, s.out.Cols[keys+3+c]); err != nil {
			s.ctx.Out.Fail(err, 1, nil, 0)
			s.out.Truncate(s.out.Len())
			return nil
		}
	}
	return s.out.End(1)
}

// dropThrough drops the slices that end by a time, or all of them unless some, and reports whether any are left.
func (s *slide) dropThrough(time int64, some bool) bool {
	dropped := changelog.NoWatermark
	for {
		oldest, ok := s.rows.First()
		if !ok {
			return false
		}
		if some && state.ReadTime(oldest.Key) > time {
			break
		}
		dropped, s.time = state.ReadTime(oldest.Key), append(s.time[:0], oldest.Key...)
		s.rows.Delete(s.time)
	}
	if dropped <= s.boundary {
		return true
	}
	s.fold.resize(0)
	s.fold.reserve(recentGroup)
	for position := s.rows.Len() - 1; position >= 0; position-- {
		item, _, _ := s.rows.At(position)
		s.boundary = max(s.boundary, state.ReadTime(item.Key))
		s.fold.merge(recentGroup, item.Value)
		if s.states = s.fold.appendStates(s.states[:0], recentGroup); !bytes.Equal(s.states, item.Value) {
			s.time = append(s.time[:0], item.Key...)
			s.rows.Put(s.time, s.states)
		}
	}
	s.fold.resize(0)
	return true
}
