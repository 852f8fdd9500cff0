package e2e

import (
	"testing"
	"time"

	"streamsql/internal/testserver"
)

func TestCrashUndoesUncommittedDefinitions(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	expect(t, conn, `CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, n int NOT NULL CHECK (n > 0), note text);
		INSERT INTO t VALUES (1, 1, 1, 'kept'); CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS s FROM t;
		CREATE TABLE events (at timestamp, WATERMARK FOR at AS at); INSERT INTO events VALUES ('2020-01-01')`)
	expect(t, conn, "BEGIN; ALTER TABLE t ADD committed int DEFAULT 7; COMMIT")
	expect(t, conn, `CREATE TEMPORARY TABLE scratch (a int, b int); COMMIT;
		BEGIN; ALTER TABLE scratch DROP b; ALTER TABLE events SET (retention = '1 ms');
		ALTER TABLE t DROP note, DROP CONSTRAINT t_u_key, DROP CONSTRAINT t_n_check, ADD extra int DEFAULT 5;
		SAVEPOINT s; ALTER TABLE t ADD undone int; ROLLBACK TO s;
		CREATE TABLE fresh (a int); INSERT INTO t VALUES (2, 1, 0);
		CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT sum(extra) AS s FROM t WHERE NOT EXISTS (SELECT FROM fresh)`)
	time.Sleep(2500 * time.Millisecond) // Rows expire by the second.
	server.Kill()
	for range 2 {
		server.Start()
		conn = server.Connect().PgConn()
		expect(t, conn, "SELECT * FROM t", "1 1 1 kept 7")
		expect(t, conn, "SELECT s, (SELECT count(*) FROM events), to_regclass('fresh') FROM v", "1 1 NULL")
		expectFailure(t, conn, "INSERT INTO t VALUES (2, 1, 1)", "23505")
		expectFailure(t, conn, "INSERT INTO t VALUES (2, 2, 0)", "23514")
		server.Kill()
	}
	server.Start()
	conn = server.Connect().PgConn()
	expect(t, conn, "BEGIN; ALTER TABLE events SET (retention = '1 ms'); COMMIT")
	expectEventually(t, conn, "SELECT count(*) FROM events", "0")
}

func TestWritersWaitForALoosenedTable(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	definer, writer := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, definer, `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
		CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, n int NOT NULL CHECK (n > 0), p int REFERENCES p, note varchar(4));
		INSERT INTO t VALUES (1, 1, 1, 1, 'kept')`)
	for _, c := range []struct{ loosen, write, code string }{
		{"DROP note", "UPDATE t SET n = 2", ""},
		{"DROP CONSTRAINT t_u_key", "INSERT INTO t VALUES (2, 1, 1)", "23505"},
		{"DROP CONSTRAINT t_n_check", "UPDATE t SET n = 0", "23514"},
		{"ALTER n DROP NOT NULL", "INSERT INTO t VALUES (2)", "23502"},
		{"ALTER note TYPE text", "UPDATE t SET note = 'too long'", "22001"},
		{"DROP CONSTRAINT t_p_fkey", "UPDATE t SET p = 3", "23503"},
		{"DROP CONSTRAINT t_p_fkey", "DELETE FROM p", "23503"},
		{"DROP CONSTRAINT t_p_fkey", "TRUNCATE p", "0A000"},
	} {
		expect(t, definer, "BEGIN; ALTER TABLE t "+c.loosen)
		expect(t, writer, "SELECT count(*) FROM t", "1")
		written := expectWaiting(t, writer, c.write)
		expect(t, definer, "ROLLBACK")
		expectCode(t, <-written, c.code)
	}
	expect(t, writer, "SELECT * FROM t", "1 1 2 1 kept")

	// The change waits for those that have written already, and may give up.
	expect(t, writer, "BEGIN; UPDATE t SET n = 3")
	expectFailure(t, definer, "BEGIN; SET LOCAL lock_timeout = '10ms'; ALTER TABLE t DROP note", "55P03")
	altered := expectWaiting(t, definer, "ROLLBACK; BEGIN; ALTER TABLE t DROP note")
	expect(t, writer, "UPDATE t SET n = 4; COMMIT")
	expectCode(t, <-altered, "")
	// A failure ends the wait of others.
	written := expectWaiting(t, writer, "UPDATE t SET n = n + 1")
	expectFailure(t, definer, "SELECT 1 / 0", "22012")
	expectCode(t, <-written, "")
	expect(t, definer, "ROLLBACK; SELECT * FROM t", "1 1 5 1 kept")

	expect(t, writer, "BEGIN; DELETE FROM p WHERE id = 2")
	expect(t, definer, "BEGIN; ALTER TABLE t DROP CONSTRAINT t_n_check")
	written = inBackground(t, writer, "UPDATE t SET n = 6") // Valid whichever of the two is undone.
	deleted := inBackground(t, definer, "DELETE FROM p WHERE id = 2")
	if codes := testserver.Code(<-written) + testserver.Code(<-deleted); codes != "40P01" {
		t.Errorf("a deadlock of a row and a table gave %q", codes)
	}
}
