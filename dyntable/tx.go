package dyntable

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"streamsql/dyntable/claim"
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
	// statements counts those that have written.
	statements Savepoint
	// since is an epoch that the reads of the present attempt are at or after.
	since uint64
	// marks are stored with the writes.
	marks  []progressMark
	holder claim.Holder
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
	t.engine.claiming.Release(&t.holder)
	t.frozen, t.writes, t.marks = nil, nil, nil
}

// Await waits for a channel that another transaction is to close, as for a row: it can time out, or be a deadlock.
func (t *Tx) Await(ctx context.Context, other *Tx, done <-chan struct{}) error {
	t.engine.claiming.Lock()
	defer t.engine.claiming.Unlock()
	return t.engine.claiming.Await(ctx, &t.holder, &other.holder, done, t.LockTimeout)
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

// checkMemory fails if the transaction's writes, with those that a statement is about to add, are past its limit.
func (t *Tx) checkMemory(pending int64) error {
	for _, w := range t.writes {
		pending += w.bytes + w.claims.Memory()
	}
	if t.MemoryLimit == 0 || pending <= t.MemoryLimit {
		return nil
	}
	return query.OutOfMemory("the transaction's writes need", t.MemoryLimit).
		WithHint("Write in several transactions, or load the rows with a job. A superuser can raise max_query_memory.")
}
