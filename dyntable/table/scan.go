package table

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// Present is the epoch at which a reader sees the table as it is.
const Present = 0

// Range is the keys from From up to To. A nil To is no bound.
type Range struct{ From, To []byte }

// Scan reads the rows of a pinned epoch. It holds the table's lock only inside Next.
type Scan struct {
	table  *Table
	layout *Layout
	name   []byte
	index  catalog.ID
	epoch  uint64
	ranges []Range
	// slots has, for each column up to the last that is wanted, its places in the output.
	slots [][]int
}

// Scan begins reading some columns. If ranges is not nil, only rows in those ranges of an
// index, or of the key if that is 0, are wanted; others may come too.
func (t *Table) Scan(epoch uint64, columns []int, index catalog.ID, ranges []Range) *Scan {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &Scan{table: t, layout: t.layout, name: rowsSet, epoch: epoch, ranges: []Range{{}}}
	if ranges != nil && index == 0 && t.layout.order == byKey {
		s.ranges = slices.Clone(ranges)
	} else if ranges != nil && index != 0 {
		if _, built := t.set(notesSet).AsOf(epoch).Get(indexSet(index)); built {
			s.name, s.index, s.ranges = indexSet(index), index, slices.Clone(ranges)
		}
	}
	for slot, c := range columns {
		for len(s.slots) <= c {
			s.slots = append(s.slots, nil)
		}
		s.slots[c] = append(s.slots[c], slot)
	}
	return s
}

// Rows is about a batch of a scan's rows, not yet decoded. It can be used again and again.
type Rows struct {
	run     state.Run
	cursors changelog.Cursors
}

// Next makes rows the scan's next ones, and returns how many there are.
func (s *Scan) Next(rows *Rows) (n int) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.index != 0 && !slices.ContainsFunc(s.table.indexes, func(index catalog.Index) bool { return index.ID == s.index }) {
		panic(guard.Abort{Err: sqlerr.New(sqlerr.SerializationFailure, "an index was dropped while it was being read")})
	}
	set := s.table.set(s.name).AsOf(s.epoch)
	for rows.run = rows.run[:0]; len(s.ranges) > 0; s.ranges = s.ranges[1:] {
		r := &s.ranges[0]
		var items int
		rows.run, items, r.From = set.AppendRun(rows.run, r.From, r.To, changelog.BatchRows-n, changelog.BatchBytes)
		if n += items; r.From != nil {
			break
		}
	}
	return n
}

// Done reports whether Next has no more to give.
func (s *Scan) Done() bool { return len(s.ranges) == 0 }

// Decode fills the empty batch out, which then shares rows. Any goroutine may call it. If hide is
// set, it says how many of a row's copies to leave out.
func (s *Scan) Decode(rows *Rows, out *changelog.Batch, hide func(row []byte, copies int64) int64) {
	c := &rows.cursors
	c.Rows = rows.run
	c.At, c.Ends, out.Weights = rows.run.Values(c.At[:0], c.Ends[:0], out.Weights)
	if hide != nil {
		kept := 0
		for i, copies := range out.Weights {
			if copies -= hide(s.layout.Current(c.Rows[c.At[i]:c.Ends[i]]), copies); copies > 0 {
				c.At[kept], c.Ends[kept], out.Weights[kept] = c.At[i], c.Ends[i], copies
				kept++
			}
		}
		c.At, c.Ends, out.Weights = c.At[:kept], c.Ends[:kept], out.Weights[:kept]
	}
	for column, slots := range s.slots {
		if len(slots) == 0 {
			c.Skip()
			continue
		}
		c.Read(out.Cols[slots[0]], s.layout.missing(column))
		for _, slot := range slots[1:] {
			out.Cols[slot].AppendAll(out.Cols[slots[0]])
		}
	}
}
