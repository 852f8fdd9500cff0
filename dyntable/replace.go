package dyntable

import (
	"context"
	"maps"
	"math"
	"slices"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// succession is what becomes of a job that is replaced. It goes on from its checkpoint if that
// fits the new plan, and otherwise starts afresh.
type succession struct {
	plan *plan.Plan
	fit  *fit
	// why is the notice that tells of it.
	why *sqlerr.Error
	// handovers are the views that keep their readers though the job starts afresh.
	handovers []*handover
	// stored is the successor, if it goes on from the checkpoint.
	stored *storedJob
}

func notice(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.SuccessfulCompletion, format, args...)
}

// findRetired finds the jobs that are dropped or replaced, and what becomes of those that read their views.
func (d *definition) findRetired(plans Plans) error {
	e := d.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	var afresh []*job
	for _, id := range slices.Sorted(maps.Keys(e.jobs)) {
		j := e.jobs[id]
		if d.after.Jobs[id] == nil {
			d.retired, afresh = append(d.retired, j), append(afresh, j)
			continue
		}
		s, err := d.succeed(j, plans[id])
		if err != nil {
			return err
		} else if s == nil {
			continue
		}
		if d.retired, d.successions[j] = append(d.retired, j), s; s.fit == nil {
			afresh = append(afresh, j)
		}
	}
	for i := 0; i < len(afresh); i++ {
		for _, v := range afresh[i].views {
			for _, reader := range v.readers {
				if slices.Contains(afresh, reader) {
					continue
				}
				rebuilt, err := d.provideFor(reader, v)
				if err != nil {
					return err
				} else if rebuilt {
					afresh = append(afresh, reader)
				}
			}
		}
	}
	return nil
}

// succeed decides on a job that stays in the catalog, with a new plan or nil. It returns nil if the job runs on.
func (d *definition) succeed(j *job, p *plan.Plan) (_ *succession, err error) {
	definition := d.after.Jobs[j.id]
	if p == nil && definition == d.before.Jobs[j.id] {
		return nil, nil
	}
	was, is := j.options.Load().ttl, readJobOptions(definition.Options).ttl
	s, novelty := &succession{plan: j.Plan}, "state_ttl"
	if p != nil && !SamePlan(j.Plan, p, d.after) {
		novelty = "plan"
		if s.plan, err = withLookupInputs(p, d.after); err != nil {
			return nil, err
		}
	} else if was == is || j.finished {
		return nil, nil
	}
	misfit := "It had finished."
	if was == 0 && is != 0 && countsDistinct(s.plan) {
		if p == nil && !j.fillsOnlyViews() {
			return nil, sqlerr.Unsupported("a first state_ttl for %q, which has a DISTINCT aggregate,", j.name).
				WithHint("Use CREATE OR REPLACE, which starts it afresh.")
		}
		misfit = "The values that a DISTINCT aggregate has seen can only expire if they were kept with a state_ttl."
	} else if !j.finished {
		s.fit, misfit = findFit(j.Plan, s.plan, func(id catalog.ID) bool {
			r := d.after.Relations[id]
			return r != nil && r.Owner == j.id && holdsRows(r) && r.Kind != catalog.StoredTable
		})
	}
	if s.fit == nil {
		s.why = notice("job %q has a new %s, and starts afresh", definition.Name, novelty).WithDetail("%s", misfit)
		return s, nil
	}
	s.why = notice("job %q has a new %s, and keeps its state and positions", definition.Name, novelty)
	if kept, dropped := s.fit.stateful(); novelty == "plan" {
		s.why = s.why.WithDetail("Operators with state: %d kept, %d dropped. What it has written stays as it is.", kept, dropped)
	} else if was == 0 {
		s.why = s.why.WithDetail("A key that it has now begins to age with its next row.")
	}
	return s, nil
}

func (j *job) fillsOnlyViews() bool { return len(j.views) == len(j.Plan.Outputs) }

// provideFor decides on the reader of a view that starts afresh. One that is given the difference
// is noted; a view that would not then equal its query is rebuilt, and a subscription ends.
func (d *definition) provideFor(reader *job, v *relation) (rebuilt bool, _ error) {
	was, is := d.before.Relations[v.id], d.after.Relations[v.id]
	same := is != nil && sameShape(was, is)
	follows := same && !v.owner.finished && !reader.finished
	exactly := follows && !was.AppendOnly && timeless(reader.Plan)
	switch {
	case reader.subscription != nil && !exactly:
		d.abandoned = append(d.abandoned, reader)
	case reader.subscription != nil:
		d.successions[v.owner].handOver(v)
	case exactly || follows && !reader.fillsOnlyViews():
		d.successions[v.owner].handOver(v)
		told := notice("job %q keeps its state, and is given the difference in %q", reader.name, was.Name)
		if was.AppendOnly {
			told = told.WithDetail("It takes only inserts, so it is not told of the rows that the view loses.")
		}
		d.followers[reader] = told
	case same && reader.fillsOnlyViews():
		if d.successions[reader] == nil {
			d.retired, d.successions[reader] = append(d.retired, reader), &succession{plan: reader.Plan}
		}
		s := d.successions[reader]
		s.fit, s.why = nil, notice("job %q starts afresh, because it reads %q", reader.name, was.Name)
		delete(d.followers, reader)
		return true, nil
	default:
		return false, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace %q, because %q reads it", was.Name, reader.name).
			WithHint("Its columns and key must stay the same, and a view that has finished can be read only by views. Drop %q first.", reader.name)
	}
	return false, nil
}

func (s *succession) handOver(v *relation) {
	if !s.handsOver(v) {
		s.handovers = append(s.handovers, &handover{relation: v})
	}
}

func (s *succession) handsOver(v *relation) bool {
	return slices.ContainsFunc(s.handovers, func(h *handover) bool { return h.relation == v })
}

// needsCheckpoint reports whether the successor builds on what the job has stored. The succession may be nil.
func (s *succession) needsCheckpoint() bool {
	return s != nil && (s.fit != nil || len(s.handovers) > 0)
}

// outlives reports whether a relation stays what it is, though its definition may change.
func (d *definition) outlives(r *relation) bool {
	s := d.successions[r.owner]
	return d.after.Relations[r.id] != nil && (!slices.Contains(d.retired, r.owner) || s != nil && (s.fit != nil || s.handsOver(r)))
}

// sameShape reports whether a plan that reads one view can read another.
func sameShape(was, is *catalog.Relation) bool {
	return len(is.Columns) >= len(was.Columns) &&
		slices.EqualFunc(was.Columns, is.Columns[:len(was.Columns)], func(a, b catalog.Column) bool { return a.Type.Equal(b.Type) }) &&
		(!was.Keyed || is.Keyed && slices.Equal(was.Key, is.Key)) && (!was.AppendOnly || is.AppendOnly) && string(was.Derived) == string(is.Derived)
}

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
			return errRedefined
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
			if err := h.readRows(); err != nil {
				return err
			}
		}
		if s.fit == nil {
			continue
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
