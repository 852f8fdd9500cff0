package flinksql

import (
	"fmt"

	"streamsql/changelog"
)

// convert is a cast. An explicit one cuts text that is too long.
func (g *generator) convert(v value, to changelog.Type, explicit bool) value {
	result, sql := typed("", to), ""
	if v.kind == changelog.Unknown {
		v.kind = changelog.Text
	}
	switch {
	case to.Alias != changelog.NoAlias, to.Kind == changelog.Interval && to.Modified:
	case to.Kind.IsText():
		if sql = asText(v, zoneName(g.zone)); to.Modified {
			sql = fmt.Sprintf("pg_varchar(%s, %d, %t)", sql, to.Precision, explicit)
		}
		return result.as("%s", sql)
	case to.Kind == changelog.Numeric:
		return asNumeric(v, to)
	case to.Kind.IsInteger():
		sql = asInteger(v, to.Kind)
	case to.Kind.IsFloat():
		sql = asFloat(v, to.Kind)
	case to.Kind.IsTimestamp(), to.Kind == changelog.Date:
		return g.asTime(v, to)
	case to.Kind == changelog.Bool && v.kind.IsText():
		sql = "pg_parse_boolean(" + v.sql + ")"
	case to.Kind == changelog.Bool && v.kind.IsInteger():
		sql = v.sql + " <> 0"
	case to.Kind == v.kind && result.flinkType() == v.flinkType():
		return v
	}
	if sql == "" {
		refuseCast(v, to)
	}
	return result.as("%s", result.cast(sql))
}

func refuseCast(v value, to changelog.Type) { refuse(runLocally, "the cast from %s to %s", v.kind, to) }

func asText(v value, zone string) string {
	switch {
	case v.kind.IsText(), v.kind == changelog.Unknown:
		return v.sql
	case v.padded:
		refuse("Cast it to numeric(p, s) first.", "the text of a numeric whose scale varies from row to row")
	case v.exact(), v.kind == changelog.Date:
		return v.text()
	case v.kind == changelog.Bool:
		return "LOWER(" + v.text() + ")"
	case v.kind.IsFloat():
		return fmt.Sprintf("pg_float_text(%s, '%s')", v.sql, v.kind)
	case v.kind == changelog.Timestamp:
		return "pg_timestamp_text(" + v.sql + ")"
	case v.kind == changelog.TimestampTZ && zone == utc:
		return "(pg_timestamp_text(" + wallClock(v, utc) + ") || '+00')"
	}
	refuseCast(v, changelog.Text.Type())
	return ""
}

// printed is the text that a client is shown, which differs from the cast's for a boolean.
func printed(v value, zone string) string {
	if v.kind == changelog.Bool {
		return "pg_left(" + asText(v, zone) + ", 1)"
	}
	return asText(v, zone)
}

func asNumeric(v value, to changelog.Type) value {
	switch {
	case v.kind.IsInteger():
		whole := decimal(v.precision, 0)
		v = whole.as("%s", whole.cast(v.sql))
	case v.kind.IsFloat():
		v = anyNumeric.as("pg_float_numeric(%s, '%s')", v.sql, v.kind)
	case v.kind.IsText():
		v = anyNumeric.as("pg_parse_numeric(%s)", v.sql)
	case v.kind != changelog.Numeric:
		refuseCast(v, to)
	}
	result := typed("", to)
	switch {
	case !to.Modified:
		return v
	case v.loose || result.loose || v.whole() > result.whole() || v.scale > result.scale:
		v.sql = fmt.Sprintf("pg_fit(%s, %d, %d)", v.text(), result.precision, result.scale)
	}
	return result.as("%s", result.cast(v.sql))
}

func asInteger(v value, to changelog.Kind) string {
	switch {
	case v.kind == changelog.Bool, v.kind.IsInteger() && v.kind <= to:
		return v.sql
	case v.kind.IsInteger():
		return fmt.Sprintf("pg_range(%s, '%s')", v.sql, to)
	case v.kind == changelog.Numeric:
		v.sql = fmt.Sprintf("pg_round('round', %s, 0)", v.text())
	case v.kind.IsFloat():
		v.sql = fmt.Sprintf("pg_exact(pg_math('round', %s))", v.sql)
	case !v.kind.IsText():
		return ""
	}
	return fmt.Sprintf("pg_parse(%s, '%s')", v.sql, to)
}

func asFloat(v value, to changelog.Kind) string {
	switch {
	case v.kind.IsFloat() && v.kind <= to, v.kind.IsInteger() && to == changelog.Float8:
		return v.sql
	case v.kind.IsFloat():
		return fmt.Sprintf("pg_float('*', %s, 1e0, '%s')", v.sql, to)
	case v.exact(), v.kind.IsText():
		return fmt.Sprintf("pg_parse_float(%s, '%s')", v.text(), to)
	}
	return ""
}

func (g *generator) asTime(v value, to changelog.Type) value {
	result, zone := typed("", to), zoneName(g.zone)
	if v.kind == to.Kind && v.precision <= result.precision {
		return v
	}
	// Wall is a TIMESTAMP, in UTC if the result is an instant.
	var wall string
	switch zoned := to.Kind == changelog.TimestampTZ; {
	case v.kind.IsText() && zoned:
		wall, v.precision = fmt.Sprintf("pg_parse_timestamp(%s, %s)", v.sql, zone), 6
	case v.kind.IsText():
		wall, v.precision = fmt.Sprintf("pg_parse_timestamp(%s, '')", v.sql), 6
	case !v.dated():
		refuseCast(v, to)
	case !zoned:
		wall = wallClock(v, zone)
	case v.kind == changelog.TimestampTZ:
		wall = wallClock(v, utc)
	default:
		wall = fmt.Sprintf("pg_local(pg_instant(%s, %s), %s)", wallClock(v, zone), zone, utc)
	}
	if to.Kind == changelog.Date {
		return result.as("pg_date(%s)", wall)
	}
	if v.precision > result.precision {
		wall = fmt.Sprintf("pg_precision(%s, %d)", wall, result.precision)
	}
	result.precision = min(result.precision, v.precision)
	return result.fromWallClock(wall, utc)
}
