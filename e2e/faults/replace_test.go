package faults

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable"
	"streamsql/internal/sqlerr"
)

// startProbed starts a server in memory that has the outside tables numbers (n) and pairs (a, b).
func startProbed(t *testing.T) (*server, *world, dyntable.Config) {
	w := newWorld()
	config := configure(vfs.NewMem(), "/data", &link{world: w})
	s := start(t, config)
	s.run("CREATE TABLE numbers (n int8) WITH ('connector' = 'probe')", "CREATE TABLE pairs (a int8, b int8) WITH ('connector' = 'probe')")
	return s, w, config
}

func (s *server) expectWritten(w *world, want string) {
	s.t.Helper()
	s.run("CHECKPOINT")
	if got := w.take("pairs"); got != want {
		s.t.Fatalf("the sink was given\n     %s\nwant %s", got, want)
	}
}

// offer makes the numbers up to n available, and waits until a job has read so many rows.
func (s *server) offer(w *world, n int64, job, rowsIn string) {
	s.t.Helper()
	w.change(func() { w.available = n })
	s.await("SELECT rows_in FROM streamsql.jobs WHERE name = '"+job+"'", rowsIn)
}

func TestReplacedJobKeepsItsPositions(t *testing.T) {
	s, w, config := startProbed(t)
	s.run("CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM numbers")
	s.offer(w, 2, "j", "(2)")
	s.expectNotices("CREATE OR REPLACE JOB j AS INSERT INTO pairs SELECT n, n * 10 FROM numbers WHERE n <> 4",
		`job "j" has a new plan, and keeps its state and positions`)
	s.offer(w, 5, "j", "(5)")
	s.stop()
	s = start(t, config)
	s.offer(w, 6, "j", "(6)")
	s.expectWritten(w, "+(1,0) +(2,0) +(3,30) +(5,50) +(6,60)")
}

func TestReplacedJobKeepsItsOpenWindows(t *testing.T) {
	s, w, config := startProbed(t)
	const windows = " FROM TUMBLE(events, ts, INTERVAL '1 day') GROUP BY window_start, window_end"
	s.run("CREATE TABLE events (n int8, ts timestamp, WATERMARK FOR ts AS ts)", "CREATE TABLE other (n int8)",
		"CREATE JOB j AS INSERT INTO pairs SELECT sum(n), 0"+windows,
		"INSERT INTO events VALUES (1, '2000-01-01'), (2, '2000-01-02'), (3, '2000-01-02')")
	// The new insert comes first, so that operators and outputs change their numbers.
	s.expectNotices("CREATE OR REPLACE JOB j AS EXECUTE STATEMENT SET BEGIN INSERT INTO other SELECT -n FROM events WHERE ts > '1999-01-01';"+
		"INSERT INTO pairs SELECT sum(n) * 100, 1"+windows+" HAVING sum(n) > 1; END", `job "j" has a new plan, and keeps its state and positions`)
	s.stop()
	config.Workers = 3
	s = start(t, config)
	s.run("INSERT INTO events VALUES (4, '2000-01-02'), (5, '2000-01-03')")
	s.expectWritten(w, "+(1,0) +(900,1)")
	s.expect("SELECT n FROM other ORDER BY n", "(-5) (-4)")
	s.expectNotices("CREATE OR REPLACE JOB j AS INSERT INTO pairs SELECT max(n), 2"+windows, `job "j" has a new plan, and starts afresh`)
	s.expectWritten(w, "+(1,2) +(4,2)")
}

func TestFailedJobGoesOnUnderItsReplacement(t *testing.T) {
	s, w, _ := startProbed(t)
	s.run("CREATE JOB j AS INSERT INTO pairs SELECT n, 6 / (3 - n) FROM numbers")
	s.offer(w, 2, "j", "(2)")
	s.expectWritten(w, "+(1,3) +(2,6)")
	w.change(func() { w.available = 4 })
	s.await("SELECT state FROM streamsql.jobs", "(failed)")
	s.run("CREATE OR REPLACE JOB j AS INSERT INTO pairs SELECT n, 6 / nullif(3 - n, 0) FROM numbers")
	s.offer(w, 4, "j", "(4)")
	s.expectWritten(w, "+(3,) +(4,-6)")
}

func TestReadersOfAReplacedViewGetTheDifference(t *testing.T) {
	for _, input := range []string{"numbers", "stored"} {
		s, w, config := startProbed(t)
		w.available = 12
		s.run("CREATE TABLE stored (n int8)", "INSERT INTO stored SELECT generate_series(1, 12)",
			"CREATE MATERIALIZED VIEW v AS SELECT n % 3 AS g, count(*) AS c FROM "+input+" GROUP BY 1",
			"CREATE MATERIALIZED VIEW total AS SELECT sum(c) FROM v", "CREATE JOB j AS INSERT INTO pairs SELECT g, c FROM v")
		s.expectWritten(w, "+(0,4) +(1,4) +(2,4)")
		s.run("ALTER JOB total PAUSE")
		s.expectNotices("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n % 3 AS g, count(*) AS c, max(n) FROM "+input+" WHERE n > 1 GROUP BY 1",
			`job "v" has a new plan, and starts afresh`,
			`job "total" keeps its state, and is given the difference in "v"`, `job "j" keeps its state, and is given the difference in "v"`)
		s.expectWritten(w, "+(1,3) -(1,4)")
		s.stop()
		s = start(t, config)
		s.run("ALTER JOB total RESUME")
		s.expect("SELECT * FROM total", "(11)")
		s.expectWritten(w, "")
		s.expectError("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n AS g, n AS c FROM "+input, sqlerr.DependentObjectsStillExist)
		s.expect("SELECT * FROM v ORDER BY g", "(0,4,12) (1,3,10) (2,4,11)")
	}
}

func TestReadersOfAReplacedAppendOnlyView(t *testing.T) {
	s, w, _ := startProbed(t)
	w.available = 4
	s.run("CREATE MATERIALIZED VIEW v AS SELECT n FROM numbers WHERE n < 3",
		"CREATE MATERIALIZED VIEW least_n AS SELECT min(n) FROM v", "CREATE JOB j AS INSERT INTO pairs SELECT n, 0 FROM v")
	s.expectNotices("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n FROM numbers WHERE n > 1", `job "v" has a new plan, and starts afresh`,
		`job "least_n" starts afresh, because it reads "v"`, `job "j" keeps its state, and is given the difference in "v"`)
	s.expect("SELECT * FROM least_n", "(2)")
	s.offer(w, 5, "v", "(5)")
	s.expectWritten(w, "+(1,0) +(2,0) +(3,0) +(4,0) +(5,0)")
}

func TestSubscriptionFollowsAReplacedView(t *testing.T) {
	s, _, _ := startProbed(t)
	s.run("CREATE TABLE t (k int)", "INSERT INTO t VALUES (1), (2), (2)", "CREATE MATERIALIZED VIEW v AS SELECT k, count(*) AS c FROM t GROUP BY k")
	follower := s.connect()
	defer follower.session.Close()
	follower.run("BEGIN", "DECLARE changes CURSOR FOR SUBSCRIBE v", "FETCH 2 FROM changes")
	s.run("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, sum(k) AS c FROM t GROUP BY k")
	follower.expect("FETCH 2 FROM changes", "(-U,2,2) (+U,2,4)")
}

func TestRolledBackReplacementLeavesReadersRight(t *testing.T) {
	s, w, _ := startProbed(t)
	s.run("CREATE TABLE t (k int8)", "INSERT INTO t VALUES (1), (2), (2)",
		"CREATE MATERIALIZED VIEW v AS SELECT k, count(*) AS c FROM t GROUP BY k", "CREATE JOB j AS INSERT INTO pairs SELECT * FROM v")
	s.expectWritten(w, "+(1,1) +(2,2)")
	s.run("BEGIN", "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, count(*) AS c, max(k) FROM t WHERE k > 1 GROUP BY k")
	s.expectWritten(w, "-(1,1)")
	s.run("ROLLBACK")
	s.expectWritten(w, "+(1,1)")
	s.expect("SELECT k, c FROM v ORDER BY k", "(1,1) (2,2)")
}

func TestStateTTLCanBeChanged(t *testing.T) {
	s, _, _ := startProbed(t)
	s.run("CREATE TABLE t (k int)", "CREATE MATERIALIZED VIEW v AS SELECT k, count(*) FROM t GROUP BY k", "INSERT INTO t VALUES (1)")
	s.expectNotices("ALTER JOB v SET (state_ttl = '1 ms')", `job "v" has a new state_ttl, and keeps its state and positions`)
	s.run("INSERT INTO t VALUES (1)")
	s.expect("SELECT * FROM v", "(1,2)")
	s.await("SELECT sum(state_entries) FROM streamsql.operators", "(0)")
	s.run("ALTER JOB v RESET (state_ttl)", "INSERT INTO t VALUES (1)")
	s.expect("SELECT * FROM v", "(1,1)")
}
