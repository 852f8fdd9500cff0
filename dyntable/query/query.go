// Package query runs a plan once, over tables that are pinned at one epoch.
//
// A list of rows or a read by key goes straight through its operators. Any other plan gets a
// flow, and its inputs are fed one after another. The package knows nothing of jobs or
// transactions: [Database] is all that it sees of the engine.
package query

import (
	"context"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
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

// Database is what a query reads.
type Database struct {
	Catalog *catalog.Catalog
	// Snapshot has the stored tables and views that the query names, which it reads at Epoch.
	Snapshot Snapshot
	Epoch    uint64
	// Overlays are the transaction's own writes, as they were when the query began. It is nil for none.
	Overlays map[catalog.ID]*table.Overlay
	Outside  *outside.Opener
	// Workers is how many goroutines the query may use, and Memory the server's budget, in bytes.
	Workers int
	Memory  int64
}

// Snapshot keeps tables readable at one epoch.
type Snapshot interface {
	// Readable returns the rows of a relation in a catalog, once they have all changes up to the epoch.
	Readable(context.Context, *catalog.Catalog, *catalog.Relation) (*table.Table, error)
}

// reading is one run of a one-off query.
type reading struct {
	Query
	Database
	system map[catalog.ID]*changelog.Batch
}

// Run runs the query, with its ORDER BY, OFFSET and LIMIT. Emit is called by one goroutine
// at a time, with the visible columns and positive weights, and is lent the batch. Its error ends
// the query and is returned.
func (q Query) Run(ctx context.Context, db Database, emit func(*changelog.Batch) error) error {
	r := &reading{Query: q, Database: db}
	return db.Outside.Scrub(q.Plan, r.run(ctx, q.Plan, nil, emit))
}

// run runs a plan, in which relation 0 is the given rows.
func (r *reading) run(ctx context.Context, p *plan.Plan, rows []*changelog.Batch, emit func(*changelog.Batch) error) (err error) {
	out, problems := newResult(p, emit), &faults{plan: p}
	out.failure, out.memory = problems.first, &Budget{Limit: r.MemoryLimit}
	if p == r.Plan && r.Profile == nil && r.Overlays == nil && isDirect(p) {
		err = r.runDirect(ctx, out, problems)
	} else {
		err = r.runFlow(ctx, p, rows, out, problems)
	}
	if err == nil {
		err = out.finish()
	}
	if !errors.Is(err, errEnough) {
		return err
	}
	// The step of a recursion passes the end of the query on, unless it has failed.
	if failure := problems.first(); failure != nil || p == r.Plan {
		return failure
	}
	return err
}

func (r *reading) runFlow(ctx context.Context, p *plan.Plan, rows []*changelog.Batch, out *result, problems *faults) (err error) {
	profiled := r.Profile != nil && p == r.Plan
	if p, err = p.WithLookupInputs(r.Catalog); err != nil {
		return err
	}
	in, workers := &inputs{plan: p, order: feed.Order(p), tables: map[int]*table.Table{}, rows: rows, faults: problems}, 1
	for _, id := range in.order {
		scan := p.Nodes[id].Scan
		switch definition := r.Catalog.Relations[scan.Relation]; {
		case definition == nil:
		case definition.HoldsRows():
			if in.tables[id], err = r.Snapshot.Readable(ctx, r.Catalog, definition); err != nil {
				return err
			}
			if rows == nil && in.size(id) > 4*changelog.BatchRows {
				workers = r.Workers
			}
		case definition.Kind == catalog.OutsideTable && rows == nil:
			workers = r.Workers
		}
	}
	in.probes = findProbes(p, in.tables)

	final := !slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return !n.AppendOnly })
	f := &feed.Feed{Sources: source.Set{Round: source.RoundFor(workers, r.Memory)}, AfterRound: func() error {
		if final {
			return problems.first()
		}
		return nil
	}}
	defer func() { _ = f.Finders.Close() }() // They have only been read.
	f.Flow, err = dataflow.New(dataflow.Config{
		Plan: p, Env: r.Env, Shards: storage.ScratchSpace(workers).Shards, Reporter: problems.of, OneOff: true, Recurse: r.run, Timed: profiled,
		Charge:  out.memory.Charge,
		Finder:  f.Finders.For(ctx, r.Outside, r.Env.Location(), workers, func(id catalog.ID) *catalog.Relation { return r.Catalog.Relations[id] }),
		Outputs: []dataflow.Output{{Ordered: true, New: func(int) (operator.Operator, error) { return out, nil }}},
	}, nil)
	if err != nil {
		return err
	}
	problems.flow = f.Flow
	for _, probe := range in.probes {
		f.Flow.Watch(probe.from, probe.watch)
	}
	if err = r.feed(ctx, f, in); profiled {
		*r.Profile = Profile{Plan: r.Plan, Operators: f.Flow.Stats(nil)}
	}
	return err
}
