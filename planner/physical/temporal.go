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

func errAsOf() error {
	return sqlerr.Unsupported("FOR SYSTEM_TIME AS OF anything but a time column of the left input").
		WithHint("Name a column that has a watermark, or PROCTIME().")
}

// versions is the changes of a versioned table, each of which holds from its time.
type versions struct {
	stream
	key  []column
	time logical.ID
}

// versionsOf builds the right input of a temporal join. It bypasses the operators that
// would keep only a key's latest row, since the join needs the earlier ones too.
func (b *Builder) versionsOf(n *logical.Node) (v versions, err error) {
	switch {
	case n.Compute != nil:
		if v, err = b.versionsOf(n.Inputs[0]); err == nil {
			v.stream = b.compute(v.stream, n.Compute.Bindings, nil)
		}
		return v, err
	case n.Scan != nil:
		r := b.Relations[n.Scan.Relation]
		v.stream = b.computeColumns(b.read(n.Scan, nil), n.Scan)
		i := slices.IndexFunc(v.columns, func(c column) bool { return c.timing == timing{plan.EventTime, timeColumn} })
		if r.Keyed && i >= 0 {
			v.key, v.time = keyColumns(v.stream, n.Scan, r), v.columns[i].ID
			return v, nil
		}
	case n.TopN != nil:
		if v.stream, err = b.lower(n.Inputs[0]); err != nil {
			return v, err
		}
		if t := n.TopN; deduplicates(t, v.stream) && t.OrderBy[0].Descending {
			v.key, v.time = v.pick(t.PartitionBy), t.OrderBy[0].Column
			return v, nil
		}
	}
	return v, sqlerr.Unsupported("FOR SYSTEM_TIME AS OF an event time on a table that has no versions").
		WithHint("The table needs a primary key and a watermark, or must be a view that keeps the last row of each key by its event time.")
}

func (b *Builder) temporalJoin(n *logical.Node, j *joining, time logical.ID) (stream, error) {
	if left := j.inputs[0]; !b.Continuous {
		j.inputs[0] = b.settle(b.narrow(left))
	} else if left.column(time).role != timeColumn {
		return stream{}, errAsOf()
	} else if !left.appendOnly() {
		return stream{}, errUpdatingInput("a temporal join", left)
	}
	v, err := b.versionsOf(n.Inputs[1])
	if err != nil {
		return stream{}, err
	}
	j.inputs[1] = v.stream
	j.split(expr.Conjuncts(n.Join.Condition))
	if j.keepKeys(logical.IDsOf(plain(v.key))); len(j.equalities) < len(v.key) {
		return stream{}, sqlerr.Unsupported("a temporal join that is not on the whole key of its versioned table").
			WithHint("Add an equality for each of: %s.", names(v.key))
	}
	keys := b.prepare(j, b.program.Needed[n].Union(logical.SetOf(time, v.time)))
	left, right := j.inputs[0], j.inputs[1]
	out := both(left.keepingTime(time), right.untimed()).withKeys(left.keys...)
	out.updatedBy = ""
	node := &plan.TemporalJoin{
		Keys:  [2][]int{left.positions(keys[0]), right.positions(keys[1])},
		Times: [2]int{left.position(time), right.position(v.time)}, Outer: j.kind == plan.Left,
	}
	if node.Condition, err = b.condition(j, out); err != nil {
		return stream{}, err
	}
	return b.emit(&plan.Node{TemporalJoin: node}, out, left, right), nil
}

func plain(columns []column) []logical.Column {
	list := make([]logical.Column, len(columns))
	for i, c := range columns {
		list[i] = c.Column
	}
	return list
}

// keyPrefix returns the places of the equalities on the first of some right columns, as far as those go.
func (j *joining) keyPrefix(columns []logical.ID) (places []int) {
	for _, id := range columns {
		i := slices.IndexFunc(j.equalities, func(q scalar.Equality) bool {
			return q.Right.Op == expr.OpColumn && q.Right.Index == id && !q.NullsMatch
		})
		if i < 0 {
			break
		}
		places = append(places, i)
	}
	return places
}

// keepKeys leaves only the equalities of keyPrefix as keys, in its order.
func (j *joining) keepKeys(columns []logical.ID) {
	places := j.keyPrefix(columns)
	var keys []scalar.Equality
	for _, i := range places {
		keys = append(keys, j.equalities[i])
	}
	for i, q := range j.equalities {
		if !slices.Contains(places, i) {
			j.rest = append(j.rest, q.Expr())
		}
	}
	j.equalities = keys
}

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
			if at := slices.Index(scan.Positions, position); at >= 0 {
				ids[i] = scan.Columns[at].ID
			}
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
	var exprs []*expr.Expr
	for _, q := range j.equalities {
		exprs = append(exprs, q.Left)
	}
	left, keys := b.withValues(j.inputs[0], "key", exprs...)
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
			value = scalar.Case(expr.IsNotNull(s.column(keys[0]).Expr()), value, expr.Null(value.Type))
		}
		bindings = append(bindings, logical.Binding{Column: binding.Column, Expr: value})
	}
	return b.compute(s, bindings, nil), nil
}
