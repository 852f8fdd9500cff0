package flinksql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// maxExpression bounds the text of an expression, which can double with each level of nesting.
const maxExpression = 1 << 20

func (g *generator) expr(e *expr.Expr, in scope) value {
	v := g.spell(e, in)
	if len(v.sql) > maxExpression {
		refuse("Nest fewer calls of coalesce and replace.", "an expression of more than %d bytes", maxExpression)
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
		return convert(g.expr(e.Args[0], in), e.Type)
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
	case a.kind.IsTimestamp() != b.kind.IsTimestamp(), a.kind.IsTimestamp() && a.kind != b.kind:
		refuse(runLocally, "comparing %s with %s", a.kind, b.kind)
	case a.kind == changelog.Numeric && common([]value{a, b}).loose && !strings.HasPrefix(operator, "is"):
		return fmt.Sprintf("(pg_compare(%s, %s) %s 0)", a.text(), b.text(), operator)
	}
	return fmt.Sprintf("(%s %s %s)", a.comparable(), strings.ToUpper(operator), b.comparable())
}

// templates has the functions that are one expression on Flink, by name and the kinds of their arguments.
var templates = map[string]string{
	"not(boolean)":                         "(NOT %s)",
	"||(text, text)":                       "(%s || %s)",
	"length(text)":                         "CHAR_LENGTH(%s)",
	"char_length(text)":                    "CHAR_LENGTH(%s)",
	"character_length(text)":               "CHAR_LENGTH(%s)",
	"lower(text)":                          "pg_case(%s, FALSE)",
	"upper(text)":                          "pg_case(%s, TRUE)",
	"replace(text, text, text)":            "CASE WHEN %[2]s = '' THEN %[1]s || SUBSTRING(%[3]s, 1, 0) ELSE REPLACE(%[1]s, %[2]s, %[3]s) END",
	"regexp_extract(text, text, integer)":  "REGEXP_EXTRACT(%s, %s, %s)",
	"split_index(text, text, integer)":     "SPLIT_INDEX(%s, %s, %s)",
	"date_format(" + timestamp + ", text)": "DATE_FORMAT(%s, %s)",
	"year(" + timestamp + ")":              "YEAR(%s)",
	"month(" + timestamp + ")":             "MONTH(%s)",
	"dayofmonth(" + timestamp + ")":        "DAYOFMONTH(%s)",
	"hour(" + timestamp + ")":              "HOUR(%s)",
	"minute(" + timestamp + ")":            "MINUTE(%s)",
}

const timestamp = "timestamp without time zone"

func (g *generator) call(e *expr.Expr, in scope) value {
	if e.Name == "proctime" {
		g.notice("on the cluster a processing-time window that is open when the input ends gives no rows")
		return value{sql: "PROCTIME()", kind: changelog.TimestampTZ, precision: 3, clock: true}
	}
	if (e.Name == "+" || e.Name == "-") && e.Type.Kind.IsTimestamp() && e.Args[1].Type.Kind == changelog.Interval {
		return g.shift(e.Name, g.expr(e.Args[0], in), e.Args[1])
	}
	args := g.exprs(e.Args, in)
	kinds, operands := make([]string, len(args)), make([]any, len(args))
	for i, arg := range args {
		if kinds[i], operands[i] = arg.kind.String(), arg.sql; arg.kind.IsText() {
			kinds[i] = "text"
		}
	}
	signature := e.Name + "(" + commas(kinds) + ")"
	switch {
	case slices.Contains(comparisons, e.Name):
		return typed(compare(e.Name, args[0], args[1]), e.Type)
	case slices.Contains([]string{"is null", "is not null", "is true", "is not true", "is false", "is not false"}, e.Name):
		return typed("("+args[0].sql+" "+strings.ToUpper(e.Name)+")", e.Type)
	case templates[signature] != "":
		result := typed(fmt.Sprintf(templates[signature], operands...), e.Type)
		if result.kind.IsInteger() {
			result.sql = result.cast(result.sql)
		}
		return result
	}
	result, known := arithmetic(e, args)
	if !known {
		refuse(runLocally, "the function %s", signature)
	}
	return result
}

// shift moves a timestamp by a constant interval.
func (g *generator) shift(operator string, from value, by *expr.Expr) value {
	if by.Op != expr.OpConstant || by.IsNull() {
		refuse(runLocally, "an interval that is not a constant")
	}
	length := g.vector(by).Interval(0)
	if length.Months != 0 || length.Days != 0 && from.kind == changelog.TimestampTZ {
		refuse("Give the interval in hours.", "adding calendar months or days")
	}
	micros := length.Micros + int64(min(max(length.Days, -1e6), 1e6))*(24*time.Hour).Microseconds()
	if micros < 0 {
		micros, operator = -micros, map[string]string{"+": "-", "-": "+"}[operator]
	}
	if from.precision < 3 {
		from.precision = 3
		from.sql = from.cast(from.sql)
	}
	return from.as("(%s %s %s)", from.sql, operator, interval(micros))
}
