package flink

import (
	"fmt"
	"math/rand/v2"
	"slices"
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
		c.AppendFile(fmt.Sprint(folder, "/", file, ".json"), text.String())
	}
}

func TestOnCluster(t *testing.T) {
	flink := startCluster(t)
	for _, test := range []struct {
		name  string
		check func(client)
	}{
		{"results", checkResults}, {"expressions", checkExpressions}, {"connectors", checkConnectors}, {"errors", checkErrors}, {"workloads", checkWorkloads},
	} {
		t.Run(test.name, func(t *testing.T) { test.check(start(t, "--flink-url", flink.url)) })
	}
	t.Run("slots", func(t *testing.T) { checkSlots(start(t, "--flink-url", flink.url), flink) })
	t.Run("faults", func(t *testing.T) { checkFaults(start(t, "--flink-url", flink.mute(t)), flink) })
}

const watch = ", 'source.monitor-interval' = '200 ms'"

// checkSlots has a job go on that could take no savepoint: it lacked slots, or was cancelled on the cluster.
func checkSlots(c client, flink cluster) {
	if !chosen("slots") {
		c.t.Skip("-slow does not name it")
	}
	c.createFiles("watched", eventColumns, watch)
	c.createFiles("copied", eventColumns, "")
	copies := func(n int) {
		c.t.Helper()
		c.writeEvents("watched", n)
		testserver.Eventually(c.t, "the copy", fmt.Sprint(450*(n+1), 450*(n+1)), func() string { return c.run("SELECT count(*), count(DISTINCT id) FROM copied") })
	}
	c.run("CREATE JOB wide WITH (engine = 'flink', parallelism = 2) AS INSERT INTO copied SELECT * FROM watched")
	copies(0)
	c.run("ALTER JOB wide SET (parallelism = 50)")
	c.awaitState("wide", "retrying: the Flink cluster has too few free task slots for the job")
	c.run("ALTER JOB wide SET (parallelism = 1)")
	copies(1)
	flink.cancelNewest(c.t, "public.wide")
	c.awaitState("wide", "failed: the job was cancelled on the Flink cluster")
	c.run("ALTER JOB wide RESUME")
	copies(2)
	c.run("DROP JOB wide")
	testserver.Until(c.t, "the job is cancelled", func() bool {
		return strings.HasSuffix(flink.submissions(c.t, "public.wide"), "CANCELED 1; CANCELED 1; ")
	})
}

// checkFaults adds to the input before each fault, so that windows, joins and matches are open across it.
// The server gets no reply to a submission, a stop or a cancellation.
func checkFaults(c client, flink cluster) {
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
		testserver.Eventually(c.t, "the output after "+after, "t", func() string { return c.run(fmt.Sprint("SELECT max(id) >= ", (fed-1)*3000, " FROM running")) })
		c.t.Log("the job goes on after", after)
	}
	earlier := flink.submissions(c.t, "public.tough") // The cluster may be that of -cluster.
	submitted := func(want string) {
		c.t.Helper()
		testserver.Eventually(c.t, "the cluster's jobs", earlier+want, func() string { return flink.submissions(c.t, "public.tough") })
	}
	feed()
	c.run("CREATE JOB tough WITH (engine = 'flink', parallelism = 2) AS " + c.inserts(queries, ""))
	progress("its start")
	if feed(); flink.taskManagers != nil {
		flink.taskManagers[0].Kill()
		progress("a TaskManager was killed")
	}
	feed()
	c.Restart()
	c.conn = c.Connect().PgConn()
	progress("the server was killed")

	c.run("ALTER JOB tough PAUSE")
	c.awaitState("tough", "paused")
	feed()
	c.run("ALTER JOB tough SET (parallelism = 1); ALTER JOB tough RESUME")
	progress("a pause and a change of parallelism")
	c.run("ALTER JOB tough SET (parallelism = 2)")
	submitted("FINISHED 2; FINISHED 1; RUNNING 2; ")
	feed()
	progress("a change of parallelism while it ran")

	for file := range 3 { // These rows only move the watermark.
		c.AppendFile(fmt.Sprint("watched/", file, ".json"), `{"ts": "2024-03-02 00:00:00"}`+"\n")
	}
	c.run("CREATE TABLE whole (" + eventColumns + eventTime + ") WITH (connector = 'filesystem', path = 'watched', format = 'json')")
	c.run("CREATE TABLE whole_untimed (" + eventColumns + ") WITH (connector = 'filesystem', path = 'watched', format = 'json')")
	c.run("CREATE VIEW whole_events AS SELECT * FROM whole WHERE id IS NOT NULL")
	for _, q := range queries {
		q.query = strings.NewReplacer("events", "whole_events", "untimed", "whole_untimed").Replace(q.query)
		testserver.Eventually(c.t, q.name, c.expected(q), func() string { return c.rows(q.name) })
	}
	c.run("DROP JOB tough")
	submitted("FINISHED 2; FINISHED 1; CANCELED 2; ")
}
