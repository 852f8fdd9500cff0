package dataflow

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// recursion is WITH RECURSIVE. It keeps the rows of the last iteration and, for UNION,
// the keys of all rows so far.
type recursion struct {
	flow *Flow
	in   *instance
	keys *state.Keys
	seen *state.Map
	last []*changelog.Batch
	// lastBytes is the size of last, and charged that of all its state as [Config.Charge] knows it.
	lastBytes, charged int64
}

func newRecursion(f *Flow, in *instance) *recursion {
	columns := in.node.plan.Columns
	return &recursion{flow: f, in: in, keys: state.NewKeys(columns, changelog.Positions(len(columns))), seen: state.NewScratchMap()}
}

func (r *recursion) Push(_ int, b *changelog.Batch) error {
	var fresh *changelog.Batch
	if r.in.node.plan.Recursion.Distinct {
		fresh = changelog.NewBatch(changelog.TypesOf(r.in.node.plan.Columns))
		r.keys.Encode(b)
		for i, h := range r.keys.Hashes {
			if _, added := r.seen.Add(h, r.keys.Key(i), 0); added {
				fresh.AppendFrom(b, i, 1)
			}
		}
	} else {
		fresh = b.Clone()
	}
	if fresh.Len() == 0 {
		return nil
	}
	r.last, r.lastBytes = append(r.last, fresh), r.lastBytes+int64(fresh.Size())
	if err := r.flow.charge(&r.charged, r.lastBytes+r.seen.Memory()); err != nil {
		return err
	}
	return r.in.Emit(fresh)
}

func (r *recursion) Flush() error {
	for len(r.last) > 0 && r.in.worker.wants(r.in.node) {
		rows := r.last
		r.last, r.lastBytes = nil, 0
		err := r.flow.config.Recurse(r.flow.ctx, r.in.node.plan.Recursion.Step, rows, func(b *changelog.Batch) error { return r.Push(0, b) })
		if err != nil {
			return err
		}
	}
	return nil
}

// wants reports whether further rows of a node may matter. They do not if they would only go, through
// stateless nodes, to LIMITs to which the worker has given enough, or to nodes that have failed for good.
func (w *worker) wants(from *node) bool {
	p, wanted := w.flow.config.Plan, make([]bool, len(w.flow.nodes))
	for _, n := range slices.Backward(w.flow.nodes[from.id:len(p.Nodes)]) {
		given, failed := w.emitted[n.id], w.stateless[n.id] != nil && w.stateless[n.id].failed
		wanted[n.id] = !n.plan.AppendOnly || !failed && slices.ContainsFunc(n.edges, func(e edge) bool {
			switch to := e.to; {
			case to.output != nil:
				output := p.Outputs[to.id-len(p.Nodes)]
				return output.Limit == nil || len(output.OrderBy) > 0 || given-output.Offset < *output.Limit
			case to.plan.TopN != nil && to.plan.TopN.TakesFirst():
				return given < to.plan.TopN.Last && wanted[to.id]
			default:
				return to.keyed() || wanted[to.id]
			}
		})
	}
	return wanted[from.id]
}
