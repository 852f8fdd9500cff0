package logical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
)

// Visitor is shown the parts of one node, and may change them. A nil function is skipped.
type Visitor struct {
	// Define sees each column that the node defines.
	Define func(*Column)
	// Use sees each column that the node reads other than in an expression.
	Use func(*ID)
	// Expr sees each expression over columns. It must replace one, not change it.
	Expr func(**expr.Expr)
}

func (v Visitor) define(c *Column) {
	if v.Define != nil {
		v.Define(c)
	}
}

func (v Visitor) defineAll(columns []Column) {
	for i := range columns {
		v.define(&columns[i])
	}
}

func (v Visitor) use(id *ID) {
	if v.Use != nil && id != nil && *id != 0 {
		v.Use(id)
	}
}

func (v Visitor) useAll(lists ...[]ID) {
	for _, ids := range lists {
		for i := range ids {
			v.use(&ids[i])
		}
	}
}

func (v Visitor) order(keys []changelog.SortKey) {
	for i := range keys {
		v.use(&keys[i].Column)
	}
}

func (v Visitor) expr(e **expr.Expr) {
	if v.Expr != nil && *e != nil {
		v.Expr(e)
	}
}

func (v Visitor) exprs(list []*expr.Expr) {
	for i := range list {
		v.expr(&list[i])
	}
}

func (v Visitor) bindings(list []Binding) {
	for i := range list {
		v.expr(&list[i].Expr)
		v.define(&list[i].Column)
	}
}

// Call visits the columns that an aggregate call reads.
func (v Visitor) Call(c *aggregate.Call) {
	v.useAll(c.Args)
	v.use(c.Filter)
	v.order(c.OrderBy)
}

// OverCall visits the columns that a window function reads.
func (v Visitor) OverCall(c *plan.OverCall) {
	v.Call(&c.Call)
	v.use(c.Frame.Start.Value)
	v.use(c.Frame.End.Value)
}

// Match visits the input columns that a pattern reads.
func (v Visitor) Match(m *plan.Match) {
	v.useAll(m.PartitionBy)
	v.order(m.OrderBy)
	for i := range m.Reads {
		v.use(&m.Reads[i].Column)
		if call := m.Reads[i].Aggregate; call != nil {
			v.Call(call)
		}
	}
}

func (v Visitor) lateColumns(e *Emit) {
	for i := range e.LateColumns {
		v.use(&e.LateColumns[i].ID)
	}
}

// Visit shows v the parts of n, but not those of its inputs or its subqueries' trees.
func (n *Node) Visit(v Visitor) {
	for i := range n.Subqueries {
		s := &n.Subqueries[i]
		v.use(&s.Value)
		v.expr(&s.Test)
		v.define(&s.Column)
	}
	switch {
	case n.Scan != nil:
		v.defineAll(n.Scan.Columns)
		v.bindings(n.Scan.Computed)
		v.use(&n.Scan.Time)
		v.expr(&n.Scan.Watermark)
	case n.Values != nil:
		v.defineAll(n.Values.Columns)
		for _, row := range n.Values.Rows {
			v.exprs(row)
		}
	case n.Filter != nil:
		v.expr(&n.Filter.Condition)
	case n.Compute != nil:
		v.bindings(n.Compute.Bindings)
	case n.Join != nil:
		v.expr(&n.Join.Condition)
		v.expr(&n.Join.AsOf)
	case n.Aggregate != nil:
		v.aggregate(n.Aggregate)
	case n.Distinct != nil:
		v.useAll(n.Distinct.On)
		v.order(n.Distinct.OrderBy)
	case n.SetOperation != nil:
		v.useAll(n.SetOperation.From...)
		v.defineAll(n.SetOperation.Columns)
	case n.Over != nil:
		v.useAll(n.Over.PartitionBy)
		v.order(n.Over.OrderBy)
		for i := range n.Over.Calls {
			v.OverCall(&n.Over.Calls[i].Call)
			v.define(&n.Over.Calls[i].Column)
		}
	case n.Sort != nil:
		v.order(n.Sort.OrderBy)
	case n.TableFunction != nil:
		v.exprs(n.TableFunction.Calls)
		v.defineAll(n.TableFunction.Columns)
	case n.With != nil:
		v.useAll(n.With.Columns)
	case n.Ref != nil:
		v.defineAll(n.Ref.Columns)
	case n.Recursion != nil:
		v.useAll(n.Recursion.From...)
		v.defineAll(n.Recursion.Columns)
	case n.Window != nil:
		v.use(&n.Window.Time)
		v.useAll(n.Window.PartitionBy)
		if n.Window.Emit != nil {
			v.lateColumns(n.Window.Emit)
		}
		v.defineAll(n.Window.Columns)
	case n.Match != nil:
		v.Match(&n.Match.Spec)
		v.defineAll(n.Match.Columns)
	case n.Emit != nil:
		v.use(n.Emit.Trigger.When)
		v.lateColumns(n.Emit)
	case n.TopN != nil:
		v.useAll(n.TopN.PartitionBy)
		v.order(n.TopN.OrderBy)
		if n.TopN.Rank != nil {
			v.define(n.TopN.Rank)
		}
	case n.Repeat != nil:
		v.use(&n.Repeat.Count)
	}
}

func (v Visitor) aggregate(a *Aggregate) {
	v.useAll(a.Keys, a.Dependent)
	v.useAll(a.Sets...)
	for i := range a.Calls {
		v.Call(&a.Calls[i].Call)
		v.define(&a.Calls[i].Column)
	}
	for i := range a.Groupings {
		v.useAll(a.Groupings[i].Args)
		v.define(&a.Groupings[i].Column)
	}
	if a.Emit != nil {
		v.use(a.Emit.Trigger.When)
		v.use(a.Emit.Trigger.KeepBy)
	}
}

// Walk calls visit for n and for every node below it, those of subqueries included, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Walk(visit)
	}
	for _, s := range n.Subqueries {
		s.Root.Walk(visit)
	}
}

// Reads calls visit for each use of a column by n itself.
func (n *Node) Reads(visit func(ID)) {
	n.Visit(Visitor{
		Use:  func(id *ID) { visit(*id) },
		Expr: func(e **expr.Expr) { EachColumn(*e, visit) },
	})
}

// Output returns the columns of n's rows.
func (n *Node) Output() []Column {
	var columns []Column
	switch {
	case n.With != nil:
		return n.Inputs[1].Output()
	case n.Aggregate != nil:
		columns = Pick(n.Inputs[0].Output(), n.Aggregate.Keys)
	case n.Distinct != nil && !n.Distinct.First:
		columns = Pick(n.Inputs[0].Output(), n.Distinct.On)
	case n.Match != nil && !n.Match.Spec.AllRows:
		columns = Pick(n.Inputs[0].Output(), n.Match.Spec.PartitionBy)
	case n.Repeat != nil:
		columns = slices.DeleteFunc(n.Inputs[0].Output(), func(c Column) bool { return c.ID == n.Repeat.Count })
	case n.Join != nil && n.Join.Kind != plan.Semi && n.Join.Kind != plan.Anti:
		columns = append(n.Inputs[0].Output(), n.Inputs[1].Output()...)
	case len(n.Inputs) > 0 && n.SetOperation == nil && n.Recursion == nil:
		columns = n.Inputs[0].Output()
	}
	hidden := len(n.Subqueries)
	n.Visit(Visitor{Define: func(c *Column) {
		if hidden--; hidden < 0 {
			columns = append(columns, *c)
		}
	}})
	return columns
}

// Pick returns those of columns that have the given IDs, in the order of the IDs.
func Pick(columns []Column, ids []ID) []Column {
	picked := make([]Column, 0, len(ids))
	for _, id := range ids {
		if i := slices.IndexFunc(columns, func(c Column) bool { return c.ID == id }); i >= 0 {
			picked = append(picked, columns[i])
		}
	}
	return picked
}

// IDsOf returns the IDs of columns.
func IDsOf(columns []Column) []ID {
	ids := make([]ID, len(columns))
	for i, c := range columns {
		ids[i] = c.ID
	}
	return ids
}

// EachColumn calls visit for each use of a column in e, which may be nil.
func EachColumn(e *expr.Expr, visit func(ID)) {
	if e == nil {
		return
	}
	if e.Op == expr.OpColumn {
		visit(e.Index)
	}
	for _, arg := range e.Args {
		EachColumn(arg, visit)
	}
}

// Substitute returns e with each column replaced by what with returns for it, unless that is nil.
func Substitute(e *expr.Expr, with func(column *expr.Expr) *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.OpColumn {
			return nil
		}
		return with(e)
	})
}

// Rename returns e with the columns in names replaced.
func Rename(e *expr.Expr, names map[ID]ID) *expr.Expr {
	return Substitute(e, func(column *expr.Expr) *expr.Expr {
		if id, ok := names[column.Index]; ok {
			return &expr.Expr{Op: expr.OpColumn, Index: id, Type: column.Type}
		}
		return nil
	})
}
