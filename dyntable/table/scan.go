package table

import (
	"bytes"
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

// Next appends about a batch of rows to dst, in a form for Decode, and returns how many.
func (s *Scan) Next(dst []byte) (rows []byte, n int) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.index != 0 && !slices.ContainsFunc(s.table.indexes, func(index catalog.Index) bool { return index.ID == s.index }) {
		panic(guard.Abort{Err: sqlerr.New(sqlerr.SerializationFailure, "an index was dropped while it was being read")})
	}
	set := s.table.set(s.name).AsOf(s.epoch)
	for len(s.ranges) > 0 {
		r, full := &s.ranges[0], false
		set.Ascend(r.From, func(item state.Item) bool {
			if r.To != nil && bytes.Compare(item.Key, r.To) >= 0 {
				return false
			}
			if full = n == changelog.BatchRows || len(dst) >= changelog.BatchBytes; full {
				r.From = slices.Concat(item.Key, item.Value)
				return false
			}
			dst = changelog.AppendSpan(changelog.AppendWord(dst, item.Count), item.Value)
			n++
			return true
		})
		if full {
			break
		}
		s.ranges = s.ranges[1:]
	}
	return dst, n
}

// Done reports whether Next has no more to give.
func (s *Scan) Done() bool { return len(s.ranges) == 0 }

// Decode appends to out the rows that Next gave. Any goroutine may call it. If hide is
// set, it says how many of a row's copies to leave out.
func (s *Scan) Decode(rows []byte, out *changelog.Batch, hide func(row []byte, copies int64) int64) {
	for len(rows) > 0 {
		copies, rest := changelog.ReadWord(rows)
		var row []byte
		if row, rows = changelog.ReadSpan(rest); hide != nil {
			if copies -= hide(s.layout.Current(row), copies); copies == 0 {
				continue
			}
		}
		for c, slots := range s.slots {
			switch {
			case len(row) == 0:
				for _, slot := range slots {
					out.Cols[slot].ReadValue(s.layout.missing(c))
				}
			case len(slots) == 0:
				_, row = changelog.SplitValue(row)
			default:
				for _, slot := range slots[1:] {
					out.Cols[slot].ReadValue(row)
				}
				row = out.Cols[slots[0]].ReadValue(row)
			}
		}
		out.EndRow(copies)
	}
}
