package rewrite

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// expandSubquery expands a subquery's own tree. An Array becomes the Scalar that aggregates it.
func (r *rewriter) expandSubquery(s *logical.Subquery) {
	if s.Kind == logical.Array {
		list := r.call("array_agg", s.Type, s.Value)
		empty := &expr.Expr{Op: expr.OpArray, Type: s.Type}
		s.Root, s.Value = r.bind(group(s.Root, nil, list), "array", scalar.Coalesce(list.Expr(), empty))
		s.Kind = logical.Scalar
	}
	s.Root = r.expand(s.Root)
}

// subqueriesOf returns those of all that define the columns, and those that these read in turn.
func subqueriesOf(columns logical.Set, all []logical.Subquery) []logical.Subquery {
	var used []logical.Subquery
	for _, s := range slices.Backward(all) {
		if columns.Has(s.ID) {
			used, columns = append(used, s), columns.Union(outerColumns(s))
		}
	}
	slices.Reverse(used)
	return used
}

// outerColumns returns the columns that a subquery reads from outside itself.
func outerColumns(s logical.Subquery) logical.Set {
	return s.Root.Free().Union(logical.ColumnsOf(s.Test).Without(s.Root.OutputSet()))
}

// readWith returns the outer columns of s, and of the later subqueries that need its value.
func readWith(s logical.Subquery, later []logical.Subquery) logical.Set {
	reads, values := outerColumns(s), logical.SetOf(s.ID)
	for _, reader := range later {
		if columns := outerColumns(reader); columns.Meets(values) {
			reads = reads.Union(columns)
			values.Add(reader.ID)
		}
	}
	return reads
}

func columnsDefinedBy(subqueries []logical.Subquery) logical.Set {
	var defined logical.Set
	for _, s := range subqueries {
		defined.Add(s.ID)
	}
	return defined
}

func (r *rewriter) computeSubqueries(n *logical.Node) *logical.Node {
	input, bindings, exprs := n.Inputs[0], n.Compute.Bindings, exprsOf(n.Compute.Bindings)
	for pending := n.Subqueries; len(pending) > 0; pending = pending[1:] {
		input = r.joinSubquery(input, pending, exprs)
	}
	for i := range bindings {
		bindings[i].Expr = exprs[i]
	}
	return logical.NewCompute(input, bindings...)
}

// filterBySubqueries applies each conjunct as soon as its subqueries have been joined,
// so that the later ones see fewer rows. One that is just EXISTS or IN is itself a join.
func (r *rewriter) filterBySubqueries(n *logical.Node) *logical.Node {
	input, conjuncts := n.Inputs[0], expr.Conjuncts(n.Filter.Condition)
	for pending := n.Subqueries; len(pending) > 0; pending = pending[1:] {
		var ready []*expr.Expr
		conjuncts, ready = partition(conjuncts, reading(columnsDefinedBy(pending)))
		input = filter(input, ready...)

		s := pending[0]
		uses, others := partition(conjuncts, reading(logical.SetOf(s.ID)))
		if len(uses) == 1 && s.Kind != logical.Scalar && !readByAny(s.ID, pending[1:]) {
			if test, negated := scalar.StripNot(uses[0]); test.Op == expr.OpColumn {
				input, conjuncts = r.semiJoin(input, s, negated), others
				continue
			}
		}
		input = r.joinSubquery(input, pending, conjuncts)
	}
	return filter(input, conjuncts...)
}

func readByAny(id logical.ID, subqueries []logical.Subquery) bool {
	return slices.ContainsFunc(subqueries, func(s logical.Subquery) bool { return outerColumns(s).Has(id) })
}

// semiJoin keeps the rows of input for which an Exists or Any is true or, if negated, false.
func (r *rewriter) semiJoin(input *logical.Node, s logical.Subquery, negated bool) *logical.Node {
	if s.Kind == logical.Any {
		input, s.Test = r.bindOperands(input, s, nil)
		if test, ok := compareWithSubquery(s); ok && test.extreme != "" {
			input, value := r.joinAny(input, s, nil)
			return filter(input, scalar.NotIf(negated, value))
		}
	}
	if !negated {
		return r.lateral(plan.Semi, input, s.Root, s.Test, nil)
	}
	if s.Kind == logical.Exists {
		return r.lateral(plan.Anti, input, s.Root, nil, nil)
	}
	if known := r.notNull(input).Union(r.notNull(s.Root)); scalar.NeverNull(s.Test, known) {
		return r.lateral(plan.Anti, input, s.Root, s.Test, nil)
	}
	s.Root = r.shareable(s.Root)
	input, unknown := r.joinUnknown(r.lateral(plan.Anti, input, s.Root.Clone(), s.Test, nil), s, nil)
	return filter(input, expr.Not(unknown))
}

// joinSubquery joins the first of pending to input, and puts its value in place of its column in exprs.
func (r *rewriter) joinSubquery(input *logical.Node, pending []logical.Subquery, exprs []*expr.Expr) *logical.Node {
	s := pending[0]
	var guard, value *expr.Expr
	readLater := readByAny(s.ID, pending[1:])
	if !readLater {
		if !logical.ColumnsOf(exprs...).Has(s.ID) {
			return input
		}
		guard = scalar.Guard(exprs, s.ID)
	}
	if guard != nil && (scalar.IsVolatile(guard) || logical.ColumnsOf(guard).Meets(columnsDefinedBy(pending))) {
		guard = nil
	}
	if guard != nil {
		input = r.gateSubquery(input, &s, guard)
	}
	switch s.Kind {
	case logical.Exists:
		input, value = r.joinExists(input, s.Root, guard)
	case logical.Any:
		input, s.Test = r.bindOperands(input, s, guard)
		input, value = r.joinAny(input, s, guard)
	default:
		input, value = r.joinScalar(input, s.Root, r.read(s.Value), guard)
	}
	if readLater && slices.ContainsFunc(pending[1:], func(later logical.Subquery) bool { return later.Root.Free().Has(s.ID) }) {
		return logical.NewCompute(input, logical.Binding{Column: s.Column, Expr: value})
	}
	values := map[logical.ID]*expr.Expr{s.ID: value}
	for i, e := range exprs {
		exprs[i] = scalar.Inline(e, values)
	}
	for i := range pending {
		pending[i].Test = scalar.Inline(pending[i].Test, values)
	}
	return input
}

// joinScalar returns input joined to a subquery, and the expression for value in the
// subquery's only row. What can fail is left in that expression where possible, so
// that a CASE around it guards it.
func (r *rewriter) joinScalar(input, root *logical.Node, value, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	switch {
	case oneRow(root):
		for ; root.Compute != nil && !isVolatile(root); root = root.Inputs[0] {
			inlined := scalar.Inline(value, definitions(root.Compute))
			if scalar.TooLarge(inlined) {
				break
			}
			value = inlined
		}
		return r.lateral(plan.Inner, input, root, nil, guard), value
	case atMostOneRow(root):
		root, id := r.bind(root, "value", value)
		return r.lateral(plan.Left, input, root, nil, guard), r.read(id)
	}
	root, id := r.bind(root, "value", value)
	count, only := r.call("count", changelog.Int8.Type()), r.call("any_value", value.Type, id)
	joined := r.lateral(plan.Inner, input, group(root, nil, count, only), nil, guard)
	return joined, scalar.OnlyIf(scalar.Test("at_most_one_row", count.Expr()), only.Expr())
}

func oneRow(n *logical.Node) bool {
	for n.Compute != nil {
		n = n.Inputs[0]
	}
	return n.Aggregate != nil && len(n.Aggregate.Keys) == 0 || n.Values != nil && len(n.Values.Rows) == 1
}

func atMostOneRow(n *logical.Node) bool {
	for n.Compute != nil || n.Filter != nil {
		n = n.Inputs[0]
	}
	if top := n.TopN; top != nil {
		return len(top.PartitionBy) == 0 && top.Ranking == plan.RowNumber && top.Last-top.Offset == 1
	}
	return oneRow(n)
}

// joinSome returns input joined to whether test is true of some row of root, which is NULL
// if there is none. Unlike a count, that rarely changes, so the join rarely has work to do.
func (r *rewriter) joinSome(input, root *logical.Node, test, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	root, id := r.bind(root, "test", test)
	some := r.call("bool_or", changelog.Bool.Type(), id)
	return r.lateral(plan.Inner, input, group(root, nil, some), nil, guard), some.Expr()
}

func (r *rewriter) joinExists(input, root *logical.Node, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	input, some := r.joinSome(input, root, expr.Bool(true), guard)
	return input, expr.IsNotNull(some)
}

// expandJoin moves the subqueries of a join's condition to where they can be joined in turn.
func (r *rewriter) expandJoin(n *logical.Node) *logical.Node {
	kind, left, right, condition := n.Join.Kind, n.Inputs[0], n.Inputs[1], scalar.And(n.Join.Condition)
	if n.Join.AsOf != nil && kind != plan.Inner && kind != plan.Left {
		refuse(sqlerr.Unsupported("FOR SYSTEM_TIME AS OF in a %s join", kind).WithHint("Use JOIN or LEFT JOIN."))
	}
	if kind == plan.Right {
		kind, left, right = plan.Left, right, left
	}
	join := func(condition *expr.Expr) *logical.Node {
		if n.Join.AsOf == nil {
			return r.lateral(kind, left, right, condition, nil)
		}
		return &logical.Node{Inputs: []*logical.Node{left, right}, Join: &logical.Join{Kind: kind, Condition: condition, AsOf: n.Join.AsOf}}
	}
	if len(n.Subqueries) == 0 {
		return join(condition)
	}
	if kind == plan.Full && testsPairs(n) {
		return r.splitFullJoin(n)
	}
	tests, plain := partition(expr.Conjuncts(condition), reading(columnsDefinedBy(n.Subqueries)))
	tested := func(input *logical.Node) *logical.Node {
		if len(tests) == 0 {
			return input
		}
		f := filter(input, tests...)
		f.Subqueries = n.Subqueries
		return r.filterBySubqueries(f)
	}
	switch {
	case kind == plan.Inner:
		return tested(join(scalar.And(plain...)))
	case kind != plan.Full && n.Join.AsOf == nil:
		right = tested(right)
		return join(scalar.And(plain...))
	}
	for i, s := range n.Subqueries {
		side, reads := &left, readWith(s, n.Subqueries[i+1:])
		if reads.Meets(right.OutputSet()) {
			if side = &right; n.Join.AsOf != nil {
				refuse(sqlerr.Unsupported("a subquery that reads the right input in the condition of a LEFT JOIN with FOR SYSTEM_TIME AS OF").
					WithHint("Compute it in the select list, or test it in WHERE."))
			}
		}
		value := []*expr.Expr{s.Expr()}
		*side = r.joinSubquery(*side, []logical.Subquery{s}, value)
		*side = logical.NewCompute(*side, logical.Binding{Column: s.Column, Expr: value[0]})
	}
	return join(condition)
}
