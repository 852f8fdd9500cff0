package dataflow

import (
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/state"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// worker is what one goroutine works with during a phase.
type worker struct {
	flow  *Flow
	index int
	// stateless has this worker's instance of each stateless node.
	stateless []*instance
	// splitters has one for each input of each keyed node, and capped the batch for each node with several inputs.
	splitters map[edge]*splitter
	capped    map[*node]*changelog.Batch
	emitted   []int64
	wakeAt    int64
	stopwatch

	// task gathers what the worker emits for keyed nodes. If it is nil, the tasks before
	// it, in earlier, are done, and the worker runs those nodes itself.
	task    *task
	earlier []*task
}

func newWorker(f *Flow, index int) *worker {
	w := &worker{flow: f, index: index, stateless: make([]*instance, len(f.nodes)), emitted: make([]int64, len(f.nodes)), wakeAt: state.Never}
	if f.config.Timed {
		w.spent = make([]time.Duration, len(f.nodes))
	}
	return w
}

// instance is one operator. It is also the operator's [operator.Output].
type instance struct {
	node *node
	op   operator.Operator
	ctx  operator.Context
	// worker is the one that is running it.
	worker *worker
	// charged is the size of its state as [Config.Charge] knows it.
	charged int64
	// failed says that it has had a row that cannot be computed.
	failed bool
}

func (f *Flow) newInstance(n *node, index int, scope *state.Scope) (*instance, error) {
	in := &instance{node: n, worker: f.workers[index]}
	in.ctx = operator.Context{
		Node: n.plan, Inputs: n.inputPlans(), Env: &f.config.Env, State: scope, Progress: &n.progress, Out: in,
		OneOff: f.config.OneOff, TTL: f.config.TTL, Finder: f.config.Finder,
		Versions: n.versions && n.plan.TopN != nil && n.plan.TopN.LatestWins,
	}
	if n.keyed() {
		// Shards move on one by one, so each has its own.
		progress := copyProgress(operator.Progress{}, n.progress)
		in.ctx.Progress = &progress
	}
	return in, guard.Run(func() (err error) {
		switch {
		case n.output != nil:
			in.op, err = n.output.New(index)
		case n.plan.Recursion != nil:
			in.op = newRecursion(f, in)
		default:
			in.op, err = factory.New(&in.ctx)
		}
		return err
	})
}

func (w *worker) instance(n *node) (*instance, error) {
	if w.stateless[n.id] == nil {
		in, err := w.flow.newInstance(n, w.index, nil)
		if err != nil {
			return nil, err
		}
		w.stateless[n.id] = in
	}
	return w.stateless[n.id], nil
}

func (w *worker) run(task func(*worker, int) error, i int) error {
	defer w.charge(nil)
	return guard.Run(func() error { return task(w, i) })
}

// advance ends a round. A node whose inputs have ended gives all that it has at once,
// so that the nodes after it have that before they learn of the end.
func (in *instance) advance() error {
	*in.ctx.Progress = copyProgress(*in.ctx.Progress, in.node.nextProgress)
	if advancer, ok := in.op.(operator.Advancer); ok {
		if err := advancer.Advance(); err != nil {
			return err
		}
	}
	if in.node.nextFrontier.Ended {
		return in.flush()
	}
	return nil
}

// push gives a batch to an instance of a keyed node.
func (in *instance) push(input int, b *changelog.Batch) error {
	if err := in.op.Push(input, b); err != nil || in.worker.flow.config.Charge == nil {
		return err
	}
	bytes := in.ctx.State.Memory()
	if holder, ok := in.op.(operator.Holder); ok {
		bytes += holder.Held()
	}
	return in.worker.flow.charge(&in.charged, bytes)
}

// charge reports the new size of some state, whose last one is in charged.
func (f *Flow) charge(charged *int64, bytes int64) error {
	if bytes, *charged = bytes-*charged, bytes; f.config.Charge == nil {
		return nil
	}
	return f.config.Charge(bytes)
}

func (in *instance) flush() error {
	if flusher, ok := in.op.(operator.Flusher); ok {
		return flusher.Flush()
	}
	return nil
}

func (in *instance) Emit(b *changelog.Batch) error { return in.worker.emit(in.node, b) }

func (in *instance) Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int) {
	in.failed = true
	in.worker.flow.config.Reporter(in.node.id).Fail(err, weight, cols, row)
}

func (in *instance) Late(b *changelog.Batch, row int) {
	in.worker.flow.config.Reporter(in.node.id).Late(in.node.id, b, row, in.ctx.Mark(in.node.shape.Clock, b, row))
}

func (in *instance) WakeAt(time int64) { in.worker.wakeAt = min(in.worker.wakeAt, time) }

// emit passes a node's output to the nodes that it feeds.
func (w *worker) emit(from *node, b *changelog.Batch) error {
	if err := w.flow.ctx.Err(); err != nil || b.Len() == 0 {
		return err
	}
	w.emitted[from.id] += int64(b.Len())
	for _, watcher := range from.watchers {
		watcher(b)
	}
	for _, e := range from.edges {
		w.charge(e.to)
		if err := w.push(e, w.capMarks(e, b)); err != nil {
			return err
		}
	}
	w.charge(from)
	return nil
}

func (w *worker) push(e edge, b *changelog.Batch) error {
	if e.to.keyed() {
		return w.exchange(e, b)
	}
	in, err := w.instance(e.to)
	if err != nil {
		return err
	}
	return in.op.Push(e.input, b)
}

// capMarks lowers marks to the watermarks of a node's other inputs, since a node's
// watermark is the least of them all.
func (w *worker) capMarks(e edge, b *changelog.Batch) *changelog.Batch {
	inputs := e.to.timedInputs()
	if len(inputs) < 2 || len(b.Marks) == 0 || !e.to.marks || e.to.ownMarks {
		return b
	}
	limit := changelog.EndWatermark
	for i, other := range inputs {
		if i != e.input && !other.frontier.Idle {
			limit = min(limit, other.frontier.Watermark)
		}
	}
	if w.capped == nil {
		w.capped = map[*node]*changelog.Batch{}
	}
	capped := w.capped[e.to]
	if capped == nil {
		capped = &changelog.Batch{}
		w.capped[e.to] = capped
	}
	capped.Cols, capped.Weights, capped.Marks = b.Cols, b.Weights, capped.Marks[:0]
	for _, mark := range b.Marks {
		capped.Marks = append(capped.Marks, min(mark, limit))
	}
	return capped
}
