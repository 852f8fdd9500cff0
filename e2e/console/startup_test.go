package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

// awaitValue runs statements until the last gives the value.
func awaitValue(t *testing.T, server *testserver.Server, sql, want string) {
	t.Helper()
	conn := server.Connect().PgConn()
	testserver.Eventually(t, sql, want, func() string { return strings.Join(testserver.Run(t, conn, sql), "\n") })
}

func TestInitScriptRunsEachStatementOnce(t *testing.T) {
	t.Parallel()
	server := testserver.New(t, "--init", "init.sql")
	script := `CREATE SCHEMA s; SET search_path = s; CREATE TABLE t (n int); INSERT INTO t VALUES (1); INSERT INTO t VALUES (1);
		BEGIN; INSERT INTO t VALUES (10); COMMIT;
`
	server.WriteFile("init.sql", script+"BEGIN; INSERT INTO t VALUES (100); SELECT 1 / 0; COMMIT;")
	expectPieces(t, server.StartFailing(), "init.sql:3: division by zero")

	script += "BEGIN; INSERT INTO t VALUES (100); COMMIT;"
	for _, factor := range []string{"1", "1", "2", "1"} {
		server.WriteFile("init.sql", script+"CREATE OR REPLACE VIEW v AS SELECT sum(n) || ' times "+factor+"' FROM t;")
		server.Start()
		awaitValue(t, server, "TABLE s.v", "112 times "+factor)
		server.Kill()
	}
}

func TestInitYAML(t *testing.T) {
	t.Parallel()
	server := testserver.New(t, "--init", "examples/pipeline.yaml")
	if err := os.CopyFS(filepath.Join(server.Dir, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	server.Start()
	awaitValue(t, server, "SELECT sum(amount) FROM open_orders", "445.75")
	awaitValue(t, server, "DROP JOB spending_log; DROP SINK IF EXISTS spending_log; ALTER JOB track_open_orders PAUSE; SELECT sum(spent) FROM spending", "565.75")

	server.Stop()
	content, err := os.ReadFile("../../examples/pipeline.yaml")
	if err != nil {
		t.Fatal(err)
	}
	server.WriteFile("examples/pipeline.yaml", strings.Replace(string(content), "status <> 'cancelled'", "true", 1))
	server.Start()
	awaitValue(t, server, "SELECT sum(spent) FROM spending", "645.75")
	awaitValue(t, server, "SELECT string_agg(name || ' ' || state, ', ' ORDER BY name) FROM streamsql.jobs", "spending running, spending_log running, track_open_orders paused")

	server.Stop()
	server.WriteFile("examples/pipeline.yaml", "views:\n  - name: v\n    query: |\n      SELECT id,\n        nope FROM shop_orders\n")
	expectPieces(t, server.StartFailing(), `pipeline.yaml:5: column \"nope\" does not exist`)
}

func TestDemoIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	const live = `SELECT (SELECT count(*) FROM demo.auctions) = 12 AND (SELECT count(*) FROM demo.top_bidders) = 10
		AND EXISTS (TABLE demo.hot_items) AND EXISTS (TABLE demo.bids_per_second) AND count(*) = 4 AND bool_and(state = 'running') FROM streamsql.jobs`
	server := testserver.Start(t, "--demo")
	awaitValue(t, server, live, "t")
	awaitValue(t, server, "DROP MATERIALIZED VIEW demo.top_bidders; SELECT 1", "1")
	server.Restart()
	awaitValue(t, server, live, "t")
}
