package security

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

const denied = "42501"

func TestMain(m *testing.M) { testserver.Main(m) }

// client is a connection that keeps its notices.
type client struct {
	*pgconn.PgConn
	t       *testing.T
	notices strings.Builder
}

// dial logs in. The settings are as in a URL's query.
func dial(t *testing.T, s *testserver.Server, user, password, settings string) (*client, error) {
	t.Helper()
	config, err := pgconn.ParseConfig(fmt.Sprintf("postgres://%s@%s/streamsql?%s", url.UserPassword(user, password), s.Address, settings))
	if err != nil {
		t.Fatal(err)
	}
	c := &client{t: t}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { fmt.Fprintln(&c.notices, n.Message, n.Detail, n.Hint) }
	if c.PgConn, err = pgconn.ConnectConfig(t.Context(), config); err == nil {
		t.Cleanup(func() { _ = c.Conn().Close() })
	}
	return c, err
}

// as connects to a server that trusts its clients.
func as(t *testing.T, s *testserver.Server, user string) *client {
	t.Helper()
	c, err := dial(t, s, user, "", "sslmode=disable")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// try returns the rows of the last statement, with "|" between values and a line for each row.
func (c *client) try(sql string) (string, error) {
	results, err := c.Exec(c.t.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return strings.Join(lines, "\n"), nil
}

// do runs each statement, and returns the rows of the last.
func (c *client) do(statements ...string) (rows string) {
	c.t.Helper()
	for _, sql := range statements {
		var err error
		if rows, err = c.try(sql); err != nil {
			c.t.Fatalf("%s: %v", sql, err)
		}
	}
	return rows
}

func (c *client) sees(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); got != want || err != nil {
		c.t.Errorf("%s: got %q and error %v, want %q", sql, got, err, want)
	}
}

// fails checks that each statement fails with the code.
func (c *client) fails(code string, statements ...string) {
	c.t.Helper()
	for _, sql := range statements {
		if _, err := c.try(sql); testserver.Code(err) != code {
			c.t.Errorf("%s: got error %v, want %s", sql, err, code)
		}
	}
}
