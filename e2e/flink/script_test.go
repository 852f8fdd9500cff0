package flink

import (
	"flag"
	"os"
	"strings"
	"testing"

	"streamsql/connectors/connectortest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	path := "testdata/" + name + ".sql"
	if *update {
		connectortest.Check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if got != read(t, path) {
		t.Errorf("%s differs; run the test with -update, and see what git diff says", path)
	}
}

// explain returns a script under a heading.
func (c client) explain(name, sql string) string {
	c.t.Helper()
	return "-- " + name + "\n" + strings.ReplaceAll(c.run("EXPLAIN "+sql), c.Dir, "") + "\n\n"
}

func TestScripts(t *testing.T) {
	c := start(t)
	for _, table := range []string{"person", "auction", "bid", "side", "clicks", "orders", "stock"} {
		c.WriteFile(table+"/empty.json", "")
	}
	for _, workload := range workloads {
		var scripts string
		for _, q := range workloadQueries(c, workload, c.Dir) {
			sink := strings.NewReplacer("WITH (", "WITH (engine = 'flink', ", "$OUT", "out").Replace(q.sink)
			scripts += c.explain(q.name, "CREATE TABLE result "+sink+" AS "+q.sql)
		}
		golden(t, workload, scripts)
	}

	c.createFiles("events", eventColumns+eventTime, ", 'source.monitor-interval' = '1 min'")
	scripts := c.explain("timed", "CREATE JOB j WITH (engine = 'flink') AS "+c.inserts(timed, ""))
	c.run("CREATE SECRET place AS '/hidden'; CREATE TABLE odd (\"a`b\" TEXT) WITH (connector = 'filesystem', path = SECRET place, format = 'json')")
	scripts += c.explain("quoting", "CREATE JOB j WITH (engine = 'flink') AS INSERT INTO odd SELECT note || '''); --' FROM events")
	golden(t, "events", scripts)
}

func TestRefusals(t *testing.T) {
	c := start(t)
	c.createFiles("events", eventColumns+", WATERMARK FOR ts AS ts", "")
	c.createFiles("dated", eventColumns, ", 'json.date-order' = 'DMY'")
	c.run("CREATE TABLE stored (x INT); CREATE TABLE hole (x INT) WITH (connector = 'blackhole'); CREATE JOB here AS INSERT INTO hole SELECT x FROM stored")
	c.run("CREATE VIEW newest AS SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY ts DESC) AS place FROM events) r WHERE place = 1")
	const sink = "CREATE SINK s WITH (connector = 'blackhole', engine = 'flink') AS "
	const toFiles = "CREATE SINK s WITH (connector = 'filesystem', path = 'out', format = 'json', engine = 'flink') AS "
	for sql, want := range map[string]string{
		sink + "SELECT id FROM events": "needs a cluster",
		sink + "SELECT * FROM events MATCH_RECOGNIZE (ORDER BY ts MEASURES a.id AS id PATTERN (a+ b) DEFINE b AS v > 0)": "without WITHIN",
		sink + "SELECT * FROM events MATCH_RECOGNIZE (ORDER BY ts PATTERN (a? b) DEFINE b AS v > 0)":                     "the quantifier ?",
		sink + "SELECT * FROM events MATCH_RECOGNIZE (ORDER BY ts PATTERN (a+ b* c) DEFINE b AS v > 0)":                  "follows a greedy one",
		sink + "SELECT FROM SESSION(TABLE events, DESCRIPTOR(ts), INTERVAL '1 s') WHERE v > 0 GROUP BY window_end":       "WHERE between SESSION",
		toFiles + "SELECT DISTINCT k FROM events":                                                                        "DISTINCT or GROUP BY without a window",
		toFiles + "SELECT b.k FROM events a LEFT JOIN events b ON a.ts = b.ts + INTERVAL '1' SECOND":                     "an outer join",
		sink + "SELECT x FROM stored":                                                                                  `reading the table "stored"`,
		sink + "SELECT to_char(ts, 'YYYY') FROM events":                                                                "the function to_char(timestamp, text)",
		sink + "SELECT ln(CAST(v AS FLOAT8)) FROM events":                                                              "the function ln(float)",
		sink + `SELECT note ~ '\w' FROM events`:                                                                        "a regular expression with",
		sink + "SELECT CAST(coalesce(v * 1.5, 0) AS TEXT) FROM events":                                                 "whose scale varies",
		sink + "SELECT bit_or(v) FROM events":                                                                          "the aggregate bit_or(integer)",
		sink + "SELECT lead(v) OVER (ORDER BY ts) FROM events":                                                         "the window function lead",
		sink + "SELECT sum(v) OVER (ORDER BY id) FROM events":                                                          "the window function sum in an order",
		sink + "SELECT lag(v) OVER (ORDER BY ts), sum(v) OVER (PARTITION BY k ORDER BY ts) FROM events":                "different windows",
		sink + `SELECT l.id FROM events e JOIN newest FOR SYSTEM_TIME AS OF e.ts l ON l.k = e.v`:                       "keeps the last row of each key",
		sink + "SELECT id FROM dated":                                                                                  `the option "json.date-order" of "dated"`,
		sink + "SELECT window_end FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '1' SECOND)": "a window with an offset",
		"CREATE JOB j WITH (engine = 'flink') AS INSERT INTO stored SELECT k FROM events":                              `writing the table "stored"`,
		"CREATE JOB j WITH (engine = 'flink', on_error = 'skip') AS INSERT INTO hole SELECT k FROM events":             `the option "on_error"`,
		"CREATE JOB j WITH (parallelism = 2) AS INSERT INTO hole SELECT k FROM events":                                 "needs engine = 'flink'",
		"CREATE MATERIALIZED VIEW m WITH (engine = 'flink') AS SELECT k FROM events":                                   "a materialized view with engine",
		"CREATE OR REPLACE JOB here WITH (engine = 'flink') AS INSERT INTO hole SELECT k FROM events":                  "CREATE OR REPLACE JOB",
		"ALTER JOB here SET (engine = 'flink')":                                                                        "changing the engine",
	} {
		c.expectError(sql, want)
	}
}
