package physical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

func (b *Builder) filter(n *logical.Node) (stream, error) {
	conditions, input := expr.Conjuncts(n.Filter.Condition), n.Inputs[0]
	var s stream
	var err error
	if input.Scan != nil {
		s = b.scan(input, conditions).only(b.program.Needed[input])
	} else if s, err = b.lower(input); err != nil {
		return stream{}, err
	}
	return b.keepWhile(s, conditions), nil
}

// keepWhile filters s, and in a continuous query has the conditions on the current time follow the clock.
func (b *Builder) keepWhile(s stream, conditions []*expr.Expr) stream {
	if !b.Continuous {
		return b.keep(s, conditions)
	}
	var span lifetime
	conditions = slices.DeleteFunc(conditions, span.add)
	return b.expire(b.keep(s, conditions), span)
}

// keep filters s.
func (b *Builder) keep(s stream, conditions []*expr.Expr) stream {
	condition := scalar.And(conditions...)
	switch {
	case condition == nil:
		return s
	case scalar.Unrepeatable(condition, b.Continuous):
		if b.Continuous && !scalar.IsVolatile(condition) {
			b.notice("a condition on the current time is tested once, when a row arrives; " +
				"only a comparison of a row's time with now(), current_date or date_trunc of them, plus or minus a constant, follows the clock")
		}
		var ids []logical.ID
		s, ids = b.withValues(s, "condition", condition)
		condition = s.column(ids[0]).Expr()
	case b.wastesFilter(s, condition):
		s = b.project(s)
	}
	for _, e := range conditions {
		if c, ok := scalar.AsColumnTest(e); ok && c.Op == "=" && !scalar.ReadsClock(c.Right) {
			s = s.withConstant(s.column(c.Left.Index).class)
		}
	}
	return b.extend(&plan.Node{Filter: &plan.Filter{Condition: s.place(condition)}}, s)
}

// wastesFilter reports whether a filter on s as it is would repeat the work of a deferred
// column, or copy columns of a shared node that only its other readers need.
func (b *Builder) wastesFilter(s stream, condition *expr.Expr) bool {
	if !slices.ContainsFunc(s.columns, column.deferred) {
		return len(b.plan.Nodes[s.node].Columns) > len(s.columns)+1
	}
	return expr.Contains(condition, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && len(s.column(e.Index).value.Args) > 0 })
}

// withConstant adds the keys that follow from a class having one value.
func (s stream) withConstant(constant class) stream {
	for _, key := range s.keys {
		if i := slices.Index(key, constant); i >= 0 {
			s = s.withKeys(slices.Concat(key[:i], key[i+1:]))
		}
	}
	return s
}
