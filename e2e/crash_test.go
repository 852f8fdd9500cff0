package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

// crashRow is a row of the crash suite's input. ID is unique, and K is one of a few keys.
type crashRow struct{ ID, K, N int }

func (r crashRow) String() string { return fmt.Sprintf("%d %d %d", r.ID, r.K, r.N) }

func insertCrashRows(table string, rows []crashRow) string {
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = fmt.Sprintf("(%d, %d, %d)", r.ID, r.K, r.N)
	}
	return "INSERT INTO " + table + " (id, k, n) VALUES " + strings.Join(values, ", ")
}

// parseCrashRows reads lines of three numbers, which commas or a sign may go with.
func parseCrashRows(t *testing.T, lines []string) (rows []crashRow) {
	for _, line := range lines {
		var r crashRow
		if _, err := fmt.Sscan(strings.NewReplacer("+", "", ",", " ").Replace(line), &r.ID, &r.K, &r.N); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		rows = append(rows, r)
	}
	return rows
}

// crashCase is an outside system in the crash suite, as a source, a sink or both.
// A connector joins the suite with a test that fills one in and calls run.
type crashCase struct {
	// source creates the table input (id bigint, k bigint, n bigint), and feed durably adds rows
	// to it while the server may be down. Without them, input is a stored table.
	source string
	feed   func(rows []crashRow)
	// sink creates the table output, with the same columns, and read returns the rows
	// that a reader of the system sees. Without them, output is a materialized view.
	sink string
	read func() []crashRow
	// totals makes output hold each key as id, with its count as k and its sum as n.
	// The sink's primary key is then id. Otherwise output is a copy of input.
	totals bool
	// disturb breaks the system's connections, or restarts it. It may be nil.
	disturb func()
	// rows is how many rows are fed in each round. The default is 2000.
	rows int
}

const crashRounds = 12

// run feeds rows while it kills the server and disturbs the system at seeded
// moments, and then checks that no row was lost or repeated.
func (c crashCase) run(t *testing.T) {
	k := newKiller(t)
	conn := k.Connect().PgConn()
	c.create(t, conn)
	if c.rows == 0 {
		c.rows = 2000
	}
	var fed []crashRow
	for range crashRounds {
		for range 2 {
			from := len(fed)
			for range c.rows / 2 {
				fed = append(fed, crashRow{len(fed), k.IntN(50), k.IntN(1000)})
			}
			c.add(t, conn, fed[from:])
			time.Sleep(time.Duration(k.Int64N(int64(40 * time.Millisecond))))
			if k.IntN(2) == 0 && c.disturb != nil {
				c.disturb()
			}
		}
		if k.IntN(4) > 0 {
			k.killWithin(60 * time.Millisecond)
			k.start()
			conn = k.Connect().PgConn()
		}
	}
	want := c.expected(fed)
	testserver.Eventually(t, "the rows that are missing", "", func() string {
		return strings.Join(rowsNotIn(want, c.result(t, conn)), "\n")
	})
	// A last recovery must not write anything again.
	k.Restart()
	conn = k.Connect().PgConn()
	expectEventually(t, conn, "SELECT string_agg(DISTINCT state || coalesce(error, ''), ',') FROM streamsql.jobs", "running")
	expect(t, conn, "CHECKPOINT")
	connectortest.Equal(t, c.result(t, conn), want...)
}

func (c crashCase) create(t *testing.T, conn *pgconn.PgConn) {
	if c.source == "" {
		c.source = "CREATE TABLE input (id bigint, k bigint, n bigint, ts timestamptz DEFAULT now(), WATERMARK FOR ts AS ts)"
	}
	expect(t, conn, c.source)
	query := "SELECT id, k, n FROM input"
	if c.totals {
		query = "SELECT k AS id, count(*) AS k, sum(n)::bigint AS n FROM input GROUP BY input.k"
	}
	if c.sink == "" {
		expect(t, conn, "CREATE MATERIALIZED VIEW output WITH (max_latency = '1 ms') AS "+query)
		return
	}
	expect(t, conn, c.sink)
	expect(t, conn, "CREATE JOB fill WITH (max_latency = '1 ms') AS INSERT INTO output "+query)
}

func (c crashCase) add(t *testing.T, conn *pgconn.PgConn, rows []crashRow) {
	if c.feed != nil {
		c.feed(rows)
		return
	}
	expect(t, conn, insertCrashRows("input", rows))
}

func (c crashCase) expected(fed []crashRow) []string {
	if !c.totals {
		return sortedLines(fed)
	}
	totals := map[int]crashRow{}
	for _, r := range fed {
		totals[r.K] = crashRow{r.K, totals[r.K].K + 1, totals[r.K].N + r.N}
	}
	return sortedLines(slices.Collect(maps.Values(totals)))
}

func sortedLines(rows []crashRow) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.String()
	}
	slices.Sort(lines)
	return lines
}

func (c crashCase) result(t *testing.T, conn *pgconn.PgConn) []string {
	if c.read != nil {
		return sortedLines(c.read())
	}
	lines, _ := queryRows(t.Context(), conn, "SELECT * FROM output") // It fails while the view is retrying.
	slices.Sort(lines)
	return lines
}

func TestCrashesOfAStoredTable(t *testing.T) {
	t.Parallel()
	crashCase{totals: true, rows: 200}.run(t)
}
