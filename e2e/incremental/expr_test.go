package incremental

import (
	"fmt"
	"slices"
)

// scope is what an expression can read.
type scope struct {
	local, outer []column
	// flat forbids subqueries.
	flat bool
}

// inner returns the columns that a subquery can read.
func (s scope) inner() []column {
	return slices.DeleteFunc(slices.Concat(s.local, s.outer), func(c column) bool { return c.hidden })
}

// leaf returns a column of the kind if there is one, and else a value made from another column or a constant.
func (g *generator) leaf(s scope, k kind) string {
	if outer := ofKind(s.outer, k); g.oneIn(6) && len(outer) > 0 {
		return oneOf(g.chooser, outer).sql
	}
	if local := ofKind(s.local, k); len(local) > 0 {
		return oneOf(g.chooser, local).sql
	}
	if numbers := ofKind(s.local, integer); len(numbers) > 0 {
		return fmt.Sprintf([...]string{text: "(%s)::text", boolean: "(%s > 1)", numeric: "(%s * 0.5)", float: "(%s)::float8",
			date: "('2024-02-27'::date + (%s %% 9)::int)", array: "ARRAY[(%s)::bigint]"}[k], oneOf(g.chooser, numbers).sql)
	}
	return g.literal(k)
}

// expr returns an expression whose value does not depend on the order of evaluation.
func (g *generator) expr(s scope, k kind) string {
	defer g.part()()
	sub := func() string { return g.expr(s, k) }
	switch n := g.pick(24); {
	case g.nested && n >= 11 && n < 14 && !s.flat && g.canRead():
		return g.scalarSubquery(s, k)
	case n < 14 || g.tooDeep() || g.spare && !g.oneIn(3):
		return g.leaf(s, k)
	case n == 14:
		return g.literalOrNull(k)
	case k == boolean && n < 21:
		return g.condition(s)
	case n == 15:
		return fmt.Sprintf("%s(%s, %s)", g.word("coalesce", "coalesce", "nullif", "greatest", "least"), sub(), g.operand(s, k))
	case n == 16:
		return fmt.Sprintf("CASE WHEN %s THEN %s%s END", g.condition(s), sub(), g.word("", " ELSE "+sub()))
	case n < 21:
		return g.arithmetic(s, k)
	case !s.flat && g.canRead():
		return g.scalarSubquery(s, k)
	}
	return g.leaf(s, k)
}

// operand is as often a constant as not.
func (g *generator) operand(s scope, k kind) string {
	defer g.part()()
	if g.oneIn(2) {
		return g.expr(s, k)
	}
	return g.literal(k)
}

func (g *generator) arithmetic(s scope, k kind) string {
	forms := [...][]string{
		integer: {"(%s + %s)", "(%s - %s)", "(%s %% 3 * (%s %% 5))", "(%s / nullif(%s, 0))", "abs(%s - %s)"},
		text:    {"left(%s || %s, 40)", "left(concat(%s, %s), 2)", "lower(coalesce(%s, %s))"},
		numeric: {"(%s + %s)", "(%s - %s)"},
		float:   {"(%s + %s)", "(%s - %s)"},
		date:    {"(least(%s, %s) + 1)"},
		array:   {"(%s || %s)[1:3]"},
	}
	if k == integer && g.fallible && g.oneIn(2) {
		return fmt.Sprintf("(12 / (%s - 4))", g.expr(s, k))
	}
	if divisor := g.leaf(s, integer); k == integer && g.oneIn(6) {
		return fmt.Sprintf("CASE WHEN %s <> 0 THEN 12 / %[1]s END", divisor)
	}
	return fmt.Sprintf(oneOf(g.chooser, forms[k]), g.expr(s, k), g.operand(s, k))
}

func (g *generator) comparison() string {
	return g.word("=", "<", "<>", ">=", "<=", ">", "<>", ">=", "<=")
}

// kindIn returns the kind of one of the columns.
func (g *generator) kindIn(columns []column) kind {
	if len(columns) == 0 {
		return integer
	}
	return oneOf(g.chooser, columns).kind
}

func (g *generator) condition(s scope) string {
	defer g.part()()
	n, k := g.pick(20), g.kindIn(s.local)
	switch {
	case g.nested && n%2 == 1 && !s.flat && g.canRead():
		return g.subqueryTest(s, k)
	case n < 5 || g.tooDeep():
	case n < 7:
		return fmt.Sprintf("(%s %s)", g.expr(s, k), g.word("IS NOT NULL", "IS NULL"))
	case n < 10:
		return fmt.Sprintf("(%s %s %s)", g.condition(s), g.word("OR", "AND"), g.condition(s))
	case n == 10:
		return fmt.Sprintf(g.word("(NOT %s)", "(%s IS NOT TRUE)", "(%s IS NOT FALSE)", "(%s IS NULL)"), g.condition(s))
	case n == 11:
		return fmt.Sprintf("(%s %s (%s, %s))", g.expr(s, k), g.word("IN", "NOT IN"), g.literal(k), g.literalOrNull(k))
	case n == 12:
		return fmt.Sprintf("(%s %s %s AND %s)", g.expr(s, k), g.word("BETWEEN", "NOT BETWEEN"), g.operand(s, k), g.operand(s, k))
	case n == 13:
		return fmt.Sprintf("(%s %s %s)", g.expr(s, k), g.word("IS DISTINCT FROM", "IS NOT DISTINCT FROM"), g.operand(s, k))
	case !s.flat && g.canRead():
		return g.subqueryTest(s, k)
	}
	return fmt.Sprintf("(%s %s %s)", g.expr(s, k), g.comparison(), g.operand(s, k))
}

// link returns a condition between two sets of columns, which is mostly an equality.
func (g *generator) link(left, right []column) string {
	defer g.part()()
	k := g.kindIn(left)
	if len(ofKind(right, k)) == 0 {
		k = integer
	}
	other := k
	if k == integer && g.oneIn(12) {
		other = oneOf(g.chooser, []kind{numeric, float})
	}
	if g.oneIn(8) {
		if g.oneIn(2) && other == k {
			left, right = right, left
		}
		bounds := scope{local: right, flat: true}
		return fmt.Sprintf("(%s BETWEEN %s AND %s)", g.expr(scope{local: left, flat: true}, k), g.expr(bounds, other), g.expr(bounds, k))
	}
	operator := g.word("=", "=", "=", "=", "IS NOT DISTINCT FROM", g.comparison(), g.comparison())
	return fmt.Sprintf("(%s %s %s)", g.expr(scope{local: left, flat: true}, k), operator, g.expr(scope{local: right, flat: true}, other))
}

// correlation returns the columns that a subquery is to read, which may be none.
func (g *generator) correlation(s scope) []column {
	if g.oneIn(3) {
		return nil
	}
	return s.inner()
}

func (g *generator) subqueryTest(s scope, k kind) string {
	defer g.part()()
	outer := g.correlation(s)
	switch g.pick(8) {
	case 6, 7:
		return fmt.Sprintf("(%s %s %s)", g.expr(s, k), g.comparison(), g.scalarSubquery(s, k))
	case 0, 1:
		return fmt.Sprintf("(%s (%s))", g.word("EXISTS", "NOT EXISTS"), g.query(outer, []kind{k}))
	case 2, 3:
		return fmt.Sprintf("(%s %s (%s))", g.expr(s, k), g.word("IN", "NOT IN"), g.query(outer, []kind{k}))
	case 4:
		return fmt.Sprintf("(%s %s %s (%s))", g.expr(s, k), g.comparison(), g.word("ANY", "ALL"), g.query(outer, []kind{k}))
	}
	return fmt.Sprintf("((%s, %s) %s (%s))", g.expr(s, k), g.expr(s, integer), g.word("IN", "NOT IN", "< ANY", "<> ANY"),
		g.query(outer, []kind{k, integer}))
}

func (g *generator) scalarSubquery(s scope, k kind) string {
	outer := g.correlation(s)
	switch n := g.pick(6); {
	case n == 2 && g.fallible:
		return "(" + g.query(outer, []kind{k}) + ")"
	case n == 3:
		return fmt.Sprintf("((%s) ORDER BY 1%s LIMIT 1)", g.setOperand(outer, []kind{k}), g.direction())
	case n == 4:
		g.spent++
		from := g.alias(smallTables[0].relation)
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", g.expr(scope{local: from.columns, outer: outer}, k),
			from.sql, from.columns[0].sql, g.expr(scope{local: outer, flat: true}, integer))
	case n == 5 && k == array:
		return fmt.Sprintf("(ARRAY((%s) ORDER BY 1%s)::bigint[])[1:3]", g.setOperand(outer, []kind{integer}), g.direction())
	}
	from, inner := g.fromWhere(outer)
	return fmt.Sprintf("(SELECT %s%s)", g.aggregate(inner, k), from)
}
