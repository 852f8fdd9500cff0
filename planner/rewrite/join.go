package rewrite

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

func (r *rewriter) pushJoin(n *logical.Node, conditions []*expr.Expr) *logical.Node {
	dropPadding(n, conditions)
	if isInnerJoin(n) {
		return r.orderJoins(n, conditions)
	}
	j := n.Join
	on := scalar.Factor(j.Condition)
	if j.Kind == plan.Full {
		n.Inputs[0], n.Inputs[1], j.Condition = r.push(n.Inputs[0], nil), r.push(n.Inputs[1], nil), scalar.And(on...)
		return filter(n, conditions...)
	}
	left, right := n.Inputs[0].OutputSet(), n.Inputs[1].OutputSet()
	movable := func(side logical.Set) func(*expr.Expr) bool {
		return func(e *expr.Expr) bool { return readingOnly(side)(e) && !scalar.IsVolatile(e) }
	}
	toLeft, staying := partition(conditions, readingOnly(left))
	if j.Kind == plan.Semi || j.Kind == plan.Inner {
		var early []*expr.Expr
		early, on = partition(on, movable(left))
		toLeft = append(early, toLeft...)
	}
	if j.Kind == plan.Semi || j.Kind == plan.Anti {
		// The join guards the conditions above it, as an EXISTS that comes first in a WHERE does.
		staying, toLeft = partition(toLeft, func(e *expr.Expr) bool { return expr.CanFail(e) && slices.Contains(conditions, e) })
	}
	n.Inputs[0] = r.push(n.Inputs[0], toLeft)
	if j.AsOf != nil {
		var hoisted []*expr.Expr
		if j.Kind == plan.Inner { // The key may be tested in WHERE.
			var moved []*expr.Expr
			staying, moved = partition(staying, r.followsClock)
			on = append(on, moved...)
		}
		n.Inputs[1], hoisted = hoistFilters(r.push(n.Inputs[1], nil))
		j.Condition = scalar.And(append(hoisted, on...)...)
		return filter(n, staying...)
	}
	toRight, on := partition(on, movable(right))
	implied, _ := partition(scalar.Implied(append(facts(n.Inputs[0]), on...)), readingOnly(right))
	n.Inputs[1], j.Condition = r.push(n.Inputs[1], append(toRight, implied...)), scalar.And(on...)
	return filter(n, staying...)
}

func isInnerJoin(n *logical.Node) bool {
	return n.Join != nil && n.Join.Kind == plan.Inner && n.Join.AsOf == nil
}

// dropPadding narrows an outer join whose padded rows the conditions would remove.
func dropPadding(n *logical.Node, conditions []*expr.Expr) {
	if len(conditions) == 0 || n.Join.Kind != plan.Left && n.Join.Kind != plan.Full {
		return
	}
	rejects := func(side int) bool {
		padded := n.Inputs[side].OutputSet()
		return slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return scalar.RejectsNull(e, padded) })
	}
	if n.Join.Kind == plan.Full {
		if !rejects(0) {
			if !rejects(1) {
				return
			}
			slices.Reverse(n.Inputs)
		}
		n.Join.Kind = plan.Left
	}
	if rejects(1) {
		n.Join.Kind = plan.Inner
	}
}

// hoistFilters takes the filters off the top of a versioned table. They must test the
// version that holds; applied first, they would let an older one stand in for it.
func hoistFilters(n *logical.Node) (*logical.Node, []*expr.Expr) {
	if n.Filter == nil && n.Compute == nil {
		return n, nil
	}
	input, hoisted := hoistFilters(n.Inputs[0])
	if n.Filter != nil {
		return input, append(hoisted, expr.Conjuncts(n.Filter.Condition)...)
	}
	return above(n, input), hoisted
}

// facts returns conditions that all rows of n meet.
func facts(n *logical.Node) []*expr.Expr {
	switch {
	case n.Filter != nil:
		return append(facts(n.Inputs[0]), expr.Conjuncts(n.Filter.Condition)...)
	case isInnerJoin(n):
		return append(facts(n.Inputs[0]), facts(n.Inputs[1])...)
	case n.Compute != nil, n.Aggregate != nil, n.TopN != nil, n.Over != nil, n.Join != nil && n.Join.Kind != plan.Full:
		return facts(n.Inputs[0])
	}
	return nil
}

// joinGraph is a tree of inner joins, taken apart.
type joinGraph struct {
	inputs     []joinInput
	conditions []joinCondition
	// keys are those of the inputs that have one.
	keys []logical.Set
}

type joinInput struct {
	node    *logical.Node
	columns logical.Set
	// links are the conditions that read it and some other input.
	links []joinCondition
}

type joinCondition struct {
	expr    *expr.Expr
	columns logical.Set
}

// flatten adds the inputs of the inner joins at the top of n to the graph. It returns
// their conditions followed by those from above.
func (g *joinGraph) flatten(n *logical.Node, above []*expr.Expr) []*expr.Expr {
	if n.Join != nil {
		dropPadding(n, above)
	}
	switch {
	case isInnerJoin(n):
		above = append(scalar.Factor(n.Join.Condition), above...)
		return g.flatten(n.Inputs[1], g.flatten(n.Inputs[0], above))
	case n.Filter != nil && !n.Filter.Fence && !scalar.IsVolatile(n.Filter.Condition):
		return g.flatten(n.Inputs[0], append(scalar.Factor(n.Filter.Condition), above...))
	case !isUnit(n):
		g.inputs = append(g.inputs, joinInput{node: n, columns: n.OutputSet()})
	}
	return above
}

// orderJoins rebuilds a tree of inner joins so that each input is joined by a condition
// if it can be. There are no statistics to go by, so otherwise the written order stands.
func (r *rewriter) orderJoins(n *logical.Node, conditions []*expr.Expr) *logical.Node {
	var g joinGraph
	volatile, conditions := partition(g.flatten(n, conditions), scalar.IsVolatile)
	if len(g.inputs) == 0 {
		g.inputs = []joinInput{{node: logical.Unit()}}
	}
	for _, e := range append(conditions, scalar.Implied(conditions)...) {
		g.conditions = append(g.conditions, joinCondition{e, logical.ColumnsOf(e)})
	}
	// Another order could separate two inputs that make an interval or window join.
	timed := r.Continuous && n.Contains(r.hasTime)
	for i := range g.inputs {
		input := &g.inputs[i]
		own := g.take(input.columns)
		for _, c := range g.conditions {
			if !c.columns.Meets(input.columns) {
				continue
			}
			input.links = append(input.links, c)
			if implied := scalar.Restriction(c.expr, input.columns); implied != nil {
				own = append(own, implied)
			}
		}
		input.node = r.push(input.node, own)
		if key := r.keyOf(input.node); key != nil && !timed {
			g.keys = append(g.keys, key)
		}
	}
	tree, joined := g.inputs[0].node, g.inputs[0].columns
	for rest := g.inputs[1:]; len(rest) > 0; {
		best, bestScore := 0, -1
		for i, input := range rest {
			if score := g.score(joined, input); score > bestScore {
				best, bestScore = i, score
			}
		}
		joined = joined.Union(rest[best].columns)
		later, on := partition(g.take(joined), r.followsClock)
		tree = filter(logical.NewJoin(plan.Inner, tree, rest[best].node, scalar.And(on...)), later...)
		rest = slices.Delete(rest, best, best+1)
	}
	return filter(tree, volatile...)
}

// take removes and returns the conditions that read no other columns.
func (g *joinGraph) take(columns logical.Set) []*expr.Expr {
	var taken []*expr.Expr
	g.conditions = slices.DeleteFunc(g.conditions, func(c joinCondition) bool {
		if c.columns.Within(columns) {
			taken = append(taken, c.expr)
		}
		return c.columns.Within(columns)
	})
	return taken
}

// How well an input suits being joined next.
const (
	unconnected = iota
	byCondition
	byEquality
	// byKey is a join on a key of either side, which makes no more rows than the other has.
	byKey
)

func (g *joinGraph) score(joined logical.Set, input joinInput) int {
	score := unconnected
	var equated logical.Set
	for _, c := range input.links {
		if !c.columns.Meets(joined) || !c.columns.Without(joined).Within(input.columns) {
			continue
		}
		score = max(score, byCondition)
		if _, ok := scalar.AsEquality(c.expr, joined, input.columns); ok {
			score, equated = byEquality, equated.Union(c.columns)
		}
	}
	if score == byEquality && slices.ContainsFunc(g.keys, func(key logical.Set) bool { return key.Within(equated) }) {
		return byKey
	}
	return score
}

func (r *rewriter) hasTime(n *logical.Node) bool {
	if n.Scan != nil {
		relation := r.Relations[n.Scan.Relation]
		return n.Scan.Time != 0 || len(relation.Derived) > 0
	}
	return n.Window != nil || n.Ref != nil || n.HasExpr(scalar.IsProcessingTime)
}

// keyOf returns a key of n that is plain to see, or nil.
func (r *rewriter) keyOf(n *logical.Node) logical.Set {
	for n.Filter != nil || n.Compute != nil {
		n = n.Inputs[0]
	}
	switch {
	case n.Aggregate != nil && n.Aggregate.Emit == nil:
		return logical.SetOf(n.Aggregate.Keys...)
	case n.Scan != nil && r.Relations[n.Scan.Relation].Kind != catalog.OutsideTable:
		return r.declaredKey(n.Scan)
	}
	return nil
}

// declaredKey returns the columns of a relation's primary key, or nil.
func (r *rewriter) declaredKey(s *logical.Scan) logical.Set {
	return logical.SetOf(s.IDsAt(r.Relations[s.Relation].Key)...)
}
