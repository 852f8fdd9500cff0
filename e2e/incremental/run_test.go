package incremental

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// query is one to be kept as the materialized view of that name.
type query struct {
	name, sql string
	// definitions make the views that it reads.
	definitions []string
	// subscribeToQuery makes the subscription run the query itself, and not follow the view.
	subscribeToQuery bool
	// fallible says that some rows may not be computable.
	fallible bool
}

// A script is SQL, and these directives.
const (
	createViews = "-- create the views"
	// compareNow compares plain SELECTs, and outside a transaction also views and changelogs.
	compareNow = "-- compare"
	// restartWith is followed by a number of workers.
	restartWith = "-- kill and restart with workers: "
)

const statementTimeout = time.Minute

// fault is a difference between two answers, or an error.
type fault struct {
	// check is what was being done, and line where in the script.
	check string
	line  int
	// query is the name of the one at fault, if that is known.
	query string
	err   error
}

// runner runs scripts on our server and on PostgreSQL.
type runner struct {
	t      *testing.T
	server *testserver.Server
	ours   *pgconn.PgConn
	// postgres is nil if it is not installed.
	postgres *pgconn.PgConn
	// replayed has the rows of each query by its subscription.
	replayed map[string]bag
	// compared counts the answers that were checked, and confirmed those of them that
	// PostgreSQL gave too.
	compared, confirmed, empty int
}

// reference starts PostgreSQL. If there is none it skips a subtest, and returns nil.
func reference(t *testing.T, timeout time.Duration) *pgconn.PgConn {
	if _, err := exec.LookPath("initdb"); err != nil {
		t.Run("against PostgreSQL", func(t *testing.T) { t.Skip("initdb is not on PATH") })
		return nil
	}
	limit := fmt.Sprintf("statement_timeout=%d", timeout.Milliseconds())
	return testserver.StartPostgres(t, limit, "jit=off", "log_checkpoints=off", "log_min_error_statement=panic").Connect().PgConn()
}

func newRunner(t *testing.T, postgres *pgconn.PgConn, workers string) *runner {
	r := &runner{t: t, server: testserver.Start(t, "--workers", workers), postgres: postgres}
	r.ours = r.server.Connect().PgConn()
	return r
}

func (r *runner) rows(conn *pgconn.PgConn, sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), statementTimeout)
	defer cancel()
	return testserver.AllRows(ctx, conn, sql, formatRow)
}

func (r *runner) restart(workers string) {
	r.server.Flags = []string{"--workers", workers}
	r.server.Restart()
	r.ours = r.server.Connect().PgConn()
}

// run runs a script in an empty schema, and returns its first fault.
func (r *runner) run(script []string, queries []query) *fault {
	const useSchema = "SET search_path = scratch"
	if r.ours.IsClosed() {
		r.restart(r.server.Flags[1])
	}
	r.replayed = nil
	for _, sql := range []string{"ROLLBACK", "CLOSE ALL", "DROP SCHEMA IF EXISTS scratch CASCADE", "CREATE SCHEMA scratch", useSchema} {
		if err := r.define(sql); err != nil {
			r.t.Fatalf("%s: %v", sql, err)
		}
	}
	for line, sql := range script {
		var f *fault
		switch workers, restarts := strings.CutPrefix(sql, restartWith); {
		case restarts:
			r.restart(workers)
			if _, err := r.rows(r.ours, useSchema); err != nil {
				r.t.Fatal(err)
			}
			if r.replayed != nil {
				f = each(queries, r.subscribe)
			}
		case sql == createViews:
			r.replayed = map[string]bag{}
			f = each(queries, r.create)
		case sql != compareNow:
			f = r.change(sql)
		case r.replayed != nil && r.ours.TxStatus() != 'E':
			f = each(queries, r.compare)
		}
		if f != nil {
			f.line = line
			return f
		}
	}
	return nil
}

func each(queries []query, do func(query) *fault) *fault {
	for _, q := range queries {
		if f := do(q); f != nil {
			f.query = q.name
			return f
		}
	}
	return nil
}

var forPostgres = strings.NewReplacer(watermark, "", "CREATE MATERIALIZED VIEW", "CREATE VIEW")

// define runs a statement that must succeed. PostgreSQL has plain views for our materialized ones, so no index.
func (r *runner) define(sql string) error {
	if r.postgres != nil && !strings.HasPrefix(sql, "CREATE INDEX") {
		if _, err := r.rows(r.postgres, forPostgres.Replace(sql)); err != nil {
			return fmt.Errorf("PostgreSQL: %w", err)
		}
	}
	_, err := r.rows(r.ours, sql)
	return err
}

// change runs a statement, which may fail by a repeated key if it does so in PostgreSQL.
func (r *runner) change(sql string) *fault {
	_, err := r.rows(r.ours, sql)
	if !slices.Contains([]string{"", "23505", "25P02", "3B001"}, testserver.Code(err)) {
		return &fault{check: "change", err: err}
	}
	if r.postgres != nil {
		if _, want := r.rows(r.postgres, forPostgres.Replace(sql)); testserver.Code(want) != testserver.Code(err) {
			return &fault{check: "change", err: errors.Join(errors.New("only one server refused it"), err, want)}
		}
	}
	return nil
}

func (r *runner) create(q query) *fault {
	for _, sql := range q.create() {
		if err := r.define(sql); q.fallible && isDataError(err) {
			return nil
		} else if err != nil {
			return &fault{check: "create", err: err}
		}
	}
	r.replayed[q.name] = bag{}
	return r.subscribe(q)
}

func (q query) create() []string {
	return append(slices.Clone(q.definitions), fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s", q.name, q.sql))
}

func (r *runner) subscribe(q query) *fault {
	if q.fallible {
		return nil
	}
	target := q.name
	if q.subscribeToQuery {
		target = "(" + q.sql + ")"
	}
	r.replayed[q.name] = bag{}
	if _, err := r.rows(r.ours, fmt.Sprintf("DECLARE %s CURSOR FOR SUBSCRIBE %s", q.name, target)); err != nil {
		return &fault{check: "subscribe", err: err}
	}
	return nil
}
