package dyntable

import (
	"errors"
	"maps"
	"slices"

	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// spoil notes that a change stopped half way through a stored table's rows in memory. Its
// checkpoint and log are whole. The caller holds e.mu.
func (e *Engine) spoil(r *relation, cause error) {
	failure := sqlerr.From(cause)
	damage := sqlerr.New(failure.Code, "table %q cannot be used for now: %w", r.table.Layout().Relation.Name, cause).
		WithDetail("What has been committed to it is durable.")
	switch {
	case errors.Is(cause, storage.ErrDisk):
		damage = damage.WithHint("Try again. The server is loading it anew.")
	case failure.Code == sqlerr.DataCorrupted:
		damage = damage.WithHint("%s", failure.Hint)
	default:
		damage = damage.WithHint("Restart the server.")
	}
	r.damage = damage
	e.config.Log.Error("cannot change a table", "error", damage)
}

// repairTables loads again those that an error of the disk has spoilt. Upkeep calls it, holding e.defining.
func (e *Engine) repairTables() {
	e.mu.Lock()
	spoilt := slices.DeleteFunc(slices.Collect(maps.Values(e.relations)), func(r *relation) bool { return !errors.Is(r.damage, storage.ErrDisk) })
	e.mu.Unlock()
	for _, r := range spoilt {
		definition := e.Catalog().Relations[r.id]
		if err := guard.Run(func() error { return e.reload(r, definition) }); err != nil {
			e.mu.Lock()
			e.spoil(r, err)
			e.mu.Unlock()
		} else {
			e.config.Log.Info("loaded a table anew", "table", definition.Name)
		}
	}
}

// reload gives a spoilt table the rows of its checkpoint and log, to which no commit adds meanwhile.
// Reads and transactions that began with the old rows fail.
func (e *Engine) reload(r *relation, definition *catalog.Relation) error {
	loaded := newRelation(definition)
	defer e.memory.report(&loaded.memory, 0)
	if err := e.openRelation(loaded, definition); err != nil {
		return err
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	r.space, r.cursor, r.unsaved, r.saved = loaded.space, loaded.cursor, loaded.unsaved, loaded.saved
	e.memory.report(&r.memory, r.space.Memory())
	e.mu.Lock()
	defer e.mu.Unlock()
	r.table, r.damage = loaded.table, nil
	return nil
}

// changeTable changes a table's definition or indexes, which a read error can stop half way.
func (e *Engine) changeTable(r *relation, change func(*table.Table) error) (refusal error) {
	e.mu.Lock()
	t, err := r.table, r.damage
	e.mu.Unlock()
	if err != nil {
		return err
	}
	if err = guard.Run(func() error {
		refusal = change(t)
		return nil
	}); err == nil {
		return refusal
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.stored {
		e.spoil(r, err)
	} else if r.owner.failure == nil {
		r.owner.abandon(err)
		r.owner.retryIfPassing()
	}
	return err
}

// obstacle returns why a transaction's writes cannot be committed to the table, if anything. The caller holds e.mu.
func (w *tableWrites) obstacle() error {
	if w.damage == nil && w.table != w.relation.table {
		return catalog.ErrRedefined
	}
	return w.damage
}
