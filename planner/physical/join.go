package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// joining is a join while it is being built.
type joining struct {
	kind   plan.JoinKind
	inputs [2]stream
	// equalities will be the keys, and rest the condition.
	equalities []scalar.Equality
	rest       []*expr.Expr
	// compared has the column of each input that a threshold reads.
	compared []logical.ID
}

func (s stream) ids() (set logical.Set) {
	for _, c := range s.columns {
		if c.ID > 0 {
			set.Add(c.ID)
		}
	}
	return set
}

// split sorts a join's conditions into equalities that can be keys, and the rest.
func (j *joining) split(conditions []*expr.Expr) {
	sides := [2]logical.Set{j.inputs[0].ids(), j.inputs[1].ids()}
	for _, e := range conditions {
		q, ok := scalar.AsEquality(e, sides[0], sides[1])
		if ok = ok && !scalar.ReadsClock(e); ok {
			q.Left, q.Right, ok = keyPair(q.Left, q.Right)
		}
		if !ok {
			j.rest = append(j.rest, e)
			continue
		}
		// A key is computed for every row, so the conditions before it on its own side must still guard it.
		for side, key := range []**expr.Expr{&q.Left, &q.Right} {
			guard := scalar.And(slices.DeleteFunc(slices.Clone(j.rest), func(e *expr.Expr) bool {
				return !logical.ColumnsOf(e).Within(sides[side]) || scalar.ReadsClock(e)
			})...)
			if expr.CanFail(*key) {
				*key = scalar.OnlyIf(guard, *key)
			}
		}
		j.equalities = append(j.equalities, q)
	}
}

// keysOf returns one input's side of each equality.
func (j *joining) keysOf(side int) []*expr.Expr {
	keys := make([]*expr.Expr, len(j.equalities))
	for i, q := range j.equalities {
		keys[i] = operands{q.Left, q.Right}[side]
	}
	return keys
}

// sameKind reports whether equal values of two types have equal keys.
func sameKind(a, b changelog.Type) bool {
	return a.Base().Equal(b.Base()) || a.Kind.IsInteger() && b.Kind.IsInteger() || a.Kind.IsText() && b.Kind.IsText()
}

// keyPair returns the operands of an equality as a pair that [plan.Join.Keys] allows.
func keyPair(a, b *expr.Expr) (_, _ *expr.Expr, ok bool) {
	if x, y := scalar.Unwidened(a), scalar.Unwidened(b); sameKind(x.Type, y.Type) {
		return x, y, true
	}
	both, t, err := expr.Unify("JOIN", a, b)
	if err != nil {
		return nil, nil, false
	}
	for i, e := range both {
		if both[i], err = expr.Cast(e, t.Base(), expr.Implicit); err != nil {
			return nil, nil, false
		}
	}
	return both[0], both[1], sameKind(both[0].Type, both[1].Type)
}

// prepare narrows both inputs to what the join needs, and returns their key columns.
func (b *Builder) prepare(j *joining, needed logical.Set) (keys [2][]logical.ID) {
	needed = needed.Union(logical.ColumnsOf(j.rest...))
	for side, s := range j.inputs {
		s, keys[side] = b.withValues(s, "key", j.keysOf(side)...)
		s.columns = slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool {
			return !slices.Contains(keys[side], c.ID) && !slices.Contains(j.compared, c.ID) && (c.ID < 0 || !needed.Has(c.ID))
		})
		j.inputs[side] = b.narrow(s)
	}
	return keys
}

// both returns the columns of two narrow streams side by side.
func both(left, right stream) stream {
	s := stream{updatedBy: left.updatedBy}.updating(right.updatedBy).with(left.columns...).with(right.columns...)
	for i, c := range s.columns {
		s.columns[i].value = expr.Column(i, c.Type)
	}
	return s
}

// condition returns the conditions that are not keys, over the positions of s.
func (b *Builder) condition(j *joining, s stream) (*expr.Expr, error) {
	condition := scalar.And(j.rest...)
	if condition != nil && b.Continuous && scalar.ReadsClock(condition) {
		return nil, sqlerr.Unsupported("now() or a volatile function in the condition of a continuous %s join", j.kind).
			WithHint("Compute it in one of the inputs, or test it in WHERE.")
	}
	return s.place(condition), nil
}

func (b *Builder) join(n *logical.Node) (stream, error) {
	j := &joining{kind: n.Join.Kind}
	var err error
	if j.inputs[0], err = b.lower(n.Inputs[0]); err != nil {
		return stream{}, err
	}
	if asOf := n.Join.AsOf; asOf != nil {
		time := arrivalTime
		if asOf = scalar.Unwidened(asOf); asOf.Op == expr.OpColumn {
			time = j.inputs[0].column(asOf.Index).timing
		}
		switch {
		case asOf.Op == expr.OpColumn && time.clock != plan.ProcessingTime && (b.Continuous || hasEventTime(n.Inputs[0], asOf.Index)):
			return b.temporalJoin(n, j, asOf.Index)
		case asOf.Op != expr.OpColumn && !scalar.ReadsClock(asOf):
			return stream{}, errAsOf()
		case b.Continuous || b.searches(n.Inputs[1]):
			return b.lookup(n, j)
		}
	}
	if j.inputs[1], err = b.lower(n.Inputs[1]); err != nil {
		return stream{}, err
	}
	return b.regularJoin(n, j)
}

// hasEventTime reports whether a column of a tree is anything but a processing time.
func hasEventTime(root *logical.Node, id logical.ID) bool {
	return !root.Contains(func(n *logical.Node) bool {
		var bindings []logical.Binding
		if n.Compute != nil {
			bindings = n.Compute.Bindings
		} else if n.Scan != nil {
			bindings = n.Scan.Computed
		}
		return slices.ContainsFunc(bindings, func(b logical.Binding) bool { return b.ID == id && scalar.ReadsClock(b.Expr) })
	})
}

func (b *Builder) regularJoin(n *logical.Node, j *joining) (stream, error) {
	conditions, needed := expr.Conjuncts(n.Join.Condition), b.program.Needed[n]
	j.split(conditions)
	var ends, times []logical.ID
	var interval *plan.Interval
	if b.Continuous && j.inputs[0].appendOnly() && j.inputs[1].appendOnly() {
		if ends = j.windowEnds(); ends == nil {
			interval, times = j.takeInterval(conditions)
		}
	}
	for side, id := range ends {
		s, err := b.closing("a window join", n.Inputs[side], j.inputs[side], j.inputs[side].column(id))
		if err != nil {
			return stream{}, err
		}
		j.inputs[side] = s
	}
	var threshold *plan.Threshold
	if ends == nil && interval == nil {
		threshold = b.takeThreshold(j, needed)
	}
	var spent *plan.Spent
	if b.Continuous && ends == nil && interval == nil {
		spent = j.findSpent(n)
	}
	keys := b.prepare(j, needed.Union(logical.SetOf(times...)))
	left, right := j.inputs[0], j.inputs[1]
	node := &plan.Join{Kind: j.kind, Keys: [2][]int{left.positions(keys[0]), right.positions(keys[1])}, Interval: interval, Threshold: threshold}
	if spent != nil {
		node.Spent, spent.Column = spent, j.inputs[spent.Input].position(spent.Column)
	}
	if ends == nil && interval == nil && spent == nil {
		node.Band = j.band()
	}
	if threshold != nil {
		threshold.Columns = [2]int{left.position(j.compared[0]), right.position(j.compared[1])}
	}
	if slices.ContainsFunc(j.equalities, func(q scalar.Equality) bool { return q.NullsMatch }) {
		for _, q := range j.equalities {
			node.NullsMatch = append(node.NullsMatch, q.NullsMatch)
		}
	}
	out := j.result(keys)
	var err error
	if node.Condition, err = b.condition(j, out); err != nil {
		return stream{}, err
	}
	switch {
	case interval != nil:
		interval.Times = [2]int{left.position(times[0]), right.position(times[1])}
		out = out.each(func(c *column) {
			if !slices.Contains(times, c.ID) {
				c.timing = timing{}
			}
		})
	case ends != nil && !clausesBelow(n.Inputs[0]).Trigger.OnUpdate:
		clock := left.column(ends[0]).clock
		node.Close = &[2]plan.Close{{End: left.position(ends[0]), Clock: clock}, {End: right.position(ends[1]), Clock: clock}}
		out = out.windowed(classesOf(out.pick(ends))...)
	case b.Continuous && j.kind == plan.Anti:
		out = out.untimed().updating("an anti join (NOT EXISTS or NOT IN)")
	case b.Continuous && (j.kind == plan.Left || j.kind == plan.Full):
		out = out.untimed().updating("an outer join or a subquery, which takes back its NULLs when a match comes")
	default:
		out = out.untimed()
	}
	out = out.only(needed)
	node.Output = make([]int, len(out.columns))
	for i, c := range out.columns {
		node.Output[i] = c.value.Index
	}
	return b.emit(&plan.Node{Join: node}, out, left, right), nil
}

// result returns the columns of both inputs, with the keys of their join. A column that may be padded is no time.
func (j *joining) result(keys [2][]logical.ID) stream {
	left, right := j.inputs[0], j.inputs[1]
	if j.kind == plan.Full {
		// A padded row of each side can have a NULL key, so there is none.
		return both(left.untimed(), right.untimed())
	}
	if j.kind != plan.Inner {
		right = right.untimed()
	}
	out := both(left, right)
	if j.kind == plan.Semi || j.kind == plan.Anti {
		return out.withKeys(left.keys...)
	}
	if right.uniqueOn(right.pick(keys[1])) {
		out = out.withKeys(left.keys...)
	}
	if j.kind == plan.Inner && left.uniqueOn(left.pick(keys[0])) {
		out = out.withKeys(right.keys...)
	}
	for _, key := range right.keys {
		out = out.withKeys(left.extendKeys(key...).keys...)
	}
	if j.kind != plan.Inner {
		return out
	}
	for i := range keys[0] {
		into, from := out.column(keys[0][i]).class, out.column(keys[1][i]).class
		out = out.reclassed(func(c class) class {
			if c == from {
				return into
			}
			return c
		})
	}
	return out
}

// windowEnds returns the pair of keys that makes this a window join, or nil.
func (j *joining) windowEnds() []logical.ID {
	for _, q := range j.equalities {
		if q.Left.Op != expr.OpColumn || q.Right.Op != expr.OpColumn {
			continue
		}
		if l, r := j.inputs[0].column(q.Left.Index), j.inputs[1].column(q.Right.Index); l.isEnd() && r.isEnd() && l.clock == r.clock {
			return []logical.ID{l.ID, r.ID}
		}
	}
	return nil
}
