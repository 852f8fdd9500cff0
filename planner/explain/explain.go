// Package explain spells a plan for people.
//
// Each output is a tree with a line for each operator, its inputs indented below it:
//
//	#2 Aggregate by k: sum(n) [upsert, key (k); state: one entry per group]
//
// The number is the node's ID. The brackets hold the cheapest changelog that can carry
// its rows, their key, and the state that it keeps. A node that feeds several others is
// spelled out once.
package explain

import (
	"fmt"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

type explainer struct {
	plan     *plan.Plan
	relation func(catalog.ID) *catalog.Relation
	note     func(node int) string
	shown    []bool
	lines    []string
}

// Lines describes a plan. If note is not nil, what it returns for a node ends that node's line.
func Lines(p *plan.Plan, relation func(catalog.ID) *catalog.Relation, note func(node int) string) []string {
	e := &explainer{plan: p, relation: relation, note: note, shown: make([]bool, len(p.Nodes))}
	for _, output := range p.Outputs {
		e.lines = append(e.lines, e.output(output))
		e.tree(output.Node, 1)
	}
	return e.lines
}

// Operator describes one node of a plan.
func Operator(p *plan.Plan, node int, relation func(catalog.ID) *catalog.Relation) string {
	what, _ := (&explainer{plan: p, relation: relation}).operator(p.Nodes[node])
	return what
}

func (e *explainer) output(o plan.Output) string {
	columns := row(e.plan.Nodes[o.Node].Columns)
	text := "Output"
	if o.Target != 0 && e.relation(o.Target) != nil {
		text += " to " + e.relation(o.Target).Name
	}
	if o.Mode != "" {
		text += " as " + string(o.Mode)
	}
	visible := columns
	if o.Visible > 0 {
		visible = columns[:o.Visible]
	}
	text += ": " + visible.all() + clause("; order by ", columns.order(o.OrderBy))
	if o.Offset > 0 {
		text += fmt.Sprintf("; offset %d", o.Offset)
	}
	if o.Limit != nil {
		text += fmt.Sprintf("; limit %d", *o.Limit)
	}
	return text
}

// maxIndent keeps the text of a deep plan from growing with the square of its depth.
const maxIndent = 40

func (e *explainer) tree(id, depth int) {
	n, indent := e.plan.Nodes[id], strings.Repeat("  ", min(depth, maxIndent))
	if e.shown[id] {
		e.lines = append(e.lines, fmt.Sprintf("%s#%d (shown above)", indent, id))
		return
	}
	e.shown[id] = true
	what, state := e.operator(n)
	line := fmt.Sprintf("%s#%d %s [%s%s]", indent, id, what, changes(n), clause("; state: ", state))
	if e.note != nil {
		line += clause(" ", e.note(id))
	}
	e.lines = append(e.lines, line)
	for _, input := range n.Inputs {
		e.tree(input, depth+1)
	}
	if n.Recursion != nil {
		step := n.Recursion.Step
		inner := &explainer{plan: step, relation: e.relation, shown: make([]bool, len(step.Nodes))}
		inner.tree(step.Outputs[0].Node, depth+2)
		e.lines = append(append(e.lines, indent+"  Each round"), inner.lines...)
	}
}

func changes(n *plan.Node) string {
	mode := changelog.Retract
	switch {
	case n.AppendOnly:
		mode = changelog.Append
	case n.Keyed:
		mode = changelog.Upsert
	}
	switch {
	case !n.Keyed:
		return string(mode)
	case len(n.Key) == 0:
		return string(mode) + ", at most one row"
	}
	return fmt.Sprintf("%s, key (%s)", mode, row(n.Columns).list(n.Key))
}

// clause returns text after its introduction, or nothing if there is no text.
func clause(introduction, text string) string {
	if text == "" {
		return ""
	}
	return introduction + text
}

// when returns text if a condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func join[T any](list []T, spell func(T) string) string {
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = spell(item)
	}
	return strings.Join(words, ", ")
}

// row is the columns that positions refer to.
type row []changelog.Column

func (r row) name(i int) string {
	if name := r[i].Name; name != "" && name != "?column?" {
		return name
	}
	return fmt.Sprintf("column%d", i+1)
}

func (r row) all() string {
	names := make([]string, len(r))
	for i := range r {
		names[i] = r.name(i)
	}
	return strings.Join(names, ", ")
}

func (r row) list(positions []int) string { return join(positions, r.name) }

func (r row) expr(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return expr.Format(e, r.name)
}

func (r row) order(keys []changelog.SortKey) string {
	return join(keys, func(k changelog.SortKey) string {
		return r.name(k.Column) + when(k.Descending, " DESC") +
			when(k.NullsFirst && !k.Descending, " NULLS FIRST") + when(!k.NullsFirst && k.Descending, " NULLS LAST")
	})
}
