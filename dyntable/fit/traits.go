package fit

import (
	"bytes"
	"encoding/json"
	"slices"

	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

func shapeOf(p *plan.Plan, n *plan.Node) factory.Shape {
	if len(n.Inputs) == 0 || n.Recursion != nil {
		return factory.Shape{}
	}
	var inputs []*plan.Node
	for _, id := range n.Inputs {
		inputs = append(inputs, p.Nodes[id])
	}
	return factory.ShapeOf(n, inputs)
}

// remembers reports whether what a node emits depends on the rows that it had before.
func remembers(p *plan.Plan, n *plan.Node) bool {
	return n.Recursion != nil || shapeOf(p, n).Partition != nil
}

// Timeless reports whether a plan's result depends only on what its inputs hold, and not on when that came.
func Timeless(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool {
		return n.Lookup != nil || n.TemporalJoin != nil || n.CountWindow != nil || shapeOf(p, n).Clock != plan.NoClock
	})
}

// CountsDistinct reports whether a plan has state that can only expire if it was made with a state_ttl.
func CountsDistinct(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool {
		return n.Aggregate != nil && slices.ContainsFunc(n.Aggregate.Calls, func(c aggregate.Call) bool { return c.Distinct })
	})
}

// SameShape reports whether a plan that reads one view can read another.
func SameShape(was, is *catalog.Relation) bool {
	return len(is.Columns) >= len(was.Columns) &&
		slices.EqualFunc(was.Columns, is.Columns[:len(was.Columns)], func(a, b catalog.Column) bool { return a.Type.Equal(b.Type) }) &&
		(!was.Keyed || is.Keyed && slices.Equal(was.Key, is.Key)) && (!was.AppendOnly || is.AppendOnly) && string(was.Derived) == string(is.Derived)
}

// SamePlan reports whether a job that is given the plan fresh, in catalog c, would run
// old, which may be nil or have its lookup inputs already.
func SamePlan(old, fresh *plan.Plan, c *catalog.Catalog) bool {
	stored := func(p *plan.Plan) []byte {
		p, err := p.WithLookupInputs(c)
		if err != nil {
			return nil
		}
		text, _ := json.Marshal(p) // plain data
		return text
	}
	text := stored(fresh)
	return old != nil && text != nil && bytes.Equal(stored(old), text)
}
