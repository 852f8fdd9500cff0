package flinksql

import (
	"fmt"
	"maps"
	"strings"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

func (g *generator) join(j *logical.Join, left, right step) step {
	both := left.columns.untimed()
	maps.Copy(both, right.columns.untimed())
	condition := g.expr(expr.And(j.Condition), both).sql
	times, bounded := intervalOf(j.Condition, left.columns, right.columns)
	if j.Kind == plan.Anti && bounded && left.columns[times[0]].clock && right.columns[times[1]].clock {
		// Flink's NOT EXISTS knows no interval: it would give each row at once, and take it back.
		kept := left.columns.untimed()
		kept[times[0]] = left.columns[times[0]]
		return g.step(kept, fmt.Sprintf("FROM %s LEFT JOIN %s ON %s WHERE %s IS NULL", left.name, right.name, condition, right.columns[times[1]].sql))
	}
	if j.Kind != plan.Inner && j.Kind != plan.Semi && !bounded && !g.windows {
		g.updating = "an outer join or NOT EXISTS without a BETWEEN of times"
	}
	if j.Kind == plan.Semi || j.Kind == plan.Anti {
		test := map[plan.JoinKind]string{plan.Semi: "EXISTS", plan.Anti: "NOT EXISTS"}[j.Kind]
		return g.step(left.columns.untimed(), fmt.Sprintf("FROM %s WHERE %s (SELECT 1 FROM %s WHERE %s)", left.name, test, right.name, condition))
	}
	if bounded {
		a, b := left.columns[times[0]], right.columns[times[1]]
		switch {
		case !a.clock || !b.clock:
			refuse(needsClock, "an interval join on a time that is finer than milliseconds")
		case j.Kind == plan.Inner:
			both[times[0]], both[times[1]] = a, b
		case j.Kind == plan.Left:
			both[times[0]] = a
		}
	}
	return g.step(both, fmt.Sprintf("FROM %s %s JOIN %s ON %s", left.name, strings.ToUpper(string(j.Kind)), right.name, condition))
}

func (s scope) timed(id logical.ID) bool { return s[id].clock || s[milliseconds(id)].clock }

// intervalOf returns the time columns of two inputs, if a condition bounds their difference on both sides.
// Flink then makes an interval join, which keeps them.
func intervalOf(condition *expr.Expr, left, right scope) (times [2]logical.ID, bounded bool) {
	moved := func(e *expr.Expr) logical.ID {
		for e.Op == expr.OpCall && (e.Name == "+" || e.Name == "-") && len(e.Args) == 2 && e.Args[1].Op == expr.OpConstant {
			e = e.Args[0]
		}
		if e.Op != expr.OpColumn {
			return 0
		}
		return e.Index
	}
	leftIsLess := map[bool]bool{}
	for _, e := range expr.Conjuncts(expr.And(condition)) {
		less, ordering := map[string]bool{"<": true, "<=": true, ">": false, ">=": false}[e.Name]
		if e.Op != expr.OpCall || !ordering {
			continue
		}
		a, b := moved(e.Args[0]), moved(e.Args[1])
		if right.timed(a) {
			a, b, less = b, a, !less
		}
		if left.timed(a) && right.timed(b) {
			times, leftIsLess[less] = [2]logical.ID{a, b}, true
		}
	}
	return times, len(leftIsLess) == 2
}

// joinAsOf is a temporal join or a lookup. Flink wants its right input as a view.
func (g *generator) joinAsOf(n *logical.Node) step {
	j, left := n.Join, g.node(n.Inputs[0])
	asOf := g.expr(j.AsOf, left.columns)
	lookup := j.AsOf.Op != expr.OpColumn || asOf.processing
	from := left.name
	if j.AsOf.Op != expr.OpColumn {
		from, asOf.sql = "(SELECT *, PROCTIME() AS arrival FROM "+left.name+") AS "+left.name, "arrival"
	} else if !asOf.clock {
		refuse(needsClock, "FOR SYSTEM_TIME AS OF a column that has no watermark")
	}

	steps, shared := g.steps, g.shared
	g.steps, g.shared = nil, map[logical.ID]step{}
	var right step
	if lookup {
		right = g.node(n.Inputs[1])
	} else {
		right = g.versions(n.Inputs[1])
	}
	g.views = append(g.views, g.query("*", right))
	g.steps, g.shared = steps, shared

	both := right.columns.untimed()
	maps.Copy(both, left.columns)
	return g.step(both, fmt.Sprintf("FROM %s %s JOIN v%d FOR SYSTEM_TIME AS OF %s.%s ON %s",
		from, strings.ToUpper(string(j.Kind)), len(g.views), left.name, asOf.sql, g.expr(expr.And(j.Condition), both).sql))
}

// versions returns the right input of a temporal join.
func (g *generator) versions(n *logical.Node) (s step) {
	switch {
	case n.Compute != nil:
		return g.compute(n.Compute, g.versions(n.Inputs[0]))
	case n.Scan != nil:
		if s = g.scan(n.Scan, true); s.columns[n.Scan.Time].clock {
			return s
		}
	case n.TopN != nil:
		refuse("Flink forgets a version that arrives after a newer one. Give the table a primary key.", "FOR SYSTEM_TIME AS OF on a view that keeps the last row of each key")
	}
	refuse(needsClock, "FOR SYSTEM_TIME AS OF on versions that have no watermark of milliseconds")
	return s
}
