package server

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func connect(b *testing.B, url string) *pgconn.PgConn {
	conn, err := pgconn.Connect(b.Context(), url)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = conn.Conn().Close() })
	return conn
}

// run returns the first row of the last statement, with its values joined by spaces.
func run(b *testing.B, conn *pgconn.PgConn, sql string) string {
	b.Helper()
	results, err := conn.Exec(b.Context(), sql).ReadAll()
	if err != nil {
		b.Fatalf("%.200s: %v", sql, err)
	}
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(bytes.Join(rows[0], []byte(" ")))
	}
	return ""
}

func expect(b *testing.B, conn *pgconn.PgConn, sql, want string) {
	b.Helper()
	if got := run(b, conn, sql); got != want {
		b.Fatalf("%s gives %q, want %q", sql, got, want)
	}
}

func timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// besidePostgres reports a rate for each server, and their ratio. Both sync every commit.
func besidePostgres(b *testing.B, unit string, rate func(url string, ours bool) float64) {
	theirs := rate(testserver.StartPostgres(b, "fsync=on", "shared_buffers=2GB", "max_wal_size=8GB").URL, false)
	ours := rate(testserver.Start(b).URL(), true)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, unit)
	b.ReportMetric(theirs, "postgres-"+unit)
	b.ReportMetric(ours/theirs, "ratio")
}

// process returns the seconds of CPU that a server has used, and its present and peak resident megabytes.
func process(b *testing.B, server *testserver.Server) (cpu, resident, peak float64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server.PID()))
	if err != nil {
		b.Skip("this benchmark needs Linux's /proc")
	}
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text, 64) // The kernel wrote it.
		return n
	}
	stat := strings.Fields(string(text))
	now, most := server.Memory()
	return (number(stat[13]) + number(stat[14])) / 100, float64(now) / (1 << 20), float64(most) / (1 << 20)
}
