package flinksql

import (
	"fmt"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
)

const utc = "'UTC'"

// zoneName returns the literal of a zone that Java knows by the same name.
func zoneName(zone *time.Location) string {
	if name := zone.String(); quote(name) != utc && !strings.Contains(name, "/") {
		refuse("Use 'UTC', or a name such as 'Europe/Paris'.", "the time zone %s", name)
	}
	return quote(zone.String())
}

func (v value) dated() bool { return v.kind.IsTimestamp() || v.kind == changelog.Date }

// wallClock returns a date or timestamp as a TIMESTAMP, which for an instant is in some zone.
func wallClock(v value, zone string) string {
	switch v.kind {
	case changelog.Date:
		return "pg_midnight(" + v.sql + ")"
	case changelog.TimestampTZ:
		return "pg_local(" + v.sql + ", " + zone + ")"
	}
	return v.sql
}

// fromWallClock is the inverse of wallClock, to v's type.
func (v value) fromWallClock(wall, zone string) value {
	switch v.kind {
	case changelog.Date:
		return v.as("pg_date(%s)", wall)
	case changelog.TimestampTZ:
		wall = "pg_instant(" + wall + ", " + zone + ")"
	}
	return v.as("%s", v.cast(wall))
}

// unitNames has the units that the runner's pg_field or pg_truncate knows.
var unitNames = map[datetime.Unit]string{
	datetime.UnitYear: "year", datetime.UnitQuarter: "quarter", datetime.UnitMonth: "month", datetime.UnitWeek: "week",
	datetime.UnitDay: "day", datetime.UnitHour: "hour", datetime.UnitMinute: "minute", datetime.UnitSecond: "second",
	datetime.UnitEpoch: "epoch", datetime.UnitDayOfWeek: "dow", datetime.UnitISODayOfWeek: "isodow",
	datetime.UnitDayOfYear: "doy", datetime.UnitISOYear: "isoyear",
}

// fieldFunctions has the integer that each function of a date or timestamp makes of its wall clock.
var fieldFunctions = map[string]string{
	"year": "pg_field('year', %s)", "quarter": "pg_field('quarter', %s)", "month": "pg_field('month', %s)", "week": "pg_field('week', %s)",
	"day": "pg_field('day', %s)", "dayofmonth": "pg_field('day', %s)", "dayofyear": "pg_field('doy', %s)", "dayofweek": "(pg_field('dow', %s) + 1)",
	"hour": "pg_field('hour', %s)", "minute": "pg_field('minute', %s)", "second": "(pg_field('second', %s) / 1000000)",
}

func (g *generator) unit(e *expr.Expr, function string, length bool) datetime.Unit {
	name := g.fixed(e, "a unit").Text(0)
	unit := datetime.UnitNamed(name)
	if unitNames[unit] == "" || length && !unit.IsLength() {
		refuse(runLocally, "the unit %q in %s", name, function)
	}
	return unit
}

// calendar returns a call on dates and timestamps, if it is one that is known. It spells the arguments
// itself, since an interval is no value on the cluster.
func (g *generator) calendar(e *expr.Expr, in scope) (_ value, known bool) {
	arg := func(i int) value { return g.expr(e.Args[i], in) }
	zone := zoneName(g.zone)
	switch name, takes := e.Name, strings.NewReplacer("timestamptz", "T", "timestamp", "T").Replace(parameters(e)); name + takes {
	case "+(T, interval)", "-(T, interval)", "+(date, interval)", "-(date, interval)":
		return g.shift(name, g.convert(arg(0), e.Type, false), e.Args[1]), true
	case "+(interval, T)":
		return g.shift(name, arg(1), e.Args[0]), true
	case "extract(text, T)", "extract(text, date)":
		return g.extract(g.unit(e.Args[0], name, false), arg(1)), true
	case "extract(text, interval)":
		if span := e.Args[1]; g.unit(e.Args[0], name, false) == datetime.UnitEpoch && span.Name == "-" && len(span.Args) == 2 && span.Args[1].Type.Kind.IsTimestamp() {
			return numeric("-", g.extract(datetime.UnitEpoch, g.expr(span.Args[0], in)), g.extract(datetime.UnitEpoch, g.expr(span.Args[1], in))), true
		}
	case "date_part(text, T)":
		if unit := g.unit(e.Args[0], name, false); unit != datetime.UnitSecond {
			return g.convert(g.extract(unit, arg(1)), e.Type, false), true
		}
	case "date_trunc(text, T)":
		return truncate(g.unit(e.Args[0], name, true), arg(1), zone), true
	case "floor(T, text)":
		return truncate(g.unit(e.Args[1], name, true), arg(0), zone), true
	case "date_bin(interval, T, T)":
		if stride := g.fixed(e.Args[0], "an interval").Interval(0); stride.Months == 0 && stride.Days >= 0 && stride.Days < 1e6 && stride.Micros >= 0 {
			micros := stride.Micros + int64(stride.Days)*datetime.Day
			return typed("", e.Type).fromWallClock(fmt.Sprintf("pg_bin(%d, %s, %s)", micros, wallClock(arg(1), utc), wallClock(arg(2), utc)), utc), true
		}
	case "timezone(text, T)":
		there, err := datetime.LookupZone(g.fixed(e.Args[0], "a time zone").Text(0))
		if err != nil {
			panic(refusal{err})
		}
		return typed("", e.Type).fromWallClock(wallClock(arg(1), zoneName(there)), zoneName(there)), true
	case "timestampadd(text, int, T)":
		unit := g.unit(e.Args[0], name, true)
		times := func(n int64) string { return fmt.Sprintf("pg_integer('*', %s, %d, 'bigint')", arg(1).sql, n) }
		if unit < datetime.UnitDay {
			return movedByMicros(arg(2), times(unit.Micros())), true
		}
		return movedByDays(arg(2), times(unit.Months()), times(unit.Micros()/datetime.Day), zone), true
	case "timestampdiff(text, T, T)":
		unit := g.unit(e.Args[0], name, true)
		if unit < datetime.UnitDay {
			zone = utc
		}
		if result := typed("", e.Type); unit.Months() == 0 {
			return result.as("%s", result.cast(fmt.Sprintf("pg_between(%s, %s, %d)", wallClock(arg(1), zone), wallClock(arg(2), zone), unit.Micros()))), true
		}
	case "to_timestamp_ltz(int, int)":
		if digits := g.fixed(e.Args[1], "a precision").Words[0]; digits == 0 || digits == 3 {
			return value{kind: changelog.TimestampTZ, precision: 3}.fromWallClock(fmt.Sprintf("pg_epoch(%s, %d)", arg(0).text(), digits), utc), true
		}
	default:
		if template := fieldFunctions[name]; template != "" && (takes == "(T)" || takes == "(date)") {
			return bigint.as(template, wallClock(arg(0), zone)), true
		}
	}
	return value{}, false
}

func truncate(unit datetime.Unit, t value, zone string) value {
	if t.precision = 3; t.kind == changelog.TimestampTZ {
		return t.as("%s", t.cast(fmt.Sprintf("pg_truncate_instant('%s', %s, %s)", unitNames[unit], t.sql, zone)))
	}
	return t.as("%s", t.cast(fmt.Sprintf("pg_truncate('%s', %s)", unitNames[unit], t.sql)))
}

func (g *generator) extract(unit datetime.Unit, t value) value {
	zone, result := zoneName(g.zone), decimal(4, 0)
	if t.kind == changelog.Date && (unit < datetime.UnitDay || unit == datetime.UnitEpoch) {
		refuse("Cast it to timestamp.", "the field %s of a date", unitNames[unit])
	} else if unit == datetime.UnitEpoch {
		zone = utc
	}
	sql := fmt.Sprintf("pg_field('%s', %s)", unitNames[unit], wallClock(t, zone))
	if unit == datetime.UnitSecond || unit == datetime.UnitEpoch {
		result, sql = decimal(12, 6), "pg_numeric('*', CAST("+sql+" AS STRING), '0.000001')"
	}
	return result.as("%s", result.cast(sql))
}

// movedByDays adds months and days to the wall clock in a zone.
func movedByDays(t value, months, days, zone string) value {
	if t.precision = 6; t.kind == changelog.TimestampTZ {
		return t.as("pg_shift_instant(%s, %s, %s, %s)", t.sql, months, days, zone)
	}
	return t.as("pg_shift(%s, %s, %s, 0)", t.sql, months, days)
}

func movedByMicros(t value, micros string) value {
	t.precision = 6
	return t.fromWallClock(fmt.Sprintf("pg_shift(%s, 0, 0, %s)", wallClock(t, utc), micros), utc)
}

// shift moves a timestamp by a constant interval. It uses Flink's operator if it can, by which Flink knows an interval join.
func (g *generator) shift(operator string, from value, by *expr.Expr) value {
	length, zone := g.fixed(by, "an interval").Interval(0), zoneName(g.zone)
	months, days, micros := int64(length.Months), int64(length.Days), length.Micros
	if operator == "-" {
		months, days, micros = -months, -days, -micros
	}
	if months != 0 || days != 0 && from.kind == changelog.TimestampTZ && zone != utc || max(days, -days) >= 1000 {
		from, days = movedByDays(from, fmt.Sprint(months), fmt.Sprint(days), zone), 0
	}
	if length.IsInfinite() {
		refuse(runLocally, "an infinite interval")
	}
	micros += days * datetime.Day
	size := max(micros, -micros)
	if size%1000 != 0 || size >= maxInterval.Microseconds() {
		return movedByMicros(from, fmt.Sprint(micros))
	}
	if from.precision < 3 {
		from.precision = 3
		from.sql = from.cast(from.sql)
	}
	result := from.as("(%s %s %s)", from.sql, map[bool]string{false: "+", true: "-"}[micros < 0], interval(size))
	if from.clock {
		result.earlier = -micros
	}
	return result
}
