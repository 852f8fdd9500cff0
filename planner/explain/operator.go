package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// operator says what a node does, and what state it keeps.
func (e *explainer) operator(n *plan.Node) (what, state string) {
	var in row
	if len(n.Inputs) > 0 {
		in = e.plan.Nodes[n.Inputs[0]].Columns
	}
	switch {
	case n.Scan != nil:
		return e.scan(n), ""
	case n.Values != nil:
		return fmt.Sprintf("Values: %d %s", len(n.Values.Rows), "row"+when(len(n.Values.Rows) != 1, "s")), ""
	case n.Filter != nil:
		return "Filter " + in.expr(n.Filter.Condition), ""
	case n.Project != nil:
		return project(n, in), when(n.Project.Remember, "each row's result")
	case n.TableFunction != nil:
		f := n.TableFunction
		return "TableFunction " + join(f.Calls, in.expr) + when(f.Ordinality, " with ordinality") + when(f.Outer, ", padded"), ""
	case n.Union != nil:
		return "Union", ""
	case n.Repeat != nil:
		return "Repeat by " + in.name(len(in)-1), ""
	case n.Recursion != nil:
		return "Recursion" + when(n.Recursion.Distinct, ", distinct"), "the last round's rows" + when(n.Recursion.Distinct, " and all rows seen")
	case n.Upsert != nil && n.Upsert.Replace:
		return "Upsert", "the row of each key"
	case n.Upsert != nil:
		return "Upsert", "all live rows of each key"
	case n.Aggregate != nil:
		return e.aggregate(n, in)
	case n.Join != nil:
		return e.join(n)
	case n.TemporalJoin != nil:
		j, both := n.TemporalJoin, e.both(n)
		what = fmt.Sprintf("TemporalJoin%s%s as of %s", when(j.Outer, " left"), both.on(j.Keys, len(in), nil, j.Condition), in.name(j.Times[0]))
		return what, "rows and versions until the watermark passes them"
	case n.Lookup != nil:
		l := n.Lookup
		return "Lookup" + when(l.Outer, " left") + " in " + e.name(l.Relation, l.Index) + clause(" by ", in.list(l.Keys)) +
			clause(" where ", row(n.Columns).expr(l.Condition)), when(!n.AppendOnly, "each row's result")
	case n.TopN != nil:
		return topN(n.TopN, in, e.plan.Nodes[n.Inputs[0]].AppendOnly)
	case n.Over != nil:
		o := n.Over
		what = "Over" + in.partition(o.PartitionBy, o.OrderBy) + ": " + join(o.Calls, func(c plan.OverCall) string { return in.call(c.Call) })
		if o.Time != nil {
			return what + clock(o.Time.Clock), "the rows that a frame can still reach"
		}
		return what, "all rows"
	case n.Match != nil:
		m := n.Match
		return "Match" + in.partition(m.PartitionBy, m.OrderBy) + ": " + strings.Join(m.Variables, ", ") + clock(m.Time.Clock), "the rows of unfinished matches"
	}
	return timeOperator(n, in)
}

func timeOperator(n *plan.Node, in row) (what, state string) {
	switch {
	case n.Window != nil:
		w := n.Window
		return "Window " + when(w.Slices, "slices of ") + in.window(w), ""
	case n.Slide != nil:
		s := n.Slide
		what = "Merge slices into " + in.window(&s.Window) + clause(" by ", in.list(s.Keys)) +
			clause(": ", join(s.Calls, func(c aggregate.Call) string { return c.Name })) + clause(", with ", join(s.Counts, in.call))
		return what, "one entry per group and slice of its open windows" + when(len(s.Counts) > 0, ", and per distinct value")
	case n.Late != nil:
		what = "Late rows " + when(n.Late.Invert, "only") + when(!n.Late.Invert, "removed") + when(n.Late.Uncounted, " uncounted") + ", for "
		if w := n.Late.Window; w != nil {
			return what + in.window(w) + lateness(n.Late.Lateness), ""
		}
		return what + in.name(n.Late.End) + lateness(n.Late.Lateness), ""
	case n.Session != nil:
		s := n.Session
		what = fmt.Sprintf("Session(%s, %s)", in.name(s.Time.Column), duration(s.Gap)) + in.partition(s.PartitionBy, nil) +
			clause(": ", join(s.Calls, in.call)) + clock(s.Time.Clock) + lateness(s.Lateness) + in.trigger(s.Emit) + when(s.Invert, ", late rows only")
		switch {
		case s.Fold || s.Invert:
			return what, "one entry per open session"
		case s.Time.Clock == plan.NoClock:
			return what, "all rows"
		}
		return what, "the rows of open sessions"
	case n.CountWindow != nil:
		w := n.CountWindow
		return fmt.Sprintf("CountWindow of %d rows every %d", w.Size, w.Slide) + in.partition(w.PartitionBy, nil), "a count per partition"
	case n.Mark != nil:
		return "Current watermark", ""
	case n.Inserts != nil:
		return "Inserts only", ""
	case n.Expire != nil:
		return "Expire" + clause(" from ", in.optional(n.Expire.From)) + clause(" until ", in.optional(n.Expire.Until)), "rows until their time"
	}
	return "Unknown", ""
}

func (e *explainer) name(id, index catalog.ID) string {
	r := e.relation(id)
	if r == nil {
		return fmt.Sprintf("relation %d", id)
	}
	if i := slices.IndexFunc(r.Indexes, func(x catalog.Index) bool { return x.ID == index }); i >= 0 {
		return r.Name + " using " + r.Indexes[i].Name
	}
	return r.Name
}

func (e *explainer) scan(n *plan.Node) string {
	s, own := n.Scan, row(n.Columns)
	if s.Relation == 0 {
		return "Scan the last round: " + own.all()
	}
	text := "Scan " + e.name(s.Relation, s.Index) + clause(": ", own.all()) + clause("; watermark ", own.expr(s.Watermark))
	text += clause("; offers ", join(s.Filters, func(f plan.ColumnFilter) string {
		values := join(f.Values, own.expr)
		return own.name(slices.Index(s.Columns, f.Column)) + " " + f.Test + when(values != "", " ("+values+")")
	}))
	switch len(s.Ranges) {
	case 0:
		return text
	case 1:
		r := s.Ranges[0]
		return text + "; key" + clause(" = ", join(r.Equal, own.expr)) + clause(" from ", own.expr(r.Low)) + clause(" to ", own.expr(r.High))
	}
	return fmt.Sprintf("%s; %d key ranges", text, len(s.Ranges))
}

func project(n *plan.Node, in row) string {
	items := make([]string, len(n.Columns))
	for i, e := range n.Project.Exprs {
		if items[i] = in.expr(e); items[i] != row(n.Columns).name(i) {
			items[i] += " AS " + row(n.Columns).name(i)
		}
	}
	return "Project" + clause(" ", strings.Join(items, ", "))
}

func (e *explainer) aggregate(n *plan.Node, in row) (what, state string) {
	a := n.Aggregate
	what = "Aggregate" + when(a.Partial, " partial") + clause(" by ", in.list(a.Keys)) + clause(": ", join(a.Calls, in.call))
	what, state = what+in.trigger(a.Emit), "one entry per group"
	if slices.ContainsFunc(a.Calls, func(c aggregate.Call) bool { return c.Distinct }) {
		state += " and distinct value"
	}
	switch {
	case a.Partial:
		return what, state + ", until its slice closes"
	case a.Close == nil:
		return what, state
	case a.Close.Count:
		return what, state + ", until its window is full"
	}
	return what + clock(a.Close.Clock) + lateness(a.Close.Lateness), state + ", until its window closes"
}

// both returns the columns of a node's two inputs, with the side added to a name that both have.
func (e *explainer) both(n *plan.Node) row {
	left, right := e.plan.Nodes[n.Inputs[0]].Columns, e.plan.Nodes[n.Inputs[1]].Columns
	both := row(slices.Concat(left, right))
	for i, l := range left {
		for j, r := range right {
			if l.Name == r.Name {
				both[i].Name, both[len(left)+j].Name = "left."+l.Name, "right."+r.Name
			}
		}
	}
	return both
}

func (r row) on(keys [2][]int, leftWidth int, nullsMatch []bool, condition *expr.Expr) string {
	pairs := make([]string, len(keys[0]))
	for i := range pairs {
		operator := " = "
		if len(nullsMatch) > 0 && nullsMatch[i] {
			operator = " IS NOT DISTINCT FROM "
		}
		pairs[i] = r.name(keys[0][i]) + operator + r.name(leftWidth+keys[1][i])
	}
	return clause(" on ", strings.Join(pairs, ", ")) + when(len(pairs) == 0, " without keys") + clause(" where ", r.expr(condition))
}

func (e *explainer) join(n *plan.Node) (what, state string) {
	j, both, width := n.Join, e.both(n), len(e.plan.Nodes[n.Inputs[0]].Columns)
	what = "Join " + string(j.Kind) + both.on(j.Keys, width, j.NullsMatch, j.Condition)
	switch {
	case j.Interval != nil:
		i := j.Interval
		what = fmt.Sprintf("Interval%s, %s - %s from %s to %s", what, both.name(width+i.Times[1]), both.name(i.Times[0]), duration(i.Low), duration(i.High))
		return what + clock(i.Clock), "rows until they can no longer match"
	case j.Close != nil:
		return "Window" + what + clock(j.Close[0].Clock), "rows until their window closes"
	case j.Spent != nil:
		return what, [2]string{"left", "right"}[j.Spent.Input] + " rows until the windows that they can match have closed, and all of the other's"
	case j.Threshold != nil:
		t := j.Threshold
		operator := when(t.Below, "<") + when(!t.Below, ">") + when(t.OrEqual, "=")
		return fmt.Sprintf("%s where %s %s %s", what, both.name(t.Columns[0]), operator, both.name(width+t.Columns[1])), "all rows of both inputs, in order"
	case j.Band != nil:
		return what, "all rows of both inputs, searched by range"
	}
	return what, "all rows of both inputs"
}

func topN(t *plan.TopN, in row, appendOnly bool) (what, state string) {
	ranks := fmt.Sprintf("%d to %d", t.Offset+1, t.Last)
	if t.Last == math.MaxInt64 {
		ranks = fmt.Sprintf("from %d", t.Offset+1)
	}
	what = fmt.Sprintf("TopN %s %s", t.Ranking, ranks) + in.partition(t.PartitionBy, t.OrderBy) + when(t.LatestWins, ", latest wins")
	switch {
	case t.Close != nil:
		return what + clock(t.Close.Clock), "the top rows, until their window closes"
	case t.First != nil:
		return what + ", keep first" + clock(t.First.Clock), "one entry per key"
	case appendOnly:
		return what, "the top rows"
	}
	return what, "all rows"
}

func (r row) partition(by []int, order []changelog.SortKey) string {
	return clause(" per ", r.list(by)) + clause(" order by ", r.order(order))
}

func (r row) optional(position *int) string {
	if position == nil {
		return ""
	}
	return r.name(*position)
}

func (r row) call(c aggregate.Call) string {
	args := when(c.Distinct, "DISTINCT ") + r.list(c.Args) + when(len(c.Args) == 0 && c.Name == "count", "*")
	return c.Name + "(" + args + clause(" ORDER BY ", r.order(c.OrderBy)) + ")" + clause(" FILTER ", r.optional(c.Filter))
}

func (r row) window(w *plan.Window) string {
	kind, lengths := "hop", duration(w.Slide)+", "+duration(w.Size)
	if w.Cumulate {
		kind = "cumulate"
	} else if w.Size == w.Slide {
		kind, lengths = "tumble", duration(w.Size)
	}
	return fmt.Sprintf("%s(%s, %s%s)", kind, r.name(w.Time.Column), lengths, when(w.Offset != 0, ", offset "+duration(w.Offset)))
}

func (r row) trigger(t plan.Emit) string {
	return when(t.OnUpdate, ", emit on update") + when(t.Every > 0, ", emit every "+duration(t.Every)) +
		when(t.EveryRows > 0, fmt.Sprintf(", emit every %d rows", t.EveryRows)) + clause(", emit when ", r.optional(t.When)) +
		when(t.Discarding, ", discarding") + when(t.KeepRows > 0, fmt.Sprintf(", keep last %d rows", t.KeepRows)) +
		when(t.KeepTime > 0, ", keep last "+duration(t.KeepTime))
}

func clock(c plan.Clock) string { return when(c != plan.NoClock, ", on "+string(c)+" time") }

func lateness(micros int64) string { return when(micros > 0, ", lateness "+duration(micros)) }

func duration(micros int64) string {
	if micros > math.MaxInt64/1000 || micros < math.MinInt64/1000 {
		return fmt.Sprintf("%dh", micros/datetime.Hour)
	}
	return (time.Duration(micros) * time.Microsecond).String()
}
