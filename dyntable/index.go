package dyntable

import (
	"context"
	"runtime"
	"slices"

	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// buildIndexes builds the new indexes of the tables that stay, a slice at a time, while commits and reads go on.
func (d *definition) buildIndexes(ctx context.Context) error {
	e := d.engine
	for r := range d.redefined {
		definition := d.after.Relations[r.id]
		if !slices.ContainsFunc(definition.Indexes, func(index catalog.Index) bool { return d.isNew(r, index) }) {
			continue
		}
		d.indexed = append(d.indexed, r)
		for more := true; more; runtime.Gosched() {
			if err := e.stopped(); err != nil {
				return err
			} else if err := ctx.Err(); err != nil {
				return err
			}
			if err := e.changeIndexes(r, func(t *table.Table) (err error) {
				more, err = t.Prepare(definition)
				return err
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *definition) isNew(r *relation, index catalog.Index) bool {
	return !slices.ContainsFunc(d.before.Relations[r.id].Indexes, func(old catalog.Index) bool { return old.ID == index.ID })
}

// abandonIndexes drops what buildIndexes has built for a change that has failed.
func (d *definition) abandonIndexes() {
	for _, r := range d.indexed {
		_ = d.engine.changeIndexes(r, func(t *table.Table) error { // A table that fails is loaded anew, which drops them too.
			t.Abandon()
			return nil
		})
	}
}

// changeIndexes is [Engine.changeTable] between two commits. It counts the memory that the change takes.
func (e *Engine) changeIndexes(r *relation, change func(*table.Table) error) error {
	if !r.stored {
		return e.changeTable(r, change)
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	defer e.reportTable(r)
	r.unsaved++
	return e.changeTable(r, change)
}
