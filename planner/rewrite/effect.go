package rewrite

import (
	"math"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// hasEffect reports whether e calls a function such as setval, which counts even if nothing reads its value.
func hasEffect(e *expr.Expr) bool {
	return expr.Contains(e, func(e *expr.Expr) bool { return expr.ReadsSession(e) && scalar.IsVolatile(e) })
}

func computesEffect(n *logical.Node) bool { return n.Compute != nil && n.HasExpr(hasEffect) }

// takeEffects takes out of a Sort's input the columns with an effect that it does not sort by. As in
// PostgreSQL, those are computed only for the rows that its LIMIT and OFFSET leave.
func takeEffects(sort *logical.Node) (effects []logical.Binding) {
	input := sort.Inputs[0]
	if !computesEffect(input) {
		return nil
	}
	keys, readsSubquery := sort.ReadSet(), reading(columnsDefinedBy(input.Subqueries))
	effects, input.Compute.Bindings = partition(input.Compute.Bindings, func(b logical.Binding) bool {
		return hasEffect(b.Expr) && !keys.Has(b.ID) && !readsSubquery(b.Expr)
	})
	return effects
}

// sorted returns n with its rows coming in the order that it has, if any.
func (r *rewriter) sorted(n *logical.Node) *logical.Node {
	order := r.orderOf(n, false)
	if len(order) == 0 {
		return n
	}
	return above(&logical.Node{TopN: &logical.TopN{OrderBy: order, Ranking: plan.RowNumber, Last: math.MaxInt64}}, n)
}
