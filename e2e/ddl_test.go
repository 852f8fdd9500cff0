package e2e

import (
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

func TestTagsAndNoticesOfDefinitions(t *testing.T) {
	t.Parallel()
	conn, notices := connectForNotices(t, testserver.Start(t))
	const files = "WITH (connector = 'filesystem', path = 'out', format = 'debezium-json')"
	for _, c := range []struct{ sql, tag, notice string }{
		{"CREATE FUNCTION one() RETURNS int SECURITY DEFINER RETURN 1", "CREATE FUNCTION", `SECURITY DEFINER has no effect here: function "one" reads with the rights of its caller`},
		{"CREATE TABLE t AS SELECT generate_series(1, 3) AS n", "SELECT 3", ""},
		{"CREATE TABLE IF NOT EXISTS t (n int)", "CREATE TABLE", `relation "t" already exists, skipping`},
		{"DROP VIEW IF EXISTS v", "DROP VIEW", `view "v" does not exist, skipping`},
		{"CREATE VIEW v AS SELECT n FROM t", "CREATE VIEW", ""},
		{"CREATE MATERIALIZED VIEW m AS SELECT sum(n) FROM v", "CREATE MATERIALIZED VIEW", ""},
		{"CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT SUM(n) FROM v", "CREATE MATERIALIZED VIEW", `job "m" has the same plan, and keeps its state and positions`},
		{"CREATE OR REPLACE MATERIALIZED VIEW m WITH (state_ttl = '1 h') AS SELECT sum(n) FROM v", "CREATE MATERIALIZED VIEW", `job "m" has a new state_ttl, and keeps its state and positions`},
		{"CREATE OR REPLACE VIEW v AS SELECT n FROM t WHERE n > 1", "CREATE VIEW", `job "m" has a new plan, and starts afresh`},
		{"DROP VIEW v CASCADE", "DROP VIEW", "drop cascades to materialized view m"},
		{"CREATE TABLE f (n int) " + files, "CREATE TABLE", ""},
		{"INSERT INTO f VALUES (1), (2)", "INSERT 0 2", ""},
		{"CREATE SINK hole WITH (connector = 'blackhole') AS SELECT * FROM f", "INSERT 0 2", ""},
		{"INSERT INTO f SELECT n FROM t", "INSERT 0 0", `started job "insert_into_f_1"`},
		{"ALTER TABLE f ADD COLUMN more int", "ALTER TABLE", `job "insert_into_f_1" keeps the columns that "f" had when the job was created`},
		{"DROP JOB insert_into_f_1", "DROP JOB", ""},
	} {
		results, err := conn.Exec(t.Context(), c.sql).ReadAll()
		if err != nil {
			t.Fatalf("%s: %v", c.sql, err)
		}
		var messages []string
		for len(notices) > 0 {
			messages = append(messages, (<-notices).Message)
		}
		if tag, notice := results[0].CommandTag.String(), strings.Join(messages, "; "); tag != c.tag || notice != c.notice {
			t.Errorf("%s: got %q and %q, want %q and %q", c.sql, tag, notice, c.tag, c.notice)
		}
	}
}

func TestJobKeepsItsParameters(t *testing.T) {
	t.Parallel()
	client := testserver.Start(t).Connect()
	conn := client.PgConn()
	expect(t, conn, "CREATE TABLE f (n int, s text) WITH (connector = 'filesystem', path = 'f', format = 'json')")
	for i, word := range []string{"it's", "two"} {
		if _, err := client.Exec(t.Context(), "INSERT INTO f VALUES ($1, $2)", i, word); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, conn, "SELECT * FROM f ORDER BY n", "0 it's", "1 two")
}

func TestExplainMakesNothing(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE t (n int)")
	for _, sql := range []string{
		"CREATE MATERIALIZED VIEW made AS SELECT sum(n) FROM t",
		"CREATE TABLE made AS SELECT sum(n) FROM t",
		"CREATE SINK made WITH (connector = 'blackhole') AS SELECT sum(n) FROM t",
	} {
		if lines, err := queryRows(t.Context(), conn, "EXPLAIN "+sql); err != nil || !strings.Contains(strings.Join(lines, "\n"), "sum(") {
			t.Errorf("EXPLAIN %s: got %q, %v", sql, lines, err)
		}
		expectFailure(t, conn, "SELECT * FROM made", "42P01")
	}
}

func TestFinishedInsertsDoNotPileUp(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE hole (n int) WITH (connector = 'blackhole')")
	expect(t, conn, "CREATE JOB named AS INSERT INTO hole VALUES (0)")
	for range 110 {
		expect(t, conn, "INSERT INTO hole VALUES (1)")
	}
	expect(t, conn, "SELECT count(*), count(*) FILTER (WHERE name = 'named') FROM streamsql.jobs", "101 1")
}
