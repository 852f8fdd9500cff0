package rewrite

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// domain removes any correlation, by the method of Neumann and Kemper's "Unnesting
// Arbitrary Queries". The domain is the distinct values of the outer columns that a
// tree reads. Joined in at the tree's leaves and carried up to its root, it makes the
// tree compute its result for all of those values at once.
type domain struct {
	*rewriter
	outer logical.Set
	// values has the outer columns under their own IDs, and is only ever copied.
	values *logical.Node
	// carrying names the recursions whose working tables have gained the outer columns.
	carrying logical.Set
	// risky says that something in the tree may fail.
	risky bool
}

// domainColumns maps each outer column to the column that holds its value in some tree.
type domainColumns = map[logical.ID]logical.ID

// newDomain returns what to use in place of left, and the domain for right of its rows that meet guard.
func (r *rewriter) newDomain(left, right *logical.Node, outer logical.Set, guard *expr.Expr) (*logical.Node, *domain) {
	left, outer = r.tellApart(left, right, outer)
	left = r.shareable(left)
	values := r.shareable(group(filter(left.Clone(), guard), outer.IDs()))
	return left, &domain{rewriter: r, outer: outer, values: values, risky: hasRisky(right)}
}

// tellApart adds to left and to outer the columns that part the rows for which right may differ, although
// their outer columns are equal.
func (r *rewriter) tellApart(left, right *logical.Node, outer logical.Set) (*logical.Node, logical.Set) {
	var marks []*expr.Expr
	if r.reruns(left, right) {
		marks = append(marks, must(expr.Call("gen_random_uuid")))
	}
	for _, id := range valuesRead(right).Intersect(outer).IDs() {
		if c := r.read(id); !c.Type.Canonical() { // Such as 1.0 and 1.00, or 1 month and 30 days.
			marks = append(marks, must(expr.Cast(c, changelog.Text.Type(), expr.Explicit)))
		}
	}
	for _, mark := range marks {
		var id logical.ID
		left, id = r.bind(left, "mark", mark)
		outer = outer.Union(logical.SetOf(id))
	}
	return left, outer
}

// valuesRead returns the columns that a tree does more with than compare.
func valuesRead(root *logical.Node) (columns logical.Set) {
	var note func(e *expr.Expr)
	note = func(e *expr.Expr) {
		if e.Op == expr.OpColumn {
			columns.Add(e.Index)
		}
		_, compares := scalar.AsComparison(e)
		for _, arg := range e.Args {
			if !compares || arg.Op != expr.OpColumn {
				note(arg)
			}
		}
	}
	root.Walk(func(n *logical.Node) {
		n.Visit(logical.Visitor{Use: func(id *logical.ID) { columns.Add(*id) }, Expr: func(e **expr.Expr) { note(*e) }})
	})
	return columns
}

func (d *domain) instance() (*logical.Node, domainColumns) {
	values, all := d.copy(d.values)
	names := domainColumns{}
	for _, id := range d.outer.IDs() {
		names[id] = all[id]
	}
	return values, names
}

// same is the condition that two trees are at the same value of the domain. Nil stands for the outer query.
func (d *domain) same(a, b domainColumns) *expr.Expr {
	var conditions []*expr.Expr
	for _, id := range d.outer.IDs() {
		conditions = append(conditions, scalar.Equality{Left: logical.Rename(d.read(id), a), Right: d.read(b[id]), NullsMatch: true}.Expr())
	}
	return scalar.And(conditions...)
}

func (d *domain) correlated(n *logical.Node) bool {
	return n.Free().Meets(d.outer) ||
		!d.carrying.Empty() && n.Contains(func(n *logical.Node) bool { return n.Ref != nil && d.carrying.Has(n.Ref.Name) })
}

// push returns a tree that has n's rows for each value of the domain, with that value.
func (d *domain) push(n *logical.Node) (*logical.Node, domainColumns) {
	switch {
	case !d.correlated(n):
		values, names := d.instance()
		return d.lateral(plan.Inner, values, n, nil, nil), names
	case n.Join != nil:
		return d.pushJoin(n)
	case n.SetOperation != nil:
		return n, d.pushUnion(n, n.SetOperation.From, &n.SetOperation.Columns)
	case n.Recursion != nil:
		d.carrying.Add(n.Recursion.Name)
		return n, d.pushUnion(n, n.Recursion.From, &n.Recursion.Columns)
	case n.Filter != nil && d.risky && n.ReadSet().Meets(d.outer):
		return d.pushFilter(n)
	case n.Ref != nil:
		return n, d.extend(&n.Ref.Columns)
	case n.Aggregate != nil && len(n.Aggregate.Keys) == 0:
		values, names := d.instance()
		return d.joinGroups(values, n, d.same(names, d.groupBy(n))), names
	}
	return n, d.groupBy(n)
}

// groupBy pushes the domain into the input of n, and makes n treat each value apart.
func (d *domain) groupBy(n *logical.Node) domainColumns {
	input, names := d.push(n.Inputs[0])
	n.Inputs[0] = input
	n.RenameReads(names)
	partitionBy(n, renamed(d.outer.IDs(), names))
	return names
}

// pushFilter keeps what may fail away from the rows that no outer row asks about.
func (d *domain) pushFilter(n *logical.Node) (*logical.Node, domainColumns) {
	var later []*expr.Expr
	if guardsRisky(n, d.outer) {
		var first []*expr.Expr
		later, first = partition(expr.Conjuncts(n.Filter.Condition), func(e *expr.Expr) bool { return scalar.IsRisky(e) && !reading(d.outer)(e) })
		n.Filter.Condition = scalar.And(first...)
	}
	names := d.groupBy(n)
	return filter(fence(n), later...), names
}

func (d *domain) pushJoin(n *logical.Node) (*logical.Node, domainColumns) {
	var names, others domainColumns
	switch {
	case n.Join.Kind != plan.Full && !d.correlated(n.Inputs[1]):
		n.Inputs[0], names = d.push(n.Inputs[0])
	case n.Join.Kind == plan.Inner && !d.correlated(n.Inputs[0]):
		n.Inputs[1], names = d.push(n.Inputs[1])
	default:
		n.Inputs[0], names = d.push(n.Inputs[0])
		n.Inputs[1], others = d.push(n.Inputs[1])
		n.Join.Condition = scalar.And(d.same(names, others), n.Join.Condition)
	}
	n.RenameReads(names)
	if n.Join.Kind != plan.Full {
		return n, names
	}
	var merged []logical.Binding
	for _, id := range d.outer.IDs() {
		c := d.twin(id)
		merged = append(merged, logical.Binding{Column: c, Expr: scalar.Coalesce(d.read(names[id]), d.read(others[id]))})
		names[id] = c.ID
	}
	return logical.NewCompute(n, merged...), names
}

// pushUnion is for a set operation or a recursion, with its From and Columns.
func (d *domain) pushUnion(n *logical.Node, from [][]logical.ID, columns *[]logical.Column) domainColumns {
	for i := range n.Inputs {
		input, names := d.push(n.Inputs[i])
		n.Inputs[i], from[i] = input, renamed(append(from[i], d.outer.IDs()...), names)
	}
	return d.extend(columns)
}

// extend adds a column for each outer one.
func (d *domain) extend(columns *[]logical.Column) domainColumns {
	names := domainColumns{}
	for _, id := range d.outer.IDs() {
		c := d.twin(id)
		*columns, names[id] = append(*columns, c), c.ID
	}
	return names
}
