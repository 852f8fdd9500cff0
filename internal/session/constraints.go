package session

import (
	"context"
	"slices"
	"sync/atomic"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// writtenTable is a table that a transaction has changed.
type writtenTable struct {
	*catalog.Relation
	// IDs only grow, so the constraints that its writes were checked against are those up to checked
	// and, of the foreign keys that refer to it, up to referrers. That is 0 if it has removed no key.
	checked, referrers catalog.ID
}

func (tx *transaction) noteWritten(bound *bind.Write, definitions *catalog.Catalog) {
	i := slices.IndexFunc(tx.written, func(w writtenTable) bool { return w.ID == bound.Table.ID })
	if i < 0 {
		i, tx.written = len(tx.written), append(tx.written, writtenTable{Relation: bound.Table, checked: definitions.LastID})
	}
	if w := &tx.written[i]; bound.RemovesKeys && w.referrers == 0 {
		w.referrers = definitions.LastID
	}
}

// rules is what writes must have been checked against under one catalog.
type rules struct {
	catalog *catalog.Catalog
	// own and referrers have, by table, the IDs of its constraints and parents, and of the foreign keys that refer to it.
	own, referrers map[catalog.ID][]catalog.ID
	// rewritten has, by a table's first ID, its latest.
	rewritten map[catalog.ID]catalog.ID
}

// ruleCache keeps the rules of the latest catalog.
type ruleCache struct{ atomic.Pointer[rules] }

func (cache *ruleCache) of(c *catalog.Catalog) *rules {
	if known := cache.Load(); known != nil && known.catalog == c {
		return known
	}
	all := &rules{c, map[catalog.ID][]catalog.ID{}, map[catalog.ID][]catalog.ID{}, map[catalog.ID]catalog.ID{}}
	for id, r := range c.Relations {
		if r.Origin != 0 {
			all.rewritten[r.Origin] = max(all.rewritten[r.Origin], id)
		}
		for _, check := range r.Checks {
			all.own[id] = append(all.own[id], check.ID)
		}
		for _, link := range c.LinksFrom(r) {
			all.own[id], all.referrers[link.Table] = append(all.own[id], link.ID, link.Table), append(all.referrers[link.Table], link.ID)
		}
	}
	cache.Store(all)
	return all
}

// Hold implements [dyntable.Rules]. Another session's new constraint, or its copy of a
// table, has seen only committed rows. So the rows from before it must not be committed after.
func (tx *transaction) Hold(c *catalog.Catalog) error {
	all := tx.rules.of(c)
	unseen := func(known catalog.ID, ids ...catalog.ID) bool {
		return slices.ContainsFunc(ids, func(id catalog.ID) bool {
			return id > known && !slices.ContainsFunc(tx.created, func(span [2]catalog.ID) bool { return span[0] < id && id <= span[1] })
		})
	}
	for _, w := range tx.written {
		if unseen(w.ID, all.rewritten[w.FirstID()]) || unseen(w.checked, all.own[w.ID]...) || w.referrers != 0 && unseen(w.referrers, all.referrers[w.ID]...) {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change of table %q", w.Name).
				WithDetail("Another transaction has added a constraint, or has rewritten the table.").WithHint("Run the transaction again.")
		}
	}
	return nil
}

// checkConstraints makes the checks of foreign keys that are due.
func (s *session) checkConstraints(ctx context.Context) error {
	return s.tx.constraints.Check(ctx, s.tx.data, s.catalog(), s.settings.Zone)
}

// checkDeferred makes all that are left, as the transaction ends.
func (s *session) checkDeferred(ctx context.Context) error {
	if !s.tx.constraints.Waiting() {
		return nil
	}
	s.tx.constraints.Set(nil, false)
	return s.checkConstraints(ctx)
}

func (s *session) setConstraints(ctx context.Context, tree *ast.SetConstraints) error {
	var keys []catalog.ID
	binder := s.newCompiler(s.catalog(), nil).binder
	for _, name := range tree.Names {
		found, err := deferrableKeys(binder, name, tree.Deferred)
		if err != nil {
			return err
		}
		keys = append(keys, found...)
	}
	if keys != nil || tree.Names == nil {
		s.tx.constraints.Set(keys, tree.Deferred)
	}
	return s.checkConstraints(ctx)
}

// deferrableKeys returns those of the constraints with a name, in the first schema that has any. If strict, all must be such.
func deferrableKeys(binder *bind.Context, name ast.Name, strict bool) (keys []catalog.ID, _ error) {
	schemas, err := binder.Schemas(name)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		found := 0
		for _, r := range binder.Catalog.Relations {
			if r.Schema != schema || !r.HasConstraint(name.Name) {
				continue
			}
			found++
			if key := r.ForeignKey(name.Name); key != nil && key.Deferrable {
				keys = append(keys, key.ID)
			}
		}
		if strict && found > len(keys) {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "constraint %q is not deferrable", name.Name)
		}
		if found > 0 {
			return keys, nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "constraint %q does not exist", name.Name)
}
