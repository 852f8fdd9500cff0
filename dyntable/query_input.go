package dyntable

import (
	"bytes"
	"context"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr"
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
	if len(s.probes) == 0 {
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
func (r *reading) feed(ctx context.Context, f *feed, all *inputs) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		if closing := f.sources.Close(); err == nil {
			err = closing
		}
	}()
	// skips has an entry for each outside table: what takes its bad records, or nil.
	skips := map[*source.Input]func(connectors.BadRecord){}
	var left []*source.Input
	for _, id := range all.order {
		in, err := source.NewInput(id, all.plan.Nodes[id].Scan, source.Timing{MaxLead: state.Never, AdvanceAfter: state.Never}, &r.Env, false, nil)
		if err != nil {
			return err
		}
		f.sources.Inputs = append(f.sources.Inputs, in)
		if definition := r.catalog.Relations[in.Scan.Relation]; definition != nil && definition.Kind == catalog.OutsideTable {
			if skips[in], err = r.attach(ctx, f.flow, in, definition); err != nil {
				return err
			}
		} else {
			left = append(left, in)
		}
	}
	// The first round brings the rows of VALUES lists.
	if len(all.order) == 0 || len(all.probes) > 0 {
		if err := f.round(ctx, r.Env.Now); err != nil {
			return err
		}
	}
	for len(left) > 0 {
		i, narrowing := all.next(f.flow, left)
		in := left[i]
		if left = slices.Delete(left, i, i+1); all.tables[in.Node] != nil {
			err = r.feedTable(ctx, f, in, changelog.TypesOf(all.plan.Nodes[in.Node].Columns), all.tables[in.Node], narrowing)
		} else {
			err = r.feedRows(ctx, f, in, all.rows)
		}
		if in.Reach(changelog.NoWatermark, true); err == nil {
			err = f.round(ctx, r.Env.Now)
		}
		if err != nil {
			return err
		}
	}
	return r.feedOutside(ctx, f, skips)
}

// attach opens an outside table, and returns what takes its bad records, or nil if they are errors.
func (r *reading) attach(ctx context.Context, flow *dataflow.Flow, in *source.Input, definition *catalog.Relation) (skip func(connectors.BadRecord), _ error) {
	t, err := r.tx.engine.outside(definition, r.Env.Location())
	if err != nil {
		return nil, err
	}
	opened, err := t.openSource(ctx, definition, in.Scan, &r.Env, true)
	if err != nil {
		return nil, err
	}
	if in.Attach(opened, flow); t.traits.SkipsBadRecords {
		skip = func(connectors.BadRecord) {}
	}
	return skip, nil
}

func (r *reading) feedTable(ctx context.Context, f *feed, in *source.Input, types []changelog.Type, t *table.Table, narrowing *probe) error {
	ranges, err := keyRanges(in.Scan.Ranges, &r.Env)
	if err != nil {
		return err
	}
	index := in.Scan.Index
	if narrowing != nil {
		index, ranges = narrowing.index, narrowing.ranges()
	}
	own := r.overlays[in.Scan.Relation]
	err = f.scan(ctx, in, types, t.Scan(r.snapshot.epoch, in.Scan.Columns, index, ranges), r.Env.Now, false, own.hider())
	if err != nil || own == nil {
		return err
	}
	return f.scan(ctx, in, types, own.added.Scan(table.Present, in.Scan.Columns, index, ranges), r.Env.Now, false, nil)
}

// feedRows feeds a system relation, or the rows that a recursive query last emitted.
func (r *reading) feedRows(ctx context.Context, f *feed, in *source.Input, rows []*changelog.Batch) error {
	if id := in.Scan.Relation; id != 0 {
		if r.System == nil || id >= catalog.FirstUserID {
			return errRedefined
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
		f.add(in, picked)
	}
	return nil
}

func (r *reading) feedOutside(ctx context.Context, f *feed, skips map[*source.Input]func(connectors.BadRecord)) error {
	for slices.ContainsFunc(f.sources.Inputs, func(in *source.Input) bool { return !in.Ended }) {
		var err error
		f.morsels, err = f.sources.Take(ctx, f.morsels, r.Env.Now, func(in *source.Input) func(connectors.BadRecord) { return skips[in] })
		if err != nil {
			return err
		}
		dry := len(f.morsels) == 0
		if err := f.round(ctx, r.Env.Now); err != nil {
			return err
		}
		if at, polled := f.sources.PollAt(); polled && dry {
			select {
			case <-time.After(time.Until(at)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// keyRanges computes a scan's ranges, in order and with no overlap. It returns nil for none.
func keyRanges(ranges []plan.Range, env *expr.Env) ([]table.Range, error) {
	if ranges == nil {
		return nil, nil
	}
	keys := make([]table.Range, 0, len(ranges))
	for _, r := range ranges {
		var err error
		null := false
		extend := func(key []byte, e *expr.Expr) []byte {
			if e == nil || err != nil {
				return key
			}
			var v *changelog.Vector
			if v, err = expr.Value(e, env); err != nil {
				return key
			}
			null = null || v.IsNull(0)
			return changelog.AppendSortKey(key, v, 0, false, false)
		}
		var prefix []byte
		for _, e := range r.Equal {
			prefix = extend(prefix, e)
		}
		keys = append(keys, table.Range{From: extend(slices.Clone(prefix), r.Low), To: state.After(extend(prefix, r.High))})
		if err != nil {
			return nil, err
		}
		if null { // No comparison with it holds.
			keys = keys[:len(keys)-1]
		}
	}
	// Parameters can make ranges meet that were apart when planned.
	slices.SortFunc(keys, func(a, b table.Range) int { return bytes.Compare(a.From, b.From) })
	merged := keys[:0]
	for _, r := range keys {
		switch last := len(merged) - 1; {
		case last < 0 || merged[last].To != nil && bytes.Compare(merged[last].To, r.From) < 0:
			merged = append(merged, r)
		case merged[last].To != nil && (r.To == nil || bytes.Compare(r.To, merged[last].To) > 0):
			merged[last].To = r.To
		}
	}
	return merged, nil
}
