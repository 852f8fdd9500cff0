package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"streamsql/internal/testserver"
)

// The table and each view's state are several times the budget. One view is kept up from
// the start, and the others are filled from the table.
func TestStateBeyondMemoryStaysRight(t *testing.T) {
	t.Parallel()
	const rows = 48_000
	queries := []string{
		"SELECT count(*), sum(length(last)) FROM (SELECT k, max(body) AS last FROM t GROUP BY k)",
		"SELECT count(*), sum(length(a.body || b.body)) FROM t a JOIN t b ON a.id = b.k",
		"SELECT count(*), sum(id) FROM (SELECT DISTINCT ON (k) id, body FROM t ORDER BY k, body DESC)",
	}
	server := testserver.Start(t, "--memory", "8MiB")
	conn := server.Connect().PgConn()
	expect(t, conn, "CREATE TABLE t (id int PRIMARY KEY, k int, body text)")
	expect(t, conn, "CREATE MATERIALIZED VIEW v0 AS "+queries[0])
	for from := 0; from < rows; from += rows / 12 {
		expect(t, conn, fmt.Sprintf("INSERT INTO t SELECT n, n * 7919 %% 40009, n || repeat('x', 150) FROM generate_series(%d, %d) n", from, from+rows/12-1))
	}
	for v := 1; v < len(queries); v++ {
		expect(t, conn, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", v, queries[v]))
	}
	if files, err := os.ReadDir(filepath.Join(server.Dir, "data", "cold")); err != nil || len(files) == 0 {
		t.Fatalf("nothing was evicted: %v", err)
	}
	for round := range 2 {
		expect(t, conn, fmt.Sprintf("DELETE FROM t WHERE id %% 23 = %d; UPDATE t SET k = k + 1, body = body || 'y' WHERE id %% 19 = %[1]d", round))
		server.Flags = []string{"--memory", "8MiB", "--workers", fmt.Sprint(3 - 2*round)}
		server.Restart()
		conn = server.Connect().PgConn()
		for v, query := range queries {
			expect(t, conn, fmt.Sprintf("SELECT count(*) FROM (SELECT * FROM v%d INTERSECT %s)", v, query), "1")
		}
	}
}
