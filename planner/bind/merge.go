package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var mergeVerbs = map[string]string{"INSERT": "insert into", "UPDATE": "update", "DELETE": "delete from"}

// merger binds a MERGE as a join, which computes for each pair the WHEN clause that applies and then the new row.
type merger struct {
	*scope
	table *table
	// target is the scan of the table, and sources are the items of USING.
	target  *item
	sources []*item
	// applies holds, for each ast.MergeMatch, of the rows of the join that it means.
	applies [3]*expr.Expr
}

func (s *scope) merge(statement *ast.Merge) *Change {
	t := s.open(statement.Table, statement.Alias)
	s.permit(t.relation.ID, catalog.MaySelect)
	if t.relation.Kind != catalog.StoredTable {
		t.checkWritable(at(statement.Table), "merge into")
	}
	has := map[string]bool{}
	for _, when := range statement.Whens {
		if has[when.Action] = true; when.Action != "" {
			t.checkWritable(at(statement.Table), mergeVerbs[when.Action])
		}
	}
	m := &merger{scope: s.with(statement.With).child(), table: t}
	s = m.scope
	root := m.join(statement)

	var first, second, last computer
	old := t.wholeRow(s, m.target, &first)
	chosen := first.define(s, changelog.Column{Name: "when"}, m.choice(statement.Whens))
	root = s.filter(first.above(s, root), expr.IsNotNull(chosen.Expr()))

	// Each has the arguments of a CASE.
	values, actions := make([][]*expr.Expr, len(old)), []*expr.Expr(nil)
	for i, when := range statement.Whens {
		isChosen := nowhere.call("=", chosen.Expr(), expr.Int(changelog.Int4, int64(i)))
		actions = append(actions, isChosen, expr.Text(when.Action))
		for position, e := range m.newRow(when) {
			if e != nil {
				values[position] = append(values[position], isChosen, e)
			}
		}
	}
	updated := slices.Clone(old)
	for position, arms := range values {
		if arms != nil {
			e := s.cast(nowhere, nowhere.must(expr.Case(append(arms, old[position].Expr())...)), old[position].Type, expr.Assignment)
			updated[position] = second.define(s, old[position].Column, e)
		}
	}
	action := second.define(s, changelog.Column{Name: "merge_action"}, nowhere.must(expr.Case(actions...)))

	change, columns := &Change{Write: t.write(has["INSERT"] || has["UPDATE"], has["DELETE"]), Command: "MERGE"}, slices.Concat(old, updated)
	if len(statement.Returning) > 0 {
		var results []*expr.Expr
		change.Returns, results = m.returned(statement.Returning, old, updated, action)
		for i, e := range results {
			columns = append(columns, last.named(s, changelog.Column{Name: change.Returns[i].Name}, e))
		}
	}
	change.Rows = s.stepQuery(relation{root: last.above(s, second.above(s, root)), columns: append(columns, action)})
	return change
}

func (m *merger) join(statement *ast.Merge) *logical.Node {
	source := m.from([]ast.TableExpr{statement.Using})
	m.sources, m.target = m.items, m.scan(m.table.relation).rename(ast.Alias{Name: statement.Alias})
	m.all = append(m.all, m.target)
	m.see(ast.Matched)
	on := m.condition(clause{"JOIN conditions", subqueries}, statement.On)

	var unmatched [3]bool
	for _, when := range statement.Whens {
		unmatched[when.Match] = true
	}
	// A side that the join may pad gets a column that tells.
	absent := func(side **logical.Node, padded bool) *expr.Expr {
		if !padded {
			return expr.Bool(false)
		}
		var marker computer
		present := marker.define(m.scope, changelog.Column{Name: "present"}, expr.Bool(true))
		*side = marker.above(m.scope, *side)
		return expr.IsNull(present.Expr())
	}
	target, kind := m.target.node, plan.Inner
	noTarget, noSource := absent(&target, unmatched[ast.NotMatchedByTarget]), absent(&source, unmatched[ast.NotMatchedBySource])
	m.applies = [3]*expr.Expr{ast.Matched: expr.Not(expr.Or(noTarget, noSource)), ast.NotMatchedByTarget: noTarget, ast.NotMatchedBySource: noSource}
	switch {
	case unmatched[ast.NotMatchedByTarget] && unmatched[ast.NotMatchedBySource]:
		kind = plan.Full
	case unmatched[ast.NotMatchedByTarget]:
		kind = plan.Left
	case unmatched[ast.NotMatchedBySource]:
		kind = plan.Right
	}
	return m.attach(logical.NewJoin(kind, source, target, on))
}

// see brings into sight the sides that a kind of WHEN clause has.
func (m *merger) see(match ast.MergeMatch) {
	switch match {
	case ast.Matched:
		m.items = combined(m.sources, []*item{m.target})
	case ast.NotMatchedByTarget:
		m.items = m.sources
	case ast.NotMatchedBySource:
		m.items = []*item{m.target}
	}
}

// choice is the number of the first clause that applies, or NULL if there is nothing to do.
func (m *merger) choice(whens []ast.MergeWhen) *expr.Expr {
	var arms []*expr.Expr
	for i, when := range whens {
		m.see(when.Match)
		applies, number := m.applies[when.Match], expr.Int(changelog.Int4, int64(i))
		if condition := m.condition(clause{"WHEN", subqueries}, when.Condition); condition != nil {
			applies = nowhere.must(expr.Case(applies, condition))
		}
		if when.Action == "" {
			number = expr.Null(number.Type)
		}
		arms = append(arms, applies, number)
	}
	return nowhere.must(expr.Case(arms...))
}

// newRow returns what a clause writes, with nil for a column that it leaves alone.
func (m *merger) newRow(when ast.MergeWhen) []*expr.Expr {
	t := m.table
	m.see(when.Match)
	if m.clause = (clause{"MERGE", subqueries}); when.Action != "INSERT" {
		return t.updated(m.scope, when.Set)
	}
	t.overriding = when.Overriding
	positions := t.insertedInto(when.Columns, when.Values)
	row := t.defaultRow(positions)
	for i, position := range positions {
		row[position] = t.value(m.scope, position, when.Values[i])
	}
	return row
}

func (m *merger) returned(items []ast.SelectItem, old, updated []logical.Column, action logical.Column) ([]changelog.Column, []*expr.Expr) {
	t := m.table
	kept := t.rowItem("new", func(position int) *expr.Expr {
		return nowhere.must(expr.Case(nowhere.call("<>", action.Expr(), expr.Text("DELETE")), updated[position].Expr()))
	})
	m.items = withVersions(append(slices.Clone(m.sources), t.version(t.name, updated)), t.version("old", old), kept)
	m.mergeAction = action.Expr()
	return m.returning(clause{"RETURNING", subqueries}, items)
}

// mergeActionCall binds MERGE_ACTION().
func (s *scope) mergeActionCall(p place) *expr.Expr {
	for ; s != nil; s = s.parent {
		if s.mergeAction != nil {
			return s.mergeAction
		}
	}
	p.fail(sqlerr.SyntaxError, "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command")
	return nil
}
