package rewrite

import (
	"slices"

	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// commonTable is a With whose body is being inlined.
type commonTable struct {
	root    *logical.Node
	columns []logical.ID
	readers int
}

// inlineAll removes every With. A definition with one reader moves to it, where
// filters can reach it; one with several, or with an effect, is made [rewriter.shareable].
func (r *rewriter) inlineAll(root *logical.Node) *logical.Node {
	tables := map[logical.ID]*commonTable{}
	root.Walk(func(n *logical.Node) {
		switch {
		case n.With != nil:
			tables[n.With.Name] = &commonTable{columns: n.With.Columns}
		case n.Ref != nil && tables[n.Ref.Name] != nil:
			tables[n.Ref.Name].readers++
		}
	})
	if len(tables) == 0 {
		return root
	}
	return r.inline(root, tables)
}

func (r *rewriter) inline(n *logical.Node, tables map[logical.ID]*commonTable) *logical.Node {
	switch {
	case n.With != nil:
		table := tables[n.With.Name]
		table.root = r.inline(n.Inputs[0], tables)
		if table.readers > 1 || table.root.Contains(computesEffect) {
			table.root = r.shareableTable(table)
		}
		if n.With.Materialized {
			table.root = fence(table.root)
		}
		return r.inline(n.Inputs[1], tables)
	case n.Ref != nil && tables[n.Ref.Name] != nil:
		table := tables[n.Ref.Name]
		root, columns := table.root, table.columns
		if table.readers > 1 {
			copied, names := r.copy(root)
			root, columns = copied, renamed(columns, names)
		}
		bindings := make([]logical.Binding, len(columns))
		for i, id := range columns {
			bindings[i] = logical.Binding{Column: n.Ref.Columns[i], Expr: r.read(id)}
		}
		return logical.NewCompute(root, bindings...)
	}
	for i, input := range n.Inputs {
		n.Inputs[i] = r.inline(input, tables)
	}
	for i, s := range n.Subqueries {
		n.Subqueries[i].Root = r.inline(s.Root, tables)
	}
	return n
}

// shareableTable is [rewriter.shareable] for a definition, whose readers may inherit its order.
func (r *rewriter) shareableTable(table *commonTable) *logical.Node {
	order, columns := r.orderOf(table.root, false), slices.Clone(table.columns)
	for _, key := range order {
		columns = append(columns, key.Column)
	}
	root := r.shareableColumns(table.root, logical.Pick(table.root.Output(), withoutRepeats(columns)))
	if len(order) == 0 {
		return root
	}
	return above(&logical.Node{Sort: &logical.Sort{OrderBy: order}}, root)
}

// shareable returns a tree with n's rows and IDs whose copies do not repeat n's
// work: a Ref to n, unless n keeps no state or depends on its surroundings.
func (r *rewriter) shareable(n *logical.Node) *logical.Node { return r.shareableColumns(n, n.Output()) }

// shareableColumns is shareable for readers of only some columns.
func (r *rewriter) shareableColumns(n *logical.Node, columns []logical.Column) *logical.Node {
	if !n.Contains(costly) || !r.closed(n) {
		return n
	}
	name := r.ids.New()
	r.Shared[name] = &Shared{Root: n, Columns: logical.IDsOf(columns)}
	return &logical.Node{Ref: &logical.Ref{Name: name, Columns: columns}}
}

// costly reports whether computing n twice would double some state, or could give two results.
func costly(n *logical.Node) bool {
	stateless := n.Scan != nil || n.Values != nil || n.Ref != nil || n.Filter != nil || n.Compute != nil || isFixedWindow(n)
	return !stateless || len(n.Subqueries) > 0 || isVolatile(n)
}

func isVolatile(n *logical.Node) bool { return n.HasExpr(scalar.IsVolatile) }

// isFixedWindow reports whether n is a window whose bounds follow from a row's own time.
func isFixedWindow(n *logical.Node) bool {
	return n.Window != nil && n.Window.Kind != logical.Session && n.Window.Kind != logical.Count
}

// closed reports whether a tree reads no column and no working table from outside it.
func (r *rewriter) closed(root *logical.Node) bool {
	var recursions logical.Set
	return root.Free().Empty() && !root.Contains(func(n *logical.Node) bool {
		if n.Recursion != nil {
			recursions.Add(n.Recursion.Name)
		}
		return n.Ref != nil && r.Shared[n.Ref.Name] == nil && !recursions.Has(n.Ref.Name)
	})
}

// sharedInOrder returns the shared trees that are in use, each before those that it reads.
func (p *Program) sharedInOrder() []*Shared {
	if len(p.Shared) == 0 {
		return nil
	}
	var order []*Shared
	var seen logical.Set
	var visit func(*logical.Node)
	visit = func(n *logical.Node) {
		if n.Ref == nil || seen.Has(n.Ref.Name) || p.Shared[n.Ref.Name] == nil {
			return
		}
		seen.Add(n.Ref.Name)
		p.Shared[n.Ref.Name].Root.Walk(visit)
		order = append(order, p.Shared[n.Ref.Name])
	}
	p.Root.Walk(visit)
	slices.Reverse(order)
	return order
}
