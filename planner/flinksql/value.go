package flinksql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

const (
	// maxDigits is the precision of Flink's widest DECIMAL.
	maxDigits     = 38
	declareDigits = "Make it a numeric(p, s) of at most 38 digits."
)

// value is an expression in Flink's SQL.
type value struct {
	sql  string
	kind changelog.Kind
	// precision and scale bound a number's digits. A timestamp has the former.
	precision, scale int
	// loose marks a numeric that no DECIMAL can hold. It travels as PostgreSQL's text for it.
	loose bool
	// bounded says of a loose one that precision still bounds its digits before the point.
	bounded bool
	// padded marks a numeric that may end in more zeros than it does here.
	padded bool
	// total marks a sum, whose type has room for the sum of many such.
	total bool
	// clock marks a column that Flink takes for a time attribute.
	clock bool
	// processing says that the clock is that of the machine.
	processing bool
	// bound marks the start or end of a window, for as long as Flink knows it as such.
	bound bool
	// start is, for such an end, the column of the start that follows from it.
	start logical.ID
	// framed marks the result of a window function.
	framed bool
	// earlier is the microseconds by which a constant interval has moved a time back.
	earlier int64
	fields  []changelog.Column
}

// kindNames has Flink's name for each kind that it can hold. A real is computed as a double.
var kindNames = map[changelog.Kind]string{
	changelog.Bool: "BOOLEAN", changelog.Int2: "SMALLINT", changelog.Int4: "INT", changelog.Int8: "BIGINT",
	changelog.Float4: "DOUBLE", changelog.Float8: "DOUBLE", changelog.Numeric: "DECIMAL",
	changelog.Unknown: "STRING", changelog.Text: "STRING", changelog.Varchar: "STRING",
	changelog.Date: "DATE", changelog.Timestamp: "TIMESTAMP", changelog.TimestampTZ: "TIMESTAMP_LTZ", changelog.Row: "ROW",
}

// scope has the value of each column.
type scope map[logical.ID]value

var integerDigits = map[changelog.Kind]int{changelog.Int2: 5, changelog.Int4: 10, changelog.Int8: 19}

// typed returns a value that can be any of a type.
func typed(sql string, t changelog.Type) value {
	v := value{sql: sql, kind: t.Kind, precision: int(t.Precision), scale: int(t.Scale), fields: t.Fields}
	switch {
	case kindNames[t.Kind] == "":
		refuse(runLocally, "the type %s", t.Kind)
	case t.Kind.IsInteger():
		v.precision = integerDigits[t.Kind]
	case t.Kind == changelog.Numeric:
		v.loose = !t.Modified || v.precision > maxDigits || v.scale < 0 || v.scale > v.precision
	case t.Kind.IsTimestamp() && !t.Modified:
		v.precision = 6
	}
	return v
}

// stored returns the value of a column of a table, or of a field of one.
func stored(sql string, t changelog.Type) value {
	v := typed(sql, t)
	if v.storedType() != v.flinkType() {
		v.sql = v.cast(sql)
	}
	return v
}

// storedType returns the type of a column that is read, with the length that the runner's format checks.
func storedType(t changelog.Type) string {
	if t.Kind == changelog.Varchar && t.Modified {
		return fmt.Sprintf("VARCHAR(%d)", t.Precision)
	}
	return typed("", t).storedType()
}

// storedType returns the type that v has in a table.
func (v value) storedType() string {
	switch {
	case v.loose:
		return "VARCHAR(2000000000)" // By this length the runner's format knows a numeric.
	case v.kind == changelog.Float4:
		return "FLOAT"
	}
	return v.flinkType()
}

// decimal returns a numeric with so many digits before and after the point.
func decimal(whole, scale int) value {
	return value{kind: changelog.Numeric, precision: max(whole+scale, 1), scale: scale, loose: whole+scale > maxDigits}
}

func (v value) whole() int { return v.precision - v.scale }

func (v value) flinkType() string {
	switch {
	case v.loose:
		return "STRING"
	case v.kind == changelog.Numeric:
		return fmt.Sprintf("DECIMAL(%d, %d)", v.precision, v.scale)
	case v.kind.IsTimestamp():
		return fmt.Sprintf("%s(%d)", kindNames[v.kind], v.precision)
	case v.kind == changelog.Row:
		fields := make([]string, len(v.fields))
		for i, f := range v.fields {
			fields[i] = identifier(f.Label()) + " " + storedType(f.Type)
		}
		return "ROW<" + commas(fields) + ">"
	}
	return kindNames[v.kind]
}

// cast returns an expression as v's type.
func (v value) cast(sql string) string { return "CAST(" + sql + " AS " + v.flinkType() + ")" }

// as returns another expression of v's type.
func (v value) as(format string, args ...any) value {
	v.sql, v.clock, v.bound, v.start, v.earlier = fmt.Sprintf(format, args...), false, false, 0, 0
	return v
}

func (v value) text() string { return "CAST(" + v.sql + " AS STRING)" }

// anyNumeric is a numeric of any size.
var anyNumeric = value{kind: changelog.Numeric, loose: true}

// comparable returns what Flink is to compare, order or group by in place of a value.
func (v value) comparable() string {
	switch {
	case v.loose:
		return "pg_numeric_key(" + v.sql + ")"
	case v.kind.IsFloat():
		return "pg_float_key(" + v.sql + ")"
	case v.kind == changelog.Row:
		refuse("Use its fields.", "comparing, grouping or ordering by a row")
	}
	return v.sql
}

// common returns a type that holds all of some values of one kind.
func common(values []value) value {
	all := values[max(slices.IndexFunc(values, func(v value) bool { return v.sql != nullNumeric }), 0)].as("")
	for _, v := range values {
		switch {
		case all.kind != changelog.Numeric:
			all.kind, all.precision = max(all.kind, v.kind), max(all.precision, v.precision) // The wider kind is the greater.
		case v.sql == nullNumeric:
		case all.loose || v.loose:
			padded := all.padded || v.padded
			all = anyNumeric
			all.padded = padded
		default:
			padded := all.padded || v.padded || all.scale != v.scale
			all = decimal(max(all.whole(), v.whole()), max(all.scale, v.scale))
			all.padded = padded
		}
	}
	return all
}

// nullNumeric is the constant, which has no digits that a result must make room for.
const nullNumeric = "CAST(NULL AS DECIMAL(1, 0))"

func (g *generator) vector(e *expr.Expr) *changelog.Vector {
	return must(expr.Value(e, &expr.Env{Zone: g.zone}))
}

// fixed returns an argument that must be a constant other than NULL.
func (g *generator) fixed(e *expr.Expr, what string) *changelog.Vector {
	if e.Op != expr.OpConstant || e.IsNull() {
		refuse(runLocally, "%s that is not a constant", what)
	}
	return g.vector(e)
}

func (g *generator) constant(e *expr.Expr) value {
	v := typed("", e.Type)
	if e.IsNull() {
		if v.loose {
			v = decimal(1, 0)
		}
		return v.as("%s", v.cast("NULL"))
	}
	vector := g.vector(e)
	text := string(pgtext.Formatter(e.Type, time.UTC)(nil, vector, 0))
	switch kind := e.Type.Kind; {
	case kind == changelog.Bool:
		return v.as("%s", strings.ToUpper(fmt.Sprint(vector.IsTrue(0))))
	case kind == changelog.Unknown, kind.IsText():
		return v.as("%s", v.cast(quote(text)))
	case kind.IsFloat():
		return v.as("pg_parse_float(%s, '%s')", quote(text), kind)
	case kind == changelog.Row, strings.ContainsAny(text, "nNB"): // Infinity, NaN or BC.
		refuse(runLocally, "the %s constant %s", kind, text)
	case kind == changelog.Date, kind == changelog.Timestamp:
		return v.as("%s %s", kindNames[kind], quote(text))
	case kind == changelog.TimestampTZ:
		return v.as("pg_instant(TIMESTAMP %s, 'Z')", quote(strings.TrimSuffix(text, "+00")))
	case kind == changelog.Numeric:
		whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
		if v = decimal(len(whole), len(fraction)); v.loose {
			text = quote(text)
		}
	}
	return v.as("%s", v.cast(text))
}

// maxInterval is beyond what a constant of Flink's can be.
const maxInterval = 1000 * 24 * time.Hour

// interval spells a length of time that is not negative.
func interval(micros int64) string {
	const day = 24 * time.Hour
	if micros%1000 != 0 || micros >= maxInterval.Microseconds() {
		refuse(runLocally, "an interval that is finer than milliseconds, or of 1000 days or more,")
	}
	length := time.Duration(micros) * time.Microsecond
	return fmt.Sprintf("INTERVAL '%d %s' DAY(3) TO SECOND(3)", length/day, time.Time{}.Add(length%day).Format("15:04:05.000"))
}
