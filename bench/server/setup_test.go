package server

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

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
