package incremental

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

// orderedQueries search or rank the rows of a table by their order.
func orderedQueries(table string) (list []string) {
	for i, on := range []string{
		"a.x BETWEEN b.x AND b.y",
		"a.x > b.x - 3 AND a.x <= b.x + 2",
		"a.x < b.y AND b.x <= a.y",
		"a.x > b.x + 520",
		"a.x BETWEEN b.x * 0.5 AND b.x / 2 + 1",
		"a.x::text BETWEEN b.x::text AND b.x || '5'",
		"date '2024-01-01' + a.x BETWEEN date '2024-01-01' + b.x AND date '2024-01-01' + b.x + interval '36 hours'",
		"b.x <> 7 AND a.x BETWEEN 900 / (b.x - 7) AND 1000 / (b.x - 7)",
	} {
		// PostgreSQL has no full join without an equality.
		kinds := []string{"JOIN", "LEFT JOIN", "RIGHT JOIN"}
		pairs := "SELECT count(*) AS n, sum(coalesce(a.id, 3) * coalesce(b.id, 7)) AS total FROM %s a %s %[1]s b ON %[3]s"
		exists := "SELECT count(*) AS n, sum(id) AS total FROM %s a WHERE %s (SELECT FROM %[1]s b WHERE %[3]s)"
		list = append(list, fmt.Sprintf(pairs, table, kinds[i%3], on), fmt.Sprintf(exists, table, []string{"EXISTS", "NOT EXISTS"}[i%2], on))
		if i < 7 { // PostgreSQL may test the last in either order.
			list = append(list, fmt.Sprintf(pairs, table, []string{"FULL JOIN", "JOIN"}[i%2], "a.k = b.k AND "+on))
		}
	}
	for _, ranking := range []string{"row_number", "rank", "dense_rank"} {
		for i, ranks := range []string{"<= 3", "BETWEEN 4 AND 6", "BETWEEN 5 AND 130"} {
			for _, shown := range []string{"", ", r"} {
				over := []string{"PARTITION BY k ORDER BY v", "ORDER BY v DESC", "ORDER BY v, k"}[i]
				list = append(list, fmt.Sprintf("SELECT v, %s AS k%s FROM (SELECT *, %s() OVER (%s) AS r FROM %s) s WHERE r %s",
					[]string{"k", "0", "k"}[i], shown, ranking, over, fmt.Sprintf("(SELECT k, x / %d AS v FROM %s) t", []int{25, 9, 2}[i], table), ranks))
			}
		}
	}
	return list
}

// TestOrdered gives band joins and top-N more rows, and more distinct values, than TestRandom does.
func TestOrdered(t *testing.T) {
	random := rand.New(rand.NewPCG(*firstSeed, 0))
	value := func(n int) string {
		if random.IntN(30) == 0 {
			return "NULL"
		}
		return strconv.Itoa(n)
	}
	id := 0
	insert := func(count int) []string {
		rows := make([]string, count)
		for i := range rows {
			x := random.IntN(600) - 300
			id++
			rows[i] = fmt.Sprintf("(%d, %s, %s, %s)", id, value(random.IntN(2)), value(x), value(x+random.IntN(2<<random.IntN(9))-2))
		}
		return []string{"INSERT INTO changing VALUES " + commas(rows), "INSERT INTO growing (id, k, x, y) VALUES " + commas(rows)}
	}
	script := []string{
		"CREATE TABLE changing (id int, k int, x int, y int)",
		"CREATE TABLE growing (id int, k int, x int, y int, ts timestamp DEFAULT '2024-01-01'" + watermark + ")",
	}
	script = append(append(script, insert(120)...), createViews, compareNow)
	for step := range 4 {
		script = append(append(script, "BEGIN"), insert([]int{1, 90, 4}[step%3])...)
		script = append(script,
			fmt.Sprintf("UPDATE changing SET x = x - %d WHERE id %% 37 = %d", random.IntN(200), random.IntN(37)),
			fmt.Sprintf("DELETE FROM changing WHERE abs(x) > %d AND id %% %d = 0", 220+random.IntN(80), 1+step%2), "COMMIT", compareNow)
		if step == 1 {
			script = append(script, "CHECKPOINT", restartWith+"3")
		}
	}
	var queries []query
	for i, sql := range append(orderedQueries("changing"), orderedQueries("growing")...) {
		queries = append(queries, query{name: "q" + strconv.Itoa(i), sql: sql})
	}
	if f := newRunner(t, reference(t, time.Minute), "2").run(script, queries); f != nil {
		for _, q := range queries {
			if q.name == f.query {
				t.Log(q.sql)
			}
		}
		t.Fatalf("%s at line %d: %v", f.check, f.line, f.err)
	}
}
