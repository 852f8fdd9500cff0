package flink

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

const eventColumns = "id BIGINT, k INT, v INT, note TEXT, ts TIMESTAMP(3)"

const eventTime = ", WATERMARK FOR ts AS ts - INTERVAL '1' SECOND"

// query has the columns of its result. With none, the sink takes those of the query.
type query struct{ name, columns, query string }

// timed are queries of the table events that keep state.
var timed = []query{
	{"windows", "k INT, starts TIMESTAMP(3), n BIGINT, total NUMERIC(30), mean TEXT", `
		SELECT k, window_start, count(*), sum(id), CAST(CAST(avg(v) * 1e14 AS BIGINT) AS TEXT)
		FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND) GROUP BY k, window_start, window_end`},
	{"sessions", "k INT, ends TIMESTAMP(3), n BIGINT", `
		SELECT k, SESSION_END(ts, INTERVAL '1' SECOND), count(v) FROM events GROUP BY k, SESSION(ts, INTERVAL '1' SECOND)`},
	{"joined", "a BIGINT, b BIGINT", `
		SELECT a.id, b.id FROM events a LEFT JOIN events b ON a.k = b.k AND b.ts > a.ts AND b.ts <= a.ts + INTERVAL '1' SECOND`},
	{"ranked", "ends TIMESTAMP(3), v INT, place BIGINT", `
		SELECT window_end, v, place FROM (
			SELECT *, row_number() OVER (PARTITION BY window_start, window_end ORDER BY v DESC) AS place
			FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '2' SECOND)) r WHERE place <= 3`},
	{"matched", "k INT, low BIGINT, rises BIGINT, high INT", `
		SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts
			MEASURES a.id AS low, count(b.*) AS rises, last(b.v) AS high PATTERN (a b+ c) WITHIN INTERVAL '1' MINUTE
			DEFINE b AS b.v > a.v, c AS c.v <= a.v)`},
	{"running", "", `
		SELECT id, count(*) OVER w AS n, avg(v) OVER w AS mean, max(v) FILTER (WHERE v < 0) OVER w AS top
		FROM events WINDOW w AS (PARTITION BY k ORDER BY ts RANGE INTERVAL '2' SECOND PRECEDING)`},
}

// writeEvents adds the nth half minute to three files of a folder, each in order.
func (c client) writeEvents(folder string, n int) {
	for file := range 3 {
		random := rand.New(rand.NewPCG(uint64(n), uint64(file)))
		var text strings.Builder
		for i := range 150 {
			at := time.Date(2024, 3, 1, 8, 0, 30*n, 0, time.UTC).Add(time.Duration(i*200+file) * time.Millisecond)
			v, note := fmt.Sprint(random.IntN(200)-100), `"café 😀"`
			if random.IntN(12) == 0 {
				v, note = "null", "null"
			}
			fmt.Fprintf(&text, `{"id": %d, "k": %d, "v": %s, "note": %s, "ts": %q}`+"\n",
				(n*3+file)*1000+i, random.IntN(5), v, note, at.Format("2006-01-02 15:04:05.000"))
		}
		c.appendTo(fmt.Sprint(folder, "/", file, ".json"), text.String())
	}
}

func (c client) appendTo(name, text string) {
	file, err := os.OpenFile(filepath.Join(c.Dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check(c.t, err)
	_, err = file.WriteString(text)
	check(c.t, errors.Join(err, file.Close()))
}

func (c client) createFiles(name, columns, more string) {
	check(c.t, os.MkdirAll(filepath.Join(c.Dir, name), 0o700))
	c.run(fmt.Sprintf("CREATE TABLE %s (%s) WITH (connector = 'filesystem', path = '%[1]s', format = 'json'%[3]s)", name, columns, more))
}

// inserts makes a table of JSON files for each query, and returns the statement that fills them.
func (c client) inserts(queries []query) string {
	set := "EXECUTE STATEMENT SET BEGIN "
	for _, q := range queries {
		c.createFiles(q.name, c.columnsOf(q), "")
		set += "INSERT INTO " + q.name + " " + q.query + ";"
	}
	return set + " END"
}

func (c client) columnsOf(q query) string {
	if q.columns != "" {
		return q.columns
	}
	c.run("CREATE VIEW shape AS " + q.query)
	defer c.run("DROP VIEW shape")
	return c.run(`SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = 'shape'::regclass AND attnum > 0`)
}

// compare runs queries as one job on the cluster, checks what it wrote, and returns the number of rows.
func (c client) compare(job string, queries []query) (written int) {
	c.t.Helper()
	c.run("CREATE JOB " + job + " WITH (engine = 'flink', parallelism = 2) AS " + c.inserts(queries))
	for _, q := range queries {
		c.same(q.name, c.expected(q), c.rows(q.name))
		n, err := strconv.Atoi(c.run("SELECT count(*) FROM " + q.name))
		check(c.t, err)
		written += n
	}
	return written
}

// expected returns the rows of a query on the server itself.
func (c client) expected(q query) string {
	c.createFiles(q.name+"_here", c.columnsOf(q), "")
	c.run("INSERT INTO " + q.name + "_here " + q.query)
	return c.rows(q.name + "_here")
}

func (c client) same(what, here, there string) {
	c.t.Helper()
	a, b := append(strings.Split(here, "\n"), "the end"), append(strings.Split(there, "\n"), "the end")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] || here == "" {
			c.t.Errorf("%s has %d rows here and %d on the cluster, which differ first in\n%s\n%s", what, len(a)-1, len(b)-1, a[i], b[i])
			return
		}
	}
}

func (c client) rows(relation string) string {
	return c.run("SELECT CAST(r AS TEXT) FROM " + relation + " r ORDER BY 1")
}

func (c client) awaitState(job, state string) {
	c.t.Helper()
	eventually(c.t, "the state of "+job, state, func() string {
		got := c.run("SELECT state || coalesce(': ' || error, '') FROM streamsql.jobs WHERE name = '" + job + "'")
		if strings.HasPrefix(got, "failed") {
			c.t.Fatal(got)
		}
		return got
	})
}

// remoteStates returns the states of the cluster's jobs of a name, by how many have each.
func remoteStates(t *testing.T, url, name string) string {
	response, err := http.Get(url + "/jobs/overview")
	check(t, err)
	defer response.Body.Close()
	var overview struct {
		Jobs []struct{ Name, State string }
	}
	check(t, json.NewDecoder(response.Body).Decode(&overview))
	states := map[string]int{}
	for _, job := range overview.Jobs {
		if job.Name == name {
			states[job.State]++
		}
	}
	return fmt.Sprint(states)
}

func TestOnCluster(t *testing.T) {
	url, taskManagers := startCluster(t)
	run := func(name string, test func(client)) {
		t.Run(name, func(t *testing.T) { test(client{t, testserver.Start(t, "--flink-url", url)}) })
	}
	run("results", checkResults)
	run("expressions", checkExpressions)
	run("connectors", checkConnectors)
	run("errors", checkErrors)
	run("workloads", checkWorkloads)
	run("faults", func(c client) { checkFaults(c, url, taskManagers) })
}

// checkFaults adds to the input before each fault, so that windows, joins and matches are open across it.
func checkFaults(c client, url string, taskManagers []jvm) {
	const watch = ", 'source.monitor-interval' = '200 ms'"
	c.createFiles("watched", eventColumns+eventTime, watch)
	c.run("CREATE TABLE untimed (" + eventColumns + ") WITH (connector = 'filesystem', path = 'watched', format = 'json'" + watch + ")")
	c.run("CREATE VIEW events AS SELECT * FROM watched WHERE id IS NOT NULL")
	queries := slices.Concat(timed, []query{{"pairs", "", "SELECT a.id AS a, b.id AS b FROM untimed a JOIN untimed b ON a.v = b.v AND a.k = b.k"}})
	fed := 0
	feed := func() {
		c.writeEvents("watched", fed)
		fed++
	}
	// progress waits until the job has committed rows of the newest input.
	progress := func(after string) {
		c.t.Helper()
		c.awaitState("tough", "running")
		eventually(c.t, "the output after "+after, "t", func() string { return c.run(fmt.Sprint("SELECT max(id) >= ", (fed-1)*3000, " FROM running")) })
		c.t.Log("the job goes on after", after)
	}
	feed()
	c.run("CREATE JOB tough WITH (engine = 'flink', parallelism = 2) AS " + c.inserts(queries))
	progress("its start")
	if feed(); taskManagers != nil {
		taskManagers[0].kill()
		progress("a TaskManager was killed")
	}
	feed()
	c.Restart()
	progress("the server was killed")

	c.run("ALTER JOB tough PAUSE")
	c.awaitState("tough", "paused")
	feed()
	c.run("ALTER JOB tough SET (parallelism = 1); ALTER JOB tough RESUME")
	progress("a pause and a change of parallelism")

	for file := range 3 { // These rows only move the watermark.
		c.appendTo(fmt.Sprint("watched/", file, ".json"), `{"ts": "2024-03-02 00:00:00"}`+"\n")
	}
	c.run("CREATE TABLE whole (" + eventColumns + eventTime + ") WITH (connector = 'filesystem', path = 'watched', format = 'json')")
	c.run("CREATE TABLE whole_untimed (" + eventColumns + ") WITH (connector = 'filesystem', path = 'watched', format = 'json')")
	c.run("CREATE VIEW whole_events AS SELECT * FROM whole WHERE id IS NOT NULL")
	for _, q := range queries {
		q.query = strings.NewReplacer("events", "whole_events", "untimed", "whole_untimed").Replace(q.query)
		eventually(c.t, q.name, c.expected(q), func() string { return c.rows(q.name) })
	}
	if c.run("DROP JOB tough"); taskManagers != nil {
		eventually(c.t, "the cluster's jobs", "map[CANCELED:1 FINISHED:1]", func() string { return remoteStates(c.t, url, "public.tough") })
	}
}
