package e2e

import (
	"testing"

	"streamsql/internal/testserver"
)

func TestStatementSetInPieces(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	send := func(sql string) error { return conn.Exec(t.Context(), sql).Close() }
	testserver.Run(t, conn, `CREATE TABLE a (n int); CREATE TABLE b (n int);
		CREATE SOURCE s (n int) WITH (connector = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '3')`)
	const totals = "SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b)"
	for _, pieces := range [][]string{
		{"EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT n FROM s; -- first", "INSERT INTO b SELECT 2 * n FROM s;", "END;"},
		{"BEGIN STATEMENT SET", "INSERT INTO a SELECT n FROM s", "INSERT INTO b SELECT 2 * n FROM s", "END"},
	} {
		testserver.Run(t, conn, "TRUNCATE a, b")
		for _, piece := range pieces {
			if err := send(piece); err != nil {
				t.Fatal(err)
			}
		}
		testserver.Expect(t, conn, totals, "6 12")
	}
	if err := send("EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT n FROM s;"); err != nil {
		t.Fatal(err)
	}
	expectCode(t, send("SELEC 1"), "42601")
	testserver.Expect(t, conn, totals, "6 12")
}
