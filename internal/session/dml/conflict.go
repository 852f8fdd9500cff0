package dml

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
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
	update, where expr.Evaluator

	// existing and proposed hold one conflict, and pair is the two side by side.
	existing, proposed, pair *changelog.Batch
	// removed and added are the changes that one batch comes to.
	removed, added *changelog.Batch
	key            []byte
}

// arbiter is a unique index whose conflicts are handled.
type arbiter struct {
	index   catalog.ID
	columns []int
	// changed has the keys that the statement has added (true) or removed (false).
	// The engine does not find a statement's own changes.
	changed map[string]bool
}

func newResolver(w *writer, conflict *bind.Conflict) (r *resolver, err error) {
	table := w.bound.Table
	types := make([]changelog.Type, len(table.Columns))
	for i, c := range table.Columns {
		types[i] = c.Type
	}
	r = &resolver{
		writer:   w,
		existing: changelog.NewBatch(types), proposed: changelog.NewBatch(types),
		removed: changelog.NewBatch(types), added: changelog.NewBatch(types),
	}
	r.pair = &changelog.Batch{Cols: slices.Concat(r.existing.Cols, r.proposed.Cols), Weights: []int64{1}}
	for _, id := range conflict.Arbiters {
		a := arbiter{index: id, columns: table.Key, changed: map[string]bool{}}
		if at := slices.IndexFunc(table.Indexes, func(index catalog.Index) bool { return index.ID == id }); at >= 0 {
			a.columns = table.Indexes[at].Columns
		}
		r.arbiters = append(r.arbiters, a)
	}
	if r.update, err = compile(w.env, conflict.Update...); err != nil {
		return nil, err
	}
	r.where, err = compile(w.env, conflict.Where)
	return r, err
}

// resolve removes the rows that the proposed ones replace, and returns the rows
// to add, which are lent until the next call.
func (r *resolver) resolve(proposed *changelog.Batch) (*changelog.Batch, error) {
	// As in PostgreSQL, a proposed row must be valid even if it is not the one written.
	if err := r.check(proposed); err != nil {
		return nil, err
	}
	r.removed.Reset()
	r.added.Reset()
	for i, copies := range proposed.Weights {
		for range copies {
			if err := r.resolveRow(proposed, i); err != nil {
				return nil, err
			}
		}
	}
	if r.removed.Len() == 0 {
		return r.added, nil
	}
	return r.added, r.remove(r.removed)
}

func (r *resolver) resolveRow(b *changelog.Batch, i int) error {
	for _, a := range r.arbiters {
		if !r.setKey(a, b, i) {
			continue
		}
		switch added, changed := a.changed[string(r.key)]; {
		case added && r.update != nil:
			return errAffectedTwice
		case added:
			return nil
		case changed:
			continue
		}
		r.existing.Reset()
		found, err := r.statement.Find(r.bound.Table.ID, a.index, b, i, r.existing)
		switch {
		case err != nil || found && r.update == nil:
			return err
		case found:
			return r.replace(b, i)
		}
	}
	r.record(r.added, b, i)
	return nil
}

// replace updates the existing row, with which row i of b conflicts.
func (r *resolver) replace(b *changelog.Batch, i int) error {
	r.proposed.Reset()
	r.proposed.AppendFrom(b, i, 1)
	if r.where != nil {
		if verdict, err := eval(r.where, r.pair); err != nil || !verdict.Cols[0].IsTrue(0) {
			return err
		}
	}
	updated, err := eval(r.update, r.pair)
	if err != nil {
		return err
	}
	r.record(r.removed, r.existing, 0)
	r.record(r.added, updated, 0)
	return nil
}

// record puts row i of b into changes, which is r.added or r.removed.
func (r *resolver) record(changes, b *changelog.Batch, i int) {
	changes.AppendFrom(b, i, 1)
	for _, a := range r.arbiters {
		if r.setKey(a, b, i) {
			a.changed[string(r.key)] = changes == r.added
		}
	}
}

// setKey makes r.key the key of row i of b. A key with a NULL conflicts with
// nothing, and gives false.
func (r *resolver) setKey(a arbiter, b *changelog.Batch, i int) bool {
	r.key = r.key[:0]
	for _, c := range a.columns {
		if b.Cols[c].IsNull(i) {
			return false
		}
		r.key = changelog.AppendSortKey(r.key, b.Cols[c], i, false, false)
	}
	return true
}
