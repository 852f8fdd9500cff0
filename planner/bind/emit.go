package bind

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// emitCondition returns the column, below s's Aggregate, of the condition of EMIT WHEN, or nil.
func (s *scope) emitCondition(clauses *ast.StreamClauses) *logical.ID {
	if clauses == nil || clauses.Emit == nil || clauses.Emit.Kind != ast.EmitWhen {
		return nil
	}
	return new(s.inputs.column(s, s.condition(clause{name: "EMIT WHEN"}, clauses.Emit.Expr)))
}

// emit binds the clauses that end a continuous query.
func (s *scope) emit(clauses *ast.StreamClauses, input *logical.Node, when *logical.ID) *logical.Node {
	s = s.child()
	emit := &logical.Emit{}
	trigger := &emit.Trigger
	if e := clauses.Emit; e != nil {
		switch trigger.Discarding = e.Discarding; e.Kind {
		case ast.EmitOnWindowClose:
			emit.OnClose = true
		case ast.EmitOnUpdate:
			trigger.OnUpdate = true
		case ast.EmitEveryInterval:
			trigger.Every = positive(s.duration, "EMIT EVERY", e.Expr)
		case ast.EmitEveryRows:
			trigger.EveryRows = positive(s.count, "EMIT EVERY", e.Expr)
		case ast.EmitWhen:
			if trigger.When = when; when == nil {
				at(e).refuse("EMIT WHEN on a query without GROUP BY", "It tests the rows that are grouped. Put the clause on the query that groups.")
			}
		}
	}
	if e := clauses.Evict; e != nil && e.Rows != nil {
		trigger.KeepRows = positive(s.count, "EVICT", e.Rows)
	} else if e != nil {
		trigger.KeepTime = positive(s.duration, "EVICT", e.Interval)
	}
	if e := clauses.AllowLateness; e != nil {
		if emit.Lateness = s.duration("ALLOW LATENESS", e); emit.Lateness < 0 {
			start(e).fail(sqlerr.InvalidParameterValue, "argument of ALLOW LATENESS must not be negative")
		}
	}
	if name := clauses.LateRowsInto; name != nil {
		_, err := s.Schemas(*name)
		at(name).check(err)
		emit.LateRows, emit.LateColumns = &logical.Name{Schema: name.Schema, Name: name.Name}, s.lateColumns(input, at(name))
	}
	return &logical.Node{Inputs: []*logical.Node{input}, Emit: emit}
}

// lateColumns returns the columns of the input of the first window in a tree.
func (b *binder) lateColumns(root *logical.Node, p place) (columns []logical.Column) {
	var items []*item
	root.Walk(func(n *logical.Node) {
		if n.Window != nil && items == nil {
			items = b.windowInputs[n.Window]
		}
	})
	if items == nil {
		p.refuse("LATE ROWS INTO on a query without a window of its own", "Name TUMBLE, HOP, CUMULATE or SESSION in this query, and not in a view or WITH.")
	}
	for _, it := range items {
		if !it.qualifiedOnly {
			columns = append(columns, it.visible()...)
		}
	}
	checkDistinctNames(plain(columns))
	return columns
}
