package flink

import (
	"fmt"
	"slices"

	"streamsql/connectors/connectortest"
)

const peopleCSV = "\ufeffNote, extra,ID,Paid At\r\n" + `plain,x,1,2024-03-01T10:00:00.1239+02:00
"",x,2,2024-03-01 10:00
,x, 3 ,

"two
""lines"", 😀",x,4.0,2024-03-01
  " kept " ,x,5,2024-03-01 23:59:59.9999Z`

// rateChanges is in two files, of which the second must be read last.
var rateChanges = [2]string{`{"before": null, "after": {"k": 1, "rate": 1.5, "ts": "2024-03-01 08:00:00"}, "op": "c"}
{"payload": {"op": "r", "after": {"K": 2, "rate": "2.25", "ts": "2024-03-01 08:00:05"}}}
null
{"op": "u", "after": {"k": 1, "rate": 0.5, "ts": "2024-03-01 08:00:10"}}
`, `{"op": "u", "before": {"k": 1, "rate": 0.5, "ts": "2024-03-01 08:00:10"}, "after": {"k": 1, "rate": 3, "ts": "2024-03-01 08:00:20"}}
`}

const tenSeconds = "TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '10' SECOND) GROUP BY window_start, window_end"

var bounded = []query{
	{"folded", "", `
		SELECT window_end, sum(f) AS a, avg(f) AS b, min(f) AS c, max(u) AS d, min(u) AS e, sum(u) AS f, avg(u) AS g, count(DISTINCT u) AS h,
			stddev(v) AS i, var_pop(v * 1.25) AS j, round(avg(v), 2) AS k, every(v > -99) AS l, sum(CAST(v AS REAL) / CAST(7 AS REAL)) AS m
		FROM (SELECT *, v / CAST(7 AS FLOAT8) AS f, v / 7.0 AS u FROM
			CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND)) w GROUP BY window_start, window_end`},
	{"framed", "", `
		SELECT id, sum(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) AS x FROM events
		UNION ALL SELECT id, row_number() OVER (PARTITION BY k ORDER BY ts) FROM events
		UNION ALL SELECT id, lag(v) OVER (ORDER BY ts) FROM events`},
	{"priced", "", `
		SELECT e.id, r.rate FROM events e LEFT JOIN rates FOR SYSTEM_TIME AS OF e.ts r ON r.k = e.k AND r.rate > 1`},
	{"rejoined", "", `
		WITH near AS (SELECT a.ts, b.v FROM events a JOIN events b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts)
		SELECT window_end, sum(v) AS v FROM ` + fmt.Sprintf(tenSeconds, "near", "ts")},
	{"clocks", "", "SELECT window_end, count(*) AS n FROM " + fmt.Sprintf(tenSeconds, "fine", "ts") +
		" UNION ALL SELECT window_end, count(*) FROM " + fmt.Sprintf(tenSeconds, "derived", "at")},
	{"widths", "", `
		WITH sums AS (SELECT sum(id / 2149 * 2) AS n FROM ` + fmt.Sprintf(tenSeconds, "events", "ts") + `)
		SELECT n, n IN (0.4, 1.6) AS listed, n > 1.6 AND n < 2.4 AS near FROM sums`},
	{"busiest", "", `
		SELECT window_end, k FROM (SELECT *, row_number() OVER (PARTITION BY window_end ORDER BY n DESC, k) AS place FROM (
			SELECT window_end, k, count(*) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND) GROUP BY window_end, k) w) r WHERE place = 1`},
	{"lonely", "", `
		SELECT id FROM events a WHERE NOT EXISTS (SELECT FROM events b WHERE b.k = a.k AND b.ts > a.ts AND b.ts <= a.ts + INTERVAL '0.4' SECOND)`},
	{"limited", "", `
		SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES a.id AS began, d.id AS ended
			PATTERN (a b{1,2} d) WITHIN INTERVAL '1' MINUTE DEFINE b AS v > -50, d AS v > -80)`},
	{"cells", "", "SELECT * FROM people"},
	{"nested", "city TEXT, ship ROW<city TEXT, zip INT>, doc TEXT", "SELECT (ship).city, ship, doc FROM parcels"},
	{"counted", "", "SELECT n, n * 2 AS twice FROM numbers"},
}

func checkResults(c client) {
	c.createFiles("events", eventColumns+eventTime, "")
	c.writeEvents("events", 0)
	c.WriteFile("rates/part-9", rateChanges[0])
	c.WriteFile("rates/part-10", rateChanges[1])
	c.WriteFile("people/region=a%2Fb/1.csv", peopleCSV)
	c.WriteFile("people/region=__DEFAULT_PARTITION__/2.csv.gz", connectortest.Gzipped(c.t, "6,no header,\n"))
	c.WriteFile("parcels/1", `{"SHIP": {"zip": 1, "City": "東京"}, "doc": {"a": [1, 2]}}`+"\n"+`[{"doc": 1.50}, {"ship": {}}]`)
	const files = " WITH (connector = 'filesystem', path = "
	c.run(`CREATE TABLE rates (k INT PRIMARY KEY, rate NUMERIC(5, 2), ts TIMESTAMP(3)` + eventTime + `)` + files + `'rates', format = 'debezium-json');
		CREATE TABLE people (region TEXT, id INT, note TEXT, paid_at TIMESTAMPTZ(3)) PARTITIONED BY (region)` + files + `'people', format = 'csv');
		CREATE TABLE parcels (ship ROW<city TEXT, zip INT>, doc TEXT)` + files + `'parcels', format = 'json');
		CREATE TABLE fine (ts TIMESTAMP` + eventTime + `)` + files + `'events', format = 'json');
		CREATE TABLE derived (ts TEXT, at AS CAST(ts AS TIMESTAMP(3)), WATERMARK FOR at AS at)` + files + `'events', format = 'json');
		CREATE TABLE folders (id BIGINT, day DATE, at TIMESTAMPTZ, up BOOLEAN, note TEXT) PARTITIONED BY (day, at, up, note)` + files + `'folders', format = 'csv');
		CREATE TABLE numbers (n INT, unused TEXT) WITH (connector = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '9')`)
	const partitioned = "SELECT id, ts::date, date_trunc('minute', ts)::timestamptz, v > 0, note FROM events"
	queries := slices.Concat(timed, bounded)
	c.run("CREATE JOB everything WITH (engine = 'flink', parallelism = 2) AS " + c.inserts(queries, "INSERT INTO folders "+partitioned+";"))
	c.same("folders", c.rows("("+partitioned+")"), c.rows("folders"))
	written := "SELECT (SELECT count(*) FROM folders)"
	for _, q := range queries {
		c.same(q.name, c.expected(q), c.rows(q.name))
		written += " + (SELECT count(*) FROM " + q.name + ")"
	}
	if got, want := c.run("SELECT state, rows_in >= 450, rows_out FROM streamsql.jobs WHERE name = 'everything'"), "finished t "+c.run(written); got != want {
		c.t.Errorf("the job is %s, want %s", got, want)
	}
}

// failing has queries that fail on both engines, with a part of the error. Only the first is run without -slow.
var failing = [][3]string{
	{"overflow", "v * 2000000000", "integer out of range"},
	{"zero", "id / (k - k)", "division by zero"},
	{"fit", "CAST(id AS NUMERIC(2))", "numeric field overflow"},
	{"syntax", "CAST(note AS INT)", "invalid input syntax for type integer"},
	{"float", "v * CAST(1e308 AS FLOAT8)", "overflow"},
	{"substring", "substr(note, 1, v)", "negative substring length"},
	{"record", "wrong", `line 1, column "wrong": invalid input syntax for type integer`},
}

func checkErrors(c client) {
	c.createFiles("events", eventColumns+", wrong INT", "")
	c.writeEvents("events", 0)
	c.WriteFile("events/wrong.json", `{"wrong": "x"}`)
	for i, f := range failing {
		if i > 0 && !chosen(f[0]) {
			continue
		}
		for _, engine := range []string{"local", "flink"} {
			c.expectError(fmt.Sprintf("CREATE SINK %s_%s WITH (connector = 'blackhole', engine = '%[2]s') AS SELECT %s AS x FROM events", f[0], engine, f[1]), f[2])
		}
	}
}
