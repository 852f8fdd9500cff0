package incremental

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// statements reads a file that has a comment and then statements, with blank lines between them.
func statements(t *testing.T, path string) []string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(content), "\n\n")[1:]
}

var tpchChanges = []string{
	"CREATE INDEX ON lineitem (l_partkey, l_suppkey)", "ANALYZE",
	createViews, compareNow,
	"BEGIN",
	"INSERT INTO orders SELECT * FROM all_orders WHERE k > 1000",
	"INSERT INTO lineitem SELECT * FROM all_lines WHERE k > 1000",
	"COMMIT",
	"DELETE FROM lineitem WHERE l_orderkey % 5 = 0",
	"DELETE FROM orders WHERE o_orderkey % 5 = 0 OR o_custkey % 9 = 0",
	compareNow,
	restartWith + "3",
	"UPDATE lineitem SET l_quantity = l_quantity + 3, l_shipdate = l_shipdate + 20 WHERE l_linenumber = 2",
	"UPDATE customer SET c_nationkey = 7 - c_nationkey, c_acctbal = c_acctbal * 2 WHERE c_custkey % 4 = 0",
	"UPDATE supplier SET s_nationkey = 6, s_comment = 'Customer Complaints' WHERE s_suppkey % 13 = 0",
	"UPDATE part SET p_brand = 'Brand#23', p_size = 15 WHERE p_partkey % 7 = 0",
	"UPDATE partsupp SET ps_supplycost = ps_supplycost / 2 WHERE ps_suppkey % 3 = 0",
	"UPDATE nation SET n_regionkey = 3 WHERE n_name = 'JAPAN'",
	compareNow,
}

// keylessJoins counts those that a query asks for, by comparing with the one row of a subquery.
var keylessJoins = map[string]int{"q11": 1, "q22": 1}

func TestTPCH(t *testing.T) {
	var queries []query
	for i, sql := range statements(t, "testdata/tpch_queries.sql") {
		queries = append(queries, query{name: fmt.Sprintf("q%d", i+1), sql: sql})
	}
	if len(queries) != 22 {
		t.Fatalf("found %d queries", len(queries))
	}
	r := newRunner(t, reference(t, statementTimeout), "2")
	script := append(statements(t, "testdata/tpch_tables.sql"), tpchChanges...)
	if f := r.run(script, queries); f != nil {
		t.Fatalf("%s: %s at %q: %v", f.query, f.check, script[f.line], f.err)
	}
	if r.postgres != nil && r.confirmed != r.compared {
		t.Errorf("PostgreSQL gave only %d of %d answers", r.confirmed, r.compared)
	}
	for _, q := range queries {
		if rows, err := r.rows(r.ours, "SELECT * FROM "+q.name); err != nil || len(rows) == 0 || rows[0] == "NULL" {
			t.Errorf("%s has no answer on this data: %q, %v", q.name, rows, err)
		}
		plan, err := r.rows(r.ours, "EXPLAIN CREATE MATERIALIZED VIEW again AS "+q.sql)
		if text := strings.Join(plan, "\n"); err != nil || strings.Count(text, "without keys") != keylessJoins[q.name] {
			t.Errorf("%s should have %d joins without keys: %v\n%s", q.name, keylessJoins[q.name], err, text)
		}
	}
}
