package incremental

import (
	"fmt"
	"slices"
	"strings"
)

// form is a call of an aggregate. In its text, $i, $t, $b, $n, $f, $d and $a are arguments of
// each kind, $D may be DISTINCT, $O is a direction, and $W is the place of FILTER and OVER.
// Inexact results are rounded, away from any tie.
type form struct {
	sql string
	// ordered says that it cannot be a window function.
	ordered bool
}

var aggregates = [...][]form{
	integer: {
		{"count(*)$W", false}, {"count(*)$W", false}, {"count($D$i)$W", false}, {"count($D$t)$W", false},
		{"(sum($D$i)$W)::bigint", false}, {"(sum($D$i)$W)::bigint", false}, {"min($D$i)$W", false}, {"max($i)$W", false},
		{"bit_or($i)$W", false}, {"bit_and($i)$W", false}, {"bit_xor($D$i)$W", false}, {"regr_count($i, $i)$W", false},
		{"count(DISTINCT ($i, $t))$W", true}, {"mode() WITHIN GROUP (ORDER BY $i$O)$W", true},
		{"percentile_disc(0.4) WITHIN GROUP (ORDER BY $i$O)$W", true},
		{"rank(2) WITHIN GROUP (ORDER BY $i$O)$W", true}, {"dense_rank(2) WITHIN GROUP (ORDER BY $i$O)$W", true},
	},
	text: {
		{"min($t)$W", false}, {"max($t)$W", false},
		{"right(string_agg($D$t, ',' ORDER BY $=$O)$W, 40)", true},
		{"md5(string_agg($t, '' ORDER BY $i$O, $=)$W)", true},
		{"md5((array_agg($D$i ORDER BY $=$O)$W)::text)", true},
		{"md5((jsonb_agg($t ORDER BY $i$O, $=)$W)::text)", true},
	},
	boolean: {{"bool_or($b)$W", false}, {"bool_and($D$b)$W", false}},
	numeric: {
		{"sum($D$n)$W", false}, {"min($n)$W", false}, {"max($n)$W", false},
		{"round(avg($D$i)$W, 3)", false}, {"round(avg($n)$W, 3)", false},
		{"round(stddev_samp($D$i)$W + 0.0000123, 2)", false}, {"round(var_pop($n)$W + 0.0000123, 2)", false},
		{"round((covar_pop($i % 9, $i % 9)$W + 0.0000123)::numeric, 2)", false},
		{"round((regr_slope($i % 9, $i % 9)$W + 0.0000123)::numeric, 2)", false},
		{"round((cume_dist(1) WITHIN GROUP (ORDER BY $i$O)$W + 0.0000123)::numeric, 2)", true},
	},
	float: {
		{"sum($D$f)$W", false}, {"min($f)$W", false}, {"max($f)$W", false},
		{"percentile_cont(0.25) WITHIN GROUP (ORDER BY $i$O)$W", true},
	},
	date: {{"min($d)$W", false}, {"max($d)$W", false}},
	array: {
		{"min($a)$W", false}, {"max($a)$W", false}, {"((array_agg($D$i ORDER BY $=$O)$W)::bigint[])[1:3]", true},
		{"(percentile_disc(ARRAY[0, 0.7]) WITHIN GROUP (ORDER BY $i$O)$W)::bigint[]", true},
	},
}

// call fills in a form. There $= repeats the first argument.
func (g *generator) call(f form, s scope, over string) string {
	// An aggregate that reads only outer columns would belong to the outer query.
	own := scope{local: s.local, flat: s.flat}
	pieces := strings.Split(f.sql, "$")
	var first string
	for i, piece := range pieces[1:] {
		var value string
		switch piece[0] {
		case 'D':
			if g.oneIn(3) && over == "" {
				value = "DISTINCT "
			}
		case 'O':
			value = g.direction()
		case '=':
			value = first
		case 'W':
			if g.oneIn(5) {
				value = " FILTER (WHERE " + g.condition(scope{local: own.inner(), flat: s.flat}) + ")"
			}
			value += over
		default:
			k := kind(strings.IndexByte("itbnfda", piece[0]))
			value = g.expr(own, k)
			if local := ofKind(s.local, k); g.oneIn(6) && len(local) > 0 {
				value = fmt.Sprintf("greatest(%s, %s)", local[0].sql, g.leaf(scope{local: s.outer}, k))
			}
			if first == "" {
				first = value
			}
		}
		pieces[i+1] = value + piece[1:]
	}
	return strings.Join(pieces, "")
}

func (g *generator) aggregate(s scope, k kind) string {
	defer g.part()()
	return g.call(oneOf(g.chooser, aggregates[k]), s, "")
}

// group returns the GROUP BY and HAVING of a query, and what its select list can read.
func (g *generator) group(s scope, wanted []kind) (string, scope) {
	defer g.part()()
	keys := g.some(s.local, oneOf(g.chooser, []int{1, 0, 1, 1, 2, 2, 3}))
	if len(keys) > 0 && keys[0].kind == integer && g.oneIn(5) {
		keys[0] = column{"(" + keys[0].sql + " % 2)", integer, true}
	}
	var sql string
	after := scope{local: slices.Clone(keys), outer: s.outer}
	if list := names(keys); len(keys) > 0 {
		sql = " GROUP BY " + commas(list)
		if g.oneIn(4) {
			sql = " GROUP BY " + g.word("ROLLUP ("+commas(list)+")", "CUBE ("+commas(list)+")",
				fmt.Sprintf("GROUPING SETS ((%s), (%s), (), ())", list[0], commas(list)),
				fmt.Sprintf("GROUPING SETS (%s)", commas(list)), fmt.Sprintf("%s, ROLLUP (%s)", list[0], commas(list)))
			after.local = append(after.local, column{"grouping(" + commas(list) + ")", integer, true})
		}
	}
	for _, k := range wanted {
		after.local = append(after.local, column{g.aggregate(s, k), k, true})
	}
	if g.oneIn(4) {
		sql += " HAVING " + g.condition(after)
	} else if len(keys) == 0 {
		sql = " GROUP BY ()"
	}
	return sql, after
}

func (g *generator) direction() string {
	return g.word("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST")
}

func (g *generator) orderBy(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i] += g.direction()
	}
	return " ORDER BY " + commas(keys)
}

func partitionBy(keys []column) string {
	if len(keys) == 0 {
		return ""
	}
	return "PARTITION BY " + commas(names(keys))
}

// windows returns a scope with a window function of each kind. It keeps few of the columns,
// and one window orders by all of those, so that it does not matter how ties are broken.
func (g *generator) windows(s scope, wanted []kind) scope {
	defer g.part()()
	s.local, s.flat = g.some(s.local, 2+g.pick(3)), true
	cut := g.pick(min(3, len(s.local)))
	total := partitionBy(s.local[:cut]) + g.orderBy(names(s.local[cut:]))
	after := scope{local: slices.Clone(s.local), outer: s.outer}
	for _, k := range wanted {
		after.local = append(after.local, column{g.windowFunction(s, k, total), k, true})
	}
	return after
}

func (g *generator) windowFunction(s scope, k kind, total string) string {
	defer g.part()()
	order := g.some(s.local, g.pick(3))
	peers := partitionBy(g.some(s.local, g.pick(3))) + g.orderBy(names(order))
	forms := slices.DeleteFunc(slices.Clone(aggregates[k]), func(f form) bool { return f.ordered })
	switch n := g.pick(10); {
	case n < 2 && k == integer:
		return g.word("row_number() OVER ("+total+")", "rank() OVER ("+peers+")", "dense_rank() OVER ("+peers+")", "ntile(3) OVER ("+total+")")
	case n < 2 && k == numeric:
		return fmt.Sprintf("round((%s() OVER (%s) + 0.0000123)::numeric, 2)", g.word("percent_rank", "cume_dist"), peers)
	case n < 4:
		return fmt.Sprintf("%s(%s%s) OVER (%s)", g.word("lag", "lead"), g.expr(s, k), g.word("", ", 2", ", 0", ", -1", ", 1, "+g.leaf(s, k)), total)
	case n < 5:
		value := fmt.Sprintf(g.word("first_value(%s)", "last_value(%s)", "nth_value(%s, 2)"), g.expr(s, k))
		return fmt.Sprintf("%s OVER (%s%s)", value, total, g.frame(g.word("ROWS", "GROUPS"), true))
	case n < 7:
		return g.call(oneOf(g.chooser, forms), s, " OVER ("+total+g.frame("ROWS", true)+")")
	case n < 8 && len(order) > 0:
		return g.call(oneOf(g.chooser, forms), s, " OVER ("+peers+g.frame("GROUPS", true)+")")
	}
	measurable := len(order) == 1 && (order[0].kind == integer || order[0].kind == numeric || order[0].kind == float)
	return g.call(oneOf(g.chooser, forms), s, " OVER ("+peers+g.frame("RANGE", measurable)+")")
}

func (g *generator) frame(unit string, offsets bool) string {
	if g.pick(4) == 0 {
		return ""
	}
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offsets {
		bounds = []string{"UNBOUNDED PRECEDING", "%d PRECEDING", "CURRENT ROW", "%d FOLLOWING", "UNBOUNDED FOLLOWING"}
	}
	bound := func(i int) string { return strings.ReplaceAll(bounds[i], "%d", g.word("1", "2", "0", "3")) }
	start := g.pick(len(bounds) - 1)
	end := max(start, 1) + g.pick(len(bounds)-max(start, 1))
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, bound(start), bound(end),
		g.word("", "", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
}
