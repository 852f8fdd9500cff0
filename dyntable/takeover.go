package dyntable

import (
	"context"
	"maps"
	"math"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// stopRetired stops the jobs that go, after their sinks have had all acknowledged writes, if that is quick.
// Those that have successors are left at their checkpoints.
func (d *definition) stopRetired() error {
	e := d.engine
	ways := map[stopping][]*job{}
	for _, j := range d.retired {
		how, s := retire, d.successions[j]
		switch {
		case s.needsCheckpoint() && (j.fillsOnlyViews() || s.fit != nil && !s.fit.dropsOutput()):
			how = suspend
		case j.fillsOnlyViews():
			how = discard
		}
		ways[how] = append(ways[how], j)
	}
	if drained := slices.Concat(ways[retire], ways[suspend]); len(drained) > 0 {
		patience, cancel := context.WithTimeout(e.ctx, statusPatience)
		defer cancel()
		e.mu.Lock()
		_, _, _ = e.catchUp(patience, func(j *job) bool { return slices.Contains(drained, j) }) // Those that cannot stop where they are.
		e.mu.Unlock()
	}
	stopAll := func() {
		for _, how := range []stopping{retire, suspend, discard} {
			e.stop(ways[how], how)
		}
	}
	stopAll()
	for _, j := range d.retired {
		if d.successions[j].needsCheckpoint() && !j.atCheckpoint() {
			// It may start the job's readers again.
			if err := e.rewind(j); err != nil {
				return err
			}
			stopAll()
		}
	}
	for _, j := range d.retired {
		if d.successions[j].needsCheckpoint() && (!j.atCheckpoint() || j.run.saved.Finished) {
			return catalog.ErrRedefined
		}
	}
	return nil
}

// atCheckpoint reports whether a stopped job and its views are as its last checkpoint has them.
func (j *job) atCheckpoint() bool {
	j.engine.mu.Lock()
	defer j.engine.mu.Unlock()
	return j.failure == nil && !j.unsavedBy(math.MaxUint64) && j.run.intact
}

// rewind takes a job back to its checkpoint, and leaves it stopped there.
func (e *Engine) rewind(j *job) error {
	e.mu.Lock()
	held := j.held
	j.held = true
	e.mu.Unlock()
	err := e.rerun([]*job{j})
	e.stop([]*job{j}, suspend)
	e.mu.Lock()
	defer e.mu.Unlock()
	j.held = held
	return err
}

// takeOver loads what the successors inherit from the stopped jobs.
func (d *definition) takeOver() error {
	for _, old := range d.retired {
		s := d.successions[old]
		if !s.needsCheckpoint() {
			continue
		}
		for _, h := range s.handovers {
			if err := h.readRows(old.run); err != nil {
				return err
			}
		}
		if s.fit == nil {
			continue
		}
		now, err := old.condition(&old.run.saved)
		if c := s.fit.conversion; err != nil {
			return err
		} else if s.fit.needsWhole && !now.whole || c != nil && c.Base != nil && !now.resident {
			return catalog.ErrRedefined
		}
		s.fit.inherit(s.stored, old)
		j, err := d.engine.newJob(d.after.Jobs[old.id], s.stored, d.relations)
		if err != nil {
			return err
		}
		r, err := j.loadFrom(d.after, s.fit.translate(old.run.saved))
		if err != nil {
			return err
		}
		d.runs = append(d.runs, r)
	}
	return nil
}

// notices returns what a client should know of the replacements.
func (d *definition) notices() (notices []*sqlerr.Error) {
	for _, j := range d.retired {
		if s := d.successions[j]; s != nil {
			notices = append(notices, s.why)
		}
	}
	for _, j := range slices.SortedFunc(maps.Keys(d.followers), func(a, b *job) int { return int(a.id) - int(b.id) }) {
		notices = append(notices, d.followers[j])
	}
	return notices
}
