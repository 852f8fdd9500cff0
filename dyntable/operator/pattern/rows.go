package pattern

import (
	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// history is the rows of the open partition, by position. Those that earlier runs left
// are stored, and are decoded only if they are read.
type history struct {
	stored state.Set
	// The stored rows are those from first up to fresh, and the rest are the first of decoded.
	first, fresh, end int64
	decoded           *changelog.Batch
	// fetched has the place in decoded of each stored row that has been read.
	fetched map[int64]int
	key     []byte
	value   []byte
}

func (h *history) open(stored state.Set, first, end int64) {
	h.stored, h.first, h.fresh, h.end = stored, first, end, end
	h.decoded.Reset()
	if len(h.fetched) > 0 {
		h.fetched = map[int64]int{}
	}
}

// add must not follow at.
func (h *history) add(row []byte) {
	h.decode(row)
	h.end++
}

func (h *history) decode(row []byte) {
	changelog.ReadRow(h.decoded.Cols, row)
	h.decoded.EndRow(1)
}

func (h *history) keyOf(position int64) []byte {
	h.key = state.AppendTime(h.key[:0], position)
	return h.key
}

func (h *history) has(position int64) bool { return h.first <= position && position < h.end }

// at returns the place of a row in decoded.
func (h *history) at(position int64) int {
	if position >= h.fresh {
		return int(position - h.fresh)
	}
	i, ok := h.fetched[position]
	if !ok {
		row, _ := h.stored.Get(h.keyOf(position))
		i = h.decoded.Len()
		h.fetched[position] = i
		h.decode(row)
	}
	return i
}

// appendValue appends a column of a row to out, or NULL if there is no such row.
func (h *history) appendValue(out *changelog.Vector, position int64, column int) {
	if h.has(position) {
		out.AppendFrom(h.decoded.Cols[column], h.at(position))
	} else {
		out.AppendNull()
	}
}

// keep leaves stored the rows from a position on.
func (h *history) keep(first int64) {
	first = max(first, h.first)
	if first >= h.fresh && h.first < h.fresh {
		h.stored.Clear()
	} else {
		for position := h.first; position < min(first, h.fresh); position++ {
			h.stored.Delete(h.keyOf(position))
		}
	}
	for position := max(first, h.fresh); position < h.end; position++ {
		h.value = changelog.AppendRow(h.value[:0], h.decoded.Cols, h.at(position))
		h.stored.Put(h.keyOf(position), h.value)
	}
	h.first = first
}
