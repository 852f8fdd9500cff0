package rewrite

import (
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// gateSubquery keeps a subquery that reads no outer column from failing while no row of
// input meets guard. It returns what to use in place of input.
func (r *rewriter) gateSubquery(input *logical.Node, s *logical.Subquery, guard *expr.Expr) *logical.Node {
	root := s.Root
	for s.Kind == logical.Scalar && root.Compute != nil && oneRow(root) {
		root = root.Inputs[0] // These move into the expression that guards them.
	}
	if !hasRisky(root) || !s.Root.Free().Empty() || !logical.ColumnsOf(guard).Within(input.OutputSet()) {
		return input
	}
	input = r.shareable(input)
	s.Root = r.gated(s.Root, r.shareable(r.distinct(filter(input.Clone(), guard), nil)), false)
	return input
}

func hasRisky(n *logical.Node) bool {
	return n.Contains(func(n *logical.Node) bool { return n.Scan == nil && n.HasExpr(scalar.IsRisky) })
}

// gated returns n with no rows reaching what may fail in it, unless gate has a row. Exposed
// says that n feeds something that may fail.
func (r *rewriter) gated(n, gate *logical.Node, exposed bool) *logical.Node {
	if n.Recursion != nil {
		n.Inputs[0] = r.gated(n.Inputs[0], gate, exposed || hasRisky(n.Inputs[1]))
		return n
	}
	for i, input := range n.Inputs {
		n.Inputs[i] = r.gated(input, gate, exposed || n.HasExpr(scalar.IsRisky))
	}
	if makesRows := len(n.Inputs) == 0 || n.Aggregate != nil && len(n.Aggregate.Keys) == 0; !exposed || !makesRows {
		return n
	}
	copied, _ := r.copy(gate)
	return logical.NewJoin(plan.Semi, n, copied, nil)
}
