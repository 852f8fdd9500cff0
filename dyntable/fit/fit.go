// Package fit decides what a replaced job can keep under its new plan.
//
// [Find] pairs the nodes and outputs of two plans. The [Fit] that it returns renumbers what the old
// job has stored, and may have a [Conversion] for the rows of its view. Nothing here reads the disk.
package fit

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// Fit says how a new plan goes on from an old one's checkpoint.
type Fit struct {
	// Nodes and Outputs have, for each of the new plan's, its counterpart in the old, or -1.
	Nodes, Outputs []int
	// Lenient lets the rows that have been read count as the old query took them.
	Lenient bool
	// Conversion is that of the job's view, if it needs one.
	Conversion *Conversion

	old, fresh *plan.Plan
	// base is the old node that the conversion restates, if any.
	base int
	// needsWhole says that it relies on [Condition.Whole], and blank names the columns that it leaves NULL.
	needsWhole bool
	blank      []string
}

// Find works out how a new plan can go on where an old one stopped, or else returns why it cannot.
//
// It can if each operator with state has a twin, over the same subplan, and each output is unchanged,
// only appends to a sink or table, or fills a view whose rows can be converted. Any other result that changes
// cannot go on under another query, because the rows that it would retract are not those that it wrote.
func Find(old, fresh *plan.Plan, view View, lenient bool, isLateRows func(catalog.ID) bool) (_ *Fit, misfit string) {
	f := &Fit{old: old, fresh: fresh, Lenient: lenient}
	if misfit := f.find(view, isLateRows); misfit != "" {
		return nil, misfit
	}
	return f, ""
}

func (f *Fit) find(view View, isLateRows func(catalog.ID) bool) (misfit string) {
	old, fresh := f.old, f.fresh
	if old.Zone != fresh.Zone {
		return "Its time zone has changed."
	}
	known := classes{}
	was, is := classify(old, known, f.Lenient), classify(fresh, known, f.Lenient)
	for id, n := range fresh.Nodes {
		at := -1
		for other := range old.Nodes {
			if at < 0 && was[other] == is[id] && !slices.Contains(f.Nodes, other) {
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
		f.Nodes = append(f.Nodes, at)
	}
	for _, out := range fresh.Outputs {
		at := f.freeOutput(func(o plan.Output) bool {
			return o.Target == out.Target && o.Mode == out.Mode && was[o.Node] == is[out.Node]
		})
		isView := view.Is != nil && out.Target == view.Is.ID
		switch {
		case isView && at < 0:
			at = f.freeOutput(func(o plan.Output) bool { return o.Target == out.Target })
			misfit = f.convert(view, old.Outputs[at], out)
		case isView && table.Retention.IsSet(view.Was.Options) != table.Retention.IsSet(view.Is.Options):
			f.Conversion = &Conversion{From: view.Was} // Its rows are stored in another order.
		case at >= 0:
		case isLateRows(out.Target) && !f.Lenient:
			misfit = "Its late rows are not those of the new query."
		case !fresh.Nodes[out.Node].AppendOnly:
			misfit = "Its result can change, and the rows that it has written are not those of the new query."
		}
		if f.Outputs = append(f.Outputs, at); misfit != "" {
			return misfit
		}
	}
	for i, out := range fresh.Outputs {
		if f.Outputs[i] < 0 {
			f.Outputs[i] = f.freeOutput(func(o plan.Output) bool {
				return o.Target == out.Target && o.Mode == out.Mode && sameRows(old.Nodes[o.Node], fresh.Nodes[out.Node])
			})
		}
	}
	if slices.Max(f.Outputs) < 0 {
		return "It writes other tables or columns than before."
	}
	return ""
}

// freeOutput returns the first old output that suits and has no successor yet, or -1.
func (f *Fit) freeOutput(suits func(plan.Output) bool) int {
	for i, out := range f.old.Outputs {
		if suits(out) && !slices.Contains(f.Outputs, i) {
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
