package over

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/operator/fold"
	"streamsql/internal/sqlerr"
)

// outcome is the last result of a group, which serves for as long as no row enters or leaves.
type outcome struct {
	group *fold.Group
	value *changelog.Vector
	err   *sqlerr.Error
	fresh bool
}

func (o *outcome) update() {
	if !o.fresh {
		o.value.Reset()
		o.err, o.fresh = o.group.Result(o.value), true
	}
}

func (o *outcome) add(r *row, sign int64) {
	o.group.Add(r.batch, r.index, r.key, sign)
	o.fresh = false
}

func (o *outcome) appendTo(out *changelog.Vector) *sqlerr.Error {
	o.update()
	out.AppendFrom(o.value, 0)
	return o.err
}

// sliding is an aggregate over a frame. Each row enters its group once and leaves once.
type sliding struct {
	*frame
	outcome
	bag sideSet
	// carries says that the group is taken up where the row before left it. Otherwise
	// the bag is scratch, and the group is built anew.
	carries bool
	// prunes says that it is a min or max whose rows leave in the order of their positions.
	prunes bool
	held   pieces
}

func (s *sliding) resume(position int64, carries []byte) []byte {
	s.held, s.fresh = pieces{}, false
	if !s.group.Compact() {
		s.bag.open(s.p)
	}
	if !s.carries || position == 0 {
		s.group.Open(s.bag.Set, nil)
		return carries
	}
	s.held = s.pieces(position - 1)
	return s.group.Open(s.bag.Set, carries)
}

func (s *sliding) appendCarry(dst []byte) []byte {
	if !s.carries {
		return dst
	}
	return s.group.AppendState(dst)
}

func (s *sliding) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	if s.Exclude == "" {
		wanted := s.bounds(position)
		s.addOutside(wanted, s.held[0], 1)
		s.addOutside(s.held[0], wanted, -1)
		s.held[0] = wanted
		return s.appendTo(out)
	}
	wanted := s.pieces(position)
	for i := range wanted {
		s.addOutside(wanted[i], s.held[i], 1)
	}
	for i := range wanted {
		s.addOutside(s.held[i], wanted[i], -1)
	}
	s.held = wanted
	return s.appendTo(out)
}

// addOutside adds the rows of one span that are not in another.
func (s *sliding) addOutside(rows, other span, sign int64) {
	hole := other.within(rows)
	for position := rows.start; position < hole.start; position++ {
		s.add(s.p.at(position), sign)
	}
	for position := hole.end; position < rows.end; position++ {
		if s.add(s.p.at(position), sign); s.prunes && sign > 0 && position >= other.end {
			s.group.DropOutdone()
		}
	}
}

// depends returns the rows on which a row depends other than through its carry.
func (s *sliding) depends(position int64) span {
	if s.carries && s.Start.Unbounded {
		return s.front(position)
	}
	return s.extent(position)
}

func (s *sliding) reach(place int64, _ bool) span { return s.p.touching(place, s.depends) }

func (s *sliding) needs(position int64) int64 { return s.depends(position).start }

// total is an aggregate over the whole partition. It is kept up to date row by row, so
// that a change which leaves it as it was, as most do to a max, touches no other row.
type total struct {
	carryless
	outcome
	p   *partition
	bag sideSet
	// was and now are the stored forms of the outcome, at open and since.
	was, now []byte
}

func (t *total) open(memo []byte) []byte {
	t.bag.open(t.p)
	t.was, t.fresh = t.was[:0], false
	if len(memo) == 0 {
		return t.group.Open(t.bag.Set, nil)
	}
	was, memo := changelog.ReadSpan(memo)
	t.was = append(t.was, was...)
	return t.group.Open(t.bag.Set, memo)
}

// stored returns bytes that differ for different outcomes.
func (t *total) stored() []byte {
	if !t.fresh {
		t.update()
		if t.now = changelog.AppendValue(t.now[:0], t.value, 0); t.err != nil {
			t.now = append(t.now, t.err.Message...)
		}
	}
	return t.now
}

func (t *total) appendMemo(dst []byte) []byte {
	return t.group.AppendState(changelog.AppendSpan(dst, t.stored()))
}

func (t *total) note(r *row, sign int64) { t.add(r, sign) }
func (t *total) trim(*row)               {}
func (t *total) clear()                  { t.bag.Clear() }
func (t *total) needs(int64) int64       { return 0 }

func (t *total) reach(place int64, _ bool) span {
	if bytes.Equal(t.stored(), t.was) {
		return span{place, place}
	}
	return t.p.all()
}

func (t *total) compute(_ int64, out *changelog.Vector) *sqlerr.Error {
	t.stored()
	return t.appendTo(out)
}

// frameBag makes the lasting bag of a sliding aggregate go when its partition does.
type frameBag struct{ *sliding }

func (frameBag) open(memo []byte) []byte      { return memo }
func (frameBag) appendMemo(dst []byte) []byte { return dst }
func (frameBag) note(*row, int64)             {}
func (frameBag) trim(*row)                    {}

func (b frameBag) clear() {
	b.bag.open(b.p)
	b.bag.Clear()
}
