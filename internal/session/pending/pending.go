// Package pending keeps the definitions that open transactions have changed.
//
// The engine knows one catalog, and a transaction needs its new tables to exist
// there before it commits. So each transaction has an [Overlay], which holds its
// own versions of objects and gives the engine interim ones:
//
//   - A new relation or job lives in [catalog.PendingSchema] until COMMIT. No other
//     session finds it, and after a crash it is dropped.
//   - A dropped or renamed object stays as it was until COMMIT, and so does a
//     replaced view or an altered sequence. Schemas, functions, roles and grants never reach the engine before then.
//   - Any other change to a table, job or secret, such as a new column, takes effect at
//     once. ROLLBACK undoes it, and so does [Recover] after a crash.
//
// [Claims] keeps other sessions from redefining the same objects meanwhile.
package pending

import (
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Changes is a difference between two catalogs. A nil object, or a schema with
// the ID 0, is one that does not exist. Changes are never modified once made.
type Changes struct {
	schemas   map[string]catalog.ID
	relations map[catalog.ID]*catalog.Relation
	jobs      map[catalog.ID]*catalog.Job
	functions map[catalog.ID]*catalog.Function
	secrets   map[catalog.ID]*catalog.Secret
	roles     map[catalog.ID]*catalog.Role
	access    map[catalog.ID]*catalog.Access
}

// Diff returns the changes that make after of before.
func Diff(before, after *catalog.Catalog) Changes {
	return Changes{
		diff(before.Schemas, after.Schemas), diff(before.Relations, after.Relations),
		diff(before.Jobs, after.Jobs), diff(before.Functions, after.Functions),
		diff(before.Secrets, after.Secrets), diff(before.Roles, after.Roles), diff(before.Access, after.Access),
	}
}

// Empty reports whether nothing is changed.
func (c Changes) Empty() bool {
	return len(c.schemas)+len(c.relations)+len(c.jobs)+len(c.functions)+len(c.secrets)+len(c.roles)+len(c.access) == 0
}

// Apply makes the changes in draft.
func (c Changes) Apply(draft *catalog.Catalog) {
	apply(draft.Schemas, c.schemas)
	apply(draft.Relations, c.relations)
	apply(draft.Jobs, c.jobs)
	apply(draft.Functions, c.functions)
	apply(draft.Secrets, c.secrets)
	apply(draft.Roles, c.roles)
	apply(draft.Access, c.access)
}

// then returns the changes of c followed by those of next.
func (c Changes) then(next Changes) Changes {
	return Changes{
		merge(c.schemas, next.schemas), merge(c.relations, next.relations),
		merge(c.jobs, next.jobs), merge(c.functions, next.functions),
		merge(c.secrets, next.secrets), merge(c.roles, next.roles), merge(c.access, next.access),
	}
}

func diff[K, V comparable](before, after map[K]V) map[K]V {
	var absent V
	changes := map[K]V{}
	for key, value := range after {
		if before[key] != value {
			changes[key] = value
		}
	}
	for key := range before {
		if after[key] == absent {
			changes[key] = absent
		}
	}
	return changes
}

func apply[K, V comparable](objects, changes map[K]V) {
	var absent V
	for key, value := range changes {
		if value == absent {
			delete(objects, key)
		} else {
			objects[key] = value
		}
	}
}

func merge[K, V comparable](first, second map[K]V) map[K]V {
	merged := make(map[K]V, len(first)+len(second))
	maps.Copy(merged, first)
	maps.Copy(merged, second)
	return merged
}

// Overlay is one transaction's changes to the catalog. The zero Overlay has
// none, and a copy is a savepoint.
type Overlay struct {
	own Changes
	// undo gives the engine's catalog the relations and jobs that it had before.
	undo Changes
	// stages counts the calls of Stage that led to it.
	stages int
}

// Empty reports whether the transaction has changed no definition.
func (o Overlay) Empty() bool { return o.stages == 0 }

// Is reports whether nothing has been staged since saved was copied.
func (o Overlay) Is(saved Overlay) bool { return o.stages == saved.stages }

// View returns a new catalog that is base as the transaction sees it.
func (o Overlay) View(base *catalog.Catalog) *catalog.Catalog {
	view := base.Clone()
	o.own.Apply(view)
	return view
}

// Stage returns the overlay with further changes, whose interim form it puts
// into draft, the engine's next catalog.
func (o Overlay) Stage(changes Changes, draft *catalog.Catalog) Overlay {
	undo := Changes{relations: map[catalog.ID]*catalog.Relation{}, jobs: map[catalog.ID]*catalog.Job{}, secrets: map[catalog.ID]*catalog.Secret{}}
	for id, r := range changes.relations {
		old := draft.Relations[id]
		if r == nil || old != nil && (r.Kind == catalog.View || r.Kind == catalog.SequenceKind) {
			continue
		}
		interim := *r
		interim.Schema = catalog.PendingSchema
		if old != nil {
			interim.Schema, interim.Name, interim.ForeignKeys = old.Schema, old.Name, keepParents(r, old)
		}
		undo.relations[id], draft.Relations[id] = old, &interim
	}
	for id, job := range changes.jobs {
		if job == nil {
			continue
		}
		old, interim := draft.Jobs[id], *job
		interim.Schema = catalog.PendingSchema
		if old != nil {
			interim.Schema, interim.Name = old.Schema, old.Name
		}
		undo.jobs[id], draft.Jobs[id] = old, &interim
	}
	for id, secret := range changes.secrets {
		if secret != nil {
			old, interim := draft.Secrets[id], *secret
			interim.Uncommitted = old == nil || old.Uncommitted
			undo.secrets[id], draft.Secrets[id] = old, &interim
		}
	}
	return Overlay{own: o.own.then(changes), undo: undo.then(o.undo), stages: o.stages + 1}
}

// keepParents returns r's foreign keys with the parents that they had in old. Until COMMIT, a rewritten table is empty for others.
func keepParents(r, old *catalog.Relation) []catalog.ForeignKey {
	keys := slices.Clone(r.ForeignKeys)
	for _, was := range old.ForeignKeys {
		if i := slices.IndexFunc(keys, func(key catalog.ForeignKey) bool { return key.ID == was.ID }); i >= 0 {
			keys[i].Table = was.Table
		}
	}
	return keys
}

// RollBack takes out of draft, the engine's next catalog, all that was staged
// since saved was copied. It returns the overlay to go on with.
func (o Overlay) RollBack(saved Overlay, draft *catalog.Catalog) Overlay {
	before := maps.Clone(draft.Relations)
	o.undo.Apply(draft)
	// What was created and then dropped before the savepoint need not come back.
	restored := Overlay{}.Stage(saved.own, draft)
	restored.stages = saved.stages
	for id := range o.undo.relations {
		if r := draft.Relations[id]; r != nil && before[id] != nil {
			draft.Relations[id] = keepPositions(r, before[id])
			if own := restored.own.relations[id]; own != nil {
				restored.own.relations[id] = keepPositions(own, before[id])
			}
		}
	}
	return restored
}

// keepPositions returns r with the columns that only wider has, as dropped ones.
// Rows may have been written with them, so their positions cannot be used again.
func keepPositions(r, wider *catalog.Relation) *catalog.Relation {
	if len(wider.Columns) <= len(r.Columns) || r.Kind == catalog.View {
		return r
	}
	padded := *r
	padded.Columns = slices.Clone(r.Columns)
	for _, c := range wider.Columns[len(r.Columns):] {
		padded.Columns = append(padded.Columns, c.Drop())
	}
	return &padded
}

// Commit makes the transaction's changes in draft. It fails if another session
// has taken one of their names, or dropped their schema.
func (o Overlay) Commit(draft *catalog.Catalog) error {
	for name, id := range o.own.schemas {
		if _, taken := draft.Schemas[name]; taken && id != 0 && !o.replacesSchema(name, draft) {
			return sqlerr.New(sqlerr.DuplicateSchema, "schema %q already exists", name)
		}
	}
	o.own.Apply(draft)
	return checkNames(draft)
}

// replacesSchema reports whether the transaction dropped the schema that draft
// has under a name, which it can only have done if that one is the older.
func (o Overlay) replacesSchema(name string, draft *catalog.Catalog) bool {
	return draft.Schemas[name] < o.own.schemas[name]
}

func checkNames(c *catalog.Catalog) error {
	type name struct{ class, schema, name string }
	seen := map[name]bool{}
	check := func(n name, temporary bool, duplicate sqlerr.Code) error {
		if n.schema == catalog.PendingSchema {
			return nil
		}
		if _, ok := c.Schemas[n.schema]; !ok && !temporary {
			return sqlerr.New(sqlerr.SerializationFailure, "schema %q was dropped while %s %q was made in it", n.schema, n.class, n.name)
		}
		if seen[n] {
			return sqlerr.New(duplicate, "%s %q already exists", n.class, n.name)
		}
		seen[n] = true
		return nil
	}
	for _, r := range c.Relations {
		if err := check(name{"relation", r.Schema, r.Name}, r.Temporary, sqlerr.DuplicateTable); err != nil {
			return err
		}
	}
	for _, job := range c.Jobs {
		if err := check(name{"job", job.Schema, job.Name}, job.Temporary, sqlerr.DuplicateObject); err != nil {
			return err
		}
	}
	for _, role := range c.Roles {
		if err := check(name{"role", "", role.Name}, true, sqlerr.DuplicateObject); err != nil {
			return err
		}
	}
	for _, f := range c.Functions {
		if err := check(name{"function", f.Schema, f.Signature()}, f.Temporary, sqlerr.DuplicateFunction); err != nil {
			return err
		}
	}
	return nil
}
