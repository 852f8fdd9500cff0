package dataflow

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
)

// recursion is WITH RECURSIVE. It keeps the rows of the last iteration and, for UNION,
// the keys of all rows so far.
type recursion struct {
	flow *Flow
	ctx  *operator.Context
	keys *state.Keys
	seen *state.Map
	last []*changelog.Batch
	// emitted counts the rows so far, or fewer where they have copies.
	emitted int64
	// lastBytes is the size of last, and charged that of all its state as [Config.Charge] knows it.
	lastBytes, charged int64
}

func newRecursion(f *Flow, c *operator.Context) *recursion {
	columns := changelog.Positions(len(c.Node.Columns))
	return &recursion{flow: f, ctx: c, keys: state.NewKeys(c.Node.Columns, columns), seen: state.NewScratchMap()}
}

func (r *recursion) Push(_ int, b *changelog.Batch) error {
	var fresh *changelog.Batch
	if r.ctx.Node.Recursion.Distinct {
		fresh = changelog.NewBatch(changelog.TypesOf(r.ctx.Node.Columns))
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
	r.last, r.emitted = append(r.last, fresh), r.emitted+int64(fresh.Len())
	r.lastBytes += int64(fresh.Size())
	if err := r.flow.charge(&r.charged, r.lastBytes+r.seen.Memory()); err != nil {
		return err
	}
	return r.ctx.Out.Emit(fresh)
}

func (r *recursion) Flush() error {
	enough := r.ctx.Node.Recursion.Enough
	for len(r.last) > 0 && (enough == 0 || r.emitted < enough) {
		rows := r.last
		r.last, r.lastBytes = nil, 0
		err := r.flow.config.Recurse(r.flow.ctx, r.ctx.Node.Recursion.Step, rows, func(b *changelog.Batch) error { return r.Push(0, b) })
		if err != nil {
			return err
		}
	}
	return nil
}
