package session

import (
	"sync"

	"streamsql/dyntable/counter"
	"streamsql/internal/catalog"
)

// drawn is what sequences have last given a session. The workers of a query share it.
type drawn struct {
	mu     sync.Mutex
	values map[catalog.ID]int64
	// latest is the sequence of the last nextval.
	latest catalog.ID
}

func (d *drawn) note(sequence catalog.ID, value int64, next bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.values == nil {
		d.values = map[catalog.ID]int64{}
	}
	if d.values[sequence] = value; next {
		d.latest = sequence
	}
}

func (d *drawn) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.values, d.latest = nil, 0
}

// checkMayAdvance lets a snapshot use sequences, which no snapshot covers.
func (s *session) checkMayAdvance(function string, r *catalog.Relation) error {
	if tx := s.tx; tx != nil && tx.readOnly && !r.Temporary {
		return tx.checkWritable(function, false)
	}
	return nil
}

func (s *session) NextValues(r *catalog.Relation, values []int64) (int, error) {
	if err := s.checkMayAdvance("nextval()", r); err != nil {
		return 0, err
	}
	n, err := s.engine.Counters().Next(r, values)
	if n > 0 {
		s.drawn.note(r.ID, values[n-1], true)
	}
	return n, err
}

func (s *session) SetSequence(r *catalog.Relation, state counter.State) error {
	err := s.checkMayAdvance("setval()", r)
	if err == nil {
		err = s.engine.Counters().Move(r, state)
	}
	if err == nil && state.Called {
		s.drawn.note(r.ID, state.Last, false)
	}
	return err
}

func (s *session) CurrentValue(sequence catalog.ID) (value int64, ok bool) {
	s.drawn.mu.Lock()
	defer s.drawn.mu.Unlock()
	value, ok = s.drawn.values[sequence]
	return value, ok
}

func (s *session) LatestSequence() catalog.ID {
	s.drawn.mu.Lock()
	defer s.drawn.mu.Unlock()
	return s.drawn.latest
}
