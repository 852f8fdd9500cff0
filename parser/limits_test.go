package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"streamsql/internal/sqlerr"
	"streamsql/parser"
)

// nest returns head, n times before, middle, then n times after.
func nest(n int, head, before, middle, after string) string {
	return head + strings.Repeat(before, n) + middle + strings.Repeat(after, n)
}

func TestDepthIsLimited(t *testing.T) {
	for _, shape := range [][4]string{
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "NOT ", "a", ""},
		{"SELECT ", "- ", "a", ""},
		{"SELECT ", "f(", "1", ")"},
		{"SELECT ", "(SELECT ", "1", ")"},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"SELECT ARRAY", "[", "1", "]"},
		{"SELECT 1", "", "", " + 1"},
		{"SELECT a", "", "", "::int"},
		{"SELECT a", "", "", "[1]"},
		{"SELECT a", "", "", ".b"},
		{"SELECT a", "", "", " IS NULL"},
		{"SELECT a::", "ARRAY<", "int", " >"},
		{"SELECT a::int", "", "", " ARRAY"},
		{"SELECT 1", "", "", " UNION ALL SELECT 1"},
		{"SELECT 1", "", "", " INTERSECT SELECT 1"},
		{"", "(", "SELECT 1", ")"},
		{"", "WITH a AS (", "SELECT 1", ") SELECT 1"},
		{"WITH ", "a AS (SELECT 1), ", "b AS (SELECT 1) SELECT 1", ""},
		{"SELECT 1 FROM t", "", "", ", t"},
		{"SELECT 1 FROM t", "", "", " CROSS JOIN t"},
		{"SELECT 1 FROM t", " JOIN t", "", " ON a"},
		{"SELECT 1 FROM ", "(", "SELECT 1", ")"},
		{"SELECT 1 FROM ", "TUMBLE(", "t", ", ts, '1s')"},
		{"SELECT 1 GROUP BY ", "GROUPING SETS (", "a", ")"},
		{"SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN ", "(", "a", ")"},
	} {
		closing := strings.Repeat(")", strings.Count(shape[0], "(PATTERN"))
		if _, err := parser.Parse(nest(parser.MaxDepth/5, shape[0], shape[1], shape[2], shape[3]) + closing); err != nil {
			t.Errorf("%q within the limit: %v", shape, err)
		}
		_, err := parser.Parse(nest(100_000, shape[0], shape[1], shape[2], shape[3]) + closing)
		if !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%q past the limit: %v", shape, err)
		}
	}
}

// Each chain here is short and the nesting is shallow, but the chains stand on one another.
func TestStackedChainsCount(t *testing.T) {
	_, err := parser.Parse(nest(100, "SELECT ", "(", "1", strings.Repeat(" + 1", 100)+")"))
	if !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("got %v", err)
	}
}

func TestWidthIsNotLimited(t *testing.T) {
	for _, shape := range [][3]string{
		{"SELECT ", "a = 1 AND b OR ", "c"},
		{"SELECT ", "a + 1 > 2 AND ", "c"},
		{"SELECT a IN (", "1 + 1, ", "1)"},
		{"SELECT CASE", " WHEN a THEN b", " END"},
		{"VALUES ", "(1, 'a'), ", "(1, 'a')"},
		{"", "SELECT /*+ h */ 1;", ""},
	} {
		if _, err := parser.Parse(nest(50_000, shape[0], shape[1], shape[2], "")); err != nil {
			t.Errorf("%q: %v", shape, err)
		}
	}
}

func TestBadEncoding(t *testing.T) {
	for _, text := range []string{"SELECT '\xff'", "SELECT '\x00'"} {
		_, err := parser.Parse(text)
		if !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) || sqlerr.From(err).Position != 9 {
			t.Errorf("%q: %v", text, err)
		}
	}
}

const pointQuery = "SELECT abalance FROM pgbench_accounts WHERE aid = 48213;"

func bulkInsert() string {
	rows := make([]string, 1000)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 'name %d', -%d.25, NULL, '2026-01-02 03:04:05')", i, i, i)
	}
	return "INSERT INTO events (id, name, amount, note, ts) VALUES " + strings.Join(rows, ", ")
}

func TestBulkInsertAllocatesInBlocks(t *testing.T) {
	text := bulkInsert()
	allocations := testing.AllocsPerRun(5, func() {
		if _, err := parser.Parse(text); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 100 {
		t.Errorf("%v allocations for 1,000 rows", allocations)
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{"point": pointQuery, "insert": bulkInsert()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := parser.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
