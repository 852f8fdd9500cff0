package group

import "streamsql/changelog"

// segment lends runs of a batch's rows.
type segment struct {
	part *changelog.Batch
	rows []int32
}

func (s *segment) of(b *changelog.Batch, from, to int) *changelog.Batch {
	if from == 0 && to == b.Len() {
		return b
	}
	if s.part == nil {
		s.part = changelog.NewBatch(b.Types())
	}
	s.rows = s.rows[:0]
	for i := from; i < to; i++ {
		s.rows = append(s.rows, int32(i))
	}
	s.part.Gather(b, s.rows)
	return s.part
}
