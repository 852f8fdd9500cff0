package group

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// lateSlices passes on the rows whose slice has closed, each as a state of its own
// and with its mark, since some of the slice's windows may still be open.
type lateSlices struct {
	spec      *plan.Aggregate
	fold      *folder
	out       operator.Emitter
	late      *changelog.Batch
	rows, own []int32
}

func newLateSlices(c *operator.Context) (*lateSlices, error) {
	fold, err := newFolder(c.Node.Aggregate.Calls, c.InputTypes(0), true, c.Env)
	return &lateSlices{spec: c.Node.Aggregate, fold: fold, out: operator.NewEmitter(c), late: changelog.NewBatch(c.InputTypes(0))}, err
}

// passOn takes the rows of b that are not among onTime. A nil receiver drops them.
func (s *lateSlices) passOn(b *changelog.Batch, onTime []int32) error {
	if s == nil {
		return nil
	}
	s.rows = s.rows[:0]
	for i := range int32(b.Len()) {
		if len(onTime) > 0 && onTime[0] == i {
			onTime = onTime[1:]
		} else {
			s.rows = append(s.rows, i)
		}
	}
	s.late.Gather(b, s.rows)
	s.own = changelog.Sequence(s.own, len(s.rows))
	s.fold.resize(0)
	s.fold.resize(len(s.own))
	s.fold.filter(s.late, s.late.Weights)
	s.fold.accumulate(s.own)

	for c, key := range s.spec.Keys {
		s.out.Cols[c].Gather(b.Cols[key], s.rows)
	}
	s.out.GatherWeights(b, s.rows)
	states := s.out.Cols[len(s.spec.Keys)]
	for _, g := range s.own {
		start := len(states.Data)
		states.Data = s.fold.appendStates(states.Data, g)
		states.EndSpan(start)
		s.out.Weights[g] = 1
	}
	return s.out.Flush()
}
