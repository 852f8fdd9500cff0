package dyntable

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// feed gathers the input of a flow into rounds.
type feed struct {
	flow    *dataflow.Flow
	sources source.Set
	finders finders
	morsels []dataflow.Morsel
	// wakeAt is when the flow or its inputs want the next round.
	wakeAt int64
	rounds uint64
	// afterRound is called after every round. Its error ends the feeding.
	afterRound func() error
}

// round runs the morsels that have been gathered, at a time of the server's clock.
func (f *feed) round(ctx context.Context, now int64) error {
	f.wakeAt = f.sources.Settle(f.flow, now)
	err := f.flow.Rounds(ctx, f.morsels, now)
	f.sources.Release()
	f.rounds++
	clear(f.morsels)
	f.morsels, f.wakeAt = f.morsels[:0], min(f.wakeAt, f.flow.WakeAt())
	if err != nil {
		return err
	}
	return f.afterRound()
}

func (f *feed) add(in *source.Input, b *changelog.Batch) {
	f.morsels = append(f.morsels, dataflow.Morsel{Source: in.Node, Batch: b})
}

// full reports whether there are enough morsels for a round.
func (f *feed) full() bool { return len(f.morsels) >= f.sources.Round }

// scan feeds the rows of a table. The last of them are left for the caller's next round.
// InOrder is as for [source.Input.Arrive], and hide as for [table.Scan.Decode].
func (f *feed) scan(ctx context.Context, in *source.Input, types []changelog.Type, scan *table.Scan, now int64, inOrder bool,
	hide func([]byte, int64) int64,
) error {
	slots := []*scanSlot{{batch: changelog.NewBatch(types)}}
	for {
		// Unless the rows are needed here, each worker takes its own, in turn.
		var turn chan struct{}
		for _, s := range slots {
			s.batch.Reset()
			if f.add(in, s.batch); len(slots) == 1 || in.Timed() || hide != nil {
				scan.Next(&s.rows)
				scan.Decode(&s.rows, s.batch, hide)
			} else {
				f.morsels[len(f.morsels)-1].Fill, turn = s.filler(scan, turn)
			}
			in.Arrive(s.batch, now, inOrder)
		}
		if turn == nil && scan.Done() {
			return nil
		}
		// Rounds start small, for a query that needs only a few rows.
		if !f.full() {
			slots = append(slots, &scanSlot{batch: changelog.NewBatch(types)})
		}
		if err := f.round(ctx, now); err != nil || scan.Done() {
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
			<-turn
		}
		scan.Next(&s.rows)
	}
	return func() {
		take()
		scan.Decode(&s.rows, s.batch, nil)
	}, next
}

// feedingOrder returns a plan's scans: first those that a lookup or temporal join consults,
// and otherwise the right side of a join before the left.
func feedingOrder(p *plan.Plan) []int {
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
		if looksUpStored(n) || n.TemporalJoin != nil {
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

func looksUpStored(n *plan.Node) bool { return n.Lookup != nil && n.Lookup.By == nil }

// withLookupInputs returns a plan in which each lookup in a stored relation has that as a second input.
func withLookupInputs(p *plan.Plan, c *catalog.Catalog) (*plan.Plan, error) {
	if !slices.ContainsFunc(p.Nodes, looksUpStored) {
		return p, nil
	}
	whole := *p
	whole.Nodes = slices.Clone(p.Nodes)
	for id, n := range p.Nodes {
		if !looksUpStored(n) || len(n.Inputs) > 1 {
			continue
		}
		r := c.Relations[n.Lookup.Relation]
		if r == nil {
			return nil, errRedefined
		}
		key := r.Key
		if i := slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.ID == n.Lookup.Index }); i >= 0 {
			key = r.Indexes[i].Columns
		}
		if len(key) < len(n.Lookup.Keys) {
			return nil, errRedefined
		}
		scan := &plan.Node{Scan: &plan.Scan{Relation: r.ID, Columns: slices.Concat(n.Lookup.Columns, key[:len(n.Lookup.Keys)])}, AppendOnly: r.AppendOnly}
		for _, position := range scan.Scan.Columns {
			scan.Columns = append(scan.Columns, r.Columns[position].Column)
		}
		joined := *n
		joined.Inputs = []int{n.Inputs[0], len(whole.Nodes)}
		whole.Nodes[id] = &joined
		whole.Nodes = append(whole.Nodes, scan)
	}
	return &whole, nil
}
