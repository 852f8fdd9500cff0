// Package mysql gives MySQL's operators and functions their meaning, once the types
// of their arguments are known.
//
// Each becomes an ordinary expression with its conversions spelled out. Where the
// types already agree it is the native one, so joins, indexes and pushed-down filters
// work as in any query. A truth value stays a boolean until a number or text is wanted.
package mysql

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// rule is the meaning of one name.
type rule struct {
	least, most int
	lower       func(args []*expr.Expr) *expr.Expr
}

const many = 1 << 30

// rules is the allow-list. The names with a space are the parser's, for syntax.
var rules = map[string]rule{}

// define adds a rule under names that are separated by ", ".
func define(names string, least, most int, lower func(args []*expr.Expr) *expr.Expr) {
	for name := range strings.SplitSeq(names, ", ") {
		rules[name] = rule{least, most, lower}
	}
}

type conversion = func(*expr.Expr) *expr.Expr

func unary(names string, lower conversion) {
	define(names, 1, 1, func(args []*expr.Expr) *expr.Expr { return lower(args[0]) })
}

func binary(names string, lower func(a, b *expr.Expr) *expr.Expr) {
	define(names, 2, 2, func(args []*expr.Expr) *expr.Expr { return lower(args[0], args[1]) })
}

// alias defines names as a native function of converted arguments, of which the last few are optional.
func alias(names, native string, optional int, params ...conversion) {
	define(names, len(params)-optional, len(params), func(args []*expr.Expr) *expr.Expr {
		for i, arg := range args {
			args[i] = params[i](arg)
		}
		return call(native, args...)
	})
}

// Call returns the expression for an operator or scalar function.
func Call(name string, args ...*expr.Expr) (*expr.Expr, error) {
	return guard.Attempt(func() *expr.Expr {
		r, ok := rules[name]
		switch {
		case !ok:
			refuseFunction(name)
		case len(args) < r.least || len(args) > r.most:
			refuse("Check the arguments.", "%s with %d arguments", strings.ToUpper(name), len(args))
		}
		return r.lower(slices.Clone(args))
	})
}

// Copies returns how many further copies of its first argument a call may make.
func Copies(name string, args int) int {
	if name == "between" || name == "in" || name == "case of" || name == "field" {
		return max(args-2, 0)
	}
	if name == "nullif" {
		return 1
	}
	return 0
}

// Shown returns a value as a query's result has it.
func Shown(e *expr.Expr) *expr.Expr {
	switch {
	case e.Type.Kind == changelog.Bool:
		return cast(e, changelog.Int4)
	case e.Type.Kind == changelog.Char || isString(e):
		return cast(e, changelog.Text)
	}
	return e
}

// Stored converts a value for a column, as far as an assignment cast would not do it in MySQL's way.
func Stored(e *expr.Expr, to changelog.Type) (*expr.Expr, error) {
	return guard.Attempt(func() *expr.Expr {
		from := classOf(e.Type)
		switch class := classOf(to); {
		case isUntyped(e):
			return e
		case class == textual:
			return toText(e)
		case class == temporal && (from == textual || from == integral):
			return call("mysql_datetime", toText(e), expr.Bool(true))
		case class == clock && from == textual:
			return call("mysql_time", toText(e), expr.Bool(true))
		case to.Kind == changelog.Bytea && e.Type.Kind != changelog.Bytea:
			return toBytes(e)
		case e.Type.Kind == changelog.Bool && to.Kind == changelog.Bool:
			return e
		case class > approximate:
			if from == textual && (to.Kind == changelog.JSONB || to.Kind == changelog.JSON || to.Kind == changelog.UUID) {
				return cast(e, to.Kind)
			}
			return e
		case from == textual:
			e = call("mysql_decimal", toText(e), expr.Bool(true))
		}
		if to.Kind == changelog.Bool {
			return toBool(e)
		}
		return unrounded(toNumber(e))
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(guard.Abort{Err: err})
	}
	return value
}

func refuse(hint, format string, args ...any) {
	panic(guard.Abort{Err: sqlerr.Unsupported(format+" in the MySQL dialect", args...).WithHint("%s", hint)})
}

func refuseFunction(name string) {
	refuse("SET sql_dialect = 'postgres' gives the server's own functions.", "the function %s", strings.ToUpper(name))
}

func call(name string, args ...*expr.Expr) *expr.Expr { return must(expr.Call(name, args...)) }

func integer(n int) *expr.Expr { return expr.Int(changelog.Int4, int64(n)) }

// cast leaves a value that is of the kind as it is.
func cast(e *expr.Expr, to changelog.Kind) *expr.Expr {
	if e.Type.Kind == to {
		return e
	}
	return must(expr.Cast(e, to.Type(), expr.Explicit))
}

func castTo(e *expr.Expr, kind changelog.Kind, precision, scale int) *expr.Expr {
	return must(expr.Cast(e, changelog.Type{Kind: kind, Modified: true, Precision: int32(precision), Scale: int32(scale)}, expr.Explicit))
}

func each(list []*expr.Expr, convert conversion) []*expr.Expr {
	converted := make([]*expr.Expr, len(list))
	for i, e := range list {
		converted[i] = convert(e)
	}
	return converted
}

// constant returns the value of an argument that shapes the result.
func constant(what string, e *expr.Expr) *changelog.Vector {
	if e.Op != expr.OpConstant || e.IsNull() {
		refuse("Write the value into the statement.", "%s that is not a literal", what)
	}
	return e.Vector()
}

func constantInt(what string, e *expr.Expr) int {
	if constant(what, e); !e.Type.Kind.IsInteger() {
		refuse("Write a whole number.", "%s that is not an integer", what)
	}
	return int(e.Vector().Words[0])
}

func constantText(what string, e *expr.Expr) string {
	if classOf(e.Type) != textual {
		refuse("Write a string.", "%s that is not a string", what)
	}
	return constant(what, e).Text(0)
}
