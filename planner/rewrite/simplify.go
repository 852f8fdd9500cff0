package rewrite

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// simplify folds constants, and removes each column that is a copy of another. It
// records those in aliases, for the nodes above.
func (r *rewriter) simplify(n *logical.Node, aliases map[logical.ID]logical.ID) *logical.Node {
	if n.Values != nil {
		return n // Each of its expressions is computed only once anyway.
	}
	for i, input := range n.Inputs {
		n.Inputs[i] = r.simplify(input, aliases)
	}
	n.RenameReads(aliases)
	n.Visit(logical.Visitor{Expr: func(e **expr.Expr) { *e = r.fold(*e) }})
	switch {
	case n.Compute != nil:
		var kept []logical.Binding
		for _, b := range n.Compute.Bindings {
			same := func(o logical.Binding) bool { return expr.Equal(o.Expr, b.Expr) }
			if b.Expr.Op == expr.OpColumn {
				aliases[b.ID] = b.Expr.Index
			} else if i := slices.IndexFunc(kept, same); i >= 0 && !scalar.IsVolatile(b.Expr) {
				aliases[b.ID] = kept[i].ID
			} else {
				kept = append(kept, b)
			}
		}
		return logical.NewCompute(n.Inputs[0], kept...)
	case n.Aggregate != nil:
		n.Aggregate.Keys = withoutRepeats(n.Aggregate.Keys)
	case n.TopN != nil:
		n.TopN.PartitionBy = withoutRepeats(n.TopN.PartitionBy)
	case n.Window != nil:
		n.Window.PartitionBy = withoutRepeats(n.Window.PartitionBy)
	}
	return n
}

// fold leaves alone what may differ when a plan runs again. A continuous query keeps its zone.
func (r *rewriter) fold(e *expr.Expr) *expr.Expr {
	if !r.Continuous {
		return expr.Fold(e, nil)
	}
	return expr.Fold(e, &expr.Env{Zone: r.Env.Zone})
}

func withoutRepeats(ids []logical.ID) []logical.ID {
	var seen logical.Set
	return slices.DeleteFunc(ids, func(id logical.ID) bool {
		defer seen.Add(id)
		return seen.Has(id)
	})
}

func exprsOf(bindings []logical.Binding) []*expr.Expr {
	exprs := make([]*expr.Expr, len(bindings))
	for i, b := range bindings {
		exprs[i] = b.Expr
	}
	return exprs
}

func definitions(c *logical.Compute) map[logical.ID]*expr.Expr {
	values := make(map[logical.ID]*expr.Expr, len(c.Bindings))
	for _, b := range c.Bindings {
		values[b.ID] = b.Expr
	}
	return values
}

// reading returns a test of whether an expression reads one of the columns.
func reading(columns logical.Set) func(*expr.Expr) bool {
	return func(e *expr.Expr) bool { return logical.ColumnsOf(e).Meets(columns) }
}

// readingOnly returns a test of whether an expression reads no other columns.
func readingOnly(columns logical.Set) func(*expr.Expr) bool {
	return func(e *expr.Expr) bool { return logical.ColumnsOf(e).Within(columns) }
}
