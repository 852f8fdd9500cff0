package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// regroupSelection makes all that is computed after the Aggregate read its columns.
func (s *scope) regroupSelection() {
	for i, t := range s.targets {
		if id, ok := s.keyFor(t.expr); ok && len(s.sets) > 1 { // Even a constant is NULL in a set that lacks it.
			s.targets[i].expr = expr.Column(id, expr.Settled(t.expr.Type))
		} else {
			s.targets[i].expr = s.regroup(t.expr)
		}
	}
	for i := range s.overInputs.bindings {
		s.overInputs.bindings[i].Expr = s.regroup(s.overInputs.bindings[i].Expr)
	}
	for _, level := range s.setLevels {
		for i, call := range level.calls {
			level.calls[i] = s.regroup(call)
		}
	}
}

// regroup returns e, which may be nil, over the columns of the Aggregate.
func (s *scope) regroup(e *expr.Expr) *expr.Expr {
	if e == nil || e.Op == expr.OpConstant || e.Op == expr.OpParam {
		return e
	}
	if id, ok := s.keyFor(e); ok {
		return expr.Column(id, expr.Settled(e.Type))
	}
	if e.Op != expr.OpColumn {
		args := make([]*expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = s.regroup(arg)
		}
		return e.WithArgs(args...)
	}
	held := s.subqueries[e.Index]
	if held == nil {
		s.needGrouped(e.Index, e, "column %q must appear in the GROUP BY clause or be used in an aggregate function")
		return e
	}
	s.needGroupedWithin(held.Root.Free())
	if held.Test == nil {
		return e
	}
	// An aggregate's argument may hold the same subquery, over the rows before grouping.
	regrouped := held.Subquery
	regrouped.Test = s.regroup(held.Test)
	if expr.Equal(regrouped.Test, held.Test) {
		return e
	}
	regrouped = copySubquery(regrouped, &s.ids)
	regrouped.ID = s.ids.New()
	s.grow(regrouped.Root)
	return s.keep(regrouped).Expr()
}

// needGroupedWithin is needGrouped for the outer columns of a subquery.
func (s *scope) needGroupedWithin(columns logical.Set) {
	for _, id := range columns.IDs() {
		if held := s.subqueries[id]; held != nil {
			s.needGroupedWithin(held.Root.Free().Union(logical.ColumnsOf(held.Test)))
		}
		s.needGrouped(id, nil, "subquery uses ungrouped column %q from outer query")
	}
}

// needGrouped gives up unless the rows of a group agree on a column. One that depends on a primary key becomes a key.
func (s *scope) needGrouped(id logical.ID, read *expr.Expr, message string) {
	it := s.ungrouped[id]
	if it == nil {
		return
	}
	if s.groupsByKeyOf(it) {
		delete(s.ungrouped, id)
		s.keys = append(s.keys, groupKey{id: id})
		for i := range s.sets {
			s.sets[i] = append(s.sets[i], id)
		}
		return
	}
	i := slices.IndexFunc(s.uses, func(u use) bool { return u.expr == read })
	for j := len(s.uses) - 1; i < 0; j-- {
		if e := s.uses[j].expr; j == 0 || e.Op == expr.OpColumn && e.Index == id {
			i = j
		}
	}
	name := it.name
	if name == "" {
		name = "unnamed_subquery"
	}
	if c := s.uses[i].column; c != nil {
		name += "." + c.Name
	}
	s.uses[i].place.fail(sqlerr.GroupingError, message, name)
}

func (s *scope) groupsByKeyOf(it *item) bool {
	r := it.relation
	if r == nil || len(r.Key) == 0 || r.Kind != catalog.StoredTable {
		return false
	}
	for _, c := range it.columns {
		lacks := func(set []logical.ID) bool { return !slices.Contains(set, c.ID) }
		if slices.Contains(r.Key, c.position) && slices.ContainsFunc(s.sets, lacks) {
			return false
		}
	}
	return true
}
