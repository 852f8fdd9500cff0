package dyntable

import (
	"context"
	"maps"
	"slices"

	"streamsql/dyntable/fit"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// succession is what becomes of a job that is replaced. It goes on from its checkpoint if that
// fits the new plan, and otherwise starts afresh.
type succession struct {
	plan *plan.Plan
	fit  *fit.Fit
	// why is the notice that tells of it.
	why *sqlerr.Error
	// handovers are the views that keep their readers though the job starts afresh.
	handovers []*handover
	// stored is the successor, if it goes on from the checkpoint.
	stored *storedJob
}

// findRetired finds the jobs that are dropped or replaced, and what becomes of those that read their views.
func (d *definition) findRetired(ctx context.Context, plans Plans) error {
	e := d.engine
	for _, id := range slices.Sorted(maps.Keys(e.jobs)) {
		j := e.jobs[id]
		if d.after.Jobs[id] == nil {
			d.retired = append(d.retired, j)
		} else if s, err := d.succeed(ctx, j, plans[id]); err != nil {
			return err
		} else if s != nil {
			d.retired, d.successions[j] = append(d.retired, j), s
		}
	}
	if err := d.provideForReaders(); err != nil {
		return err
	}
	return d.weighLosses(ctx)
}

// provideForReaders decides on those who read a view whose rows or shape change.
func (d *definition) provideForReaders() error {
	d.engine.mu.Lock()
	defer d.engine.mu.Unlock()
	afresh := func(j *job) bool {
		return slices.Contains(d.retired, j) && (d.successions[j] == nil || d.successions[j].fit == nil)
	}
	for queue := slices.Clone(d.retired); len(queue) > 0; queue = queue[1:] {
		j := queue[0]
		for _, v := range j.views {
			if is := d.after.Relations[v.id]; !afresh(j) && is != nil && fit.SameShape(d.before.Relations[v.id], is) && !d.successions[j].fit.ChangesRows(v.id) {
				continue
			}
			for _, reader := range v.readers {
				if afresh(reader) {
					continue
				}
				rebuilt, err := d.provideFor(reader, v)
				if err != nil {
					return err
				} else if rebuilt {
					queue = append(queue, reader)
				}
			}
		}
	}
	return nil
}

// succeed decides on a job that stays in the catalog, with a new plan or nil. It returns nil if the job runs on.
func (d *definition) succeed(ctx context.Context, j *job, p *plan.Plan) (_ *succession, err error) {
	definition := d.after.Jobs[j.id]
	if p == nil && definition == d.before.Jobs[j.id] {
		return nil, nil
	}
	if p != nil && j.Overrun {
		return &succession{plan: p, why: sqlerr.Notice("job %q had fallen past its max_backlog, and starts afresh", definition.Name)}, nil
	}
	d.engine.mu.Lock()
	finished := j.finished
	d.engine.mu.Unlock()
	was, is := j.options.Load().ttl, readJobOptions(definition.Options).ttl
	s, novelty := &succession{plan: j.Plan}, "state_ttl"
	if p != nil && !fit.SamePlan(j.Plan, p, d.after) {
		novelty = "plan"
		if s.plan, err = p.WithLookupInputs(d.after); err != nil {
			return nil, err
		}
	} else if was == is || finished {
		return nil, nil
	}
	var misfit string
	switch {
	case was == 0 && is != 0 && fit.CountsDistinct(s.plan):
		if p == nil && !j.fillsOnlyViews() {
			return nil, sqlerr.Unsupported("a first state_ttl for %q, which has a DISTINCT aggregate,", j.name).
				WithHint("Use CREATE OR REPLACE, which starts it afresh.")
		}
		misfit = "The values that a DISTINCT aggregate has seen can only expire if they were kept with a state_ttl."
	case finished:
		misfit = "It had finished."
	case novelty == "plan" && rebuilds(definition) && !d.undo:
		misfit = "Its option on_replace asks for that."
	default:
		if s.fit, misfit, err = d.findFit(ctx, j, s.plan); err != nil {
			return nil, err
		}
	}
	if s.fit == nil {
		s.why = sqlerr.Notice("job %q has a new %s, and starts afresh", definition.Name, novelty).WithDetail("%s", misfit)
		return s, nil
	}
	s.why = sqlerr.Notice("job %q has a new %s, and keeps its state and positions", definition.Name, novelty)
	switch {
	case novelty == "plan":
		if s.why = s.why.WithDetail("%s", s.fit.Account(d.after.Relations[j.id] != nil, d.pasts[j].lost)); s.fit.Lenient {
			s.why.Code = sqlerr.Warning
		}
	case was == 0:
		s.why = s.why.WithDetail("A key that it has now begins to age with its next row.")
	}
	return s, nil
}

// findFit returns how a job goes on under a plan, or else why it cannot. It settles for a
// lenient fit only where starting afresh would lose rows.
func (d *definition) findFit(ctx context.Context, j *job, p *plan.Plan) (_ *fit.Fit, misfit string, _ error) {
	view := fit.View{Was: d.before.Relations[j.id], Is: d.after.Relations[j.id]}
	try := func(lenient bool) (*fit.Fit, string) {
		return fit.Find(j.Plan, p, view, lenient, func(id catalog.ID) bool { return d.after.Relations[id].Kind == catalog.LateRows })
	}
	if f, _ := try(false); f != nil {
		return f, "", nil
	}
	past, err := d.pastOf(ctx, j, p)
	if err != nil {
		return nil, "", err
	}
	view.Condition = past.Condition
	f, misfit := try(false)
	if f == nil && past.lost != "" {
		f, misfit = try(true)
	}
	return f, misfit, nil
}

func (j *job) fillsOnlyViews() bool { return len(j.views) == len(j.Plan.Outputs) }

// provideFor decides on the reader of a view that starts afresh. One that is given the difference
// is noted; a view that would not then equal its query is rebuilt, and a subscription ends.
func (d *definition) provideFor(reader *job, v *relation) (rebuilt bool, _ error) {
	was, is := d.before.Relations[v.id], d.after.Relations[v.id]
	same := is != nil && fit.SameShape(was, is)
	follows := same && !v.owner.finished && !reader.finished
	exactly := follows && !was.AppendOnly && fit.Timeless(reader.Plan)
	switch {
	case reader.subscription != nil && !exactly:
		d.abandoned = append(d.abandoned, reader)
	case reader.subscription != nil:
		d.successions[v.owner].handOver(v)
	case exactly || follows && !reader.fillsOnlyViews():
		d.successions[v.owner].handOver(v)
		told := sqlerr.Notice("job %q keeps its state, and is given the difference in %q", reader.name, was.Name)
		if was.AppendOnly {
			told = told.WithDetail("It takes only inserts, so it is not told of the rows that the view loses.")
		}
		d.followers[reader] = told
	case same && reader.fillsOnlyViews():
		if d.successions[reader] == nil {
			d.retired, d.successions[reader] = append(d.retired, reader), &succession{plan: reader.Plan}
		}
		s := d.successions[reader]
		s.fit, s.why = nil, sqlerr.Notice("job %q starts afresh, because it reads %q", reader.name, was.Name)
		delete(d.followers, reader)
		return true, nil
	default:
		return false, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace %q, because %q reads it", was.Name, reader.name).
			WithHint("Its columns and key must stay the same, and a view that has finished can be read only by views. Drop %q first.", reader.name)
	}
	return false, nil
}

func (s *succession) handOver(v *relation) {
	if s.fit == nil && !s.handsOver(v) { // A conversion logs the difference itself.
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
