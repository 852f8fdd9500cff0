package server

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

func BenchmarkEmptyStart(b *testing.B) {
	testserver.Binary(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(timed(func() { testserver.Expect(b, testserver.Start(b).Connect().PgConn(), "SELECT 1", "1") }), "s")
}

// writeWide declares a table over a file of rows of about 200 bytes. Each key comes twice, far apart.
func writeWide(b *testing.B, server *testserver.Server, keys int) {
	f, err := os.Create(filepath.Join(server.Dir, "wide.csv"))
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	w, padding := bufio.NewWriter(f), strings.Repeat("x", 180)
	for id := range 2 * keys {
		fmt.Fprintf(w, "%d,%d,%d%s\n", id, id*7919%keys, id, padding)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	testserver.Run(b, server.Connect().PgConn(), "CREATE SOURCE wide (id int, k int, body text) WITH ('connector' = 'filesystem', 'path' = 'wide.csv', 'format' = 'csv')")
}

// BenchmarkRecovery times the first answer after SIGKILL, with 2 GB of state.
func BenchmarkRecovery(b *testing.B) {
	const keys = 4_500_000
	server := testserver.Start(b)
	writeWide(b, server, keys)
	conn := server.Connect().PgConn()
	testserver.Run(b, conn, "CREATE TABLE probes (k int)")
	testserver.Run(b, conn, "CREATE MATERIALIZED VIEW found AS SELECT id, body FROM wide JOIN probes USING (k)")
	bytes, _ := strconv.ParseFloat(testserver.Run(b, conn, "SELECT sum(state_bytes) FROM streamsql.operators")[0], 64) // It is a number.
	server.Kill()
	b.ReportMetric(timed(func() {
		server.Start()
		conn := server.Connect().PgConn()
		testserver.Run(b, conn, "INSERT INTO probes VALUES (7)")
		testserver.Expect(b, conn, "SELECT count(*) FROM found", "2")
	}), "s")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bytes/1e9, "state-GB")
}

// BenchmarkStateBeyondMemory keeps about five times --memory of state, and checks the result.
func BenchmarkStateBeyondMemory(b *testing.B) {
	const keys, memory = 6_000_000, 256
	half := fmt.Sprintf("(SELECT * FROM wide WHERE id %%s %d)", keys)
	for name, statement := range map[string]string{
		"join":      "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n, max(a.body) FROM " + fmt.Sprintf(half+" a JOIN "+half+" b USING (k)", "<", ">="),
		"aggregate": "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n, max(length(last)) FROM (SELECT k, max(body) AS last FROM wide GROUP BY k)",
		"top-n": "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n, max(length(body)) " +
			"FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY id DESC) AS place FROM wide) WHERE place = 1",
		"table": "",
	} {
		b.Run(name, func(b *testing.B) {
			server := testserver.Start(b, "--memory", fmt.Sprint(memory, "MiB"))
			writeWide(b, server, keys)
			conn := server.Connect().PgConn()
			seconds := timed(func() {
				if statement == "" {
					testserver.Run(b, conn, "CREATE TABLE t (id int PRIMARY KEY, body text); CREATE VIEW v AS SELECT count(body) AS n FROM t")
					for from := 0; from < keys; from += 50_000 {
						testserver.Run(b, conn, fmt.Sprintf("INSERT INTO t SELECT n, n || repeat('x', 180) FROM generate_series(%d, %d) n", from, from+49_999))
					}
				} else {
					testserver.Run(b, conn, statement)
				}
				testserver.Expect(b, conn, "SELECT n FROM v", strconv.Itoa(keys))
			})
			_, _, peak := process(b, server)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds, "s")
			b.ReportMetric(peak/memory, "peak/memory")
		})
	}
}
