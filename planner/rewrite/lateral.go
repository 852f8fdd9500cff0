package rewrite

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// lateral joins left to a right input that may read left's columns, and returns a tree
// in which it no longer does. If the correlation is only in filters that can be pulled
// out of right, those become the join's condition. Otherwise it goes through a [domain].
//
// Guard, if not nil, is true of the left rows whose result will be used. Right must not
// fail for the others.
func (r *rewriter) lateral(kind logical.JoinKind, left, right *logical.Node, condition, guard *expr.Expr) *logical.Node {
	r.poll()
	if kind == plan.Left && condition == nil && oneRow(right) {
		kind = plan.Inner
	}
	if kind == plan.Inner && isUnit(right) {
		return filter(left, condition)
	}
	outer := right.Free()
	if !outer.Empty() {
		outer = outer.Intersect(left.OutputSet())
	}
	if outer.Empty() {
		return logical.NewJoin(kind, left, right, condition)
	}
	if guard != nil && !right.Contains(func(n *logical.Node) bool { return n.HasExpr(expr.CanFail) }) {
		guard = nil
	}
	perRow := right.Filter != nil || right.Compute != nil || right.TableFunction != nil
	switch {
	case kind == plan.Inner && perRow:
		if right.Compute != nil {
			right.Visit(logical.Visitor{Expr: func(e **expr.Expr) { *e = scalar.OnlyIf(guard, *e) }})
		}
		return filter(above(right, r.lateral(kind, left, right.Inputs[0], nil, guard)), condition)
	case kind == plan.Inner && right.Aggregate != nil && len(right.Aggregate.Keys) == 0:
		return filter(r.lateralTotal(left, right, outer, guard), condition)
	case kind == plan.Left && condition == nil && guard == nil:
		if padded := outerTableFunction(left, right); padded != nil {
			return padded
		}
	}
	if pulled, conditions, ok := r.pull(right, outer); ok && guard == nil && !r.reruns(left, right) {
		return logical.NewJoin(kind, left, pulled, scalar.And(append(conditions, condition)...))
	}
	left, d := r.newDomain(left, right, outer, guard)
	right, names := d.push(right)
	return logical.NewJoin(kind, left, right, scalar.And(d.same(nil, names), condition))
}

// reruns reports whether right, being volatile, is computed anew for each row of left. That takes a
// left that can be shared, since its rows are told apart by a random mark.
func (r *rewriter) reruns(left, right *logical.Node) bool {
	return !r.Continuous && right.Contains(isVolatile) && r.closed(left)
}

// outerTableFunction returns left LEFT JOIN LATERAL right ON true without a join, if right
// is just a function call. Otherwise it returns nil.
func outerTableFunction(left, right *logical.Node) *logical.Node {
	switch {
	case right.TableFunction != nil && isUnit(right.Inputs[0]):
		right.TableFunction.Outer = true
		return above(right, left)
	case right.Compute != nil:
		padded := right.Inputs[0].OutputSet()
		if right.HasExpr(func(e *expr.Expr) bool { return !scalar.NullWhen(e, padded) }) {
			return nil
		}
		if input := outerTableFunction(left, right.Inputs[0]); input != nil {
			return above(right, input)
		}
	}
	return nil
}

// lateralTotal joins left to a correlated aggregate that has no keys.
func (r *rewriter) lateralTotal(left, total *logical.Node, outer logical.Set, guard *expr.Expr) *logical.Node {
	if guard == nil && !total.ReadSet().Meets(outer) && !r.reruns(left, total) {
		if input, keys, conditions, ok := r.pullAsKeys(total.Inputs[0], outer); ok {
			total.Inputs[0], total.Aggregate.Keys = input, keys
			return r.joinGroups(left, total, scalar.And(conditions...))
		}
	}
	left, d := r.newDomain(left, total, outer, guard)
	names := d.groupBy(total)
	return r.joinGroups(left, total, d.same(nil, names))
}

// overNoRows returns the value of an aggregate over no rows, or nil if that is NULL.
func overNoRows(call logical.AggregateCall) *expr.Expr {
	switch call.Call.Name {
	case "count", "regr_count", "approx_count_distinct", "percent_rank":
		return must(expr.Cast(scalar.Bigint(0), call.Type, expr.Explicit))
	case "rank", "dense_rank", "cume_dist":
		return must(expr.Cast(scalar.Bigint(1), call.Type, expr.Explicit))
	case "collect":
		return &expr.Expr{Op: expr.OpMap, Type: call.Type}
	}
	return nil
}

// joinGroups joins each left row to its group, or to the aggregates' values over no rows.
func (r *rewriter) joinGroups(left, groups *logical.Node, condition *expr.Expr) *logical.Node {
	var defaults []logical.Binding
	for i, call := range groups.Aggregate.Calls {
		if empty := overNoRows(call); empty != nil {
			padded := r.twin(call.ID)
			groups.Aggregate.Calls[i].Column = padded
			defaults = append(defaults, logical.Binding{Column: call.Column, Expr: scalar.Coalesce(padded.Expr(), empty)})
		}
	}
	return logical.NewCompute(logical.NewJoin(plan.Left, left, groups, condition), defaults...)
}

// pull returns n without the conditions that read the outer columns, and those
// conditions, if applying them afterwards gives the same rows. It does not change n.
func (r *rewriter) pull(n *logical.Node, outer logical.Set) (*logical.Node, []*expr.Expr, bool) {
	if !n.Free().Meets(outer) {
		return n, nil, true
	}
	if n.Filter != nil {
		input, pulled, ok := r.pull(n.Inputs[0], outer)
		correlated, local := partition(expr.Conjuncts(n.Filter.Condition), reading(outer))
		return filter(input, local...), append(pulled, correlated...), ok
	}
	if isInnerJoin(n) {
		left, fromLeft, leftOK := r.pull(n.Inputs[0], outer)
		right, fromRight, rightOK := r.pull(n.Inputs[1], outer)
		correlated, local := partition(expr.Conjuncts(n.Join.Condition), reading(outer))
		return logical.NewJoin(plan.Inner, left, right, scalar.And(local...)), slices.Concat(fromLeft, fromRight, correlated), leftOK && rightOK
	}
	if n.ReadSet().Meets(outer) {
		return nil, nil, false
	}
	switch {
	case n.Compute != nil && !n.HasExpr(expr.CanFail), n.TableFunction != nil && !n.HasExpr(expr.CanFail), isFixedWindow(n):
		// Without the conditions it runs on rows that the query never asked about, so it must not fail.
		input, pulled, ok := r.pull(n.Inputs[0], outer)
		return above(n, input), pulled, ok
	case n.Join != nil && n.Join.Kind != plan.Full && !n.Inputs[1].Free().Meets(outer):
		left, pulled, ok := r.pull(n.Inputs[0], outer)
		return above(n, left, n.Inputs[1]), pulled, ok
	case n.Aggregate != nil && len(n.Aggregate.Keys) > 0, n.TopN != nil, n.Over != nil:
		input, keys, pulled, ok := r.pullAsKeys(n.Inputs[0], outer)
		split := above(n).Clone()
		split.Inputs = []*logical.Node{input}
		partitionBy(split, keys)
		return split, pulled, ok
	}
	return nil, nil, false
}

// pullAsKeys is pull for the input of a node that works on groups of rows. It succeeds
// if each outer row selects whole groups, once those are split by keys.
func (r *rewriter) pullAsKeys(n *logical.Node, outer logical.Set) (input *logical.Node, keys []logical.ID, pulled []*expr.Expr, ok bool) {
	if input, pulled, ok = r.pull(n, outer); !ok || n.Contains(func(n *logical.Node) bool { return guardsRisky(n, outer) }) {
		return nil, nil, nil, false
	}
	inner := input.OutputSet()
	for i, condition := range pulled {
		if !logical.ColumnsOf(condition).Meets(inner) {
			continue
		}
		equality, ok := scalar.AsEquality(condition, inner, outer)
		if !ok {
			return nil, nil, nil, false
		}
		var key logical.ID
		input, key = r.bind(input, "key", equality.Left)
		equality.Left = r.read(key)
		keys, pulled[i] = append(keys, key), equality.Expr()
	}
	return input, keys, pulled, true
}

// guardsRisky reports whether n is a filter in which a condition on the outer columns comes before one that may fail.
func guardsRisky(n *logical.Node, outer logical.Set) bool {
	if n.Filter == nil {
		return false
	}
	conditions := expr.Conjuncts(n.Filter.Condition)
	first := slices.IndexFunc(conditions, reading(outer))
	return first >= 0 && slices.ContainsFunc(conditions[first+1:], func(e *expr.Expr) bool { return scalar.IsRisky(e) && !reading(outer)(e) })
}

// partitionBy makes a node that works on groups of rows treat each value of keys apart.
func partitionBy(n *logical.Node, keys []logical.ID) {
	switch {
	case n.Aggregate != nil:
		n.Aggregate.Keys = append(n.Aggregate.Keys, keys...)
	case n.TopN != nil:
		n.TopN.PartitionBy = append(n.TopN.PartitionBy, keys...)
	case n.Over != nil:
		n.Over.PartitionBy = append(n.Over.PartitionBy, keys...)
	case n.Match != nil:
		n.Match.Spec.PartitionBy = append(n.Match.Spec.PartitionBy, keys...)
	case n.Window != nil && !isFixedWindow(n):
		n.Window.PartitionBy = append(n.Window.PartitionBy, keys...)
	}
}

// sinkBelowLateral moves a filter's conjuncts below a LATERAL item that they do not
// read. The items before it may become a domain, which later filters cannot enter,
// and must not be left as a cross join.
func sinkBelowLateral(n *logical.Node) {
	join := n.Inputs[0]
	if !hasLateral(join) {
		return
	}
	left := join.Inputs[0].OutputSet()
	sunk, rest := partition(expr.Conjuncts(n.Filter.Condition), func(e *expr.Expr) bool {
		return logical.ColumnsOf(e).Within(left) && !scalar.IsVolatile(e)
	})
	join.Inputs[0] = filter(join.Inputs[0], sunk...)
	if n.Filter.Condition = scalar.And(rest...); len(rest) == 0 {
		n.Filter.Condition = expr.Bool(true)
	}
}

func hasLateral(n *logical.Node) bool {
	for ; n.Join != nil && (n.Join.Kind == plan.Inner || n.Join.Kind == plan.Left); n = n.Inputs[0] {
		if !n.Inputs[1].Free().Empty() {
			return true
		}
	}
	return false
}
