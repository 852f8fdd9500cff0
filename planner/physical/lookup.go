package physical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// lookup joins each left row to what a relation holds when the row arrives.
func (b *Builder) lookup(n *logical.Node, j *joining) (stream, error) {
	scan, computed := lookupSource(n.Inputs[1])
	if scan == nil || b.Relations[scan.Relation].Kind == catalog.OutsideTable && !b.searches(n.Inputs[1]) {
		return stream{}, sqlerr.Unsupported("a lookup in anything but a stored table, a materialized view or a table of a database").
			WithHint("Make a materialized view of it, and look rows up in that.")
	}
	r := b.Relations[scan.Relation]
	values := map[logical.ID]*expr.Expr{}
	for _, binding := range computed {
		values[binding.ID] = scalar.Inline(binding.Expr, values)
	}
	j.inputs[1] = stream{columns: b.newColumns(scan.Columns)}
	j.split(expr.Conjuncts(scalar.Inline(n.Join.Condition, values)))

	node := &plan.Lookup{Relation: r.ID, Columns: scan.Positions, Outer: j.kind == plan.Left}
	var best []logical.ID
	for _, index := range append([]catalog.Index{{Columns: r.Key}}, r.Indexes...) {
		ids := make([]logical.ID, len(index.Columns))
		for i, position := range index.Columns {
			c, _ := scan.At(position)
			ids[i] = c.ID
		}
		if matched := len(j.keyPrefix(ids)); matched > len(best) {
			node.Index, best = index.ID, ids[:matched]
		}
	}
	var err error
	if r.Kind == catalog.OutsideTable {
		if best, err = b.searchKey(node, scan, j); err != nil {
			return stream{}, err
		}
	}
	if j.keepKeys(best); len(best) == 0 {
		b.notice("the lookup in " + quoted(r.Name) + " reads all of it for each row, since no key or index fits its condition")
	}
	left, keys := b.withValues(j.inputs[0], "key", j.keysOf(0)...)
	left = b.narrow(left)
	node.Keys = left.positions(keys)
	out := both(left, j.inputs[1])
	if r.Keyed && node.Index == 0 && len(best) == len(r.Key) && (node.By == nil || slices.Equal(node.By, r.Key)) {
		out.keys = left.keys
	}
	if node.Condition, err = b.condition(j, out); err != nil {
		return stream{}, err
	}
	return b.computeAfterLookup(b.emit(&plan.Node{Lookup: node}, out, left), n, computed, values, best)
}

// lookupSource returns the scan that n reads and the columns that n computes from it, or nil if n does more.
func lookupSource(n *logical.Node) (*logical.Scan, []logical.Binding) {
	switch {
	case n.Scan != nil:
		return n.Scan, n.Scan.Computed
	case n.Compute != nil:
		scan, computed := lookupSource(n.Inputs[0])
		return scan, slices.Concat(computed, n.Compute.Bindings)
	}
	return nil, nil
}

// computeAfterLookup adds the computed columns of the rows that were found. Keys are NULL in a padded row.
func (b *Builder) computeAfterLookup(s stream, n *logical.Node, computed []logical.Binding, values map[logical.ID]*expr.Expr, keys []logical.ID) (stream, error) {
	var bindings []logical.Binding
	for _, binding := range computed {
		if !b.program.Needed[n].Has(binding.ID) {
			continue
		}
		value := values[binding.ID]
		if n.Join.Kind == plan.Left && !scalar.NullWhen(value, s.ids()) {
			if len(keys) == 0 {
				return stream{}, sqlerr.Unsupported("a computed column of a LEFT JOIN lookup that uses no key").
					WithHint("Create an index on the columns of the join.")
			}
			value = scalar.OnlyIf(expr.IsNotNull(s.column(keys[0]).Expr()), value)
		}
		bindings = append(bindings, logical.Binding{Column: binding.Column, Expr: value})
	}
	return b.compute(s, bindings, nil), nil
}
