package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

// watchFolder makes a view of so many rows a minute, over the files of a folder of its name.
func watchFolder(t *testing.T, conn *pgconn.PgConn, name, folder, idleTimeout string) {
	t.Helper()
	expect(t, conn, fmt.Sprintf("CREATE TABLE %s_rows (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'format' = 'csv', "+
		"'path' = '%s', 'source.monitor-interval' = '20 ms', 'scan.watermark.idle-timeout' = '%s')", name, folder, idleTimeout))
	expect(t, conn, fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS SELECT window_start, count(*) AS c "+
		"FROM TUMBLE(%[1]s_rows, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end", name))
}

// timeLines returns lines of times, from one count of seconds up to another.
func timeLines(from, to, step int64) string {
	var text strings.Builder
	for second := from; second < to; second += step {
		text.WriteString(stampOf(second*1000) + "\n")
	}
	return text.String()
}

func TestEmptyPartitionHoldsBackUntilIdle(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	server.WriteFile("in/busy.csv", timeLines(0, 61, 30))
	server.WriteFile("in/empty.csv", "")
	watchFolder(t, conn, "patient", "in", "1 h")
	watchFolder(t, conn, "hasty", "in", "50 ms")
	const holding = `SELECT job, regexp_replace("partition", '.*/', '') FROM streamsql.watermarks WHERE holding ORDER BY 1`
	expectEventually(t, conn, holding, "hasty busy.csv", "patient empty.csv")
	expect(t, conn, "SELECT c FROM hasty", "2")
	expect(t, conn, "SELECT c FROM patient")

	expect(t, conn, "CHECKPOINT")
	server.Kill()
	server.AppendFile("in/busy.csv", timeLines(120, 121, 1))
	server.Start()
	conn = server.Connect().PgConn()
	expectEventually(t, conn, "SELECT name, rows_in FROM streamsql.jobs ORDER BY 1", "hasty 4", "patient 4")
	expect(t, conn, "SELECT c FROM patient")

	server.AppendFile("in/empty.csv", timeLines(10, 71, 60))
	expectEventually(t, conn, "SELECT c FROM patient", "3")
	expectEventually(t, conn, "SELECT name, late_rows FROM streamsql.jobs ORDER BY 1", "hasty 2", "patient 0")
}

func TestPauseIsNotIdleness(t *testing.T) {
	t.Parallel()
	const files, idleTimeout = 40, 300 * time.Millisecond
	server := testserver.Start(t, "--workers", "1")
	conn := server.Connect().PgConn()
	for i := range files {
		server.WriteFile(fmt.Sprintf("in/%d.csv", i), timeLines(0, 1, 1))
	}
	watchFolder(t, conn, "minutes", "in", fmt.Sprint(idleTimeout.Milliseconds(), " ms"))
	// One file moves, so the others begin to wait.
	server.AppendFile("in/0.csv", timeLines(1, 2, 1))
	expectEventually(t, conn, "SELECT rows_in FROM streamsql.jobs", fmt.Sprint(files+1))
	expect(t, conn, "ALTER JOB minutes PAUSE")
	for i := range files {
		server.AppendFile(fmt.Sprintf("in/%d.csv", i), timeLines(30, 601, 30))
	}
	time.Sleep(idleTimeout)
	expect(t, conn, "ALTER JOB minutes RESUME")
	expectEventually(t, conn, "SELECT count(*), sum(c) FROM minutes", fmt.Sprint(10, 20*files+1))
	expect(t, conn, "SELECT late_rows FROM streamsql.jobs", "0")
}

func TestReplayOfDenseAndSparsePartitions(t *testing.T) {
	t.Parallel()
	const day, month = 86400, 30 * 86400
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	server.WriteFile("in/dense.csv", timeLines(0, month+1, 10))
	server.WriteFile("in/sparse.csv", timeLines(0, month+1, day))
	watchFolder(t, conn, "minutes", "in", "1 ms")
	expect(t, conn, "SELECT count(*), sum(c) FROM minutes", fmt.Sprint(month/60, month/10+month/day))
	expect(t, conn, "SELECT late_rows, state_bytes < 1000 FROM streamsql.jobs", "0 t")
}

func TestDayWindowsKeepTheirZone(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	expect(t, conn, "CREATE TABLE e (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts); SET TimeZone = 'America/New_York'")
	expect(t, conn, "CREATE MATERIALIZED VIEW days AS SELECT window_start, window_end, count(*) AS hours "+
		"FROM TUMBLE(e, ts, INTERVAL '1' DAY) GROUP BY window_start, window_end")
	expect(t, conn, "CREATE MATERIALIZED VIEW two_days AS SELECT count(*) AS hours "+
		"FROM HOP(e, ts, INTERVAL '1' DAY, INTERVAL '2' DAY) GROUP BY window_start, window_end")
	const hourly = "INSERT INTO e SELECT generate_series(TIMESTAMPTZ '%s', '%s', INTERVAL '1' HOUR)"
	expect(t, conn, fmt.Sprintf(hourly, "2024-03-01 05:00Z", "2024-06-01 00:00Z"))

	server.Env = []string{"TZ=Asia/Tokyo"}
	server.Restart()
	conn = server.Connect().PgConn()
	expect(t, conn, fmt.Sprintf(hourly, "2024-06-01 01:00Z", "2024-12-01 00:00Z"))
	expect(t, conn, "SELECT * FROM days WHERE hours <> 24 ORDER BY 1",
		"2024-03-10 05:00:00+00 2024-03-11 04:00:00+00 23", "2024-11-03 04:00:00+00 2024-11-04 05:00:00+00 25")
	expect(t, conn, "SELECT hours FROM two_days WHERE hours <> 48 ORDER BY 1", "24", "47", "47", "49", "49")
}

// An aggregate that merges slices must find the windows that the window function gives each row.
func TestSlicedWindowsAcrossClockChanges(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE e (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts)")
	for _, day := range []string{"2024-03-08", "2024-04-04", "2024-09-06", "2024-10-03", "2024-11-01"} {
		expect(t, conn, fmt.Sprintf("INSERT INTO e SELECT TIMESTAMPTZ '%s' + i * INTERVAL '13 min' FROM generate_series(0, 500) AS i", day))
	}
	for _, zone := range []string{"America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"} {
		expect(t, conn, "SET TimeZone = '"+zone+"'")
		for _, window := range []string{
			"HOP(e, ts, '1 h', '3 h')", "HOP(e, ts, '20 min', '50 min')", "HOP(e, ts, '90 min', '4 h', '10 min')", "HOP(e, ts, '2 h', '1 day')",
			"HOP(e, ts, '1 day', '3 days', '2 h')", "CUMULATE(e, ts, '1 h', '1 day')", "CUMULATE(e, ts, '15 min', '1 h')", "CUMULATE(e, ts, '30 min', '3 h')",
		} {
			counted := func(what string) string {
				return fmt.Sprintf("(SELECT window_start, window_end, count(%s) FROM %s GROUP BY 1, 2)", what, window)
			}
			expect(t, conn, fmt.Sprintf("SELECT '%s', * FROM ((%s EXCEPT ALL %s) UNION ALL (%[3]s EXCEPT ALL %[2]s)) ORDER BY 2, 3 LIMIT 6",
				zone, counted("*"), counted("DISTINCT ts")))
		}
	}
}
