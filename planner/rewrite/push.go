package rewrite

import (
	"math"
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// push returns n filtered by conditions, each as far down as it can go. None of them
// is volatile. They keep their order, and come after the filters that they reach, so
// that one which guards another still does.
func (r *rewriter) push(n *logical.Node, conditions []*expr.Expr) *logical.Node {
	r.poll()
	if !r.Continuous && slices.ContainsFunc(conditions, scalar.NeverTrue) {
		return &logical.Node{Values: &logical.Values{Columns: n.Output()}}
	}
	var passing, staying []*expr.Expr
	switch {
	case n.Filter != nil:
		staying, passing = partition(scalar.Factor(n.Filter.Condition), scalar.IsVolatile)
		if !n.Filter.Fence {
			return filter(r.push(n.Inputs[0], append(passing, conditions...)), staying...)
		}
		risky, safe := partition(conditions, scalar.IsRisky)
		return filter(r.push(n.Inputs[0], append(passing, safe...)), append(staying, risky...)...)
	case n.Join != nil:
		return r.pushJoin(n, conditions)
	case n.SetOperation != nil:
		r.pushUnion(n, conditions)
		return n
	case n.Compute != nil:
		passing, staying = r.throughCompute(n.Compute, conditions)
	case n.TableFunction != nil:
		staying, passing = partition(conditions, reading(logical.IDSet(n.TableFunction.Columns)))
	case isFixedWindow(n):
		staying, passing = partition(conditions, reading(logical.IDSet(n.Window.Columns)))
	case n.Repeat != nil:
		passing = conditions
	case n.Over != nil:
		if top, rest := r.rankFilter(n, conditions); top != nil {
			return r.push(top, rest)
		}
		passing, staying = r.throughGroups(n.Over.PartitionBy, conditions)
	case n.TopN != nil:
		passing, staying = r.throughGroups(n.TopN.PartitionBy, conditions)
	case n.Aggregate != nil:
		passing, staying = r.throughGroups(n.Aggregate.Keys, conditions)
	case n.Window != nil:
		passing, staying = r.throughGroups(n.Window.PartitionBy, conditions)
	case n.Match != nil:
		passing, staying = r.throughGroups(n.Match.Spec.PartitionBy, conditions)
	default:
		staying = conditions
	}
	for i, input := range n.Inputs {
		n.Inputs[i] = r.push(input, passing)
	}
	return filter(n, staying...)
}

// fence keeps the conditions that may fail from being pushed into n.
func fence(n *logical.Node) *logical.Node {
	return &logical.Node{Inputs: []*logical.Node{n}, Filter: &logical.Filter{Condition: expr.Bool(true), Fence: true}}
}

// followsClock reports whether e can change for a row that does not.
func (r *rewriter) followsClock(e *expr.Expr) bool {
	return scalar.Unrepeatable(e, r.Continuous)
}

func (r *rewriter) throughCompute(c *logical.Compute, conditions []*expr.Expr) (passing, staying []*expr.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	var unstable logical.Set
	for _, b := range c.Bindings {
		if r.followsClock(b.Expr) {
			unstable.Add(b.ID)
		}
	}
	values := definitions(c)
	for _, condition := range conditions {
		inlined := scalar.Inline(condition, values)
		switch {
		case len(staying) > 0 && expr.CanFail(inlined):
			staying = append(staying, condition)
		case inlined == condition:
			passing = append(passing, condition)
		case reading(unstable)(condition) || scalar.TooLarge(inlined):
			staying = append(staying, condition)
		default:
			passing = append(passing, expr.Conjuncts(r.fold(inlined))...)
		}
	}
	return passing, staying
}

// throughGroups passes the conditions that keep or remove whole groups. It holds back
// those on a window's bounds, which would come between an aggregate and its window, and
// those on the clock, which would make an append-only input an updating one.
func (r *rewriter) throughGroups(keys []logical.ID, conditions []*expr.Expr) (passing, staying []*expr.Expr) {
	columns := logical.SetOf(keys...)
	if r.Continuous {
		columns = columns.Without(r.windowColumns)
	}
	return partition(conditions, func(e *expr.Expr) bool {
		return len(keys) > 0 && readingOnly(columns)(e) && !r.followsClock(e)
	})
}

func (r *rewriter) pushUnion(n *logical.Node, conditions []*expr.Expr) {
	for i, input := range n.Inputs {
		names := map[logical.ID]logical.ID{}
		for j, c := range n.SetOperation.Columns {
			names[c.ID] = n.SetOperation.From[i][j]
		}
		own := make([]*expr.Expr, len(conditions))
		for j, condition := range conditions {
			own[j] = logical.Rename(condition, names)
		}
		n.Inputs[i] = r.push(input, own)
	}
}

// rankFilter returns a top-N in place of a ranking whose result the conditions bound,
// and the conditions that are left. It returns nil if n is not such a ranking.
func (r *rewriter) rankFilter(n *logical.Node, conditions []*expr.Expr) (*logical.Node, []*expr.Expr) {
	if len(n.Over.Calls) != 1 {
		return nil, nil
	}
	rank := n.Over.Calls[0]
	top := &logical.TopN{PartitionBy: n.Over.PartitionBy, OrderBy: n.Over.OrderBy, Ranking: plan.Ranking(rank.Call.Name), Last: math.MaxInt64}
	if top.Ranking != plan.RowNumber && top.Ranking != plan.Rank && top.Ranking != plan.DenseRank {
		return nil, nil
	}
	var rest []*expr.Expr
	for _, condition := range conditions {
		low, high, exact := scalar.IntegerBounds(condition, rank.ID)
		top.Offset, top.Last = max(top.Offset, max(low, 1)-1), min(top.Last, high)
		if !exact {
			rest = append(rest, condition)
		}
	}
	if top.Last == math.MaxInt64 || top.Last <= top.Offset {
		return nil, nil
	}
	result := &logical.Node{Inputs: n.Inputs, TopN: top}
	if top.Last == top.Offset+1 {
		return logical.NewCompute(result, logical.Binding{Column: rank.Column, Expr: scalar.Bigint(top.Last)}), rest
	}
	top.Rank = &rank.Column
	return result, rest
}
