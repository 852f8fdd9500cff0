package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

// isOwnColumn reports whether e is just a column of s's rows, and not a subquery or a column of an enclosing query.
func (s *scope) isOwnColumn(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && e.Index > s.lastOuter && s.subqueries[e.Index] == nil && !s.lifted.Has(e.Index)
}

// computer collects the expressions that a node wants as columns.
type computer struct {
	bindings []logical.Binding
}

// column returns a column that holds e.
func (c *computer) column(s *scope, e *expr.Expr) logical.ID {
	if s.isOwnColumn(e) {
		return e.Index
	}
	return c.binding(s, e)
}

// binding is column, for an expression that may yet be rewritten: it defines a column even for a column.
func (c *computer) binding(s *scope, e *expr.Expr) logical.ID {
	e = s.infer(settled(e))
	for _, known := range c.bindings {
		if expr.Equal(known.Expr, e) && expr.VolatilityOf(e) != expr.Volatile {
			return known.ID
		}
	}
	checkOperands(len(c.bindings) + 1)
	return c.define(s, changelog.Column{}, e).ID
}

// define returns a new column that holds e.
func (c *computer) define(s *scope, name changelog.Column, e *expr.Expr) logical.Column {
	defined := s.newColumn(typed(name, e.Type))
	c.bindings = append(c.bindings, logical.Binding{Column: defined, Expr: e})
	return defined
}

// named returns a column of that name that holds e.
func (c *computer) named(s *scope, name changelog.Column, e *expr.Expr) logical.Column {
	if s.isOwnColumn(e) {
		return logical.Column{ID: e.Index, Column: typed(name, e.Type)}
	}
	return c.define(s, name, e)
}

// above returns input with the columns added.
func (c *computer) above(s *scope, input *logical.Node) *logical.Node {
	if len(c.bindings) == 0 {
		return input
	}
	return s.attach(logical.NewCompute(input, c.bindings...))
}
