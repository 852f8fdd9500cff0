package incremental

import "fmt"

// basic returns a query of one or two operators over whole tables. It often reaches those
// of an operator's cases that a larger query would rarely both reach and show.
func (g *generator) basic() string {
	a, b := oneOf(g.chooser, smallTables).name, oneOf(g.chooser, smallTables).name
	if g.large {
		a = largeTable.name
	}
	key := g.word("true", "a.k = b.k", "a.s IS NOT DISTINCT FROM b.s")
	test := fmt.Sprintf("%s AND a.v %s %s", key, g.comparison(), g.word("b.v", "b.v", "b.v * 0.5", "b.k + b.v"))
	list := g.word("a.k", "a.k, a.v", "a.v, a.s")
	switch g.pick(8) {
	case 0, 1:
		return fmt.Sprintf("SELECT %s FROM %s a WHERE %s (SELECT FROM %s b WHERE %s)", list, a, g.word("EXISTS", "NOT EXISTS"), b, test)
	case 2:
		return fmt.Sprintf("SELECT %s FROM %s a %sJOIN %s b ON %s", g.word(list, "b.v", "a.v, b.k"), a, g.word("", "", "LEFT ", "RIGHT ", "FULL "), b, test)
	case 3:
		return fmt.Sprintf("SELECT %s FROM %s a WHERE a.v %s (SELECT %s(b.v) FROM %s b WHERE %s)",
			list, a, g.comparison(), g.word("avg", "count", "min", "sum"), b, key)
	case 4:
		return fmt.Sprintf("SELECT %s FROM %s a WHERE a.v %s %s (SELECT b.v FROM %s b WHERE %s)", list, a, g.comparison(), g.word("ANY", "ALL"), b, key)
	case 5:
		copies := g.word(a, "(SELECT x.k FROM "+a+" x JOIN "+b+" y ON x.v = y.v) a", "(SELECT k FROM "+a+" EXCEPT ALL SELECT v FROM "+b+") a")
		return fmt.Sprintf("SELECT k FROM %s ORDER BY k%s %s OFFSET %d", copies, g.direction(), g.word("", "LIMIT 3", "LIMIT 300"), g.pick(6))
	}
	s, k := scope{local: columnsNamed("k v s", integer, integer, text), flat: true}, oneOf(g.chooser, kinds)
	if g.oneIn(2) {
		return fmt.Sprintf("SELECT %s AS c1 FROM %s GROUP BY %s", g.aggregate(s, k), a, g.word("()", "k % 2"))
	}
	s = g.windows(s, []kind{k})
	return fmt.Sprintf("SELECT %s AS c1 FROM %s", commas(names(s.local)), a)
}
