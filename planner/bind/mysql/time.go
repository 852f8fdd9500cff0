package mysql

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

var (
	dateUnits = []string{"DAY", "WEEK", "MONTH", "QUARTER", "YEAR"}
	timeUnits = []string{"MICROSECOND", "SECOND", "MINUTE", "HOUR"}
)

func unitOf(e *expr.Expr) string {
	unit := constantText("a unit", e)
	if !slices.Contains(dateUnits, unit) && !slices.Contains(timeUnits, unit) {
		refuse("Use one unit at a time.", "the unit %s", unit)
	}
	return unit
}

// interval is a whole number of units, or any number of seconds.
func interval(count, unit *expr.Expr) *expr.Expr {
	one := "1 " + unitOf(unit)
	if one == "1 QUARTER" {
		one = "3 MONTH"
	}
	if one != "1 SECOND" || isUntyped(count) {
		count = toInt(count)
	}
	return expr.Fold(call("*", toDouble(count), cast(expr.Literal(one), changelog.Interval)), &expr.Env{})
}

// shift keeps to the native operators, in which the planner recognizes a bound on time.
func shift(operator string, time, count, unit *expr.Expr) *expr.Expr {
	if classOf(time.Type) != temporal && time.Op != expr.OpConstant && !isUntyped(time) {
		refuse("CAST it to DATE or DATETIME first.", "adding an interval to a value of type %s", time.Type.Base())
	}
	time = toTemporal(time)
	result := call(operator, time, interval(count, unit))
	if time.Type.Kind == changelog.Date && slices.Contains(dateUnits, unitOf(unit)) {
		return cast(result, changelog.Date)
	}
	return result
}

func precisionOf(args []*expr.Expr) int {
	digits := constantInt("a precision", append(args, integer(0))[0])
	if digits < 0 || digits > maxFraction {
		panic(guard.Abort{Err: sqlerr.New(sqlerr.InvalidParameterValue, "a time can have from 0 to %d digits after the point", maxFraction)})
	}
	return digits
}

// reading cuts the clock's time to a precision.
func reading(now *expr.Expr, args []*expr.Expr) *expr.Expr {
	digits := precisionOf(args)
	if digits == 0 {
		return call("date_trunc", expr.Text("second"), now)
	}
	step := cast(expr.Literal("1"+strings.Repeat("0", maxFraction-digits)+" microseconds"), changelog.Interval)
	return castTo(call("date_bin", step, now, expr.Int(changelog.Timestamp, 0)), changelog.Timestamp, digits, 0)
}

func field(name string, e *expr.Expr) *expr.Expr {
	if slices.Contains(timeUnits, strings.ToUpper(name)) {
		return call("mysql_"+name, toTime(e))
	}
	return call("mysql_"+name, toDate(e))
}

func unixTimestamp(args []*expr.Expr) *expr.Expr {
	time := reading(call("localtimestamp"), nil)
	if len(args) > 0 {
		time = toTemporal(args[0])
	}
	seconds := call("mysql_greatest", call("extract", expr.Text("epoch"), cast(time, changelog.TimestampTZ)), integer(0))
	switch digits := fractionOf(time); digits {
	case 0:
		return cast(seconds, changelog.Int8)
	case unknown:
		return call("trim_scale", seconds)
	default:
		return scaled(seconds, digits)
	}
}

func fromUnixtime(args []*expr.Expr) *expr.Expr {
	time := cast(call("mysql_from_unixtime", toDecimal(args[0])), changelog.Timestamp)
	if len(args) == 2 {
		return call("mysql_date_format", time, toText(args[1]))
	}
	if seconds := toNumber(args[0]); classOf(seconds.Type) <= exact && scaleOf(seconds) != unknown {
		return castTo(time, changelog.Timestamp, min(scaleOf(seconds), maxFraction), 0)
	}
	return castTo(time, changelog.Timestamp, maxFraction, 0)
}

// stringToDate gives a date unless the format has a part of a time.
func stringToDate(text, format *expr.Expr) *expr.Expr {
	layout := constantText("a format of STR_TO_DATE", format)
	has := func(letters string) bool {
		return slices.ContainsFunc(strings.Split(letters, ""), func(letter string) bool { return strings.Contains(layout, "%"+letter) })
	}
	if !has("Yy") || !has("mcbM") || !has("de") || has("aDjUuVvWwXx.#@") {
		refuse("Give the year, the month and the day of the month.", "the format %q of STR_TO_DATE", layout)
	}
	time := call("mysql_str_to_date", toText(text), toText(format))
	switch {
	case has("f"):
		return castTo(time, changelog.Timestamp, maxFraction, 0)
	case has("HkhIlisSTr"):
		return castTo(time, changelog.Timestamp, 0, 0)
	}
	return cast(time, changelog.Date)
}

func init() {
	define("date_add, adddate", 3, 3, func(a []*expr.Expr) *expr.Expr { return shift("+", a[0], a[1], a[2]) })
	define("date_sub, subdate", 3, 3, func(a []*expr.Expr) *expr.Expr { return shift("-", a[0], a[1], a[2]) })
	define("timestampadd", 3, 3, func(a []*expr.Expr) *expr.Expr { return shift("+", a[2], a[1], a[0]) })
	binary("interval of", interval)
	alias("datediff", "-", 0, toDate, toDate)
	alias("timestampdiff", "mysql_timestampdiff", 0, func(unit *expr.Expr) *expr.Expr { return expr.Text(unitOf(unit)) }, toDatetime, toDatetime)

	now := func(args []*expr.Expr) *expr.Expr { return reading(call("localtimestamp"), args) }
	utc := func(args []*expr.Expr) *expr.Expr {
		return reading(call("timezone", expr.Text("UTC"), call("now")), args)
	}
	define("now, current_timestamp, localtime, localtimestamp", 0, 1, now)
	define("curtime, current_time", 0, 1, func(args []*expr.Expr) *expr.Expr { return toTime(now(args)) })
	alias("curdate, current_date", "current_date", 0)
	define("utc_timestamp", 0, 1, utc)
	define("utc_date", 0, 0, func(args []*expr.Expr) *expr.Expr { return toDate(utc(args)) })
	define("unix_timestamp", 0, 1, unixTimestamp)
	define("from_unixtime", 1, 2, fromUnixtime)

	for name := range strings.FieldsSeq("year quarter month day dayofweek weekday dayofyear to_days last_day hour minute second microsecond") {
		unary(name, func(e *expr.Expr) *expr.Expr { return field(name, e) })
	}
	unary("dayofmonth", func(e *expr.Expr) *expr.Expr { return field("day", e) })
	binary("extract", func(unit, e *expr.Expr) *expr.Expr {
		if constantText("a unit", unit) == "YEAR_MONTH" {
			return cast(call("mysql_date_format", toDatetime(e), expr.Text("%Y%m")), changelog.Int4)
		}
		return field(strings.ToLower(unitOf(unit)), e)
	})
	alias("week", "mysql_week", 1, toDate, toCount)
	alias("yearweek", "mysql_yearweek", 1, toDate, toCount)
	unary("weekofyear", func(e *expr.Expr) *expr.Expr { return call("mysql_week", toDate(e), integer(3)) })
	for name, format := range map[string]string{"dayname": "%W", "monthname": "%M"} {
		unary(name, func(e *expr.Expr) *expr.Expr { return call("mysql_date_format", toDatetime(e), expr.Text(format)) })
	}
	alias("date_format", "mysql_date_format", 0, toDatetime, toText)
	binary("str_to_date", stringToDate)

	unary("date, cast as date", toDate)
	unary("time", toTime)
	unary("timestamp", toDatetime)
	binary("cast as datetime", func(e, digits *expr.Expr) *expr.Expr {
		return castTo(toDatetime(e), changelog.Timestamp, constantInt("a precision", digits), 0)
	})
	binary("cast as time", func(e, digits *expr.Expr) *expr.Expr {
		return castTo(toTime(e), changelog.Time, constantInt("a precision", digits), 0)
	})
	unary("date literal", func(e *expr.Expr) *expr.Expr { return toDate(comparedDate(e)) })
	unary("timestamp literal", func(e *expr.Expr) *expr.Expr { return toDatetime(comparedDate(e)) })
	unary("time literal", func(e *expr.Expr) *expr.Expr { return folded(call("mysql_time", toText(e), expr.Bool(true))) })
}
