package rewrite

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// takeResultOrder moves the outermost ORDER BY of a one-off query into the program,
// with its OFFSET and LIMIT if nothing above needs them applied first.
func (r *rewriter) takeResultOrder() {
	r.OrderBy = r.orderOf(r.Root, false)
	n, risky, effects := r.Root, false, false
	for ; n.Compute != nil; n = n.Inputs[0] {
		risky, effects = risky || len(n.Subqueries) > 0 || n.HasExpr(expr.CanFail), effects || computesEffect(n)
	}
	if n.Sort == nil || n.Sort.WithTies || risky && len(r.OrderBy) > 0 {
		return
	}
	if effects || computesEffect(n.Inputs[0]) {
		_, r.Limit = r.bounds(n.Sort) // This only ends the query early.
		return
	}
	r.Offset, r.Limit = r.bounds(n.Sort)
	n.Sort.Offset, n.Sort.Limit = nil, nil
}

// expandSort drops an order that nothing depends on, and makes a top-N of the rest.
func (r *rewriter) expandSort(n *logical.Node) *logical.Node {
	offset, limit := r.bounds(n.Sort)
	if offset == 0 && limit == nil {
		if n.Sort.Offset != nil { // OFFSET 0 is how PostgreSQL's users keep conditions out of a subquery.
			return fence(n.Inputs[0])
		}
		return n.Inputs[0]
	}
	if limit != nil && *limit == 0 {
		return filter(n.Inputs[0], expr.Bool(false))
	}
	top := &logical.TopN{OrderBy: n.Sort.OrderBy, Ranking: plan.RowNumber, Offset: offset, Last: math.MaxInt64}
	if limit != nil && *limit < math.MaxInt64-offset {
		top.Last = offset + *limit
	}
	result := &logical.Node{Inputs: n.Inputs, TopN: top}
	if !n.Sort.WithTies || limit == nil {
		return result
	}
	// OFFSET counts rows even WITH TIES, so it is a second step.
	top.Ranking, top.Offset = plan.Rank, 0
	if offset == 0 {
		return result
	}
	return &logical.Node{Inputs: []*logical.Node{result}, TopN: &logical.TopN{
		OrderBy: slices.Clone(top.OrderBy), Ranking: plan.RowNumber, Offset: offset, Last: math.MaxInt64,
	}}
}

func (r *rewriter) bounds(s *logical.Sort) (offset int64, limit *int64) {
	if count := r.rowCount(s.Offset, "OFFSET", sqlerr.InvalidRowCountInOffset); count != nil {
		offset = *count
	}
	return offset, r.rowCount(s.Limit, "LIMIT", sqlerr.InvalidRowCountInLimit)
}

func (r *rewriter) rowCount(e *expr.Expr, clause string, negative sqlerr.Code) *int64 {
	if e == nil {
		return nil
	}
	if !logical.ColumnsOf(e).Empty() {
		refuse(sqlerr.Unsupported("%s that depends on a column", clause).WithHint("Filter on row_number() instead."))
	}
	value := r.valueOf(e)
	if value.IsNull(0) {
		return nil
	}
	if value.Words[0] < 0 {
		refuse(sqlerr.New(negative, "%s must not be negative", clause))
	}
	return new(value.Words[0])
}

// valueOf computes an expression of constants and parameters, on which the plan then depends.
func (r *rewriter) valueOf(e *expr.Expr) *changelog.Vector {
	r.UsedParams = r.UsedParams || !scalar.IsFixed(e)
	return must(expr.Value(e, r.Env))
}

// fixFrames gives the frames their offsets that read parameters.
func (r *rewriter) fixFrames(o *logical.Over) {
	for i := range o.Calls {
		call := &o.Calls[i]
		for end, bound := range []*plan.Bound{&call.Call.Frame.Start, &call.Call.Frame.End} {
			if offset := call.Offsets[end]; offset != nil {
				value := r.valueOf(offset)
				if err := logical.CheckFrameOffset(value, call.Call.Frame.Unit, end); err != nil {
					refuse(err)
				}
				bound.Offset *= value.Words[0]
			}
		}
	}
}
