package dyntable

import (
	"context"

	"streamsql/changelog"
	"streamsql/dyntable/query"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// Read runs a one-off query as [query.Query.Run] does, over what the transaction sees.
func (t *Tx) Read(ctx context.Context, q query.Query, emit func(*changelog.Batch) error) error {
	return t.read(ctx, q, t.frozen, emit)
}

// read takes a snapshot of its own if at is nil.
func (t *Tx) read(ctx context.Context, q query.Query, at *snapshot, emit func(*changelog.Batch) error) error {
	return guard.Run(func() error {
		e := t.engine
		db := query.Database{Catalog: e.Catalog(), Outside: &e.outside, Workers: e.config.Workers, Memory: e.config.Memory}
		ids := q.Plan.AppendReads(nil)
		if at == nil && len(ids) > 0 {
			at = e.snapshotOf(ids)
			defer e.release(at)
		}
		if at != nil {
			db.Snapshot, db.Epoch = at, at.epoch
		}
		for _, id := range ids {
			w := t.written(id)
			if w == nil || len(w.changes) == 0 {
				continue
			}
			if err := w.refresh(ctx); err != nil {
				return err
			}
			if db.Overlays == nil {
				db.Overlays = map[catalog.ID]*table.Overlay{}
			}
			o := w.current()
			db.Overlays[id] = o.Overlay
			o.readers++
			defer func() { o.readers-- }()
		}
		return q.Run(ctx, db, emit)
	})
}

// overlay is a transaction's changes to a table, as its own reads see them.
type overlay struct {
	*table.Overlay
	// applied is how many changes it has. While it has readers it gets no more.
	applied, readers int
}

// current returns the overlay of all statements that have finished.
func (w *tableWrites) current() *overlay {
	finished := len(w.changes)
	for finished > 0 && w.changes[finished-1].statement == w.tx.statements {
		finished--
	}
	o := w.overlay
	if o == nil || o.readers > 0 && o.applied < finished {
		empty, err := table.NewOverlay(w.layout.Relation)
		if err != nil {
			panic(guard.Abort{Err: err})
		}
		o = &overlay{Overlay: empty}
		w.overlay = o
	}
	for ; o.applied < finished; o.applied++ {
		o.Apply(w.changes[o.applied].Batch)
	}
	return o
}

// ownCopies returns how many copies of row i of b the transaction has added, counting up to most.
func (w *tableWrites) ownCopies(b *changelog.Batch, i int, most int64) int64 {
	if len(w.changes) == 0 || w.changes[0].statement == w.tx.statements {
		return 0
	}
	return w.current().Added.Copies(b, i, most)
}
