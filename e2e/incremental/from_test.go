package incremental

import (
	"fmt"
	"slices"
)

// source is an item of FROM, and the conditions that it leaves to WHERE.
type source struct {
	sql        string
	columns    []column
	conditions []string
}

func (g *generator) alias(r relation) source {
	alias := g.newName("t")
	s := source{sql: r.name + " " + alias}
	for _, c := range r.columns {
		s.columns = append(s.columns, column{sql: alias + "." + c.sql, kind: c.kind})
	}
	return s
}

func (g *generator) from(outer []column) source {
	defer g.part()()
	from := g.item(outer)
	for range oneOf(g.chooser, []int{0, 0, 0, 1, 1, 1, 2, 3}) {
		if g.canRead() && (!g.spare || !g.nested || g.oneIn(3)) {
			from = g.join(from, outer)
		}
	}
	return from
}

func (g *generator) join(left source, outer []column) source {
	defer g.part()()
	join := g.word("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN")
	var right source
	n := g.pick(8)
	lateral := (n >= 5 || g.nested && n >= 3) && n < 7 && join != "RIGHT JOIN" && join != "FULL JOIN"
	switch {
	case lateral:
		right = g.lateral(slices.Concat(left.columns, outer))
	case n == 7:
		right = g.join(g.item(outer), outer)
		right.sql = "(" + right.sql + ")"
	default:
		right = g.item(outer)
	}
	joined := source{
		sql:     left.sql + " " + join + " " + right.sql,
		columns: slices.Concat(left.columns, right.columns), conditions: slices.Concat(left.conditions, right.conditions),
	}
	on := g.link(left.columns, right.columns)
	s := scope{local: joined.columns, outer: outer}
	switch n := g.pick(10); {
	case lateral && n < 6:
		on = "true"
	case n == 5:
		on += g.word(" AND ", " AND ", " OR ") + g.link(left.columns, right.columns)
	case n == 6, n == 7:
		on += " AND " + g.condition(s)
	case n == 8:
		on = g.condition(s)
	}
	if join == "CROSS JOIN" {
		joined.conditions = append(joined.conditions, on)
	} else {
		joined.sql += " ON " + on
	}
	return joined
}

func (g *generator) lateral(outer []column) source {
	if g.oneIn(4) {
		s := scope{local: outer, flat: true}
		call := g.word("generate_series(1, "+g.expr(s, integer)+" % 3)", "unnest(ARRAY["+g.expr(s, integer)+", "+g.expr(s, integer)+"])")
		item := g.alias(relation{name: "LATERAL " + call + " WITH ORDINALITY", columns: resultColumns([]kind{integer, integer})})
		item.sql += " (c1, c2)"
		return item
	}
	of := g.someKinds()
	return g.alias(relation{name: "LATERAL (" + g.query(outer, of) + ")", columns: resultColumns(of)})
}

func (g *generator) item(outer []column) source {
	defer g.part()()
	n := g.pick(20)
	if len(g.ctes) > 0 && n%3 != 2 {
		if cte := oneOf(g.chooser, g.ctes); g.spent+cte.cost <= g.budget {
			g.spent += cte.cost
			return g.alias(cte)
		}
	}
	switch {
	case n < 12 || !g.canRead():
	case n < 16:
		of := g.someKinds()
		return g.alias(relation{name: "(" + g.query(outer, of) + ")", columns: resultColumns(of)})
	case n == 16:
		return g.ranked(outer)
	case n < 19:
		return g.view()
	default:
		s := scope{local: outer, flat: true}
		item := g.alias(relation{columns: resultColumns([]kind{integer, text}), name: fmt.Sprintf("(VALUES (%s, %s), (%s, %s))",
			g.expr(s, integer), g.literalOrNull(text), g.literalOrNull(integer), g.expr(s, text))})
		item.sql += " (c1, c2)"
		return item
	}
	return g.table()
}

func (g *generator) table() source {
	r := oneOf(g.chooser, smallTables).relation
	if g.large && !g.oneIn(4) {
		r, g.large = largeTable.relation, false
		if g.oneIn(3) {
			r.name = fmt.Sprintf("(SELECT id, x.k, y.v, y.s FROM large x %s (SELECT %s AS id, v, s FROM large) y USING (id))",
				g.word("JOIN", "LEFT JOIN", "FULL JOIN"), g.word("id + 1", "k", "id * 2"))
		}
	}
	g.spent += r.cost
	return g.alias(r)
}

// ranked returns the first rows of each partition of a query.
func (g *generator) ranked(outer []column) source {
	of := g.someKinds()
	inner := g.alias(relation{name: "(" + g.query(outer, of) + ")", columns: resultColumns(of)})
	function, keys := g.word("row_number", "rank", "dense_rank"), g.some(inner.columns, len(of))
	cut := g.pick(len(keys))
	if function != "row_number" {
		keys = keys[:cut+1]
	}
	columns := resultColumns(append(of, integer))
	rank := columns[len(of)].sql
	return g.alias(relation{columns: columns, name: fmt.Sprintf("(SELECT * FROM (SELECT *, %s() OVER (%s%s) AS %s FROM %s) r WHERE %[4]s %[6]s)",
		function, partitionBy(keys[:cut]), g.orderBy(names(keys[cut:])), rank, inner.sql, g.word("= 1", "<= 2", "< 4", "= 2", "BETWEEN 2 AND 3"))})
}

func (g *generator) view() source {
	ctes, of := g.ctes, g.someKinds()
	g.ctes = nil
	body := g.query(nil, of)
	g.ctes = ctes
	view, materialized := relation{name: g.newName(g.prefix + "_"), columns: resultColumns(of)}, g.word("MATERIALIZED ", "MATERIALIZED ", "")
	g.definitions = append(g.definitions, fmt.Sprintf("CREATE %sVIEW %s AS %s", materialized, view.name, body))
	if materialized != "" && g.oneIn(2) {
		g.definitions = append(g.definitions, g.createIndex(view))
	}
	return g.alias(view)
}
