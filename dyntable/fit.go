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

// fit says how a new plan goes on from an old one's checkpoint. It has, for each node
// and output of the new plan, its counterpart in the old, or -1.
type fit struct {
	old, fresh     *plan.Plan
	nodes, outputs []int
	// lenient lets the rows that have been read count as the old query took them.
	lenient bool

	// conversion is that of the job's view, if it needs one, and base the old node that it restates, if any.
	conversion *conversion
	base       int
	// needsWhole says that it relies on [viewFacts.whole], and blank names the columns that it leaves NULL.
	needsWhole bool
	blank      []string
}

// find works out how the new plan can go on where the old one stopped, or else returns why it cannot.
//
// It can if each operator with state has a twin, over the same subplan, and each output is unchanged,
// only appends to a sink or table, or fills a view whose rows can be converted. Any other result that changes
// cannot go on under another query, because the rows that it would retract are not those that it wrote.
func (f *fit) find(view viewFacts, isLateRows func(catalog.ID) bool) (misfit string) {
	old, fresh := f.old, f.fresh
	if old.Zone != fresh.Zone {
		return "Its time zone has changed."
	}
	known := classes{}
	was, is := classify(old, known, f.lenient), classify(fresh, known, f.lenient)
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
			return "It reads something for which it has no position."
		case remembers(fresh, n):
			return "An operator with state, or what feeds it, has changed, and it needs the rows that were read."
		}
		f.nodes = append(f.nodes, at)
	}
	for _, out := range fresh.Outputs {
		at := f.freeOutput(func(o plan.Output) bool {
			return o.Target == out.Target && o.Mode == out.Mode && was[o.Node] == is[out.Node]
		})
		isView := view.is != nil && out.Target == view.is.ID
		switch {
		case isView && at < 0:
			at = f.freeOutput(func(o plan.Output) bool { return o.Target == out.Target })
			misfit = f.convert(view, old.Outputs[at], out)
		case isView && retention.IsSet(view.was.Options) != retention.IsSet(view.is.Options):
			f.conversion = &conversion{From: view.was} // Its rows are stored in another order.
		case at >= 0:
		case isLateRows(out.Target) && !f.lenient:
			misfit = "Its late rows are not those of the new query."
		case !fresh.Nodes[out.Node].AppendOnly:
			misfit = "Its result can change, and the rows that it has written are not those of the new query."
		}
		if f.outputs = append(f.outputs, at); misfit != "" {
			return misfit
		}
	}
	for i, out := range fresh.Outputs {
		if f.outputs[i] < 0 {
			f.outputs[i] = f.freeOutput(func(o plan.Output) bool {
				return o.Target == out.Target && o.Mode == out.Mode && sameRows(old.Nodes[o.Node], fresh.Nodes[out.Node])
			})
		}
	}
	if slices.Max(f.outputs) < 0 {
		return "It writes other tables or columns than before."
	}
	return ""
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
	stored.Anchors, stored.Overrun = renumber(f.nodes, old.Anchors), old.Overrun
	for _, at := range f.nodes {
		if at >= 0 && old.Scopes != nil {
			at = old.Scopes[at]
		}
		stored.Scopes = append(stored.Scopes, at)
	}
	if f.conversion != nil && f.conversion.Base != nil {
		f.conversion.Scope = stored.Scopes[slices.Index(f.nodes, f.base)]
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
	if f.conversion != nil {
		c.Conversions, c.WakeAt = append(slices.Clone(c.Conversions), f.conversion), 0
	}
	for id, at := range f.nodes {
		frontier := dataflow.Frontier{Watermark: changelog.NoWatermark}
		if inputs := f.fresh.Nodes[id].Inputs; at >= 0 {
			frontier = frontiers[at]
		} else if len(inputs) == 1 {
			frontier = c.Frontiers[inputs[0]]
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
