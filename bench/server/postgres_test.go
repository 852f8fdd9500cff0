package server

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"streamsql/internal/testserver"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	salesTable = "CREATE TABLE sales (id bigint PRIMARY KEY, store int, item text, amount numeric(10, 2), at timestamp)"
	salesView  = "CREATE MATERIALIZED VIEW totals AS SELECT store, count(*) AS n, sum(amount) AS total FROM sales GROUP BY store"
)

// sales appends rows in a format that takes the five columns.
func sales(dst []byte, format string, from, to int) []byte {
	r := rand.New(rand.NewPCG(uint64(from), 0))
	for id := from; id < to; id++ {
		dst = fmt.Appendf(dst, format, id, r.IntN(1000), fmt.Sprintf("item-%d", r.IntN(100_000)),
			fmt.Sprintf("%d.%02d", r.IntN(1000), r.IntN(100)), fmt.Sprintf("2026-05-%02d 10:%02d:00", 1+r.IntN(28), r.IntN(60)))
	}
	return dst
}

const copyLine = "%d\t%d\t%s\t%s\t%s\n"

func load(b *testing.B, conn *pgconn.PgConn, lines []byte) {
	if _, err := conn.CopyFrom(b.Context(), bytes.NewReader(lines), "COPY sales FROM STDIN"); err != nil {
		b.Fatal(err)
	}
}

// loading times writes into a keyed table. Ours is under an aggregate view, which must have caught up.
func loading(b *testing.B, rows int, write func(*pgconn.PgConn)) {
	besidePostgres(b, "rows/s", func(url string, ours bool) float64 {
		conn := testserver.Connect(b, url).PgConn()
		if testserver.Run(b, conn, salesTable); ours {
			testserver.Run(b, conn, salesView)
		}
		return float64(rows) / timed(func() {
			if write(conn); ours {
				testserver.Expect(b, conn, "SELECT sum(n) FROM totals", strconv.Itoa(rows))
			}
		})
	})
}

func BenchmarkCopy(b *testing.B) {
	const rows = 2_000_000
	lines := sales(nil, copyLine, 0, rows)
	loading(b, rows, func(conn *pgconn.PgConn) { load(b, conn, lines) })
}

func BenchmarkThousandRowInserts(b *testing.B) {
	const rows = 500_000
	var statements []string
	for from := 0; from < rows; from += 1000 {
		values := sales(nil, ",(%d,%d,'%s',%s,'%s')", from, from+1000)
		statements = append(statements, "INSERT INTO sales VALUES "+string(values[1:]))
	}
	loading(b, rows, func(conn *pgconn.PgConn) {
		for _, sql := range statements {
			testserver.Run(b, conn, sql)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	const rows = 5_000_000
	const query = "SELECT store, count(*), sum(amount) FROM sales WHERE at >= '2026-05-10' GROUP BY store"
	lines := sales(nil, copyLine, 0, rows)
	besidePostgres(b, "rows/s", func(url string, ours bool) (best float64) {
		conn := testserver.Connect(b, url).PgConn()
		testserver.Run(b, conn, salesTable)
		if load(b, conn, lines); !ours {
			testserver.Run(b, conn, "VACUUM ANALYZE sales")
		}
		testserver.Run(b, conn, "CHECKPOINT") // Neither is still writing the load out.
		for range 10 {
			best = max(best, rows/timed(func() { testserver.Run(b, conn, query) }))
		}
		return best
	})
}

// pgbench runs a script from 16 connections, with prepared statements, and returns its transactions a second.
func pgbench(b *testing.B, url, script string) float64 {
	if _, err := exec.LookPath("pgbench"); err != nil {
		b.Skip("this benchmark needs pgbench on PATH")
	}
	path := filepath.Join(b.TempDir(), "script.sql")
	if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
		b.Fatal(err)
	}
	url = regexp.MustCompile(`&TimeZone=.*`).ReplaceAllString(url, "")
	output, err := exec.Command("pgbench", "-n", "-M", "prepared", "-c", "16", "-T", "5", "-f", path, url).CombinedOutput()
	match := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output)
	if err != nil || match == nil {
		b.Fatalf("pgbench: %v\n%s", err, output)
	}
	tps, _ := strconv.ParseFloat(string(match[1]), 64) // It has matched as a number.
	return tps
}

func BenchmarkSingleRowInserts(b *testing.B) {
	besidePostgres(b, "tps", func(url string, _ bool) float64 {
		testserver.Run(b, testserver.Connect(b, url).PgConn(), salesTable)
		return pgbench(b, url, "\\set id random(1, 1000000000000000)\n\\set store random(1, 1000)\n"+
			"INSERT INTO sales VALUES (:id, :store, 'item', 9.99, '2026-05-01');\n")
	})
}

func BenchmarkPointReads(b *testing.B) {
	lines := sales(nil, copyLine, 0, 500_000)
	besidePostgres(b, "tps", func(url string, ours bool) float64 {
		conn := testserver.Connect(b, url).PgConn()
		testserver.Run(b, conn, salesTable)
		load(b, conn, lines)
		if testserver.Run(b, conn, salesView); !ours {
			testserver.Run(b, conn, "CREATE UNIQUE INDEX ON totals (store); ANALYZE")
		}
		return pgbench(b, url, "\\set store random(0, 999)\nSELECT n, total FROM totals WHERE store = :store;\n")
	})
}
