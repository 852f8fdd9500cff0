package planner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

// bound returns a database with one table, t (k, v), and a query or an insert's rows on it.
func bound(t testing.TB, sql string, params ...int64) (*database, *logical.Query) {
	db := newDatabase(t)
	if _, err := db.run("CREATE TABLE t (k bigint PRIMARY KEY, v bigint)"); err != nil {
		t.Fatal(err)
	}
	for _, value := range params {
		db.binder.Params = append(db.binder.Params, changelog.Int8.Type())
		db.planner.Env.Params = append(db.planner.Env.Params, expr.Int(changelog.Int8, value).Vector())
	}
	statements, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return db, db.tree(statements[0])
}

// bind binds a statement that has a query.
func (db *database) bind(statement ast.Statement) (bind.Summary, *logical.Query, error) {
	ofQuery := func(q *bind.Query, err error) (bind.Summary, *logical.Query, error) {
		if err != nil {
			return bind.Summary{}, nil, err
		}
		return q.Summary, q.Tree, nil
	}
	ofChange := func(c *bind.Change, err error) (bind.Summary, *logical.Query, error) {
		if err != nil {
			return bind.Summary{}, nil, err
		}
		return c.Summary, c.Rows, nil
	}
	switch s := statement.(type) {
	case *ast.Insert:
		insert, err := db.binder.Insert(s)
		if err != nil {
			return bind.Summary{}, nil, err
		}
		return insert.Summary, insert.Rows, nil
	case *ast.Update:
		return ofChange(db.binder.Update(s))
	case *ast.Delete:
		bound, err := db.binder.Statement(s)
		if err != nil {
			return ofChange(nil, err)
		}
		return ofChange(bound.Steps[0].Change, nil)
	case *ast.Subscribe:
		return ofQuery(db.binder.Query(s.Query))
	case *ast.QueryStatement:
		return ofQuery(db.binder.Query(s.Query))
	}
	return bind.Summary{}, nil, fmt.Errorf("the test cannot bind a %T", statement)
}

func (db *database) tree(statement ast.Statement) *logical.Query {
	_, q, err := db.bind(statement)
	if err != nil {
		db.t.Fatal(err)
	}
	return q
}

func TestPlanIsReusableUnlessItReadAParameter(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT v FROM t WHERE k = $1 AND v > $2":       true,
		"SELECT v FROM t WHERE k BETWEEN $1 AND $2":     true,
		"SELECT v FROM t WHERE k IN ($1, $2)":           false,
		"SELECT v FROM t ORDER BY k LIMIT $1 OFFSET $2": false,
	} {
		db, q := bound(t, sql, 7, 7)
		result, err := planner.OneOff(&db.planner, q)
		if err != nil {
			t.Fatal(sql, err)
		}
		if result.Reusable != want {
			t.Errorf("%s: reusable is %v", sql, result.Reusable)
		}
		if ranges := result.Plan.Nodes[0].Scan.Ranges; len(ranges) > 1 {
			t.Errorf("%s: %d ranges overlap", sql, len(ranges))
		}
	}
}

func TestPlanningLeavesTheQueryAlone(t *testing.T) {
	db, q := bound(t, `WITH c AS (SELECT k, sum(v) FILTER (WHERE v > 0) AS s FROM t GROUP BY ROLLUP (k))
		SELECT a.k, (SELECT count(*) FROM c WHERE c.s < a.s), lag(s) OVER (ORDER BY k) FROM c a
		WHERE k NOT IN (VALUES (1), (2)) EXCEPT SELECT k, v, v FROM t ORDER BY 1 LIMIT 3`)
	before, _ := json.Marshal(q)
	if _, err := planner.OneOff(&db.planner, q); err != nil {
		t.Fatal(err)
	}
	if after, _ := json.Marshal(q); string(after) != string(before) {
		t.Errorf("the query changed from\n%s\nto\n%s", before, after)
	}
}

// Each of these doubles at every level if its parts are copied instead of shared.
func TestNestingDoesNotBlowUp(t *testing.T) {
	const depth = 40
	ctes, sums, nested := "WITH c0 AS (SELECT k, v FROM t)", "SELECT v FROM t", "SELECT 1 FROM t x0 WHERE x0.v > x1.k"
	for i := 1; i <= depth; i++ {
		ctes += fmt.Sprintf(", c%d AS (SELECT a.k, b.v FROM c%d a JOIN c%[2]d b ON a.v = b.k)", i, i-1)
		sums = "SELECT v + v AS v FROM (" + sums + ") s"
		nested = fmt.Sprintf("SELECT 1 FROM t x%d WHERE x%[1]d.k > x%d.v AND 0 < (SELECT count(*) FROM (%s) s)", i, i+1, nested)
	}
	for _, sql := range []string{
		fmt.Sprintf("%s SELECT * FROM c%d", ctes, depth),
		"SELECT * FROM (" + sums + ") s WHERE v > 0",
		fmt.Sprintf("SELECT k FROM t x%d WHERE EXISTS (%s)", depth+1, nested),
	} {
		db, q := bound(t, sql)
		result, err := planner.OneOff(&db.planner, q)
		if sqlerr.Is(err, sqlerr.StatementTooComplex) {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := json.Marshal(result.Plan); len(text) > 1<<20 {
			t.Errorf("%.60s…: the plan has %d bytes", sql, len(text))
		}
	}
}

func TestDoublingIsRefused(t *testing.T) {
	for _, step := range []string{
		"(@ BETWEEN true AND true)",
		"CASE @ WHEN true THEN true WHEN false THEN false END",
		"(SELECT ROW(x, x) FROM (SELECT @) s (x))",
		"(SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY @))",
	} {
		sql := "true"
		for range 60 {
			sql = strings.Replace(step, "@", sql, 1)
		}
		db, _ := bound(t, "SELECT 1")
		if _, err := db.run("SELECT " + sql); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%s: got %v", step, err)
		}
	}
}

func TestManySubqueries(t *testing.T) {
	query := func(n int) string {
		tests := make([]string, n)
		for i := range tests {
			tests[i] = fmt.Sprintf("k IN (SELECT v + %d FROM t)", i)
		}
		return "SELECT k FROM t WHERE " + strings.Join(tests, " OR ")
	}
	db, q := bound(t, query(5))
	if _, err := db.run(query(1665)); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("past the limit: got %v", err)
	}
	for allowed := 0; ; allowed++ {
		asked := 0
		db.planner.Interrupted = func() error {
			if asked++; asked > allowed {
				return context.Canceled
			}
			return nil
		}
		_, err := planner.OneOff(&db.planner, q)
		if asked <= allowed && allowed > 0 && err == nil {
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("interrupted after %d of %d questions: got %v", allowed, asked, err)
		}
	}
}

// BenchmarkStatement measures binding and planning, without parsing.
func BenchmarkStatement(b *testing.B) {
	const row = "(1, 2, 'some text', 12.5, 3, '2024-05-06 10:00:01')"
	for name, sql := range map[string]string{
		"select":      "SELECT v, s FROM w WHERE k = 5",
		"update":      "UPDATE w SET v = v + 1 WHERE k = 5",
		"insert":      "INSERT INTO w VALUES " + row,
		"insert 1000": "INSERT INTO w VALUES " + row + strings.Repeat(", "+row, 999),
	} {
		b.Run(name, func(b *testing.B) {
			db := newDatabase(b)
			if _, err := db.run("CREATE TABLE w (k bigint PRIMARY KEY, v int, s varchar(20), n numeric(9, 2), f float8, ts timestamp)"); err != nil {
				b.Fatal(err)
			}
			statements, err := parser.Parse(sql)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := planner.OneOff(&db.planner, db.tree(statements[0])); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
