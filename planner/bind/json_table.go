package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/jsonpath"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// jsonTable is a JSON_TABLE that is being bound. A set-returning call yields, for each row, the item
// that each path is at and its number. The columns are SQL/JSON queries of those items.
type jsonTable struct {
	*scope
	source *ast.JSONTable
	call   logical.TableFunction
	// paths has two arguments of the call for each path: its text, and the number of the one that it is nested in.
	paths    []*expr.Expr
	computed computer
	columns  []logical.Column
	names    map[string]bool
}

func (s *scope) jsonTable(source *ast.JSONTable) *item {
	s.clause = clause{"functions in FROM", subqueries}
	p, t := at(source), &jsonTable{scope: s, source: source, names: map[string]bool{}}
	document := s.expr(source.Input)
	if kind := document.Type.Kind; kind != changelog.Unknown && kind != changelog.JSON && kind != changelog.JSONB && !kind.IsText() {
		at(source.Input).fail(sqlerr.CannotCoerce, "cannot cast type %s to jsonb", document.Type.Base())
	}
	args := []*expr.Expr{s.cast(p, document, changelog.JSONB.Type(), expr.Explicit), s.jsonVariables(source.Passing, p), expr.Bool(source.Fails)}
	t.addRows(&source.Rows, 0)
	t.call.Calls = []*expr.Expr{s.infer(p.call("json_table_items", append(args, t.paths...)...))}
	node := t.computed.above(s, s.tableFunction(logical.Unit(), &t.call))
	return (&item{name: "json_table", node: node, columns: columnsOf(t.columns)}).rename(source.Alias)
}

func (t *jsonTable) claim(name ast.Ident) {
	if name.Name != "" && t.names[name.Name] {
		at(name).fail(sqlerr.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name.Name)
	}
	if t.names[name.Name] = true; len(t.columns)+len(t.paths) > maxTargets {
		at(t.source).fail(sqlerr.TooManyColumns, "JSON_TABLE can have at most %d columns, where a path counts as two", maxTargets)
	}
}

// addRows adds a path and its columns. Those of the paths nested in it come after its own.
func (t *jsonTable) addRows(rows *ast.JSONRows, parent int) {
	t.claim(rows.Name)
	if _, err := jsonpath.Parse(rows.Path.Value); err != nil {
		at(rows.Path).check(err)
	}
	t.paths = append(t.paths, expr.Text(rows.Path.Value), expr.Int(changelog.Int4, int64(parent)))
	number, found, ordinal := len(t.paths)/2, t.ids.Column("item", changelog.JSONB.Type()), t.ids.Column("ordinal", changelog.Int4.Type())
	t.call.Columns = append(t.call.Columns, found, ordinal)
	for _, c := range rows.Columns {
		if c.Nested != nil {
			continue
		}
		t.claim(c.Name)
		value := ordinal.Expr()
		if c.Value != nil {
			value = t.value(*c.Value, found)
		}
		t.columns = append(t.columns, t.computed.define(t.scope, Name(c.Name), value))
	}
	for _, c := range rows.Columns {
		if c.Nested != nil {
			t.addRows(c.Nested, number)
		}
	}
}

func (t *jsonTable) value(q ast.JSONQuery, found logical.Column) *expr.Expr {
	to := typeOf(q.Returning)
	if q.Name == "json_value" && (to.Kind == changelog.JSON || to.Kind == changelog.JSONB || len(to.Fields) > 0) {
		q.Name = "json_query"
	}
	q.Input, q.Passing = &prebound{expr: found.Expr()}, t.source.Passing
	return t.cast(at(&q), t.expr(&q), to, expr.Explicit)
}
