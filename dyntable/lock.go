package dyntable

import (
	"context"

	"streamsql/changelog"
	"streamsql/internal/catalog"
)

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

// lock takes the first claim that the removal of a row would.
func (w *tableWrites) lock(ctx context.Context, b *changelog.Batch, i int) error {
	for k := range w.keys {
		if has, err := w.setKey(&w.keys[k], b, i); err != nil {
			return err
		} else if has {
			_, held, err := w.claim(ctx, w.key)
			if err == nil && w.mayBeStale() && held.row() == untouched && w.table.Copies(b, i, 1) == 0 {
				return errStale
			}
			return err
		}
	}
	_, held, err := w.claimEqual(ctx, b, i)
	if err != nil || !w.mayBeStale() || held.attempt() != w.tx.attempts {
		return err
	}
	if read := b.Weights[i]; w.table.Copies(b, i, read)+w.ownCopies(b, i, read) < read {
		return errStale
	}
	return nil
}
