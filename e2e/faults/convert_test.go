package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"streamsql/internal/sqlerr"
)

const replaceView = "CREATE OR REPLACE MATERIALIZED VIEW v AS "

// expectKept replaces the view v, which must keep its state and say so.
func (s *server) expectKept(query, detail string) {
	s.t.Helper()
	if s.run(replaceView + query); s.notices[0] != `job "v" has a new plan, and keeps its state and positions` || !strings.Contains(s.details[0], detail) {
		s.t.Fatalf("%s\n got %q, %q\nwant %s", query, s.notices, s.details, detail)
	}
}

// forgetting offers six numbers to a view, and then lets the source lose them.
func forgetting(t *testing.T, query string) (*server, *world, func() *server) {
	s, w, config := startProbed(t)
	s.run(replaceView + query)
	s.offer(w, 6, "v", "(6)")
	w.change(func() { w.forgotten = 6 })
	return s, w, func() *server {
		config.Workers++
		return start(t, config)
	}
}

func TestReplacedViewKeepsWhatItsSourceHasLost(t *testing.T) {
	const all = "SELECT * FROM v ORDER BY 1"
	s, w, restart := forgetting(t, "SELECT n % 2 AS g, sum(n) AS s FROM numbers GROUP BY 1 HAVING sum(n) > 10")
	s.run("CREATE JOB j AS INSERT INTO pairs SELECT g, s FROM v")
	s.expectWritten(w, "+(0,12)")
	s.expectKept("SELECT n % 2 AS g, sum(n) AS s, sum(n) * 2 AS twice FROM numbers GROUP BY 1 HAVING sum(n) > 10", "from those that it had")
	s.expect(all, "(0,12,24)")
	s.expectWritten(w, "")

	// Two conversions wait in the checkpoint of a paused view.
	s.run("ALTER JOB v PAUSE")
	s.expectKept("SELECT n % 2 AS g, sum(n) AS s, 6 / (sum(n) - 9) AS twice FROM numbers GROUP BY 1", "from that state")
	s.expectKept("SELECT n % 2 AS g, sum(n) AS s, -sum(n) AS twice FROM numbers GROUP BY 1", "from that state")
	s.stop()
	s = restart()
	s.expectError(all, sqlerr.ObjectNotInPrerequisiteState)
	s.run("ALTER JOB v RESUME")
	s.expect(all, "(0,12,-12) (1,9,-9)")
	s.expectWritten(w, "+(1,9)")

	s.expectKept("SELECT n % 2 AS g, sum(n) AS s, -sum(n) AS twice FROM numbers WHERE n <> 7 GROUP BY 1", "count as the old query took them")
	s.offer(w, 8, "v", "(8)")
	s.expect(all, "(0,20,-20) (1,9,-9)")

	const other = " AS SELECT n % 2 AS g, sum(n) AS s, max(n)::numeric AS twice FROM numbers GROUP BY 1"
	s.expectError("CREATE OR REPLACE MATERIALIZED VIEW v"+other, sqlerr.ObjectNotInPrerequisiteState)
	s.expect(all, "(0,20,-20) (1,9,-9)")
	s.run("DROP JOB j")
	s.expectNotices("CREATE OR REPLACE MATERIALIZED VIEW v WITH (on_replace = 'rebuild')"+other,
		`job "v" has a new plan, and starts afresh, without the rows that "numbers" no longer holds`)
	s.expect(all, "(0,8,8) (1,7,7)")
}

func TestReplacedAppendOnlyViewKeepsItsRows(t *testing.T) {
	s, w, restart := forgetting(t, "SELECT n / 2 AS half FROM numbers WHERE n > 2")
	s.run("CREATE JOB j AS INSERT INTO pairs SELECT half, 0 FROM v", "CREATE MATERIALIZED VIEW least_half AS SELECT min(half) FROM v")
	s.expectWritten(w, "+(1,0) +(2,0) +(2,0) +(3,0)")
	s.expectKept("SELECT n / 2 AS half, n FROM numbers WHERE n / 2 > 1", "They have NULL for n.")
	s.offer(w, 7, "v", "(7)")
	s.stop()
	s = restart()
	s.expect("SELECT * FROM v", "(2,) (2,) (3,) (3,7)")
	s.expect("SELECT * FROM least_half", "(2)")
	s.expectWritten(w, "+(3,0)")
}

func TestReplacedViewKeepsItsWindows(t *testing.T) {
	s, _, _ := startProbed(t)
	const windows, group = " FROM TUMBLE(events, ts, INTERVAL '1 day')", " GROUP BY window_start, window_end"
	s.run("CREATE TABLE events (tag text, n int8, ts timestamp, WATERMARK FOR ts AS ts) WITH (retention = '1 ms')",
		replaceView+"SELECT window_start, window_end, sum(n)"+windows+group,
		"INSERT INTO events VALUES ('a', 1, '2000-01-01'), ('a', 2, '2000-01-02')")
	s.await("SELECT count(*) FROM events", "(0)")
	s.expectKept("SELECT window_start, window_end, sum(n), -sum(n) AS minus"+windows+" WHERE tag = 'b'"+group, "1 kept")
	s.run("INSERT INTO events VALUES ('a', 10, '2000-01-02'), ('b', 20, '2000-01-02'), ('b', 7, '2000-01-01'), ('b', 0, '2000-01-03')")
	s.expect("SELECT sum, minus FROM v ORDER BY window_start", "(1,-1) (22,-22)")
	s.expectError(replaceView+"SELECT window_start, window_end, sum(length(tag)::int8)"+windows+group, sqlerr.ObjectNotInPrerequisiteState)
}

// TestReplacedViewEqualsItsQuery replaces a view at random, between writes, pauses, rollbacks and restarts.
func TestReplacedViewEqualsItsQuery(t *testing.T) {
	for seed, from := range []string{
		"(SELECT k, n FROM t) b", "(SELECT k % 5 AS k, max(n) AS n FROM t GROUP BY 1) b", "(SELECT a.k, z.n FROM t a JOIN t z ON z.k = a.n) b", "e",
	} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		s, _, config := startProbed(t)
		query := "SELECT k, n, 0 AS x FROM " + from
		s.run("CREATE TABLE t (k int PRIMARY KEY, n int)", "CREATE TABLE e (k int, n int, ts timestamp DEFAULT '2000-01-01', WATERMARK FOR ts AS ts)",
			replaceView+query, "CREATE INDEX ON v (x)", "CREATE MATERIALIZED VIEW sums AS SELECT k, sum(n) AS n, sum(x) AS x FROM v GROUP BY k")
		kept := 0
		for range 30 {
			next := fmt.Sprintf("SELECT k, %s AS n, %s AS x FROM %s WHERE %s", pick(r, "n", "n", "n % 3"), pick(r, "0", "n + k", "k * 2"), from,
				pick(r, "true", "true", "n > 2", "n > 2 AND n + k < 15"))
			s.run(pick(r, "SELECT 1", "ALTER JOB v PAUSE", "ALTER JOB sums PAUSE"))
			for _, table := range []string{"t (k, n) VALUES (%d, %d) ON CONFLICT (k) DO UPDATE SET n = excluded.n", "e (k, n) VALUES (%d, %d)"} {
				s.run(fmt.Sprintf("INSERT INTO "+table, r.IntN(10), r.IntN(10)))
			}
			if r.IntN(5) == 0 {
				s.run("BEGIN", replaceView+next, "ROLLBACK")
			} else if s.run(replaceView + next); strings.Contains(strings.Join(s.details, ""), "Its rows are rebuilt") {
				query, kept = next, kept+1
			} else {
				query = next
			}
			if r.IntN(6) == 0 {
				s.stop()
				s = start(t, config)
			}
			if r.IntN(3) == 0 {
				continue
			}
			s.run("ALTER JOB v RESUME", "ALTER JOB sums RESUME")
			for _, check := range [][2]string{
				differ("SELECT * FROM v", query), differ("SELECT * FROM v WHERE x = 0", "SELECT * FROM ("+query+") q WHERE x = 0"),
				differ("SELECT * FROM sums", "SELECT k, sum(n), sum(x) FROM v GROUP BY k"),
			} {
				s.expect(check[0], check[1])
			}
		}
		if kept == 0 {
			t.Errorf("no view over %s was converted", from)
		}
	}
}
