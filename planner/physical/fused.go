package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// fusedAggregate builds an aggregate together with the window below it, if each row
// can then be folded just once, and never be stored.
func (b *Builder) fusedAggregate(n *logical.Node) (out stream, done bool, err error) {
	a, w := n.Aggregate, n.Inputs[0].Window
	if w.Kind == logical.Count || w.Kind == logical.Tumble || !slices.Contains(a.Keys, w.Columns[1].ID) {
		return stream{}, false, nil
	}
	bounds := logical.IDSet(w.Columns)
	keyless := &logical.Node{Aggregate: &logical.Aggregate{Calls: a.Calls, Emit: a.Emit}}
	if keyless.ReadSet().Meets(bounds) {
		return stream{}, false, nil
	}
	s, err := b.windowInput(n.Inputs[0])
	if err != nil || !s.appendOnly() || s.column(w.Time).role != timeColumn {
		return stream{}, false, err
	}
	calls, trigger := placeCalls(s, a)
	unmerged := slices.DeleteFunc(calls, aggregate.Mergeable)
	merges := !evicts(trigger) && len(unmerged) == 0
	counts := !evicts(trigger) && w.Size/fewWindows > w.Slide && !slices.ContainsFunc(unmerged, func(c aggregate.Call) bool { return !countsDistinct(c) })
	revises := early(trigger) || clauses(a.Emit).Lateness > 0
	others := slices.DeleteFunc(slices.Clone(a.Keys), bounds.Has)
	switch {
	case w.Kind == logical.Session && (merges || revises) && containsAll(others, w.PartitionBy) && containsAll(w.PartitionBy, others):
		out, err = b.foldedSession(s, a, w)
	case w.Kind != logical.Session && w.Slide < w.Size && (merges || counts) && !revises:
		out, err = b.slicedAggregate(s, a, w, others)
	default:
		return stream{}, false, nil
	}
	return out, true, err
}

// fewWindows is the number of windows up to which it is cheaper to give each its own distinct values.
const fewWindows = 2

func countsDistinct(c aggregate.Call) bool {
	return c.Name == "count" && c.Distinct && len(c.Args) == 1
}

// splitCounts returns a without its calls of count(DISTINCT), a with just those, and the columns that they read.
func splitCounts(a *logical.Aggregate) (merged, counts *logical.Aggregate, read []logical.ID) {
	merged, counts = new(*a), new(*a)
	merged.Calls, counts.Calls = nil, nil
	for _, c := range a.Calls {
		if !countsDistinct(c.Call) {
			merged.Calls = append(merged.Calls, c)
			continue
		}
		if counts.Calls, read = append(counts.Calls, c), append(read, c.Call.Args[0]); c.Call.Filter != nil {
			read = append(read, *c.Call.Filter)
		}
	}
	slices.Sort(read)
	return merged, counts, slices.Compact(read)
}

func (b *Builder) foldedSession(s stream, a *logical.Aggregate, w *logical.Window) (stream, error) {
	session, e := b.sessionOf(s, w), clauses(a.Emit)
	session.Fold = true
	session.Calls, session.Emit = placeCalls(s, a)
	partition, bounds := s.untimed().pick(w.PartitionBy), b.bounds(w, session.Time.Clock, punctualEnd)
	out := b.groups(slices.Concat(partition, bounds), a).updating(triggerCause(e))
	if !e.Trigger.Discarding {
		out = out.withKeys(classesOf(append(partition, bounds[1])))
	}
	if early(e.Trigger) || e.Lateness > 0 {
		out = out.untimed()
	}
	return b.emit(&plan.Node{Session: session}, out, s), b.lateSessionRows(s, w, session)
}

// slicedAggregate folds each row into its slice, and each slice into its windows.
func (b *Builder) slicedAggregate(s stream, a *logical.Aggregate, w *logical.Window, others []logical.ID) (stream, error) {
	spec := fixedWindow(w, b.time(s, w.Time))
	s, err := b.removeLate(s, w, spec, a)
	if err != nil {
		return stream{}, err
	}
	slicing := spec
	slicing.Slices = true
	s = b.assign(s, w, slicing, punctualEnd)

	merged, counts, read := splitCounts(a)
	kept := slices.Concat(others, slices.DeleteFunc(read, func(id logical.ID) bool { return slices.Contains(others, id) }))
	keys := append(slices.Clone(kept), w.Columns[1].ID)
	partial := &plan.Aggregate{
		Keys: s.positions(keys), Partial: true, Close: &plan.Close{End: s.position(w.Columns[1].ID), Clock: spec.Time.Clock},
	}
	partial.Calls, _ = placeCalls(s, merged)
	sliceEnd, states := b.own("slice_end", w.Columns[1].Type), b.own("states", changelog.Bytea.Type())
	folded := stream{columns: s.untimed().pick(kept)}.with(b.newColumn(sliceEnd), b.newColumn(states))
	folded = b.emit(&plan.Node{Aggregate: partial}, folded, s)

	spec.Time.Column = folded.position(sliceEnd.ID)
	slide := &plan.Slide{
		Window: spec, States: folded.position(states.ID), Keys: folded.positions(others),
		Calls: partial.Calls, Inputs: changelog.TypesOf(b.plan.Nodes[s.node].Columns),
	}
	slide.Counts, _ = placeCalls(folded, counts)
	merged.Calls = append(merged.Calls, counts.Calls...)
	partition, bounds := folded.pick(others), b.bounds(w, spec.Time.Clock, punctualEnd)
	out := b.groups(slices.Concat(partition, bounds), merged).withKeys(classesOf(append(partition, bounds[1])))
	return b.emit(&plan.Node{Slide: slide}, out, folded), nil
}
