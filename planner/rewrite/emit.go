package rewrite

import (
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// attachEmit hands the clauses of an Emit node to the aggregates and windows that they govern.
func (r *rewriter) attachEmit(n *logical.Node) {
	if !r.Continuous {
		if n.Emit.Trigger.Discarding {
			refuse(sqlerr.Unsupported("EMIT … DISCARDING in a query that runs once").
				WithHint("Use SUBSCRIBE, or read a materialized view of the query."))
		}
		// All triggers give the same last result, and no row is late.
		*n.Emit = logical.Emit{Trigger: plan.Emit{KeepRows: n.Emit.Trigger.KeepRows, KeepTime: n.Emit.Trigger.KeepTime}}
	}
	trigger := n.Emit.Trigger
	trigger.OnUpdate = false
	aggregates, windows := govern(n.Inputs[0], n)
	switch {
	case trigger != plan.Emit{} && aggregates == 0:
		refuse(sqlerr.Unsupported("a trigger or EVICT on a query without GROUP BY").
			WithHint("They govern an aggregate. Put the clause on the query that groups."))
	case windows == 0 && (n.Emit.OnClose && aggregates == 0 || n.Emit.Lateness > 0 || n.Emit.LateRows != nil):
		refuse(sqlerr.Unsupported("EMIT ON WINDOW CLOSE, ALLOW LATENESS or LATE ROWS INTO on a query without a window").
			WithHint("Read from TUMBLE, HOP, CUMULATE or SESSION, and group by window_start and window_end."))
	case aggregates > 1 && trigger.When != nil, windows > 1 && n.Emit.LateRows != nil:
		refuse(sqlerr.Unsupported("EMIT WHEN or LATE ROWS INTO on a query of several windows").
			WithHint("Give each window a materialized view of its own."))
	}
}

// rowSource returns the first node below n that does more than filter rows or add columns.
func rowSource(n *logical.Node) *logical.Node {
	for n = n.Inputs[0]; n.Compute != nil || n.Filter != nil; {
		n = n.Inputs[0]
	}
	return n
}

// govern gives emit's clauses to the nearest aggregate or window on each path below n, and counts them.
func govern(n, emit *logical.Node) (aggregates, windows int) {
	clauses := func() *logical.Emit { return above(emit).Clone().Emit }
	switch {
	case n.Emit != nil:
		return 0, 0
	case n.Window != nil:
		n.Window.Emit = clauses()
		return 0, 1
	case n.Aggregate != nil:
		n.Aggregate.Emit = clauses()
		source := rowSource(n)
		var time logical.ID
		if source.Window != nil {
			source.Window.Emit, time, windows = clauses(), source.Window.Time, 1
			source = rowSource(source)
		}
		if time == 0 && source.Scan != nil && emit.Emit.Trigger.KeepTime > 0 {
			time = source.Scan.Time
		}
		if trigger := &n.Aggregate.Emit.Trigger; time != 0 && (trigger.KeepRows > 0 || trigger.KeepTime > 0) {
			trigger.KeepBy = &time
		}
		return 1, windows
	}
	for _, input := range n.Inputs {
		a, w := govern(input, emit)
		aggregates, windows = aggregates+a, windows+w
	}
	return aggregates, windows
}
