package physical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// project adds a node that computes exactly the columns of s, in order.
func (b *Builder) project(s stream) stream {
	p := &plan.Project{Exprs: make([]*expr.Expr, len(s.columns))}
	for i, c := range s.columns {
		p.Exprs[i] = c.value
		p.Remember = p.Remember || !s.appendOnly() && scalar.Unrepeatable(c.value, b.Continuous)
	}
	return b.emit(&plan.Node{Project: p}, s, s)
}

// exact returns s over a node that has just its columns, in order.
func (b *Builder) exact(s stream) stream {
	same := len(s.columns) == len(b.plan.Nodes[s.node].Columns)
	for i, c := range s.columns {
		same = same && !c.deferred() && c.value.Index == i
	}
	if same {
		return s
	}
	return b.project(s)
}

// narrow returns s over a node that has just its columns, in some order. It is for
// the input of an operator that stores or moves whole rows.
func (b *Builder) narrow(s stream) stream {
	if !slices.ContainsFunc(s.columns, column.deferred) {
		s.columns = slices.SortedStableFunc(slices.Values(s.columns), func(a, b column) int { return a.value.Index - b.value.Index })
	}
	return b.exact(s)
}

// compute adds columns without computing them yet. Needed are the columns that will be read afterwards.
func (b *Builder) compute(s stream, bindings []logical.Binding, needed logical.Set) stream {
	if len(bindings) == 0 {
		return s
	}
	if repeatsWork(s, bindings, needed) {
		s = b.project(s)
	}
	added, unrepeatable := make([]column, len(bindings)), false
	for i, binding := range bindings {
		c, source := b.newColumn(binding.Column), binding.Expr
		for scalar.Injective(source) {
			source = source.Args[0]
		}
		if source.Op == expr.OpColumn {
			from := s.column(source.Index)
			if c.class = from.class; from.Type.Kind == c.Type.Kind {
				c.timing = from.timing
			}
		}
		if scalar.IsProcessingTime(source) {
			c.timing = arrivalTime
		}
		c.value, unrepeatable = s.place(binding.Expr), unrepeatable || scalar.Unrepeatable(binding.Expr, b.Continuous)
		added[i] = c
	}
	if s = s.with(added...); unrepeatable {
		return b.project(s)
	}
	return s
}

// repeatsWork reports whether a deferred column would be computed more than once.
func repeatsWork(s stream, bindings []logical.Binding, needed logical.Set) bool {
	uses := map[logical.ID]int{}
	for _, binding := range bindings {
		logical.EachColumn(binding.Expr, func(id logical.ID) { uses[id]++ })
	}
	return slices.ContainsFunc(s.columns, func(c column) bool {
		kept := c.ID < 0 || needed == nil || needed.Has(c.ID)
		return len(c.value.Args) > 0 && (uses[c.ID] > 1 || uses[c.ID] == 1 && kept)
	})
}

// withValues returns s with a column for each expression, and their IDs.
func (b *Builder) withValues(s stream, name string, exprs ...*expr.Expr) (stream, []logical.ID) {
	ids := make([]logical.ID, len(exprs))
	var bindings []logical.Binding
	for i, e := range exprs {
		if ids[i] = e.Index; e.Op != expr.OpColumn {
			c := b.own(name, e.Type)
			ids[i], bindings = c.ID, append(bindings, logical.Binding{Column: c, Expr: e})
		}
	}
	return b.compute(s, bindings, nil), ids
}

func (b *Builder) values(v *logical.Values) stream {
	s := stream{columns: b.newColumns(v.Columns)}
	if len(v.Rows) <= 1 {
		s.keys = [][]class{{}}
	}
	return b.emit(&plan.Node{Values: &plan.Values{Rows: v.Rows}}, s)
}

func (b *Builder) tableFunction(s stream, n *logical.Node) stream {
	f := n.TableFunction
	calls := slices.Clone(f.Calls)
	for i, call := range calls {
		if scalar.Unrepeatable(call, b.Continuous) {
			var ids []logical.ID
			s, ids = b.withValues(s, "argument", call.Args...)
			calls[i] = call.WithArgs(make([]*expr.Expr, len(ids))...)
			for j, c := range s.pick(ids) {
				calls[i].Args[j] = c.Expr()
			}
		}
	}
	s = b.narrow(s)
	for i, call := range calls {
		calls[i] = s.place(call)
	}
	added := b.newColumns(f.Columns)
	if f.Ordinality {
		s = s.extendKeys(added[len(added)-1].class)
	} else {
		s.keys = nil
	}
	return b.extend(&plan.Node{TableFunction: &plan.TableFunction{Calls: calls, Ordinality: f.Ordinality, Outer: f.Outer}}, s, added...)
}

func (b *Builder) repeat(s stream, r *logical.Repeat) stream {
	out := stream{updatedBy: s.updatedBy}
	out.columns = slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.ID == r.Count })
	s.columns = out.with(s.column(r.Count)).columns
	return b.emit(&plan.Node{Repeat: &plan.Repeat{}}, out, b.exact(s))
}
