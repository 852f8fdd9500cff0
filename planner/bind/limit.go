package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// sort returns input in the order of keys, with the OFFSET and LIMIT of q.
func (s *scope) sort(input *logical.Node, keys []changelog.SortKey, q *ast.Query) *logical.Node {
	offset, limit := s.rowCount("OFFSET", q.Offset), s.rowCount("LIMIT", q.Limit)
	if s.varies(offset) || s.varies(limit) {
		input, offset, limit = s.numberedRows(input, keys, offset, limit, q.WithTies), nil, nil
	}
	if len(keys) == 0 && offset == nil && limit == nil {
		return input
	}
	return &logical.Node{Inputs: []*logical.Node{input}, Sort: &logical.Sort{OrderBy: keys, Offset: offset, Limit: limit, WithTies: q.WithTies && limit != nil}}
}

func (s *scope) rowCount(what string, count ast.Expr) *expr.Expr {
	if count == nil {
		return nil
	}
	mark := len(s.uses)
	e := s.argument(clause{what, subqueries}, count, changelog.Int8)
	if p, found := s.firstUse(s.uses[mark:], 0); found {
		p.fail(sqlerr.InvalidColumnReference, "argument of %s must not contain variables", what)
	}
	return e
}

// varies reports whether a count, which may be nil, is unknown when the query is planned.
func (b *binder) varies(count *expr.Expr) bool {
	return len(expr.Columns(count)) > 0 || b.function != nil && hasParam(count)
}

// numberedRows applies an offset and a limit, either of which may be nil, as a filter on
// row_number(). With ties the limit is on rank().
func (s *scope) numberedRows(input *logical.Node, keys []changelog.SortKey, offset, limit *expr.Expr, withTies bool) *logical.Node {
	call := nowhere.call
	over := &logical.Over{OrderBy: slices.Clone(keys)}
	// counted returns a row's rank, less the offset.
	counted := func(ranking plan.Ranking) *expr.Expr {
		c := s.ids.Column(string(ranking), changelog.Int8.Type())
		over.Calls = append(over.Calls, logical.OverCall{Column: c, Call: plan.OverCall{Call: aggregate.Call{Name: c.Name, Type: c.Type}, Frame: defaultFrame}})
		if offset == nil {
			return c.Expr()
		}
		return call("-", c.Expr(), nowhere.must(expr.Coalesce(call("checked_offset", offset), expr.Int(changelog.Int8, 0))))
	}
	rank := counted(plan.RowNumber)
	var conditions []*expr.Expr
	if offset != nil {
		conditions = append(conditions, call(">", rank, expr.Int(changelog.Int8, 0)))
	}
	if withTies {
		rank = counted(plan.Rank)
	}
	if limit != nil {
		conditions = append(conditions, call("is not false", call("<=", rank, call("checked_limit", limit))))
	}
	return s.filter(&logical.Node{Inputs: []*logical.Node{input}, Over: over}, expr.And(conditions...))
}
