package mysql_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/parser/mysql"
	"streamsql/planner/bind"
)

func parse(text string) ([]ast.Statement, error) { return mysql.ParseScript(text, mysql.Dialect, "") }

// In each case the caret marks the error's position.
var failures = []struct {
	marked  string
	code    sqlerr.Code
	message string
}{
	{"SELECT 1;\nSELECT 'é' FROM ^WHERE x", sqlerr.SyntaxError, `near "WHERE"`},
	{"SELECT 1 +^", sqlerr.SyntaxError, "end of input"},
	{"SELECT a^::int", sqlerr.SyntaxError, `near ":"`},
	{"SELECT 1 ^) \"" + strings.Repeat("x", 3000) + "\"", sqlerr.SyntaxError, `near ")"`},
	{`SELECT ^'a\'`, sqlerr.SyntaxError, "unterminated"},
	{"SELECT ^0." + strings.Repeat("1", 90), sqlerr.NumericValueOutOfRange, "65 digits"},
	{"CREATE MATERIALIZED VIEW v AS SELECT 1 FROM t ^^", sqlerr.SyntaxError, `near "^"`},
	{"CREATE MATERIALIZED VIEW v AS ^DELETE FROM t", sqlerr.SyntaxError, "expected a query"},
	{"CREATE MATERIALIZED VIEW v AS SELECT 1, ^@x", sqlerr.FeatureNotSupported, "@x"},
	{"SELECT a FROM t ^FOR UPDATE", sqlerr.FeatureNotSupported, "FOR UPDATE"},
	{"SELECT a FROM s JOIN t ^FULL JOIN u ON a = b", sqlerr.FeatureNotSupported, "FULL JOIN"},
	{"SELECT a FROM t ^FULL JOIN u ON a = b", sqlerr.FeatureNotSupported, "FULL JOIN"},
	{"SELECT a COLLATE ^utf8mb4_general_ci", sqlerr.FeatureNotSupported, "utf8mb4_general_ci"},
	{"SELECT ^/*! 1 + */ 1", sqlerr.FeatureNotSupported, "executable comment"},
	{`SELECT 1, ^'\0'`, sqlerr.FeatureNotSupported, "NUL"},
	{"SELECT ?, ^$1", sqlerr.FeatureNotSupported, "mixture"},
	{"SELECT ^`case when`(1, 2, 3)", sqlerr.FeatureNotSupported, "case when"},
	{"DELETE FROM t ^LIMIT 1", sqlerr.FeatureNotSupported, "LIMIT"},
	{"^UPDATE t JOIN u SET a = 1", sqlerr.FeatureNotSupported, "several tables"},
	{"CREATE TABLE t (id INT ^AUTO_INCREMENT)", sqlerr.FeatureNotSupported, "AUTO_INCREMENT"},
	{"CREATE TABLE t (a INT, e ^ENUM('a'))", sqlerr.FeatureNotSupported, "ENUM"},
	{"CREATE TABLE t (a DATETIME ^ON UPDATE NOW())", sqlerr.FeatureNotSupported, "ON UPDATE"},
	{"CREATE TABLE t (a INT, ^FOREIGN KEY (a) REFERENCES u (a))", sqlerr.FeatureNotSupported, "FOREIGN KEY"},
	{"CREATE TABLE t (a TEXT) CHARSET ^latin1", sqlerr.FeatureNotSupported, "latin1"},
	{"CREATE VIEW v AS SELECT 1 ^WITH CASCADED CHECK OPTION", sqlerr.FeatureNotSupported, "CHECK OPTION"},
	{"^ALTER TABLE t ADD c INT", sqlerr.FeatureNotSupported, "ALTER TABLE"},
	{"^SET @x = 1", sqlerr.FeatureNotSupported, "variable"},
	{"^SUBSCRIBE (SELECT 1 / 2)", sqlerr.FeatureNotSupported, "SUBSCRIBE"},
	{"^COPY (SELECT 1 / 2) TO STDOUT", sqlerr.FeatureNotSupported, "COPY"},
}

func TestErrors(t *testing.T) {
	for _, c := range failures {
		_, err := parse(strings.Replace(c.marked, "^", "", 1))
		if err == nil {
			t.Errorf("%.80s: no error", c.marked)
		} else if e := sqlerr.From(err); e.Code != c.code || !strings.Contains(e.Message, c.message) || e.Position != strings.Index(c.marked, "^")+1 {
			t.Errorf("%.80s: got %s %q at %d", c.marked, e.Code, e.Message, e.Position)
		}
	}
}

func TestDeepStatementsAreRefused(t *testing.T) {
	for _, n := range []int{3000, 200_000} {
		for _, shape := range [][3]string{
			{"(", "1", ")"}, {"", "1", "+1"}, {"NOT ", "1", ""}, {"- ", "a", ""}, {"(SELECT ", "1", ")"}, {"CASE WHEN 1 THEN ", "1", " END"},
			{"", "1 FROM t", ",t"}, {"", "1 FROM t", " JOIN t"}, {"", "1", " UNION SELECT 1"},
		} {
			_, err := parse("SELECT " + strings.Repeat(shape[0], n) + shape[1] + strings.Repeat(shape[2], n))
			if !sqlerr.Is(err, sqlerr.StatementTooComplex) {
				t.Errorf("%d of %q: got %v", n, shape, err)
			}
		}
	}
}

func TestLongListsAreRead(t *testing.T) {
	for _, text := range []string{
		"INSERT INTO t VALUES (1, 'a')" + strings.Repeat(", (1, 'a')", 30_000),
		"SELECT a FROM t WHERE a IN (1" + strings.Repeat(", 1", 30_000) + ")",
		"SELECT a FROM t WHERE a = 1" + strings.Repeat(" OR a = 1", 5000),
	} {
		if _, err := parse(text); err != nil {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

func TestStoredTextIsReadBack(t *testing.T) {
	list, err := parse("CREATE VIEW v AS SELECT \"a\" -- note\n; CREATE TABLE t (a TEXT CHECK (`a` <> 'a\\\\''`a`'))")
	if err != nil {
		t.Fatal(err)
	}
	view := list[0].(*ast.CreateView).As.Text
	if _, err := mysql.ParseQuery(view); err != nil || view != `SELECT "a"` {
		t.Errorf("the view has the text %q: %v", view, err)
	}
	text := mysql.RenameColumn(list[1].(*ast.CreateTable).Constraints[0].Check.Text, "a", "b`")
	e, err := mysql.ParseExpr(text)
	if err != nil {
		t.Fatal(err)
	}
	if args := e.(*ast.Call).Args; args[0].(*ast.ColumnRef).Parts[0].Name != "b`" || args[1].(*ast.Literal).Value != "a\\'`a`" {
		t.Errorf("the check has the text %s", text)
	}
}

func samples(t testing.TB) (list []string) {
	for _, c := range failures {
		list = append(list, strings.Replace(c.marked, "^", "", 1))
	}
	files, _ := filepath.Glob("../../e2e/dialect/testdata/*.sql") // The pattern is well formed.
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			if filepath.Base(file) == "expressions.sql" {
				line = "SELECT " + line + ` FROM (SELECT 1 i, 2 j, 1.5 p, 0.25 q, 1e0 f, 's' s, '1' n, 'c' c, TRUE b, 3 u,
					CURDATE() d, NOW() dt, NOW(3) ms, NOW() ts, CURTIME() tm) t`
			}
			list = append(list, line)
		}
	}
	return list
}

// checkAnswered checks that a text panics neither the translation nor the binding of a query, and that an error lies within it.
func checkAnswered(t *testing.T, text string) {
	defer func() {
		if r := recover(); r != nil {
			t.Fatalf("%s: %v\n%s", text, r, debug.Stack())
		}
	}()
	list, err := parse(text)
	if err != nil {
		if e := sqlerr.From(err); e.Code == sqlerr.InternalError || e.Position < 1 || e.Position > len(text)+1 {
			t.Fatalf("%s: %s %q at %d", text, e.Code, e.Message, e.Position)
		}
	}
	binder := &bind.Context{Catalog: &catalog.Catalog{}}
	for _, s := range list {
		if q, ok := s.(*ast.QueryStatement); ok {
			if _, err := binder.Query(q.Query); err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
				t.Fatalf("%s: %v", text, err)
			}
		}
	}
}

// TestChangedTokens swaps whole tokens, which gets past the grammar more often than changing bytes does.
func TestChangedTokens(t *testing.T) {
	token := regexp.MustCompile("'[^']*'|`[^`]*`|[\\w.]+|\\S")
	list := samples(t)
	words := token.FindAllString(strings.Join(list, " ")+strings.Repeat(" NULL ? DEFAULT * ''", 50), -1)
	random := rand.New(rand.NewPCG(1, 2))
	for _, text := range list {
		spans := token.FindAllStringIndex(text, -1)
		for range 150 {
			span, word := spans[random.IntN(len(spans))], words[random.IntN(len(words))]
			if random.IntN(8) == 0 {
				word = ""
			}
			checkAnswered(t, text[:span[0]]+word+text[span[1]:])
		}
	}
}

func FuzzTranslation(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(checkAnswered)
}
