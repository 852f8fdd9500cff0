package rewrite

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// orderOf returns the order in which PostgreSQL would give n's rows, where SQL does
// not promise one but its users rely on it: that of an ordered subquery and, if
// natural is set, that of a VALUES list or set-returning function, which it numbers.
func (r *rewriter) orderOf(n *logical.Node, natural bool) []changelog.SortKey {
	switch {
	case n.Sort != nil && len(n.Sort.OrderBy) > 0:
		return slices.Clone(n.Sort.OrderBy)
	case n.Sort != nil, n.Compute != nil, n.Filter != nil, n.Emit != nil, n.Over != nil && len(n.Over.PartitionBy)+len(n.Over.OrderBy) == 0:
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

// inputOrder returns the natural order of n's input, or nil if its rows come in that order anyway.
func (r *rewriter) inputOrder(n *logical.Node) []changelog.SortKey {
	source, calls := n.Inputs[0], false
	for ; len(source.Subqueries) == 0 && (source.Compute != nil || source.Filter != nil || source.TableFunction != nil); source = source.Inputs[0] {
		calls = calls || source.TableFunction != nil
	}
	// Sorting by ordinality would interleave what the calls make of several rows.
	if calls && !r.Continuous && source.Values == nil && len(r.orderOf(source, false)) == 0 {
		return nil
	}
	return r.orderOf(n.Inputs[0], true)
}

// listsRows reports whether an aggregate's result shows the order of its rows.
func listsRows(name string) bool {
	return name == "array_agg" || name == "string_agg" || name == "listagg" || strings.HasPrefix(name, "json")
}

// frameless are the window functions that go by a row's place alone.
var frameless = []string{"row_number", "lag", "lead", "ntile"}

// seesOrder reports whether a window function without ORDER BY shows the order in which its rows come.
func seesOrder(c logical.OverCall) bool {
	frame := c.Call.Frame
	return frame.Unit == "rows" && (!frame.Start.Unbounded || !frame.End.Unbounded) || listsRows(c.Call.Name) ||
		slices.Contains(frameless, c.Call.Name) || slices.Contains([]string{"first_value", "last_value", "nth_value"}, c.Call.Name)
}

// seesPeers reports whether a window function, apart from its frame's bounds, depends on which rows are tied.
func seesPeers(c logical.OverCall) bool {
	return c.Call.Frame.Exclude == "group" || c.Call.Frame.Exclude == "ties" ||
		slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, c.Call.Name)
}

// orderWindow gives a window that names no order that of its input.
func (r *rewriter) orderWindow(n *logical.Node) {
	o := n.Over
	if !slices.ContainsFunc(o.Calls, seesOrder) || slices.ContainsFunc(o.Calls, seesPeers) {
		return
	}
	o.OrderBy = r.inputOrder(n)
	for i := range o.Calls {
		// All rows were tied, so a frame of peers had them all.
		if frame := &o.Calls[i].Call.Frame; len(o.OrderBy) > 0 && frame.Unit != "rows" && !slices.Contains(frameless, o.Calls[i].Call.Name) {
			frame.Start, frame.End = plan.Bound{Unbounded: true}, plan.Bound{Unbounded: true}
		}
	}
}

// inheritOrder gives the order of n's input to those parts of n that depend on an order and name none.
func (r *rewriter) inheritOrder(n *logical.Node) {
	switch {
	case n.Sort != nil && len(n.Sort.OrderBy) == 0 && (n.Sort.Limit != nil || n.Sort.Offset != nil):
		n.Sort.OrderBy = r.inputOrder(n)
	case n.Over != nil && len(n.Over.OrderBy) == 0:
		r.orderWindow(n)
	case computesEffect(n):
		n.Inputs[0] = r.sorted(n.Inputs[0])
	case n.Aggregate != nil:
		var order []changelog.SortKey
		for i := range n.Aggregate.Calls {
			call := &n.Aggregate.Calls[i].Call
			if len(call.OrderBy) > 0 || call.Distinct || !listsRows(call.Name) {
				continue
			}
			if order == nil {
				order = r.inputOrder(n)
			}
			call.OrderBy = slices.Clone(order)
		}
	}
}
