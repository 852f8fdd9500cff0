// Package feed drives a flow, for a job and a one-off query alike. A [Feed] gathers the batches
// of stored and outside inputs into rounds, and [Faults] takes the rows that leave by the side.
package feed

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/table"
)

// Feed gathers the input of a flow into rounds.
type Feed struct {
	Flow    *dataflow.Flow
	Sources source.Set
	Finders outside.Finders
	Morsels []dataflow.Morsel
	// WakeAt is when the flow or its inputs want the next round.
	WakeAt int64
	Rounds uint64
	// AfterRound is called after every round. Its error ends the feeding.
	AfterRound func() error
}

// Round runs the morsels that have been gathered, at a time of the server's clock.
func (f *Feed) Round(ctx context.Context, now int64) error {
	f.WakeAt = f.Sources.Settle(f.Flow, now)
	err := f.Flow.Rounds(ctx, f.Morsels, now)
	f.Sources.Release()
	f.Rounds++
	clear(f.Morsels)
	f.Morsels, f.WakeAt = f.Morsels[:0], min(f.WakeAt, f.Flow.WakeAt())
	if err != nil {
		return err
	}
	return f.AfterRound()
}

// Add gives the next round a batch of an input.
func (f *Feed) Add(in *source.Input, b *changelog.Batch) {
	f.Morsels = append(f.Morsels, dataflow.Morsel{Source: in.Node, Batch: b})
}

// Full reports whether there are enough morsels for a round.
func (f *Feed) Full() bool { return len(f.Morsels) >= f.Sources.Round }

// Scan feeds the rows of a table. The last of them are left for the caller's next round.
// InOrder is as for [source.Input.Arrive], and hide as for [table.Scan.Decode].
func (f *Feed) Scan(ctx context.Context, in *source.Input, types []changelog.Type, scan *table.Scan, now int64, inOrder bool,
	hide func([]byte, int64) int64,
) error {
	slots := []*scanSlot{{batch: changelog.NewBatch(types)}}
	for {
		// Unless the rows are needed here, each worker takes its own, in turn.
		var turn chan struct{}
		for _, s := range slots {
			s.batch.Reset()
			if f.Add(in, s.batch); len(slots) == 1 || in.Timed() || hide != nil {
				scan.Next(&s.rows)
				scan.Decode(&s.rows, s.batch, hide)
			} else {
				f.Morsels[len(f.Morsels)-1].Fill, turn = s.filler(scan, turn)
			}
			in.Arrive(s.batch, now, inOrder)
		}
		if turn == nil && scan.Done() {
			return nil
		}
		// Rounds start small, for a query that needs only a few rows.
		if !f.Full() {
			slots = append(slots, &scanSlot{batch: changelog.NewBatch(types)})
		}
		if err := f.Round(ctx, now); err != nil || scan.Done() {
			return err
		}
	}
}

type scanSlot struct {
	rows  table.Rows
	batch *changelog.Batch
}

// filler returns a function that fills the slot with a scan's next rows once turn is closed, and the next turn.
func (s *scanSlot) filler(scan *table.Scan, turn chan struct{}) (fill func(), next chan struct{}) {
	next = make(chan struct{})
	take := func() {
		defer close(next)
		if turn != nil {
			dataflow.AwaitSoon(turn)
		}
		scan.Next(&s.rows)
	}
	return func() {
		take()
		scan.Decode(&s.rows, s.batch, nil)
	}, next
}

// Order returns a plan's scans: first those that a lookup or temporal join consults,
// and otherwise the right side of a join before the left.
func Order(p *plan.Plan) []int {
	consulted := make([]bool, len(p.Nodes))
	var mark func(id int)
	mark = func(id int) {
		if !consulted[id] {
			consulted[id] = true
			for _, input := range p.Nodes[id].Inputs {
				mark(input)
			}
		}
	}
	for _, n := range p.Nodes {
		if n.LooksUpStored() || n.TemporalJoin != nil {
			mark(n.Inputs[1])
		}
	}
	var first, rest []int
	for id, n := range p.Nodes {
		switch {
		case n.Scan != nil && consulted[id]:
			first = append(first, id)
		case n.Scan != nil:
			rest = append(rest, id)
		}
	}
	// The branches of a union are read as they are written.
	if !slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.Union != nil }) {
		slices.Reverse(rest)
	}
	return append(first, rest...)
}
