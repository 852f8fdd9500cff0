package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

func copyIn(t *testing.T, conn *pgconn.PgConn, sql, data string) error {
	_, err := conn.CopyFrom(t.Context(), strings.NewReader(data), sql)
	return err
}

// expectWaiting starts a statement, and checks that it does not end at once.
func expectWaiting(t *testing.T, conn *pgconn.PgConn, sql string) <-chan error {
	t.Helper()
	ended := inBackground(t, conn, sql)
	select {
	case err := <-ended:
		t.Fatalf("%s did not wait: %v", sql, err)
	case <-time.After(50 * time.Millisecond):
	}
	return ended
}

func TestSequencesRepeatNoValue(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	expect(t, conn, "CREATE TABLE t (id serial PRIMARY KEY, v int); CREATE SEQUENCE s")
	var group sync.WaitGroup
	for range 4 {
		client := server.Connect().PgConn()
		group.Go(func() {
			_, err := queryRows(t.Context(), client, "INSERT INTO t (v) SELECT g FROM generate_series(1, 5000) g")
			if err := errors.Join(err, copyIn(t, client, "COPY t (v) FROM STDIN", strings.Repeat("1\n", 5000))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	expect(t, conn, "SELECT count(*), max(id) FROM t", "40000 40000")
	expect(t, conn, "SELECT max(nextval) FROM (SELECT nextval('s') FROM generate_series(1, 100)) g", "100")

	server.Stop()
	server.Start()
	conn = server.Connect().PgConn()
	expect(t, conn, "SELECT nextval('s')", "101")
	expect(t, conn, "BEGIN; TRUNCATE t RESTART IDENTITY; INSERT INTO t (v) VALUES (1); SELECT nextval('s')", "102")

	server.Restart()
	conn = server.Connect().PgConn()
	expect(t, conn, "INSERT INTO t (v) VALUES (1) RETURNING id > 40000, nextval('s') > 102", "t t")
	expect(t, conn, "ALTER SEQUENCE s RESTART WITH 7; SELECT setval('t_id_seq', 900000)", "900000")

	server.Restart()
	expect(t, server.Connect().PgConn(), "SELECT nextval('s'), nextval('t_id_seq')", "7 900001")
}

func TestSequencePrivileges(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, `CREATE TABLE s (id serial); CREATE TABLE i (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
		CREATE ROLE app; GRANT INSERT ON ALL TABLES IN SCHEMA public TO app; GRANT CREATE ON SCHEMA public TO app; SET ROLE app`)
	expect(t, conn, "INSERT INTO i DEFAULT VALUES")
	expectFailure(t, conn, "INSERT INTO s DEFAULT VALUES", "42501")
	expectFailure(t, conn, "CREATE TABLE c (i int REFERENCES i)", "42501")
	expect(t, conn, "RESET ROLE; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO app; SET ROLE app; INSERT INTO s DEFAULT VALUES")
	expectFailure(t, conn, "SELECT setval('s_id_seq', 1)", "42501")
	expectFailure(t, conn, "ALTER SEQUENCE s_id_seq RESTART", "42501")
}

func TestForeignKeysWait(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	first, second := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, first, `CREATE TABLE p (id int PRIMARY KEY, n int); INSERT INTO p VALUES (1), (2), (3), (4);
		CREATE TABLE kept (p int REFERENCES p); CREATE TABLE owned (p int REFERENCES p ON DELETE CASCADE)`)

	// Referring to a row holds up neither others that do so, nor changes to its other columns.
	expect(t, first, "BEGIN; INSERT INTO kept VALUES (1)")
	expect(t, second, "INSERT INTO owned VALUES (1); UPDATE p SET n = 1")
	deleted := expectWaiting(t, second, "DELETE FROM p WHERE id = 1")
	expect(t, first, "UPDATE p SET n = 2 WHERE id = 1; COMMIT")
	expectCode(t, <-deleted, "23503")

	expect(t, first, "BEGIN; INSERT INTO owned VALUES (2)")
	deleted = expectWaiting(t, second, "DELETE FROM p WHERE id = 2")
	expect(t, first, "COMMIT")
	if err := <-deleted; err != nil {
		t.Fatal(err)
	}
	expect(t, first, "SELECT p FROM owned", "1")

	expect(t, first, "BEGIN; DELETE FROM p WHERE id = 3")
	inserted := expectWaiting(t, second, "INSERT INTO kept VALUES (3)")
	expect(t, first, "COMMIT")
	expectCode(t, <-inserted, "23503")

	expect(t, first, "BEGIN; DELETE FROM kept")
	deleted = expectWaiting(t, second, "DELETE FROM p WHERE id = 1")
	expect(t, first, "COMMIT")
	if err := <-deleted; err != nil {
		t.Fatal(err)
	}

	expect(t, first, "CREATE UNIQUE INDEX ON p (abs(id)) WHERE n > 0")
	server.Restart()
	first = server.Connect().PgConn()
	expectFailure(t, first, "INSERT INTO p VALUES (-4, 1)", "23505")
	expectCode(t, copyIn(t, first, "COPY kept FROM STDIN", "4\n5\n"), "23503")
	expect(t, first, "CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree)")
	var rows strings.Builder
	for id := range 5000 {
		fmt.Fprintln(&rows, id, 4999)
	}
	if err := copyIn(t, first, "COPY tree FROM STDIN (DELIMITER ' ')", rows.String()); err != nil {
		t.Fatal(err)
	}
}

func TestConcurrentWritesLeaveNoOrphan(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	expect(t, conn, `CREATE TABLE a (id int PRIMARY KEY, n int);
		CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a ON DELETE CASCADE ON UPDATE CASCADE);
		CREATE TABLE c (b int REFERENCES b ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED)`)
	statements := []string{
		"INSERT INTO a VALUES ($1) ON CONFLICT DO NOTHING", "INSERT INTO a VALUES ($1) ON CONFLICT (id) DO UPDATE SET n = $2",
		"DELETE FROM a WHERE id = $1", "UPDATE a SET id = $1 WHERE id = $2",
		"INSERT INTO b VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET a = $2", "UPDATE b SET id = $1 WHERE id = $2", "DELETE FROM b WHERE id = $1",
		"INSERT INTO c SELECT id FROM b WHERE id = $1", "INSERT INTO b SELECT $1, id FROM a WHERE id = $2", "DELETE FROM c WHERE b = $1 OR b IS NULL",
	}
	const orphans = "SELECT (SELECT count(*) FROM b WHERE a NOT IN (SELECT id FROM a)) + (SELECT count(b) FROM c WHERE b NOT IN (SELECT id FROM b))"
	var group sync.WaitGroup
	for seed := range uint64(5) {
		client, random := server.Connect().PgConn(), rand.New(rand.NewPCG(seed, 0))
		group.Go(func() {
			for range 150 {
				var script []string
				for range 1 + random.IntN(3) {
					values := strings.NewReplacer("$1", fmt.Sprint(random.IntN(4)), "$2", fmt.Sprint(random.IntN(4)))
					script = append(script, values.Replace(statements[random.IntN(len(statements))]))
				}
				_, err := queryRows(t.Context(), client, strings.Join(script, ";"))
				if code := testserver.Code(err); err != nil && code[:2] != "23" && code != "40P01" {
					t.Errorf("seed %d: %s: %v", seed, script, err)
				}
				if got, err := queryRows(t.Context(), client, orphans); err != nil || got[0] != "0" {
					t.Errorf("seed %d: after %s there are orphans: %v, %v", seed, script, got, err)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestWritesThatMissedADefinitionFail(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	writer, definer := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, definer, "CREATE TABLE p (id int PRIMARY KEY, v text); CREATE TABLE c (p int); INSERT INTO p VALUES (1, '1')")
	expect(t, definer, "CREATE TABLE q (id int PRIMARY KEY); INSERT INTO q VALUES (1)")
	for _, c := range []struct{ write, definition string }{
		{"INSERT INTO c VALUES (-1)", "ALTER TABLE c ADD CHECK (p > 0)"},
		{"INSERT INTO c VALUES (2)", "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p"},
		{"DELETE FROM q", "CREATE TABLE d (q int REFERENCES q); INSERT INTO d VALUES (1)"},
		{"INSERT INTO p VALUES (2, '2')", "ALTER TABLE p ALTER v TYPE int USING v::int"},
	} {
		expect(t, writer, "BEGIN; "+c.write)
		expect(t, definer, c.definition)
		expectFailure(t, writer, "COMMIT", "40001")
	}

	// Others read the old table until a rewrite commits, and a crash leaves it as it was.
	expect(t, definer, "BEGIN; ALTER TABLE p ALTER v TYPE numeric USING v + 0.5")
	expect(t, writer, "INSERT INTO c VALUES (1); SELECT v FROM p", "1")
	expectFailure(t, writer, "INSERT INTO p VALUES (3, 3)", "40001")
	server.Restart()
	writer = server.Connect().PgConn()
	expect(t, writer, "INSERT INTO p VALUES (3, 3); SELECT sum(v) FROM p", "4")
	expectFailure(t, writer, "DELETE FROM p", "23503")
}

func TestAdvisoryLocks(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	first, second := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, first, "SELECT pg_try_advisory_lock(1), pg_try_advisory_lock(1), pg_try_advisory_lock_shared(2)", "t t t")
	expect(t, second, "SELECT pg_try_advisory_lock(1), pg_try_advisory_lock(0, 1), pg_try_advisory_lock_shared(2), pg_try_advisory_lock(2)", "f t t f")
	expect(t, first, "SELECT pg_advisory_unlock(1), pg_advisory_unlock(3)", "t f")
	expectFailure(t, second, "SET LOCAL lock_timeout = '10ms'; SELECT pg_advisory_lock(1)", "55P03")

	expect(t, first, "BEGIN; SELECT pg_try_advisory_xact_lock(5)", "t")
	taken := expectWaiting(t, second, "SELECT pg_advisory_xact_lock(5), pg_advisory_lock(1)")
	expect(t, first, "COMMIT")
	if err := errors.Join(first.Close(t.Context()), <-taken); err != nil {
		t.Fatal(err)
	}
	expect(t, server.Connect().PgConn(), "SELECT pg_try_advisory_lock(5), pg_try_advisory_lock(1)", "t f")
}

func TestSkipLockedSharesOutRows(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	first, second := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, first, "CREATE TABLE work (id serial PRIMARY KEY, done bool); INSERT INTO work (done) SELECT false FROM generate_series(1, 5)")
	expect(t, first, "BEGIN; SELECT id FROM work WHERE NOT done ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED", "1", "2")
	expect(t, second, "PREPARE take AS SELECT id FROM work WHERE NOT done ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED")
	expect(t, second, "BEGIN; EXECUTE take (1)", "3")
	expect(t, first, "SELECT id FROM work ORDER BY id FOR UPDATE SKIP LOCKED", "1", "2", "4", "5")
	expect(t, first, "UPDATE work SET done = true WHERE id = 1; COMMIT")
	expect(t, second, "EXECUTE take (3)", "2", "3", "4")
}
