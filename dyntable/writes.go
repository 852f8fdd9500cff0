package dyntable

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// tableWrites is what one transaction has done to one stored table.
type tableWrites struct {
	*relation
	tx *Tx
	// table is the relation's, as the transaction found it.
	table *table.Table
	// layout is the definition that the changes have been checked against, and keys are its unique keys.
	layout  *table.Layout
	keys    []table.Keyer
	changes []change
	// bytes is the size of the changes.
	bytes int64
	// held are the claims, and undo the earlier values of those that the changes have set.
	held []state.ID
	undo []undone
	// holds are the keys that foreign keys have made it keep or give up. They are under e.claiming.
	holds *state.Map
	// overlay is the changes as reads see them. It is built when needed.
	overlay *overlay
	// rechecking is set from when the changes are checked anew until they have all passed.
	rechecking bool

	key, row []byte
	hashes   []state.Hash
}

// change is rows that are all added or all removed.
type change struct {
	*changelog.Batch
	statement Savepoint
}

type undone struct {
	id        state.ID
	statement int32
	row       ownRow
}

func newTableWrites(t *Tx, r *relation) *tableWrites {
	w := &tableWrites{relation: r, tx: t, table: r.table, layout: r.table.Layout()}
	w.keys = uniqueKeys(w.layout.Relation)
	return w
}

// uniqueKeys returns the unique indexes, after the primary key as one with the ID 0.
func uniqueKeys(r *catalog.Relation) (keys []table.Keyer) {
	if r.Keyed {
		keys = append(keys, table.Keyer{Index: catalog.Index{Name: r.KeyName, Columns: r.Key}})
	}
	for _, index := range r.Indexes {
		if index.Unique {
			keys = append(keys, table.Keyer{Index: index})
		}
	}
	return keys
}

var errRulesChanged = errors.New("a table's constraints have changed")

// outdated reports whether the table has gained or lost a column, a NOT NULL or a unique index.
func (w *tableWrites) outdated() bool {
	was, is := w.layout.Relation, w.table.Layout().Relation
	sameKey := func(a, b table.Keyer) bool { return a.ID == b.ID }
	sameColumn := func(a, b catalog.Column) bool { return a.NotNull == b.NotNull && a.Dropped == b.Dropped }
	return w.rechecking ||
		was != is && (!slices.EqualFunc(w.keys, uniqueKeys(is), sameKey) || !slices.EqualFunc(was.Columns, is.Columns, sameColumn))
}

// refresh checks the changes again if the table is outdated.
func (w *tableWrites) refresh(ctx context.Context) error {
	if !w.outdated() {
		return nil
	}
	changes, bytes := slices.Clone(w.changes), w.bytes
	w.truncate(0)
	w.layout, w.rechecking = w.table.Layout(), true
	w.keys = uniqueKeys(w.layout.Relation)
	for _, c := range changes {
		c.Batch = w.copyRows(w.layout.Select(c.Batch, allColumns(w.layout)), changelog.Sequence(nil, c.Len()))
		if err := w.record(ctx, c); err != nil {
			w.truncate(0)
			w.changes, w.bytes = changes, bytes
			return err
		}
	}
	w.rechecking = false
	return nil
}

func allColumns(layout *table.Layout) []int { return leading(len(layout.Types)) }

// leading returns the first n positions.
func leading(n int) []int {
	all := make([]int, n)
	for c := range all {
		all[c] = c
	}
	return all
}

// copyRows returns some rows of b as the table stores them.
func (w *tableWrites) copyRows(b *changelog.Batch, rows []int32) *changelog.Batch {
	copied := changelog.NewBatch(w.layout.Types[:len(b.Cols)])
	for c, v := range copied.Cols {
		switch column := &w.layout.Relation.Columns[c]; {
		case column.Dropped || column.Computed != nil:
			for range rows {
				v.AppendNull()
			}
		default:
			v.AppendRows(b.Cols[c], rows)
		}
	}
	copied.GatherWeights(b, rows)
	copied.Marks = nil
	return copied
}

// truncate undoes the changes from a savepoint on.
func (w *tableWrites) truncate(s Savepoint) {
	if keep := slices.IndexFunc(w.changes, func(c change) bool { return c.statement >= s }); keep >= 0 {
		for _, c := range w.changes[keep:] {
			w.bytes -= int64(c.Size())
		}
		w.changes, w.overlay = slices.Delete(w.changes, keep, len(w.changes)), nil
	}
	w.tx.engine.claiming.Lock()
	defer w.tx.engine.claiming.Unlock()
	for n := len(w.undo); n > 0 && Savepoint(w.undo[n-1].statement) >= s; n-- {
		claim(w.claims.Value(w.undo[n-1].id)).setRow(w.undo[n-1].row)
		w.undo = w.undo[:n-1]
	}
}

// record checks a change, claims what it touches, and adds it.
func (w *tableWrites) record(ctx context.Context, c change) error {
	adds := c.Weights[0] > 0
	if err := w.checkValues(c.Batch, adds); err != nil {
		return err
	}
	w.changes, w.bytes = append(w.changes, c), w.bytes+int64(c.Size())
	if adds && len(w.keys) == 0 {
		return nil
	}
	w.tx.engine.claiming.Lock()
	defer w.tx.engine.claiming.Unlock()
	w.warm(c.Batch)
	w.held, w.undo = doubled(w.held, c.Len()), doubled(w.undo, c.Len())
	step := w.remove
	if adds {
		step = w.add
	}
	for i := range c.Len() {
		if err := step(ctx, c, i); err != nil {
			return err
		}
	}
	return nil
}

// doubled makes room for n more. Append grows a large slice by a quarter, and so copies each element four times.
func doubled[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

func (w *tableWrites) checkValues(b *changelog.Batch, adds bool) error {
	r := w.layout.Relation
	if !adds {
		if r.AppendOnly {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change or delete rows of %q, which is append-only", r.Name)
		}
		return nil
	}
	setIngestionTime(r, b, time.Now().UnixMicro())
	for c, v := range b.Cols {
		column := &r.Columns[c]
		timed := r.Watermark != nil && r.Watermark.Column == c
		if len(v.Nulls) == 0 || column.Dropped || column.Computed != nil || !column.NotNull && !timed {
			continue
		}
		for i := range b.Len() {
			if !v.IsNull(i) {
				continue
			}
			err := sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", column.Name, r.Name).
				WithDetail("Failing row contains %s.", pgtext.Listed(r.Stored(b.Cols), i, time.UTC))
			if timed {
				err = err.WithHint("The column is the table's event time.")
			}
			return err
		}
	}
	return nil
}

// setKey makes w.key an index's ID and then the key that it gives row i of b, if it has one.
func (w *tableWrites) setKey(index *table.Keyer, b *changelog.Batch, i int) (has bool, err error) {
	w.key, has, err = index.Append(binary.LittleEndian.AppendUint32(w.key[:0], uint32(index.ID)), b, i)
	return has, err
}

// warm starts loading the places of a batch's claims, so that their cache misses overlap.
func (w *tableWrites) warm(b *changelog.Batch) {
	if len(w.keys) == 0 || w.claims.Len() < 10_000 {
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

// claimEqual claims a row that has no key. Nothing tells equal rows apart, so they are claimed
// together, and the claim counts those removed.
func (w *tableWrites) claimEqual(ctx context.Context, b *changelog.Batch, i int) (state.ID, claim, error) {
	w.key = changelog.AppendRow(append(w.key[:0], 1, 0, 0, 0), b.Cols, i)
	return w.claim(ctx, w.key)
}

func (w *tableWrites) set(id state.ID, held claim, c change, row ownRow) {
	w.undo = append(w.undo, undone{id, int32(c.statement), held.row()})
	held.setRow(row)
}

func (w *tableWrites) add(ctx context.Context, c change, i int) error {
	for k := range w.keys {
		index := &w.keys[k]
		if has, err := w.setKey(index, c.Batch, i); err != nil {
			return err
		} else if !has {
			continue
		}
		id, held, err := w.claim(ctx, w.key)
		if err != nil {
			return err
		}
		taken := held.row() > 0 || c.Weights[i] > 1
		if !taken && held.row() == untouched {
			w.row, taken = w.table.Find(w.row[:0], index.ID, w.key[4:])
		}
		if taken {
			return index.Duplicate(w.layout.Relation, c.Batch, i)
		}
		w.set(id, held, c, ownRowAt(len(w.changes)-1, i))
	}
	return nil
}

func (w *tableWrites) remove(ctx context.Context, c change, i int) error {
	identified := false
	for k := range w.keys {
		index := &w.keys[k]
		if has, err := w.setKey(index, c.Batch, i); err != nil {
			return err
		} else if !has {
			continue
		}
		id, held, err := w.claim(ctx, w.key)
		if err != nil {
			return err
		}
		if !identified && w.mayBeStale() && held.row() == untouched && w.table.Copies(c.Batch, i, 1) == 0 {
			return errStale
		}
		identified = true
		w.set(id, held, c, vacated)
	}
	if identified {
		return nil
	}
	id, held, err := w.claimEqual(ctx, c.Batch, i)
	if err != nil || w.rechecking || held.attempt() != w.tx.attempts {
		return err
	}
	removed := int64(held.row()) - c.Weights[i]
	w.set(id, held, c, ownRow(removed))
	if !w.mayBeStale() {
		return nil
	}
	if have := w.table.Copies(c.Batch, i, removed); have < removed && have+w.ownCopies(c.Batch, i, removed) < removed {
		return errStale
	}
	return nil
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
	_, held, err := w.claim(ctx, w.key)
	found := false
	switch {
	case err != nil || held.row() == vacated:
	case held.row() == untouched:
		w.row, found = w.table.Find(w.row[:0], index, w.key[4:])
	default:
		c, row := held.row().place()
		w.row, found = changelog.AppendRow(w.row[:0], w.changes[c].Cols, row), true
	}
	if !found {
		return nil, err
	}
	return w.layout.Current(w.row), nil
}
