package security

import (
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

func TestMemoryOfAQueryIsBounded(t *testing.T) {
	s := testserver.Start(t, "--max-query-memory", "4MiB")
	c := as(t, s, "streamsql")
	c.sees("SHOW max_query_memory", "4MB")
	c.do("CREATE TABLE t (n int8 PRIMARY KEY); CREATE TABLE plain (n int8)", "INSERT INTO t SELECT generate_series(1, 1000)")
	const many = "generate_series(1, 2000000::int8) g(n)"
	c.fails("53200",
		"SELECT n FROM "+many+" ORDER BY -n", "SELECT n, count(*) FROM "+many+" GROUP BY n", "SELECT count(DISTINCT n) FROM "+many,
		"SELECT cardinality(array_agg(n)) FROM "+many, "SELECT length(string_agg(n::text, '')) FROM "+many,
		"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM "+many, "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY n) r FROM "+many+")",
		"SELECT count(*) FROM generate_series(1, 2000000) h(n) JOIN "+many+" USING (n)", "SELECT count(*) FROM (SELECT DISTINCT a.n * 1000 + b.n FROM t a, t b)",
		"SELECT count(*) FROM (SELECT DISTINCT ON (n) n, -n FROM "+many+" ORDER BY 1, 2)", "SELECT length(json_agg(n)::text) FROM "+many,
		"WITH RECURSIVE r(n) AS (SELECT n FROM t UNION SELECT n + 1000 FROM r WHERE n < 2000000) SELECT count(*) FROM r",
		"WITH RECURSIVE r(n, m) AS (SELECT 1, 0::int8 UNION ALL SELECT r.n + 1, r.m * 1000 + t.n FROM r, t WHERE r.n < 3) SELECT max(m) FROM r",
		"INSERT INTO plain SELECT n FROM "+many, "DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(DISTINCT (a.n, b.n)) FROM t a, t b); FETCH c")
	c.sees("SELECT n FROM generate_series(1, 1000000) g(n) ORDER BY -n LIMIT 1", "1000000")

	const part = "INSERT INTO plain SELECT generate_series(1, 150000)"
	c.do("BEGIN", "SAVEPOINT s", part, "ROLLBACK TO s", part)
	c.fails("53200", part)
	c.do("ROLLBACK", "SET max_query_memory = '64MB'", "BEGIN", part, part, "COMMIT")
	c.sees("SELECT count(*) FROM plain", "300000")
}

func TestConnectionsAndNestingAreBounded(t *testing.T) {
	s := testserver.Start(t, "--max-connections", "2")
	first, second := as(t, s, "streamsql"), as(t, s, "streamsql")
	logIn(t, s, "streamsql", "", "sslmode=disable", "53300")
	first.fails("54001", "SELECT "+strings.Repeat("(", 100_000)+"1"+strings.Repeat(")", 100_000), "SELECT 1"+strings.Repeat(" + 1", 100_000))
	first.sees("SELECT 1", "1")
	second.sees("SELECT 1", "1")
}

func TestTimeoutsFreeOthers(t *testing.T) {
	s := testserver.Start(t)
	other := as(t, s, "streamsql")
	other.do("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)")
	for setting, code := range map[string]string{"idle_in_transaction_session_timeout": "25P03", "transaction_timeout": "25P04"} {
		holder := as(t, s, "streamsql")
		holder.do("BEGIN; UPDATE t SET n = -100")
		other.fails("55P03", "SET lock_timeout = 10; UPDATE t SET n = 1", "SELECT * FROM t FOR UPDATE NOWAIT")
		_, _ = holder.try("SET " + setting + " = 10; SELECT 1") // The timeout may come before the answer.
		other.do("UPDATE t SET n = n + 1")
		if _, err := holder.ReceiveMessage(t.Context()); testserver.Code(err) != code && !holder.IsClosed() {
			t.Errorf("%s ended the session with %v", setting, err)
		}
	}
	other.sees("SELECT n FROM t", "2")
	other.do("SET idle_session_timeout = 10")
	if _, err := other.ReceiveMessage(t.Context()); testserver.Code(err) != "57P05" {
		t.Errorf("the idle session ended with %v", err)
	}
}

func TestSelectForUpdate(t *testing.T) {
	s := testserver.Start(t)
	a, b := as(t, s, "streamsql"), as(t, s, "streamsql")
	for _, key := range []string{"PRIMARY KEY", ""} {
		a.do("CREATE TABLE t (id int "+key+", gone int, n int, twice AS n * 2); ALTER TABLE t DROP gone", "INSERT INTO t VALUES (1, 0), (2, 0)", "BEGIN")
		a.sees("SELECT n AS id FROM t x WHERE id > 0 ORDER BY id, x.id LIMIT 1 FOR UPDATE OF x", "0")
		b.fails("55P03", "SET lock_timeout = 10; DELETE FROM t WHERE id = 1")
		b.sees("SELECT * FROM t WHERE id = 2 FOR UPDATE NOWAIT", "2|0|0")

		waiting := b.Exec(t.Context(), "SELECT n FROM t WHERE id = 1 FOR UPDATE")
		testserver.Until(t, "the reader waits", func() bool { return a.do("SELECT count(*) FROM pg_stat_activity WHERE state = 'active'") == "2" })
		a.do("UPDATE t SET n = 7 WHERE id = 1", "COMMIT")
		if results, err := waiting.ReadAll(); err != nil || string(results[0].Rows[0][0]) != "7" {
			t.Errorf("the reader that waited got %v, %v", results, err)
		}
		a.fails("0A000", "SELECT count(*) FROM t FOR UPDATE", "SELECT * FROM t FOR SHARE", "SELECT * FROM t OFFSET 1 FOR UPDATE SKIP LOCKED", "SELECT 1 FROM t, t u FOR UPDATE")
		a.do("DROP TABLE t")
	}
}

func TestBinaryCursor(t *testing.T) {
	c := as(t, testserver.Start(t), "streamsql")
	c.sees("DECLARE c BINARY CURSOR FOR SELECT 258, 'a' UNION ALL SELECT 258, 'a'; FETCH c", "\x00\x00\x01\x02|a")
	if result := c.ExecParams(t.Context(), "FETCH c", nil, nil, nil, nil).Read(); result.Err != nil || string(result.Rows[0][0]) != "258" {
		t.Errorf("a Bind that asks for text got %+v", result)
	}
}
