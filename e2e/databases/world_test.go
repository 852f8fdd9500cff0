package databases

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// world is a streamsqld and a database. Its tests run one after the other, and leave nothing behind.
type world struct {
	testing.TB
	testserver.Database
	server *testserver.Server
	conn   *pgconn.PgConn
	// connector is "postgres" or "mysql".
	connector string
}

func newWorld(t testing.TB, connector string) *world {
	w := &world{TB: t, connector: connector}
	if connector == "postgres" {
		w.Database = testserver.StartPostgres(t, "wal_level=logical", "log_statement=none", "TimeZone=Asia/Tokyo", "DateStyle=German")
	} else {
		w.Database = testserver.StartMariaDB(t, "--default-time-zone=+09:00")
	}
	w.server = testserver.Start(t, "--workers", "3", "--checkpoint-interval", "50ms")
	w.conn = w.server.Connect().PgConn()
	return w
}

// cases are tests by name.
type cases []struct {
	name string
	run  func(*world)
}

func (w *world) run(t *testing.T, all cases) {
	for _, c := range all {
		t.Run(c.name, func(sub *testing.T) {
			w.TB = sub
			defer func() {
				if sub.Failed() {
					sub.Log(w.try("SELECT name, state, error FROM streamsql.jobs"))
				}
			}()
			c.run(w)
		})
		w.TB = t
		w.do("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		if w.connector == "postgres" {
			w.there("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		} else {
			w.there("DROP DATABASE test; CREATE DATABASE test")
		}
	}
}

// with returns the WITH clause of a table of the database. Kind is "" or "-cdc".
func (w *world) with(kind, table string, options ...string) string {
	options = append(options, "'connector' = '"+w.connector+kind+"'", w.Options(), "'table-name' = '"+strings.ReplaceAll(table, "'", "''")+"'")
	return " WITH (" + strings.Join(options, ", ") + ")"
}

// spell quotes the names in a statement as the database does.
func (w *world) spell(sql string) string {
	if w.connector == "mysql" {
		return "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; " + sql
	}
	return sql
}

// there runs statements in the database.
func (w *world) there(sql string) []string {
	w.Helper()
	lines, err := w.Query(w.spell(sql))
	if err != nil {
		w.Fatalf("%.300s: %v", sql, err)
	}
	return lines
}

func (w *world) try(sql string) ([]string, error) { return testserver.Lines(w.Context(), w.conn, sql) }

// do runs statements in streamsqld.
func (w *world) do(sql string) []string {
	w.Helper()
	return testserver.Run(w, w.conn, sql)
}

// unordered spells rows whose order does not matter.
func unordered(lines []string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(lines))) }

func (w *world) same(got []string, want ...string) {
	w.Helper()
	if unordered(got) != unordered(want) {
		w.Fatalf("\n got %.2000s\nwant %.2000s", unordered(got), unordered(want))
	}
}

func (w *world) expect(sql string, want ...string) {
	w.Helper()
	w.same(w.do(sql), want...)
}

// await repeats a query until it has some rows, in any order.
func (w *world) await(query func(string) ([]string, error), sql string, want ...string) {
	w.Helper()
	testserver.Eventually(w, sql, unordered(want), func() string {
		got, err := query(sql)
		if err != nil {
			return err.Error()
		}
		return unordered(got)
	})
}

func (w *world) eventually(sql string, want ...string) {
	w.Helper()
	w.await(w.try, sql, want...)
}

func (w *world) eventuallyThere(sql string, want ...string) {
	w.Helper()
	w.await(w.Query, w.spell(sql), want...)
}

// mirrors waits until a query gives what it does in the database.
func (w *world) mirrors(sql string) {
	w.Helper()
	w.eventually(sql, w.there(sql)...)
}

// refuses expects an error with a SQLSTATE, and a text in its message or hint.
func (w *world) refuses(sql, code, text string) {
	w.Helper()
	_, err := w.try(sql)
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != code || !strings.Contains(e.Message+" "+e.Hint, text) {
		w.Fatalf("%s: got %#v, want %s with %q", sql, err, code, text)
	}
}

func (w *world) state(job, want string) {
	w.Helper()
	w.eventually("SELECT state FROM streamsql.jobs WHERE name = '"+job+"'", want)
}

func (w *world) kill() {
	w.server.Restart()
	w.conn = w.server.Connect().PgConn()
}

// series is a table of the numbers n from 1 to count, in the database.
func (w *world) series(count int) string {
	if w.connector == "mysql" {
		return fmt.Sprintf("(SELECT seq AS n FROM seq_1_to_%d) s", count)
	}
	return fmt.Sprintf("generate_series(1, %d) s (n)", count)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	newWorld(t, "postgres").run(t, slices.Concat(tableCases, replicaCases, postgresCases))
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	newWorld(t, "mysql").run(t, slices.Concat(tableCases, replicaCases, mysqlCases))
}
