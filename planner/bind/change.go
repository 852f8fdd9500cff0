package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Update binds an UPDATE of a stored table.
func (c *Context) Update(statement *ast.Update) (*Change, error) {
	return run(c, func(b *binder) *Change { return b.scope().change(statement, "update") })
}

func (s *scope) delete(d *ast.Delete) *Change {
	return s.change(&ast.Update{With: d.With, Table: d.Table, Alias: d.Alias, From: d.Using, Where: d.Where, Returning: d.Returning}, "delete from")
}

// change binds an UPDATE, or a DELETE as one without SET.
func (s *scope) change(statement *ast.Update, verb string) *Change {
	b := s.binder
	t := b.target(statement.Table, statement.Alias, verb)
	if !isBlind(statement) {
		b.permit(t.relation.ID, catalog.MaySelect)
	}
	t.mysql = statement.MySQL
	s = s.with(statement.With).child()
	scanned := b.scan(t.relation).rename(ast.Alias{Name: statement.Alias})
	root := s.affected(scanned, statement)

	var first, last computer
	old := t.wholeRow(s, scanned, &first)
	change, columns, updated := &Change{Command: "DELETE"}, old, []logical.Column(nil)
	if len(statement.Set) > 0 {
		s.clause, change.Command, updated = clause{"UPDATE", subqueries}, "UPDATE", slices.Clone(old)
		for position, e := range t.updated(s, statement.Set) {
			if e != nil {
				updated[position] = first.named(s, old[position].Column, e)
			}
		}
		columns = slices.Concat(old, updated)
	}
	change.Write = t.write(updated != nil, updated == nil)
	if len(statement.Returning) > 0 {
		s.items[0] = t.version(t.name, columns[len(columns)-len(old):])
		s.items = withVersions(s.items, t.version("old", old), t.version("new", updated))
		var values []*expr.Expr
		change.Returns, values = s.returning(clause{"RETURNING", subqueries}, statement.Returning)
		for i, e := range values {
			columns = append(columns, last.named(s, changelog.Column{Name: change.Returns[i].Name}, e))
		}
	}
	change.Rows = s.stepQuery(relation{root: last.above(s, first.above(s, root)), columns: columns})
	change.Summary = Summary{Params: b.params, DependsOn: change.Rows.DependsOn}
	return change
}

// wholeRow returns a column for each position of the table, given a scan of it.
func (t *table) wholeRow(s *scope, scanned *item, nulls *computer) []logical.Column {
	row := make([]logical.Column, len(t.relation.Columns))
	for position, c := range t.relation.Columns {
		if c.Dropped || c.Computed != nil {
			row[position] = nulls.define(s, c.Column, expr.Null(c.Type))
		} else {
			row[position] = scanned.at(position).Column
		}
	}
	return row
}

// isBlind reports whether a change can tell nothing of its table's values: it has no condition, and sets only constants.
func isBlind(statement *ast.Update) bool {
	return statement.Where == nil && len(statement.From)+len(statement.Returning) == 0 && !slices.ContainsFunc(statement.Set, func(a ast.Assignment) bool {
		switch a.Value.(type) {
		case *ast.Literal, *ast.Param, *ast.Default:
			return a.Subscripts != nil
		}
		return true
	})
}

// affected returns each row of the target that meets the WHERE clause, with one of the rows of FROM that it is joined to.
func (s *scope) affected(target *item, statement *ast.Update) *logical.Node {
	s.all = append(s.all, target)
	if len(statement.From) == 0 {
		s.items = []*item{target}
		return s.filter(target.node, s.condition(whereClause, statement.Where))
	}
	others := s.from(statement.From)
	s.items = combined([]*item{target}, s.items)
	where := s.condition(whereClause, statement.Where)
	if key := target.relation.Key; len(key) > 0 {
		distinct := &logical.Distinct{First: true}
		for _, position := range key {
			distinct.On = append(distinct.On, target.at(position).ID)
		}
		return &logical.Node{Inputs: []*logical.Node{s.filter(logical.NewJoin(plan.Inner, target.node, others, nil), where)}, Distinct: distinct}
	}
	// Without a key, equal rows of the target must each be kept.
	one := &logical.Node{Inputs: []*logical.Node{s.filter(others, where)}, Sort: &logical.Sort{Limit: expr.Int(changelog.Int8, 1)}}
	return logical.NewJoin(plan.Inner, target.node, one, nil)
}

// version returns an item for a row of the table, or for one of NULLs if row is nil.
func (t *table) version(name string, row []logical.Column) *item {
	return t.rowItem(name, func(position int) *expr.Expr {
		if row == nil {
			return expr.Null(t.relation.Columns[position].Type)
		}
		return row[position].Expr()
	})
}

// withVersions adds the rows that RETURNING knows as old and new, unless an item has that name.
func withVersions(items []*item, versions ...*item) []*item {
	for _, it := range versions {
		if it.qualifiedOnly = true; !slices.ContainsFunc(items, func(other *item) bool { return other.name == it.name }) {
			items = append(items, it)
		}
	}
	return items
}
