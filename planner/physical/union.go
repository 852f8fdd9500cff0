package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// lowerAs returns the stream of some of n's columns, in order.
func (b *Builder) lowerAs(n *logical.Node, ids []logical.ID) (stream, error) {
	s, err := b.lower(n)
	if err != nil {
		return stream{}, err
	}
	s.columns = s.pick(ids)
	return b.exact(s), nil
}

func (b *Builder) union(n *logical.Node) (stream, error) {
	out := stream{columns: b.newColumns(n.SetOperation.Columns)}
	inputs := make([]stream, len(n.Inputs))
	for i, input := range n.Inputs {
		s, err := b.lowerAs(input, n.SetOperation.From[i])
		if err != nil {
			return stream{}, err
		}
		inputs[i], out = s, out.updating(s.updatedBy)
		for j, c := range s.columns {
			switch merged := &out.columns[j].timing; {
			case i == 0:
				*merged = c.timing
			case merged.isEnd() && c.isEnd() && merged.clock == c.clock:
				merged.role = min(merged.role, c.role)
			case *merged != c.timing:
				*merged = timing{}
			}
		}
	}
	return b.emit(&plan.Node{Union: &plan.Union{}}, out, inputs...), nil
}

func (b *Builder) ref(n *logical.Node) (stream, error) {
	shared := b.program.Shared[n.Ref.Name]
	if shared == nil {
		if n.Ref.Name != b.working {
			return stream{}, sqlerr.Unsupported("a recursive query that reads the rows of an enclosing recursive query")
		}
		scan := &plan.Scan{Columns: changelog.Positions(len(n.Ref.Columns))}
		return b.emit(&plan.Node{Scan: scan}, stream{columns: b.newColumns(n.Ref.Columns)}), nil
	}
	source, err := b.lowerOnce(shared.Root)
	if err != nil {
		return stream{}, err
	}
	if slices.ContainsFunc(source.columns, column.deferred) {
		source = b.project(source)
		b.built[shared.Root] = source
	}
	s := source
	s.columns = nil
	for i, id := range shared.Columns {
		if source.has(id) {
			c := source.column(id)
			c.Column = n.Ref.Columns[i]
			s.columns = append(s.columns, c)
		}
	}
	// Two readers may be joined, and then one's columns say nothing of the other's.
	classes := map[class]class{}
	return s.reclassed(func(old class) class {
		if classes[old] == 0 {
			classes[old] = b.newClass()
		}
		return classes[old]
	}), nil
}

func (b *Builder) recursion(n *logical.Node) (stream, error) {
	if b.Continuous {
		return stream{}, sqlerr.Unsupported("WITH RECURSIVE in a continuous query").WithHint("Use it in a plain SELECT or a plain view.")
	}
	r := n.Recursion
	base, err := b.lowerAs(n.Inputs[0], r.From[0])
	if err != nil {
		return stream{}, err
	}
	inner := NewBuilder(b.Options, b.program)
	inner.program, inner.built, inner.working = b.program, map[*logical.Node]stream{}, r.Name
	step, err := inner.lowerAs(n.Inputs[1], r.From[1])
	if err != nil {
		return stream{}, err
	}
	inner.plan.Outputs = []plan.Output{{Node: step.node, Visible: len(r.Columns)}}
	b.UsedParams = b.UsedParams || inner.UsedParams
	node := &plan.Node{Recursion: &plan.Recursion{Step: inner.Plan(), Distinct: !r.All}}
	return b.emit(node, stream{columns: b.newColumns(r.Columns)}, b.settle(base)), nil
}

// settle makes a stream of a one-off query append-only, by adding up the weights of each row.
func (b *Builder) settle(s stream) stream {
	if s.appendOnly() {
		return s
	}
	count := b.newColumn(b.own("count", changelog.Int8.Type()))
	counted := stream{columns: s.columns}.with(count)
	a := &plan.Aggregate{Keys: changelog.Positions(len(s.columns)), Calls: []aggregate.Call{{Name: "count", Type: count.Type}}}
	return b.repeat(b.emit(&plan.Node{Aggregate: a}, counted, s), &logical.Repeat{Count: count.ID})
}
