package dyntable

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"streamsql/dyntable/counter"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// Plans has the plan of each job that a change creates. A plan for a job that exists replaces
// that job, which goes on from its checkpoint if that fits, and otherwise starts afresh.
type Plans map[catalog.ID]*plan.Plan

// Change is a change of the catalog.
type Change struct {
	// Edit changes draft, a clone of the current catalog.
	Edit func(draft *catalog.Catalog) (Plans, error)
	// Rows, if set, is a transaction that commits in the same write, or not at all.
	Rows *Tx
	// Undo says that it takes back an earlier change, and so is not refused for the rows that it loses.
	Undo bool
}

// definition is one change of the catalog, as it is carried out.
type definition struct {
	engine        *Engine
	before, after *catalog.Catalog
	rows          []*commit
	undo          bool
	// relations are all that there will be, and gone those that there will not.
	relations map[catalog.ID]*relation
	gone      []*relation
	// indexed are those that have begun to build an index.
	indexed []*relation
	// runs are those of the new jobs, and retired the jobs that go or are replaced.
	runs        []*run
	retired     []*job
	successions map[*job]*succession
	pasts       map[*job]past
	// followers are the jobs that are given the difference in a view, with a notice of that, and
	// abandoned the subscriptions that cannot be.
	followers map[*job]*sqlerr.Error
	abandoned []*job
}

// Apply changes the catalog, atomically and durably, one call at a time. The engine then makes
// reality match: it creates and drops tables and indexes, and starts, pauses and stops jobs. A new
// job's sources and sinks are opened first, so that a bad one fails the change. Apply does not
// wait for a backfill. The notices say what replaced jobs have kept.
func (e *Engine) Apply(ctx context.Context, change Change) (notices []*sqlerr.Error, _ error) {
	d := &definition{engine: e, undo: change.Undo, successions: map[*job]*succession{}, pasts: map[*job]past{}, followers: map[*job]*sqlerr.Error{}}
	if tx := change.Rows; tx != nil {
		defer tx.Rollback()
		if err := tx.refresh(ctx); err != nil {
			return nil, err
		}
		d.rows = []*commit{{tx: tx}}
	}
	e.defining.Lock()
	defer e.defining.Unlock()
	if err := e.stopped(); err != nil {
		return nil, err
	}
	d.before, d.after, d.relations = e.Catalog(), e.Catalog().Clone(), maps.Clone(e.relations)
	plans, err := change.Edit(d.after)
	if err != nil {
		return nil, err
	}
	if err = guard.Run(func() error { return d.prepare(ctx, plans) }); err == nil {
		err = d.buildIndexes(ctx)
	}
	if err == nil {
		err = d.commit(ctx)
	}
	if err != nil {
		d.abandonIndexes()
		for _, r := range d.runs {
			r.abort()
		}
		return nil, err
	}
	return d.notices(), nil
}

func newIncarnation() string { return strings.ToLower(rand.Text()[:12]) }

func newStoredJob(p *plan.Plan, c *catalog.Catalog) (*storedJob, error) {
	p, err := p.WithLookupInputs(c)
	if err != nil {
		return nil, err
	}
	stored := &storedJob{
		Plan: p, Incarnation: newIncarnation(),
		Outside: map[catalog.ID]*catalog.Relation{}, Written: map[catalog.ID][]int{},
	}
	for _, output := range p.Outputs {
		if r := c.Relations[output.Target]; r != nil && r.Kind == catalog.StoredTable {
			stored.Written[r.ID] = r.WrittenColumns()
		}
	}
	for _, id := range p.Tables() {
		if r := c.Relations[id]; r != nil && r.Kind == catalog.OutsideTable {
			stored.Outside[id] = r
		}
	}
	return stored, nil
}

// prepare makes the new relations and jobs, of which nothing else knows yet.
func (d *definition) prepare(ctx context.Context, plans Plans) error {
	e := d.engine
	if err := d.findRetired(ctx, plans); err != nil {
		return err
	}
	maps.DeleteFunc(d.relations, func(_ catalog.ID, r *relation) bool { return !d.outlives(r) })
	for id, definition := range d.after.Relations {
		if d.relations[id] != nil || !definition.HoldsRows() {
			continue
		}
		r := newRelation(definition)
		if d.relations[id] = r; r.stored {
			if err := e.openRelation(r, definition); err != nil {
				return err
			}
		}
	}
	for _, definition := range catalog.InOrder(d.after.Jobs) {
		p, old := plans[definition.ID], e.jobs[definition.ID]
		s := d.successions[old]
		switch {
		case definition.Remote != nil && e.config.Remote == nil && d.before.Jobs[definition.ID] == nil:
			return errNoCluster
		case definition.Replicates || definition.Remote != nil:
			continue
		case s != nil:
			p = s.plan
		case old != nil:
			continue
		case p == nil:
			return sqlerr.New(sqlerr.InternalError, "job %q has no plan", definition.Name)
		}
		r, err := d.connectJob(ctx, definition, p)
		if err != nil {
			return err
		}
		if s == nil || s.fit == nil {
			d.runs = append(d.runs, r)
			continue
		}
		// That was only a trial: its sinks can be opened for good once the old job has closed them.
		r.abort()
		s.stored = r.job.storedJob
	}
	return nil
}

// connectJob makes a job that has no state, and opens its sources and sinks.
func (d *definition) connectJob(ctx context.Context, definition *catalog.Job, p *plan.Plan) (*run, error) {
	stored, err := newStoredJob(p, d.after)
	if err != nil {
		return nil, err
	}
	j, err := d.engine.newJob(definition, stored, d.relations)
	if err != nil {
		return nil, err
	}
	r, err := j.loadFrom(d.after, &checkpoint{})
	if err != nil {
		return nil, err
	}
	if err := guard.Run(func() error { return r.connect(ctx, d.after) }); err != nil {
		r.abort()
		return nil, d.engine.outside.Scrub(p, err)
	}
	return r, nil
}

// commit stops the jobs that go, stores the change and puts it into effect.
func (d *definition) commit(ctx context.Context) error {
	e := d.engine
	d.gone = slices.DeleteFunc(slices.Collect(maps.Values(e.relations)), func(r *relation) bool { return d.relations[r.id] == r })
	err := d.stopRetired()
	if err == nil {
		err = guard.Run(d.takeOver)
	}
	if err == nil {
		d.setDropped(true)
		err = e.excludeCommits(ctx, func() error {
			err := d.redefineTables(d.after)
			if err == nil {
				err = e.commitGroup(d.rows, d)
			}
			if err != nil {
				return cmp.Or(d.redefineTables(d.before), err)
			}
			return nil
		})
	}
	if err != nil {
		d.setDropped(false)
		return cmp.Or(err, e.rerun(d.retired))
	}
	e.counters.Forget(d.after)
	e.matchStreams()
	if e.config.Remote != nil {
		e.config.Remote.Sync()
	}
	for _, r := range d.gone {
		e.memory.report(&r.memory, 0)
	}
	return nil
}

// setDropped keeps upkeep from writing for the relations that go, or lets it again.
func (d *definition) setDropped(dropped bool) {
	for _, r := range d.gone {
		r.keeping.Lock()
		r.dropped = dropped
		r.keeping.Unlock()
	}
}

// redefined yields the tables that stay, and get another definition.
func (d *definition) redefined(yield func(*relation) bool) {
	for id, r := range d.relations {
		if d.engine.relations[id] == r && d.before.Relations[id] != d.after.Relations[id] && !slices.Contains(d.retired, r.owner) && !yield(r) {
			return
		}
	}
}

// redefineTables gives those tables their definitions in a catalog.
func (d *definition) redefineTables(c *catalog.Catalog) error {
	for r := range d.redefined {
		if err := d.engine.changeTable(r, func(t *table.Table) error { return t.Redefine(c.Relations[r.id]) }); err != nil {
			return err
		}
	}
	return nil
}

// stage adds the change to the write of a commit.
func (d *definition) stage(w *storage.Write, at moment) error {
	for _, c := range d.rows {
		if errors.Is(c.err, errRulesChanged) {
			return catalog.ErrRedefined
		} else if c.err != nil {
			return c.err
		}
	}
	w.Frees = len(d.runs) == 0 && w.Size() == 0
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(d.before.Relations)), maps.Keys(d.before.Jobs))))) {
		if d.after.Relations[id] == nil && d.after.Jobs[id] == nil {
			w.DeleteRange(storage.Object(id), storage.Object(id).End())
		}
	}
	for _, r := range d.runs {
		if err := d.stageJob(w, r, at); err != nil {
			return err
		}
	}
	counter.Stage(w, d.before, d.after)
	return storage.PutJSON(w, storage.CatalogKey, d.after)
}

func (d *definition) stageJob(w *storage.Write, r *run, at moment) error {
	j, old := r.job, d.engine.jobs[r.job.id]
	switch s := d.successions[old]; {
	case s == nil:
	case s.fit != nil:
		if err := r.saved.rewrite(w, j.id); err != nil {
			return err
		}
	default:
		old.forget(w, func(id catalog.ID) bool { return d.after.Relations[id] != nil })
		for _, v := range old.views {
			if log := storage.Of(v.id, storage.Log); d.after.Relations[v.id] != nil && !s.handsOver(v) {
				w.DeleteRange(log, log.End())
			}
		}
		for _, h := range s.handovers {
			j.Since, h.retraction.Epoch, h.retraction.Time = at.epoch, at.epoch, at.time
			if err := h.retraction.Write(w.Part(), h.id); err != nil {
				return err
			}
		}
	}
	return storage.PutJSON(w, storage.Of(j.id, storage.Plan), j.storedJob)
}

// publish puts the stored change into effect. The caller holds e.mu.
func (d *definition) publish() {
	e := d.engine
	e.catalog.Store(d.after)
	e.relations = d.relations
	for j := range e.subscriptions {
		if slices.Contains(d.abandoned, j) || slices.ContainsFunc(j.inputs, func(r *relation) bool { return slices.Contains(d.gone, r) }) ||
			slices.ContainsFunc(slices.Collect(maps.Keys(j.Outside)), func(id catalog.ID) bool { return d.after.Relations[id] == nil }) {
			j.abandon(sqlerr.New(sqlerr.UndefinedTable, "a table or view that the subscription reads was dropped or replaced"))
		}
	}
	for _, r := range d.runs {
		j, old := r.job, e.jobs[r.job.id]
		if s := d.successions[old]; s != nil && s.fit != nil {
			j.start, j.cursor, j.saved, j.cuts, j.held, j.gap = old.start, old.cursor, old.saved, old.cuts, old.held, old.gap
		} else if s != nil {
			for _, h := range s.handovers {
				h.publishRetraction()
			}
		}
	}
	for _, j := range d.retired {
		j.failure = catalog.ErrRedefined
		j.changed.broadcast()
		e.unregister(j)
	}
	for id, j := range e.jobs {
		if d.before.Jobs[id] != d.after.Jobs[id] {
			j.redefine(d.after.Jobs[id])
		}
	}
	for _, r := range d.runs {
		e.register(r.job)
		r.job.install(r)
	}
	for _, r := range d.runs {
		if r.job.start == 0 {
			_ = r.job.attach() // It begins once the views that it reads can be.
		}
		r.job.launch(r)
	}
	e.stir()
}
