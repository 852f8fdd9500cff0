package databases

import (
	"fmt"
	"testing"
	"time"

	"streamsql/connectors/connectortest"
)

func BenchmarkPostgres(b *testing.B) { benchmark(b, "postgres") }
func BenchmarkMySQL(b *testing.B)    { benchmark(b, "mysql") }

// benchmark measures each use of a connector on b.N rows.
func benchmark(b *testing.B, connector string) {
	const columns = " (id bigint PRIMARY KEY, price decimal(10,2), name varchar(60), day date)"
	w := newWorld(b, connector)
	timed := func(b *testing.B, sql string, want ...string) {
		b.StartTimer()
		w.expect(sql, want...)
	}
	uses := []struct {
		name string
		run  func(b *testing.B, rows string)
	}{
		{"scan", func(b *testing.B, rows string) {
			timed(b, "SELECT count(*) FROM t WHERE price::text || name || day <> ''", rows)
		}},
		{"lookup", func(b *testing.B, rows string) {
			timed(b, "SELECT count(name) FROM generate_series(1, "+rows+") n JOIN t FOR SYSTEM_TIME AS OF PROCTIME() ON id = n", rows)
		}},
		{"append", func(b *testing.B, _ string) {
			w.do("CREATE TABLE target" + w.with("", "target", "'changelog' = 'append'"))
			timed(b, "INSERT INTO target SELECT * FROM t")
		}},
		{"upsert", func(b *testing.B, _ string) {
			w.do("CREATE TABLE target" + w.with("", "target"))
			timed(b, "INSERT INTO target SELECT * FROM t")
		}},
		{"snapshot", func(b *testing.B, _ string) { timed(b, "CREATE TABLE target"+w.with("-cdc", "t")) }},
		{"stream", func(b *testing.B, rows string) {
			w.do("CREATE TABLE target" + w.with("-cdc", "target"))
			w.do("ALTER TABLE target PAUSE")
			for from := 0; from < b.N; from += 1000 {
				w.there(fmt.Sprintf("INSERT INTO target SELECT * FROM t WHERE id > %d AND id <= %d", from, from+1000))
			}
			timed(b, "ALTER TABLE target RESUME")
			for len(w.do("SELECT 1 FROM target WHERE id = "+rows)) == 0 {
				time.Sleep(time.Millisecond)
			}
		}},
	}
	for _, use := range uses {
		b.Run(use.name, func(b *testing.B) {
			b.StopTimer()
			w.TB = b
			w.do("DROP TABLE IF EXISTS t, target")
			w.there("DROP TABLE IF EXISTS t, target; CREATE TABLE t" + columns + "; CREATE TABLE target" + columns +
				"; INSERT INTO t SELECT n, n % 1000 / 7.0, concat('the name of customer number ', n), '2026-03-01' FROM " + w.series(b.N))
			w.do("CREATE TABLE t" + w.with("", "t"))
			use.run(b, fmt.Sprint(b.N))
			connectortest.ReportRows(b, b.N)
		})
	}
}
