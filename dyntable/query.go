package dyntable

import (
	"context"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// Query is a plan with one output, for the client, and what it needs to run.
type Query struct {
	Plan *plan.Plan
	Env  expr.Env
	// MemoryLimit bounds the state of its operators and the rows that it holds back. It is 0 for no bound.
	MemoryLimit int64
	// System returns the rows of a relation that is not in the engine's catalog, or is a
	// system view, with all of its columns.
	System func(ctx context.Context, relation catalog.ID) (*changelog.Batch, error)
	// Profile, if it is set, receives the work of the plan's nodes.
	Profile *Profile
}

// reading is one run of a one-off query.
type reading struct {
	Query
	tx       *Tx
	catalog  *catalog.Catalog
	snapshot *snapshot
	// overlays are the transaction's own writes, as they were when the query began.
	overlays map[catalog.ID]*overlay
	system   map[catalog.ID]*changelog.Batch
}

// Read runs a one-off query, with its ORDER BY, OFFSET and LIMIT. Emit is called by one goroutine
// at a time, with the visible columns and positive weights, and is lent the batch. Its error ends
// the query and is returned.
func (t *Tx) Read(ctx context.Context, q Query, emit func(*changelog.Batch) error) error {
	return t.read(ctx, q, t.frozen, emit)
}

// read takes a snapshot of its own if at is nil.
func (t *Tx) read(ctx context.Context, q Query, at *snapshot, emit func(*changelog.Batch) error) error {
	return guard.Run(func() error {
		e := t.engine
		r := &reading{Query: q, tx: t, catalog: e.Catalog(), snapshot: at}
		ids := relationsOf(nil, q.Plan)
		if r.snapshot == nil && len(ids) > 0 {
			r.snapshot = e.snapshotOf(ids)
			defer e.release(r.snapshot)
		}
		for _, id := range ids {
			w := t.written(id)
			if w == nil || len(w.changes) == 0 {
				continue
			}
			if err := w.refresh(ctx); err != nil {
				return err
			}
			if r.overlays == nil {
				r.overlays = map[catalog.ID]*overlay{}
			}
			o := w.current()
			r.overlays[id] = o
			o.readers++
			defer func() { o.readers-- }()
		}
		return e.scrub(q.Plan, r.run(ctx, q.Plan, nil, emit))
	})
}

// relationsOf adds the relations that a plan reads, each once.
func relationsOf(ids []catalog.ID, p *plan.Plan) []catalog.ID {
	for _, n := range p.Nodes {
		var id catalog.ID
		switch {
		case n.Scan != nil:
			id = n.Scan.Relation
		case n.Lookup != nil:
			id = n.Lookup.Relation
		case n.Recursion != nil:
			ids = relationsOf(ids, n.Recursion.Step)
		}
		if id != 0 && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// snapshotOf pins those of some relations whose rows the engine holds.
func (e *Engine) snapshotOf(ids []catalog.ID) *snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	relations := make([]*relation, 0, len(ids))
	for _, id := range ids {
		if r := e.relations[id]; r != nil {
			relations = append(relations, r)
		}
	}
	return e.snapshot(relations, true)
}

func (e *Engine) release(s *snapshot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.release()
}

// run runs a plan, in which relation 0 is the given rows.
func (r *reading) run(ctx context.Context, p *plan.Plan, rows []*changelog.Batch, emit func(*changelog.Batch) error) (err error) {
	out, problems := newResult(p, emit), &faults{}
	out.failure, out.memory = problems.first, &budget{limit: r.MemoryLimit}
	if p == r.Plan && r.Profile == nil && r.overlays == nil && isDirect(p) {
		err = r.runDirect(ctx, out, problems)
	} else {
		err = r.runFlow(ctx, p, rows, out, problems)
	}
	if err == nil {
		err = out.finish()
	}
	if errors.Is(err, errEnough) {
		return problems.first()
	}
	return err
}

func (r *reading) runFlow(ctx context.Context, p *plan.Plan, rows []*changelog.Batch, out *result, problems *faults) (err error) {
	profiled := r.Profile != nil && p == r.Plan
	if p, err = withLookupInputs(p, r.catalog); err != nil {
		return err
	}
	in, workers := &inputs{plan: p, order: feedingOrder(p), tables: map[int]*table.Table{}, rows: rows}, 1
	for _, id := range in.order {
		scan := p.Nodes[id].Scan
		switch definition := r.catalog.Relations[scan.Relation]; {
		case definition == nil:
		case holdsRows(definition):
			if in.tables[id], err = r.table(ctx, definition); err != nil {
				return err
			}
			if rows == nil && in.size(id) > 4*changelog.BatchRows {
				workers = r.tx.engine.config.Workers
			}
		case definition.Kind == catalog.OutsideTable && rows == nil:
			workers = r.tx.engine.config.Workers
		}
	}
	in.probes = findProbes(p, in.tables)

	final := !slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return !n.AppendOnly })
	f := &feed{sources: source.Set{Round: source.RoundFor(workers, r.tx.engine.config.Memory)}, afterRound: func() error {
		if final {
			return problems.first()
		}
		return nil
	}}
	defer func() { _ = f.finders.close() }() // They have only been read.
	f.flow, err = dataflow.New(dataflow.Config{
		Plan: p, Env: r.Env, Shards: storage.ScratchSpace(workers).Shards, Reporter: problems, OneOff: true, Recurse: r.run, Timed: profiled,
		Charge:  out.memory.charge,
		Finder:  f.finders.opener(ctx, r.tx.engine, r.Env.Location(), workers, func(id catalog.ID) *catalog.Relation { return r.catalog.Relations[id] }),
		Outputs: []dataflow.Output{{Ordered: true, New: func(int) (operator.Operator, error) { return out, nil }}},
	}, nil)
	if err != nil {
		return err
	}
	for _, probe := range in.probes {
		f.flow.Watch(probe.from, probe.watch)
	}
	if err = r.feed(ctx, f, in); profiled {
		*r.Profile = Profile{Plan: r.Plan, Operators: operatorStatuses(f.flow.Stats(nil))}
	}
	return err
}

// table returns the rows of a stored table or view, unless one of them cannot be computed.
func (r *reading) table(ctx context.Context, definition *catalog.Relation) (*table.Table, error) {
	t, err := r.snapshot.table(ctx, definition.ID)
	if err != nil || definition.Kind != catalog.MaterializedView {
		return t, err
	}
	status, err := t.Status(r.snapshot.epoch, 1)
	if len(status.Errors) > 0 && !skipsErrors(r.catalog, definition.ID) {
		return nil, status.Errors[0].Err.WithDetail("A row of the materialized view %q cannot be computed.", definition.Name).
			WithHint("Change or delete the row that causes it, or pass over such rows with ALTER JOB %s SET (on_error = 'skip').", definition.Name)
	}
	return t, err
}
