package over

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// frame finds the rows that a function sees.
type frame struct {
	plan.Frame
	p *partition
	// groups is set if the unit is groups.
	groups *groupIndex
	key    []byte
	// last is the bounds of the row at position, in a version of the partition.
	last     span
	position int64
	version  uint64
}

// pieces are a frame without the rows that it excludes: those before them, the current row
// if only its ties are excluded, and those after them.
type pieces [3]span

// maxOffset is beyond any partition, and far from overflow.
const maxOffset = 1 << 60

func clampOffset(offset int64) int64 { return max(-maxOffset, min(offset, maxOffset)) }

// bounds returns the frame of a row, with what it excludes.
func (f *frame) bounds(position int64) span {
	if f.version == f.p.version && f.position == position {
		return f.last
	}
	s := f.p.all()
	if !f.Start.Unbounded {
		s.start = f.edge(f.Start, position, 0)
	}
	if !f.End.Unbounded {
		s.end = f.edge(f.End, position, 1)
	}
	f.last, f.position, f.version = span{s.start, max(s.start, s.end)}.within(f.p.all()), position, f.p.version
	return f.last
}

// edge returns where the rows that a bound names begin, or where they end if side is 1.
func (f *frame) edge(b plan.Bound, position, side int64) int64 {
	switch {
	case f.Unit == "rows":
		return position + clampOffset(b.Offset) + side
	case b.Value != nil:
		v, i := f.p.at(position).column(*b.Value)
		f.key = changelog.AppendSortKey(f.key[:0], v, i, f.p.order[0].Descending, f.p.order[0].NullsFirst)
		switch {
		case side == 1:
			return f.p.after(f.key)
		case f.version == f.p.version && f.position == position-1:
			return f.p.beforeNear(f.key, f.last.start)
		case len(f.p.added) > 0:
			return f.p.beforeNear(f.key, f.p.dropped)
		}
		return f.p.before(f.key)
	case b.Offset != 0:
		return f.groups.start(position, clampOffset(b.Offset)+side)
	case side == 0:
		return f.p.peers(position).start
	}
	return f.p.peers(position).end
}

// excluded returns the rows around the current one that EXCLUDE may name.
func (f *frame) excluded(position int64) span {
	if f.Exclude == "group" || f.Exclude == "ties" {
		return f.p.peers(position)
	}
	return span{position, position + 1}
}

func (f *frame) pieces(position int64) pieces {
	bounds := f.bounds(position)
	if f.Exclude == "" {
		return pieces{bounds}
	}
	hole := f.excluded(position).within(bounds)
	all := pieces{0: {bounds.start, hole.start}, 2: {hole.end, bounds.end}}
	if f.Exclude == "ties" {
		all[1] = span{position, position + 1}.within(bounds)
	}
	return all
}

// extent returns the rows that decide a row's frame: those in it, and those up to it.
func (f *frame) extent(position int64) span { return f.bounds(position).hull(f.excluded(position)) }

// front is extent, for a frame with an unbounded start, without the rows that are in the
// frame of this row and of all later ones.
func (f *frame) front(position int64) span {
	end := f.bounds(position).end
	return span{end, end}.hull(f.excluded(position))
}

// groupIndex holds the sort key of each group of peers, which numbers the groups.
type groupIndex struct {
	sideSet
	p *partition
}

// start returns the first row of the group that lies offset groups after that of a row.
func (g *groupIndex) start(position, offset int64) int64 {
	number := g.Rank(g.p.at(position).order) + offset
	if item, _, ok := g.At(max(number, 0)); ok {
		return g.p.before(item.Key)
	}
	return g.p.length
}

func (g *groupIndex) open(memo []byte) []byte {
	g.sideSet.open(g.p)
	return memo
}

func (g *groupIndex) appendMemo(dst []byte) []byte { return dst }

func (g *groupIndex) note(r *row, sign int64) {
	if sign > 0 {
		g.Put(r.order, nil)
		return
	}
	remains := false
	g.p.rows.Ascend(r.order, func(item state.Item) bool {
		remains = bytes.HasPrefix(item.Key, r.order)
		return false
	})
	if !remains {
		g.Delete(r.order)
	}
}

func (g *groupIndex) trim(first *row) { g.DropBelow(first.order) }

func (g *groupIndex) clear() { g.Clear() }
