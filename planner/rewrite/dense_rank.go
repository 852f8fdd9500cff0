package rewrite

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// countDenseRanks replaces each dense_rank(…) WITHIN GROUP of an aggregate by one more than
// the count of the distinct rows that sort earlier, which a change of one row keeps up cheaply.
func (r *rewriter) countDenseRanks(n *logical.Node) (ranks []logical.Binding) {
	for i, rank := range n.Aggregate.Calls {
		if rank.Call.Name != "dense_rank" {
			continue
		}
		values := make([]*expr.Expr, len(rank.Call.Args))
		for j, id := range rank.Call.Args {
			values[j] = r.read(id)
		}
		counted := sortsBefore(values, rank.Call)
		if rank.Call.Filter != nil {
			counted = expr.And(r.read(*rank.Call.Filter), counted)
		}
		input, row := r.bind(n.Inputs[0], "row", expr.Row(values...))
		input, earlier := r.bind(input, "earlier", counted)
		count := r.call("count", changelog.Int8.Type(), row)
		count.Call.Distinct, count.Call.Filter = true, &earlier
		n.Inputs[0], n.Aggregate.Calls[i] = input, count
		ranks = append(ranks, logical.Binding{Column: rank.Column, Expr: must(expr.Call("+", count.Expr(), scalar.Bigint(1)))})
	}
	return ranks
}

// sortsBefore is true of the values that sort before the direct arguments of a call, and false or NULL of the rest.
func sortsBefore(values []*expr.Expr, call aggregate.Call) *expr.Expr {
	before := expr.Bool(false)
	for i, key := range slices.Backward(call.OrderBy) {
		null := call.Direct[i]
		if key.NullsFirst {
			null = values[i]
		}
		operator := "<"
		if key.Descending {
			operator = ">"
		}
		tied := scalar.Equality{Left: values[i], Right: call.Direct[i], NullsMatch: true}.Expr()
		byNull := expr.And(expr.IsNull(null), expr.Not(tied))
		before = expr.Or(scalar.Test(operator, values[i], call.Direct[i]), byNull, expr.And(tied, before))
	}
	return before
}
