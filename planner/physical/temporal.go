package physical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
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
	key  []logical.ID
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
			v.key, v.time = n.Scan.IDsAt(r.Key), v.columns[i].ID
			return v, nil
		}
	case n.TopN != nil:
		if v.stream, err = b.lower(n.Inputs[0]); err != nil {
			return v, err
		}
		if t := n.TopN; deduplicates(t, v.stream) && t.OrderBy[0].Descending {
			v.key, v.time = t.PartitionBy, t.OrderBy[0].Column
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
	if j.keepKeys(v.key); len(j.equalities) < len(v.key) {
		return stream{}, sqlerr.Unsupported("a temporal join that is not on the whole key of its versioned table").
			WithHint("Add an equality for each of: %s.", names(v.pick(v.key)))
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
