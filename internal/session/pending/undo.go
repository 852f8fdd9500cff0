package pending

import (
	"encoding/json"
	"maps"
	"slices"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// Plans has the plan that each replaced job had.
type Plans = map[catalog.ID]*plan.Plan

// Record notes in draft what the overlay has altered, in place of the session's earlier note, so that [Recover] can undo it.
func (o Overlay) Record(session uint64, replaced Plans, draft *catalog.Catalog) (err error) {
	undo := catalog.Undo{Relations: existing(o.undo.relations), Jobs: existing(o.undo.jobs), Secrets: existing(o.undo.secrets)}
	if Forget(session, draft); len(undo.Relations)+len(undo.Jobs)+len(undo.Secrets) == 0 {
		return nil
	}
	undo.Plans, err = json.Marshal(replaced)
	draft.Undo[session] = undo
	markAltered(draft, undo, true)
	return err
}

func existing[T any](objects map[catalog.ID]*T) map[catalog.ID]*T {
	kept := maps.Clone(objects)
	maps.DeleteFunc(kept, func(_ catalog.ID, object *T) bool { return object == nil })
	return kept
}

// Forget removes a session's note, so that what it has altered stays as draft has it.
func Forget(session uint64, draft *catalog.Catalog) {
	markAltered(draft, draft.Undo[session], false)
	delete(draft.Undo, session)
}

func markAltered(draft *catalog.Catalog, undo catalog.Undo, altered bool) {
	for id := range undo.Relations {
		if r := draft.Relations[id]; r != nil && r.Altered != altered {
			draft.Relations[id] = new(*r)
			draft.Relations[id].Altered = altered
		}
	}
}

// Recover undoes what a session of an earlier run had altered, and returns the plans that it had replaced.
func Recover(session uint64, draft *catalog.Catalog) (replaced Plans, _ error) {
	undo := draft.Undo[session]
	delete(draft.Undo, session)
	altered := Overlay{undo: Changes{
		relations: stillIn(draft.Relations, undo.Relations), jobs: stillIn(draft.Jobs, undo.Jobs), secrets: stillIn(draft.Secrets, undo.Secrets),
	}}
	altered.RollBack(Overlay{}, draft)
	err := json.Unmarshal(undo.Plans, &replaced)
	return replaced, err
}

// stillIn leaves out the values whose objects are gone, as temporary ones are.
func stillIn[T any](objects, values map[catalog.ID]*T) map[catalog.ID]*T {
	kept := maps.Clone(values)
	maps.DeleteFunc(kept, func(id catalog.ID, _ *T) bool { return objects[id] == nil })
	return kept
}

// Loosened returns the stored tables in which changes to a catalog allow a write that could not be kept if they were undone.
// Those lose a column or a constraint, or are referred to by a foreign key that goes.
func (c Changes) Loosened(before *catalog.Catalog) (tables []catalog.ID) {
	for id, is := range c.relations {
		was := before.Relations[id]
		if is == nil || was == nil || was.Kind != catalog.StoredTable {
			continue
		}
		loosened := slices.ContainsFunc(was.Checks, func(old catalog.Check) bool {
			return !slices.ContainsFunc(is.Checks, func(check catalog.Check) bool { return check.ID == old.ID && check.Name == old.Name })
		}) || slices.ContainsFunc(was.Indexes, func(old catalog.Index) bool {
			return old.Unique && !slices.ContainsFunc(is.Indexes, func(index catalog.Index) bool { return index.ID == old.ID })
		})
		for position, old := range was.Columns {
			column := is.Columns[position]
			loosened = loosened || column.Dropped != old.Dropped || old.NotNull && !column.NotNull || !column.Type.Equal(old.Type)
		}
		for _, old := range before.LinksFrom(was) {
			if !slices.ContainsFunc(is.ForeignKeys, func(key catalog.ForeignKey) bool { return key.ID == old.ID && !key.NotEnforced }) {
				loosened, tables = true, append(tables, old.Table)
			}
		}
		if loosened {
			tables = append(tables, id)
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
