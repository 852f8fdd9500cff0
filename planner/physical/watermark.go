package physical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

func isWatermark(e *expr.Expr) bool { return e.Op == expr.OpCall && e.Name == "current_watermark" }

// readsWatermark reports whether a node of a continuous query calls current_watermark. In any other that is NULL.
func (b *Builder) readsWatermark(n *logical.Node) bool {
	return b.Continuous && n.HasExpr(func(e *expr.Expr) bool { return expr.Contains(e, isWatermark) })
}

// watermarkReader builds a node that calls current_watermark, over a column of the watermark that each row found.
func (b *Builder) watermarkReader(n *logical.Node) (stream, error) {
	if n.Compute == nil && n.Filter == nil {
		return stream{}, sqlerr.Unsupported("CURRENT_WATERMARK here").WithHint("Call it in a select list or in WHERE.")
	}
	s, err := b.lower(n.Inputs[0])
	if err != nil {
		return stream{}, err
	}
	if !s.appendOnly() {
		return stream{}, errUpdatingInput("CURRENT_WATERMARK", s)
	}
	read := func(e *expr.Expr) *expr.Expr {
		if !isWatermark(e) {
			return nil
		}
		if time := e.Args[0]; time.Op != expr.OpColumn || b.clock(s.column(time.Index)) != plan.EventTime {
			err = sqlerr.New(sqlerr.InvalidParameterValue, "the argument of CURRENT_WATERMARK is not a column that has a watermark")
		}
		mark := b.newColumn(b.own("watermark", e.Type))
		s = b.extend(&plan.Node{Mark: &plan.Mark{}}, b.narrow(s), mark)
		return mark.Expr()
	}
	if n.Filter != nil {
		condition := expr.Rewrite(n.Filter.Condition, read)
		return b.keepWhile(s, expr.Conjuncts(condition)), err
	}
	bindings := slices.Clone(n.Compute.Bindings)
	for i := range bindings {
		bindings[i].Expr = expr.Rewrite(bindings[i].Expr, read)
	}
	return b.compute(s, bindings, b.program.Needed[n]), err
}
