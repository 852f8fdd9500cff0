package dyntable

import (
	"context"
	"fmt"
	"slices"

	"streamsql/changelog/datetime"
	"streamsql/connectors"
	"streamsql/dyntable/changes"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/source"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
)

// load reads a job's checkpoint, if it has one, and its state.
func (j *job) load(c *catalog.Catalog) (*run, error) {
	saved, err := readCheckpoint(j.engine.db, j.id)
	if err != nil {
		return nil, err
	}
	return j.loadFrom(c, saved)
}

// loadFrom reads the state of a checkpoint, which may be empty.
func (j *job) loadFrom(c *catalog.Catalog, saved *checkpoint) (_ *run, err error) {
	e := j.engine
	r := &run{job: j, intact: true, ends: len(j.inputs) == 0}
	r.ctx, r.cancel = context.WithCancel(e.ctx)
	defer func() {
		if err != nil {
			r.cancel()
		}
	}()
	if r.env.Zone, err = datetime.Zone(j.Plan.Zone); err != nil {
		return nil, err
	}
	for _, id := range j.Plan.AppendReads(nil) {
		if definition := j.outsideTable(c, id); definition != nil {
			t, err := e.outside.Open(definition, r.env.Zone)
			r.ends = r.ends && err == nil && t.Traits.Bounded
		}
	}
	r.faults.Zone = r.env.Zone
	if j.subscription != nil {
		r.space = storage.ScratchSpace(e.config.Workers)
		return r, nil
	}
	if r.saved = *saved; saved.Sequence != 0 && saved.Cursor == 0 {
		w := e.db.NewWrite()
		j.forget(w, func(catalog.ID) bool { return true })
		if err := w.Commit(); err != nil {
			return nil, err
		}
		r.saved = checkpoint{}
	}
	r.env.Now, r.counts, r.faults.LateRows = r.saved.Now, r.saved.Counts, r.saved.Counts.Late
	for _, view := range j.views {
		v := &viewOutput{relation: view, replace: j.expires()}
		definition := c.Relations[view.id]
		if view.id == j.id && len(r.saved.Conversions) > 0 {
			definition = r.saved.Conversions[0].From
		}
		if v.rows, v.rowSpace, err = e.openTable(definition, r.saved.Views[view.id]); err != nil {
			return nil, err
		}
		if v.status, err = v.rows.Status(0, 0); err != nil {
			return nil, err
		}
		r.views = append(r.views, v)
	}
	if r.space, err = e.db.OpenSpace(j.id, operatorSpace, r.saved.State, e.config.Workers); err != nil {
		return nil, err
	}
	if j.Scopes != nil {
		for _, shard := range r.space.Shards {
			shard.KeepOnly(j.Scopes)
		}
	}
	if len(r.saved.Conversions) > 0 {
		own := r.views[slices.IndexFunc(r.views, func(v *viewOutput) bool { return v.id == j.id })]
		if err := r.convert(own, c.Relations[j.id]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// forget deletes all that is stored of the job and some of its views, but for its plan and their logs.
func (j *job) forget(w *storage.Write, forgotten func(view catalog.ID) bool) {
	w.Forget(j.id)
	for _, v := range j.views {
		if v.id != j.id && forgotten(v.id) {
			w.Forget(v.id)
		}
	}
}

// outsideTable returns an outside table as the job knows it, with today's name and options, or nil.
func (j *job) outsideTable(c *catalog.Catalog, id catalog.ID) *catalog.Relation {
	known, current := j.Outside[id], c.Relations[id]
	if known == nil || current == nil {
		return known
	}
	definition := *known
	definition.Name, definition.Options = current.Name, current.Options
	return &definition
}

// connect opens the sinks and sources, and builds the flow.
func (r *run) connect(ctx context.Context, c *catalog.Catalog) (err error) {
	j := r.job
	outputs := make([]dataflow.Output, len(j.Plan.Outputs))
	for i := range outputs {
		if outputs[i], err = r.openOutput(ctx, c, i); err != nil {
			return err
		}
	}
	if r.saved.Finished {
		return nil
	}
	var charge func(int64) error
	if j.subscription != nil {
		charge = j.subscription.memory.Charge
	}
	r.Flow, err = dataflow.New(dataflow.Config{
		Plan: j.Plan, Scopes: j.Scopes, Env: r.env, Shards: r.space.Shards, Outputs: outputs,
		Reporter: func(int) dataflow.Reporter { return &r.faults }, TTL: j.options.Load().ttl, Timed: j.subscription == nil,
		Charge: charge,
		Finder: r.Finders.For(r.ctx, &j.engine.outside, r.env.Zone, len(r.space.Shards), func(id catalog.ID) *catalog.Relation { return j.outsideTable(c, id) }),
	}, r.saved.Frontiers)
	if err != nil {
		return err
	}
	r.Sources.Round, r.WakeAt = source.RoundFor(j.engine.config.Workers, j.engine.config.Memory), r.saved.WakeAt
	r.AfterRound = func() error {
		r.refreshReport(false)
		return r.checkMemory()
	}
	for _, node := range feed.Order(j.Plan) {
		if err := r.openInput(ctx, c, node); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) openInput(ctx context.Context, c *catalog.Catalog, node int) (err error) {
	j := r.job
	scan := j.Plan.Nodes[node].Scan
	definition, t := j.outsideTable(c, scan.Relation), outside.Table{}
	if definition != nil {
		t, err = j.engine.outside.Open(definition, r.env.Zone)
	} else if definition = c.Relations[scan.Relation]; definition == nil {
		err = catalog.ErrRedefined
	}
	if err != nil {
		return err
	}
	timing := source.TimingOf(definition, scan, t.Traits.Bounded, r.env.Zone)
	in, err := source.NewInput(node, scan, timing, &r.env, r.Flow.NeedsMarks(node), r.saved.Inputs[node])
	if err != nil {
		return err
	}
	r.Sources.Inputs = append(r.Sources.Inputs, in)
	if t.Connector == nil {
		i := slices.IndexFunc(j.inputs, func(input *relation) bool { return input.id == scan.Relation })
		r.stored = append(r.stored, &storedInput{Input: in, relation: j.inputs[i]})
		return nil
	}
	opened, err := t.Source(ctx, scan, &r.env, outside.Reading{Wake: j.rouse, Anchor: j.Anchors[node], Checkpointed: j.subscription == nil})
	if anchored, ok := opened.Source.(connectors.Anchored); ok && err == nil && j.Anchors[node] == nil {
		if j.Anchors == nil {
			j.Anchors = map[int][]byte{}
		}
		j.Anchors[node] = anchored.Anchor()
	}
	if err == nil {
		in.Attach(opened, r.Flow)
		r.backlog = r.backlog || t.Traits.HasNow && !t.Traits.Bounded
	}
	return err
}

func (r *run) openOutput(ctx context.Context, c *catalog.Catalog, index int) (dataflow.Output, error) {
	j := r.job
	output := j.Plan.Outputs[index]
	if i := slices.IndexFunc(r.views, func(v *viewOutput) bool { return v.id == output.Target }); i >= 0 {
		r.views[i].index = index
		return r.views[i].output(), nil
	}
	if j.subscription != nil {
		return r.changesOutput(output, true, false, func(int) changes.Writer { return j.subscription }), nil
	}
	if r.saved.Finished && len(r.saved.Receipts[index]) == 0 {
		return dataflow.Output{}, nil
	}
	s := &sinkOutput{index: index}
	var err error
	if definition := j.outsideTable(c, output.Target); definition != nil {
		var t outside.Table
		if t, err = j.engine.outside.Open(definition, r.env.Zone); err == nil {
			s.Sink, err = t.Sink(ctx, fmt.Sprintf("%s-%d", j.Incarnation, j.slot(index)), output.Mode, j.Plan.Nodes[output.Node])
		}
	} else {
		s.Sink, s.eager = newTableSink(j, index), true
	}
	if err != nil {
		return dataflow.Output{}, err
	}
	r.sinks = append(r.sinks, s)
	return r.openSink(ctx, s, output)
}
