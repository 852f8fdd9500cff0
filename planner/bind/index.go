package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// IndexExpr binds a key of an index or, as a predicate, its WHERE. Expr and Bound are over a stored row.
func (c *Context) IndexExpr(r *catalog.Relation, source ast.SourceExpr, predicate bool) (*Scalar, error) {
	var named []int
	scalar, err := c.scalar(r, source, func(s *scope) *expr.Expr {
		what := "index expression"
		if predicate {
			what = "index predicate"
		}
		e := settled(s.in(clause{name: what}, source.Expr))
		if predicate {
			e = s.boolean("WHERE", source.Expr, e)
		}
		named, e = expr.Columns(e), s.spelledOut(r, e, 0)
		switch {
		case expr.VolatilityOf(e) != expr.Immutable:
			nowhere.fail(sqlerr.InvalidObjectDefinition, "functions in %s must be marked IMMUTABLE", what)
		case len(s.dependencies) > 0:
			at(source.Expr).refuse("a SQL function in an "+what, "Write its body in its place.")
		case e.Type.Kind == changelog.JSON:
			nowhere.check(ErrJSONKey)
		}
		return e
	})
	if err == nil {
		scalar.Columns = append(scalar.Columns, named...)
	}
	return scalar, err
}

// ErrJSONKey is the error for an index on a json value.
var ErrJSONKey = sqlerr.New(sqlerr.UndefinedObject, `data type json has no default operator class for access method "btree"`).WithHint("Use jsonb.")

// arbiters returns the unique indexes that an ON CONFLICT names, or all if it names none. Partial ones come last.
func (s *scope) arbiters(t *table, c *ast.OnConflict) []catalog.ID {
	r := t.relation
	var keys, known []*expr.Expr
	for _, name := range c.Columns {
		position := r.Position(name.Name)
		if position < 0 {
			at(name).fail(sqlerr.UndefinedColumn, "column %q does not exist", name.Name)
		}
		keys = append(keys, s.spelledOut(r, expr.Column(position, r.Columns[position].Type), 0))
	}
	if c.Exprs != nil || c.TargetWhere != nil {
		s = s.child()
		s.items = []*item{t.storedRow()}
		for _, e := range c.Exprs {
			keys = append(keys, settled(s.in(clause{name: "index expression"}, e)))
		}
		known = expr.Conjuncts(s.condition(clause{name: "index predicate"}, c.TargetWhere))
	}
	var whole, partial []catalog.ID
	for _, index := range r.Orders() {
		if !index.Unique || c.Constraint.Name != "" && c.Constraint.Name != index.Name {
			continue
		}
		switch own, needed := keysOf(r, index); {
		case keys != nil && (!within(own, keys) || !within(keys, own) || !within(needed, known)):
		case needed == nil:
			whole = append(whole, index.ID)
		default:
			partial = append(partial, index.ID)
		}
	}
	switch {
	case whole != nil || partial != nil:
	case c.Constraint.Name != "":
		at(c.Constraint).fail(sqlerr.UndefinedObject, "constraint %q for table %q does not exist", c.Constraint.Name, r.Name)
	case keys != nil:
		nowhere.fail(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	return append(whole, partial...)
}

// keysOf returns an index's keys, and the terms of its predicate.
func keysOf(r *catalog.Relation, index catalog.Index) (keys, terms []*expr.Expr) {
	if index.Derived == nil {
		for _, position := range index.Columns {
			keys = append(keys, expr.Column(position, r.Columns[position].Type))
		}
		return keys, nil
	}
	for i := range index.Derived.Keys {
		keys = append(keys, load[expr.Expr](&index.Derived.Keys[i]))
	}
	if index.Derived.Where != nil {
		terms = expr.Conjuncts(load[expr.Expr](index.Derived.Where))
	}
	return keys, terms
}

func within(some, all []*expr.Expr) bool {
	return !slices.ContainsFunc(some, func(e *expr.Expr) bool { return expr.IndexOf(all, e) < 0 })
}
