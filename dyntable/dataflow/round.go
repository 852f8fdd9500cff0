package dataflow

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// Morsel is a batch of one source, lent until the round ends.
type Morsel struct {
	Source int
	Batch  *changelog.Batch
	// Fill, if set, fills Batch on the worker that takes the morsel.
	Fill func()
}

// parallelRows is the size of step from which waking other workers pays.
const parallelRows = 2 * changelog.BatchRows

// Round runs some morsels through the flow, at a time of the server's clock, and then
// moves every node to the frontier that follows from those set for the sources.
// After an error the flow and its state are of no further use.
func (f *Flow) Round(ctx context.Context, morsels []Morsel, now int64) error {
	f.begin(ctx)
	f.config.Env.Now = max(f.config.Env.Now, now)
	morsels, err := f.addValues(morsels)
	if err != nil {
		return err
	}
	for _, m := range morsels {
		if f.stepRows += m.Batch.Len(); m.Fill != nil {
			f.stepRows += changelog.BatchRows
		}
	}
	for _, w := range f.workers {
		w.wakeAt = state.Never
	}
	for _, n := range f.order {
		n.findFrontier()
	}
	err = f.phase(len(morsels), func(w *worker, i int) error {
		m := morsels[i]
		if m.Fill != nil {
			w.charge(f.nodes[m.Source])
			m.Fill()
		}
		m.Batch.MarkLasting()
		return w.emit(f.nodes[m.Source], m.Batch)
	})
	if err == nil {
		err = f.eachShard((*instance).advance)
	}
	for _, n := range f.nodes {
		n.frontier, n.progress = n.nextFrontier, copyProgress(n.progress, n.nextProgress)
	}
	return err
}

// Flush ends a step: every operator emits its net changes.
func (f *Flow) Flush(ctx context.Context) error {
	f.begin(ctx)
	defer func() { f.stepRows = 0 }()
	return f.eachShard((*instance).flush)
}

// GiveWay waits until no worker is waiting for a core. Any goroutine may call it, before work
// that is in no hurry. Go would run such work first, and leave the cores with nothing to fill
// the wait for the last worker.
func (f *Flow) GiveWay() {
	f.starting.RLock()
	defer f.starting.RUnlock()
}

// Now returns the time of the last round.
func (f *Flow) Now() int64 { return f.config.Env.Now }

func (f *Flow) begin(ctx context.Context) {
	f.ctx, f.spare, f.tasks = ctx, append(f.spare, f.tasks...), f.tasks[:0]
}

// addValues puts the rows of the plan's VALUES lists before the first round's morsels.
func (f *Flow) addValues(morsels []Morsel) ([]Morsel, error) {
	for _, n := range slices.Backward(f.order) {
		if n.plan.Values == nil || n.frontier.Ended {
			continue
		}
		n.nextFrontier = Frontier{Watermark: changelog.EndWatermark, Ended: true}
		b, err := Values(n.plan, &f.config.Env)
		if err != nil {
			return nil, err
		}
		morsels = append([]Morsel{{Source: n.id, Batch: b}}, morsels...)
	}
	return morsels, nil
}

// Values computes the rows of a node that has [plan.Values].
func Values(n *plan.Node, env *expr.Env) (*changelog.Batch, error) {
	b := changelog.NewBatch(changelog.TypesOf(n.Columns))
	for _, row := range n.Values.Rows {
		if err := appendValues(b, row, env); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func appendValues(b *changelog.Batch, row []*expr.Expr, env *expr.Env) error {
	for c, e := range row {
		if e.Op == expr.OpConstant {
			b.Cols[c].ReadValue(e.Value)
			continue
		}
		value, err := expr.Value(e, env)
		if err != nil {
			return err
		}
		b.Cols[c].AppendFrom(value, 0)
	}
	b.EndRow(1)
	return nil
}

// timedInputs are the inputs whose watermarks count.
func (n *node) timedInputs() []*node {
	if n.plan.Lookup != nil {
		return n.inputs[:1]
	}
	return n.inputs
}

func (n *node) findFrontier() {
	if len(n.inputs) == 0 {
		return
	}
	// A row that ages out is retracted however long ago the input ended.
	ended := n.plan.Expire == nil
	for i, from := range n.inputs {
		n.nextProgress.Ended[i], n.nextProgress.Watermarks[i] = from.nextFrontier.Ended, from.nextFrontier.Watermark
		ended = ended && from.nextFrontier.Ended
	}
	all, active := changelog.EndWatermark, changelog.EndWatermark
	for _, from := range n.timedInputs() {
		if all = min(all, from.nextFrontier.Watermark); !from.nextFrontier.Idle {
			active = min(active, from.nextFrontier.Watermark)
		}
	}
	idle := active == changelog.EndWatermark
	if idle {
		active = all
	}
	n.nextProgress.Watermark = max(n.progress.Watermark, active)
	n.nextFrontier = Frontier{Watermark: operator.Shift(n.nextProgress.Watermark, -n.shape.Lag), Idle: idle && !ended, Ended: ended}
}

// eachShard gives each instance of each keyed node its waiting rows, and then acts on it.
func (f *Flow) eachShard(act func(*instance) error) error {
	for _, level := range f.levels {
		shards := 0
		for _, n := range level {
			shards = max(shards, len(n.shards))
		}
		earlier := f.tasks
		err := f.phase(shards, func(w *worker, shard int) error {
			for _, n := range level {
				if shard >= len(n.shards) || n.frontier.Ended {
					continue
				}
				w.charge(n)
				if err := w.drain(n, shard, earlier); err != nil {
					return err
				}
				if err := act(n.shards[shard]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// phase runs count tasks, which are taken in order, and returns the error of the first that fails.
func (f *Flow) phase(count int, run func(w *worker, i int) error) error {
	if count <= 1 || len(f.workers) == 1 || f.stepRows < parallelRows {
		// A lone worker needs no outbox, unless it leaves much for the others to share.
		w := f.workers[0]
		for i := range count {
			w.task, w.earlier = nil, f.tasks
			if len(f.workers) > 1 && f.stepRows >= parallelRows {
				w.task = f.newTask()
			}
			if err := w.run(run, i); err != nil {
				return err
			}
		}
		return nil
	}
	first := len(f.tasks)
	for range count {
		f.newTask().done = make(chan struct{})
	}
	tasks := f.tasks[first:]
	var next atomic.Int64
	work := func(w *worker) {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			w.task, w.earlier = tasks[i], f.tasks[:first+i]
			tasks[i].err = w.run(run, i)
			close(tasks[i].done)
		}
	}
	var others sync.WaitGroup
	var waiting atomic.Int64
	waiting.Store(int64(min(count, len(f.workers)) - 1))
	f.starting.Lock()
	for _, w := range f.workers[1:min(count, len(f.workers))] {
		others.Go(func() {
			if waiting.Add(-1) == 0 {
				f.starting.Unlock()
			}
			work(w)
		})
	}
	work(f.workers[0])
	others.Wait()
	if i := slices.IndexFunc(tasks, func(t *task) bool { return t.err != nil }); i >= 0 {
		return tasks[i].err
	}
	return nil
}

func (f *Flow) newTask() *task {
	t := &task{}
	if n := len(f.spare); n > 0 {
		t, f.spare = f.spare[n-1], f.spare[:n-1]
		t.size, t.done = 0, nil
	} else {
		t.boxes = make([][]outbox, len(f.nodes))
	}
	f.tasks = append(f.tasks, t)
	return t
}
