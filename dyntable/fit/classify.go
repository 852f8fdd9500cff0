package fit

import (
	"encoding/json"
	"fmt"
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
)

// classes numbers descriptions, from 1.
type classes map[string]int

func classOf[T any](c classes, description T) int {
	text, _ := json.Marshal(description) // plain data
	if c[string(text)] == 0 {
		c[string(text)] = len(c) + 1
	}
	return c[string(text)]
}

// classifier numbers a plan's nodes, so that two have the same number if they compute the same
// from the same. The names of columns do not count.
type classifier struct {
	plan    *plan.Plan
	classes classes
	// lenient passes over the filters between an operator with state and an input that only grows.
	lenient bool
	numbers []int
}

func classify(p *plan.Plan, known classes, lenient bool) []int {
	c := &classifier{p, known, lenient, make([]int, len(p.Nodes))}
	for id := range p.Nodes {
		c.number(id)
	}
	return c.numbers
}

func (c *classifier) number(id int) int {
	if c.numbers[id] != 0 {
		return c.numbers[id]
	}
	n := *c.plan.Nodes[id]
	lenient := c.lenient && remembers(c.plan, &n)
	n.Inputs, n.Columns = slices.Clone(n.Inputs), slices.Clone(n.Columns)
	for i := range n.Columns {
		n.Columns[i].Name, n.Columns[i].Spelling = "", ""
	}
	for i, input := range n.Inputs {
		if !lenient || !c.plan.Nodes[input].AppendOnly {
			n.Inputs[i] = c.number(input)
			continue
		}
		m := c.meaningOf(input)
		if a := n.Aggregate; a != nil && a.Emit.KeepRows == 0 && a.Emit.KeepTime == 0 && (a.Close == nil || !a.Close.Count) {
			n.Aggregate, m.Columns = withColumns(*a, m.Columns), nil // It keeps no input rows, so other columns do not count.
		}
		n.Inputs[i] = classOf(c.classes, m)
	}
	c.numbers[id] = classOf(c.classes, n)
	return c.numbers[id]
}

// meaning has numbers for where a node's rows come from, and for what each column holds.
type meaning struct {
	Rows    int
	Columns []int
}

func (c *classifier) meaningOf(id int) (m meaning) {
	n := c.plan.Nodes[id]
	column := func(i int, origin string) {
		m.Columns = append(m.Columns, classOf(c.classes, fmt.Sprint(m.Rows, " ", n.Columns[i].Type, " ", origin)))
	}
	switch {
	case n.Scan != nil:
		m.Rows = classOf(c.classes, n.Scan.Relation)
		for i, position := range n.Scan.Columns {
			column(i, fmt.Sprint("at ", position))
		}
	case n.Filter != nil || n.Late != nil:
		return c.meaningOf(n.Inputs[0])
	case n.Project != nil:
		in := c.meaningOf(n.Inputs[0])
		m.Rows = in.Rows
		for _, e := range n.Project.Exprs {
			if e.Op == expr.OpColumn {
				m.Columns = append(m.Columns, in.Columns[e.Index])
				continue
			}
			m.Columns = append(m.Columns, classOf(c.classes, expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
				if e.Op == expr.OpColumn {
					return expr.Column(in.Columns[e.Index], e.Type)
				}
				return nil
			})))
		}
	case n.Window != nil:
		m = c.meaningOf(n.Inputs[0])
		window := *n.Window
		window.Time.Column = m.Columns[window.Time.Column]
		m.Rows = classOf(c.classes, []int{m.Rows, classOf(c.classes, window)})
		for i, first := len(m.Columns), len(m.Columns); i < len(n.Columns); i++ {
			column(i, fmt.Sprint("bound ", i-first))
		}
	default:
		m.Rows = c.number(id)
		for i := range n.Columns {
			column(i, fmt.Sprint("at ", i))
		}
	}
	return m
}

// withColumns returns an aggregate that has other numbers for its input's columns.
func withColumns(a plan.Aggregate, numbers []int) *plan.Aggregate {
	all := func(columns []int) (moved []int) {
		for _, c := range columns {
			moved = append(moved, numbers[c])
		}
		return moved
	}
	one := func(column *int) *int {
		if column == nil {
			return nil
		}
		return &numbers[*column]
	}
	a.Keys, a.Calls, a.Emit.When = all(a.Keys), slices.Clone(a.Calls), one(a.Emit.When)
	for i := range a.Calls {
		call := &a.Calls[i]
		call.Args, call.Filter, call.OrderBy = all(call.Args), one(call.Filter), slices.Clone(call.OrderBy)
		for k, key := range call.OrderBy {
			call.OrderBy[k].Column = numbers[key.Column]
		}
	}
	if a.Close != nil {
		a.Close = new(*a.Close)
		a.Close.End, a.Close.Passed = numbers[a.Close.End], one(a.Close.Passed)
	}
	return &a
}
