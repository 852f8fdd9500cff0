package flink

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	connectortest.Check(t, err)
	return string(text)
}

// client is a server and a connection to it.
type client struct {
	t *testing.T
	*testserver.Server
	conn *pgconn.PgConn
}

func start(t *testing.T, flags ...string) client {
	server := testserver.Start(t, flags...)
	return client{t, server, server.Connect().PgConn()}
}

func (c client) run(sql string) string {
	c.t.Helper()
	return strings.Join(testserver.Run(c.t, c.conn, sql), "\n")
}

// expectError reports a statement that does not fail with some text.
func (c client) expectError(sql, want string) {
	c.t.Helper()
	if err := c.conn.Exec(c.t.Context(), sql).Close(); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Errorf("%s: got %v, want %s", sql, err, want)
	}
}

func (c client) createFiles(name, columns, more string) {
	connectortest.Check(c.t, os.MkdirAll(filepath.Join(c.Dir, name), 0o700))
	c.run(fmt.Sprintf("CREATE TABLE %s (%s) WITH (connector = 'filesystem', path = '%[1]s', format = 'json'%[3]s)", name, columns, more))
}

// inserts makes a table of JSON files for each query, and returns the statement that fills them and runs some more inserts.
func (c client) inserts(queries []query, more string) string {
	set := "EXECUTE STATEMENT SET BEGIN "
	for _, q := range queries {
		c.createFiles(q.name, c.columnsOf(q), "")
		set += "INSERT INTO " + q.name + " " + q.query + ";"
	}
	return set + more + " END"
}

func (c client) columnsOf(q query) string {
	if q.columns != "" {
		return q.columns
	}
	c.run("CREATE VIEW shape AS " + q.query)
	defer c.run("DROP VIEW shape")
	return c.run(`SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = 'shape'::regclass AND attnum > 0`)
}

// expected returns the rows of a query on the server itself.
func (c client) expected(q query) string {
	c.createFiles(q.name+"_here", c.columnsOf(q), "")
	c.run("INSERT INTO " + q.name + "_here " + q.query)
	return c.rows(q.name + "_here")
}

func (c client) same(what, here, there string) {
	c.t.Helper()
	a, b := append(strings.Split(here, "\n"), "the end"), append(strings.Split(there, "\n"), "the end")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] || here == "" {
			c.t.Errorf("%s has %d rows here and %d on the cluster, which differ first in\n%s\n%s", what, len(a)-1, len(b)-1, a[i], b[i])
			return
		}
	}
}

func (c client) rows(relation string) string {
	return c.run("SELECT CAST(r AS TEXT) FROM " + relation + " r ORDER BY 1")
}

func (c client) awaitState(job, state string) {
	c.t.Helper()
	testserver.Eventually(c.t, "the state of "+job, state, func() string {
		got := c.run("SELECT state || coalesce(': ' || error, '') FROM streamsql.jobs WHERE name = '" + job + "'")
		if strings.HasPrefix(got, "failed") && got != state {
			c.t.Fatal(got)
		}
		return got
	})
}
