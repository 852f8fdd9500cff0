package mysql

import (
	"slices"
	"strconv"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// comparablePair converts two values so that the native comparisons take them.
func comparablePair(a, b *expr.Expr) (x, y *expr.Expr) {
	if a.Op == expr.OpRow && b.Op == expr.OpRow && len(a.Args) == len(b.Args) {
		left, right := slices.Clone(a.Args), slices.Clone(b.Args)
		for i := range left {
			left[i], right[i] = comparablePair(left[i], right[i])
		}
		return expr.Row(left...), expr.Row(right...)
	}
	// A uuid is text, unless it meets its own kind or a literal.
	if x, y := a.Type.Kind, b.Type.Kind; x == changelog.UUID && y != x && y != changelog.Unknown {
		a = toText(a)
	} else if y == changelog.UUID && x != y && x != changelog.Unknown {
		b = toText(b)
	}
	return against(a, b), against(b, a)
}

// against converts e for a comparison with other.
func against(e, other *expr.Expr) *expr.Expr {
	own, others := classOf(e.Type), classOf(other.Type)
	switch kind := e.Type.Kind; {
	case own == foreign && kind != changelog.Bytea && kind != changelog.UUID:
		refuse("Compare single values, or lists of them.", "comparing a value of type %s", e.Type.Base())
	case isUntyped(e) || kind == changelog.Bool && other.Type.Kind == changelog.Bool:
	case isUntyped(other), own == textual && others == textual:
		return Shown(e)
	case other.Type.Kind == changelog.Bytea:
		return toBytes(e)
	case others == temporal && (own == textual || own == integral && e.Op == expr.OpConstant):
		return comparedDate(e)
	case others == clock && own == textual:
		return toTime(e)
	case own == textual && others <= approximate:
		if n, ok := spelledInteger(e); ok {
			return n
		}
		return toNumber(e)
	case own <= approximate && others <= textual:
		return toNumber(e)
	case own != others && own != foreign && others != textual && others != foreign && (own != temporal || others != integral):
		refuse("CAST one to the type of the other.", "comparing %s with %s", e.Type.Base(), other.Type.Base())
	}
	return e
}

// spelledInteger returns the number for a literal such as '5', which an index can then look up.
func spelledInteger(e *expr.Expr) (*expr.Expr, bool) {
	if !isString(e) {
		return nil, false
	}
	n, err := strconv.ParseInt(e.Vector().Text(0), 10, 64)
	return expr.Int(changelog.Int8, n), err == nil
}

func comparedDate(e *expr.Expr) *expr.Expr {
	date := toTemporal(e)
	if date.IsNull() && !e.IsNull() {
		panic(guard.Abort{Err: sqlerr.New(sqlerr.InvalidDatetimeFormat, "incorrect DATETIME value: %q", folded(toText(e)).Vector().Text(0))})
	}
	return date
}

func compare(operator string, a, b *expr.Expr) *expr.Expr {
	a, b = comparablePair(a, b)
	return call(operator, a, b)
}

func member(args []*expr.Expr) *expr.Expr {
	operands, items := slices.Clone(args[1:]), slices.Clone(args[1:])
	for i := range items {
		operands[i], items[i] = comparablePair(args[0], items[i])
	}
	if !slices.ContainsFunc(operands, func(e *expr.Expr) bool { return e != operands[0] && !expr.Equal(e, operands[0]) }) {
		return must(expr.In(operands[0], items...))
	}
	for i := range items {
		items[i] = call("=", operands[i], items[i])
	}
	return expr.Or(items...)
}

// unified converts the values of which one is the result. It returns the scale if they are decimals.
func unified(list []*expr.Expr) (converted []*expr.Expr, scale int) {
	typed := slices.DeleteFunc(slices.Clone(list), isUntyped)
	all := func(test func(changelog.Type) bool) bool {
		return !slices.ContainsFunc(typed, func(e *expr.Expr) bool { return !test(e.Type) })
	}
	convert := toText
	switch {
	case all(func(t changelog.Type) bool {
		return classOf(t) != textual && t.Kind == typed[0].Type.Kind && t.Kind != changelog.Numeric
	}),
		all(func(t changelog.Type) bool { return classOf(t) == temporal }):
		return list, unknown
	case all(func(t changelog.Type) bool { return classOf(t) <= exact }):
		convert = func(e *expr.Expr) *expr.Expr { return unrounded(toNumber(e)) }
	case all(func(t changelog.Type) bool { return classOf(t) <= approximate }):
		convert = toDouble
	}
	return each(list, func(e *expr.Expr) *expr.Expr {
		if isUntyped(e) {
			return e
		}
		return convert(e)
	}), greatestScale(typed...)
}

// Unify converts the two columns that a set operation combines.
func Unify(a, b *expr.Expr) ([]*expr.Expr, error) {
	return guard.Attempt(func() []*expr.Expr {
		list, scale := unified([]*expr.Expr{a, b})
		if a.Type.Kind == changelog.Numeric && classOf(b.Type) <= exact || b.Type.Kind == changelog.Numeric && classOf(a.Type) <= exact {
			return each(list, func(e *expr.Expr) *expr.Expr { return scaled(cast(e, changelog.Numeric), scale) })
		}
		return list
	})
}

// choose takes condition, result, …, else.
func choose(args []*expr.Expr) *expr.Expr {
	last := len(args) - 1
	results := []*expr.Expr{args[last]}
	for i := 0; i < last; i += 2 {
		results = append(results, args[i+1])
	}
	results, scale := unified(results)
	for i := 0; i < last; i += 2 {
		args[i], args[i+1] = toBool(args[i]), results[1+i/2]
	}
	args[last] = results[0]
	return scaled(must(expr.Case(args...)), scale)
}

func extreme(native string) func([]*expr.Expr) *expr.Expr {
	return func(args []*expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(args, func(e *expr.Expr) bool { return classOf(e.Type) != textual }); i >= 0 {
			model := args[i]
			if classOf(model.Type) <= approximate && slices.ContainsFunc(args, func(e *expr.Expr) bool { return classOf(e.Type) == textual && !isUntyped(e) }) {
				refuse("CAST them to one type.", "GREATEST or LEAST of both numbers and text")
			}
			args = each(args, func(e *expr.Expr) *expr.Expr { return against(e, model) })
		}
		args, scale := unified(args)
		return scaled(call(native, args...), scale)
	}
}

func init() {
	for _, operator := range []string{"=", "<>", "<", "<=", ">", ">="} {
		binary(operator, func(a, b *expr.Expr) *expr.Expr { return compare(operator, a, b) })
	}
	binary("<=>", func(a, b *expr.Expr) *expr.Expr { return compare("is not distinct from", a, b) })
	define("between", 3, 3, func(args []*expr.Expr) *expr.Expr {
		return expr.And(compare(">=", args[0], args[1]), compare("<=", args[0], args[2]))
	})
	define("in", 2, many, member)
	unary("condition", toBool)
	alias("xor", "<>", 0, toBool, toBool)
	unary("isnull", func(e *expr.Expr) *expr.Expr { return expr.IsNull(cast(e, expr.Settled(e.Type).Kind)) })

	define("if", 3, 3, choose)
	define("case when", 3, many, choose)
	define("case of", 4, many, func(args []*expr.Expr) *expr.Expr {
		for i := 1; i < len(args)-1; i += 2 {
			args[i] = compare("=", args[0], args[i])
		}
		return choose(args[1:])
	})
	coalesce := func(args []*expr.Expr) *expr.Expr {
		args, scale := unified(args)
		return scaled(must(expr.Coalesce(args...)), scale)
	}
	define("coalesce", 1, many, coalesce)
	define("ifnull", 2, 2, coalesce)
	binary("nullif", func(a, b *expr.Expr) *expr.Expr {
		return choose([]*expr.Expr{compare("=", a, b), expr.Null(changelog.Unknown.Type()), a})
	})
	define("greatest", 2, many, extreme("mysql_greatest"))
	define("least", 2, many, extreme("mysql_least"))
	define("field", 2, many, func(args []*expr.Expr) *expr.Expr {
		var arms []*expr.Expr
		for i, item := range args[1:] {
			arms = append(arms, compare("=", args[0], item), integer(i+1))
		}
		return choose(append(arms, integer(0)))
	})
}
