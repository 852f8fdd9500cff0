package dyntable

import (
	"sync/atomic"

	"streamsql/dyntable/storage"
)

const (
	// shedShare is how much of its state a job or table moves to disk when memory is short.
	shedShare = 0.5
	// minShed spares those that hold too little to make a difference.
	minShed = 2 << 20
)

// memoryUse adds up the state of all jobs and tables.
type memoryUse struct {
	total atomic.Int64
	limit int64
	// short has a token when the total has been found above the limit.
	short chan struct{}
}

// stateShare is the part of the budget that state may fill. The rest is for batches in flight,
// Pebble, and the copy that eviction makes of what it keeps.
func stateShare(budget int64) int64 { return budget / 2 }

// report sets one holder's share of the total.
func (m *memoryUse) report(share *atomic.Int64, bytes int64) {
	if was := share.Swap(bytes); m.total.Add(bytes-was) > m.limit && bytes > was {
		select {
		case m.short <- struct{}{}:
		default:
		}
	}
}

// shouldShed reports whether a holder is among those that make room.
func (m *memoryUse) shouldShed(share *atomic.Int64, holders int) bool {
	total := m.total.Load()
	return total > m.limit && share.Load() >= max(minShed, total/int64(2*holders))
}

// eachSpace visits the run's state and views, each while nothing else uses it.
func (r *run) eachSpace(visit func(*storage.Space) error) error {
	for _, v := range r.views {
		if err := v.rows.Locked(func() error { return visit(v.rowSpace) }); err != nil {
			return err
		}
	}
	if r.space == nil {
		return nil
	}
	return visit(r.space)
}

func (r *run) reportMemory() {
	var bytes int64
	_ = r.eachSpace(func(s *storage.Space) error { // It cannot fail.
		bytes += s.Memory()
		return nil
	})
	r.job.engine.memory.report(&r.job.memory, bytes)
}

// checkMemory is called between rounds. A backfill is one step however large it is, and so sheds on its way.
func (r *run) checkMemory() error {
	if !r.filling && !r.Sources.HasOutside() {
		return nil
	}
	if r.reportMemory(); !r.filling || !r.job.shed.Load() {
		return nil
	}
	if err := r.Flow.Flush(r.ctx); err != nil {
		return err
	}
	return r.shedIfAsked()
}

// shedIfAsked moves cold state to disk. Only what a durable checkpoint holds can go.
func (r *run) shedIfAsked() error {
	j := r.job
	if !j.shed.Load() || r.Flow == nil || r.Rounds == 0 && r.saved.Sequence == 0 || r.converting() {
		return nil
	}
	defer j.shed.Store(false)
	_ = r.eachSpace(func(s *storage.Space) error { // It cannot fail.
		s.MarkCold()
		return nil
	})
	if err := r.saveNow(false, false); err != nil {
		return err
	}
	defer r.reportMemory()
	return r.eachSpace(func(s *storage.Space) error { return s.Evict(shedShare) })
}
