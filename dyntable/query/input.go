package query

import (
	"context"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// inputs is what a one-off plan reads.
type inputs struct {
	plan *plan.Plan
	// order has the scans, and tables the rows of those that the engine holds.
	order  []int
	tables map[int]*table.Table
	probes []*probe
	faults *faults
	// rows are those of relation 0.
	rows []*changelog.Batch
}

// size guesses how many rows a scan gives.
func (s *inputs) size(id int) int64 {
	t, ranges := s.tables[id], s.plan.Nodes[id].Scan.Ranges
	switch {
	case t == nil:
		return 0
	case len(ranges) == 1 && (ranges[0].Low != nil || ranges[0].High != nil):
		return t.Len() / probeCost
	case ranges != nil:
		return int64(len(ranges))
	}
	return t.Len()
}

// next picks the scan to feed, and the probe that narrows it, if any. Where probes may help, small inputs go first.
func (s *inputs) next(flow *dataflow.Flow, left []*source.Input) (int, *probe) {
	// A side that has failed lacks keys, and the other must still be seen to have rows.
	if len(s.probes) == 0 || len(s.faults.failed) > 0 {
		return 0, nil
	}
	smallest := 0
	for i, in := range left {
		for _, p := range s.probes {
			if p.scan == in.Node && flow.HasEnded(p.from) && len(p.keys) <= p.most {
				return i, p
			}
		}
		if s.size(in.Node) < s.size(left[smallest].Node) {
			smallest = i
		}
	}
	return smallest, nil
}

// feed runs all inputs through the flow. Each is ended before the next begins, so a join keeps only its first.
func (r *reading) feed(ctx context.Context, f *feed.Feed, all *inputs) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		if closing := f.Sources.Close(); err == nil {
			err = closing
		}
	}()
	var left []*source.Input
	for _, id := range all.order {
		in, err := source.NewInput(id, all.plan.Nodes[id].Scan, source.Timing{MaxLead: state.Never, AdvanceAfter: state.Never}, &r.Env, false, nil)
		if err != nil {
			return err
		}
		f.Sources.Inputs = append(f.Sources.Inputs, in)
		if definition := r.Catalog.Relations[in.Scan.Relation]; definition != nil && definition.Kind == catalog.OutsideTable {
			if err := r.attach(ctx, f.Flow, in, definition); err != nil {
				return err
			}
		} else {
			left = append(left, in)
		}
	}
	// The first round brings the rows of VALUES lists.
	if len(all.order) == 0 || len(all.probes) > 0 {
		if err := f.Round(ctx, r.Env.Now); err != nil {
			return err
		}
	}
	for len(left) > 0 {
		i, narrowing := all.next(f.Flow, left)
		in := left[i]
		if left = slices.Delete(left, i, i+1); all.tables[in.Node] != nil {
			err = r.feedTable(ctx, f, in, changelog.TypesOf(all.plan.Nodes[in.Node].Columns), all.tables[in.Node], narrowing)
		} else {
			err = r.feedRows(ctx, f, in, all.rows)
		}
		if in.Reach(changelog.NoWatermark, true); err == nil {
			err = f.Round(ctx, r.Env.Now)
		}
		if err != nil {
			return err
		}
	}
	return r.feedOutside(ctx, f)
}

// attach opens an outside table.
func (r *reading) attach(ctx context.Context, flow *dataflow.Flow, in *source.Input, definition *catalog.Relation) error {
	t, err := r.Outside.Open(definition, r.Env.Location())
	if err != nil {
		return err
	}
	opened, err := t.Source(ctx, in.Scan, &r.Env, outside.Reading{UpToNow: true})
	if err == nil {
		in.Attach(opened, flow)
	}
	return err
}

// skipper returns what takes the bad records of an input, or nil if they are errors.
func skipper(in *source.Input) func(connectors.BadRecord) {
	if in.SkipsBadRecords() {
		return func(connectors.BadRecord) {}
	}
	return nil
}

func (r *reading) feedTable(ctx context.Context, f *feed.Feed, in *source.Input, types []changelog.Type, t *table.Table, narrowing *probe) error {
	ranges, err := keyRanges(in.Scan.Ranges, &r.Env)
	if err != nil {
		return err
	}
	index := in.Scan.Index
	if narrowing != nil {
		index, ranges = narrowing.index, narrowing.ranges()
	}
	own := r.Overlays[in.Scan.Relation]
	err = f.Scan(ctx, in, types, t.Scan(r.Epoch, in.Scan.Columns, index, ranges), r.Env.Now, false, own.Hider())
	if err != nil || own == nil {
		return err
	}
	return f.Scan(ctx, in, types, own.Added.Scan(table.Present, in.Scan.Columns, index, ranges), r.Env.Now, false, nil)
}

// feedRows feeds a system relation, or the rows that a recursive query last emitted.
func (r *reading) feedRows(ctx context.Context, f *feed.Feed, in *source.Input, rows []*changelog.Batch) error {
	if id := in.Scan.Relation; id != 0 {
		if r.System == nil || id >= catalog.FirstUserID {
			return catalog.ErrRedefined
		}
		if r.system[id] == nil {
			b, err := r.System(ctx, id)
			if err != nil {
				return err
			}
			if r.system == nil {
				r.system = map[catalog.ID]*changelog.Batch{}
			}
			r.system[id] = b
		}
		rows = []*changelog.Batch{r.system[id]}
	}
	for _, b := range rows {
		picked, all := &changelog.Batch{Weights: b.Weights}, changelog.Sequence(nil, b.Len())
		for _, c := range in.Scan.Columns {
			v := changelog.NewVector(b.Cols[c].Type)
			v.Gather(b.Cols[c], all)
			picked.Cols = append(picked.Cols, v)
		}
		f.Add(in, picked)
	}
	return nil
}

func (r *reading) feedOutside(ctx context.Context, f *feed.Feed) error {
	for slices.ContainsFunc(f.Sources.Inputs, func(in *source.Input) bool { return !in.Ended }) {
		var err error
		f.Morsels, err = f.Sources.Take(ctx, f.Morsels, r.Env.Now, skipper)
		if err != nil {
			return err
		}
		dry := len(f.Morsels) == 0
		if err := f.Round(ctx, r.Env.Now); err != nil {
			return err
		}
		if at, polled := f.Sources.PollAt(); polled && dry {
			select {
			case <-time.After(time.Until(at)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
