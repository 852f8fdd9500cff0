package flink

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

var (
	update  = flag.Bool("update", false, "rewrite the golden files")
	nexmark = flag.String("nexmark", "", "check the Nexmark queries whose names match this pattern on the cluster")
)

const workload = "../../bench/nexmark/"

type nexmarkQuery struct{ name, sql, check, sink string }

// nexmarkQueries returns those that Flink can run, and declares their tables.
func nexmarkQueries(c client, data string) (queries []nexmarkQuery) {
	c.run(strings.ReplaceAll(read(c.t, workload+"tables.sql"), "$DATA", data))
	comment := regexp.MustCompile(`(?m)^-- (\w+): (.*)$|^--.*$`)
	for _, block := range strings.Split(read(c.t, workload+"queries.sql"), "-- name: ")[1:] {
		title, body, _ := strings.Cut(block, "\n")
		notes := map[string]string{"sink": "WITH ('connector' = 'blackhole')"}
		for _, found := range comment.FindAllStringSubmatch(body, -1) {
			notes[found[1]] = found[2]
		}
		if notes["flink"] == "" {
			sql := strings.Trim(comment.ReplaceAllString(body, ""), "; \n")
			queries = append(queries, nexmarkQuery{strings.Fields(title)[0], sql, notes["check"], notes["sink"]})
		}
	}
	return queries
}

func golden(t *testing.T, name, got string) {
	path := "testdata/" + name + ".sql"
	if *update {
		check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if got != read(t, path) {
		t.Errorf("%s differs; run the test with -update, and see what git diff says", path)
	}
}

func TestScripts(t *testing.T) {
	c := client{t, testserver.Start(t)}
	for _, table := range []string{"person", "auction", "bid", "side"} {
		c.WriteFile(table+"/empty.json", "")
	}
	explain := func(name, sql string) string {
		script, err := c.try("EXPLAIN " + sql)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		return "-- " + name + "\n" + strings.ReplaceAll(script, c.Dir, "") + "\n\n"
	}
	var scripts string
	for _, q := range nexmarkQueries(c, c.Dir) {
		sink := strings.NewReplacer("WITH (", "WITH (engine = 'flink', ", "$OUT", "out").Replace(q.sink)
		scripts += explain(q.name, "CREATE TABLE result "+sink+" AS "+q.sql)
	}
	golden(t, "nexmark", scripts)

	scripts = ""
	c.createFiles("events", eventColumns+", WATERMARK FOR ts AS ts - INTERVAL '1' SECOND", "")
	for _, q := range compared {
		c.createFiles(q.name, q.columns, "")
		scripts += explain(q.name, "CREATE JOB j WITH (engine = 'flink') AS INSERT INTO "+q.name+" "+q.query)
	}
	c.run("CREATE SECRET place AS '/hidden'; CREATE TABLE odd (\"a`b\" TEXT) WITH (connector = 'filesystem', path = SECRET place, format = 'json')")
	scripts += explain("quoting", "CREATE JOB j WITH (engine = 'flink') AS INSERT INTO odd SELECT note || '''); --' FROM events")
	golden(t, "events", scripts)
}

func TestRefusals(t *testing.T) {
	c := client{t, testserver.Start(t)}
	c.createFiles("events", eventColumns+", WATERMARK FOR ts AS ts", "")
	c.createFiles("watched", eventColumns+", WATERMARK FOR ts AS ts", ", 'source.monitor-interval' = '1 s'")
	c.run("CREATE TABLE stored (x INT); CREATE TABLE hole (x INT) WITH (connector = 'blackhole'); CREATE JOB here AS INSERT INTO hole SELECT x FROM stored")
	const sink = "CREATE SINK s WITH (connector = 'blackhole', engine = 'flink') AS "
	for sql, want := range map[string]string{
		sink + "SELECT id FROM events": "needs a cluster",
		sink + "SELECT * FROM events MATCH_RECOGNIZE (ORDER BY ts MEASURES a.id AS id PATTERN (a+ b) DEFINE b AS v > 0)": "without WITHIN",
		sink + "SELECT x FROM stored":                         `reading the table "stored"`,
		sink + "SELECT md5(note) FROM events":                 "the function md5(text)",
		sink + "SELECT sum(CAST(v AS FLOAT8)) FROM events":    "the aggregate sum(double precision)",
		sink + "SELECT lag(v) OVER (ORDER BY ts) FROM events": "the window function lag",
		sink + "SELECT id FROM events ORDER BY v, k LIMIT 1":  "top-1 with several sort keys",
		sink + "SELECT window_end FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '1' SECOND)": "a window with an offset",
		sink + "SELECT window_end FROM TUMBLE(watched, ts, INTERVAL '5' SECOND)":                                       "the watermark of the watched table",
		"CREATE JOB j WITH (engine = 'flink') AS INSERT INTO stored SELECT k FROM events":                              `writing the table "stored"`,
		"CREATE JOB j WITH (engine = 'flink', on_error = 'skip') AS INSERT INTO hole SELECT k FROM events":             `the option "on_error"`,
		"CREATE JOB j WITH (parallelism = 2) AS INSERT INTO hole SELECT k FROM events":                                 "needs engine = 'flink'",
		"CREATE MATERIALIZED VIEW m WITH (engine = 'flink') AS SELECT k FROM events":                                   "a materialized view with engine",
		"CREATE OR REPLACE JOB here WITH (engine = 'flink') AS INSERT INTO hole SELECT k FROM events":                  "CREATE OR REPLACE JOB",
		"ALTER JOB here SET (engine = 'flink')":                                                                        "changing the engine",
	} {
		if _, err := c.try(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

// checkNexmark compares the checks of the queries with the workload's expected values.
func checkNexmark(c client, taskManagers []jvm) {
	if *nexmark == "" {
		c.t.Skip("-nexmark is not given")
	}
	data := c.t.TempDir()
	check(c.t, exec.Command("go", "run", workload+"gen.go", data, "300000").Run())
	var expected map[string][]string
	check(c.t, json.Unmarshal([]byte(read(c.t, workload+"expected.json")), &expected))
	for _, q := range nexmarkQueries(c, data) {
		if q.check == "" || !regexp.MustCompile("^("+*nexmark+")$").MatchString(q.name) {
			continue
		}
		var names []string
		for i := range expected[q.name] {
			names = append(names, fmt.Sprint("c", i))
		}
		_, err := c.try(fmt.Sprintf(`CREATE SINK %s WITH (connector = 'print', 'print-identifier' = '%[1]s', engine = 'flink') AS
			SELECT * FROM (SELECT count(*), %s FROM (%s) v) w (%s)`, q.name, q.check, q.sql, strings.Join(names, ", ")))
		var last string
		for _, manager := range taskManagers {
			log := read(c.t, manager.log)
			if i := strings.LastIndex(log, "\n"+q.name+"> +"); i >= 0 {
				last, _, _ = strings.Cut(log[i+len(q.name+"\n> +U["):], "]\n")
			}
		}
		// Java writes a T between date and time.
		last = regexp.MustCompile(`(-\d\d)T(\d\d:)`).ReplaceAllString(last, "$1 $2")
		if want := strings.Join(expected[q.name], ", "); err != nil || last != want {
			c.t.Errorf("%s gives %s (%v), want %s", q.name, last, err, want)
		} else {
			c.t.Log(q.name, "gives the expected values")
		}
	}
}
