package dyntable

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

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
		t.holder.NextAttempt()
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

// Lock keeps other transactions from changing rows that the statement has read from a stored table,
// until this one ends. The batch is as for [Statement.Change]. As with a removal, the statement
// is run again if a concurrent commit has changed one of them.
func (s *Statement) Lock(id catalog.ID, b *changelog.Batch) error {
	w, err := s.tx.writesTo(s.ctx, id)
	if err != nil || w.layout.Relation.AppendOnly {
		return err
	}
	rows := w.copyRows(b, changelog.Sequence(nil, b.Len()))
	w.tx.engine.claiming.Lock()
	defer w.tx.engine.claiming.Unlock()
	for i := range rows.Len() {
		if err := w.lock(s.ctx, rows, i); err != nil {
			return err
		}
	}
	return s.tx.checkMemory(0)
}
