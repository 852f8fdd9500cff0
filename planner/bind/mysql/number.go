package mysql

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// A decimal result has a scale that follows from those of the operands, but it is
// rounded to that only when it is shown: 1/3 is 0.3333, and 1/3*3 is 1.0000. The
// call mysql_scale rounds, and arithmetic looks through it.
const (
	scaleFunction = "mysql_scale"
	maxDigits     = 65
	maxScale      = 30
	// divisionDigits is MySQL's div_precision_increment.
	divisionDigits = 4
)

func scaled(e *expr.Expr, scale int) *expr.Expr {
	if scale == unknown || e.Type.Kind != changelog.Numeric {
		return e
	}
	return call(scaleFunction, e, integer(min(scale, maxScale)))
}

func unrounded(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCall && e.Name == scaleFunction {
		return e.Args[0]
	}
	return e
}

func scaleOf(e *expr.Expr) int {
	switch {
	case e.Type.Kind != changelog.Numeric || e.IsNull():
		return 0
	case e.Type.Modified:
		return max(int(e.Type.Scale), 0)
	case e.Op == expr.OpConstant:
		return e.Vector().Decimal(0).Scale()
	}
	return unknown
}

func greatestScale(list ...*expr.Expr) (scale int) {
	for _, e := range list {
		if scaleOf(e) == unknown {
			return unknown
		}
		scale = max(scale, scaleOf(e))
	}
	return scale
}

var numberKinds = [...]changelog.Kind{integral: changelog.Int8, exact: changelog.Numeric, approximate: changelog.Float8}

// operands converts to numbers, and returns the wider class. A parameter is taken to be like the other operand.
func operands(a, b *expr.Expr) (x, y *expr.Expr, widest class) {
	like := func(e, other *expr.Expr) *expr.Expr {
		if class := classOf(other.Type); isUntyped(e) && class <= approximate {
			return cast(e, numberKinds[class])
		}
		return toNumber(e)
	}
	x, y = like(a, b), like(b, a)
	return x, y, max(classOf(x.Type), classOf(y.Type))
}

// arithmetic applies a native function to two numbers of one kind.
func arithmetic(native string, scale func(a, b int) int) func(a, b *expr.Expr) *expr.Expr {
	return func(a, b *expr.Expr) *expr.Expr {
		a, b, class := operands(a, b)
		result := call(native, cast(unrounded(a), numberKinds[class]), cast(unrounded(b), numberKinds[class]))
		if greatestScale(a, b) == unknown {
			return result
		}
		return scaled(result, scale(scaleOf(a), scaleOf(b)))
	}
}

func divide(a, b *expr.Expr) *expr.Expr {
	a, b, class := operands(a, b)
	switch {
	case class == approximate:
		return call("/", toDouble(a), call("nullif", toDouble(b), cast(integer(0), changelog.Float8)))
	case scaleOf(a) == unknown:
		return call("mysql_divide", toDecimal(a), toDecimal(b), expr.Bool(true))
	}
	return scaled(call("mysql_divide", toDecimal(a), toDecimal(b), expr.Bool(false)), scaleOf(a)+divisionDigits)
}

func wholeQuotient(a, b *expr.Expr) *expr.Expr {
	a, b, class := operands(a, b)
	if class == integral {
		return call("/", toInt(a), call("nullif", toInt(b), expr.Int(changelog.Int8, 0)))
	}
	return cast(call("div", toDecimal(a), call("nullif", toDecimal(b), toDecimal(integer(0)))), changelog.Int8)
}

// sameScale applies a native function of one number.
func sameScale(native string) conversion {
	return func(e *expr.Expr) *expr.Expr {
		e = toNumber(e)
		return scaled(call(native, cast(unrounded(e), numberKinds[classOf(e.Type)])), scaleOf(e))
	}
}

func whole(native string) conversion {
	return func(e *expr.Expr) *expr.Expr {
		if e = toNumber(e); classOf(e.Type) == integral {
			return e
		}
		return castTo(call(native, unrounded(e)), changelog.Numeric, maxDigits, 0)
	}
}

func toPlaces(native string) func([]*expr.Expr) *expr.Expr {
	return func(args []*expr.Expr) *expr.Expr {
		e, places := toNumber(args[0]), append(args, integer(0))[1]
		if classOf(e.Type) == approximate {
			return call("mysql_"+native, e, toCount(places))
		}
		n := min(max(constantInt("a decimal's number of places", places), -100), maxScale)
		result := call(native, toDecimal(e), integer(n))
		if classOf(e.Type) == integral {
			return cast(result, changelog.Int8)
		}
		return castTo(result, changelog.Numeric, maxDigits, max(n, 0))
	}
}

// toBits returns the 64 bits of a number, as a signed integer.
func toBits(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCall && e.Name == "mysql_unsigned" {
		return e.Args[0]
	}
	if classOf(e.Type) == exact {
		return call("mysql_signed", unrounded(e))
	}
	return toInt(e)
}

func unsigned(bits *expr.Expr) *expr.Expr { return call("mysql_unsigned", bits) }

func positive(e *expr.Expr) *expr.Expr { return call("mysql_positive", toDouble(e)) }

func logarithm(args []*expr.Expr) *expr.Expr {
	logs := each(args, func(e *expr.Expr) *expr.Expr { return call("ln", positive(e)) })
	if len(logs) == 1 {
		return logs[0]
	}
	return divide(logs[1], logs[0])
}

func init() {
	wider := func(a, b int) int { return max(a, b) }
	binary("+", arithmetic("+", wider))
	binary("-", arithmetic("-", wider))
	binary("*", arithmetic("*", func(a, b int) int { return a + b }))
	binary("%", arithmetic("mysql_mod", wider))
	binary("/", divide)
	binary("div", wholeQuotient)
	unary("unary -", sameScale("-"))
	unary("abs", sameScale("abs"))
	unary("floor", whole("floor"))
	unary("ceil, ceiling", whole("ceil"))
	unary("sign", func(e *expr.Expr) *expr.Expr { return cast(call("sign", toDouble(e)), changelog.Int4) })
	define("round", 1, 2, toPlaces("round"))
	define("truncate", 2, 2, toPlaces("truncate"))

	for name, native := range map[string]string{"&": "&", "|": "|", "^": "#", "<<": "mysql_shift_left", ">>": "mysql_shift_right"} {
		binary(name, func(a, b *expr.Expr) *expr.Expr { return unsigned(call(native, toBits(a), toBits(b))) })
	}
	unary("~", func(e *expr.Expr) *expr.Expr { return unsigned(call("~", toBits(e))) })

	for _, name := range []string{"exp", "sin", "cos", "tan", "atan", "degrees", "radians"} {
		alias(name, name, 0, toDouble)
	}
	for _, name := range []string{"sqrt", "asin", "acos"} {
		alias(name, "mysql_"+name, 0, toDouble)
	}
	for _, name := range []string{"ln", "log2", "log10"} {
		alias(name, name, 0, positive)
	}
	define("log", 1, 2, logarithm)
	alias("pow, power", "power", 0, toDouble, toDouble)
	alias("atan2", "atan2", 0, toDouble, toDouble)
	alias("pi", "pi", 0)
	alias("rand", "random", 0)

	unary("cast as signed", func(e *expr.Expr) *expr.Expr {
		if classOf(e.Type) == exact && scaleOf(e) != 0 {
			return toInt(e)
		}
		return toBits(e)
	})
	unary("cast as unsigned", func(e *expr.Expr) *expr.Expr {
		if class := classOf(e.Type); class == approximate || class == exact && scaleOf(e) != 0 {
			refuse("Cast it to SIGNED.", "CAST of a fraction to UNSIGNED")
		}
		return unsigned(toBits(e))
	})
	unary("cast as double", toDouble)
	define("cast as decimal", 3, 3, func(args []*expr.Expr) *expr.Expr {
		return castTo(toDecimal(args[0]), changelog.Numeric, constantInt("a precision", args[1]), constantInt("a scale", args[2]))
	})
}
