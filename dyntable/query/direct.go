package query

import (
	"context"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// isDirect reports whether a plan is a list of rows, or a read of some keys, and then only filters and
// projections. Those are most inserts and point reads, and a dataflow would cost more than they do.
func isDirect(p *plan.Plan) bool {
	first := p.Nodes[0]
	if first.Values == nil && (first.Scan == nil || len(first.Scan.Ranges) != 1 || first.Scan.Ranges[0].Low != nil || first.Scan.Ranges[0].High != nil) {
		return false
	}
	for id, n := range p.Nodes[1:] {
		if n.Filter == nil && (n.Project == nil || n.Project.Remember) || n.Inputs[0] != id {
			return false
		}
	}
	return p.Outputs[0].Node == len(p.Nodes)-1
}

// link passes an operator's rows straight to the next.
type link struct {
	context operator.Context
	next    operator.Operator
	faults  *faults
}

func (l *link) Emit(b *changelog.Batch) error { return l.next.Push(0, b) }
func (l *link) Late(*changelog.Batch, int)    {}
func (l *link) WakeAt(int64)                  {}

func (l *link) Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int) {
	l.faults.of(0).Fail(err, weight, cols, row)
}

// chain makes the operators of the plan's nodes from one on, and returns the first.
func (r *reading) chain(from int, out *result, problems *faults) (first operator.Operator, err error) {
	nodes := r.Plan.Nodes
	links, first := make([]link, len(nodes)-from), out
	for id := len(nodes) - 1; id >= from && err == nil; id-- {
		l := &links[id-from]
		*l = link{operator.Context{Node: nodes[id], Inputs: nodes[id-1 : id], Env: &r.Env, Out: l, OneOff: true}, first, problems}
		first, err = factory.New(&l.context)
	}
	return first, err
}

// runDirect runs a plan for which isDirect holds.
func (r *reading) runDirect(ctx context.Context, out *result, problems *faults) (err error) {
	nodes := r.Plan.Nodes
	if nodes[0].Values != nil {
		first, err := r.chain(1, out, problems)
		if err != nil {
			return err
		}
		b, err := dataflow.Values(nodes[0], &r.Env)
		if err != nil || b.Len() == 0 {
			return err
		}
		return first.Push(0, b)
	}
	spec := nodes[0].Scan
	definition := r.Catalog.Relations[spec.Relation]
	if definition == nil {
		return catalog.ErrRedefined
	}
	t, err := r.Snapshot.Readable(ctx, r.Catalog, definition)
	if err != nil {
		return err
	}
	from := 1
	if spec.Exact && t.Layout().Key != nil && len(nodes) > 1 && nodes[1].Filter != nil {
		from++
	}
	first, err := r.chain(from, out, problems)
	if err != nil {
		return err
	}
	ranges, err := keyRanges(spec.Ranges, &r.Env)
	if err != nil {
		return err
	}
	var rows table.Rows
	b := changelog.NewBatch(changelog.TypesOf(nodes[0].Columns))
	for scan := t.Scan(r.Epoch, spec.Columns, spec.Index, ranges); !scan.Done() && err == nil; err = ctx.Err() {
		if b.Reset(); scan.Next(&rows) > 0 {
			scan.Decode(&rows, b, nil)
			if err := first.Push(0, b); err != nil {
				return err
			}
		}
	}
	return err
}
