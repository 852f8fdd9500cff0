package claim

import (
	"context"
	"time"

	"streamsql/dyntable/state"
)

// Hold is what a foreign key needs of a parent's key. A transaction that refers to a key keeps it,
// and one that removes it gives it up. Each waits for those that have done the opposite, until they
// end. So many can refer to one row at once, while another changes its other columns.
type Hold byte

// The holds.
const (
	Kept Hold = 1 << iota
	GivenUp
)

// Hold takes a hold on a key.
func (s *Set) Hold(ctx context.Context, key []byte, kind Hold, patience time.Duration) error {
	if s.holds == nil {
		s.registry.seat(s.holder)
		s.holds, s.keys.holding = state.NewScratchMap(), append(s.keys.holding, s)
	}
	h := state.HashOf(key)
	for other := s.blocker(h, key, kind); other != nil; other = s.blocker(h, key, kind) {
		if err := s.registry.wait(ctx, s.holder, other, patience); err != nil {
			return err
		}
	}
	if kind == GivenUp {
		if _, err := s.Claim(ctx, key, patience); err != nil {
			return err
		}
	}
	id, added := s.holds.Add(h, key, 1)
	if added {
		s.holds.Resize(id, 1)[0] = 0
	}
	s.holds.Value(id)[0] |= byte(kind)
	return nil
}

// blocker returns a holder that stands in the way of a hold, or nil. A key is given up and claimed
// in one go: with only one of the two, a transaction could wait for another that needs that one.
func (s *Set) blocker(h state.Hash, key []byte, kind Hold) *Holder {
	for _, other := range s.keys.holding {
		if held, ok := other.holds.Get(h, key); ok && other != s && Hold(held[0])&^kind != 0 {
			return other.holder
		}
	}
	if kind == GivenUp {
		if v, ok := s.keys.claims.Get(h, key); ok && value(v).seat() != s.holder.seat {
			return s.registry.seats[value(v).seat()]
		}
	}
	return nil
}
