package flinksql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// step is one query of the WITH. Its columns are named for their IDs.
type step struct {
	name    string
	columns scope
}

func columnName(id logical.ID) string {
	if id < 0 {
		return fmt.Sprint("m", -id)
	}
	return fmt.Sprint("c", id)
}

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
		if id > 0 {
			plain[id] = v.as("%s", v.sql)
		}
	}
	return plain
}

// checkColumns refuses keys that Flink wants as columns, where only an expression compares rightly.
func (s scope) checkColumns(ids []logical.ID) {
	for _, id := range ids {
		if s[id].comparable() != s[id].sql {
			refuse(declareDigits, "a session or pattern that is partitioned by a float or a numeric of any size")
		}
	}
}

func (s scope) keys(ids []logical.ID) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = s[id].comparable()
	}
	return commas(list)
}

// withStarts adds to some keys the start of each window whose end is one. Flink waits for a window to close only if it has both.
func (s scope) withStarts(ids []logical.ID) []logical.ID {
	keys := slices.Clone(ids)
	for _, id := range ids {
		if start := s[id].start; s[start].bound && !slices.Contains(keys, start) {
			keys = append(keys, start)
		}
	}
	return keys
}

// partitionBy returns that clause with a space after it, or nothing.
func (s scope) partitionBy(ids []logical.ID) string {
	if len(ids) == 0 {
		return ""
	}
	return "PARTITION BY " + s.keys(ids) + " "
}

func (g *generator) node(n *logical.Node) step {
	if n.Join != nil && n.Join.AsOf != nil {
		return g.joinAsOf(n)
	}
	inputs := make([]step, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = g.node(input)
	}
	switch {
	case n.Scan != nil:
		return g.scan(n.Scan, false)
	case n.Ref != nil:
		return g.ref(n.Ref)
	case n.Filter != nil:
		in := inputs[0]
		return g.step(in.columns, "FROM "+in.name+" WHERE "+g.expr(n.Filter.Condition, in.columns).sql)
	case n.Compute != nil:
		return g.compute(n.Compute, inputs[0])
	case n.Join != nil:
		return g.join(n.Join, inputs[0], inputs[1])
	case n.Aggregate != nil:
		g.checkSessions(n.Inputs[0], false)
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
		return g.over(n.Over, inputs[0])
	case n.TableFunction != nil:
		refuse(runLocally, "the table function %s", n.TableFunction.Calls[0].Name)
	case n.Values != nil:
		refuse(runLocally, "VALUES, or a query that reads no table,")
	}
	refuse(runLocally, "recursion, INTERSECT ALL or EXCEPT ALL")
	return step{}
}

func (g *generator) compute(c *logical.Compute, in step) step {
	values := maps.Clone(in.columns)
	for _, b := range c.Bindings {
		values[b.ID] = g.expr(b.Expr, in.columns)
	}
	return g.step(values, "FROM "+in.name)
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
		if v, kept := in.columns[milliseconds(shared.Columns[i])]; kept {
			values[milliseconds(c.ID)] = v
		}
	}
	return g.step(values, "FROM "+in.name)
}

func checkEmit(e *logical.Emit) {
	if e != nil {
		refuse(runLocally, "EMIT, EVICT, ALLOW LATENESS or LATE ROWS INTO")
	}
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

const needsClock = "Use the TIMESTAMP(3) column of a table's WATERMARK, before any union or regular join."

func (g *generator) window(w *logical.Window, in step) step {
	checkEmit(w.Emit)
	clock, slide := in.columns[w.Time], ""
	if coarse := in.columns[milliseconds(w.Time)]; coarse.clock && w.Kind != logical.Session {
		clock = coarse // A window's bounds are whole milliseconds.
	}
	in.columns.checkColumns(w.PartitionBy)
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
	if clock.processing {
		g.notice("on the cluster a processing-time window that is open when the input ends gives no rows")
	}
	g.windows = true
	values := in.columns.untimed()
	for i, name := range []string{"window_start", "window_end", "window_time"}[:len(w.Columns)] {
		// Flink's bounds never have a zone. The job's zone is UTC, so they are the same instants.
		v := value{sql: name, kind: clock.kind, precision: 3, clock: name == "window_time", bound: name != "window_time"}
		if name == "window_end" && w.Kind != logical.Session {
			v.start = w.Columns[0].ID
		}
		values[w.Columns[i].ID] = v
	}
	table := in.name
	if len(w.PartitionBy) > 0 {
		table += " PARTITION BY (" + in.columns.keys(w.PartitionBy) + ")"
	}
	return g.step(values, fmt.Sprintf("FROM TABLE(%s(TABLE %s, DESCRIPTOR(%s), %s))", strings.ToUpper(string(w.Kind)), table, clock.sql, slide+interval(w.Size)))
}

// checkSessions refuses an aggregate's input that is sessions less some of their rows.
func (g *generator) checkSessions(n *logical.Node, filtered bool) {
	switch {
	case n.Filter != nil, n.Compute != nil:
		g.checkSessions(n.Inputs[0], filtered || n.Filter != nil)
	case n.Ref != nil:
		g.checkSessions(g.program.Shared[n.Ref.Name].Root, filtered)
	case filtered && n.Window != nil && n.Window.Kind == logical.Session:
		refuse("Flink would filter before it finds the sessions. Filter the input of SESSION, or give the aggregates FILTER.", "WHERE between SESSION and an aggregate")
	}
}

func (g *generator) topN(t *logical.TopN, in step) step {
	switch {
	case t.Ranking != plan.RowNumber:
		refuse("Use row_number().", "a filter on %s()", t.Ranking)
	case t.Offset != 0 || len(t.OrderBy) == 0:
		refuse(runLocally, "top-N with an offset or without an order")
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
	keys := in.columns.withStarts(t.PartitionBy)
	ranked := func(last int64) string {
		return fmt.Sprintf("FROM (SELECT *, ROW_NUMBER() OVER (%sORDER BY %s) AS place FROM %s) WHERE place <= %d",
			in.columns.partitionBy(keys), commas(order), in.name, last)
	}
	if !mistakenForKeepFirst(t, keys, in.columns) {
		return g.step(values, ranked(t.Last))
	}
	// Flink would move a plain filter into the top-N, but not one that follows a count. It would take MIN away where the rows are unique.
	if t.Rank != nil {
		values[t.Rank.ID] = bigint.as("%s", bigint.cast("1"))
	}
	var all []string
	for _, id := range slices.Sorted(maps.Keys(in.columns)) {
		all = append(all, columnName(id))
	}
	return g.step(values, ranked(2)+" GROUP BY "+commas(all)+" HAVING COUNT(*) FILTER (WHERE place = 1) > 0")
}

// mistakenForKeepFirst reports whether Flink 2.2 would take a top-N for keep-first deduplication, and so not retract an old winner.
func mistakenForKeepFirst(t *logical.TopN, keys []logical.ID, in scope) bool {
	bounds := slices.DeleteFunc(slices.Clone(keys), func(id logical.ID) bool { return !in[id].bound })
	first := t.OrderBy[0]
	return t.Last == 1 && len(bounds) < 2 && (len(t.OrderBy) > 1 || !first.Descending && !in[first.Column].clock)
}
