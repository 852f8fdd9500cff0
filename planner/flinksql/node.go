package flinksql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// step is one query of the WITH. Its columns are named for their IDs.
type step struct {
	name    string
	columns scope
}

func columnName(id logical.ID) string { return fmt.Sprint("c", id) }

// step adds the query that selects some values, and has the given clauses.
func (g *generator) step(values scope, clauses string) step {
	return g.named(values, selectList(values)+" "+clauses)
}

func selectList(values scope) string {
	var list []string
	for _, id := range slices.Sorted(maps.Keys(values)) {
		item := values[id].sql
		if item != columnName(id) {
			item += " AS " + columnName(id)
		}
		list = append(list, item)
	}
	if len(list) == 0 {
		return "SELECT TRUE AS present"
	}
	return "SELECT " + commas(list)
}

func (g *generator) named(values scope, query string) step {
	s := step{name: fmt.Sprint("q", len(g.steps)+1), columns: scope{}}
	for id, v := range values {
		v.sql = columnName(id)
		s.columns[id] = v
	}
	g.steps = append(g.steps, s.name+" AS ("+query+")")
	return s
}

// untimed returns the columns as they are above a node that keeps no time attribute.
func (s scope) untimed() scope {
	plain := scope{}
	for id, v := range s {
		plain[id] = v.as("%s", v.sql)
	}
	return plain
}

func (s scope) keys(ids []logical.ID) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = s[id].comparable()
	}
	return commas(list)
}

// partitionBy returns that clause with a space after it, or nothing.
func (s scope) partitionBy(ids []logical.ID) string {
	if len(ids) == 0 {
		return ""
	}
	return "PARTITION BY " + s.keys(ids) + " "
}

func (g *generator) node(n *logical.Node) step {
	inputs := make([]step, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = g.node(input)
	}
	switch {
	case n.Scan != nil:
		return g.scan(n.Scan)
	case n.Ref != nil:
		return g.ref(n.Ref)
	case n.Filter != nil:
		in := inputs[0]
		return g.step(in.columns, "FROM "+in.name+" WHERE "+g.expr(n.Filter.Condition, in.columns).sql)
	case n.Compute != nil:
		values := maps.Clone(inputs[0].columns)
		for _, b := range n.Compute.Bindings {
			values[b.ID] = g.expr(b.Expr, inputs[0].columns)
		}
		return g.step(values, "FROM "+inputs[0].name)
	case n.Join != nil:
		return g.join(n.Join, inputs[0], inputs[1])
	case n.Aggregate != nil:
		return g.aggregate(n.Aggregate, inputs[0])
	case n.SetOperation != nil:
		return g.union(n.SetOperation, inputs)
	case n.Window != nil:
		return g.window(n.Window, inputs[0])
	case n.TopN != nil:
		return g.topN(n.TopN, inputs[0])
	case n.Match != nil:
		return g.match(n.Match, inputs[0])
	case n.Over != nil:
		refuse("Only a filter on row_number() runs on the cluster.", "the window function %s", n.Over.Calls[0].Call.Name)
	case n.TableFunction != nil:
		refuse(runLocally, "the table function %s", n.TableFunction.Calls[0].Name)
	case n.Values != nil:
		refuse(runLocally, "VALUES, or a query that reads no table,")
	}
	refuse(runLocally, "recursion, INTERSECT ALL or EXCEPT ALL")
	return step{}
}

func (g *generator) ref(ref *logical.Ref) step {
	shared := g.program.Shared[ref.Name]
	if _, made := g.shared[ref.Name]; !made {
		g.shared[ref.Name] = g.node(shared.Root)
	}
	in, values := g.shared[ref.Name], scope{}
	for i, c := range ref.Columns {
		if v, kept := in.columns[shared.Columns[i]]; kept {
			values[c.ID] = v
		}
	}
	return g.step(values, "FROM "+in.name)
}

func (g *generator) join(j *logical.Join, left, right step) step {
	if j.AsOf != nil {
		refuse(runLocally, "FOR SYSTEM_TIME AS OF")
	}
	both := left.columns.untimed()
	maps.Copy(both, right.columns.untimed())
	condition := g.expr(expr.And(j.Condition), both).sql
	if j.Kind == plan.Semi || j.Kind == plan.Anti {
		test := map[plan.JoinKind]string{plan.Semi: "EXISTS", plan.Anti: "NOT EXISTS"}[j.Kind]
		return g.step(left.columns.untimed(), fmt.Sprintf("FROM %s WHERE %s (SELECT 1 FROM %s WHERE %s)", left.name, test, right.name, condition))
	}
	return g.step(both, fmt.Sprintf("FROM %s %s JOIN %s ON %s", left.name, strings.ToUpper(string(j.Kind)), right.name, condition))
}

func checkEmit(e *logical.Emit) {
	if e != nil {
		refuse(runLocally, "EMIT, EVICT, ALLOW LATENESS or LATE ROWS INTO")
	}
}

func (g *generator) aggregate(a *logical.Aggregate, in step) step {
	checkEmit(a.Emit)
	values, clauses := scope{}, "FROM "+in.name
	for _, id := range a.Keys {
		values[id] = in.columns[id]
	}
	for _, c := range a.Calls {
		values[c.ID] = aggregateCall(c.Call, in.columns, "")
	}
	if len(a.Keys) > 0 {
		clauses += " GROUP BY " + in.columns.keys(a.Keys)
	}
	return g.step(values, clauses)
}

// aggregateCall spells a call whose argument's name follows a qualifier, which may be empty.
func aggregateCall(c aggregate.Call, in scope, qualifier string) value {
	if len(c.Args) > 1 || len(c.OrderBy)+len(c.Direct) > 0 {
		refuse(runLocally, "the aggregate %s with an order or several arguments", c.Name)
	}
	var arg *value
	var prefix, suffix string
	if len(c.Args) == 1 {
		arg = new(in[c.Args[0]].as("%s%s", qualifier, in[c.Args[0]].sql))
	}
	if c.Distinct {
		prefix = "DISTINCT "
	}
	if c.Filter != nil {
		suffix = " FILTER (WHERE " + in[*c.Filter].sql + ")"
	}
	return aggregated(c.Name, arg, prefix, suffix)
}

func (g *generator) union(u *logical.SetOperation, inputs []step) step {
	types := scope{}
	for position, c := range u.Columns {
		var branches []value
		for i, in := range inputs {
			branches = append(branches, in.columns[u.From[i][position]])
		}
		types[c.ID] = common(branches)
	}
	queries := make([]string, len(inputs))
	for i, in := range inputs {
		values := scope{}
		for position, c := range u.Columns {
			values[c.ID] = value{sql: types[c.ID].cast(in.columns[u.From[i][position]].sql)}
		}
		queries[i] = selectList(values) + " FROM " + in.name
	}
	return g.named(types, strings.Join(queries, " UNION ALL "))
}

const needsClock = "Use the column of a table's WATERMARK, before any join or union."

func (g *generator) window(w *logical.Window, in step) step {
	checkEmit(w.Emit)
	clock, slide := in.columns[w.Time], ""
	switch {
	case w.Kind == logical.Count:
		refuse(runLocally, "a count window")
	case w.Offset != 0:
		refuse("Flink 2.2 drops rows of such a window that are on time.", "a window with an offset")
	case !clock.clock:
		refuse(needsClock, "a window on a column that has no watermark")
	case clock.kind == changelog.TimestampTZ && g.zone.String() != time.UTC.String():
		refuse("Set TimeZone to 'UTC'.", "a window on timestamptz in the zone %s", g.zone)
	case w.Kind == logical.Hop || w.Kind == logical.Cumulate:
		if slide = interval(w.Slide) + ", "; w.Size%w.Slide != 0 {
			refuse(runLocally, "a window whose size is not a multiple of its slide")
		}
	}
	values := in.columns.untimed()
	for i, name := range []string{"window_start", "window_end", "window_time"}[:len(w.Columns)] {
		// Flink's bounds never have a zone. The job's zone is UTC, so they are the same instants.
		values[w.Columns[i].ID] = value{sql: name, kind: clock.kind, precision: 3, clock: name == "window_time"}
	}
	table := strings.TrimSpace(in.name + " " + in.columns.partitionBy(w.PartitionBy))
	if len(w.PartitionBy) > 1 {
		table = in.name + " PARTITION BY (" + in.columns.keys(w.PartitionBy) + ")"
	}
	return g.step(values, fmt.Sprintf("FROM TABLE(%s(TABLE %s, DESCRIPTOR(%s), %s))", strings.ToUpper(string(w.Kind)), table, clock.sql, slide+interval(w.Size)))
}

func (g *generator) topN(t *logical.TopN, in step) step {
	switch {
	case t.Ranking != plan.RowNumber:
		refuse("Use row_number().", "a filter on %s()", t.Ranking)
	case t.Offset != 0 || len(t.OrderBy) == 0:
		refuse(runLocally, "top-N with an offset or without an order")
	case t.Last == 1 && len(t.OrderBy) > 1:
		refuse("Flink 2.2 does not retract the old winner. Order by one key.", "top-1 with several sort keys")
	}
	var order []string
	for _, key := range t.OrderBy {
		direction := map[bool]string{false: " ASC", true: " DESC"}[key.Descending]
		nulls := map[bool]string{false: " NULLS LAST", true: " NULLS FIRST"}[key.NullsFirst]
		order = append(order, in.columns[key.Column].comparable()+direction+nulls)
	}
	values := in.columns.untimed()
	if t.Rank != nil {
		values[t.Rank.ID] = typed("place", t.Rank.Type)
	}
	return g.step(values, fmt.Sprintf("FROM (SELECT *, ROW_NUMBER() OVER (%sORDER BY %s) AS place FROM %s) WHERE place <= %d",
		in.columns.partitionBy(t.PartitionBy), commas(order), in.name, t.Last))
}
