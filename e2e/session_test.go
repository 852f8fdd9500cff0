package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/internal/testserver"
)

func TestConcurrentWritesLoseNoUpdate(t *testing.T) {
	t.Parallel()
	const clients, rounds = 6, 20
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	expect(t, conn, "CREATE TABLE c (id int PRIMARY KEY, n int); INSERT INTO c VALUES (1, 0), (2, 0), (3, 0)")
	expect(t, conn, "CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM c")
	var group sync.WaitGroup
	for range clients {
		client := server.Connect().PgConn()
		group.Go(func() {
			for range rounds {
				for _, sql := range []string{
					"UPDATE c SET n = n + 1 WHERE id = 1",
					"INSERT INTO c VALUES (4, 1) ON CONFLICT (id) DO UPDATE SET n = c.n + 1",
					"BEGIN", "UPDATE c SET n = n - 1 WHERE id = 2", "UPDATE c SET n = n + 1 WHERE id = 3", "COMMIT",
				} {
					if _, err := queryRows(t.Context(), client, sql); err != nil {
						t.Errorf("%s: %v", sql, err)
						return
					}
				}
			}
		})
	}
	group.Wait()
	expect(t, conn, "SELECT n FROM c ORDER BY id", "120", "-120", "120", "120")
	expect(t, conn, "SELECT n FROM total", "240")
}

func TestSnapshotSeesOneInstant(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	reader, writer := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, writer, "CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t")
	expect(t, reader, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	expect(t, writer, "INSERT INTO t VALUES (1)")
	expect(t, reader, "SELECT count(*) FROM t", "1")
	expect(t, writer, "INSERT INTO t VALUES (2)")
	expect(t, reader, "SELECT n, (SELECT count(*) FROM t) FROM v", "1 1")
	expect(t, reader, "COMMIT; SELECT n FROM v", "2")
}

func TestDefinitionsAreHiddenUntilCommit(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	first, second := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, first, "CREATE TABLE old (a int)")
	expect(t, first, "BEGIN; CREATE TABLE t (a int); INSERT INTO t VALUES (1); DROP TABLE old")
	expect(t, first, "CREATE MATERIALIZED VIEW v AS SELECT sum(a) AS n FROM t")
	expectFailure(t, second, "SELECT * FROM t", "42P01")
	expectFailure(t, second, "CREATE VIEW w AS SELECT * FROM old", "55P03")
	expect(t, second, "SELECT count(*) FROM old", "0")
	expect(t, first, "COMMIT")
	expect(t, second, "SELECT n FROM v", "1")
	expectFailure(t, second, "SELECT * FROM old", "42P01")

	expect(t, first, "BEGIN; CREATE TABLE u (a int); INSERT INTO t VALUES (2)")
	expect(t, second, "CREATE TABLE u (b text)")
	expectFailure(t, first, "COMMIT", "42P07")
	expect(t, first, "SELECT n FROM v", "1")
}

func TestClosedSessionLeavesNothing(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	leaving, staying := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, staying, "CREATE TABLE t (a int PRIMARY KEY)")
	expect(t, leaving, "CREATE TEMPORARY VIEW v AS SELECT * FROM t")
	expect(t, leaving, "BEGIN; INSERT INTO t VALUES (1); CREATE MATERIALIZED VIEW m AS SELECT * FROM t")
	expectFailure(t, staying, "SELECT * FROM v", "42P01")
	expect(t, staying, fmt.Sprintf("SELECT pg_terminate_backend(%d)", leaving.PID()), "t")
	expectEventually(t, staying, "SELECT count(*) FROM pg_stat_activity", "1")
	expect(t, staying, "INSERT INTO t VALUES (1); DROP TABLE t")
}

func TestPreparedStatementFollowsDefinitions(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn, other := server.Connect(), server.Connect().PgConn()
	const query = "SELECT b FROM t WHERE a = $1"
	for _, want := range []string{"first", "second"} {
		expect(t, other, "DROP TABLE IF EXISTS t; CREATE TABLE t (a int PRIMARY KEY, b text)")
		if _, err := conn.Exec(t.Context(), "INSERT INTO t VALUES ($1, $2)", 1, want); err != nil {
			t.Fatal(err)
		}
		var got string
		if err := conn.QueryRow(t.Context(), query, 1).Scan(&got); err != nil || got != want {
			t.Fatalf("wanted %q, got %q, %v", want, got, err)
		}
	}
	expect(t, other, "DROP TABLE t; CREATE TABLE t (a int, b int)")
	_, err := conn.Exec(t.Context(), query, 1)
	expectCode(t, err, "0A000")
}

func TestDefinitionsInADriversTransaction(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect()
	err := pgx.BeginFunc(t.Context(), conn, func(tx pgx.Tx) error {
		for _, sql := range []string{
			"CREATE TABLE t (a int)", "CREATE MATERIALIZED VIEW v AS SELECT sum(a) AS n FROM t", "INSERT INTO t VALUES (4), (5)",
		} {
			if err := tx.Conn().PgConn().ExecParams(t.Context(), sql, nil, nil, nil, nil).Read().Err; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, conn.PgConn(), "SELECT n FROM v", "9")
}

func TestCancelledCreateLeavesNothing(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	creator, watcher := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, creator, `CREATE SOURCE slow (n int) WITH ('connector' = 'datagen', 'rows-per-second' = '10', 'number-of-rows' = '1000000')`)
	for _, sql := range []string{
		"CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM slow",
		"CREATE SINK v WITH ('connector' = 'blackhole') AS SELECT * FROM slow",
	} {
		ended := inBackground(t, creator, sql)
		expectEventually(t, watcher, "SELECT name FROM streamsql.jobs", "v")
		expect(t, watcher, fmt.Sprintf("SELECT pg_cancel_backend(%d)", creator.PID()), "t")
		expectCode(t, <-ended, "57014")
		expect(t, watcher, "SELECT name FROM streamsql.jobs")
		expectFailure(t, watcher, "SELECT * FROM v", "42P01")
	}
}

func TestBareSubscribePointsToCopy(t *testing.T) {
	t.Parallel()
	conn, notices := connectForNotices(t, testserver.Start(t))
	expect(t, conn, "CREATE TABLE t (a int)")
	ended := inBackground(t, conn, "SUBSCRIBE t")
	select {
	case err := <-ended:
		t.Fatalf("it ended with %v", err)
	case notice := <-notices:
		if !strings.Contains(notice.Hint, "COPY") {
			t.Errorf("got %+v", notice)
		}
	}
	if err := conn.CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectCode(t, <-ended, "57014")
}

func TestWhatHasNoEffectGetsANotice(t *testing.T) {
	t.Parallel()
	conn, notices := connectForNotices(t, testserver.Start(t))
	for _, sql := range []string{"SET 'parallelism.default' = '4'", "SELECT /*+ BROADCAST(t) */ 1 WHERE false", "VACUUM"} {
		expect(t, conn, sql)
		if len(notices) != 1 || !strings.Contains((<-notices).Message, "no effect") {
			t.Errorf("%s: no notice", sql)
		}
	}
}

func TestFetchWaitsForChanges(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	follower, writer := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, follower, "CREATE TABLE t (a int)")
	expect(t, follower, "DECLARE c CURSOR FOR SUBSCRIBE t")
	written := inBackground(t, writer, "SELECT pg_sleep(0.05); INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2)")
	expect(t, follower, "FETCH 2 FROM c WITH (timeout = '20s')", "+I 1", "+I 2")
	if err := <-written; err != nil {
		t.Fatal(err)
	}
}

func TestBinaryCopyIsPostgreSQLs(t *testing.T) {
	t.Parallel()
	const query = `COPY (SELECT g, 'x' || g, g / 7.0, NULL::date, ARRAY[g] FROM generate_series(1, 3) g ORDER BY g) TO STDOUT (FORMAT binary)`
	var copies [2]bytes.Buffer
	for i, conn := range []*pgx.Conn{testserver.StartPostgres(t).Connect(), testserver.Start(t).Connect()} {
		if _, err := conn.PgConn().CopyTo(t.Context(), &copies[i], query); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(copies[0].Bytes(), copies[1].Bytes()) {
		t.Errorf("wanted %q, got %q", &copies[0], &copies[1])
	}
}

func TestStartupParameters(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	_, err := server.Dial(func(c *pgconn.Config) { c.Database = "other" })
	expectCode(t, err, "3D000")
	_, err = server.Dial(func(c *pgconn.Config) { c.User = "other" })
	expectCode(t, err, "28000")
	conn, err := server.Dial(func(c *pgconn.Config) { c.RuntimeParams["options"] = `-c search_path=a,\ b --statement-timeout=5s` })
	if err != nil {
		t.Fatal(err)
	}
	expect(t, conn, "RESET ALL; SHOW search_path; SHOW statement_timeout", "a, b", "5s")
}

func TestFailedTransactionHoldsNoRow(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	first, second := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, first, "CREATE TABLE t (a int PRIMARY KEY)")
	expectFailure(t, first, "BEGIN; INSERT INTO t VALUES (1); SELECT 1 / 0", "22012")
	expect(t, second, "INSERT INTO t VALUES (1)")
}

func TestStalledSubscriberFailsAndHoldsNoWriter(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TEMPORARY TABLE t (id int PRIMARY KEY, body text)")
	expect(t, conn, "INSERT INTO t VALUES (1, '')")
	expect(t, conn, "DECLARE c CURSOR FOR SUBSCRIBE t")
	// Each update is 16 MB of changes, and a subscription may be 256 MB behind.
	for letter := 'a'; letter <= 'z'; letter++ {
		expect(t, conn, fmt.Sprintf("UPDATE t SET body = repeat('%c', 8 << 20)", letter))
	}
	expectFailure(t, conn, "MOVE ALL FROM c", "54000")
	expect(t, conn, "CLOSE c; SELECT left(body, 1) FROM t", "z")
}

func TestSuspendedPortalOutlivesOtherStatements(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE t AS SELECT g AS a FROM generate_series(1, 50000) g")
	// exchange returns how many rows came.
	exchange := func(messages ...pgproto3.FrontendMessage) (rows int) {
		t.Helper()
		for _, message := range append(messages, &pgproto3.Sync{}) {
			conn.Frontend().Send(message)
		}
		for err := conn.Frontend().Flush(); ; {
			var message pgproto3.BackendMessage
			if err == nil {
				message, err = conn.ReceiveMessage(t.Context())
			}
			switch message.(type) {
			case nil, *pgproto3.ErrorResponse:
				t.Fatalf("got %+v, %v", message, err)
			case *pgproto3.DataRow:
				rows++
			case *pgproto3.ReadyForQuery:
				return rows
			}
		}
	}
	expect(t, conn, "BEGIN; INSERT INTO t VALUES (0)")
	for _, name := range []string{"finished", "abandoned"} {
		exchange(&pgproto3.Parse{Query: "SELECT a FROM t"}, &pgproto3.Bind{DestinationPortal: name}, &pgproto3.Execute{Portal: name, MaxRows: 10})
	}
	expect(t, conn, "DELETE FROM t WHERE a > 100")
	if rest := exchange(&pgproto3.Execute{Portal: "finished"}); rest != 49991 {
		t.Errorf("got %d more rows", rest)
	}
	expect(t, conn, "COMMIT")
	expect(t, conn, "SELECT count(*) FROM t", "101")
}
