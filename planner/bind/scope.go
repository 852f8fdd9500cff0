package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// scope is one level of a query: what its expressions can name, and what they have asked of it.
type scope struct {
	*binder
	parent *scope
	// tables are those of a WITH, and defining the one of a WITH RECURSIVE that is being bound.
	tables   []*commonTable
	defining *commonTable
	// lastOuter is the last ID given out before the level began.
	lastOuter logical.ID
	// items are those that an expression can see now, and all those of the FROM clause so far.
	items, all []*item
	clause     clause
	// selection is nil unless the level is a query's body.
	*selection
	// pattern is set in the MEASURES and DEFINE of a MATCH_RECOGNIZE.
	pattern *patternScope
	// mergeAction is set in the RETURNING of a MERGE.
	mergeAction *expr.Expr
	// mysql is set for a SELECT of that dialect. Its aliases depend on the names in its
	// GROUP BY, and on whether an aggregate's argument is being bound.
	mysql, inAggregate bool
	groupedNames       map[string]bool
}

func (b *binder) scope() *scope { return &scope{binder: b} }

func (s *scope) child() *scope { return &scope{binder: s.binder, parent: s, lastOuter: s.ids.Last} }

// clause is the part of a statement that an expression is in.
type clause struct {
	name   string
	allows feature
}

// feature is something that only some clauses can hold.
type feature uint8

const (
	aggregates feature = 1 << iota
	windowFunctions
	setFunctions
	subqueries

	everything = aggregates | windowFunctions | setFunctions | subqueries
)

// in binds an expression of a clause.
func (s *scope) in(c clause, e ast.Expr) *expr.Expr {
	outer := s.clause
	s.clause = c
	bound := s.expr(e)
	s.clause = outer
	return bound
}

// condition binds the boolean of a clause, which may be nil.
func (s *scope) condition(c clause, e ast.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return s.boolean(c.name, e, s.in(c, e))
}

func (s *scope) boolean(what string, source ast.Expr, e *expr.Expr) *expr.Expr {
	condition, err := expr.Condition(what, e)
	if err != nil {
		start(source).check(err)
	}
	return s.infer(condition)
}

// start returns the place at which an expression begins.
func start(e ast.Expr) place {
	first := at(e)
	ast.Walk(e, func(e ast.Expr) bool {
		if p := at(e); p != nowhere {
			first = min(first, p)
		}
		return true
	})
	return first
}

// item is something in a FROM clause.
type item struct {
	// name is empty for a join or subquery without an alias.
	name    string
	columns []column
	// relation is set for a table or view, and aliased if that goes by another name.
	relation *catalog.Relation
	aliased  bool
	// node yields the item's rows.
	node *logical.Node
	// qualifiedOnly hides the columns from a bare name, as a join does to its inputs.
	qualifiedOnly bool
	// barred says that the item is in sight, but must not be used.
	barred bool
	// nullable says that an outer join pads it, and row is then the column of its whole row, once needed.
	nullable bool
	row      *logical.Column
	// scalar says that its whole row is just its one column.
	scalar bool
}

// column is a column of an item.
type column struct {
	logical.Column
	// value, if set, is read in place of the ID.
	value *expr.Expr
	// origin is the relation that has the column at position, if any.
	origin   *catalog.Dependency
	position int
	// unlisted hides it from *.
	unlisted bool
}

func columnsOf(list []logical.Column) []column {
	columns := make([]column, len(list))
	for i, c := range list {
		columns[i].Column = c
	}
	return columns
}

func (c *column) expr() *expr.Expr {
	if c.origin != nil {
		if i, found := slices.BinarySearch(c.origin.Columns, c.position); !found {
			c.origin.Columns = slices.Insert(c.origin.Columns, i, c.position)
		}
	}
	if c.value != nil {
		return c.value
	}
	return c.Expr()
}

// find returns the column of that name, or nil.
func (it *item) find(name string, p place) (found *column) {
	for i := range it.columns {
		if it.columns[i].Name != name {
			continue
		}
		if found != nil {
			p.fail(sqlerr.AmbiguousColumn, "column reference %q is ambiguous", name)
		}
		found = &it.columns[i]
	}
	return found
}

// rename applies an alias.
func (it *item) rename(alias ast.Alias) *item {
	if alias.Name.Name == "" {
		return it
	}
	it.name, it.aliased = alias.Name.Name, true
	if len(alias.Columns) > len(it.columns) {
		nowhere.fail(sqlerr.InvalidColumnReference, "table %q has %d columns available but %d columns specified",
			it.name, len(it.columns), len(alias.Columns))
	}
	for i, name := range alias.Columns {
		it.columns[i].Column.Column = typed(Name(name), it.columns[i].Type)
	}
	return it
}

// Name returns a column, without a type, that is named and spelled as the identifier.
func Name(name ast.Ident) changelog.Column {
	if name.Spelling == name.Name {
		return changelog.Column{Name: name.Name}
	}
	return changelog.Column{Name: name.Name, Spelling: name.Spelling}
}

func typed(name changelog.Column, t changelog.Type) changelog.Column {
	name.Type = t
	return name
}

func (b *binder) newColumn(c changelog.Column) logical.Column {
	return logical.Column{ID: b.ids.New(), Column: c}
}

// use is one place at which an expression reads a column of some scope.
type use struct {
	expr  *expr.Expr
	place place
	scope *scope
	// kind is what the column stands for, or 0 for a column of an item.
	kind feature
	// column is the name of that.
	column *changelog.Column
}

// read returns the expression for a column of one of s's items.
func (s *scope) read(c *column, p place) *expr.Expr {
	e := c.expr()
	s.uses = append(s.uses, use{expr: e, place: p, scope: s, column: &c.Column.Column})
	return e
}

// standIn returns the expression for a column that a later step of s's query defines.
func (s *scope) standIn(kind feature, c logical.Column, p place) *expr.Expr {
	e := c.Expr()
	s.uses = append(s.uses, use{expr: e, place: p, scope: s, kind: kind})
	return e
}

// firstUse returns the place of the first of uses that is of s and of the kind.
func (s *scope) firstUse(uses []use, kind feature) (p place, found bool) {
	for _, u := range uses {
		if u.scope == s && u.kind == kind {
			return u.place, true
		}
	}
	return nowhere, false
}

func (b *binder) filter(input *logical.Node, condition *expr.Expr) *logical.Node {
	if condition == nil {
		return input
	}
	return b.attach(logical.NewFilter(input, condition))
}
