package rewrite

import (
	"math"
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// postpone moves the columns that may fail above the joins, filters and limits that do
// not read them, so that a row which one of those drops fails nothing.
func (r *rewriter) postpone(n *logical.Node) *logical.Node {
	for i, input := range n.Inputs {
		n.Inputs[i] = r.postpone(input)
	}
	r.poll()
	switch {
	case n.Compute != nil:
		return r.inlineGuarded(n)
	case n.Aggregate != nil:
		return r.guardFiltered(n)
	case n.Filter == nil && n.Join == nil && n.TopN == nil:
		return n
	}
	result := n
	for i, input := range n.Inputs {
		if input.Compute == nil || i == 1 && (n.Join.AsOf != nil || n.Join.Kind == plan.Semi || n.Join.Kind == plan.Anti) {
			continue
		}
		var padded logical.Set
		if n.Join != nil && (n.Join.Kind == plan.Full || n.Join.Kind == plan.Left && i == 1) {
			padded = input.OutputSet()
		}
		var layers [][]logical.Binding
		n.Inputs[i], layers = r.takeRisky(input, n.ReadSet(), padded)
		for _, bindings := range layers {
			result = logical.NewCompute(result, bindings...)
		}
	}
	return result
}

// inlineGuarded makes a Compute compute for itself the columns that may fail, and that it
// reads only under some condition.
func (r *rewriter) inlineGuarded(n *logical.Node) *logical.Node {
	_, layers := r.takeRisky(n.Inputs[0], nil, nil)
	if layers == nil {
		return n
	}
	exprs := exprsOf(n.Compute.Bindings)
	for _, risky := range slices.Backward(slices.Concat(layers...)) {
		if scalar.Guard(exprs, risky.ID) == nil {
			continue
		}
		for i, e := range exprs {
			if e = scalar.Inline(e, map[logical.ID]*expr.Expr{risky.ID: risky.Expr}); !scalar.TooLarge(e) {
				exprs[i], n.Compute.Bindings[i].Expr = e, e
			}
		}
	}
	return n
}

// guardFiltered gives the aggregate calls that have a FILTER their own copies of the arguments that may fail.
func (r *rewriter) guardFiltered(n *logical.Node) *logical.Node {
	_, layers := r.takeRisky(n.Inputs[0], nil, nil)
	risky := slices.Concat(layers...)
	var guarded []logical.Binding
	for _, call := range n.Aggregate.Calls {
		for i, arg := range call.Call.Args {
			// The binder has put a CASE around an argument that is written as one that may fail.
			unguarded := func(b logical.Binding) bool { return b.ID == arg && b.Expr.Op != expr.OpCase }
			if call.Call.Filter != nil && len(call.Call.OrderBy) == 0 && slices.ContainsFunc(risky, unguarded) {
				c := r.twin(arg)
				guarded = append(guarded, logical.Binding{Column: c, Expr: scalar.OnlyIf(r.read(*call.Call.Filter), r.read(arg))})
				call.Call.Args[i] = c.ID
			}
		}
	}
	if guarded != nil {
		n.Inputs[0] = r.inlineGuarded(logical.NewCompute(n.Inputs[0], guarded...))
	}
	return n
}

// takeRisky takes out of the Compute nodes at the top of n the columns that may fail, with those
// that are made of them. It returns them by node, the lowest first. Wanted columns stay. So do those
// that would not be NULL in a row whose padded columns are, if there are any such.
func (r *rewriter) takeRisky(n *logical.Node, wanted, padded logical.Set) (*logical.Node, [][]logical.Binding) {
	var stack [][]logical.Binding
	rest := n
	for ; rest.Compute != nil; rest = rest.Inputs[0] {
		stack = append(stack, rest.Compute.Bindings)
		for _, b := range rest.Compute.Bindings {
			if wanted.Has(b.ID) || r.followsClock(b.Expr) || padded != nil && !scalar.NullWhen(b.Expr, padded) {
				wanted.Add(b.ID)
				logical.EachColumn(b.Expr, wanted.Add)
			}
		}
	}
	var layers [][]logical.Binding
	var taken logical.Set
	for _, bindings := range slices.Backward(stack) {
		moved, kept := partition(bindings, func(b logical.Binding) bool {
			return !wanted.Has(b.ID) && (scalar.IsRisky(b.Expr) || reading(taken)(b.Expr))
		})
		for _, b := range moved {
			taken.Add(b.ID)
		}
		rest, layers = logical.NewCompute(rest, kept...), append(layers, moved)
	}
	if taken.Empty() {
		return n, nil
	}
	return rest, layers
}

// postponeResult lets the ORDER BY and LIMIT of a one-off query drop rows before the
// columns that may fail are computed.
func (r *rewriter) postponeResult() {
	if r.Limit == nil || *r.Limit >= math.MaxInt64-r.Offset {
		return
	}
	top := &logical.Node{TopN: &logical.TopN{OrderBy: slices.Clone(r.OrderBy), Ranking: plan.RowNumber, Last: r.Offset + *r.Limit}}
	input, layers := r.takeRisky(r.Root, top.ReadSet(), nil)
	if layers == nil {
		return
	}
	if r.Root = above(top, input); *r.Limit == 0 {
		r.Root = &logical.Node{Values: &logical.Values{Columns: input.Output()}}
	}
	for _, bindings := range layers {
		r.Root = logical.NewCompute(r.Root, bindings...)
	}
}
