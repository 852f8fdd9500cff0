package dyntable

import (
	"context"
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/claim"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// setKey makes w.key an index's ID and then the key that it gives row i of b, if it has one.
func (w *tableWrites) setKey(index *table.Keyer, b *changelog.Batch, i int) (has bool, err error) {
	w.key, has, err = index.Append(binary.LittleEndian.AppendUint32(w.key[:0], uint32(index.ID)), b, i)
	return has, err
}

// warm starts loading the places of a batch's claims, so that their cache misses overlap.
func (w *tableWrites) warm(b *changelog.Batch) {
	if len(w.keys) == 0 || !w.claims.Cold() {
		return
	}
	w.hashes = w.hashes[:0]
	for i := range b.Len() {
		if has, _ := w.setKey(&w.keys[0], b, i); has { // An error is met again.
			w.hashes = append(w.hashes, state.HashOf(w.key))
		}
	}
	w.claims.Warm(w.hashes)
}

// claimKey claims the k-th unique key of row i of b, if the row has that.
func (w *tableWrites) claimKey(ctx context.Context, k int, b *changelog.Batch, i int) (held claim.Claim, has bool, err error) {
	if has, err = w.setKey(&w.keys[k], b, i); has && err == nil {
		held, err = w.claims.Claim(ctx, w.key, w.tx.LockTimeout)
	}
	return held, has, err
}

// claimEqual claims a row that has no key. Nothing tells equal rows apart, so they are claimed
// together, and the claim counts those removed.
func (w *tableWrites) claimEqual(ctx context.Context, b *changelog.Batch, i int) (claim.Claim, error) {
	w.key = changelog.AppendRow(append(w.key[:0], 1, 0, 0, 0), b.Cols, i)
	return w.claims.Claim(ctx, w.key, w.tx.LockTimeout)
}

func (w *tableWrites) add(ctx context.Context, c change, i int) error {
	for k := range w.keys {
		index := &w.keys[k]
		held, has, err := w.claimKey(ctx, k, c.Batch, i)
		if err != nil {
			return err
		} else if !has {
			continue
		}
		taken := held.Row() > 0 || c.Weights[i] > 1
		if !taken && held.Row() == claim.Untouched {
			w.row, taken = w.table.Find(w.row[:0], index.ID, w.key[4:])
		}
		if taken {
			return index.Duplicate(w.layout.Relation, c.Batch, i)
		}
		w.claims.Put(held, claim.RowAt(len(w.changes)-1, i), int(c.statement))
	}
	return nil
}

func (w *tableWrites) remove(ctx context.Context, c change, i int) error {
	identified := false
	for k := range w.keys {
		held, has, err := w.claimKey(ctx, k, c.Batch, i)
		if err != nil {
			return err
		} else if !has {
			continue
		}
		if !identified && w.isGone(held, c.Batch, i) {
			return errStale
		}
		identified = true
		w.claims.Put(held, claim.Vacated, int(c.statement))
	}
	if identified {
		return nil
	}
	held, err := w.claimEqual(ctx, c.Batch, i)
	if err != nil || w.rechecking || !w.claims.Fresh(held) {
		return err
	}
	removed := int64(held.Row()) - c.Weights[i]
	w.claims.Put(held, claim.Row(removed), int(c.statement))
	if !w.mayBeStale() {
		return nil
	}
	if have := w.table.Copies(c.Batch, i, removed); have < removed && have+w.ownCopies(c.Batch, i, removed) < removed {
		return errStale
	}
	return nil
}

// lock takes the first claim that the removal of a row would.
func (w *tableWrites) lock(ctx context.Context, b *changelog.Batch, i int) error {
	for k := range w.keys {
		switch held, has, err := w.claimKey(ctx, k, b, i); {
		case err != nil:
			return err
		case has && w.isGone(held, b, i):
			return errStale
		case has:
			return nil
		}
	}
	held, err := w.claimEqual(ctx, b, i)
	if err != nil || !w.mayBeStale() || !w.claims.Fresh(held) {
		return err
	}
	if read := b.Weights[i]; w.table.Copies(b, i, read)+w.ownCopies(b, i, read) < read {
		return errStale
	}
	return nil
}

// isGone reports whether a commit has removed row i of b since it was read, given the claim on its key.
func (w *tableWrites) isGone(held claim.Claim, b *changelog.Batch, i int) bool {
	return w.mayBeStale() && held.Row() == claim.Untouched && w.table.Copies(b, i, 1) == 0
}

// mayBeStale reports whether rows that the statement has read, and now claimed, may have been removed in between.
func (w *tableWrites) mayBeStale() bool { return !w.rechecking && w.removedAt.Load() > w.tx.since }

// find claims a key, and returns its row as the transaction has it, or nil. The row is lent.
func (w *tableWrites) find(ctx context.Context, index catalog.ID, b *changelog.Batch, i int) ([]byte, error) {
	k := slices.IndexFunc(w.keys, func(key table.Keyer) bool { return key.ID == index })
	if k < 0 {
		return nil, catalog.ErrRedefined
	}
	if has, err := w.setKey(&w.keys[k], b, i); !has {
		return nil, err
	}
	w.tx.engine.claiming.Lock()
	defer w.tx.engine.claiming.Unlock()
	held, err := w.claims.Claim(ctx, w.key, w.tx.LockTimeout)
	found := false
	switch {
	case err != nil || held.Row() == claim.Vacated:
	case held.Row() == claim.Untouched:
		w.row, found = w.table.Find(w.row[:0], index, w.key[4:])
	default:
		c, row := held.Row().Place()
		w.row, found = changelog.AppendRow(w.row[:0], w.changes[c].Cols, row), true
	}
	if !found {
		return nil, err
	}
	return w.layout.Current(w.row), nil
}
