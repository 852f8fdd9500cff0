package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

// replaceAroundALoss replaces a view over the table input, which holds 1 and 2, before and after that loses the 1.
func replaceAroundALoss(t *testing.T, conn *pgconn.PgConn, lose func()) {
	const replace = "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT "
	expect(t, conn, replace+"count(*) FROM input")
	expect(t, conn, replace+"count(*), sum(n) FROM input")
	expect(t, conn, "SELECT * FROM v", "2 3")
	lose()
	expectFailure(t, conn, replace+"count(*), sum(n), max(n) FROM input", "55000")
	expect(t, conn, replace+"count(*), sum(n) * 10 AS sum FROM input WHERE n < 100")
	expect(t, conn, "SELECT * FROM v", "2 30")
	expect(t, conn, "CREATE OR REPLACE MATERIALIZED VIEW v WITH (on_replace = 'rebuild') AS SELECT count(*), max(n) FROM input")
	expect(t, conn, "SELECT * FROM v", "1 2")
}

func TestReplacedViewOverATrimmedTopic(t *testing.T) {
	_, conn, c := startWithKafka(t, "input")
	c.Produce("input", 1, `{"n": 1}`, `{"n": 2}`)
	expect(t, conn, topicTable(c, "input", "n int", inJSON))
	replaceAroundALoss(t, conn, func() { connectortest.Check(t, c.DeleteRecords("input", 1, 1)) })
}

func TestReplacedViewOverDeletedFiles(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	server.WriteFile("in/a.csv", "1\n")
	server.WriteFile("in/b.csv", "2\n")
	conn := server.Connect().PgConn()
	expect(t, conn, "CREATE TABLE input (n int) WITH (connector = 'filesystem', path = 'in', format = 'csv', 'source.monitor-interval' = '50 ms')")
	replaceAroundALoss(t, conn, func() { connectortest.Check(t, os.Remove(filepath.Join(server.Dir, "in", "a.csv"))) })
}
