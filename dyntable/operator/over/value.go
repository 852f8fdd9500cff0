package over

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// values numbers the values that a function may return: those of a column, or with
// IGNORE NULLS those that are not NULL. It also remembers how far the function has
// looked, since an offset is a column like any other.
type values struct {
	p           *partition
	column      int
	ignoreNulls bool
	// index, if it is set, holds the values under the keys of their rows. It passes over
	// NULLs in logarithmic time, and outlives dropped rows.
	index *sideSet
	// offsetColumn is -1 for an offset of 1. A row's offset is multiplied by direction.
	offsetColumn int
	direction    int64
	// back and ahead are the greatest offsets that the partition's rows have had.
	back, ahead int64
	// lasting says that those of the values of dropped rows stay which these offsets reach.
	lasting bool
	scratch []byte
}

// offset returns a row's signed offset, unless it is NULL.
func (v *values) offset(r *row) (int64, bool) {
	if v.offsetColumn < 0 {
		return v.direction, true
	}
	offset, ok := r.integer(v.offsetColumn)
	return clampOffset(offset) * v.direction, ok
}

// before counts the values before a position.
func (v *values) before(position int64) int64 {
	switch {
	case v.index == nil || position == 0:
		return position
	case position == v.p.length:
		return v.index.Len()
	}
	return v.index.Rank(v.p.at(position).key)
}

// position returns the row of value n, or the nearer end of the partition if there is none.
func (v *values) position(n int64) int64 {
	if v.index == nil || n < 0 {
		return max(0, min(n, v.p.length))
	}
	if item, _, ok := v.index.At(n); ok {
		return v.p.before(item.Key)
	}
	return v.p.length
}

// appendValue appends value n to out, if there is one.
func (v *values) appendValue(n int64, out *changelog.Vector) bool {
	if v.index != nil {
		item, _, ok := v.index.At(n)
		if ok {
			out.ReadValue(item.Value)
		}
		return ok
	}
	if n < v.p.dropped || n >= v.p.length {
		return false
	}
	out.AppendFrom(v.p.at(n).column(v.column))
	return true
}

func (v *values) open(memo []byte) []byte {
	if v.index != nil {
		v.index.open(v.p)
	}
	v.back, v.ahead = 0, 0
	switch {
	case v.offsetColumn < 0:
		v.widen(v.direction)
	case len(memo) > 0:
		v.back, memo = changelog.ReadWord(memo)
		v.ahead, memo = changelog.ReadWord(memo)
	}
	return memo
}

func (v *values) widen(offset int64) { v.back, v.ahead = max(v.back, -offset), max(v.ahead, offset) }

func (v *values) appendMemo(dst []byte) []byte {
	if v.offsetColumn < 0 {
		return dst
	}
	return changelog.AppendWord(changelog.AppendWord(dst, v.back), v.ahead)
}

func (v *values) note(r *row, sign int64) {
	if offset, ok := v.offset(r); ok {
		v.widen(offset)
	}
	switch column, i := r.column(v.column); {
	case v.index == nil || v.ignoreNulls && column.IsNull(i):
	case sign < 0:
		v.index.Delete(r.key)
	default:
		v.scratch = changelog.AppendValue(v.scratch[:0], column, i)
		v.index.Put(r.key, v.scratch)
	}
}

func (v *values) trim(first *row) {
	switch {
	case v.index == nil:
	case v.lasting:
		deleteAt(v.index.Set, v.ahead, v.index.Rank(first.key)-v.ahead-v.back, &v.scratch)
	default:
		v.index.DropBelow(first.key)
	}
}

func (v *values) clear() {
	if v.index != nil {
		v.index.Clear()
	}
}

// shift is lag and lead.
type shift struct {
	carryless
	*values
	// defaultColumn is -1 for NULL.
	defaultColumn int
}

func (s shift) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	offset, ok := s.offset(s.p.at(position))
	n := offset
	switch {
	case !ok:
		out.AppendNull()
		return nil
	case offset == 0:
		out.AppendFrom(s.p.at(position).column(s.column))
		return nil
	case offset < 0:
		n += s.before(position)
	default:
		n += s.before(position+1) - 1
	}
	switch {
	case s.appendValue(n, out):
	case 0 <= n && n < s.p.dropped && s.index == nil:
		out.AppendNull()
		return sqlerr.Unsupported("an offset of lag that grows from row to row in time order").
			WithHint("Use a constant offset.")
	case s.defaultColumn < 0:
		out.AppendNull()
	default:
		out.AppendFrom(s.p.at(position).column(s.defaultColumn))
	}
	return nil
}

func (s shift) reach(place int64, _ bool) span {
	n, rows := s.before(place), span{place, place}
	if s.ahead > 0 {
		rows.start = s.position(n - s.ahead)
	}
	if s.back > 0 {
		rows.end = s.position(n+s.back) + 1
	}
	return rows.within(s.p.all())
}

func (s shift) needs(position int64) int64 {
	if s.index != nil {
		return position
	}
	return position + 1 - s.back
}

var errNthValue = sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")

// nth is first_value and nth_value, which count forward from the start of the frame, and
// last_value, which counts back from its end.
type nth struct {
	carryless
	*values
	frame *frame
}

func (f nth) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	n, ok := f.offset(f.p.at(position))
	if ok && f.direction > 0 && n <= 0 {
		out.AppendNull()
		return errNthValue
	}
	if !ok || !f.find(f.frame.pieces(position), n, out) {
		out.AppendNull()
	}
	return nil
}

func (f nth) find(all pieces, n int64, out *changelog.Vector) bool {
	if f.direction < 0 {
		all[0], all[2] = all[2], all[0]
	}
	for _, piece := range all {
		if piece.start == piece.end {
			continue
		}
		switch first, end := f.before(piece.start), f.before(piece.end); {
		case f.direction < 0 && first < end:
			return f.appendValue(end-1, out)
		case f.direction > 0 && n <= end-first:
			return f.appendValue(first+n-1, out)
		case f.direction > 0:
			n -= end - first
		}
	}
	return false
}

// reach knows that, of a frame with an unbounded start, only the first values and those
// at the front matter.
func (f nth) reach(place int64, _ bool) span {
	switch {
	case !f.frame.Start.Unbounded || f.frame.Exclude != "" || f.before(place) < f.ahead:
		return f.p.touching(place, f.frame.extent)
	case f.frame.End.Unbounded && (f.direction > 0 || f.before(place)+1 < f.before(f.p.length)):
		return span{place, place}
	}
	return f.p.touching(place, func(position int64) span {
		front := f.frame.front(position)
		if f.direction < 0 {
			front.start = f.position(f.before(front.start) - 1)
		}
		return front
	})
}

func (f nth) needs(position int64) int64 {
	if f.frame.Start.Unbounded {
		return f.frame.front(position).start
	}
	return f.frame.extent(position).start
}
