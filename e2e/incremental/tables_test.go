package incremental

import (
	"fmt"
	"slices"
	"strings"
)

// kind is a family of types whose values can stand in for each other.
type kind int

const (
	integer kind = iota
	text
	boolean
	numeric
	float
	date
	array
)

var (
	// kinds has each kind as often as it should be chosen.
	kinds     = []kind{integer, integer, integer, integer, integer, text, text, boolean, numeric, float, date, array}
	typeNames = [...]string{"int", "text", "boolean", "numeric", "float8", "date", "bigint[]"}
	// literals are few, so that rows often match. Sums of these floats are exact in any order.
	literals = [...][]string{
		{"1", "2", "0", "3", "1", "2", "4", "-1"},
		{"a", "b", "", "ab", "a", "B", "a text that is longer than the rest"},
		{"true", "false"},
		{"1", "2.5", "1.00", "0", "-0.25", "2", "2.50"},
		{"1", "0.5", "0", "2", "-1.25", "-0", "NaN"},
		{"2024-02-28", "2024-02-29", "2024-03-01", "1969-12-31"},
		{"{1}", "{}", "{1,2}", "{2,NULL}"},
	}
)

// column is a value that an expression can read.
type column struct {
	sql  string
	kind kind
	// hidden says that a subquery cannot read it.
	hidden bool
}

// relation is something that FROM can name.
type relation struct {
	name    string
	columns []column
	// cost is about the logarithm of the most rows that it can have.
	cost int
}

type table struct {
	relation
	definition string
	// key is the number of leading columns that are the primary key.
	key        int
	appendOnly bool
}

func columnsNamed(names string, of ...kind) (columns []column) {
	for i, name := range strings.Fields(names) {
		columns = append(columns, column{sql: name, kind: of[i]})
	}
	return columns
}

const (
	largeCost = 3
	// watermark makes a table without a key append-only. PostgreSQL is not sent it.
	watermark = ", WATERMARK FOR ts AS ts"
)

var (
	smallTables = []table{
		{relation{"keyed", columnsNamed("id k v s n", integer, integer, integer, text, numeric), 1},
			"id int PRIMARY KEY, k int, v bigint, s text, n numeric", 1, false},
		{relation{"bag", columnsNamed("k v s", integer, integer, text), 1},
			"k int, v int, s text", 0, false},
		{relation{"pairs", columnsNamed("k s v b f d", integer, text, integer, boolean, float, date), 1},
			"k smallint, s text, v int, b boolean, f float8, d date, PRIMARY KEY (k, s)", 2, false},
		{relation{"events", columnsNamed("k v s n", integer, integer, text, numeric), 1},
			"k bigint, v int, s text, n numeric(6, 2), ts timestamp DEFAULT '2024-01-01'" + watermark, 0, true},
	}
	largeTable = table{relation{"large", columnsNamed("id k v s", integer, integer, integer, text), largeCost},
		"id int PRIMARY KEY, k int, v int, s text", 1, false}
)

func (t table) create() string { return fmt.Sprintf("CREATE TABLE %s (%s)", t.name, t.definition) }

func names(columns []column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.sql
	}
	return list
}

func commas(list []string) string { return strings.Join(list, ", ") }

func ofKind(columns []column, k kind) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
}

// some returns up to n of the columns, in any order.
func (c *chooser) some(columns []column, n int) (chosen []column) {
	rest := slices.Clone(columns)
	for range min(n, len(rest)) {
		i := c.pick(len(rest))
		chosen = append(chosen, rest[i])
		rest = slices.Delete(rest, i, i+1)
	}
	return chosen
}

func (c *chooser) literal(k kind) string {
	value := oneOf(c, literals[k])
	if k == integer && value[0] != '-' || k == boolean {
		return value
	}
	return fmt.Sprintf("'%s'::%s", value, typeNames[k])
}

func (c *chooser) literalOrNull(k kind) string {
	if c.oneIn(6) {
		return "NULL::" + typeNames[k]
	}
	return c.literal(k)
}

func (c *chooser) createIndex(r relation) string {
	return fmt.Sprintf("CREATE INDEX ON %s (%s)", r.name, commas(names(c.some(r.columns, 1+c.pick(2)))))
}
