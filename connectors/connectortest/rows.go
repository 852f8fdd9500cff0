// Package connectortest is the suite that every connector passes, and helpers
// to spell tables and rows as text in tests.
package connectortest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

var (
	token = regexp.MustCompile(`\w+|\S`)
	kinds = map[string]changelog.Kind{
		"bool": changelog.Bool, "smallint": changelog.Int2, "int": changelog.Int4, "bigint": changelog.Int8,
		"real": changelog.Float4, "double": changelog.Float8, "numeric": changelog.Numeric, "text": changelog.Text,
		"varchar": changelog.Varchar, "char": changelog.Char, "bytea": changelog.Bytea, "date": changelog.Date,
		"time": changelog.Time, "timestamp": changelog.Timestamp, "timestamptz": changelog.TimestampTZ,
		"interval": changelog.Interval, "uuid": changelog.UUID, "json": changelog.JSON, "jsonb": changelog.JSONB,
		"array": changelog.Array, "row": changelog.Row, "map": changelog.Map, "int4range": changelog.Int4Range,
	}
)

// Columns reads a list such as "id int, price numeric(6,2), tags map<text, array<int>>".
func Columns(list string) []changelog.Column {
	tokens := token.FindAllString(list, -1)
	next := func() (text string) {
		if len(tokens) > 0 {
			text, tokens = tokens[0], tokens[1:]
		}
		return text
	}
	number := func() int32 {
		n, _ := strconv.ParseInt(next(), 10, 32)
		return int32(n)
	}
	var columns func(named bool) []changelog.Column
	columns = func(named bool) (list []changelog.Column) {
		for separator := ","; separator == ","; {
			var c changelog.Column
			if named {
				c.Spelling = next()
				c.Name = strings.ToLower(c.Spelling)
			}
			name := next()
			if c.Type.Kind = kinds[name]; c.Type.Kind == changelog.Unknown {
				panic(fmt.Sprintf("unknown type %q", name))
			}
			switch separator = next(); separator {
			case "<":
				c.Type.Fields = columns(c.Type.Kind == changelog.Row)
				separator = next()
			case "(":
				if c.Type.Modified, c.Type.Precision = true, number(); next() == "," {
					c.Type.Scale = number()
					next()
				}
				separator = next()
			}
			list = append(list, c)
		}
		return list
	}
	return columns(true)
}

// Null is how NULL is spelled in the text of a row.
const Null = "NULL"

// Batch makes rows of weight 1 from their values in PostgreSQL's text form.
func Batch(tb testing.TB, columns []changelog.Column, rows ...[]string) *changelog.Batch {
	tb.Helper()
	b := changelog.NewBatch(changelog.TypesOf(columns))
	for _, row := range rows {
		for i, v := range b.Cols {
			if row[i] == Null {
				v.AppendNull()
			} else if err := pgtext.Parser(v.Type, time.UTC)(v, []byte(row[i])); err != nil {
				tb.Fatal(err)
			}
		}
		b.EndRow(1)
	}
	return b
}

// Lines spells each row, as in `+ 1 "a" NULL`.
func Lines(b *changelog.Batch) (lines []string) {
	for i, weight := range b.Weights {
		line := "+"
		if weight < 0 {
			line = "-"
		}
		for _, v := range b.Cols {
			text := Null
			if !v.IsNull(i) {
				if text = string(pgtext.Formatter(v.Type, time.UTC)(nil, v, i)); v.Type.Kind.IsText() {
					text = strconv.Quote(text)
				}
			}
			line += " " + text
		}
		lines = append(lines, line)
	}
	return lines
}

// ErrorLine spells an error with its SQLSTATE and hint.
func ErrorLine(err error) string {
	e := sqlerr.From(err)
	line := fmt.Sprintf("error %s: %s", e.Code, e.Message)
	if e.Hint != "" {
		line += " [" + e.Hint + "]"
	}
	return line
}

// ReportRows gives the pace of a benchmark that has handled so many rows in all.
func ReportRows(b *testing.B, rows int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows), "ns/row")
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}
