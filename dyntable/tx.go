package dyntable

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/query"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// Tx is a transaction at READ COMMITTED, for one goroutine at a time; a Read may be suspended
// inside emit while other calls are made. It sees its own writes in tables, but not in views.
//
// Its writes stay with it until it commits. It claims the keys and rows that they touch, and
// waits for any other transaction that holds them.
type Tx struct {
	// LockTimeout bounds a wait for another transaction. It is 0 for no bound, and negative for no wait.
	LockTimeout time.Duration
	// MemoryLimit bounds the writes. It is 0 for no bound.
	MemoryLimit int64
	// Rules may be nil.
	Rules Rules

	engine *Engine
	// frozen is the snapshot that all reads see, if there is one.
	frozen *snapshot
	writes []*tableWrites
	// statements counts those that have written, and attempts the runs of their bodies.
	statements Savepoint
	attempts   uint32
	// since is an epoch that the reads of the present attempt are at or after.
	since uint64
	// marks are stored with the writes.
	marks []progressMark
	claimant
}

// Rules are the constraints that a transaction's caller has checked its writes against.
type Rules interface {
	// Hold fails if the writes cannot be committed under a catalog. It is called as they are, from any goroutine.
	Hold(*catalog.Catalog) error
}

// progressMark says how much of a job's output or of a stream a stored table has.
type progressMark struct {
	key   storage.Key
	value []byte
}

// Begin starts a transaction, which costs nothing until it is used. It ends with Commit or Rollback.
func (e *Engine) Begin() *Tx { return &Tx{engine: e} }

// Freeze makes all later reads see the present instant.
func (t *Tx) Freeze() {
	e := t.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if t.frozen == nil {
		t.frozen = e.snapshot(slices.Collect(maps.Values(e.relations)), false)
	}
}

// Savepoint marks a transaction's writes up to some moment.
type Savepoint int

// Savepoint marks the writes so far.
func (t *Tx) Savepoint() Savepoint { return t.statements }

// RollbackTo undoes the writes since a savepoint. The transaction keeps its claims.
func (t *Tx) RollbackTo(s Savepoint) {
	for _, w := range t.writes {
		w.truncate(s)
	}
}

// Commit returns once the writes are durable and visible. After it or Rollback, both do nothing.
func (t *Tx) Commit(ctx context.Context) error {
	defer t.Rollback()
	for len(t.marks) > 0 || slices.ContainsFunc(t.writes, func(w *tableWrites) bool { return len(w.changes) > 0 }) {
		if err := t.refresh(ctx); err != nil {
			return err
		}
		if err := t.engine.commit(t); !errors.Is(err, errRulesChanged) {
			return err
		}
	}
	return nil
}

// refresh checks the writes again to those tables whose rules have changed.
func (t *Tx) refresh(ctx context.Context) error {
	for _, w := range t.writes {
		if err := guard.Run(func() error { return w.refresh(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// Rollback ends the transaction without its writes.
func (t *Tx) Rollback() {
	if t.frozen != nil {
		t.engine.release(t.frozen)
	}
	t.releaseClaims()
	t.frozen, t.writes, t.marks = nil, nil, nil
}

// Statement is one attempt at a statement that writes.
type Statement struct {
	tx  *Tx
	ctx context.Context
	// pending has the rows to remove, and then the rows to add.
	pending [2][]pendingRows
	bytes   int64
	// snapshot is what its reads see, if they all see the same.
	snapshot *snapshot
}

type pendingRows struct {
	to   *tableWrites
	rows *changelog.Batch
}

// errStale says that a row which a statement read has been changed by another transaction.
var errStale = errors.New("a row has changed")

// Write runs body as one statement, and checks keys and NOT NULL. If a concurrent commit has
// changed a row that it removes, body is run again. If it fails, it leaves no change.
func (t *Tx) Write(ctx context.Context, body func(*Statement) error) error {
	for start := t.statements; ; {
		t.attempts++
		t.engine.mu.Lock()
		t.since = t.engine.visible
		t.engine.mu.Unlock()
		s := Statement{tx: t, ctx: ctx}
		err := guard.Run(func() error {
			defer s.thaw()
			if err := body(&s); err != nil {
				return err
			}
			return s.Settle()
		})
		if err == nil {
			return nil
		}
		if t.RollbackTo(start); !errors.Is(err, errStale) {
			return err
		}
	}
}

// Freeze makes the statement's reads, which must be of the given plans, see the present instant.
func (s *Statement) Freeze(plans []*plan.Plan) {
	var ids []catalog.ID
	for _, p := range plans {
		ids = p.AppendReads(ids)
	}
	if len(ids) > 0 {
		s.snapshot = s.tx.engine.snapshotOf(ids)
	}
}

func (s *Statement) thaw() {
	if s.snapshot != nil {
		s.tx.engine.release(s.snapshot)
	}
}

// Read is like [Tx.Read]. It does not see the statement's own changes until they are settled.
func (s *Statement) Read(ctx context.Context, q query.Query, emit func(*changelog.Batch) error) error {
	return s.tx.read(ctx, q, cmp.Or(s.tx.frozen, s.snapshot), emit)
}

// Change adds the rows with positive weights to a stored table, and removes those with negative
// ones, which must have been read from it. The batch has a column for each position of the
// table's Columns, of which computed and dropped ones are ignored. It is not kept.
func (s *Statement) Change(table catalog.ID, b *changelog.Batch) error {
	w, err := s.tx.writesTo(s.ctx, table)
	if err != nil {
		return err
	}
	var rows [2][]int32
	for i, weight := range b.Weights {
		if weight < 0 {
			rows[0] = append(rows[0], int32(i))
		} else if weight > 0 {
			rows[1] = append(rows[1], int32(i))
		}
	}
	for side, picked := range rows {
		if len(picked) > 0 {
			copied := w.copyRows(b, picked)
			s.pending[side], s.bytes = append(s.pending[side], pendingRows{w, copied}), s.bytes+int64(copied.Size())
		}
	}
	return s.tx.checkMemory(s.bytes)
}

// Find appends to out the row, if any, that has the same key as row i of b in a unique index;
// 0 is the primary key. Both batches are as for Change. The key is claimed, so the answer holds
// until the transaction ends, but it does not reflect the statement's own changes.
func (s *Statement) Find(table, index catalog.ID, b *changelog.Batch, i int, out *changelog.Batch) (bool, error) {
	w, err := s.tx.writesTo(s.ctx, table)
	if err != nil {
		return false, err
	}
	row, err := w.find(s.ctx, index, b, i)
	if row != nil {
		changelog.ReadRow(out.Cols, row)
		out.EndRow(1)
	}
	return row != nil, err
}

// Settle checks the changes so far, and lets the rest of the statement see them. They still go if it fails.
func (s *Statement) Settle() error {
	for _, p := range slices.Concat(s.pending[0], s.pending[1]) {
		if err := p.to.record(s.ctx, change{p.rows, s.tx.statements}); err != nil {
			return err
		}
		if err := s.tx.checkMemory(0); err != nil {
			return err
		}
	}
	s.pending, s.bytes = [2][]pendingRows{}, 0
	s.tx.statements++
	return nil
}

// writesTo returns the transaction's writes to a stored table.
func (t *Tx) writesTo(ctx context.Context, id catalog.ID) (*tableWrites, error) {
	if w := t.written(id); w != nil {
		return w, w.refresh(ctx)
	}
	e := t.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.relations[id]
	switch {
	case r == nil:
		return nil, catalog.ErrRedefined
	case !r.stored:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot change %q, which a job fills", r.table.Layout().Relation.Name)
	case r.damage != nil:
		return nil, r.damage
	}
	w := newTableWrites(t, r)
	t.writes = append(t.writes, w)
	return w, nil
}

func (t *Tx) written(id catalog.ID) *tableWrites {
	if i := slices.IndexFunc(t.writes, func(w *tableWrites) bool { return w.id == id }); i >= 0 {
		return t.writes[i]
	}
	return nil
}

// claimCost is about what one claimed key takes.
const claimCost = 80

// checkMemory fails if the transaction's writes, with those that a statement is about to add, are past its limit.
func (t *Tx) checkMemory(pending int64) error {
	for _, w := range t.writes {
		if pending += w.bytes + claimCost*int64(len(w.held)); w.holds != nil {
			pending += claimCost * int64(w.holds.Len())
		}
	}
	if t.MemoryLimit == 0 || pending <= t.MemoryLimit {
		return nil
	}
	return query.OutOfMemory("the transaction's writes need", t.MemoryLimit).
		WithHint("Write in several transactions, or load the rows with a job. A superuser can raise max_query_memory.")
}
