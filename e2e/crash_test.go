package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"streamsql/connectors/connectortest"

	"github.com/jackc/pgx/v5/pgconn"
)

// crashRow is a row of the crash suite's input. ID is unique, and K is one of a few keys.
type crashRow struct{ ID, K, N int }

func (r crashRow) String() string { return fmt.Sprintf("%d %d %d", r.ID, r.K, r.N) }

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
	// repeats says that the sink may get a row more than once.
	repeats bool
	// disturb breaks the system's connections, or restarts it. It may be nil.
	disturb func()
	// rows is how many rows are fed in each round. The default is 2000.
	rows int
}

const (
	crashRounds = 12
	// crashPatience bounds the wait for the last rows, which may have to outlast a job's back-off.
	crashPatience = time.Minute
)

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
	for deadline := time.Now().Add(crashPatience); time.Now().Before(deadline); time.Sleep(retryInterval) {
		if got := c.result(t, conn); slices.Equal(got, want) || len(got) > len(want) {
			break
		}
	}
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
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = fmt.Sprintf("(%d, %d, %d)", r.ID, r.K, r.N)
	}
	expect(t, conn, "INSERT INTO input (id, k, n) VALUES "+strings.Join(values, ", "))
}

func (c crashCase) expected(fed []crashRow) []string {
	if !c.totals {
		return c.spell(fed)
	}
	totals := map[int]crashRow{}
	for _, r := range fed {
		totals[r.K] = crashRow{r.K, totals[r.K].K + 1, totals[r.K].N + r.N}
	}
	var rows []crashRow
	for _, r := range totals {
		rows = append(rows, r)
	}
	return c.spell(rows)
}

func (c crashCase) spell(rows []crashRow) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.String()
	}
	if slices.Sort(lines); c.repeats {
		return slices.Compact(lines)
	}
	return lines
}

func (c crashCase) result(t *testing.T, conn *pgconn.PgConn) []string {
	if c.read != nil {
		return c.spell(c.read())
	}
	lines, _ := queryRows(t.Context(), conn, "SELECT * FROM output") // It fails while the view is retrying.
	slices.Sort(lines)
	return lines
}

func TestCrashesOfAStoredTable(t *testing.T) {
	t.Parallel()
	crashCase{totals: true, rows: 200}.run(t)
}
