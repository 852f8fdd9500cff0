package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

// figuresByJob runs a query whose rows are a job's name and a number.
func figuresByJob(t *testing.T, conn *pgconn.PgConn, sql string) map[string]int {
	t.Helper()
	rows, err := queryRows(t.Context(), conn, sql)
	figures := map[string]int{}
	for _, row := range rows {
		if name, figure, _ := strings.Cut(row, " "); err == nil {
			figures[name], err = strconv.Atoi(figure)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return figures
}

func TestStateStopsGrowing(t *testing.T) {
	t.Parallel()
	const (
		tumble  = "TUMBLE(e, ts, INTERVAL '1' MINUTE)"
		hop     = "HOP(e, ts, INTERVAL '20' SECOND, INTERVAL '1' MINUTE)"
		session = "SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)"
		grouped = " GROUP BY k, window_start, window_end "
		late    = "ALLOW LATENESS INTERVAL '1' MINUTE"
		near    = " a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '5' SECOND AND a.ts + INTERVAL '9' SECOND AND a.n < b.n"
	)
	queries := map[string]string{
		"tumble":            "SELECT k, count(DISTINCT n), array_agg(n ORDER BY n) FROM " + tumble + grouped + late + " LATE ROWS INTO missed",
		"hop":               "SELECT k, sum(n) FROM " + hop + grouped,
		"triggers":          "SELECT k, max(n) FROM " + hop + grouped + "EMIT EVERY 2 ROWS DISCARDING EVICT KEEP LAST 3 ROWS " + late,
		"cumulate":          "SELECT k, sum(n) FROM CUMULATE(e, ts, INTERVAL '20' SECOND, INTERVAL '1' MINUTE)" + grouped,
		"session":           "SELECT k, sum(n) FROM " + session + grouped + late,
		"session_rows":      "SELECT k, count(DISTINCT n) FROM " + session + grouped,
		"session_evicting":  "SELECT k, sum(n) FROM " + session + grouped + "EMIT EVERY 3 ROWS EVICT KEEP LAST 2 ROWS " + late,
		"session_divided":   "SELECT k, count(*) FROM " + session + grouped + ", n EMIT ON UPDATE " + late,
		"count_windows":     "SELECT count(DISTINCT ts) FROM COUNT_HOP(TABLE e PARTITION BY n, 4, 10) WHERE k % 5 > 0 GROUP BY n, window_id, k",
		"window_top":        "SELECT n FROM (SELECT *, rank() OVER (PARTITION BY window_start, window_end, k ORDER BY n) AS r FROM " + hop + ") WHERE r < 3",
		"window_join":       "SELECT a.n FROM " + tumble + " a FULL JOIN " + tumble + " b ON a.k = b.k AND a.window_end = b.window_end AND a.n < b.n",
		"interval_join":     "SELECT a.n FROM e a FULL JOIN e b ON" + near,
		"interval_anti":     "SELECT a.n FROM e a WHERE NOT EXISTS (SELECT FROM e b WHERE" + near + ")",
		"temporal_join":     "SELECT a.k, b.k AS other FROM e a JOIN latest FOR SYSTEM_TIME AS OF a.ts AS b ON a.n = b.n",
		"over_range":        "SELECT max(n) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '5' SECOND PRECEDING) FROM e",
		"over_rows":         "SELECT sum(k) OVER (PARTITION BY n ORDER BY ts ROWS 5 PRECEDING), sum(k) OVER (PARTITION BY n ORDER BY ts) AS s FROM e",
		"pattern":           "SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES a.n AS x PATTERN (a b* c) WITHIN INTERVAL '9' SECOND DEFINE c AS n > 99)",
		"pattern_with_prev": "SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY n ORDER BY ts MEASURES a.k AS x PATTERN (a b) WITHIN INTERVAL '9' SECOND DEFINE b AS k < PREV(k))",
	}
	conn := testserver.Start(t, "--workers", "2").Connect().PgConn()
	expect(t, conn, "CREATE TABLE e (k INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '30' SECOND)")
	expect(t, conn, "CREATE VIEW latest AS SELECT k, n, ts FROM (SELECT *, row_number() OVER (PARTITION BY n ORDER BY ts DESC) AS r FROM e) WHERE r = 1")
	for name, query := range queries {
		expect(t, conn, "CREATE MATERIALIZED VIEW "+name+" AS "+query)
	}
	// A row a second, in a pattern that repeats every 840, with keys that come and go.
	const period = 840
	stateAfter := func(from, to int) map[string]int {
		for start := from; start < to; start += period {
			expect(t, conn, fmt.Sprintf("INSERT INTO e SELECT i / 12, i %% 7, TIMESTAMP '2024-01-01' + (i - i %% 3 * 4) * INTERVAL '1' SECOND "+
				"FROM generate_series(%d, %d) AS i", start, start+period-1))
		}
		expect(t, conn, "CHECKPOINT")
		return figuresByJob(t, conn, "SELECT job, sum(state_bytes) FROM streamsql.operators GROUP BY job")
	}
	early, later := stateAfter(0, period), stateAfter(period, 10*period)
	for name := range queries {
		if early[name] == 0 || later[name] > early[name]*3/2 {
			t.Errorf("%s: %d bytes of state, and %d after ten times the input", name, early[name], later[name])
		}
	}
}

func TestStateTTLLeavesNothing(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t, "--workers", "2").Connect().PgConn()
	expect(t, conn, "CREATE TABLE u (id INT PRIMARY KEY, k INT, n INT); CREATE TABLE e (k INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)")
	for name, query := range map[string]string{
		"grouped":      "SELECT k, count(*) AS c, count(DISTINCT n) AS d, max(n), array_agg(n ORDER BY n) FROM u GROUP BY k",
		"appended":     "SELECT k, count(DISTINCT n) FROM e GROUP BY k",
		"triggered":    "SELECT k, sum(n) FROM e GROUP BY k EMIT EVERY 2 ROWS EVICT KEEP LAST 2 ROWS",
		"joined":       "SELECT a.id, b.id AS other FROM u a FULL JOIN u b ON a.k = b.n",
		"top":          "SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY n) AS r FROM u) WHERE r <= 2",
		"first_row":    "SELECT n FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY ts) AS r FROM e) WHERE r = 1",
		"last_row":     "SELECT n FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY ts DESC) AS r FROM e) WHERE r = 1",
		"over_time":    "SELECT sum(n) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM e",
		"over_any":     "SELECT id, sum(n) OVER (PARTITION BY k ORDER BY id) FROM u",
		"pattern":      "SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES a.n AS x PATTERN (a b* c) DEFINE c AS n > 99)",
		"count_window": "SELECT k, window_id, n % 2 AS odd, sum(n) FROM COUNT_TUMBLE(TABLE e PARTITION BY k, 7) GROUP BY 1, 2, 3",
	} {
		expect(t, conn, "CREATE MATERIALIZED VIEW "+name+" WITH (state_ttl = '100 ms') AS "+query)
	}
	const kept = "SELECT job, operator, state_entries FROM streamsql.operators WHERE state_entries > 0"
	expect(t, conn, "INSERT INTO u SELECT i, i % 10, i % 7 FROM generate_series(1, 100) AS i; "+
		"INSERT INTO e SELECT i % 10, i % 7, TIMESTAMP '2024-01-01' + i * INTERVAL '1' SECOND FROM generate_series(1, 100) AS i")
	expectEventually(t, conn, kept)
	expect(t, conn, "SELECT count(*), min(c) FROM grouped", "10 10")

	expect(t, conn, "DELETE FROM u WHERE id <= 50; UPDATE u SET n = n + 1 WHERE id = 100")
	expect(t, conn, "SELECT k, c FROM grouped WHERE c <> 10", "0 1")
	expect(t, conn, "SELECT (SELECT count(*) FROM joined) > 0, (SELECT count(*) FROM top) > 0, (SELECT count(*) FROM over_any) > 0", "t t t")
	expectEventually(t, conn, kept)
	expect(t, conn, "SELECT name, state, error FROM streamsql.jobs WHERE state <> 'running' OR error IS NOT NULL")
}

// hopInput makes a table of so many rows, in 20 slides of a second and 10 keys.
func hopInput(rows int) string {
	return fmt.Sprintf("CREATE TABLE e (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts); "+
		"INSERT INTO e SELECT i %% 10, TIMESTAMP '2024-01-01' + i * 20.0 / %d * INTERVAL '1' SECOND FROM generate_series(1, %[1]d) AS i", rows)
}

func hopView(slides int) string {
	return fmt.Sprintf("CREATE MATERIALIZED VIEW hop%d AS SELECT k, count(*), max(ts) "+
		"FROM HOP(e, ts, INTERVAL '1' SECOND, INTERVAL '%[1]d seconds') GROUP BY k, window_start, window_end", slides)
}

func TestHopWorkDoesNotGrowWithOverlap(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	for _, sql := range []string{hopInput(50_000), hopView(2), hopView(100)} {
		expect(t, conn, sql)
	}
	if work := figuresByJob(t, conn, "SELECT job, sum(rows_in) FROM streamsql.operators GROUP BY job"); work["hop2"] == 0 || work["hop100"] > work["hop2"]*5/4 {
		t.Errorf("rows that operators took in: %v", work)
	}
}

func BenchmarkHopWindow(b *testing.B) {
	const rows = 2_000_000
	conn := testserver.Start(b).Connect().PgConn()
	testserver.Run(b, conn, hopInput(rows))
	for _, slides := range []int{2, 10, 100, 1000} {
		b.Run(fmt.Sprint("slides=", slides), func(b *testing.B) {
			for b.Loop() {
				testserver.Run(b, conn, hopView(slides))
				testserver.Run(b, conn, fmt.Sprint("DROP MATERIALIZED VIEW hop", slides))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
