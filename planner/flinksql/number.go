package flinksql

import (
	"cmp"
	"fmt"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// arithmetic returns a call over integers or numerics, if it is one that is known.
func arithmetic(e *expr.Expr, args []value) (result value, known bool) {
	if len(args) == 0 || slices.ContainsFunc(args, func(v value) bool { return !v.exact() }) {
		return value{}, false
	}
	name := cmp.Or(synonyms[e.Name], e.Name)
	switch {
	case len(args) > 1:
	case name == "+":
		return args[0], true
	case name == "-":
		args = []value{decimal(1, 0).as("0"), args[0]}
	case name == "~":
		name, args = "#", append(args, value{sql: "-1"})
	case name == "abs":
		args = append(args, decimal(1, 0).as("0"))
	}
	binary := len(args) == 2 && slices.Contains([]string{"+", "-", "*", "/", "%", "abs", "div", "&", "|", "#", "<<", ">>"}, name)
	switch a, b := args[0], args[len(args)-1]; {
	case e.Type.Kind.IsInteger() && binary:
		result = typed("", e.Type)
		return result.as("%s", result.cast(fmt.Sprintf("pg_integer('%s', %s, %s, '%s')", name, a.sql, b.sql, result.kind))), true
	case e.Type.Kind != changelog.Numeric:
	case binary:
		return numeric(name, a, b), true
	case slices.Contains([]string{"round", "trunc", "floor", "ceil"}, name):
		sql, places, fixed := "0", int64(0), true
		if len(args) == 2 {
			sql = b.sql
			places, fixed = e.Args[1].Word()
		}
		if result = anyNumeric; fixed && places <= maxDigits && (!a.loose || a.bounded) {
			result = decimal(a.whole()+1, int(max(places, 0)))
		}
		return result.as("%s", result.cast(fmt.Sprintf("pg_round('%s', %s, %s)", name, a.text(), sql))), true
	}
	return value{}, false
}

func (v value) exact() bool { return v.kind.IsInteger() || v.kind == changelog.Numeric }

// numeric uses Flink's operator where that can neither round nor overflow.
func numeric(operator string, a, b value) value {
	result := anyNumeric
	switch {
	case a.loose || b.loose:
	case operator == "*":
		result = decimal(a.whole()+b.whole()+1, a.scale+b.scale)
	case operator == "+", operator == "-", operator == "%", operator == "abs":
		result = decimal(max(a.whole(), b.whole())+1, max(a.scale, b.scale))
	}
	sql := a.sql + " " + operator + " " + b.sql
	if result.padded = a.padded || b.padded; result.loose || operator == "%" || operator == "abs" {
		sql = fmt.Sprintf("pg_numeric('%s', %s, %s)", operator, a.text(), b.text())
	}
	if !result.loose {
		sql = result.cast(sql)
	}
	return result.as("%s", sql)
}
