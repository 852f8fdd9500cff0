package rewrite

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// expand rewrites a tree from its leaves up. The result may still read columns of an
// enclosing query; the node that supplies those removes that correlation in its turn.
func (r *rewriter) expand(n *logical.Node) *logical.Node {
	switch {
	case n.Emit != nil:
		r.attachEmit(n)
		return r.expand(n.Inputs[0])
	case n.Filter != nil:
		sinkBelowLateral(n)
	case n.Sort != nil:
		if effects := takeEffects(n); effects != nil {
			return r.expand(logical.NewCompute(n, effects...))
		}
	case n.Values != nil && !n.ReadSet().Empty():
		return r.expand(r.valuesAsUnion(n))
	}
	r.inheritOrder(n)
	for i, input := range n.Inputs {
		n.Inputs[i] = r.expand(input)
	}
	for i := range n.Subqueries {
		r.expandSubquery(&n.Subqueries[i])
	}
	switch {
	case n.Join != nil:
		return r.expandJoin(n)
	case len(n.Subqueries) > 0 && n.Filter != nil:
		return r.filterBySubqueries(n)
	case len(n.Subqueries) > 0 && n.Compute != nil:
		return r.computeSubqueries(n)
	case n.Sort != nil:
		return r.expandSort(n)
	case n.Distinct != nil && n.Distinct.First:
		return &logical.Node{Inputs: n.Inputs, TopN: &logical.TopN{
			PartitionBy: n.Distinct.On, Ranking: plan.RowNumber, Last: 1,
			OrderBy: slices.DeleteFunc(n.Distinct.OrderBy, func(k changelog.SortKey) bool { return slices.Contains(n.Distinct.On, k.Column) }),
		}}
	case n.Distinct != nil:
		return r.distinct(n.Inputs[0], n.Distinct.On)
	case n.SetOperation != nil:
		return r.expandSetOperation(n)
	case n.Aggregate != nil:
		return r.expandAggregate(n)
	case n.Over != nil:
		r.fixFrames(n.Over)
	}
	n.Subqueries = nil
	return n
}

func (r *rewriter) expandAggregate(n *logical.Node) *logical.Node {
	var ranks []logical.Binding
	if r.Continuous {
		ranks = r.countDenseRanks(n)
	}
	if len(n.Aggregate.Sets)+len(n.Aggregate.Groupings) > 0 {
		n = r.expandGroupingSets(n)
	}
	return logical.NewCompute(n, ranks...)
}

func isUnit(n *logical.Node) bool {
	return n.Values != nil && len(n.Values.Rows) == 1 && len(n.Values.Columns) == 0
}

func group(input *logical.Node, keys []logical.ID, calls ...logical.AggregateCall) *logical.Node {
	return &logical.Node{Inputs: []*logical.Node{input}, Aggregate: &logical.Aggregate{Keys: slices.Clone(keys), Calls: calls}}
}

// distinct differs from a grouping without calls in that no keys and no input make no row.
func (r *rewriter) distinct(input *logical.Node, keys []logical.ID) *logical.Node {
	if len(keys) == 0 {
		input, key := r.bind(input, "present", expr.Bool(true))
		return group(input, []logical.ID{key})
	}
	return group(input, keys)
}

// call defines a column by an aggregate of columns that already have its argument types.
func (r *rewriter) call(name string, result changelog.Type, args ...logical.ID) logical.AggregateCall {
	return logical.AggregateCall{Column: r.newColumn(name, result), Call: aggregate.Call{Name: name, Args: args, Type: result}}
}

func unionAll(columns []logical.Column, inputs []*logical.Node, from [][]logical.ID) *logical.Node {
	return &logical.Node{Inputs: inputs, SetOperation: &logical.SetOperation{Operator: logical.Union, All: true, Columns: columns, From: from}}
}

// valuesAsUnion gives each row of a list that reads columns or subqueries a node of its own.
func (r *rewriter) valuesAsUnion(n *logical.Node) *logical.Node {
	union := unionAll(n.Values.Columns, nil, nil)
	for _, row := range n.Values.Rows {
		compute := &logical.Node{Inputs: []*logical.Node{logical.Unit()}, Compute: &logical.Compute{}}
		var ids []logical.ID
		for i, e := range row {
			c := n.Values.Columns[i]
			if len(n.Values.Rows) > 1 {
				c = r.twin(c.ID)
			}
			compute.Compute.Bindings, ids = append(compute.Compute.Bindings, logical.Binding{Column: c, Expr: e}), append(ids, c.ID)
		}
		compute.Subqueries = subqueriesOf(logical.ColumnsOf(row...), n.Subqueries)
		if len(n.Values.Rows) == 1 {
			return compute
		}
		union.Inputs, union.SetOperation.From = append(union.Inputs, compute), append(union.SetOperation.From, ids)
	}
	return union
}

// expandSetOperation counts each row's copies in each input, and derives from those how many to emit.
func (r *rewriter) expandSetOperation(n *logical.Node) *logical.Node {
	op := n.SetOperation
	keys, all := logical.IDsOf(op.Columns), op.All
	if op.Operator == logical.Union {
		if op.All = true; all {
			return n
		}
		return r.distinct(n, keys)
	}
	first := r.newColumn("first_input", changelog.Bool.Type())
	for i := range n.Inputs {
		input, side := r.bind(n.Inputs[i], first.Name, expr.Bool(i == 0))
		n.Inputs[i], op.From[i] = input, append(op.From[i], side)
	}
	total, left := r.call("count", changelog.Int8.Type()), r.call("count", changelog.Int8.Type())
	left.Call.Filter = new(first.ID)
	counted := group(unionAll(append(op.Columns, first), n.Inputs, op.From), keys, total, left)

	zero, right := scalar.Bigint(0), scalar.Minus(total.Expr(), left.Expr())
	var keep, copies *expr.Expr
	switch {
	case op.Operator == logical.Intersect:
		keep = scalar.And(scalar.Test(">", left.Expr(), zero), scalar.Test(">", total.Expr(), left.Expr()))
		copies = scalar.Case(scalar.Test("<", left.Expr(), right), left.Expr(), right)
	case all:
		keep, copies = scalar.Test(">", left.Expr(), right), scalar.Minus(left.Expr(), right)
	default:
		keep = scalar.And(scalar.Test(">", left.Expr(), zero), scalar.Test("=", total.Expr(), left.Expr()))
	}
	if !all {
		return filter(counted, keep)
	}
	input, count := r.bind(filter(counted, keep), "copies", copies)
	return &logical.Node{Inputs: []*logical.Node{input}, Repeat: &logical.Repeat{Count: count}}
}

// expandGroupingSets makes a union of one aggregate for each set.
func (r *rewriter) expandGroupingSets(n *logical.Node) *logical.Node {
	sets, groupings, keys := n.Aggregate.Sets, n.Aggregate.Groupings, n.Aggregate.Keys
	if len(sets) == 0 {
		sets = [][]logical.ID{keys}
	}
	union := unionAll(n.Output(), nil, nil)
	template := above(n, r.shareable(n.Inputs[0]))
	template.Aggregate = &logical.Aggregate{Calls: n.Aggregate.Calls, Emit: n.Aggregate.Emit, SetOf: r.ids.New()}
	for _, set := range sets {
		template.Aggregate.Keys = set
		branch, names := r.copy(template)
		var constants []logical.Binding
		constant := func(id logical.ID, value *expr.Expr) {
			c := r.twin(id)
			constants, names[id] = append(constants, logical.Binding{Column: c, Expr: value}), c.ID
		}
		for _, key := range keys {
			if !slices.Contains(set, key) {
				constant(key, expr.Null(r.columns[key].Type))
			}
		}
		for _, g := range groupings {
			var mask int64
			for _, arg := range g.Args {
				if mask <<= 1; !slices.Contains(set, arg) {
					mask |= 1
				}
			}
			constant(g.ID, expr.Int(g.Type.Kind, mask))
		}
		union.Inputs = append(union.Inputs, logical.NewCompute(branch, constants...))
		union.SetOperation.From = append(union.SetOperation.From, renamed(logical.IDsOf(union.SetOperation.Columns), names))
	}
	return union
}
