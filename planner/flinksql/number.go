package flinksql

import (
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
	name := e.Name
	if name == "mod" {
		name = "%"
	} else if name == "-" && len(args) == 1 {
		args = []value{typed("0", changelog.Int4.Type()), args[0]}
	}
	binary := len(args) == 2 && slices.Contains([]string{"+", "-", "*", "/", "%"}, name)
	switch a, b := args[0], args[len(args)-1]; {
	case e.Type.Kind.IsInteger() && binary:
		result = typed("", e.Type)
		sql := fmt.Sprintf("pg_integer('%s', CAST(%s AS BIGINT), CAST(%s AS BIGINT), '%s')", name, a.sql, b.sql, result.kind)
		return result.as("%s", result.cast(sql)), true
	case e.Type.Kind != changelog.Numeric:
	case binary:
		return numeric(name, a, b), true
	case slices.Contains([]string{"round", "trunc", "floor", "ceil"}, name):
		places := "0"
		if len(args) == 2 {
			places = b.sql
		}
		return decimal(maxDigits+1, 0).as("pg_round('%s', %s, %s)", name, a.text(), places), true
	}
	return value{}, false
}

func (v value) exact() bool { return v.kind.IsInteger() || v.kind == changelog.Numeric }

// numeric uses Flink's operator where that can neither round nor overflow.
func numeric(operator string, a, b value) value {
	result := decimal(maxDigits+1, 0)
	switch {
	case a.loose || b.loose:
	case operator == "*":
		result = decimal(a.whole()+b.whole()+1, a.scale+b.scale)
	case operator == "+", operator == "-":
		result = decimal(max(a.whole(), b.whole())+1, max(a.scale, b.scale))
	}
	if result.loose {
		return result.as("pg_numeric('%s', %s, %s)", operator, a.text(), b.text())
	}
	return result.as("%s", result.cast(a.sql+" "+operator+" "+b.sql))
}

// convert is a cast.
func convert(v value, to changelog.Type) value {
	result := typed("", to)
	freeText := to.Kind.IsText() && !to.Modified
	switch {
	case freeText && (v.kind.IsText() || v.kind == changelog.Unknown):
		return result.as("%s", v.sql)
	case to.Kind == changelog.Numeric && !to.Modified && v.kind == changelog.Numeric:
		return v
	case to.Kind == changelog.Numeric && !to.Modified && v.kind.IsInteger():
		result = decimal(v.precision, 0)
	case to.Kind == changelog.Numeric && !result.loose && v.exact():
		v.sql = fmt.Sprintf("pg_fit(%s, %d, %d)", v.text(), result.precision, result.scale)
	case to.Kind.IsInteger() && v.kind.IsInteger() && v.kind <= to.Kind:
	case to.Kind.IsInteger() && v.kind == changelog.Numeric:
		v.sql = fmt.Sprintf("pg_parse(pg_round('round', %s, 0), '%s')", v.text(), to.Kind)
	case to.Kind.IsInteger() && (v.kind.IsInteger() || v.kind.IsText()):
		v.sql = fmt.Sprintf("pg_parse(%s, '%s')", v.text(), to.Kind)
	case to.Kind == changelog.Float8 && v.exact():
		v.sql = v.text()
	case freeText && (v.kind.IsInteger() || v.kind == changelog.Date):
	case to.Kind == changelog.Date && v.kind == changelog.Timestamp:
	case to.Kind.IsTimestamp() && v.kind == to.Kind && v.precision <= result.precision:
		return v
	case to.Kind == v.kind && !to.Modified:
		return v
	default:
		refuse(runLocally, "the cast from %s to %s", v.kind, to)
	}
	return result.as("%s", result.cast(v.sql))
}

// aggregated returns an aggregate of a value, or of rows if that is nil. The call is
// spelled NAME(prefix value)suffix.
func aggregated(name string, arg *value, prefix, suffix string) value {
	call := func(function, operand string) string { return function + "(" + prefix + operand + ")" + suffix }
	count := typed("", changelog.Int8.Type())
	switch {
	case arg == nil && name == "count":
		return count.as("%s", call("COUNT", "*"))
	case arg == nil:
	case name == "count" && prefix == "":
		return count.as("%s", call("COUNT", arg.sql))
	case name == "count":
		return count.as("%s", call("COUNT", arg.comparable()))
	case name == "min", name == "bool_and":
		return arg.as("%s", call("MIN", arg.comparable()))
	case name == "max", name == "bool_or":
		return arg.as("%s", call("MAX", arg.comparable()))
	case !arg.exact():
	case name == "sum" && arg.kind < changelog.Int8:
		return count.as("%s", call("SUM", count.cast(arg.sql)))
	case name == "sum":
		// Ten more digits than the widest value has are room for ten billion of those.
		if arg.loose || arg.precision > maxDigits-10 && !arg.total {
			refuse("Cast it to a numeric(p, s) of at most 28 digits.", "sum or avg of a numeric that can have more than 28 digits")
		}
		total := decimal(maxDigits-arg.scale, arg.scale)
		total.total = true
		return total.as("%s", call("SUM", total.cast(arg.sql)))
	case name == "avg":
		return numeric("/", aggregated("sum", arg, prefix, suffix), aggregated("count", arg, prefix, suffix))
	}
	if arg != nil {
		name += "(" + arg.kind.String() + ")"
	}
	refuse(runLocally, "the aggregate %s", name)
	return value{}
}
