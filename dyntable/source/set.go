package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"streamsql/connectors"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/state"
)

// Set is the inputs of one flow.
type Set struct {
	// Inputs are in the order in which bounded ones without a watermark are read.
	Inputs []*Input
	// Round is how many chunks a round takes. Twice that is read ahead, so that a worker
	// which has finished its share of a round has decoding to do.
	Round int
	// StoredUntil, if it is set, is the time up to which the stored inputs have been fed. Their idleness counts only up to it.
	StoredUntil int64

	// turn rotates among the inputs that are read side by side.
	turn  int
	taken []takenChunk
}

type takenChunk struct {
	input *Input
	chunk *chunk
}

// RoundFor returns the size of round that keeps some workers busy, unless the chunks in
// flight, and the rows that come of them, would take much of the server's memory.
func RoundFor(workers int, memory int64) int {
	const chunksPerWorker, memoryPerChunk = 6, 48 << 20
	return min(max(int(memory/memoryPerChunk), workers), chunksPerWorker*workers)
}

func (s *Set) budget() int { return 2 * s.Round }

// pick returns the partition to read next, or nil if none has anything.
func (s *Set) pick() (*Input, *Partition) {
	var choices []*Input
	var behind *Input
	for _, in := range s.Inputs {
		switch {
		case in.outside == nil || in.Ended:
		case in.outside.Bounded && !in.outside.aligned:
			// Once this has ended, a join need not keep what it meets it with.
			if p := in.next(); p != nil || len(in.live) == 0 {
				return in, p
			}
		case in.next() == nil:
		case !in.outside.aligned:
			choices = append(choices, in)
		case behind == nil || in.next().Watermark < behind.next().Watermark:
			behind = in
		}
	}
	if behind != nil {
		choices = append(choices, behind)
	}
	if len(choices) == 0 {
		return nil, nil
	}
	in := choices[s.turn%len(choices)]
	return in, in.next()
}

func (s *Set) discover(ctx context.Context) error {
	for _, in := range s.Inputs {
		if in.outside != nil {
			if err := in.discover(ctx, s.budget()); err != nil {
				return err
			}
		}
	}
	return nil
}

// ending returns whether a bounded input has been read through and not yet ended.
func (in *Input) ending() bool {
	return in.outside != nil && in.outside.Bounded && !in.Ended && len(in.live) == 0
}

// Ready reports whether [Set.Take] would get anywhere.
func (s *Set) Ready(ctx context.Context) (bool, error) {
	if err := s.discover(ctx); err != nil {
		return false, err
	}
	for !slices.ContainsFunc(s.Inputs, (*Input).ending) {
		in, p := s.pick()
		if p == nil {
			return false, nil
		}
		if c, err := in.peek(ctx, p, s.budget()); c != nil || err != nil {
			return err == nil, err
		}
	}
	return true, nil
}

// Take returns a round's worth of what the outside inputs have, as morsels that last until
// [Set.Release]. Bad records go to skip, where that returns a function for the input.
// With an error come the morsels from before it, and reading can go on from there.
func (s *Set) Take(ctx context.Context, morsels []dataflow.Morsel, now int64, skip func(*Input) func(connectors.BadRecord)) (_ []dataflow.Morsel, err error) {
	defer func() {
		for _, in := range s.Inputs {
			in.Ended = in.Ended || err == nil && in.ending()
		}
	}()
	if err := s.discover(ctx); err != nil {
		return morsels, err
	}
	for len(s.taken) < s.Round {
		in, p := s.pick()
		if p == nil {
			break
		}
		c, err := in.peek(ctx, p, s.budget())
		if err != nil {
			return morsels, err
		}
		if c == nil {
			continue
		}
		b, err := in.take(p, c, now, skip(in))
		if err != nil {
			return morsels, err
		}
		if s.turn++; b != nil {
			s.taken = append(s.taken, takenChunk{in, c})
			morsels = append(morsels, dataflow.Morsel{Source: in.Node, Batch: b})
			in.readAhead(ctx, s.budget())
		}
	}
	return morsels, nil
}

// Release frees the morsels that were taken.
func (s *Set) Release() {
	for _, t := range s.taken {
		t.input.release(t.chunk)
	}
	s.taken = s.taken[:0]
}

// Settle ends a round's input: it tells the flow how far each input has come, and returns
// the time by which that should be looked at again, or [state.Never].
func (s *Set) Settle(flow *dataflow.Flow, now int64) (wakeAt int64) {
	moved := slices.ContainsFunc(s.Inputs, func(in *Input) bool {
		return slices.ContainsFunc(in.live, func(p *Partition) bool { return p.moved })
	})
	wakeAt = state.Never
	for _, in := range s.Inputs {
		at := now
		if in.outside == nil {
			in.only()
			at = cmp.Or(s.StoredUntil, now)
		}
		wakeAt = min(wakeAt, in.settle(at, moved))
		flow.SetFrontier(in.Node, in.Frontier())
	}
	return wakeAt
}

// PollAt returns when an input that is unbounded, or has nothing for now, should next be looked at, if there is one.
func (s *Set) PollAt() (at time.Time, ok bool) {
	for _, in := range s.Inputs {
		if o := in.outside; o != nil && (!o.Bounded || len(in.live) > 0 && in.next() == nil) && (!ok || o.pollAt.Before(at)) {
			at, ok = o.pollAt, true
		}
	}
	return at, ok
}

// BoundedDone reports whether every bounded outside input has ended.
func (s *Set) BoundedDone() bool {
	return !slices.ContainsFunc(s.Inputs, func(in *Input) bool { return in.outside != nil && in.outside.Bounded && !in.Ended })
}

// HasOutside reports whether any input is an outside table.
func (s *Set) HasOutside() bool {
	return slices.ContainsFunc(s.Inputs, func(in *Input) bool { return in.outside != nil })
}

// Close closes every input.
func (s *Set) Close() (err error) {
	s.Release()
	for _, in := range s.Inputs {
		err = errors.Join(err, in.Close())
	}
	return err
}
