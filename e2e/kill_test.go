package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

var killSeed = flag.Uint64("kill.seed", 1, "the seed of the tests that kill the server")

// killer restarts a server at random moments, each time with another number of workers.
type killer struct {
	*testserver.Server
	*rand.Rand
}

func newKiller(t *testing.T) killer {
	t.Logf("-kill.seed=%d", *killSeed)
	k := killer{testserver.New(t), rand.New(rand.NewPCG(*killSeed, 0))}
	k.start()
	return k
}

func (k killer) start() {
	k.Flags = []string{"--checkpoint-interval", "10ms", "--workers", strconv.Itoa(1 + k.IntN(3))}
	k.Start()
}

func (k killer) killWithin(most time.Duration) {
	time.Sleep(time.Duration(k.Int64N(int64(most))))
	k.Kill()
}

// readings returns lines of a sensor, a time and a value. One in a hundred is too late for its window.
func readings(r *rand.Rand, from, to int) string {
	var lines strings.Builder
	for i := from; i < to; i++ {
		at := time.UnixMilli(1_700_000_000_000 + int64(i)*10 - r.Int64N(1500))
		if r.IntN(100) == 0 {
			at = at.Add(-time.Minute)
		}
		fmt.Fprintf(&lines, "s%d,%s,%d\n", r.IntN(200), at.UTC().Format("2006-01-02 15:04:05.000"), r.IntN(1000))
	}
	return lines.String()
}

// committedLines returns the lines of a sink's visible files, sorted.
func committedLines(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, "part-*"))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = slices.AppendSeq(lines, strings.Lines(string(content)))
	}
	slices.Sort(lines)
	return lines
}

const (
	readingsTable = `CREATE TABLE readings (sensor text, ts timestamp(3), n int, WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
		WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv' %s)`
	totalsTable = `CREATE TABLE totals (sensor text, starts timestamp(3), total bigint, kinds bigint)
		WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv' %s)`
	totalsQuery = `SELECT sensor, window_start, sum(n) AS total, count(DISTINCT n % 7) AS kinds
		FROM HOP(readings, ts, INTERVAL '5' SECOND, INTERVAL '10' SECOND) GROUP BY sensor, window_start, window_end`
)

// undisturbedTotals runs the job once over an input, which ends.
func undisturbedTotals(t *testing.T, input string) []string {
	server := testserver.Start(t)
	server.WriteFile("in.csv", input)
	conn := server.Connect().PgConn()
	expect(t, conn, fmt.Sprintf(readingsTable, ""))
	expect(t, conn, fmt.Sprintf(totalsTable, ""))
	expect(t, conn, "INSERT INTO totals "+totalsQuery)
	lines := committedLines(t, filepath.Join(server.Dir, "out"))
	if len(lines) < 1000 {
		t.Fatalf("the undisturbed run wrote only %d rows", len(lines))
	}
	return lines
}

func TestKilledBoundedJobWritesEachRowOnce(t *testing.T) {
	t.Parallel()
	k := newKiller(t)
	input := readings(k.Rand, 0, 400_000)
	want := undisturbedTotals(t, input)
	k.WriteFile("in.csv", input)
	conn := k.Connect().PgConn()
	expect(t, conn, fmt.Sprintf(readingsTable, ""))
	expect(t, conn, fmt.Sprintf(totalsTable, ""))
	inBackground(t, conn, "CREATE JOB fill WITH (max_latency = '1 ms') AS INSERT INTO totals "+totalsQuery)
	testserver.Until(t, "the job has committed rows", func() bool { return len(committedLines(t, filepath.Join(k.Dir, "out"))) > 0 })
	for range 12 {
		k.killWithin(80 * time.Millisecond)
		k.start()
	}
	expectEventually(t, k.Connect().PgConn(), "SELECT state FROM streamsql.jobs", "finished")
	connectortest.Equal(t, committedLines(t, filepath.Join(k.Dir, "out")), want...)
}

// The job reads a file as it grows, through a view, and its sink keeps files open across checkpoints.
func TestKilledEndlessJobWritesEachRowOnce(t *testing.T) {
	t.Parallel()
	k := newKiller(t)
	k.WriteFile("in.csv", "")
	conn := k.Connect().PgConn()
	expect(t, conn, fmt.Sprintf(readingsTable, ", 'source.monitor-interval' = '5 ms'"))
	expect(t, conn, fmt.Sprintf(totalsTable, ", 'sink.rolling-policy.rollover-interval' = '100 ms'"))
	expect(t, conn, "CREATE MATERIALIZED VIEW hops WITH (max_latency = '1 ms') AS "+totalsQuery)
	expect(t, conn, "INSERT INTO totals SELECT * FROM hops")
	var input string
	for round := range 12 {
		lines := readings(k.Rand, round*20_000, (round+1)*20_000)
		input += lines
		k.AppendFile("in.csv", lines)
		k.killWithin(120 * time.Millisecond)
		k.start()
	}
	k.AppendFile("in.csv", "last,2024-01-01 00:00:00.000,0\n") // This closes every window but its own.
	want := undisturbedTotals(t, input)
	expectEventually(t, k.Connect().PgConn(), "SELECT count(*) FROM hops", strconv.Itoa(len(want)))
	expectEventually(t, k.Connect().PgConn(), "SELECT count(*) FROM totals", strconv.Itoa(len(want)))
	connectortest.Equal(t, committedLines(t, filepath.Join(k.Dir, "out")), want...)
}

// Each transaction adds a pair of entries that cancel, so every instant has a balance of 0.
func TestKilledWritesKeepWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	k := newKiller(t)
	conn := k.Connect().PgConn()
	for _, sql := range []string{
		"CREATE TABLE debits (id bigint PRIMARY KEY, account int, amount int)",
		"CREATE TABLE credits (id bigint, account int, amount int)",
		"CREATE TABLE copies (id bigint)",
		"CREATE MATERIALIZED VIEW owed AS SELECT account, sum(amount) AS total, count(*) AS n FROM debits GROUP BY account",
		"CREATE MATERIALIZED VIEW due AS SELECT account, sum(amount) AS total FROM credits GROUP BY account",
		"CREATE MATERIALIZED VIEW balance AS SELECT coalesce(sum(owed.total), 0) - coalesce(sum(due.total), 0) AS balance, coalesce(sum(n), 0) AS n " +
			"FROM owed FULL JOIN due USING (account)",
		"CREATE SINK journal WITH ('connector' = 'filesystem', 'path' = 'journal', 'format' = 'debezium-json') AS SELECT id FROM debits",
		"CREATE JOB copying AS INSERT INTO copies SELECT id FROM credits",
	} {
		expect(t, conn, sql)
	}
	const writers = 6
	var acknowledged [writers][]string
	for round := range 8 {
		var clients sync.WaitGroup
		for writer := range writers {
			conn := k.Connect().PgConn()
			clients.Go(func() {
				for id := round*10_000_000 + writer*1_000_000; ; id++ {
					row := fmt.Sprintf("VALUES (%d, %d, %d)", id, id%17, id%101)
					if conn.Exec(t.Context(), "INSERT INTO debits "+row+"; INSERT INTO credits "+row).Close() != nil {
						return
					}
					acknowledged[writer] = append(acknowledged[writer], strconv.Itoa(id))
				}
			})
		}
		reader := k.Connect().PgConn()
		clients.Go(func() { readBalances(t, reader) })
		k.killWithin(300 * time.Millisecond)
		clients.Wait()
		k.start()
	}
	conn = k.Connect().PgConn()
	all := slices.Concat(acknowledged[:]...)
	if len(all) == 0 {
		t.Fatal("no write was acknowledged")
	}
	expect(t, conn, "SELECT count(*) FROM debits WHERE id IN ("+strings.Join(all, ",")+")", strconv.Itoa(len(all)))
	expect(t, conn, "SELECT balance, n - (SELECT count(*) FROM debits) FROM balance", "0 0")
	expect(t, conn, "CHECKPOINT")
	for _, other := range []string{"credits", "journal", "copies"} {
		expect(t, conn, fmt.Sprintf("(SELECT id FROM debits EXCEPT ALL SELECT id FROM %s) UNION ALL (SELECT id FROM %[1]s EXCEPT ALL SELECT id FROM debits)", other))
	}
}

// readBalances checks that tables and views agree, until the server is gone.
func readBalances(t *testing.T, conn *pgconn.PgConn) {
	for {
		rows, err := queryRows(t.Context(), conn, "SELECT balance, n - (SELECT count(*) FROM credits) FROM balance")
		if err != nil && conn.IsClosed() {
			return
		}
		if !slices.Equal(rows, []string{"0 0"}) {
			t.Errorf("the balance and the entries that it lacks are %v, with error %v", rows, err)
			return
		}
	}
}
