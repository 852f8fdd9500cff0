package dataflow

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// fork is what a node knows of the one source that all its rows come from.
type fork struct {
	// origin is that source, or nil if there are several, and lag is how far the node's watermark trails its.
	origin *node
	lag    int64
	// ownMarks says that the node's other inputs do not lower the marks of one.
	ownMarks bool
	// times computes the event time of a source that is joined with itself on time.
	// A row of it is a straggler if that is less than slack ahead of its mark.
	times expr.Evaluator
	slack int64
}

// findForks looks for sources whose rows part and meet again.
func (f *Flow) findForks() (err error) {
	for _, n := range f.order {
		inputs := n.timedInputs()
		if len(inputs) == 0 {
			n.origin = n
			continue
		}
		n.origin, n.lag = inputs[0].origin, inputs[0].lag
		inStep := true
		for _, other := range inputs[1:] {
			if inStep = inStep && other.lag == n.lag; other.origin != n.origin {
				n.origin = nil
			}
			n.lag = max(n.lag, other.lag)
		}
		n.lag += n.shape.Lag
		join, temporal := n.plan.Join, n.plan.TemporalJoin != nil
		n.ownMarks = n.plan.Union != nil && n.origin != nil && inStep || join != nil && join.Close != nil
		if n.origin == nil || !temporal && (join == nil || join.Interval == nil) {
			continue
		}
		if scan := n.origin.plan.Scan; scan != nil && scan.EventTime != nil {
			if n.origin.times, err = expr.Compile([]*expr.Expr{scan.EventTime}, &f.config.Env); err != nil {
				return err
			}
		}
		if temporal {
			n.origin.slack = 1
		}
	}
	return nil
}

// Rounds is [Flow.Round] with a result that does not depend on where the morsels begin and end. A join of a source
// with itself gets a morsel on one side and then on the other, which is as good as row by row only while no row is
// behind the watermark. So each such straggler has a round of its own.
func (f *Flow) Rounds(ctx context.Context, morsels []Morsel, now int64) error {
	if !slices.ContainsFunc(morsels, func(m Morsel) bool { return f.nodes[m.Source].times != nil }) {
		return f.Round(ctx, morsels, now)
	}
	goals := map[*node]Frontier{}
	for _, n := range f.order {
		if n.plan.Scan != nil {
			goals[n], n.nextFrontier = n.nextFrontier, n.frontier
		}
	}
	var waiting []Morsel
	for _, m := range morsels {
		source, from := f.nodes[m.Source], 0
		for _, i := range source.stragglers(m.Batch) {
			waiting, from = append(waiting, m.part(from, i)), i+1
			source.nextFrontier = Frontier{Watermark: max(source.frontier.Watermark, m.Batch.Marks[i])}
			for _, round := range [][]Morsel{waiting, {m.part(i, i+1)}} {
				if err := f.Round(ctx, round, now); err != nil {
					return err
				}
			}
			waiting = waiting[:0]
		}
		if from > 0 {
			m = m.part(from, m.Batch.Len())
		}
		waiting = append(waiting, m)
	}
	for n, goal := range goals {
		n.nextFrontier = goal
	}
	return f.Round(ctx, waiting, now)
}

func (n *node) stragglers(b *changelog.Batch) (rows []int) {
	if n.times == nil || len(b.Marks) == 0 {
		return nil
	}
	values, _ := n.times.Eval(b)
	for i, time := range values[0].Words {
		if time < b.Marks[i]+n.slack {
			rows = append(rows, i)
		}
	}
	return rows
}

func (m Morsel) part(from, to int) Morsel {
	rows := make([]int32, to-from)
	for i := range rows {
		rows[i] = int32(from + i)
	}
	part := changelog.NewBatch(m.Batch.Types())
	part.Gather(m.Batch, rows)
	return Morsel{Source: m.Source, Batch: part}
}
