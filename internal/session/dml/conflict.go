package dml

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

var errAffectedTwice = sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
	WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")

// resolver applies ON CONFLICT.
type resolver struct {
	*writer
	arbiters []arbiter
	// update is nil for DO NOTHING.
	update, where projector

	// existing has rows of the table that proposed ones conflict with.
	existing *changelog.Batch
	// written has the rows that one batch comes to, and replaced what each takes the place of, or NULLs.
	written, replaced *changelog.Batch
	key               []byte
}

// arbiter is a unique index whose conflicts are handled.
type arbiter struct {
	*table.Keyer
	// changed has the keys that the statement has added (true) or removed (false).
	// The engine does not find a statement's own changes.
	changed map[string]bool
}

func newResolver(w *writer, conflict *bind.Conflict) (r *resolver, err error) {
	types := typesOf(w.bound.Table)
	r = &resolver{
		writer:   w,
		existing: changelog.NewBatch(types), written: changelog.NewBatch(types), replaced: changelog.NewBatch(types),
	}
	for _, id := range conflict.Arbiters {
		orders := w.bound.Table.Orders()
		index := orders[slices.IndexFunc(orders, func(index catalog.Index) bool { return index.ID == id })]
		r.arbiters = append(r.arbiters, arbiter{&table.Keyer{Index: index}, map[string]bool{}})
	}
	for _, added := range []bool{false, true} { // The engine makes removals first.
		for _, change := range w.earlier {
			for i := 0; change.table == w.bound.Table.ID && change.added == added && i < change.rows.Len(); i++ {
				r.note(change.rows, i, added)
			}
		}
	}
	if r.update, err = w.project(conflict.Update); err != nil {
		return nil, err
	}
	r.where, err = w.project(conflict.Where)
	return r, err
}

// resolve writes what some proposed rows come to, and returns that as [bind.Insert.Returning] takes it. It is lent until the next call.
func (r *resolver) resolve(proposed *changelog.Batch) (*changelog.Batch, error) {
	// As in PostgreSQL, a proposed row must be valid even if it is not the one written.
	if err := r.check(proposed); err != nil {
		return nil, err
	}
	r.written.Reset()
	r.replaced.Reset()
	if r.update != nil {
		err := r.insertOrUpdate(singly(proposed))
		return beside(r.written, r.replaced), err
	}
	proposed = singly(proposed)
	for i := range proposed.Len() {
		r.existing.Reset()
		if found, err := r.conflicts(proposed, i); err != nil {
			return nil, err
		} else if !found {
			r.record(r.written, proposed, i, true)
		}
	}
	return r.written, r.add(r.written)
}

func (r *resolver) conflicts(b *changelog.Batch, i int) (found bool, err error) {
	for _, a := range r.arbiters {
		if !r.setKey(a, b, i) {
			continue
		}
		var changed bool
		if found, changed = a.changed[string(r.key)]; !changed {
			found, err = r.Find(r.bound.Table.ID, a.ID, b, i, r.existing)
		}
		if found || err != nil {
			break
		}
	}
	return found, err
}

// What a proposed row meets in the table, if not a row that it updates.
const (
	noConflict int32 = -1 - iota
	leftAlone
)

// updates finds the conflicts of some rows, and computes the updates. For each row it
// returns one of the two constants, or its place in both r.existing and updated.
func (r *resolver) updates(proposed *changelog.Batch) (outcomes []int32, updated *changelog.Batch, err error) {
	a := r.arbiters[0] // Any other has the same keys, and binding has put one with no predicate first.
	var conflicting []int32
	r.existing.Reset()
	outcomes = slices.Repeat([]int32{noConflict}, proposed.Len())
	for i := range outcomes {
		if !r.setKey(a, proposed, i) {
			continue
		}
		if found, err := r.Find(r.bound.Table.ID, a.ID, proposed, i, r.existing); err != nil {
			return nil, nil, err
		} else if found {
			outcomes[i], conflicting = leftAlone, append(conflicting, int32(i))
		}
	}
	if r.where != nil && conflicting != nil {
		kept, err := passing(r.where, beside(r.existing, pick(proposed, conflicting)))
		if err != nil {
			return nil, nil, err
		}
		for n, row := range kept {
			conflicting[n] = conflicting[row]
		}
		r.existing, conflicting = pick(r.existing, kept), conflicting[:len(kept)]
	}
	for n, i := range conflicting {
		outcomes[i] = int32(n)
	}
	if len(conflicting) > 0 {
		updated, err = r.update(beside(r.existing, pick(proposed, conflicting)))
	}
	return outcomes, updated, err
}

func (r *resolver) insertOrUpdate(proposed *changelog.Batch) error {
	outcomes, updated, err := r.updates(proposed)
	if err != nil {
		return err
	}
	var inserts, updates []int32
	for i, outcome := range outcomes {
		var added, changed bool
		if a := r.arbiters[0]; r.setKey(a, proposed, i) {
			added, changed = a.changed[string(r.key)]
		}
		switch at := int32(r.written.Len()); {
		case added:
			return errAffectedTwice
		case changed || outcome == noConflict:
			r.record(r.written, proposed, i, true)
			for _, v := range r.replaced.Cols {
				v.AppendNull()
			}
			r.replaced.EndRow(1)
			inserts = append(inserts, at)
		case outcome == leftAlone:
		case r.shared && r.touch(r.existing, int(outcome)) == 0:
			return errAffectedTwice
		default:
			r.record(r.replaced, r.existing, int(outcome), false)
			r.record(r.written, updated, int(outcome), true)
			updates = append(updates, at)
		}
	}
	switch {
	case updates == nil:
		return r.add(r.written)
	case inserts == nil:
		return r.replace(r.replaced, r.written)
	}
	if err := r.replace(pick(r.replaced, updates), pick(r.written, updates)); err != nil {
		return err
	}
	return r.add(pick(r.written, inserts))
}

// record puts row i of b into changes, and notes that its keys are added or removed.
func (r *resolver) record(changes, b *changelog.Batch, i int, added bool) {
	changes.AppendFrom(b, i, 1)
	r.note(b, i, added)
}

func (r *resolver) note(b *changelog.Batch, i int, added bool) {
	for _, a := range r.arbiters {
		if r.setKey(a, b, i) {
			a.changed[string(r.key)] = added
		}
	}
}

// setKey makes r.key the key of row i of b, or gives false if it conflicts with nothing.
// If the key cannot be computed, the engine says so when the row is written.
func (r *resolver) setKey(a arbiter, b *changelog.Batch, i int) (has bool) {
	r.key, has, _ = a.Append(r.key[:0], b, i)
	return has
}
