package dyntable

import (
	"context"
	"errors"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/claim"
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
	bytes  int64
	claims claim.Set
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

func newTableWrites(t *Tx, r *relation) *tableWrites {
	w := &tableWrites{relation: r, tx: t, table: r.table, layout: r.table.Layout()}
	w.keys = uniqueKeys(w.layout.Relation)
	w.claims.Init(&t.engine.claiming, &t.holder, &r.claimed)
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

func allColumns(layout *table.Layout) []int { return changelog.Positions(len(layout.Types)) }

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
	w.claims.Undo(int(s))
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
	w.claims.Grow(c.Len())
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
