package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	byGroup = "CREATE OR REPLACE MATERIALIZED VIEW by_group AS SELECT k %% %d AS g, sum(v) AS total FROM accounts GROUP BY 1"
	// A new factor is computed from the view's rows, and a new bound from its state.
	byRest = "CREATE OR REPLACE MATERIALIZED VIEW by_rest AS SELECT n %% 3 AS g, count(*) AS c, count(*) * %d AS scaled FROM events GROUP BY 1 HAVING count(*) > -%d"
	pads   = "CREATE OR REPLACE MATERIALIZED VIEW pads AS SELECT pad, count(*) AS c, %d AS op FROM bulk GROUP BY pad"
	copier = `CREATE OR REPLACE JOB copier AS EXECUTE STATEMENT SET BEGIN
		INSERT INTO copied SELECT n FROM events WHERE n > -%[1]d; INSERT INTO sent SELECT n FROM events WHERE n > -%[1]d; END`
	// The views agree with the tables at every instant.
	agree = `SELECT (SELECT coalesce(sum(v), 0) FROM accounts) = (SELECT coalesce(total, 0) FROM grand),
		(SELECT count(*) FROM events) = (SELECT coalesce(sum(c), 0) FROM paired)`
)

var schema = []string{
	"CREATE TABLE ledger (op int PRIMARY KEY)",
	"CREATE TABLE accounts (k int PRIMARY KEY, v int)",
	"CREATE TABLE events (n int8, ts timestamp, WATERMARK FOR ts AS ts)",
	"CREATE TABLE bulk (k int PRIMARY KEY, pad text)",
	"CREATE TABLE copied (n int8)",
	"CREATE TABLE imported (n int8)",
	"CREATE TABLE mirror (g int PRIMARY KEY, total int8)",
	"CREATE TABLE numbers (n int8) WITH ('connector' = 'probe')",
	"CREATE TABLE sent (n int8) WITH ('connector' = 'probe')",
	"CREATE TABLE totals (g int, total int8) WITH ('connector' = 'probe')",
	fmt.Sprintf(byGroup, 7),
	"CREATE MATERIALIZED VIEW grand AS SELECT sum(total) AS total FROM by_group",
	fmt.Sprintf(byRest, 1, 1),
	"CREATE MATERIALIZED VIEW scaled AS SELECT sum(scaled) FROM by_rest",
	"CREATE MATERIALIZED VIEW brittle AS SELECT op % 2 AS g, count(*) AS c FROM ledger GROUP BY 1",
	"CREATE MATERIALIZED VIEW ops AS SELECT coalesce(sum(c), 0) FROM brittle",
	"CREATE MATERIALIZED VIEW paired AS SELECT r.g, c, total FROM by_rest r LEFT JOIN by_group b ON b.g = r.g",
	"CREATE MATERIALIZED VIEW windows AS SELECT window_start, count(*) AS c FROM TUMBLE(events, ts, INTERVAL '10 seconds') GROUP BY window_start, window_end",
	fmt.Sprintf(pads, 0),
	fmt.Sprintf(copier, 1),
	"CREATE JOB importer AS INSERT INTO imported SELECT n FROM numbers",
	"CREATE JOB mirrorer AS INSERT INTO mirror SELECT g, total FROM by_group",
	"CREATE JOB totaller AS INSERT INTO totals SELECT g, total FROM by_group",
}

var jobs = []string{"by_group", "grand", "by_rest", "paired", "windows", "pads", "copier", "importer", "mirrorer", "totaller"}

// model is what the stored tables must hold.
type model struct {
	ledger, tables []int
	accounts       map[int]int
	events, bulk   int
}

func (m *model) clone() *model {
	return &model{slices.Clone(m.ledger), slices.Clone(m.tables), maps.Clone(m.accounts), m.events, m.bulk}
}

// action is some statements. If it has an effect, that and a row of the ledger are one transaction.
type action struct {
	sql    string
	effect func()
}

// next returns the action numbered op. Large ones outgrow the memory, and Pebble's batches.
func (m *model) next(r *rand.Rand, op int, large bool) action {
	k, v := r.IntN(40), r.IntN(1000)
	switch r.IntN(25) {
	case 0, 1, 2, 3:
		return action{fmt.Sprintf("INSERT INTO accounts VALUES (%d, %d) ON CONFLICT (k) DO UPDATE SET v = excluded.v", k, v), func() { m.accounts[k] = v }}
	case 4:
		return action{fmt.Sprintf("DELETE FROM accounts WHERE k %% 10 = %d", k%10), func() {
			maps.DeleteFunc(m.accounts, func(key, _ int) bool { return key%10 == k%10 })
		}}
	case 5, 6, 7, 8:
		return action{
			fmt.Sprintf("INSERT INTO events SELECT n, timestamp '2000-01-01' + n * INTERVAL '1 second' FROM generate_series(%d, %d) n", m.events+1, m.events+k+1),
			func() { m.events += k + 1 },
		}
	case 9, 10, 11:
		if large && m.bulk < 2500 {
			k = 2500
		}
		return action{fmt.Sprintf("INSERT INTO bulk SELECT n, rpad(n::text, 900, 'x') FROM generate_series(%d, %d) n", m.bulk+1, m.bulk+k), func() { m.bulk += k }}
	case 12:
		return action{fmt.Sprintf("CREATE TABLE t%[1]d (n int); INSERT INTO t%[1]d VALUES (%[1]d)", op), func() { m.tables = append(m.tables, op) }}
	case 13:
		return action{sql: "ALTER JOB " + pick(r, jobs...) + pick(r, " PAUSE", " RESUME")}
	case 14:
		return action{sql: fmt.Sprintf(byGroup, 3+r.IntN(8))}
	case 15:
		return action{sql: fmt.Sprintf(copier, op)}
	case 16:
		return action{sql: pick(r, "DROP MATERIALIZED VIEW IF EXISTS extra",
			"CREATE MATERIALIZED VIEW IF NOT EXISTS extra AS SELECT left(pad, 5), total FROM pads, grand")}
	case 17:
		return action{sql: fmt.Sprintf("ALTER JOB %s SET (state_ttl = '%d h')", pick(r, "by_group", "by_rest", "copier"), op)}
	case 18:
		return action{sql: "SELECT sum(length(pad)) FROM bulk"}
	case 19, 20:
		return action{sql: pick(r, fmt.Sprintf(byRest, op, 1), fmt.Sprintf(byRest, op, 2), fmt.Sprintf(pads, op))}
	case 21, 22:
		return action{sql: pick(r, "ALTER JOB brittle PAUSE, SET (max_backlog = '1')", "ALTER JOB brittle RESUME")}
	case 23:
		return action{fmt.Sprintf("UPDATE bulk SET pad = pad WHERE k IN (%d, %d)", 1+v, 1+2*v), func() {}}
	}
	return action{sql: "CHECKPOINT"}
}

func listed(numbers []int) string {
	rows := make([]string, len(numbers))
	for i, n := range numbers {
		rows[i] = fmt.Sprintf("(%d)", n)
	}
	return strings.Join(rows, " ")
}

// series is a query that finds a column to hold each number from 1 to n once, and its result.
func series(table, column string, n int) [2]string {
	return [2]string{
		fmt.Sprintf("SELECT count(*), count(DISTINCT %[1]s), coalesce(max(%[1]s), 0) FROM %s", column, table),
		fmt.Sprintf("(%[1]d,%[1]d,%[1]d)", n),
	}
}

// differ is a query that counts the rows in only one of two results, and what it must give.
func differ(a, b string) [2]string {
	return [2]string{fmt.Sprintf("SELECT count(*) FROM ((%[1]s EXCEPT ALL %[2]s) UNION ALL (%[2]s EXCEPT ALL %[1]s)) d", a, b), "(0)"}
}

// checks returns queries on the tables that clients write and on the views, with their results.
func (m *model) checks() [][2]string {
	var accounts, tables []string
	for _, k := range slices.Sorted(maps.Keys(m.accounts)) {
		accounts = append(accounts, fmt.Sprintf("(%d,%d)", k, m.accounts[k]))
	}
	checks := [][2]string{
		{"SELECT op FROM ledger ORDER BY op", listed(m.ledger)},
		{"SELECT k, v FROM accounts ORDER BY k", strings.Join(accounts, " ")},
		series("events", "n", m.events),
		series("bulk WHERE pad = rpad(k::text, 900, 'x')", "k", m.bulk),
		{"SELECT count(*), coalesce(sum(c), 0) FROM pads", fmt.Sprintf("(%[1]d,%[1]d)", m.bulk)},
		{"SELECT coalesce(sum(c), 0) FROM windows", fmt.Sprintf("(%d)", max(m.events/10*10-1, 0))},
		{agree, "(t,t)"},
		{"SELECT count(DISTINCT op) <= 1 FROM pads", "(t)"},
		{"SELECT * FROM ops", fmt.Sprintf("(%d)", len(m.ledger))},
		{"SELECT count(DISTINCT scaled::numeric / c) <= 1 FROM by_rest", "(t)"},
		differ("SELECT * FROM scaled", "SELECT sum(scaled) FROM by_rest"),
		differ("SELECT * FROM paired", "SELECT r.g, c, total FROM by_rest r LEFT JOIN by_group b ON b.g = r.g"),
	}
	for _, op := range m.tables {
		tables = append(tables, fmt.Sprintf("(t%d)", op))
	}
	if n := len(m.tables); n > 0 {
		checks = append(checks, [2]string{fmt.Sprintf("SELECT n FROM t%d", m.tables[n-1]), listed(m.tables[n-1:])})
	}
	return append(checks, [2]string{"SELECT name FROM streamsql.relations WHERE name ~ '^t[0-9]' ORDER BY id", strings.Join(tables, " ")})
}
