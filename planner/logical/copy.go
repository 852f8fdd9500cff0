package logical

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
)

// Inline returns a copy of a view's query, and its result columns, under new IDs from ids.
func (q *Query) Inline(ids *IDs) (*Node, []Column) {
	root, names := q.Root.Copy(ids)
	columns := slices.Clone(q.Columns)
	for i := range columns {
		columns[i].ID = names[columns[i].ID]
	}
	return root, columns
}

// Copy returns a copy of the tree in which all that it defines has a new ID, and
// the new ID for each old one. The columns that it reads from outside keep theirs.
func (n *Node) Copy(ids *IDs) (*Node, map[ID]ID) {
	root, names := n.Clone(), map[ID]ID{}
	fresh := func(id *ID) {
		names[*id] = ids.New()
		*id = names[*id]
	}
	root.Walk(func(n *Node) {
		n.Visit(Visitor{Define: func(c *Column) { fresh(&c.ID) }})
		switch {
		case n.With != nil:
			fresh(&n.With.Name)
		case n.Recursion != nil:
			fresh(&n.Recursion.Name)
		case n.Ref != nil && names[n.Ref.Name] != 0:
			n.Ref.Name = names[n.Ref.Name]
		}
	})
	root.Walk(func(n *Node) { n.RenameReads(names) })
	return root, names
}

// RenameReads makes n itself read other columns in place of those in names.
func (n *Node) RenameReads(names map[ID]ID) {
	n.Visit(Visitor{
		Use: func(id *ID) {
			if to, ok := names[*id]; ok {
				*id = to
			}
		},
		Expr: func(e **expr.Expr) { *e = Rename(*e, names) },
	})
}

// Clone returns a copy of the tree, with the same IDs, that shares only expressions with it.
func (n *Node) Clone() *Node {
	c := &Node{Inputs: slices.Clone(n.Inputs), Subqueries: slices.Clone(n.Subqueries)}
	for i, input := range c.Inputs {
		c.Inputs[i] = input.Clone()
	}
	for i, s := range c.Subqueries {
		c.Subqueries[i].Root = s.Root.Clone()
	}
	c.Filter, c.Join, c.Repeat, c.Emit = clone(n.Filter), clone(n.Join), clone(n.Repeat), n.Emit.clone()
	switch {
	case n.Scan != nil:
		c.Scan = clone(n.Scan)
		own(&c.Scan.Columns)
		own(&c.Scan.Positions)
		own(&c.Scan.Computed)
	case n.Values != nil:
		c.Values = &Values{Columns: slices.Clone(n.Values.Columns), Rows: cloneLists(n.Values.Rows)}
	case n.Compute != nil:
		c.Compute = &Compute{Bindings: slices.Clone(n.Compute.Bindings)}
	case n.Aggregate != nil:
		c.Aggregate = n.Aggregate.clone()
	case n.Distinct != nil:
		c.Distinct = clone(n.Distinct)
		own(&c.Distinct.On)
		own(&c.Distinct.OrderBy)
	case n.SetOperation != nil:
		c.SetOperation = clone(n.SetOperation)
		own(&c.SetOperation.Columns)
		c.SetOperation.From = cloneLists(n.SetOperation.From)
	case n.Over != nil:
		c.Over = clone(n.Over)
		own(&c.Over.PartitionBy)
		own(&c.Over.OrderBy)
		for i, call := range own(&c.Over.Calls) {
			c.Over.Calls[i].Call = CloneOverCall(call.Call)
		}
	case n.Sort != nil:
		c.Sort = clone(n.Sort)
		own(&c.Sort.OrderBy)
	case n.TableFunction != nil:
		c.TableFunction = clone(n.TableFunction)
		own(&c.TableFunction.Calls)
		own(&c.TableFunction.Columns)
	case n.With != nil:
		c.With = clone(n.With)
		own(&c.With.Columns)
	case n.Ref != nil:
		c.Ref = &Ref{Name: n.Ref.Name, Columns: slices.Clone(n.Ref.Columns)}
	case n.Recursion != nil:
		c.Recursion = clone(n.Recursion)
		own(&c.Recursion.Columns)
		c.Recursion.From = cloneLists(n.Recursion.From)
	case n.Window != nil:
		c.Window = clone(n.Window)
		own(&c.Window.PartitionBy)
		own(&c.Window.Columns)
		c.Window.Emit = n.Window.Emit.clone()
	case n.Match != nil:
		c.Match = &Match{Spec: CloneMatch(n.Match.Spec), Columns: slices.Clone(n.Match.Columns)}
	case n.TopN != nil:
		c.TopN = clone(n.TopN)
		own(&c.TopN.PartitionBy)
		own(&c.TopN.OrderBy)
		c.TopN.Rank = clone(n.TopN.Rank)
	}
	return c
}

func (a *Aggregate) clone() *Aggregate {
	c := clone(a)
	own(&c.Keys)
	own(&c.Dependent)
	c.Sets, c.Emit = cloneLists(a.Sets), a.Emit.clone()
	for i, call := range own(&c.Calls) {
		c.Calls[i].Call = CloneCall(call.Call)
	}
	for i := range own(&c.Groupings) {
		own(&c.Groupings[i].Args)
	}
	return c
}

func (e *Emit) clone() *Emit {
	c := clone(e)
	if c != nil {
		c.Trigger.When, c.Trigger.KeepBy = clone(e.Trigger.When), clone(e.Trigger.KeepBy)
		own(&c.LateColumns)
	}
	return c
}

// CloneCall returns a copy of c whose columns can be changed.
func CloneCall(c aggregate.Call) aggregate.Call {
	own(&c.Args)
	own(&c.Direct)
	own(&c.OrderBy)
	c.Filter = clone(c.Filter)
	return c
}

// CloneOverCall returns a copy of c whose columns can be changed.
func CloneOverCall(c plan.OverCall) plan.OverCall {
	c.Call = CloneCall(c.Call)
	c.Frame.Start.Value, c.Frame.End.Value = clone(c.Frame.Start.Value), clone(c.Frame.End.Value)
	return c
}

// CloneMatch returns a copy of m whose input columns can be changed.
func CloneMatch(m plan.Match) plan.Match {
	own(&m.PartitionBy)
	own(&m.OrderBy)
	for i, read := range own(&m.Reads) {
		if read.Aggregate != nil {
			m.Reads[i].Aggregate = new(CloneCall(*read.Aggregate))
		}
	}
	return m
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// own replaces a list by a copy, which it returns.
func own[T any](list *[]T) []T {
	*list = slices.Clone(*list)
	return *list
}

func cloneLists[T any](lists [][]T) [][]T {
	all := slices.Concat(lists...)
	for i, list := range own(&lists) {
		lists[i], all = all[:len(list):len(list)], all[len(list):]
	}
	return lists
}
