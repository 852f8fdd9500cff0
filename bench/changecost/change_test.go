package changecost

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// In each of these a change to one row of t changes few rows of the result. The column
// k has ten rows of each value, g has ten values, and v is nearly unique.
var families = []struct{ name, query string }{
	{"baseline", "SELECT id FROM t WHERE id = 0"},
	{"filter", "SELECT id, v * 2 AS w FROM t WHERE v % 3 = 0"},
	{"sum", "SELECT k, count(*), sum(v), avg(v) FROM t GROUP BY k"},
	{"min_max", "SELECT g, min(v), max(v) FROM t GROUP BY g"},
	{"count_distinct", "SELECT g, count(DISTINCT v) FROM t GROUP BY g"},
	{"percentile", "SELECT g, percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM t GROUP BY g"},
	{"mode", "SELECT g, mode() WITHIN GROUP (ORDER BY v) FROM t GROUP BY g"},
	{"dense_rank", "SELECT g, dense_rank(1000000) WITHIN GROUP (ORDER BY v) FROM t GROUP BY g"},
	{"array_agg", "SELECT k, array_agg(v ORDER BY v) FROM t GROUP BY k"},
	{"grouping_sets", "SELECT g, k, sum(v) FROM t GROUP BY ROLLUP (g, k)"},
	{"distinct", "SELECT DISTINCT v FROM t"},
	{"set_operation", "SELECT v FROM t EXCEPT ALL SELECT id FROM t"},
	{"inner_join", "SELECT a.id, b.v FROM t a JOIN t b ON a.k = b.id"},
	{"skewed_join", "SELECT a.id, a.v, b.k FROM t a JOIN t b ON a.g = b.id"},
	{"full_join", "SELECT a.id, b.v FROM t a FULL JOIN t b ON a.v = b.id AND a.g <> b.g"},
	{"band_join", "SELECT a.id, b.id AS near FROM t a JOIN t b ON a.v BETWEEN b.v - 1 AND b.v + 1"},
	{"keyed_band_join", "SELECT a.id, b.id AS near FROM t a LEFT JOIN t b ON a.g = b.g AND a.v BETWEEN b.v + 1 AND b.v + b.k % 20"},
	{"inequality_join", "SELECT a.id, b.id AS above FROM t a JOIN (SELECT * FROM t WHERE id < 1000) b ON a.v < b.id - 990"},
	{"exists", "SELECT id FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.k = a.k AND b.v > a.v)"},
	{"not_in", "SELECT id FROM t WHERE k NOT IN (SELECT v FROM t)"},
	{"correlated", "SELECT id, v - (SELECT avg(v) FROM t b WHERE b.k = a.k) AS d FROM t a"},
	{"equal_to_max", "SELECT id FROM t WHERE v = (SELECT max(v) FROM t)"},
	{"above_average", "SELECT id FROM t WHERE v > (SELECT avg(v) FROM t)"},
	{"above_group_average", "SELECT id FROM t a WHERE v > (SELECT avg(v) FROM t b WHERE b.g = a.g)"},
	{"lateral", "SELECT a.id, top.v FROM t a, LATERAL (SELECT v FROM t b WHERE b.k = a.id ORDER BY v LIMIT 2) top"},
	{"limit", "SELECT id, v FROM t ORDER BY v DESC, id LIMIT 100"},
	{"offset", "SELECT id, v FROM t ORDER BY v, id OFFSET 100"},
	{"top_n", "SELECT * FROM (SELECT id, rank() OVER (PARTITION BY g ORDER BY v) AS r FROM t) ranked WHERE r <= 10"},
	{"top_n_with_ties", "SELECT id, v FROM t ORDER BY g FETCH FIRST 10 ROWS WITH TIES"},
	{"top_n_dense", "SELECT * FROM (SELECT id, v, dense_rank() OVER (ORDER BY g) AS r FROM t) ranked WHERE r <= 3"},
	{"top_n_numbered", "SELECT * FROM (SELECT id, v, row_number() OVER (ORDER BY id) AS r FROM t) ranked WHERE r <= 500000"},
	{"distinct_on", "SELECT DISTINCT ON (g) g, id FROM t ORDER BY g, v, id"},
	{"lag", "SELECT id, v - lag(v) OVER (ORDER BY id) AS d FROM t"},
	{"moving_frame", "SELECT id, max(v) OVER (PARTITION BY g ORDER BY id ROWS 5 PRECEDING) FROM t"},
	{"running_sum", "SELECT id, sum(v) OVER (PARTITION BY k ORDER BY id) FROM t"},
}

func BenchmarkOneRow(b *testing.B) {
	for _, rows := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			conn := testserver.Start(b).Connect()
			testserver.Run(b, conn.PgConn(), "CREATE TABLE t (id int PRIMARY KEY, k int, g int, v int)")
			testserver.Run(b, conn.PgConn(), fmt.Sprintf("INSERT INTO t SELECT i, i / 10, i %% 10, i * 7919::bigint %% %d FROM generate_series(0, %[1]d - 1) i", rows))
			for seed, family := range families {
				b.Run(family.name, func(b *testing.B) {
					testserver.Run(b, conn.PgConn(), "CREATE MATERIALIZED VIEW result AS "+family.query)
					defer testserver.Run(b, conn.PgConn(), "DROP MATERIALIZED VIEW result")
					testserver.Run(b, conn.PgConn(), "CHECKPOINT")
					changeRows(b, conn, rand.New(rand.NewPCG(uint64(seed), 0)), rows)
				})
			}
		})
	}
}

// changeRows also reports the median and the first decile, which a busy machine disturbs less than the mean.
func changeRows(b *testing.B, conn *pgx.Conn, random *rand.Rand, rows int) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		tag, err := conn.Exec(b.Context(), "UPDATE t SET v = $1 WHERE id = $2", random.IntN(rows), random.IntN(rows))
		if err != nil || tag.RowsAffected() != 1 {
			b.Fatal(tag, err)
		}
		testserver.Run(b, conn.PgConn(), "SELECT FROM result LIMIT 1")
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
	b.ReportMetric(float64(times[len(times)/10].Microseconds()), "p10-µs")
}
