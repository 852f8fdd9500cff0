package rewrite

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// subqueryComparison is an Any whose test is: outer op inner.
type subqueryComparison struct {
	scalar.Comparison
	// extreme is the aggregate of inner that decides the test alone, if there is one.
	extreme string
}

func compareWithSubquery(s logical.Subquery) (subqueryComparison, bool) {
	test, negated := scalar.StripNot(s.Test)
	inner := s.Root.OutputSet()
	c, ok := scalar.AsComparison(test)
	if ok && logical.ColumnsOf(c.Left).Meets(inner) {
		c = c.Swapped()
	}
	if !ok || logical.ColumnsOf(c.Left).Meets(inner) || !logical.ColumnsOf(c.Right).Within(inner) {
		return subqueryComparison{}, false
	}
	if negated {
		c = c.Negated()
	}
	extreme := map[string]string{"<": "max", "<=": "max", ">": "min", ">=": "min"}[c.Op]
	if extreme != "" {
		signature, err := aggregate.Resolve(extreme, []changelog.Type{c.Right.Type}, nil)
		if err != nil || signature.Args[0].Kind != c.Right.Type.Kind || signature.Result.Kind != c.Right.Type.Kind {
			extreme = ""
		}
	}
	return subqueryComparison{c, extreme}, true
}

// bindOperands returns input with a column for each volatile outer operand of an Any, and the test that reads
// those. An operand is then computed once for a row that meets guard, and not again for each row of the subquery.
func (r *rewriter) bindOperands(input *logical.Node, s logical.Subquery, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	var bind func(e *expr.Expr) *expr.Expr
	bind = func(e *expr.Expr) *expr.Expr {
		switch {
		case !scalar.IsVolatile(e):
			return e
		case reading(s.Root.OutputSet())(e):
			args := make([]*expr.Expr, len(e.Args))
			for i, arg := range e.Args {
				args[i] = bind(arg)
			}
			return e.WithArgs(args...)
		}
		var id logical.ID
		input, id = r.bind(input, "operand", scalar.OnlyIf(guard, e))
		return r.read(id)
	}
	test := bind(s.Test)
	return input, test
}

// joinAny returns input joined to what decides an Any, and its three-valued result.
func (r *rewriter) joinAny(input *logical.Node, s logical.Subquery, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	var found, unknown *expr.Expr
	if test, ok := compareWithSubquery(s); ok && test.extreme != "" {
		root, value := r.bind(s.Root, "value", test.Right)
		root, isNull := r.bind(root, "is_null", expr.IsNull(r.read(value)))
		extreme, someNull := r.call(test.extreme, test.Right.Type, value), r.call("bool_or", changelog.Bool.Type(), isNull)
		input = r.lateral(plan.Inner, input, group(root, nil, extreme, someNull), nil, guard)
		found, unknown = scalar.Test(test.Op, test.Left, extreme.Expr()), unknownComparison(test.Left, someNull.Expr())
	} else {
		s.Root = r.shareable(s.Root)
		input, found = r.joinExists(input, filter(s.Root.Clone(), s.Test), guard)
		input, unknown = r.joinUnknown(input, s, guard)
	}
	return input, scalar.Case(found, expr.Bool(true), unknown, expr.Null(changelog.Bool.Type()), expr.Bool(false))
}

// joinUnknown returns input joined to a copy of an Any's tree, and whether its test is NULL for some row.
func (r *rewriter) joinUnknown(input *logical.Node, s logical.Subquery, guard *expr.Expr) (*logical.Node, *expr.Expr) {
	s = r.copySubquery(s)
	if test, ok := compareWithSubquery(s); ok {
		input, someNull := r.joinSome(input, s.Root, expr.IsNull(test.Right), guard)
		return input, unknownComparison(test.Left, someNull)
	}
	if _, _, ok := nullOperands(s); !ok {
		return r.joinExists(input, filter(s.Root, expr.IsNull(s.Test)), guard)
	}
	// A row comparison is NULL only if one of the rows has a NULL, so only those are paired with all others.
	again := r.copySubquery(s)
	outerNull, _, _ := nullOperands(s)
	_, innerNull, _ := nullOperands(again)
	input, byOuter := r.joinExists(input, filter(s.Root, outerNull, expr.IsNull(s.Test)), guard)
	input, byInner := r.joinExists(input, filter(again.Root, innerNull, expr.IsNull(again.Test)), guard)
	return input, expr.Or(byOuter, byInner)
}

func (r *rewriter) copySubquery(s logical.Subquery) logical.Subquery {
	root, names := r.copy(s.Root)
	s.Root, s.Test = root, logical.Rename(s.Test, names)
	return s
}

// nullOperands returns, for an Any that compares rows field by field, whether the outer and the inner row have a NULL.
func nullOperands(s logical.Subquery) (outer, inner *expr.Expr, ok bool) {
	for _, s.Test = range expr.Conjuncts(s.Test) {
		test, ok := compareWithSubquery(s)
		if !ok {
			return nil, nil, false
		}
		outer, inner = expr.Or(outer, expr.IsNull(test.Left)), expr.Or(inner, expr.IsNull(test.Right))
	}
	return outer, inner, true
}

// unknownComparison is whether comparing outer with a set gives a NULL. SomeNull is
// whether the set has one, and is itself NULL for an empty set.
func unknownComparison(outer, someNull *expr.Expr) *expr.Expr {
	return scalar.And(expr.IsNotNull(someNull), expr.Or(someNull, expr.IsNull(outer)))
}

// notNull returns columns of n that are known never to be NULL.
func (r *rewriter) notNull(n *logical.Node) logical.Set {
	var known logical.Set
	switch {
	case n.Scan != nil:
		if relation := r.Relations[n.Scan.Relation]; relation.Kind == catalog.StoredTable {
			for i, position := range n.Scan.Positions {
				// NOT NULL can be dropped under a running query; the primary key cannot.
				if slices.Contains(relation.Key, position) || relation.Columns[position].NotNull && !r.Continuous {
					known.Add(n.Scan.Columns[i].ID)
				}
			}
		}
	case n.Compute != nil:
		known = r.notNull(n.Inputs[0])
		for _, b := range n.Compute.Bindings {
			if scalar.NeverNull(b.Expr, known) {
				known.Add(b.ID)
			}
		}
	case n.Join != nil && n.Join.Kind == plan.Inner:
		known = r.notNull(n.Inputs[0]).Union(r.notNull(n.Inputs[1]))
	case n.Filter != nil, n.Aggregate != nil, n.TopN != nil, n.Join != nil && n.Join.Kind != plan.Full:
		known = r.notNull(n.Inputs[0])
	}
	return known
}
