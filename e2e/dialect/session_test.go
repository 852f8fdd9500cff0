package dialect

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

func expect(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	if rows, _, err := query(t, conn, sql); err != nil || fmt.Sprint(rows) != want {
		t.Errorf("%s: got %v, %v; want %s", sql, rows, err, want)
	}
}

func TestSession(t *testing.T) {
	conn := testserver.Start(t).Connect()
	t.Run("switching", func(t *testing.T) {
		for range 3 { // A text that repeats is cached.
			expect(t, conn, "SELECT 7 / 2", "[[3]]")
		}
		expect(t, conn, `SET sql_dialect = 'MySQL'; SELECT 7 / 2, 'it\'s;' # ;`, "[[3.5000 it's;]]")
		expect(t, conn, "SELECT 7 / 2", "[[3.5000]]")
		expect(t, conn, "RESET sql_dialect; SELECT 7 / 2", "[[3]]")
		expect(t, conn, "SET sql_dialect = mysql; SHOW sql_dialect", "[[mysql]]")
	})
	testserver.Run(t, conn.PgConn(), "CREATE TABLE a (id INT PRIMARY KEY, s VARCHAR(9), p DECIMAL(5,2), at DATETIME, CHECK (s <> \"id\" OR `id` > 5))")
	t.Run("parameters", func(t *testing.T) {
		if _, err := conn.Exec(t.Context(), "INSERT INTO a VALUES (?, ?, ?, ?), (2, '?', 1, NOW())", 1, "x", 2.5, "2020-01-02 03:04:05"); err != nil {
			t.Fatal(err)
		}
		for sql, args := range map[string][]any{
			"SELECT CONCAT(s, ?, p * ?) FROM a WHERE id = ? AND at < ? LIMIT ?":       {"=", 2, 1, "2021-01-01 00:00:00", 5},
			"SELECT CONCAT(s, $2, p * 2) FROM a WHERE id IN ($1, $1 + 5) AND s <> $2": {1, "="},
		} {
			var got string
			if err := conn.QueryRow(t.Context(), sql, args...).Scan(&got); err != nil || got != "x=5.00" {
				t.Errorf("%s: got %q, %v", sql, got, err)
			}
		}
	})
	t.Run("transactions", func(t *testing.T) {
		expect(t, conn, "START TRANSACTION; DELETE FROM a; ROLLBACK; SELECT COUNT(*) FROM a", "[[2]]")
		expect(t, conn, "CREATE TABLE b AS SELECT id / 2 AS h FROM a; CREATE TABLE c LIKE a; DROP TABLE IF EXISTS `c`; SELECT SUM(h) FROM b", "[[1.5000]]")
	})
	t.Run("plans", func(t *testing.T) {
		const join = "EXPLAIN SELECT x.s FROM a x JOIN a y ON x.id = y.id WHERE x.id = 5 AND y.at > '2020-01-01'"
		testserver.Expect(t, conn.PgConn(), "RESET ALL; "+join, testserver.Run(t, conn.PgConn(), join)...)
		testserver.Run(t, conn.PgConn(), "SET sql_dialect = mysql")
	})
	t.Run("stored text", func(t *testing.T) {
		testserver.Run(t, conn.PgConn(), "CREATE OR REPLACE MATERIALIZED VIEW `M` (n) WITH (on_error = 'skip') AS SELECT \"s\" FROM a LIMIT 1, 1")
		expect(t, conn, "SELECT N FROM m", "[[s]]")
		expect(t, conn, "RESET sql_dialect; ALTER TABLE a RENAME id TO k; SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'a'::regclass AND contype = 'c'",
			"[[CHECK (`s` != 'id' OR `k` > 5)]]")
		testserver.Run(t, conn.PgConn(), "SET sql_dialect = mysql")
	})
	t.Run("defaults", func(t *testing.T) {
		testserver.Run(t, conn.PgConn(), "CREATE TABLE d (id VARCHAR(36) DEFAULT (UUID()), at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, fine DATETIME(3) DEFAULT NOW(3), yes BOOL DEFAULT TRUE, n INT DEFAULT -1, j JSON)")
		expect(t, conn, `INSERT INTO d VALUES (); INSERT INTO d (j) VALUES ('{"a": 1}'); SELECT LENGTH(id), at <= NOW(), LENGTH(fine), yes, n, j FROM d ORDER BY j IS NULL`,
			`[[36 1 23 1 -1 {"a": 1}] [36 1 23 1 -1 NULL]]`)
	})
	t.Run("keys", func(t *testing.T) {
		testserver.Run(t, conn.PgConn(), "CREATE TABLE keyed (id INT PRIMARY KEY, n INT, s TEXT, KEY by_n (n, id), INDEX (s(10)))")
		expect(t, conn, "SELECT indexname FROM pg_indexes WHERE tablename = 'keyed' ORDER BY 1", "[[keyed_by_n] [keyed_pkey] [keyed_s_idx]]")
	})
	t.Run("upserts across batches", func(t *testing.T) {
		testserver.Run(t, conn.PgConn(), "CREATE TABLE u (k INT PRIMARY KEY, n INT); RESET sql_dialect; CREATE VIEW many AS SELECT generate_series(1, 9000) AS i; SET sql_dialect = mysql")
		expect(t, conn, "INSERT INTO u SELECT i % 3000, 1 FROM many ON DUPLICATE KEY UPDATE n = n + 1; SELECT COUNT(*), MIN(n), MAX(n) FROM u", "[[3000 3 3]]")
		expect(t, conn, "REPLACE INTO u SELECT i % 4000, 7 FROM many; SELECT COUNT(*), MIN(n) FROM u", "[[4000 7]]")
	})
	t.Run("recursion", func(t *testing.T) {
		expect(t, conn, "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT SUM(n) FROM r", "[[6]]")
	})
	t.Run("refusals", func(t *testing.T) {
		// The caret marks the error's position.
		for marked, name := range map[string]string{
			"SELECT 1 + ^SOUNDEX(s) FROM a":                  "SOUNDEX",
			"SELECT ^split_part(s, ',', 1) FROM a":           "SPLIT_PART",
			"SELECT ^BIT_AND(k) FROM a":                      "BIT_AND",
			"SELECT ^RAND(1)":                                "RAND with 1",
			"SELECT 1, ^at + INTERVAL '1:2' DAY_HOUR FROM a": "DAY_HOUR",
			"SELECT ^ROUND(p, k) FROM a":                     "number of places",
			"SELECT ^X'41' + 1":                              "bytea",
			"SELECT ^at = p FROM a":                          "comparing",
		} {
			_, _, err := query(t, conn, strings.Replace(marked, "^", "", 1))
			e, ok := errors.AsType[*pgconn.PgError](err)
			if !ok || e.Code != "0A000" || !strings.Contains(e.Message, name) || int(e.Position) != strings.Index(marked, "^")+1 {
				t.Errorf("%s: got %+v", marked, err)
			}
		}
	})
	t.Run("growth", func(t *testing.T) {
		const depth = 200
		for _, sql := range []string{
			"SELECT " + strings.Repeat("NULLIF(", depth) + "k" + strings.Repeat(", 1)", depth) + " FROM a",
			"SELECT " + strings.Repeat("(", depth) + "k" + strings.Repeat(" BETWEEN 1 AND 2)", depth) + " FROM a",
			"UPDATE a SET k = 1" + strings.Repeat(", k = k + k", depth),
		} {
			if _, _, err := query(t, conn, sql); testserver.Code(err) != "54001" {
				t.Errorf("%.40s: got %v", sql, err)
			}
		}
	})
}
