package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// trail computes the columns that SEARCH and CYCLE add to a recursive query. Previous has those
// columns of the row from which each row of r was found, and is nil for the non-recursive term.
type trail struct {
	*scope
	table    *commonTable
	r        relation
	previous []logical.Column
	computer
}

// traced returns a term of a recursive query with the columns of its SEARCH and CYCLE clauses.
func (s *scope) traced(t *commonTable, r relation, previous []logical.Column) relation {
	search, cycle := t.source.Search, t.source.Cycle
	if search == nil && cycle == nil {
		return r
	}
	if !logical.SetOf(logical.IDsOf(previous)...).Within(r.root.OutputSet()) {
		at(t.source.Name).refuse("SEARCH or CYCLE with a recursive term that groups, combines or deduplicates its rows", "Carry the path in an array column.")
	}
	l := &trail{scope: s, table: t, r: r, previous: previous}
	l.r.columns = slices.Clone(r.columns)
	if search != nil {
		l.search(search)
	}
	if cycle != nil {
		l.cycle(cycle)
	}
	return relation{root: l.above(s, l.r.root), columns: l.r.columns}
}

func (l *trail) search(search *ast.Search) {
	values := l.values("search", search.By)
	if !search.Breadth {
		l.addColumn(search.Set, l.extended(l.next(), expr.Row(values...)))
		return
	}
	depth := expr.Int(changelog.Int8, 0)
	if before := l.next(); before != nil {
		depth = nowhere.call("+", expr.Field(before, 0), expr.Int(changelog.Int8, 1))
	}
	l.addColumn(search.Set, expr.Row(append([]*expr.Expr{depth}, values...)...))
}

func (l *trail) cycle(cycle *ast.Cycle) {
	p, row := at(cycle.Set), expr.Row(l.values("cycle", cycle.Columns)...)
	marks := []*expr.Expr{expr.Bool(true), expr.Bool(false)}
	if cycle.To != nil {
		var err error
		marks, _, err = expr.Unify("CYCLE", l.in(clause{name: "CYCLE"}, cycle.To), l.in(clause{name: "CYCLE"}, cycle.Default))
		at(cycle.To).check(err)
	}
	mark, marked, path := marks[1], l.next(), l.next()
	if path != nil {
		l.r.root = logical.NewFilter(l.r.root, p.call("<>", marked, marks[0]))
		mark = p.must(expr.Case(expr.IsNotNull(p.call("array_position", path, row)), marks[0], marks[1]))
	}
	l.addColumn(cycle.Set, settled(mark))
	l.addColumn(cycle.Using, l.extended(path, row))
}

// next takes the next of the previous row's columns, or returns nil.
func (l *trail) next() *expr.Expr {
	if len(l.previous) == 0 {
		return nil
	}
	c := l.previous[0]
	l.previous = l.previous[1:]
	return c.Expr()
}

// extended returns a path, which may be nil, with one more row.
func (l *trail) extended(path, row *expr.Expr) *expr.Expr {
	if path == nil {
		return nowhere.must(expr.Array(row))
	}
	return nowhere.call("array_append", path, row)
}

// values returns the named columns of the query.
func (l *trail) values(what string, names []ast.Ident) (values []*expr.Expr) {
	for n, name := range names {
		i := slices.IndexFunc(l.table.columns[:l.table.own], func(c logical.Column) bool { return c.Name == name.Name })
		switch {
		case i < 0:
			at(name).fail(sqlerr.SyntaxError, "%s column %q not in WITH query column list", what, name.Name)
		case slices.ContainsFunc(names[:n], func(other ast.Ident) bool { return other.Name == name.Name }):
			at(name).fail(sqlerr.DuplicateColumn, "%s column %q specified more than once", what, name.Name)
		}
		values = append(values, l.r.columns[i].Expr())
	}
	return values
}

func (l *trail) addColumn(name ast.Ident, value *expr.Expr) {
	if own := l.table.own; namesColumn(l.table.columns[:own], name.Name) || namesColumn(l.r.columns[own:], name.Name) {
		at(name).fail(sqlerr.SyntaxError, "column name %q of SEARCH or CYCLE already used in WITH query column list", name.Name)
	}
	l.r.columns = append(l.r.columns, l.define(l.scope, Name(name), value))
}
