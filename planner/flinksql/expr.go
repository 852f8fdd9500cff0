package flinksql

import (
	"fmt"
	"slices"
	"strings"

	"streamsql/dyntable/expr"
)

// maxExpression bounds the text of an expression, which can double with each level of nesting.
const maxExpression = 1 << 20

func (g *generator) expr(e *expr.Expr, in scope) value {
	v := g.spell(e, in)
	if len(v.sql) > maxExpression {
		refuse("Nest fewer calls of coalesce, nullif, greatest and least.", "an expression of more than %d bytes", maxExpression)
	}
	return v
}

func (g *generator) spell(e *expr.Expr, in scope) value {
	switch e.Op {
	case expr.OpColumn:
		return in[e.Index]
	case expr.OpConstant:
		return g.constant(e)
	case expr.OpCall:
		return g.call(e, in)
	case expr.OpCast:
		return g.convert(g.expr(e.Args[0], in), e.Type, e.Name == string(expr.Explicit))
	case expr.OpField:
		row := g.expr(e.Args[0], in)
		return stored("("+row.sql+")."+identifier(row.fields[e.Index].Label()), row.fields[e.Index].Type)
	case expr.OpAnd, expr.OpOr:
		return typed("("+strings.Join(sqlOf(g.exprs(e.Args, in)), " "+strings.ToUpper(string(e.Op))+" ")+")", e.Type)
	case expr.OpIn:
		args := g.exprs(e.Args, in)
		tests := make([]string, len(args)-1)
		for i, item := range args[1:] {
			tests[i] = compare("=", args[0], item)
		}
		return typed("("+strings.Join(tests, " OR ")+")", e.Type)
	case expr.OpCoalesce:
		args := g.exprs(e.Args, in)
		result := common(args)
		// CASE, unlike Flink's COALESCE, computes no argument that it does not need.
		sql := "CASE"
		for _, arg := range args {
			sql += fmt.Sprintf(" WHEN %s IS NOT NULL THEN %s", arg.sql, result.cast(arg.sql))
		}
		return result.as("%s END", sql)
	case expr.OpCase:
		return choice(g.exprs(e.Args, in))
	}
	refuse(runLocally, "the expression form %s", strings.ToUpper(string(e.Op)))
	return value{}
}

func (g *generator) exprs(list []*expr.Expr, in scope) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = g.expr(e, in)
	}
	return values
}

func sqlOf(values []value) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.sql
	}
	return list
}

// choice is CASE, of condition, result, ..., else.
func choice(args []value) value {
	otherwise := args[len(args)-1]
	results := []value{otherwise}
	for i := 1; i < len(args); i += 2 {
		results = append(results, args[i])
	}
	result, sql := common(results), "CASE"
	for i := 1; i < len(args); i += 2 {
		sql += fmt.Sprintf(" WHEN %s THEN %s", args[i-1].sql, result.cast(args[i].sql))
	}
	return result.as("%s ELSE %s END", sql, result.cast(otherwise.sql))
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from"}

func compare(operator string, a, b value) string {
	switch {
	case a.kind != b.kind && (a.kind.IsTimestamp() || b.kind.IsTimestamp() || a.kind.IsFloat() != b.kind.IsFloat()):
		refuse(runLocally, "comparing %s with %s", a.kind, b.kind)
	case a.loose || b.loose, a.exact() && decimal(max(a.whole(), b.whole()), max(a.scale, b.scale)).loose: // Flink would round one to fit.
		a, b = anyNumeric.as("%s", a.text()), anyNumeric.as("%s", b.text())
	case a.kind.IsText() && slices.Contains([]string{"<", "<=", ">", ">="}, operator):
		return fmt.Sprintf("(pg_collate(%s, %s) %s 0)", a.sql, b.sql, operator)
	}
	return fmt.Sprintf("(%s %s %s)", a.comparable(), strings.ToUpper(operator), b.comparable())
}

// extreme is greatest or least: the first argument that stands in a relation to all others that are not NULL.
func extreme(operator string, args []value) value {
	const maxArguments = 16
	if len(args) > maxArguments {
		refuse(runLocally, "greatest or least of more than %d values", maxArguments)
	}
	var branches []value
	for i, arg := range args[:len(args)-1] {
		test := arg.sql + " IS NOT NULL"
		for _, other := range args[i+1:] {
			test += " AND " + compare(operator, arg, other) + " IS NOT FALSE"
		}
		branches = append(branches, value{sql: test}, arg)
	}
	if len(branches) == 0 {
		return args[0]
	}
	return choice(append(branches, args[len(args)-1]))
}
