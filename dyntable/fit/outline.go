package fit

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
)

// outline is a node as the filters and projections that lead up to it from another, its base.
type outline struct {
	base  int
	steps []*plan.Node
	// columns and conditions are over the base's columns or, if that is a scan, over its relation's.
	columns, conditions []*expr.Expr
}

func outlineOf(p *plan.Plan, id int) (o outline) {
	n := p.Nodes[id]
	if n.Filter == nil && (n.Project == nil || n.Project.Remember) {
		for i, c := range n.Columns {
			if n.Scan != nil {
				i = n.Scan.Columns[i]
			}
			o.columns = append(o.columns, expr.Column(i, c.Type))
		}
		o.base = id
		return o
	}
	o = outlineOf(p, n.Inputs[0])
	below := o.columns
	inline := func(e *expr.Expr) *expr.Expr {
		return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.OpColumn {
				return below[e.Index]
			}
			return nil
		})
	}
	if o.steps = append(o.steps, n); n.Filter != nil {
		o.conditions = append(o.conditions, expr.Conjuncts(inline(n.Filter.Condition))...)
		return o
	}
	o.columns = nil
	for _, e := range n.Project.Exprs {
		o.columns = append(o.columns, inline(e))
	}
	return o
}

// compute returns an expression over the base as one over the outline's columns, or nil if they do not tell enough.
func (o outline) compute(e *expr.Expr) *expr.Expr {
	if at := expr.IndexOf(o.columns, e); at >= 0 {
		return expr.Column(at, e.Type)
	} else if e.Op == expr.OpColumn {
		return nil
	}
	args := make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = o.compute(arg); args[i] == nil {
			return nil
		}
	}
	return e.WithArgs(args...)
}

// derivation is as much of one outline as can be had from the rows of another with the same base.
type derivation struct {
	// columns has nil for each that cannot be computed.
	columns, conditions []*expr.Expr
	// whole says that it gives exactly the rows of the new outline.
	whole bool
}

func derive(was, is outline) derivation {
	d := derivation{whole: !slices.ContainsFunc(was.conditions, func(c *expr.Expr) bool { return expr.IndexOf(is.conditions, c) < 0 })}
	for _, c := range is.conditions {
		if expr.IndexOf(was.conditions, c) >= 0 {
			continue
		}
		if computed := was.compute(c); computed != nil {
			d.conditions = append(d.conditions, computed)
		} else {
			d.whole = false
		}
	}
	for i, c := range is.columns {
		computed := was.compute(c)
		if i < len(was.columns) && expr.Equal(c, was.columns[i]) {
			computed = expr.Column(i, c.Type) // Two calls of random() look alike.
		}
		d.columns, d.whole = append(d.columns, computed), d.whole && computed != nil
	}
	return d
}

// steps returns the nodes that compute a derivation, which lacks no column.
func (d derivation) steps(from, to []changelog.Column) (steps []*plan.Node) {
	if len(d.conditions) > 0 {
		steps = append(steps, &plan.Node{Columns: from, Filter: &plan.Filter{Condition: expr.And(d.conditions...)}})
	}
	return append(steps, &plan.Node{Columns: to, Project: &plan.Project{Exprs: d.columns}})
}

// onlyAdds reports whether the derivation keeps each row, and its first columns as they are.
func (d derivation) onlyAdds(columns int) bool {
	for i := range columns {
		if i >= len(d.columns) || d.columns[i].Op != expr.OpColumn || d.columns[i].Index != i {
			return false
		}
	}
	return len(d.conditions) == 0
}
