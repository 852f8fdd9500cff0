package datagen

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"streamsql/connectors/connectortest"
)

// newTable returns a table whose clock moves by step each time that it is read.
func newTable(columns string, step time.Duration, options string) connectortest.Table {
	now := time.Date(2024, 3, 15, 10, 0, 0, 0, time.UTC)
	return connectortest.NewTable(Connector{Now: func() time.Time {
		now = now.Add(step)
		return now
	}}, columns, strings.Fields(strings.ReplaceAll(options, "=", " "))...)
}

func TestResume(t *testing.T) {
	connectortest.TestSource(t, newTable("n bigint, s text, a array<double>", time.Second, "number-of-rows=5000 fields.s.length=4"))
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ column, options, want string }{
		{"n int", "fields.n.min=-1 fields.N.max=1", `-1|0|1`},
		{"n smallint", "fields.n.null-rate=1", `NULL`},
		{"d numeric(5,2)", "fields.d.min=1 fields.d.max=1.99", `1\.\d\d`},
		{"f real", "fields.f.min=2 fields.f.max=2.5", `2(\.[0-5]\d*)?`},
		{"s varchar(5)", "fields.s.var-len=true", `"[0-9a-f]{1,5}"`},
		{"s text", "fields.s.kind=sequence fields.s.start=100 fields.s.end=999", `"1\d\d"`},
		{"b bytea", "fields.b.length=2", `\\x[0-9a-f]{4}`},
		{"u uuid", "", `.{8}-.{4}-4.{3}-[89ab].{3}-.{12}`},
		{"ts timestamp(0)", "fields.ts.max-past=1min", `2024-03-15 (09:59|10:00):\d\d`},
		{"r row<ok bool, day date>", "", `\([tf],2024-03-15\)`},
		{"m map<int, text>", "fields.m.key.min=7 fields.m.key.max=7 fields.m.value.length=1", `\{7=.\}`},
		{"n int", "fields.m.min=1", `error 42703: option "fields.m.min" names no column.*`},
		{"n int", "fields.n.length=1", `error 22023: option "fields.n.length" does not apply.*`},
		{"n int", "fields.n.min=2 fields.n.max=1", `error 22023: .* greater than the maximum`},
		{"n smallint", "fields.n.kind=sequence fields.n.start=1 fields.n.end=99999", `error 22023: .* out of range.*`},
		{"a array<text>", "fields.a.length=1000000", `error 54000: .*`},
		{"r int4range", "", `error 0A000: .*`},
	} {
		lines := newTable(c.column, time.Second, c.options+" number-of-rows=100").Read(t.Context())
		for _, line := range lines {
			if !regexp.MustCompile(`^(\+ )?(` + c.want + `)$`).MatchString(line) {
				t.Fatalf("%s with %s: got %s", c.column, c.options, line)
			}
		}
		if len(lines) != 100 && !strings.HasPrefix(c.want, "error") {
			t.Errorf("%s: got %d rows", c.column, len(lines))
		}
	}
}

func TestSequenceEndsTheRows(t *testing.T) {
	table := newTable("n int", time.Second, "fields.n.kind=sequence fields.n.start=-1 fields.n.end=1")
	if traits, err := table.Connector.Describe(table.Table); err != nil || !traits.Bounded {
		t.Errorf("got %+v, %v", traits, err)
	}
	connectortest.Equal(t, table.Read(t.Context()), "+ -1", "+ 0", "+ 1")
	table = newTable("a array<smallint>", time.Second, "fields.a.element.kind=sequence fields.a.element.start=32761 fields.a.element.end=32767")
	connectortest.Equal(t, table.Read(t.Context()), "+ {32761,32762,32763}", "+ {32764,32765,32766}")
}

func TestRate(t *testing.T) {
	table := newTable("n int", time.Millisecond, "rows-per-second=50")
	source, err := table.Source(t.Context(), false)
	connectortest.Check(t, err)
	r, err := source.Open(t.Context(), "0", nil)
	connectortest.Check(t, err)
	rows := 0
	for range 1000 {
		pieces, err := table.Drain(t.Context(), r)
		connectortest.Check(t, err)
		rows += len(connectortest.Join(pieces))
	}
	if rows < 50 || rows > 54 {
		t.Errorf("got %d rows in about a second", rows)
	}
}
