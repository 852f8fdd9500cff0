// Package dataflow runs a plan on some workers.
//
// A [Flow] advances in rounds. A round first deals its morsels of input out to the
// workers, each of which runs the stateless operators on its own rows. Rows for a
// keyed operator wait in an outbox, by shard. Then the keyed operators run, level by
// level, each shard on one worker, taking their rows in the order of the input. So
// the result is as if one worker had done it all, and between rounds nothing is in flight.
//
// A flow knows nothing of where its input comes from, or of checkpoints. One
// goroutine at a time calls it.
package dataflow

import (
	"context"
	"slices"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// Config describes a flow.
type Config struct {
	Plan *plan.Plan
	Env  expr.Env
	// Shards has the state of each worker.
	Shards []*state.Shard
	// Scopes, if set, has the number under which each of the plan's nodes keeps its state, in place of its ID.
	Scopes []int
	// Outputs has an entry for each of the plan's.
	Outputs []Output
	// Reporter returns the one that a node reports to. Workers call it at the same time.
	Reporter func(node int) Reporter
	// OneOff, TTL and Finder are as in [operator.Context].
	OneOff bool
	TTL    int64
	Finder func(*plan.Lookup) (*operator.Finder, error)
	// Timed has the flow measure the time that each node takes.
	Timed bool
	// Charge, if it is not nil, is told as the operators' state grows and shrinks, by several workers at once. Its error ends the round.
	Charge func(bytes int64) error
	// Recurse runs the step of a recursive query over some rows.
	Recurse func(ctx context.Context, step *plan.Plan, rows []*changelog.Batch, emit func(*changelog.Batch) error) error
}

// Output takes the rows of one of a plan's outputs.
type Output struct {
	// Ordered asks for a single instance, which gets all rows in order, and may be an
	// [operator.Flusher]. Otherwise each worker has its own.
	Ordered bool
	// Onward says that the rows feed other flows, which may need their marks and versions.
	Onward bool
	New    func(worker int) (operator.Operator, error)
}

// Reporter is told of rows that leave the flow by the side. Workers call it at the same time.
type Reporter interface {
	Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int)
	Late(node int, b *changelog.Batch, row int, watermark int64)
}

// Frontier is how far a node's output has come.
type Frontier struct {
	Watermark int64
	// Idle says that the node does not hold back those that it feeds together with others.
	Idle  bool `json:",omitempty"`
	Ended bool `json:",omitempty"`
}

// Flow is a plan with its operators.
type Flow struct {
	config Config
	// nodes are the plan's and then one for each output; order has them with inputs first.
	nodes, order []*node
	// levels has the keyed nodes by how many others lie before them.
	levels  [][]*node
	workers []*worker
	// tasks are those of the round, and spare are the ones of earlier rounds, for their buffers.
	tasks, spare []*task
	// stepRows counts the input of the step so far.
	stepRows int
	ctx      context.Context
	// starting is locked from the start of a phase until all of its workers run.
	starting sync.RWMutex
}

type node struct {
	id     int
	plan   *plan.Node
	shape  factory.Shape
	inputs []*node
	edges  []edge
	output *Output
	level  int
	// marks says that something downstream judges rows by their marks, and versions that a temporal join reads it.
	marks, versions bool
	fork
	watchers []func(*changelog.Batch)

	// frontier and progress are as the last round left them, and the next ones as this one will.
	frontier, nextFrontier Frontier
	progress, nextProgress operator.Progress
	// shards has the instances of a keyed node.
	shards []*instance
}

type edge struct {
	to    *node
	input int
}

func (n *node) keyed() bool { return n.shape.Partition != nil }

// New builds a flow. Frontiers are those of a checkpoint, or nil for a new flow.
func New(config Config, frontiers []Frontier) (*Flow, error) {
	f := &Flow{config: config}
	for id, p := range config.Plan.Nodes {
		f.nodes = append(f.nodes, &node{id: id, plan: p})
	}
	for i, out := range config.Plan.Outputs {
		from := config.Plan.Nodes[out.Node]
		p := &plan.Node{Inputs: []int{out.Node}, Columns: from.Columns}
		f.nodes = append(f.nodes, &node{id: len(f.nodes), plan: p, output: &config.Outputs[i]})
	}
	// Sources come first, wherever they stand in the plan.
	for _, sources := range []bool{true, false} {
		for _, n := range f.nodes {
			if (len(n.plan.Inputs) == 0) == sources {
				f.connect(n, frontiers)
			}
		}
	}
	for _, n := range slices.Backward(f.order) {
		n.findNeeds()
	}
	if err := f.findForks(); err != nil {
		return nil, err
	}
	for index := range config.Shards {
		f.workers = append(f.workers, newWorker(f, index))
	}
	for _, n := range f.order {
		if err := f.instantiate(n); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Flow) connect(n *node, frontiers []Frontier) {
	f.order = append(f.order, n)
	for input, id := range n.plan.Inputs {
		from := f.nodes[id]
		n.inputs, n.level = append(n.inputs, from), max(n.level, from.level)
		from.edges = append(from.edges, edge{n, input})
	}
	switch {
	case n.plan.Recursion != nil || n.output != nil && n.output.Ordered:
		n.shape.Partition = [][]int{nil}
	case n.output == nil && len(n.inputs) > 0:
		n.shape = factory.ShapeOf(n.plan, n.inputPlans())
	}
	if n.keyed() {
		if n.level++; n.level > len(f.levels) {
			f.levels = append(f.levels, nil)
		}
		f.levels[n.level-1] = append(f.levels[n.level-1], n)
	}

	n.frontier.Watermark, n.progress.Watermark = changelog.NoWatermark, changelog.NoWatermark
	if frontiers != nil {
		n.frontier = frontiers[n.id]
		n.progress.Watermark = operator.Shift(n.frontier.Watermark, n.shape.Lag)
	}
	for _, from := range n.inputs {
		n.progress.Ended = append(n.progress.Ended, from.frontier.Ended)
		n.progress.Watermarks = append(n.progress.Watermarks, from.frontier.Watermark)
	}
	n.nextFrontier, n.nextProgress = n.frontier, copyProgress(operator.Progress{}, n.progress)
}

func copyProgress(dst, src operator.Progress) operator.Progress {
	return operator.Progress{Watermark: src.Watermark, Watermarks: append(dst.Watermarks[:0], src.Watermarks...), Ended: append(dst.Ended[:0], src.Ended...)}
}

func (n *node) inputPlans() []*plan.Node {
	plans := make([]*plan.Node, len(n.inputs))
	for i, from := range n.inputs {
		plans[i] = from.plan
	}
	return plans
}

func (n *node) findNeeds() {
	onward := n.output != nil && n.output.Onward
	n.marks, n.versions = onward || n.shape.Clock == plan.EventTime, onward
	for _, e := range n.edges {
		n.marks = n.marks || e.to.marks
		n.versions = n.versions || e.to.plan.TemporalJoin != nil && e.input == 1 || e.to.versions && !e.to.keyed() || e.to.versions && e.to.output != nil
	}
}

// instantiate makes the instances of a keyed node. Those of a stateless one are
// made when a worker first needs one, but the first now, so that any error shows.
func (f *Flow) instantiate(n *node) error {
	if len(n.inputs) == 0 {
		return nil
	}
	if !n.keyed() {
		_, err := f.workers[0].instance(n)
		return err
	}
	shards := f.config.Shards
	if len(n.shape.Partition[0]) == 0 {
		shards = shards[:1] // All rows have the same hash, which is 0.
	}
	for index, shard := range shards {
		in, err := f.newInstance(n, index, f.scope(shard, n))
		if err != nil {
			return err
		}
		n.shards = append(n.shards, in)
	}
	return nil
}

func (f *Flow) scope(shard *state.Shard, n *node) *state.Scope {
	switch {
	case n.output != nil:
		return state.NewScratch().Scope(0)
	case f.config.Scopes != nil:
		return shard.Scope(f.config.Scopes[n.id])
	}
	return shard.Scope(n.id)
}

// NeedsMarks reports whether the morsels of a source must carry marks.
func (f *Flow) NeedsMarks(source int) bool { return f.nodes[source].marks }

// Sequential reports whether the result depends on how the rows of different sources,
// or of different moments, are divided among rounds. A round should then have only one.
func (f *Flow) Sequential() bool {
	return slices.ContainsFunc(f.nodes, func(n *node) bool {
		return len(n.inputs) > 1 && n.marks && n.plan.Join == nil || len(n.inputs) > 1 && n.shape.Clock != plan.NoClock
	})
}

// SetFrontier says how far a source will have come after the next round.
func (f *Flow) SetFrontier(source int, frontier Frontier) { f.nodes[source].nextFrontier = frontier }

// Frontiers returns the frontier of every node, for a checkpoint.
func (f *Flow) Frontiers() []Frontier {
	frontiers := make([]Frontier, len(f.nodes))
	for id, n := range f.nodes {
		frontiers[id] = n.frontier
	}
	return frontiers
}

// OutputFrontier returns the frontier of one of the plan's outputs.
func (f *Flow) OutputFrontier(output int) Frontier {
	return f.nodes[len(f.config.Plan.Nodes)+output].frontier
}

// Watch lends each batch that a node emits to a function, which workers may call at the same time.
func (f *Flow) Watch(node int, watcher func(*changelog.Batch)) {
	f.nodes[node].watchers = append(f.nodes[node].watchers, watcher)
}

// HasEnded reports whether a node has emitted all of its rows.
func (f *Flow) HasEnded(node int) bool { return f.nodes[node].frontier.Ended }

// Ended reports whether every output has had all of its rows.
func (f *Flow) Ended() bool {
	return !slices.ContainsFunc(f.nodes[len(f.config.Plan.Nodes):], func(n *node) bool { return !n.frontier.Ended })
}

// WakeAt returns the time of the server's clock by which an operator wants a step, or [state.Never].
func (f *Flow) WakeAt() int64 {
	at := state.Never
	for _, w := range f.workers {
		at = min(at, w.wakeAt)
	}
	return at
}

// Stats is the work of a node.
type Stats struct {
	RowsIn, RowsOut, StateBytes, Entries int64
	// Busy is the time that all workers have spent in the node itself, if the flow is timed.
	Busy time.Duration
}

// Stats returns the work of each of the plan's nodes, and then of each output.
func (f *Flow) Stats(dst []Stats) []Stats {
	dst = append(dst[:0], make([]Stats, len(f.nodes))...)
	for _, n := range f.order {
		stats := &dst[n.id]
		for _, w := range f.workers {
			if stats.RowsOut += w.emitted[n.id]; w.spent != nil {
				stats.Busy += w.spent[n.id]
			}
		}
		for _, from := range n.inputs {
			stats.RowsIn += dst[from.id].RowsOut
		}
		for _, in := range n.shards {
			bytes, entries := in.ctx.State.Size()
			stats.StateBytes, stats.Entries = stats.StateBytes+bytes, stats.Entries+entries
		}
	}
	return dst
}
