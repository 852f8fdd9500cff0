package rewrite

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

type pruner struct {
	*rewriter
	// wanted holds the columns of each shared tree that its readers need.
	wanted map[*Shared]logical.Set
}

// pruneAll prunes the root and then the shared trees, each after all that read it.
func (r *rewriter) pruneAll(result logical.Set, trees []*Shared) {
	p := pruner{rewriter: r, wanted: map[*Shared]logical.Set{}}
	r.Root = p.prune(r.Root, result, false)
	for _, shared := range trees {
		shared.Root = p.prune(shared.Root, p.wanted[shared], false)
	}
}

// prune returns n without the definitions that do not lead to a needed column.
// Versioned says that n is the right input of a temporal join.
func (p *pruner) prune(n *logical.Node, needed logical.Set, versioned bool) *logical.Node {
	p.poll()
	switch {
	case n.Scan != nil:
		p.pruneScan(n.Scan, needed, versioned)
	case n.Values != nil:
		pruneColumns(&n.Values.Columns, n.Values.Rows, needed)
	case n.SetOperation != nil:
		pruneColumns(&n.SetOperation.Columns, n.SetOperation.From, needed)
	case n.Ref != nil && p.Shared[n.Ref.Name] != nil:
		shared := p.Shared[n.Ref.Name]
		wanted := p.wanted[shared]
		for i, c := range n.Ref.Columns {
			if needed.Has(c.ID) {
				wanted.Add(shared.Columns[i])
			}
		}
		p.wanted[shared] = wanted
	case n.Compute != nil:
		n.Compute.Bindings = slices.DeleteFunc(n.Compute.Bindings, func(b logical.Binding) bool { return !needed.Has(b.ID) && !hasEffect(b.Expr) })
		if moved := p.lowerCompute(n); moved != n {
			return p.prune(moved, needed, versioned)
		}
	case n.Aggregate != nil:
		a := n.Aggregate
		a.Keys = slices.DeleteFunc(a.Keys, func(id logical.ID) bool { return slices.Contains(a.Dependent, id) && !needed.Has(id) })
		a.Dependent = slices.DeleteFunc(a.Dependent, func(id logical.ID) bool { return !needed.Has(id) })
		a.Calls = slices.DeleteFunc(a.Calls, func(c logical.AggregateCall) bool { return !needed.Has(c.ID) })
		if len(a.Keys)+len(a.Calls) == 0 {
			return logical.Unit()
		}
	case n.Over != nil:
		n.Over.Calls = slices.DeleteFunc(n.Over.Calls, func(c logical.OverCall) bool { return !needed.Has(c.ID) })
		if len(n.Over.Calls) == 0 {
			return p.prune(n.Inputs[0], needed, versioned)
		}
	case n.Join != nil && p.addsNothing(n, needed):
		return p.prune(n.Inputs[0], needed, versioned)
	case n.TopN != nil && n.TopN.Rank != nil && !needed.Has(n.TopN.Rank.ID):
		n.TopN.Rank = nil
	}
	p.Needed[n] = needed
	if len(n.Inputs) == 0 {
		return n
	}
	below := n.ReadSet().Union(needed)
	if p.Continuous && n.Join != nil && n.Join.AsOf != nil {
		below = below.Union(p.identity(n.Inputs[0]))
	}
	for i, input := range n.Inputs {
		n.Inputs[i] = p.prune(input, below, versioned && n.Compute != nil || i == 1 && n.Join != nil && n.Join.AsOf != nil)
	}
	return n
}

// identity returns the columns that tell n's rows apart: keys, and where there is none, all columns. A lookup needs
// them to retract what it found for the very row that is deleted, and not for another that looked up the same key.
func (p *pruner) identity(n *logical.Node) (columns logical.Set) {
	if !p.retracts(n) {
		return nil
	}
	n.Walk(func(n *logical.Node) {
		switch key := p.keyOf(n); {
		case key != nil:
			columns = columns.Union(key)
		case n.Scan != nil && p.Relations[n.Scan.Relation].Keyed:
			columns = columns.Union(p.declaredKey(n.Scan))
		case n.Scan != nil:
			columns = columns.Union(logical.IDSet(n.Scan.Columns))
		case n.Compute == nil:
			n.Visit(logical.Visitor{Define: func(c *logical.Column) { columns.Add(c.ID) }})
		}
	})
	return columns.Intersect(n.OutputSet())
}

// retracts reports whether n may retract a row.
func (p *pruner) retracts(n *logical.Node) bool {
	return n.Contains(func(n *logical.Node) bool {
		if n.Scan != nil {
			return p.Updating(p.Relations[n.Scan.Relation])
		}
		return n.Aggregate != nil || n.TopN != nil || n.Over != nil || n.Ref != nil || n.Join != nil && n.Join.Kind != plan.Inner && n.Join.AsOf == nil ||
			n.Filter != nil && scalar.ReadsClock(n.Filter.Condition) || n.Window != nil && !isFixedWindow(n)
	})
}

// addsNothing reports whether a join emits each left row once, and nothing of the right
// is needed. That is what remains of a subquery in a view's unread column.
func (p *pruner) addsNothing(n *logical.Node, needed logical.Set) bool {
	j, right := n.Join, n.Inputs[1]
	if j.AsOf != nil || j.Kind != plan.Left && j.Kind != plan.Inner || needed.Meets(right.OutputSet()) {
		return false
	}
	if j.Kind == plan.Inner {
		return j.Condition == nil && oneRow(right)
	}
	var equated logical.Set
	left, own := n.Inputs[0].OutputSet(), right.OutputSet()
	for _, e := range expr.Conjuncts(j.Condition) {
		if q, ok := scalar.AsEquality(e, left, own); ok && q.Right.Op == expr.OpColumn {
			equated.Add(q.Right.Index)
		}
	}
	key := p.keyOf(right)
	return key != nil && key.Within(equated)
}

func (p *pruner) pruneScan(s *logical.Scan, needed logical.Set, versioned bool) {
	if !p.Continuous {
		if s.Watermark = nil; !versioned && !needed.Has(s.Time) {
			s.Time = 0
		}
	}
	kept := needed.Union(logical.ColumnsOf(s.Watermark))
	kept.Add(s.Time)
	for _, b := range slices.Backward(s.Computed) {
		if kept.Has(b.ID) {
			logical.EachColumn(b.Expr, kept.Add)
		}
	}
	s.Computed = slices.DeleteFunc(s.Computed, func(b logical.Binding) bool { return !kept.Has(b.ID) })
	for _, id := range s.IDsAt(p.Required(p.Relations[s.Relation], versioned)) {
		kept.Add(id)
	}
	positions := [][]int{s.Positions}
	pruneColumns(&s.Columns, positions, kept)
	s.Positions = positions[0]
}

// pruneColumns drops the columns that are not needed, with their entries in each of lists.
func pruneColumns[T any](columns *[]logical.Column, lists [][]T, needed logical.Set) {
	for i, list := range lists {
		kept := list[:0]
		for j, c := range *columns {
			if needed.Has(c.ID) {
				kept = append(kept, list[j])
			}
		}
		lists[i] = kept
	}
	*columns = slices.DeleteFunc(*columns, func(c logical.Column) bool { return !needed.Has(c.ID) })
}

// lowerCompute moves bindings below the node under n, where that saves work. It returns n if none moves.
func (p *pruner) lowerCompute(n *logical.Node) *logical.Node {
	input := n.Inputs[0]
	var lowered, kept []logical.Binding
	switch {
	case len(n.Compute.Bindings) == 0:
		return input
	case input.Window != nil:
		// Below, it runs once for all of a row's windows, and leaves an aggregate next to its window.
		bounds := reading(logical.IDSet(input.Window.Columns))
		kept, lowered = partition(n.Compute.Bindings, func(b logical.Binding) bool {
			return bounds(b.Expr) || scalar.ReadsClock(b.Expr)
		})
	case input.Filter != nil && (p.Continuous || input.Inputs[0].Scan == nil):
		// The filter computes it for every row anyway. One next to a one-off scan stays there, to narrow it by key.
		lowered, kept = partition(n.Compute.Bindings, func(b logical.Binding) bool {
			return scalar.AlwaysComputes(input.Filter.Condition, b.Expr)
		})
		for _, b := range lowered {
			input.Filter.Condition = scalar.Replace(input.Filter.Condition, b.Expr, b.Column.Expr())
		}
	}
	if len(lowered) == 0 {
		return n
	}
	input.Inputs[0] = logical.NewCompute(input.Inputs[0], lowered...)
	return logical.NewCompute(input, kept...)
}
