package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

var (
	timeSeeds     = flag.Int("time.seeds", int(feedings)+1, "how many streams TestTimeModel tries")
	firstTimeSeed = flag.Int("time.seed", 0, "the seed of the first of them")
)

// The watermarks, in milliseconds, before the first row and after the end of a bounded input.
const (
	noMark  = math.MinInt64 / 2
	endMark = math.MaxInt64 / 2
)

// tick is a row of a test stream. Its mark is the watermark just before it came.
type tick struct {
	id, side, k, n int
	ts, mark       int64
}

// ticks is the input of an operator in order of arrival, with the watermark after the last row.
type ticks struct {
	rows []tick
	last int64
}

// timeCase is a query, and the rows and the count of late rows that a naive model gives it.
type timeCase struct {
	sql  string
	rows []string
	late int
	// missed are the ids of the late rows, if the query is to keep them in a table.
	missed []string
}

// feeding is the way in which a stream reaches its views.
type feeding int

const (
	liveTable   feeding = iota // The views are made first.
	filledTable                // The views are made when part of the stream is stored.
	throughView                // The views are made first, and read another that reads the table.
	plainQuery                 // There are no views, and the whole stream is stored.
	wholeFile
	watchedFile
	feedings
)

// timeTrial is one stream. Table e has all of it, and tables l and r have one side each.
type timeTrial struct {
	*rand.Rand
	feeding feeding
	delay   int64
	all     ticks
	// sides are the rows of l and r, under the lesser of those tables' watermarks.
	sides ticks
}

func newTimeTrial(seed int) *timeTrial {
	tr := &timeTrial{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), feeding: feeding(seed) % feedings}
	tr.delay = tr.Int64N(3) * tr.Int64N(6)
	count, keys, run := 50+tr.IntN(250), 1+tr.IntN(5), 1+tr.IntN(8)
	if seed%7 == 6 {
		count, keys, run = 5000+tr.IntN(12000), 3+tr.IntN(20), 200+tr.IntN(3000)
	}
	// Some streams cross the epoch, where rounding towards zero would go wrong.
	now, side := oneOf(tr, int64(-100), 1_700_000_000_000), 0
	mark, marks := int64(noMark), [2]int64{noMark, noMark}
	for id := range count {
		if now += tr.Int64N(3); tr.IntN(40) == 0 {
			now += tr.Int64N(60)
		}
		if tr.IntN(run) == 0 {
			side = 1 - side
		}
		row := tick{id: id, side: side, k: tr.IntN(keys), n: tr.IntN(10), ts: now - tr.Int64N(oneOf(tr, 1, 1, 1+tr.delay, 8, 50)), mark: mark}
		if tr.feeding == plainQuery {
			mark, marks, row.mark = noMark, [2]int64{noMark, noMark}, noMark
		}
		tr.all.rows, mark = append(tr.all.rows, row), max(mark, row.ts-tr.delay)
		// Only live tables fix the order of one table's rows among the other's, so the rest get no late ones.
		if row.mark = min(marks[0], marks[1]); tr.feeding == liveTable || tr.feeding == throughView || row.ts > marks[side] {
			tr.sides.rows, marks[side] = append(tr.sides.rows, row), max(marks[side], row.ts-tr.delay)
		}
	}
	if tr.all.last, tr.sides.last = mark, min(marks[0], marks[1]); tr.feeding == wholeFile || tr.feeding == plainQuery {
		tr.all.last, tr.sides.last = endMark, endMark
	}
	return tr
}

func oneOf[T any](tr *timeTrial, choices ...T) T { return choices[tr.IntN(len(choices))] }

func stampOf(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02 15:04:05.999") }

func millis(ms int64) string { return fmt.Sprintf("INTERVAL '%d milliseconds'", ms) }

func rowOf(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }

func (r tick) csv() string {
	return fmt.Sprintf("%d,%d,%d,%d,%s\n", r.id, r.side, r.k, r.n, stampOf(r.ts))
}

// TestTimeModel feeds shuffled, partly late streams through every time operator, in statements and files of
// all sizes, and kills the server on the way. For a long run: go test ./e2e -run TestTimeModel -time.seeds 500
func TestTimeModel(t *testing.T) {
	t.Parallel()
	for seed := *firstTimeSeed; seed < *firstTimeSeed+*timeSeeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			tr := newTimeTrial(seed)
			cases := slices.Concat(tr.windowCases(), tr.sessionCases(), tr.rankCases(), tr.joinCases(), tr.orderCases())
			run := &timeRun{timeTrial: tr, t: t, server: testserver.New(t)}
			run.start()
			run.feed(cases)
			for i, c := range cases {
				run.check(i, c)
			}
		})
	}
}

// timeRun is a trial on a server.
type timeRun struct {
	*timeTrial
	t      *testing.T
	server *testserver.Server
	conn   *pgconn.PgConn
}

func (r *timeRun) start() {
	r.server.Flags = []string{"--workers", strconv.Itoa(1 + r.IntN(4)), "--checkpoint-interval", oneOf(r.timeTrial, "100ms", "1s")}
	r.server.Start()
	r.conn = r.server.Connect().PgConn()
}

func (r *timeRun) restart() {
	if r.IntN(3) > 0 {
		expect(r.t, r.conn, "CHECKPOINT")
	}
	r.server.Kill()
	r.start()
}

func (r *timeRun) createTables() {
	for _, name := range []string{"e", "l", "r"} {
		options := "'scan.watermark.idle-timeout' = '0'"
		if r.feeding >= wholeFile {
			r.server.WriteFile(name+".csv", "")
			options += ", 'connector' = 'filesystem', 'format' = 'csv', 'path' = '" + name + ".csv'"
		}
		if r.feeding == watchedFile {
			options += ", 'source.monitor-interval' = '50 ms'"
		}
		expect(r.t, r.conn, fmt.Sprintf("CREATE TABLE %s (id INT, side INT, k INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - %s) WITH (%s)",
			name, millis(r.delay), options))
	}
	if r.feeding == throughView {
		expect(r.t, r.conn, "ALTER TABLE e RENAME TO stored")
		expect(r.t, r.conn, "CREATE MATERIALIZED VIEW e AS SELECT * FROM stored")
	}
}

// timePiece is rows that are written at once.
type timePiece struct {
	table string
	rows  []tick
}

// pieces cuts the stream into writes, and deals those of e in among those of l and r.
func (r *timeRun) pieces() (pieces []timePiece) {
	all, sides := r.all.rows, r.sides.rows
	most := max(oneOf(r.timeTrial, 1, 10, len(all), len(all)), len(all)/40)
	for len(all)+len(sides) > 0 {
		n := 1 + r.IntN(most)
		if r.IntN(len(all)+len(sides)) < len(all) {
			n = min(n, len(all))
			pieces, all = append(pieces, timePiece{"e", all[:n]}), all[n:]
			continue
		}
		n = min(n, len(sides))
		if other := slices.IndexFunc(sides[:n], func(row tick) bool { return row.side != sides[0].side }); other >= 0 {
			n = other
		}
		pieces, sides = append(pieces, timePiece{[]string{"l", "r"}[sides[0].side], sides[:n]}), sides[n:]
	}
	return pieces
}

func (r *timeRun) feed(cases []timeCase) {
	r.createTables()
	pieces := r.pieces()
	before := map[feeding]int{filledTable: r.IntN(len(pieces) + 1), plainQuery: len(pieces), wholeFile: len(pieces)}[r.feeding]
	for _, p := range pieces[:before] {
		r.write(p)
	}
	if r.feeding == plainQuery {
		return
	}
	for i, c := range cases {
		if c.missed != nil {
			c.sql += fmt.Sprint(" LATE ROWS INTO missed", i)
		}
		expect(r.t, r.conn, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, c.sql))
	}
	pieces = pieces[before:]
	kills := []int{r.IntN(len(pieces) + 1), r.IntN(2*len(pieces) + 1)}
	for i := range len(pieces) + 1 {
		if slices.Contains(kills, i) {
			r.restart()
		}
		if i < len(pieces) {
			r.write(pieces[i])
		}
	}
}

func (r *timeRun) write(p timePiece) {
	var text strings.Builder
	for _, row := range p.rows {
		text.WriteString(row.csv())
	}
	if r.feeding == throughView && p.table == "e" {
		p.table = "stored"
	}
	if r.feeding >= wholeFile {
		r.server.AppendFile(p.table+".csv", text.String())
	} else if err := copyIn(r.t, r.conn, "COPY "+p.table+" FROM STDIN (FORMAT csv)", text.String()); err != nil {
		r.t.Fatal(err)
	}
}

func (r *timeRun) check(i int, c timeCase) {
	if r.feeding == plainQuery {
		r.compare(c, c.sql, c.rows)
		return
	}
	r.compare(c, fmt.Sprint("SELECT * FROM v", i), c.rows)
	r.compare(c, fmt.Sprintf("SELECT late_rows FROM streamsql.jobs WHERE name = 'v%d'", i), []string{strconv.Itoa(c.late)})
	if c.missed != nil {
		r.compare(c, fmt.Sprint("SELECT id FROM missed", i), c.missed)
	}
}

func (r *timeRun) compare(c timeCase, sql string, want []string) {
	deadline := time.Now().Add(retryTimeout)
	for {
		got, err := queryRows(r.t.Context(), r.conn, sql)
		missing, extra := rowsNotIn(want, got), rowsNotIn(got, want)
		if err == nil && len(missing)+len(extra) == 0 {
			return
		}
		if r.feeding != watchedFile || r.t.Failed() || time.Now().After(deadline) {
			r.t.Errorf("%s\n%s: %v\nmissing %s\nextra %s", c.sql, sql, err, showRows(missing), showRows(extra))
			return
		}
		time.Sleep(retryInterval)
	}
}

// rowsNotIn returns the copies of rows that others lacks.
func rowsNotIn(rows, others []string) (rest []string) {
	copies := map[string]int{}
	for _, row := range others {
		copies[row]++
	}
	for _, row := range rows {
		if copies[row]--; copies[row] < 0 {
			rest = append(rest, row)
		}
	}
	slices.Sort(rest)
	return rest
}
