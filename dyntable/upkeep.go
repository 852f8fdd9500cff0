package dyntable

import (
	"maps"
	"slices"
	"time"

	"streamsql/dyntable/storage"
	"streamsql/internal/guard"
)

const (
	// A stored table is durable in its log, so its checkpoints only shorten recovery. It gets
	// one after so many changed rows, or else after so many checkpoint intervals.
	tableSaveRows      = 200_000
	tableSaveIntervals = 30
	// trimIntervals is how rarely logs are cut back: each cut leaves a tombstone that reads must pass.
	trimIntervals = 10
)

// upkeep looks after the stored tables, the logs and memory, until the engine closes.
func (e *Engine) upkeep() {
	ticker := time.NewTicker(e.config.CheckpointInterval)
	defer ticker.Stop()
	for turn := 1; ; turn++ {
		select {
		case <-ticker.C:
		case <-e.memory.short:
		case <-e.ctx.Done():
			return
		}
		if e.defining.TryLock() { // Close holds it while it waits for this goroutine.
			e.repairTables()
			e.limitBacklogs()
			e.defining.Unlock()
		}
		e.mu.Lock()
		relations, holders := slices.Collect(maps.Values(e.relations)), len(e.relations)+len(e.jobs)
		for _, r := range relations {
			r.log.Trim(r.needs())
		}
		for _, j := range e.jobs {
			if e.memory.shouldShed(&j.memory, holders) {
				j.shed.Store(true)
				j.hurry.Store(true)
				j.rouse()
			}
		}
		e.mu.Unlock()
		for _, r := range relations {
			err := guard.Run(func() error { return e.keepUp(r, e.memory.shouldShed(&r.memory, holders), turn%trimIntervals == 0) })
			if err != nil && e.ctx.Err() == nil {
				e.config.Log.Error("cannot look after a table", "table", r.id, "error", err)
			}
		}
	}
}

func (e *Engine) keepUp(r *relation, shed, trim bool) error {
	r.keeping.Lock()
	defer r.keeping.Unlock()
	if r.dropped {
		return nil
	}
	if r.stored {
		e.releaseVersions(r)
		if err := e.expire(r); err != nil {
			return err
		}
		if err := e.saveTable(r, shed); err != nil {
			return err
		}
	}
	if !trim {
		return nil
	}
	e.mu.Lock()
	upTo := min(r.needs().Durable, r.log.Written)
	if r.stored {
		upTo = min(upTo, r.saved.Cursor)
	}
	needed := upTo > r.log.Trimmed
	r.log.Trimmed = max(r.log.Trimmed, upTo)
	e.mu.Unlock()
	if !needed {
		return nil
	}
	log := storage.Of(r.id, storage.Log)
	return e.db.Discard(log, log.Uint64(upTo+1))
}

// expire drops the rows of a stored table that are past its retention. That is in no log, and no job sees it.
func (e *Engine) expire(r *relation) error {
	keep := r.table.Layout().KeepsFor()
	if keep == 0 || r.table.Len() == 0 {
		return nil
	}
	return e.excludeCommits(e.ctx, func() error {
		e.mu.Lock()
		if r.damage != nil {
			e.mu.Unlock()
			return nil //nolint:nilerr // It has been logged, and the rows expire once the table is loaded anew.
		}
		e.tick()
		at, held := e.present(), r.heldEpochs()
		r.applying = at.epoch
		e.mu.Unlock()
		e.finishChange(r, func() {
			r.changing.Lock()
			defer r.changing.Unlock()
			r.table.Begin(at.epoch, held)
			r.table.Expire(at.time, at.time-keep.Microseconds())
			r.unsaved++
		})
		return nil
	})
}

// saveTable takes a stored table's checkpoint if it is due. With shed it then moves cold rows to disk.
func (e *Engine) saveTable(r *relation, shed bool) error {
	w := e.db.NewWrite()
	defer w.Abort()
	next, trim, err := e.freezeTable(r, w, shed)
	if trim == nil {
		return err
	}
	if err == nil {
		err = storage.PutJSON(w, storage.Of(r.id, storage.Checkpoint), next)
	}
	if err == nil {
		err = w.Commit()
	}
	if err != nil {
		// What was frozen is no longer known as changed. The log must do until all has been written again.
		r.changing.Lock()
		defer r.changing.Unlock()
		r.unsaved, r.savedAt = 1, time.Now()
		return r.table.Locked(func() error {
			r.space.StartOver()
			return err
		})
	}
	r.saved, r.savedAt = next, time.Now()
	if err := trim(); err != nil || !shed {
		return err
	}
	return r.table.Locked(func() error {
		defer func() { e.memory.report(&r.memory, r.space.Memory()) }()
		return r.space.Evict(shedShare)
	})
}

// freezeTable adds a table's changes to w. If no checkpoint is due, trim is nil.
func (e *Engine) freezeTable(r *relation, w *storage.Write, shed bool) (next checkpoint, trim func() error, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	e.mu.Lock()
	damaged := r.damage != nil
	e.mu.Unlock()
	due := r.unsaved >= tableSaveRows || r.unsaved > 0 && time.Since(r.savedAt) > tableSaveIntervals*e.config.CheckpointInterval
	if damaged || !due && !shed {
		return next, nil, nil
	}
	next, r.unsaved = checkpoint{Sequence: r.saved.Sequence + 1, Cursor: r.cursor}, 0
	err = r.table.Locked(func() (err error) {
		if shed {
			r.space.MarkCold()
		}
		next.State, trim, err = r.space.Freeze(w, next.Sequence)
		return err
	})
	return next, trim, err
}
