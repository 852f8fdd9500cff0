package flink

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"streamsql/connectors/connectortest"
)

// edges has the values of each column, besides NULL, with | between them.
var edges = []struct{ column, values string }{
	{"i INT", "0|1|-1|7|-7|2147483647|-2147483648|65|128512"},
	{"j INT", "0|1|-1|2|-2|3|5|-5|33"},
	{"s SMALLINT", "0|-1|32767|-32768|12"},
	{"b BIGINT", "0|-3|9007199254740993|9223372036854775807|-9223372036854775808|1709287200123"},
	{"n NUMERIC(12, 3)", "0|0.5|-0.5|1.5|2.5|-2.345|0.005|999999999.999|10|0.0005"},
	{"u NUMERIC", "0|0.00|1.10|1.1|-1.1|-1.15|-10|1e-20|123456789012345678901234567890123456789012.5|-0.5|100"},
	{"f FLOAT8", "0|-0|0.5|1.5|-2.5|0.1|2e22|1e-5|123456789012345.678|1e15|1e100|NaN|Infinity|-Infinity"},
	{"r REAL", "0|0.1|-2.5|16777217|1e6|1e-7|123456.7|NaN"},
	{"t TEXT", "|a|abc| a b |ßÉ😀z|😀|\uffee|a%b_c|A,b,,c|x\ny|it's \"q\"\\|İǆ 1a"},
	{"p TEXT", `|a|b|,|%|_%c|😀|_|a\%%|%😀_| a|É`},
	{"digits TEXT", "0| 12 |-7|+3|1"},
	{"d DATE", "2024-02-29|1969-12-31|2021-01-03|2024-12-30|1500-01-31"},
	{"ts TIMESTAMP", "2024-01-31 23:59:59.999999|1969-12-31 23:59:59.5|2024-03-10 02:30:00|2024-11-03 01:30:00.0005|2000-01-01 00:00:00|2024-05-05 10:00:00.12"},
	{"tz TIMESTAMPTZ", "2024-03-09 07:30:00Z|2024-02-10 07:30:00Z|2024-11-03 05:30:00.25Z|2024-11-03 06:30:00Z|1969-12-31T23:59:59.999+05:30|2024-06-01 12:00:00"},
	{"o BOOLEAN", "true|false|yes"},
}

// checkExpressions has both engines compute each line of a file over rows of edge values, in a zone with summer time.
func checkExpressions(c client) {
	random := rand.New(rand.NewPCG(2, 3))
	columns, rows := "id INT", ""
	for _, e := range edges {
		columns += ", " + e.column
	}
	for id := range 600 {
		row := map[string]string{"id": fmt.Sprint(id)}
		for _, e := range edges {
			values := strings.Split(e.values, "|")
			if pick := random.IntN(len(values) + 1); pick < len(values) {
				row[strings.Fields(e.column)[0]] = values[pick]
			}
		}
		text, err := json.Marshal(row)
		connectortest.Check(c.t, err)
		rows += string(text) + "\n"
	}
	c.WriteFile("edges/1.json", rows)
	c.createFiles("edges", columns, "")
	c.run("SET TimeZone = 'America/New_York'")

	expressions, list := strings.Split(strings.TrimSpace(read(c.t, "testdata/expressions.txt")), "\n"), "id"
	for i, e := range expressions {
		list += fmt.Sprintf(", %s AS e%d", e, i)
	}
	const written = " (id INT, t TEXT, u NUMERIC, f FLOAT8, r REAL, d DATE, tz TIMESTAMPTZ, o BOOLEAN) WITH (connector = 'filesystem', format = 'csv', path = "
	c.run("CREATE TABLE cells" + written + "'cells')")
	all := query{"computed", "", "SELECT " + list + " FROM edges"}
	c.run("CREATE JOB expressions WITH (engine = 'flink') AS " + c.inserts([]query{all}, "INSERT INTO cells SELECT id, t, u, f, r, d, tz, o FROM edges;"))
	c.same("CSV", c.rows("(SELECT id, t, u, f, r, d, tz, o FROM edges)"), c.rows("cells"))
	c.expected(all)
	for i, e := range expressions {
		differences := c.run(fmt.Sprintf(`SELECT quote_nullable(a.e%[1]d), quote_nullable(b.e%[1]d), edges FROM edges JOIN computed_here a USING (id) LEFT JOIN computed b USING (id)
			WHERE b.id IS NULL OR a.e%[1]d::text IS DISTINCT FROM b.e%[1]d::text LIMIT 2`, i))
		if differences != "" {
			c.t.Errorf("%s is here, on the cluster, and of the row:\n%s", e, differences)
		}
	}
}
