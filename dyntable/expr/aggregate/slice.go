package aggregate

import "slices"

// Slice is [Rows] in memory. Its zero value is empty.
type Slice struct {
	data []byte
	// For each row, where it ends in data, and the copies of it and of all before it.
	ends   []int
	totals []int64
}

// Reset empties the slice and keeps its buffers.
func (s *Slice) Reset() { s.data, s.ends, s.totals = s.data[:0], s.ends[:0], s.totals[:0] }

// Append adds a positive number of copies of a row that sorts after all the others.
func (s *Slice) Append(row []byte, copies int64) {
	s.data = append(s.data, row...)
	s.ends, s.totals = append(s.ends, len(s.data)), append(s.totals, s.Len()+copies)
}

// Len implements [Rows].
func (s *Slice) Len() int64 {
	if len(s.totals) == 0 {
		return 0
	}
	return s.totals[len(s.totals)-1]
}

// At implements [Rows].
func (s *Slice) At(position int64) []byte {
	i, _ := slices.BinarySearch(s.totals, position+1)
	if i == 0 {
		return s.data[:s.ends[0]]
	}
	return s.data[s.ends[i-1]:s.ends[i]]
}

// Each implements [Rows].
func (s *Slice) Each(visit func(row []byte, copies int64) bool) {
	start, before := 0, int64(0)
	for i, end := range s.ends {
		if !visit(s.data[start:end], s.totals[i]-before) {
			return
		}
		start, before = end, s.totals[i]
	}
}
