package dyntable

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"streamsql/dyntable/plan"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Plans has the plan of each job that a change creates. A plan for a job that exists replaces
// that job, which starts afresh, and so do the materialized views that read its own.
type Plans map[catalog.ID]*plan.Plan

// definition is one change of the catalog, as it is carried out.
type definition struct {
	engine        *Engine
	before, after *catalog.Catalog
	// relations are all that there will be.
	relations map[catalog.ID]*relation
	// runs are those of the new jobs, and retired the jobs that go or are replaced.
	runs    []*run
	retired []*job
}

// Define changes the catalog, atomically and durably, one call at a time. Change edits draft, a
// clone of the current catalog. The engine then makes reality match: it creates and drops tables
// and indexes, and starts, pauses and stops jobs. A new job's sources and sinks are opened first,
// so that a bad one fails the change. Define does not wait for a backfill.
func (e *Engine) Define(ctx context.Context, change func(draft *catalog.Catalog) (Plans, error)) error {
	e.defining.Lock()
	defer e.defining.Unlock()
	if e.ctx.Err() != nil {
		return errShutdown
	}
	d := &definition{engine: e, before: e.Catalog(), after: e.Catalog().Clone(), relations: maps.Clone(e.relations)}
	plans, err := change(d.after)
	if err != nil {
		return err
	}
	if err = d.prepare(ctx, plans); err == nil {
		err = d.commit(ctx)
	}
	if err != nil {
		for _, r := range d.runs {
			_ = r.close() // The first error is the one that matters.
		}
	}
	return err
}

func newStoredJob(p *plan.Plan, c *catalog.Catalog) (*storedJob, error) {
	p, err := withLookupInputs(p, c)
	if err != nil {
		return nil, err
	}
	stored := &storedJob{
		Plan: p, Incarnation: strings.ToLower(rand.Text()[:12]),
		Outside: map[catalog.ID]*catalog.Relation{}, Written: map[catalog.ID][]int{},
	}
	ids := relationsOf(nil, p)
	for _, output := range p.Outputs {
		if r := c.Relations[output.Target]; r != nil && r.Kind == catalog.StoredTable {
			stored.Written[r.ID] = writtenColumns(r)
		}
		ids = append(ids, output.Target)
	}
	for _, id := range ids {
		if r := c.Relations[id]; r != nil && r.Kind == catalog.OutsideTable {
			stored.Outside[id] = r
		}
	}
	return stored, nil
}

// prepare makes the new relations and jobs, of which nothing else knows yet.
func (d *definition) prepare(ctx context.Context, plans Plans) error {
	e := d.engine
	if err := d.findRetired(plans); err != nil {
		return err
	}
	maps.DeleteFunc(d.relations, func(id catalog.ID, r *relation) bool {
		return d.after.Relations[id] == nil || slices.Contains(d.retired, r.owner)
	})
	for id, definition := range d.after.Relations {
		if d.relations[id] != nil || !holdsRows(definition) {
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
		switch {
		case definition.Replicates:
			continue
		case p == nil && slices.Contains(d.retired, old):
			p = old.Plan
		case p == nil && old == nil:
			return sqlerr.New(sqlerr.InternalError, "job %q has no plan", definition.Name)
		case p == nil && readJobOptions(definition.Options).ttl != old.options.Load().ttl:
			return sqlerr.Unsupported("changing the state_ttl of %q", old.name).WithHint("Use CREATE OR REPLACE, which starts it afresh.")
		case p == nil:
			continue
		}
		if err := d.addJob(ctx, definition, p); err != nil {
			return err
		}
	}
	return nil
}

// findRetired finds the jobs that are dropped or replaced, and the views that must start afresh with them.
func (d *definition) findRetired(plans Plans) error {
	e := d.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, j := range e.jobs {
		if d.after.Jobs[id] == nil || plans[id] != nil {
			d.retired = append(d.retired, j)
		}
	}
	for i := 0; i < len(d.retired); i++ {
		for _, v := range d.retired[i].views {
			for _, reader := range v.readers {
				if reader.subscription != nil || slices.Contains(d.retired, reader) {
					continue
				}
				was, is := d.before.Relations[v.id], d.after.Relations[v.id]
				if len(reader.views) < len(reader.Plan.Outputs) || is == nil || !sameShape(was, is) {
					return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace %q, because %q reads it", was.Name, reader.name).
						WithHint("Only materialized views are rebuilt with it, and only if its columns and key stay the same. Drop %q first.", reader.name)
				}
				d.retired = append(d.retired, reader)
			}
		}
	}
	return nil
}

// sameShape reports whether a plan that reads one view can read another.
func sameShape(was, is *catalog.Relation) bool {
	return len(is.Columns) >= len(was.Columns) &&
		slices.EqualFunc(was.Columns, is.Columns[:len(was.Columns)], func(a, b catalog.Column) bool { return a.Type.Equal(b.Type) }) &&
		(!was.Keyed || is.Keyed && slices.Equal(was.Key, is.Key)) && (!was.AppendOnly || is.AppendOnly) && string(was.Derived) == string(is.Derived)
}

func (d *definition) addJob(ctx context.Context, definition *catalog.Job, p *plan.Plan) error {
	stored, err := newStoredJob(p, d.after)
	if err != nil {
		return err
	}
	j, err := d.engine.newJob(definition, stored, d.relations)
	if err != nil {
		return err
	}
	r, err := j.load(d.after)
	if err != nil {
		return err
	}
	d.runs = append(d.runs, r)
	return d.engine.scrub(p, r.connect(ctx, d.after))
}

// commit stops the jobs that go, stores the change and puts it into effect.
func (d *definition) commit(ctx context.Context) error {
	e := d.engine
	d.stopRetired()
	gone := slices.DeleteFunc(slices.Collect(maps.Values(e.relations)), func(r *relation) bool { return d.relations[r.id] == r })
	err := e.excludeCommits(ctx, func() error {
		err := d.redefineTables(d.after)
		if err == nil {
			err = d.store()
		}
		if err != nil {
			return cmp.Or(d.redefineTables(d.before), err)
		}
		d.publish(gone)
		return nil
	})
	if err != nil {
		if len(d.retired) > 0 {
			return cmp.Or(e.restart(d.retired), err)
		}
		return err
	}
	e.matchStreams()
	// What is left of a dropped object after a failure here goes at the next start.
	for _, r := range gone {
		r.keeping.Lock()
		r.dropped = true
		r.keeping.Unlock()
		e.memory.report(&r.memory, 0)
	}
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(d.before.Relations)), maps.Keys(d.before.Jobs)) {
		if d.after.Relations[id] == nil && d.after.Jobs[id] == nil {
			if err := e.db.Discard(storage.Object(id), storage.Object(id).End()); err != nil {
				e.config.Log.Error("cannot delete the data of a dropped object", "error", err)
			}
		}
	}
	return nil
}

// stopRetired lets the sinks of the jobs that go have all acknowledged writes, if that is quick.
func (d *definition) stopRetired() {
	e := d.engine
	var views, others []*job
	for _, j := range d.retired {
		if len(j.views) == len(j.Plan.Outputs) {
			views = append(views, j)
		} else {
			others = append(others, j)
		}
	}
	if len(others) > 0 {
		patience, cancel := context.WithTimeout(e.ctx, statusPatience)
		defer cancel()
		e.mu.Lock()
		_, _, _ = e.catchUp(patience, func(j *job) bool { return slices.Contains(others, j) }) // Those that cannot stop where they are.
		e.mu.Unlock()
	}
	e.stop(others, retire)
	e.stop(views, discard)
}

// redefineTables gives the tables that stay their definitions in a catalog.
func (d *definition) redefineTables(c *catalog.Catalog) error {
	for id, r := range d.relations {
		if d.engine.relations[id] == r && d.before.Relations[id] != d.after.Relations[id] {
			if err := r.table.Redefine(c.Relations[id]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *definition) store() error {
	db := d.engine.db
	w := db.NewWrite()
	defer w.Abort()
	// A replaced job's data goes first. Its readers come later in the catalog, and so lose theirs
	// before it does: after a crash in between, each starts afresh under its old plan.
	slices.SortFunc(d.retired, func(a, b *job) int { return cmp.Compare(b.id, a.id) })
	for _, j := range d.retired {
		if d.after.Jobs[j.id] == nil {
			continue
		}
		if err := j.forget(); err != nil {
			return err
		}
	}
	for _, r := range d.runs {
		if err := put(w, storage.Of(r.job.id, storage.Plan), r.job.storedJob); err != nil {
			return err
		}
	}
	if err := put(w, storage.CatalogKey, d.after); err != nil {
		return err
	}
	return w.Commit()
}

func (d *definition) publish(gone []*relation) {
	e := d.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	e.catalog.Store(d.after)
	e.relations = d.relations
	for _, j := range d.retired {
		j.failure = errRedefined
		j.changed.broadcast()
		e.unregister(j)
	}
	for j := range e.subscriptions {
		if slices.ContainsFunc(j.inputs, func(r *relation) bool { return slices.Contains(gone, r) }) ||
			slices.ContainsFunc(slices.Collect(maps.Keys(j.Outside)), func(id catalog.ID) bool { return d.after.Relations[id] == nil }) {
			j.abandon(sqlerr.New(sqlerr.UndefinedTable, "a table or view that the subscription reads was dropped or replaced"))
		}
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
