package incremental

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"streamsql/internal/testserver"

	"github.com/jackc/pgx/v5/pgconn"
)

// noReference has the errors by which PostgreSQL gives no answer to a valid query. It refuses
// some full joins, may run out of time, and fails on some frames with EXCLUDE TIES.
var noReference = []string{"0A000", "57014", "XX000"}

func (r *runner) compare(q query) *fault {
	if q.fallible {
		return r.compareFallible(q)
	}
	plain, err := r.rows(r.ours, q.sql)
	if err != nil {
		return &fault{check: "plain SELECT", err: err}
	}
	r.compared++
	if len(plain) == 0 {
		r.empty++
	}
	inTransaction := r.ours.TxStatus() != 'I'
	// A materialized view does not show a transaction's own writes.
	if r.postgres != nil && (!inTransaction || len(q.definitions) == 0) {
		want, err := r.askPostgres(q.sql)
		if err == nil {
			r.confirmed++
			err = differ(bagOf(plain), bagOf(want))
		}
		if err != nil && !slices.Contains(noReference, testserver.Code(err)) {
			return &fault{check: "plain SELECT against PostgreSQL", err: err}
		}
	}
	if inTransaction {
		return nil
	}
	view, err := r.rows(r.ours, "SELECT * FROM "+q.name)
	if err == nil {
		err = differ(bagOf(view), bagOf(plain))
	}
	if err != nil {
		return &fault{check: "view against plain SELECT", err: err}
	}
	if err := r.replay(q, view); err != nil {
		return &fault{check: "changelog against view", err: err}
	}
	return nil
}

func isDataError(err error) bool {
	return testserver.Code(err) == "22012" || testserver.Code(err) == "21000"
}

// compareFallible allows for errors, which SQL leaves to the order of evaluation. But a view
// must fail just when a new one does, and any answer that is given must be right.
func (r *runner) compareFallible(q query) *fault {
	if r.replayed[q.name] == nil || r.ours.TxStatus() != 'I' {
		return nil
	}
	view, err := r.rows(r.ours, "SELECT * FROM "+q.name)
	if err != nil && !isDataError(err) {
		return &fault{check: "view", err: err}
	}
	_, freshErr := r.rows(r.ours, "CREATE MATERIALIZED VIEW fresh AS "+q.sql)
	if freshErr == nil {
		_, freshErr = r.rows(r.ours, "SELECT * FROM fresh")
		if _, err := r.rows(r.ours, "DROP MATERIALIZED VIEW fresh"); err != nil {
			return &fault{check: "drop", err: err}
		}
	}
	if isDataError(err) != isDataError(freshErr) {
		return &fault{check: "view against a new one", err: errors.Join(errors.New("only one of them fails"), err, freshErr)}
	}
	for _, conn := range []*pgconn.PgConn{r.ours, r.postgres} {
		if conn == nil || err != nil {
			continue
		}
		if want, err := r.rows(conn, q.sql); err == nil {
			if err := differ(bagOf(view), bagOf(want)); err != nil {
				return &fault{check: "view that can fail against plain SELECT", err: err}
			}
		}
	}
	return nil
}

// askPostgres runs a query, whose failure leaves any transaction as it was.
func (r *runner) askPostgres(sql string) ([]string, error) {
	if r.postgres.TxStatus() == 'I' {
		return r.rows(r.postgres, sql)
	}
	rows, err := r.rows(r.postgres, "SAVEPOINT asking; "+sql)
	_, undone := r.rows(r.postgres, "ROLLBACK TO asking; RELEASE asking")
	return rows, errors.Join(err, undone)
}

// replay applies a subscription's new changes, in order, and compares the result with the view.
func (r *runner) replay(q query, view []string) error {
	changes, err := r.rows(r.ours, "FETCH ALL FROM "+q.name)
	if err != nil {
		return err
	}
	rows := r.replayed[q.name]
	for _, change := range changes {
		switch op, row, _ := strings.Cut(change, separator); {
		case op[0] == '+':
			rows[row]++
		case rows[row] == 0:
			return fmt.Errorf("%s retracts an absent row", change)
		default:
			rows[row]--
		}
	}
	return differ(rows, bagOf(view))
}
