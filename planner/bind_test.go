package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner"
)

func TestParameterTypesAreInferred(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT $1, $2 = $3":                                                                           "[text text text]",
		"SELECT $1 FROM t WHERE k = $1":                                                                "[bigint]",
		"SELECT 1 FROM t WHERE $1 IS NULL OR v = $1":                                                   "[numeric]",
		"SELECT 1 FROM t WHERE k = ANY ($1) AND s IN ($2, $3) AND $4":                                  "[bigint[] text text boolean]",
		"SELECT 1 FROM t WHERE (k, v) > ($1, $2) LIMIT $3 OFFSET $4":                                   "[bigint numeric bigint bigint]",
		"SELECT 1 FROM t WHERE k BETWEEN $1 AND $2 + 1":                                                "[bigint integer]",
		"SELECT coalesce($1, v), CASE WHEN $2 THEN $3 ELSE 1 END, $4::date, lag(k, $5) OVER () FROM t": "[numeric boolean integer date integer]",
		"SELECT $1 UNION SELECT k FROM t WHERE $2 IN (SELECT v FROM t)":                                "[bigint numeric]",
		"SELECT percentile_cont($1) WITHIN GROUP (ORDER BY k) FROM t GROUP BY k % $2":                  "[double precision bigint]",
		"SELECT * FROM (VALUES ($1), (1)) v, generate_series(1, $2)":                                   "[integer integer]",
		"INSERT INTO t VALUES ($1, $2, $3) ON CONFLICT (k) DO UPDATE SET v = t.v + $4":                 "[bigint numeric text numeric]",
		"INSERT INTO t (v, k) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM t WHERE k = $2)":             "[numeric bigint]",
		"UPDATE t SET v = $1 WHERE s LIKE $2 RETURNING $3":                                             "[numeric text text]",
	} {
		db := newDatabase(t)
		if _, err := db.run("CREATE TABLE t (k bigint PRIMARY KEY, v numeric(9, 2), s text)"); err != nil {
			t.Fatal(err)
		}
		statements, err := parser.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		db.binder.Params = make([]changelog.Type, statements[0].Origin().Params)
		if summary, _, err := db.bind(statements[0]); err != nil || fmt.Sprint(summary.Params) != want {
			t.Errorf("%s: got %v, %v; want %s", sql, summary.Params, err, want)
		}
	}
}

func TestResultColumnsKeepTheirSpelling(t *testing.T) {
	db := newDatabase(t)
	if _, err := db.run("CREATE TABLE t (userId int, Total int)"); err != nil {
		t.Fatal(err)
	}
	statements, err := parser.Parse("SELECT USERID, total::text, total AS grandTotal, s.* FROM t, (SELECT userid AS `Key` FROM t) s")
	if err != nil {
		t.Fatal(err)
	}
	q, err := db.binder.Query(statements[0].(*ast.QueryStatement).Query)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range q.Columns() {
		got = append(got, c.Name+"/"+c.Label())
	}
	if want := "userid/userId total/Total grandtotal/grandTotal key/Key"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// FuzzPlan checks that whatever parses is planned or refused, without a panic.
func FuzzPlan(f *testing.F) {
	db := newDatabase(f)
	for _, path := range []string{"errors", "relations", "streams"} {
		for _, block := range blocksOf(f, "testdata/"+path+".test") {
			sql, _, _ := strings.Cut(block, "\n----\n")
			if f.Add(sql); strings.HasPrefix(sql, "CREATE TABLE") && path != "relations" {
				db.describe(sql)
			}
		}
	}
	f.Fuzz(func(_ *testing.T, sql string) {
		statements, _ := parser.Parse(sql)
		for _, statement := range statements {
			if _, q, err := db.bind(statement); err == nil {
				_, _ = planner.OneOff(&db.planner, q)
				_, _ = planner.Continuous(&db.planner, planner.Target{Kind: planner.Subscriber, Query: q})
			}
		}
	})
}
