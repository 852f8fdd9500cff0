package flinksql

import (
	"fmt"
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
	// total marks a sum, whose type has room for the sum of many such.
	total bool
	// clock marks a column that Flink takes for a time attribute.
	clock bool
}

// scope has the value of each column.
type scope map[logical.ID]value

var integerDigits = map[changelog.Kind]int{changelog.Int2: 5, changelog.Int4: 10, changelog.Int8: 19}

// typed returns a value that can be any of a type.
func typed(sql string, t changelog.Type) value {
	v := value{sql: sql, kind: t.Kind, precision: int(t.Precision), scale: int(t.Scale)}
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
	}
	return kindNames[v.kind]
}

// cast returns an expression as v's type.
func (v value) cast(sql string) string { return "CAST(" + sql + " AS " + v.flinkType() + ")" }

// as returns another expression of v's type.
func (v value) as(format string, args ...any) value {
	v.sql, v.clock = fmt.Sprintf(format, args...), false
	return v
}

func (v value) text() string { return "CAST(" + v.sql + " AS STRING)" }

// comparable returns a value that Flink is to compare, order or group by.
func (v value) comparable() string {
	switch {
	case v.loose:
		refuse(declareDigits, "grouping, ordering or matching by a numeric of any size")
	case v.kind.IsFloat():
		refuse("Flink orders NaN and -0 otherwise. Use numeric(p, s).", "comparing, grouping or ordering by %s", v.kind)
	}
	return v.sql
}

// common returns a type that holds all of some values of one kind.
func common(values []value) value {
	all := values[0].as("")
	for _, v := range values[1:] {
		if loose := all.loose || v.loose; all.kind == changelog.Numeric {
			all = decimal(max(all.whole(), v.whole()), max(all.scale, v.scale))
			all.loose = all.loose || loose
		} else {
			all.precision = max(all.precision, v.precision)
		}
	}
	return all
}

func (g *generator) vector(e *expr.Expr) *changelog.Vector {
	vector, err := expr.Value(e, &expr.Env{Zone: g.zone})
	if err != nil {
		panic(refusal{err})
	}
	return vector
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
	case kind == changelog.TimestampTZ, strings.ContainsAny(text, "nNB"): // Infinity, NaN or BC.
		refuse(runLocally, "the %s constant %s", kind, text)
	case kind == changelog.Date, kind == changelog.Timestamp:
		return v.as("%s %s", kindNames[kind], quote(text))
	case kind.IsFloat():
		text = quote(text)
	case kind == changelog.Numeric:
		whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
		if v = decimal(len(whole), len(fraction)); v.loose {
			text = quote(text)
		}
	}
	return v.as("%s", v.cast(text))
}

// interval spells a length of time that is not negative.
func interval(micros int64) string {
	const day = 24 * time.Hour
	if micros%1000 != 0 || micros >= (1000*day).Microseconds() {
		refuse(runLocally, "an interval that is finer than milliseconds, or of 1000 days or more,")
	}
	length := time.Duration(micros) * time.Microsecond
	return fmt.Sprintf("INTERVAL '%d %s' DAY(3) TO SECOND(3)", length/day, time.Time{}.Add(length%day).Format("15:04:05.000"))
}
