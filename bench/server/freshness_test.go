package server

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

func reportPercentiles(b *testing.B, name string, durations []time.Duration) {
	slices.Sort(durations)
	for _, p := range []int{50, 99} {
		b.ReportMetric(float64(durations[len(durations)*p/100])/float64(time.Millisecond), fmt.Sprintf("%sp%d-ms", name, p))
	}
}

// syncTimes returns how long the disk takes to make a small write durable.
func syncTimes(b *testing.B) (times []time.Duration) {
	f, err := os.Create(filepath.Join(b.TempDir(), "probe"))
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	for range 500 {
		start := time.Now()
		if _, err := f.WriteString("a small write"); err != nil || f.Sync() != nil {
			b.Fatal("cannot write and sync", err)
		}
		times = append(times, time.Since(start))
	}
	return times
}

// BenchmarkFreshness times the way from an INSERT, through a join and an aggregate, to a
// subscriber, at 1,000 writes a second. A write is timed from when it was sent.
func BenchmarkFreshness(b *testing.B) {
	const writes, writers = 10_000, 8
	server := testserver.Start(b)
	conn := server.Connect().PgConn()
	testserver.Run(b, conn, `CREATE TABLE stores (id int PRIMARY KEY, region int); CREATE TABLE sales (id int PRIMARY KEY, store int);
		INSERT INTO stores SELECT n, n FROM generate_series(0, 999) n`)
	testserver.Run(b, conn, "CREATE MATERIALIZED VIEW latest AS SELECT region, max(sales.id) AS id FROM sales JOIN stores ON stores.id = store GROUP BY region")
	testserver.Run(b, conn, "INSERT INTO sales VALUES (-1, 0)")
	changes, pipe := io.Pipe()
	defer changes.Close()
	go func() {
		_, err := conn.CopyTo(b.Context(), pipe, "COPY (SUBSCRIBE latest WITH (changelog = 'upsert')) TO STDOUT")
		pipe.CloseWithError(err)
	}()
	lines := bufio.NewScanner(changes)
	lines.Scan() // The snapshot.

	sent, start := make([]atomic.Int64, writes), time.Now().Add(100*time.Millisecond)
	var clients sync.WaitGroup
	for first := range writers {
		conn := server.Connect().PgConn()
		clients.Go(func() {
			for id := first; id < writes; id += writers {
				time.Sleep(time.Until(start.Add(time.Duration(id) * time.Millisecond)))
				sent[id].Store(int64(time.Since(start)))
				if err := conn.Exec(b.Context(), fmt.Sprintf("INSERT INTO sales VALUES (%d, %d)", id, id%1000)).Close(); err != nil {
					pipe.CloseWithError(err)
					return
				}
			}
		})
	}
	var delays []time.Duration
	for len(delays) < writes && lines.Scan() {
		id, _ := strconv.Atoi(strings.Fields(lines.Text())[2]) // It is an int.
		delays = append(delays, time.Since(start)-time.Duration(sent[id].Load()))
	}
	if clients.Wait(); len(delays) < writes {
		b.Fatal(lines.Err())
	}
	b.ReportMetric(0, "ns/op")
	reportPercentiles(b, "", delays)
	reportPercentiles(b, "sync-", syncTimes(b))
}

// BenchmarkManyViews reports the server's CPU time for a write under more and more views, and what it then uses when idle.
func BenchmarkManyViews(b *testing.B) {
	for _, views := range []int{0, 20, 200} {
		b.Run(strconv.Itoa(views), func(b *testing.B) {
			const writes, idle = 1000, 10 * time.Second
			server := testserver.Start(b)
			conn := server.Connect().PgConn()
			testserver.Run(b, conn, "CREATE TABLE read (id int PRIMARY KEY, k int); CREATE TABLE unread (id int PRIMARY KEY, k int)")
			for v := range views {
				testserver.Run(b, conn, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS SELECT k, count(*) FROM read WHERE id %% 200 <> %[1]d GROUP BY k", v))
			}
			for _, table := range []string{"unread", "read"} {
				before, _, _ := process(b, server)
				for id := range writes {
					testserver.Run(b, conn, fmt.Sprintf("INSERT INTO %s VALUES (%d, %d)", table, id, id%10))
				}
				testserver.Run(b, conn, "CHECKPOINT")
				after, _, _ := process(b, server)
				b.ReportMetric((after-before)/writes*1e6, table+"-cpu-µs/write")
			}
			before, _, _ := process(b, server)
			time.Sleep(idle)
			after, resident, _ := process(b, server)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(after-before)/idle.Seconds(), "idle-cpu-%")
			b.ReportMetric(resident, "idle-MB")
		})
	}
}
