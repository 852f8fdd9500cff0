package query

import (
	"slices"
	"sync"

	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/plan"
)

// faults holds the errors of a query's rows, by node. Those of a join's right input count only once
// its left input has a row, so a subquery fails nothing while the outer query has no rows.
type faults struct {
	plan *plan.Plan
	// flow is nil for a plan that runs without one.
	flow *dataflow.Flow

	mu sync.Mutex
	// failed are the nodes that have had an error, the earliest first.
	failed []*nodeFaults
}

type nodeFaults struct {
	node int
	feed.Faults
}

// of returns what takes the errors of a node.
func (f *faults) of(node int) dataflow.Reporter {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.failed, func(n *nodeFaults) bool { return n.node == node })
	if i < 0 {
		i, f.failed = len(f.failed), append(f.failed, &nodeFaults{node: node})
	}
	return f.failed[i]
}

// first returns an error that counts, or nil. It is called while no worker runs.
func (f *faults) first() error {
	if len(f.failed) == 0 {
		return nil
	}
	counts := f.counting()
	for _, n := range f.failed {
		if err := n.First(); err != nil && (counts == nil || counts[n.node]) {
			return err
		}
	}
	return nil
}

// counting says for each node whether the result depends on it. It returns nil if there is no flow.
func (f *faults) counting() []bool {
	if f.flow == nil {
		return nil
	}
	stats := f.flow.Stats(nil)
	counts := make([]bool, len(stats))
	counts[f.plan.Outputs[0].Node] = true
	for id, n := range slices.Backward(f.plan.Nodes) {
		inputs := n.Inputs
		if n.Join != nil && n.Join.Kind != plan.Full && n.Join.Kind != plan.Right && stats[inputs[0]].RowsOut == 0 {
			inputs = inputs[:1]
		}
		for _, input := range inputs {
			counts[input] = counts[input] || counts[id]
		}
	}
	return counts
}
