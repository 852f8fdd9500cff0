package table

import (
	"bytes"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Layout is one definition of a table. A stored row has a value for each column that the
// table had when it was written; those of computed columns are NULL.
type Layout struct {
	Relation *catalog.Relation
	Types    []changelog.Type
	// Key is what the rows are ordered by, if that is a key.
	Key []int

	order  order
	stored bool
	// shape says which columns there are; dropped says that some are gone.
	shape   []byte
	dropped bool
}

type order uint8

const (
	byKey order = iota
	byArrival
	byValue
)

// Retention is the option that makes a table drop its old rows.
var Retention = option.Duration("retention", "How long an append-only table or view keeps a row, from its arrival.")

// KeepsFor returns how long the table keeps a row, or 0 if none may be dropped.
func (l *Layout) KeepsFor() time.Duration {
	if l.Relation.Altered {
		return 0
	}
	return Retention.Get(l.Relation.Options)
}

func newLayout(r *catalog.Relation) *Layout {
	l := &Layout{Relation: r, stored: r.Kind == catalog.StoredTable, order: byValue}
	retained := Retention.IsSet(r.Options)
	switch {
	case r.Keyed && !retained:
		l.order, l.Key = byKey, r.Key
	case r.AppendOnly || l.stored:
		l.order = byArrival
	}
	for _, c := range r.Columns {
		l.Types = append(l.Types, c.Type)
		if l.shape = append(l.shape, 1); c.Dropped {
			l.shape[len(l.shape)-1], l.dropped = 0, true
		}
	}
	return l
}

var null = changelog.AppendNull(nil)

// missing returns the stored value of a column in rows from before it was added.
func (l *Layout) missing(column int) []byte {
	if c := &l.Relation.Columns[column]; c.Missing != nil && !c.Dropped {
		return c.Missing
	}
	return null
}

// Current returns a stored row as it would be written now. That is mostly the row itself.
func (l *Layout) Current(row []byte) []byte {
	columns := 0
	for rest := row; len(rest) > 0; columns++ {
		_, rest = changelog.SplitValue(rest)
	}
	if columns == len(l.Types) && !l.dropped {
		return row
	}
	var current []byte
	for c, column := range l.Relation.Columns {
		value := l.missing(c)
		if len(row) > 0 {
			if value, row = changelog.SplitValue(row); column.Dropped {
				value = null
			}
		}
		current = append(current, value...)
	}
	return current
}

func (l *Layout) decodeOne(stored []byte) *changelog.Batch {
	return l.decodeInto(changelog.NewBatch(l.Types), stored)
}

func (l *Layout) decodeInto(b *changelog.Batch, stored []byte) *changelog.Batch {
	b.Reset()
	changelog.ReadRow(b.Cols, l.Current(stored))
	b.EndRow(1)
	return b
}

// Select returns some columns of a batch of changes, which may be from before some were added.
// The result shares b's memory.
func (l *Layout) Select(b *changelog.Batch, columns []int) *changelog.Batch {
	selected := &changelog.Batch{Weights: b.Weights, Marks: b.Marks}
	vectors := make([]changelog.Vector, len(columns))
	for i, c := range columns {
		v := &vectors[i]
		v.Type, selected.Cols = l.Types[c], append(selected.Cols, v)
		if c < len(b.Cols) {
			v.Words, v.Nulls = b.Cols[c].Words, b.Cols[c].Nulls
			v.Share(b.Cols[c].Data)
			continue
		}
		for range b.Weights {
			v.ReadValue(l.missing(c))
		}
	}
	return selected
}

// HasNull reports whether row i has a NULL in any of some columns. Such a key repeats no other.
func HasNull(b *changelog.Batch, columns []int, i int) bool {
	return slices.ContainsFunc(columns, func(c int) bool { return b.Cols[c].IsNull(i) })
}

// Redefine takes on a new definition, building and dropping indexes to match. If a unique index cannot
// be built, the table is left as it was. Nothing else uses the table meanwhile, so see [Table.Prepare].
func (t *Table) Redefine(relation *catalog.Relation) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, notes := t.layout, t.set(notesSet)
	t.layout = newLayout(relation)
	if before != nil && before.order != t.layout.order {
		t.layout = before
		return sqlerr.Unsupported("changing the key or the order of the rows of %q", relation.Name).
			WithHint("Create a new table with the definition that you want, and copy the rows.")
	}
	for _, index := range relation.Indexes {
		if t.isBuilt(index) {
			continue
		}
		// A table that is being loaded may hold duplicates that its log goes on to remove.
		if err := t.finishBuild(t.buildOf(index, before != nil)); err != nil {
			t.layout = before
			t.dropIndexesBut(before.Relation.Indexes)
			return err
		}
	}
	t.dropIndexesBut(relation.Indexes)
	shape, located := notes.Get(locatorSet)
	if t.located = located && bytes.Equal(shape, t.layout.shape); located && !t.located {
		notes.Delete(locatorSet)
		t.set(locatorSet).Clear()
	}
	return nil
}

// Reset empties a view that nothing else uses yet, and gives it any other definition. Its status stays.
func (t *Table) Reset(relation *catalog.Relation) error {
	for _, name := range [][]byte{rowsSet, locatorSet, arrivalsSet} {
		t.set(name).Clear()
	}
	t.dropIndexesBut(nil)
	t.set(notesSet).Delete(locatorSet)
	t.layout, t.greatest = nil, nil
	return t.Redefine(relation)
}
