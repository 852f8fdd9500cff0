package incremental

import (
	"fmt"
	"strconv"
	"strings"
)

// generator makes one query, whose result SQL determines in full.
type generator struct {
	*chooser
	// prefix starts the names of the views that the query needs, and definitions makes them.
	prefix      string
	definitions []string
	// large says that the next table to be read may be the large one.
	large bool
	// nested favours subqueries, and fallible allows expressions that fail for some rows.
	nested, fallible bool
	// spare keeps expressions and filters few, so that they hide little of what operators do.
	spare bool
	// spent is the cost of the relations read so far, which may not pass budget by much.
	spent, budget int
	ctes          []relation
	lastName      int
}

// maxParts bounds the nesting of a query's parts.
const maxParts = 14

// randomQuery returns the query that a tree of choices stands for.
func randomQuery(c *chooser, name string, large bool) query {
	g := &generator{chooser: c, prefix: name, large: large, budget: 1 + c.pick(6)}
	if large {
		g.budget = largeCost + g.budget%3
	}
	g.nested, g.fallible, g.spare = g.oneIn(2), g.oneIn(8), !g.oneIn(4)
	if g.spare && !large {
		g.budget = 2 + g.budget%2
	}
	q := query{name: name, subscribeToQuery: g.oneIn(4), fallible: g.fallible}
	if g.oneIn(3) {
		g.fallible, q.fallible = false, false
		q.sql = g.basic()
		return q
	}
	q.sql = g.query(nil, g.someKinds())
	q.definitions = g.definitions
	return q
}

func (g *generator) canRead() bool { return g.spent < g.budget && !g.tooDeep() }
func (g *generator) tooDeep() bool { return g.depth > maxParts }

func (g *generator) newName(prefix string) string {
	g.lastName++
	return prefix + strconv.Itoa(g.lastName)
}

func (g *generator) someKinds() []kind {
	defer g.part()()
	list := []kind{integer}
	for range g.pick(4) {
		list = append(list, oneOf(g.chooser, kinds))
	}
	return list
}

// resultColumns are the columns of a query.
func resultColumns(of []kind) []column {
	columns := make([]column, len(of))
	for i, k := range of {
		columns[i] = column{sql: "c" + strconv.Itoa(i+1), kind: k}
	}
	return columns
}

// positions returns the numbers of n columns, starting from any of them.
func (g *generator) positions(n int) []string {
	first, list := g.pick(n), make([]string, n)
	for i := range list {
		list[i] = strconv.Itoa((first+i)%n + 1)
	}
	return list
}

// query returns a query of the wanted kinds, which may read the outer columns.
func (g *generator) query(outer []column, wanted []kind) string {
	defer g.part()()
	switch n := g.pick(20); {
	case n < 11 || g.tooDeep():
	case n < 13:
		order := g.positions(len(wanted))
		if g.oneIn(4) {
			return fmt.Sprintf("%s%s FETCH FIRST %s ROWS WITH TIES", g.selectFrom(outer, wanted, ""), g.orderBy(order[:1]),
				g.word("1", "2", "3", "(SELECT count(*) % 4 FROM bag)"))
		}
		return g.selectFrom(outer, wanted, "") + g.orderBy(order) +
			g.word(" LIMIT 1", " LIMIT 3", " LIMIT 2 OFFSET 1", " OFFSET 2", " LIMIT 1 OFFSET 2", " LIMIT 1500", " LIMIT 200 OFFSET 3", " OFFSET 1")
	case n == 13:
		order := g.positions(len(wanted))
		return g.selectFrom(outer, wanted, "DISTINCT ON ("+commas(order[:1+g.pick(len(order))])+") ") + g.orderBy(order)
	case n == 14:
		return g.selectFrom(outer, wanted, "DISTINCT ")
	case n < 18 && g.canRead():
		return g.setOperation(outer, wanted)
	case g.canRead():
		return g.with(outer, wanted)
	}
	return g.selectFrom(outer, wanted, "")
}

// setOperand returns a query that ORDER BY can follow.
func (g *generator) setOperand(outer []column, wanted []kind) string {
	defer g.part()()
	if g.oneIn(4) && g.canRead() {
		return g.setOperation(outer, wanted)
	}
	return g.selectFrom(outer, wanted, "")
}

func (g *generator) setOperation(outer []column, wanted []kind) string {
	return fmt.Sprintf("(%s) %s%s (%s)", g.query(outer, wanted),
		g.word("UNION", "EXCEPT", "INTERSECT", "UNION"), g.word(" ALL", ""), g.query(outer, wanted))
}

func (g *generator) with(outer []column, wanted []kind) string {
	spent, of := g.spent, g.someKinds()
	body := g.query(outer, of)
	cte := relation{g.newName("w"), resultColumns(of), g.spent - spent}
	g.spent, g.ctes = spent, append(g.ctes, cte)
	defer func() { g.ctes = g.ctes[:len(g.ctes)-1] }()
	return fmt.Sprintf("WITH %s AS %s(%s) %s", cte.name, g.word("", "MATERIALIZED ", "NOT MATERIALIZED "), body, g.setOperand(outer, wanted))
}

func (g *generator) selectFrom(outer []column, wanted []kind, distinct string) string {
	defer g.part()()
	sql, s := g.fromWhere(outer)
	shape := g.pick(14)
	if g.spare && g.nested && g.oneIn(2) {
		shape = 0
	}
	grouped, windowed := shape >= 8 && shape < 12, shape >= 11
	if grouped {
		var clauses string
		clauses, s = g.group(s, wanted)
		sql += clauses
	}
	if windowed {
		s = g.windows(s, wanted)
	}
	list := make([]string, len(wanted))
	for i, c := range resultColumns(wanted) {
		if (grouped || windowed) && !g.oneIn(2) {
			list[i] = s.local[len(s.local)-len(wanted)+i].sql
		} else {
			list[i] = g.expr(s, c.kind)
		}
		if c.kind == integer && distinct == "" && shape == 7 && !g.fallible && g.oneIn(2) {
			list[i] = fmt.Sprintf("generate_series(1, %s %% 3)", list[i])
		}
		list[i] += " AS " + c.sql
	}
	return "SELECT " + distinct + commas(list) + sql
}

func (g *generator) fromWhere(outer []column) (string, scope) {
	defer g.part()()
	from := g.from(outer)
	s := scope{local: from.columns, outer: outer}
	conditions := from.conditions
	if len(outer) > 0 && !g.oneIn(5) {
		conditions = append(conditions, g.link(from.columns, outer))
	}
	if g.spare && g.nested && g.canRead() && !g.oneIn(3) {
		conditions = append(conditions, g.subqueryTest(s, g.kindIn(s.local)))
	} else if !g.spare || g.oneIn(4) {
		for range oneOf(g.chooser, []int{0, 0, 1, 1, 1, 2}) {
			conditions = append(conditions, g.condition(s))
		}
	}
	if len(conditions) == 0 {
		return " FROM " + from.sql, s
	}
	return " FROM " + from.sql + " WHERE " + strings.Join(conditions, " AND "), s
}
