package dyntable

import (
	"bytes"
	"encoding/json"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// SamePlan reports whether a job that is given the plan fresh, in catalog c, would run
// old, which may be nil or have come from [Engine.Plan].
func SamePlan(old, fresh *plan.Plan, c *catalog.Catalog) bool {
	stored := func(p *plan.Plan) []byte {
		p, err := withLookupInputs(p, c)
		if err != nil {
			return nil
		}
		text, _ := json.Marshal(p) // plain data
		return text
	}
	text := stored(fresh)
	return old != nil && text != nil && bytes.Equal(stored(old), text)
}

// fit says how a new plan goes on from an old one's checkpoint. It has, for each node
// and output of the new plan, its counterpart in the old, or -1.
type fit struct {
	old, fresh     *plan.Plan
	nodes, outputs []int
}

// findFit returns how a plan can go on where another stopped, or else why it cannot.
//
// It can if each operator with state has a twin, over the same subplan, and each output either
// is unchanged or only appends to a sink or table. A result that changes cannot go on under
// another query, because the rows that it would retract are not those that it wrote.
func findFit(old, fresh *plan.Plan, isView func(catalog.ID) bool) (_ *fit, misfit string) {
	if old.Zone != fresh.Zone {
		return nil, "Its time zone has changed."
	}
	classes := map[string]int{}
	was, is := classify(old, classes), classify(fresh, classes)
	f := &fit{old: old, fresh: fresh}
	for _, out := range fresh.Outputs {
		node := fresh.Nodes[out.Node]
		at := f.freeOutput(func(o plan.Output) bool {
			return o.Target == out.Target && o.Mode == out.Mode && was[o.Node] == is[out.Node]
		})
		switch {
		case at >= 0:
		case isView(out.Target):
			return nil, "A view must equal its query, also for the rows that it has read."
		case !node.AppendOnly:
			return nil, "Its result can change, and the rows that it has written are not those of the new query."
		}
		f.outputs = append(f.outputs, at)
	}
	for i, out := range fresh.Outputs {
		if f.outputs[i] < 0 {
			f.outputs[i] = f.freeOutput(func(o plan.Output) bool {
				return o.Target == out.Target && o.Mode == out.Mode && sameRows(old.Nodes[o.Node], fresh.Nodes[out.Node])
			})
		}
	}
	if slices.Max(f.outputs) < 0 {
		return nil, "It writes other tables or columns than before."
	}
	for id, n := range fresh.Nodes {
		at := -1
		for other := range old.Nodes {
			if at < 0 && was[other] == is[id] && !slices.Contains(f.nodes, other) {
				at = other
			}
		}
		if at < 0 && n.Scan != nil {
			at = onlyScan(old, n.Scan.Relation)
		}
		switch {
		case at >= 0:
		case len(n.Inputs) == 0:
			return nil, "It reads something for which it has no position."
		case remembers(fresh, n):
			return nil, "An operator with state, or what feeds it, has changed, and it needs the rows that were read."
		}
		f.nodes = append(f.nodes, at)
	}
	return f, ""
}

// freeOutput returns the first old output that suits and has no successor yet, or -1.
func (f *fit) freeOutput(suits func(plan.Output) bool) int {
	for i, out := range f.old.Outputs {
		if suits(out) && !slices.Contains(f.outputs, i) {
			return i
		}
	}
	return -1
}

// classify numbers a plan's nodes, so that two have the same number if they compute the same
// from the same. The names of columns do not count.
func classify(p *plan.Plan, classes map[string]int) []int {
	numbers := make([]int, len(p.Nodes))
	var number func(id int) int
	number = func(id int) int {
		if numbers[id] != 0 {
			return numbers[id]
		}
		n := *p.Nodes[id]
		n.Inputs, n.Columns = slices.Clone(n.Inputs), slices.Clone(n.Columns)
		for i, input := range n.Inputs {
			n.Inputs[i] = number(input)
		}
		for i := range n.Columns {
			n.Columns[i].Name = ""
		}
		text, _ := json.Marshal(n) // plain data
		if classes[string(text)] == 0 {
			classes[string(text)] = len(classes) + 1
		}
		numbers[id] = classes[string(text)]
		return numbers[id]
	}
	for id := range p.Nodes {
		number(id)
	}
	return numbers
}

func sameRows(a, b *plan.Node) bool {
	return slices.EqualFunc(changelog.TypesOf(a.Columns), changelog.TypesOf(b.Columns), changelog.Type.Equal)
}

// onlyScan returns the scan of a relation, or -1 unless the plan has exactly one.
func onlyScan(p *plan.Plan, relation catalog.ID) int {
	reads := func(n *plan.Node) bool { return n.Scan != nil && n.Scan.Relation == relation }
	first := slices.IndexFunc(p.Nodes, reads)
	if slices.ContainsFunc(p.Nodes[first+1:], reads) {
		return -1
	}
	return first
}

func shapeOf(p *plan.Plan, n *plan.Node) operator.Shape {
	if len(n.Inputs) == 0 || n.Recursion != nil {
		return operator.Shape{}
	}
	var inputs []*plan.Node
	for _, id := range n.Inputs {
		inputs = append(inputs, p.Nodes[id])
	}
	return operator.ShapeOf(n, inputs)
}

// remembers reports whether what a node emits depends on the rows that it had before.
func remembers(p *plan.Plan, n *plan.Node) bool {
	return n.Recursion != nil || shapeOf(p, n).Partition != nil
}

// timeless reports whether a plan's result depends only on what its inputs hold, and not on when that came.
func timeless(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool {
		return n.Lookup != nil || n.TemporalJoin != nil || n.CountWindow != nil || shapeOf(p, n).Clock != plan.NoClock
	})
}

// countsDistinct reports whether a plan has state that can only expire if it was made with a state_ttl.
func countsDistinct(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool {
		return n.Aggregate != nil && slices.ContainsFunc(n.Aggregate.Calls, func(c aggregate.Call) bool { return c.Distinct })
	})
}

// stateful counts the operators with state in the new plan, and those of the old that it lacks.
func (f *fit) stateful() (kept, dropped int) {
	for id, n := range f.old.Nodes {
		switch {
		case !remembers(f.old, n):
		case slices.Contains(f.nodes, id):
			kept++
		default:
			dropped++
		}
	}
	return kept, dropped
}

// dropsOutput reports whether an output of the old plan has no successor.
func (f *fit) dropsOutput() bool {
	kept := slices.DeleteFunc(slices.Clone(f.outputs), func(at int) bool { return at < 0 })
	return len(kept) < len(f.old.Outputs)
}

// inherit gives a new job the names under which the old one stored things.
func (f *fit) inherit(stored *storedJob, old *job) {
	stored.Incarnation, stored.Since, stored.Expired = old.Incarnation, old.Since, old.expires()
	stored.Anchors = renumber(f.nodes, old.Anchors)
	for _, at := range f.nodes {
		if at >= 0 && old.Scopes != nil {
			at = old.Scopes[at]
		}
		stored.Scopes = append(stored.Scopes, at)
	}
	unused := len(f.old.Outputs) + slices.Max(append([]int{0}, old.Slots...))
	for i, at := range f.outputs {
		if stored.Slots = append(stored.Slots, unused+i); at >= 0 {
			stored.Slots[i] = old.slot(at)
		}
	}
}

// translate returns an old checkpoint in the new plan's terms.
func (f *fit) translate(c checkpoint) *checkpoint {
	if c.Cursor == 0 {
		return &c
	}
	frontiers := c.Frontiers
	c.Frontiers, c.Inputs, c.Receipts = nil, renumber(f.nodes, c.Inputs), renumber(f.outputs, c.Receipts)
	for _, at := range f.nodes {
		frontier := dataflow.Frontier{Watermark: changelog.NoWatermark}
		if at >= 0 {
			frontier = frontiers[at]
		}
		c.Frontiers = append(c.Frontiers, frontier)
	}
	for _, out := range f.fresh.Outputs {
		c.Frontiers = append(c.Frontiers, c.Frontiers[out.Node])
	}
	return &c
}

// renumber moves the values of a map from the old numbers to the new.
func renumber[V any](counterparts []int, old map[int]V) map[int]V {
	moved := map[int]V{}
	for id, at := range counterparts {
		if value, ok := old[at]; ok {
			moved[id] = value
		}
	}
	return moved
}
