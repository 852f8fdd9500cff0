package mysql

import (
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// class groups the types that MySQL converts alike. The numbers come first, each wider than the last.
type class uint8

const (
	integral class = iota
	exact
	approximate
	textual
	temporal
	clock
	// foreign types are only passed on, or compared with their own kind.
	foreign
)

func classOf(t changelog.Type) class {
	switch k := t.Kind; {
	case k == changelog.Bool || k.IsInteger():
		return integral
	case k == changelog.Numeric:
		return exact
	case k.IsFloat():
		return approximate
	case k.IsText() || k == changelog.Unknown:
		return textual
	case k == changelog.Date || k.IsTimestamp():
		return temporal
	case k == changelog.Time:
		return clock
	}
	return foreign
}

// isString reports whether e is a quoted literal.
func isString(e *expr.Expr) bool {
	return e.Type.Kind == changelog.Unknown && e.Op == expr.OpConstant && !e.IsNull()
}

// isUntyped reports whether e is a NULL or a parameter that takes the type that is wanted.
func isUntyped(e *expr.Expr) bool { return e.Type.Kind == changelog.Unknown && !isString(e) }

func refuseAs(e *expr.Expr, wanted string) {
	refuse("Convert it in a view that is written in the server's own dialect.", "using a value of type %s as %s", e.Type.Base(), wanted)
}

// toNumber returns an integer, a decimal or a double.
func toNumber(e *expr.Expr) *expr.Expr {
	switch class := classOf(e.Type); {
	case e.Type.Kind == changelog.Bool:
		return cast(e, changelog.Int4)
	case isUntyped(e) && e.Op == expr.OpConstant:
		return cast(e, changelog.Int8)
	case isUntyped(e) || class == approximate:
		return cast(e, changelog.Float8)
	case class == textual:
		return call("mysql_double", toText(e))
	case class == temporal && fractionOf(e) == 0:
		digits := "%Y%m%d%H%i%s"
		if e.Type.Kind == changelog.Date {
			digits = "%Y%m%d"
		}
		return cast(call("mysql_date_format", toDatetime(e), expr.Text(digits)), changelog.Int8)
	case class > approximate:
		refuseAs(e, "a number")
	}
	return e
}

func toDouble(e *expr.Expr) *expr.Expr { return cast(unrounded(toNumber(e)), changelog.Float8) }

// toDecimal reads a string exactly.
func toDecimal(e *expr.Expr) *expr.Expr {
	switch {
	case isUntyped(e):
	case classOf(e.Type) == textual:
		e = call("mysql_decimal", toText(e), expr.Bool(false))
	case classOf(e.Type) == approximate: // The native cast keeps only 15 digits.
		e = call("mysql_decimal", call("mysql_text", toDouble(e)), expr.Bool(false))
	default:
		e = unrounded(toNumber(e))
	}
	return cast(e, changelog.Numeric)
}

// toInt rounds a number, and takes the digits at the start of a string.
func toInt(e *expr.Expr) *expr.Expr {
	switch {
	case isUntyped(e):
	case classOf(e.Type) == textual:
		e = call("mysql_integer", toText(e))
	default:
		e = unrounded(toNumber(e))
	}
	return cast(e, changelog.Int8)
}

// toCount is toInt for a length or position.
func toCount(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == changelog.Int4 {
		return e
	}
	return call("mysql_count", toInt(e))
}

func toBool(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == changelog.Bool || isUntyped(e) {
		return cast(e, changelog.Bool)
	}
	return call("<>", unrounded(toNumber(e)), integer(0))
}

func toText(e *expr.Expr) *expr.Expr {
	switch class, kind := classOf(e.Type), e.Type.Kind; {
	case class == integral:
		e = toNumber(e)
	case class == approximate:
		return call("mysql_text", e)
	case kind.IsTimestamp():
		return call("mysql_text", toDatetime(e), integer(fractionOf(e)))
	case class == clock:
		return call("mysql_text", e, integer(fractionOf(e)))
	case class == foreign && kind != changelog.UUID && kind != changelog.JSON && kind != changelog.JSONB:
		refuseAs(e, "text")
	}
	return cast(e, changelog.Text)
}

func toBytes(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == changelog.Bytea || isUntyped(e) {
		return cast(e, changelog.Bytea)
	}
	return call("convert_to", toText(e), expr.Text("UTF8"))
}

// toDatetime returns a timestamp on the session's wall clock, or NULL for text that is none.
func toDatetime(e *expr.Expr) *expr.Expr {
	switch class := classOf(e.Type); {
	case class == temporal || isUntyped(e):
		return cast(e, changelog.Timestamp)
	case class != textual && class != integral:
		refuseAs(e, "a date")
	}
	return call("mysql_datetime", toText(e), expr.Bool(false))
}

func toDate(e *expr.Expr) *expr.Expr {
	if classOf(e.Type) != temporal && !isUntyped(e) {
		e = toDatetime(e)
	}
	return cast(e, changelog.Date)
}

func toTime(e *expr.Expr) *expr.Expr {
	switch class := classOf(e.Type); {
	case class == clock || isUntyped(e):
		return cast(e, changelog.Time)
	case class == temporal:
		return cast(toDatetime(e), changelog.Time)
	case class != textual:
		refuseAs(e, "a time")
	}
	return call("mysql_time", toText(e), expr.Bool(false))
}

// toTemporal returns a date or a timestamp. A literal is whichever it spells.
func toTemporal(e *expr.Expr) *expr.Expr {
	if classOf(e.Type) == temporal {
		return e
	}
	if e.Op != expr.OpConstant || e.IsNull() {
		return toDatetime(e)
	}
	text := strings.TrimSpace(folded(toText(e)).Vector().Text(0))
	_, fraction, _ := strings.Cut(text[strings.LastIndexByte(text, ':')+1:], ".")
	switch {
	case len(text) <= len("YYYYMMDD"), len(text) <= len("YYYY-MM-DD") && !strings.ContainsAny(text, " T"):
		return folded(toDate(e))
	case fraction != "":
		return folded(castTo(toDatetime(e), changelog.Timestamp, maxFraction, 0))
	}
	return folded(castTo(toDatetime(e), changelog.Timestamp, 0, 0))
}

// folded computes an expression of constants.
func folded(e *expr.Expr) *expr.Expr { return expr.Constant(must(expr.Value(e, &expr.Env{})), 0) }

const (
	maxFraction = 6
	// unknown is a scale, or a number of digits after the seconds, that only the values have.
	unknown = -1
)

// fractionOf returns how many digits a time shows after its seconds.
func fractionOf(e *expr.Expr) int {
	switch {
	case e.Type.Kind == changelog.Date:
		return 0
	case e.Type.Modified:
		return int(e.Type.Precision)
	case e.Op == expr.OpCall && e.Name == "date_trunc":
		return 0
	case e.Op == expr.OpCall && (e.Name == "+" || e.Name == "-") && fractionOf(e.Args[0]) > 0:
		return fractionOf(e.Args[0])
	case e.Op == expr.OpCast && classOf(e.Args[0].Type) == temporal:
		return fractionOf(e.Args[0])
	}
	return unknown
}
