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
	n, risky := r.Root, false
	for ; n.Compute != nil; n = n.Inputs[0] {
		risky = risky || len(n.Subqueries) > 0 || n.HasExpr(expr.CanFail)
	}
	if n.Sort == nil || n.Sort.WithTies || risky && len(r.OrderBy) > 0 {
		return
	}
	r.Offset, r.Limit = r.bounds(n.Sort)
	n.Sort.Offset, n.Sort.Limit = nil, nil
}

// orderOf returns the order in which PostgreSQL would give n's rows, where SQL does
// not promise one but its users rely on it: that of an ordered subquery and, if
// natural is set, that of a VALUES list or set-returning function, which it numbers.
func (r *rewriter) orderOf(n *logical.Node, natural bool) []changelog.SortKey {
	switch {
	case n.Sort != nil && len(n.Sort.OrderBy) > 0:
		return slices.Clone(n.Sort.OrderBy)
	case n.Sort != nil, n.Compute != nil, n.Filter != nil, n.Emit != nil:
		return r.orderOf(n.Inputs[0], natural)
	case n.TableFunction != nil:
		order, f := r.orderOf(n.Inputs[0], natural), n.TableFunction
		if len(order) == 0 && !natural {
			return nil
		}
		if !f.Ordinality {
			f.Ordinality, f.Columns = true, append(f.Columns, r.newColumn("ordinality", changelog.Int8.Type()))
		}
		return append(order, changelog.SortKey{Column: f.Columns[len(f.Columns)-1].ID})
	case n.Values != nil && natural && len(n.Values.Rows) > 1:
		number := r.newColumn("ordinality", changelog.Int8.Type())
		n.Values.Columns = append(n.Values.Columns, number)
		for i, row := range n.Values.Rows {
			n.Values.Rows[i] = append(row, scalar.Bigint(int64(i)))
		}
		return []changelog.SortKey{{Column: number.ID}}
	case n.Join != nil && natural && isUnit(n.Inputs[0]):
		return r.orderOf(n.Inputs[1], natural)
	case n.Join != nil && natural && r.Continuous && n.Inputs[1].TableFunction != nil && n.Join.Kind != plan.Semi && n.Join.Kind != plan.Anti:
		// A query that runs once keeps this order anyway.
		return append(r.orderOf(n.Inputs[0], natural), r.orderOf(n.Inputs[1], natural)...)
	}
	return nil
}

var (
	orderedAggregates = []string{"array_agg", "string_agg", "listagg", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg"}
	orderedFunctions  = []string{"row_number", "lag", "lead", "ntile"}
)

// inheritOrder gives the order of n's input to those parts of n that depend on an order and name none.
func (r *rewriter) inheritOrder(n *logical.Node) {
	switch {
	case n.Sort != nil && len(n.Sort.OrderBy) == 0 && (n.Sort.Limit != nil || n.Sort.Offset != nil):
		n.Sort.OrderBy = r.orderOf(n.Inputs[0], true)
	case n.Over != nil && len(n.Over.OrderBy) == 0:
		if !slices.ContainsFunc(n.Over.Calls, func(c logical.OverCall) bool { return !slices.Contains(orderedFunctions, c.Call.Name) }) {
			n.Over.OrderBy = r.orderOf(n.Inputs[0], true)
		}
	case n.Aggregate != nil:
		var order []changelog.SortKey
		for i := range n.Aggregate.Calls {
			call := &n.Aggregate.Calls[i].Call
			if len(call.OrderBy) > 0 || call.Distinct || !slices.Contains(orderedAggregates, call.Name) {
				continue
			}
			if order == nil {
				order = r.orderOf(n.Inputs[0], true)
			}
			call.OrderBy = slices.Clone(order)
		}
	}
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
