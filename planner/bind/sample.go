package bind

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// sample filters a table as TABLESAMPLE says. Both methods choose each row by itself: at
// random or, with REPEATABLE, by a hash of the seed and of the row's key or else all its values.
func (s *scope) sample(it *item, sample *ast.Sample) {
	p := at(sample.Method)
	switch method := sample.Method.Name; {
	case it.relation == nil || it.relation.Kind == catalog.View:
		p.fail(sqlerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	case method != "bernoulli" && method != "system":
		p.fail(sqlerr.UndefinedObject, "tablesample method %s does not exist", method)
	}
	call := p.call
	argument := func(e ast.Expr) *expr.Expr { return s.argument(clause{name: "TABLESAMPLE"}, e, changelog.Float8) }
	draw := call("random")
	if sample.Seed != nil {
		var values []*expr.Expr
		for i := range it.columns {
			if c := &it.columns[i]; identifies(it.relation, c.position) {
				values = append(values, c.expr())
			}
		}
		text := func(e *expr.Expr) *expr.Expr { return s.cast(p, e, changelog.Text.Type(), expr.Explicit) }
		hash := call("hashtext", text(expr.Row(append(values, argument(sample.Seed))...)))
		draw = call("/", call("-", s.cast(p, hash, changelog.Float8.Type(), expr.Implicit), expr.Int(changelog.Int8, math.MinInt32)), expr.Int(changelog.Int8, 1<<32))
	}
	it.node = logical.NewFilter(it.node, call("<", draw, call("sample_fraction", argument(sample.Percent))))
}

// identifies reports whether a column is of a relation's key or, if that has none, is stored.
func identifies(r *catalog.Relation, position int) bool {
	if r.Keyed {
		return slices.Contains(r.Key, position)
	}
	return r.Columns[position].Computed == nil
}
