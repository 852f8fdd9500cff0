package dyntable

import (
	"context"
	"maps"
	"math"
	"slices"

	"streamsql/dyntable/fit"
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
		case s.needsCheckpoint() && (j.fillsOnlyViews() || s.fit != nil && !s.fit.DropsOutput()):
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
		if err != nil {
			return err
		} else if !s.fit.Holds(now) {
			return catalog.ErrRedefined
		}
		s.stored.inherit(old, s.fit)
		j, err := d.engine.newJob(d.after.Jobs[old.id], s.stored, d.relations)
		if err != nil {
			return err
		}
		r, err := j.loadFrom(d.after, old.run.saved.translate(s.fit))
		if err != nil {
			return err
		}
		d.runs = append(d.runs, r)
	}
	return nil
}

// inherit gives a new job the names under which the old one stored things.
func (s *storedJob) inherit(old *job, f *fit.Fit) {
	s.Incarnation, s.Since, s.Expired, s.Overrun = old.Incarnation, old.Since, old.expires(), old.Overrun
	s.Anchors, s.Scopes = fit.Renumber(f.Nodes, old.Anchors), f.Scopes(old.Scopes)
	unused := len(old.Plan.Outputs) + slices.Max(append([]int{0}, old.Slots...))
	for i, at := range f.Outputs {
		if s.Slots = append(s.Slots, unused+i); at >= 0 {
			s.Slots[i] = old.slot(at)
		}
	}
}

// translate returns an old checkpoint in a new plan's terms.
func (c checkpoint) translate(f *fit.Fit) *checkpoint {
	if c.Cursor == 0 {
		return &c
	}
	c.Frontiers, c.Inputs, c.Receipts = f.Frontiers(c.Frontiers), fit.Renumber(f.Nodes, c.Inputs), fit.Renumber(f.Outputs, c.Receipts)
	if f.Conversion != nil {
		c.Conversions, c.WakeAt = append(slices.Clone(c.Conversions), f.Conversion), 0
	}
	return &c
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
