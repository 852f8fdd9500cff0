package dyntable

import (
	"context"
	"slices"

	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// snapshot is some relations at one epoch. They keep the versions that it needs until it is released.
type snapshot struct {
	engine *Engine
	epoch  uint64
	pins   []pin
}

type pin struct {
	*relation
	// pinned is the relation's table when the snapshot was taken, and err is why it cannot be read.
	pinned *table.Table
	err    error
}

// snapshot pins the newest epoch. The caller holds e.mu.
func (e *Engine) snapshot(relations []*relation, urgent bool) *snapshot {
	s := &snapshot{engine: e, epoch: e.visible, pins: make([]pin, len(relations))}
	for i, r := range relations {
		r.pins, s.pins[i] = append(r.pins, s.epoch), pin{relation: r, pinned: r.table, err: r.unfilled}
		if j := r.owner; j != nil && j.failure != nil && !j.Overrun {
			s.pins[i].err = j.failure
		} else if j != nil {
			s.pins[i].err = j.demand(cut{e.present(), urgent})
		}
	}
	return s
}

// snapshotOf pins those of some relations whose rows the engine holds.
func (e *Engine) snapshotOf(ids []catalog.ID) *snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	relations := make([]*relation, 0, len(ids))
	for _, id := range ids {
		if r := e.relations[id]; r != nil {
			relations = append(relations, r)
		}
	}
	return e.snapshot(relations, true)
}

// table returns a relation's table, once that has all changes up to the snapshot's epoch.
func (s *snapshot) table(ctx context.Context, id catalog.ID) (*table.Table, error) {
	i := slices.IndexFunc(s.pins, func(p pin) bool { return p.id == id })
	if i < 0 {
		return nil, catalog.ErrRedefined
	}
	e, p := s.engine, s.pins[i]
	e.mu.Lock()
	defer e.mu.Unlock()
	err := p.err
	if err == nil && p.owner != nil {
		err = p.owner.reach(ctx, s.epoch)
	}
	for err == nil && p.applying != 0 && p.applying <= s.epoch {
		err = e.wait(ctx, &p.applied)
	}
	switch {
	case err != nil:
		return nil, err
	case p.table != p.pinned || p.owner != nil && p.owner.gap.has(s.epoch):
		return nil, catalog.ErrRedefined
	}
	return p.table, p.damage
}

// Readable returns the rows of a stored table or view, unless one of them cannot be computed.
func (s *snapshot) Readable(ctx context.Context, c *catalog.Catalog, definition *catalog.Relation) (*table.Table, error) {
	t, err := s.table(ctx, definition.ID)
	if err != nil || definition.Kind != catalog.MaterializedView {
		return t, err
	}
	status, err := t.Status(s.epoch, 1)
	if len(status.Errors) > 0 && !skipsErrors(c, definition.ID) {
		return nil, status.Errors[0].Err.WithDetail("A row of the materialized view %q cannot be computed.", definition.Name).
			WithHint("Change or delete the row that causes it, or pass over such rows with ALTER JOB %s SET (on_error = 'skip').", definition.Name)
	}
	return t, err
}

// release unpins the epoch. The caller holds e.mu.
func (s *snapshot) release() {
	for _, p := range s.pins {
		i := slices.Index(p.pins, s.epoch)
		p.pins = slices.Delete(p.pins, i, i+1)
	}
	s.pins = nil
}

func (e *Engine) release(s *snapshot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.release()
}
