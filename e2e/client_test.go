package e2e

import (
	"context"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

// queryRows runs a simple query, and returns the rows of all its statements as a file spells them.
func queryRows(ctx context.Context, conn *pgconn.PgConn, sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return testserver.AllRows(ctx, conn, sql, formatRow)
}

// expect fails the test unless the SQL gives exactly these rows.
func expect(t *testing.T, conn *pgconn.PgConn, sql string, want ...string) {
	t.Helper()
	if got, err := queryRows(t.Context(), conn, sql); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s\nwanted %q, got %q, %v", sql, want, got, err)
	}
}

func expectCode(t *testing.T, err error, code string) {
	t.Helper()
	if testserver.Code(err) != code {
		t.Fatalf("wanted SQLSTATE %s, got %v", code, err)
	}
}

func expectFailure(t *testing.T, conn *pgconn.PgConn, sql, code string) {
	t.Helper()
	_, err := queryRows(t.Context(), conn, sql)
	expectCode(t, err, code)
}

// expectEventually fails the test unless the SQL comes to give exactly these rows.
func expectEventually(t *testing.T, conn *pgconn.PgConn, sql string, want ...string) {
	t.Helper()
	if err := check(t.Context(), conn, &record{head: []string{"query", "eventually"}, body: []string{sql}, expected: want}, false); err != nil {
		t.Fatalf("%s\n%v", sql, err)
	}
}

// connectForNotices returns a connection, and the first notices that it gets.
func connectForNotices(t *testing.T, server *testserver.Server) (*pgconn.PgConn, <-chan *pgconn.Notice) {
	notices := make(chan *pgconn.Notice, 16)
	conn, err := server.Dial(func(c *pgconn.Config) {
		c.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
			select {
			case notices <- notice:
			default:
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return conn, notices
}

// inBackground runs SQL, and says how it ended.
func inBackground(t *testing.T, conn *pgconn.PgConn, sql string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := queryRows(t.Context(), conn, sql)
		ended <- err
	}()
	return ended
}
