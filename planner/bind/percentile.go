package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// varyingFraction reports whether a is a percentile whose one fraction depends on the group.
func (a *aggregation) varyingFraction() bool {
	name := a.source.Name.Name
	return (name == "percentile_cont" || name == "percentile_disc") && len(expr.Columns(a.direct...)) > 0 &&
		a.direct[0].Type.Kind != changelog.Array && a.args[0].Type.Kind != changelog.Array
}

// collectValues turns such a percentile into the array of its values, in order. It returns what makes the percentile of that array.
func (s *scope) collectValues(a *aggregation) (percentile func(values *expr.Expr) *expr.Expr) {
	p, source, continuous := at(a.source), *a.source, a.source.Name.Name == "percentile_cont"
	call := p.call
	fraction := call("checked_fraction", s.repeatable(a.direct[0], p))
	s.repeat(fraction, 8)
	s.repeat(a.args[0], 1)
	source.Name.Name = "array_agg"
	a.source, a.direct, a.result = &source, nil, changelog.ArrayOf(a.result)
	a.filter = expr.And(a.filter, call("is distinct from", a.args[0], expr.Null(a.args[0].Type)))

	return func(values *expr.Expr) *expr.Expr {
		zero, one, count := expr.Int(changelog.Int4, 0), expr.Int(changelog.Int4, 1), call("cardinality", values)
		nth := func(position *expr.Expr) *expr.Expr {
			return call("subscript", values, s.cast(p, position, changelog.Int4.Type(), expr.Explicit))
		}
		if !continuous {
			return nth(p.must(expr.Case(call("=", fraction, zero), one, call("ceil", call("*", fraction, count)))))
		}
		position := call("*", fraction, call("-", count, one))
		low, high := nth(call("+", call("floor", position), one)), nth(call("+", call("ceil", position), one))
		part := call("-", position, call("floor", position))
		return p.must(expr.Case(call("=", part, zero), low, call("+", low, call("*", call("-", high, low), part))))
	}
}
