package parser_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

var rewrite = flag.Bool("rewrite", false, "write the actual results into testdata")

const resultMark = "\n----\n"

// A file in testdata holds cases separated by blank lines. A case is a text, a line
// of four dashes, and its tree or error. The texts of expr*.txt are expressions,
// those of types.txt are types, and the rest are scripts.
func readCases(t testing.TB) map[string][]string {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	files := make(map[string][]string)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = strings.Split(strings.TrimSpace(string(data)), "\n\n")
	}
	return files
}

func result(path, text string) string {
	var tree any
	var err error
	switch name := filepath.Base(path); {
	case strings.HasPrefix(name, "expr"):
		tree, err = parser.ParseExpr(text)
	case name == "types.txt":
		tree, err = parser.ParseType(text)
	default:
		tree, err = parser.Parse(text)
	}
	if err != nil {
		e := sqlerr.From(err)
		return fmt.Sprintf("%s at %d: %s", e.Code, e.Position, e.Message)
	}
	return dump(tree)
}

func TestCases(t *testing.T) {
	for path, cases := range readCases(t) {
		for i, c := range cases {
			text, want, _ := strings.Cut(c, resultMark)
			got := result(path, text)
			cases[i] = text + resultMark + got
			if got != want && !*rewrite {
				t.Errorf("%s: %s\n got: %s\nwant: %s", path, text, got, want)
			}
		}
		if *rewrite {
			if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestSourceText(t *testing.T) {
	statements, err := parser.Parse("; /* a */ SELECT 1 -- b\n;; EXPLAIN  DELETE FROM t ;")
	if err != nil || len(statements) != 2 {
		t.Fatalf("got %d statements and %v", len(statements), err)
	}
	statements = append(statements, statements[1].(*ast.Explain).Statement)
	for i, want := range []string{"11 SELECT 1", "28 EXPLAIN  DELETE FROM t", "37 DELETE FROM t"} {
		if got := fmt.Sprint(statements[i].Position(), " ", statements[i].Origin().Text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWalk(t *testing.T) {
	e, err := parser.ParseExpr(`CASE a WHEN b THEN -c[d:e] ELSE (f).x::int END IN (g, ARRAY[h], MAP[i, j], ROW(k))
		AND NOT l BETWEEN m AND n OR o IS DISTINCT FROM p COLLATE "C" OR q = ANY (r) IS NULL
		OR sum(s ORDER BY t) FILTER (WHERE u) OVER (PARTITION BY v ORDER BY w ROWS x PRECEDING)
		OR json_value(y, '$') = json_array(z) OR EXISTS (SELECT hidden)`)
	if err != nil {
		t.Fatal(err)
	}
	seen := ""
	ast.Walk(e, func(e ast.Expr) bool {
		if column, ok := e.(*ast.ColumnRef); ok {
			seen += column.Parts[0].Name
		} else if _, ok := e.(*ast.Subquery); ok {
			seen += "?"
		}
		return true
	})
	if want := "abcdefghijklmnopqrstuvwxyz?"; seen != want {
		t.Errorf("visited %s, want %s", seen, want)
	}
}

func TestQuoteIdent(t *testing.T) {
	for name, want := range map[string]string{
		"plain_1": `plain_1`, "day": `day`, "user": `"user"`, "int": `"int"`, "Mixed": `"Mixed"`, `a"b`: `"a""b"`, "1a": `"1a"`,
	} {
		got := keyword.QuoteIdent(name)
		if back, err := parser.ParseName(got); got != want || err != nil || back.Name != name {
			t.Errorf("%s is quoted as %s, and read back as %s, %v", name, got, back.Name, err)
		}
	}
}

// FuzzParse checks that no text panics, that every error has a place in the text,
// and that a statement's own text gives the same tree again.
func FuzzParse(f *testing.F) {
	for path, cases := range readCases(f) {
		for _, c := range cases {
			text, _, _ := strings.Cut(c, resultMark)
			if strings.Contains(path, "expr") {
				text = "SELECT " + text
			}
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, err := parser.Parse(text)
		if err != nil {
			if e := sqlerr.From(err); e.Code == sqlerr.InternalError || e.Position < 1 || e.Position > len(text)+1 {
				t.Fatalf("%s at %d: %v", e.Code, e.Position, e)
			}
			return
		}
		for _, s := range statements {
			again, err := parser.Parse(s.Origin().Text)
			if err != nil || len(again) != 1 {
				t.Fatalf("%q gives %d statements and %v", s.Origin().Text, len(again), err)
			}
			if !strings.Contains(text, "/*+") && dump(again[0]) != dump(s) {
				t.Fatalf("%q gives %s, and alone %s", s.Origin().Text, dump(s), dump(again[0]))
			}
		}
	})
}
