package pattern

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
)

// Both flags need the references on PATH: the initdb of PostgreSQL 18, and Java 17.
var (
	update = flag.Bool("update", false, "rewrite the matches in testdata with what the references find")
	random = flag.Int("random", 0, "compare this many new random expressions with the references")
)

// example is an expression, a text, and "error" or what [describe] makes of the first match.
type example [3]string

var syntaxes = map[string]struct {
	compile func(string) (*Regexp, *sqlerr.Error)
	// ask has the reference fill in each match.
	ask func(*testing.T, []example)
	// atoms are those of random expressions, besides the common ones.
	atoms []string
}{
	"postgres": {compilePostgres, askPostgres, []string{`\m`, `\M`, `\y`, `\Y`, `(?=a)`, `(?!b*é)`, `(?<!b)`, `(?<=a.*)`, `[[:upper:]]`}},
	"java":     {Compile, askJava, []string{`\b`, `\B`, `\Z`, `\z`, `(?=a)`, `(?!b*é)`, `(?<!b)`, `(?i:A)`, `(?m:^)`, `(?m:$)`, `(?s:.)`, `[\w&&[^a]]`}},
}

func compilePostgres(source string) (*Regexp, *sqlerr.Error) { return CompilePostgres(source, "") }

// describe lists where a match and each group start and end, in characters.
func describe(m Match, s string) string {
	var places []string
	for _, at := range m {
		places = append(places, strconv.Itoa(min(at, utf8.RuneCountInString(s[:max(at, 0)]))))
	}
	return strings.Join(places, " ")
}

func checkExamples(t *testing.T, compile func(string) (*Regexp, *sqlerr.Error), examples []example) {
	t.Helper()
	for _, e := range examples {
		got := "error"
		if r, err := compile(e[0]); err == nil {
			got = describe(r.Find(e[1], 0), e[1])
		}
		if got != e[2] {
			t.Errorf("%#q in %q: got %s, want %s", e[0], e[1], got, e[2])
		}
	}
}

// TestRecordedMatches has what the references find for chosen and for random expressions. To add one, add its line and run with -update.
func TestRecordedMatches(t *testing.T) {
	for name, syntax := range syntaxes {
		t.Run(name, func(t *testing.T) {
			path := "testdata/" + name + ".jsonl"
			examples := readExamples(t, path)
			if *update {
				syntax.ask(t, examples)
				writeExamples(t, path, examples)
			}
			checkExamples(t, syntax.compile, examples)
		})
	}
}

func TestRandomMatches(t *testing.T) {
	if *random == 0 {
		t.Skip("this test needs -random")
	}
	for name, syntax := range syntaxes {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(rand.Uint64(), 0))
			examples := make([]example, *random)
			for i := range examples {
				examples[i] = example{randomRegexp(rng, 1+rng.IntN(4), syntax.atoms...), randomText(rng, "aaaabbb&éA \n", 10)}
			}
			syntax.ask(t, examples)
			examples = slices.DeleteFunc(examples, func(e example) bool {
				r, err := syntax.compile(e[0])
				gaveUp := err == nil && r.Find(e[1], 0) == nil && r.Err() != nil
				return gaveUp || e[2] == "too complex" || name == "java" && err == nil && javaMayDiffer(r.tree)
			})
			t.Logf("comparing %d", len(examples))
			checkExamples(t, syntax.compile, examples)
		})
	}
}

// javaMayDiffer reports whether n repeats a group, or what can be empty. Java's loops
// treat those in several ways, and docs/flink.md lists the difference.
func javaMayDiffer(n *node) bool {
	return n.kind == kindRepeat && n.max != 1 && (n.captures || n.subs[0].least == 0) || slices.ContainsFunc(n.subs, javaMayDiffer)
}

func readExamples(t *testing.T, path string) (examples []example) {
	recorded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(recorded) {
		var e example
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		examples = append(examples, e)
	}
	return examples
}

func writeExamples(t *testing.T, path string, examples []example) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, e := range examples {
		_ = encoder.Encode(e) // Strings always encode.
	}
	if err := os.WriteFile(path, lines.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func askPostgres(t *testing.T, examples []example) {
	// No function tells an expression without groups from one whose only group is all of it, so the caller does.
	const define = `CREATE FUNCTION describe(source text, s text, has_groups boolean) RETURNS text LANGUAGE plpgsql AS $$
		DECLARE groups int;
		BEGIN
			groups := cardinality(regexp_match(s COLLATE pg_c_utf8, source));
			RETURN coalesce(string_agg((regexp_instr(s COLLATE pg_c_utf8, source, 1, 1, side, '', g) - 1)::text, ' ' ORDER BY g, side), '')
				FROM generate_series(0, CASE WHEN groups = 1 THEN has_groups::int ELSE groups END) g, generate_series(0, 1) side;
		EXCEPTION WHEN invalid_regular_expression THEN RETURN coalesce(substring(SQLERRM, 'too complex'), 'error');
		END $$`
	conn := testserver.StartPostgres(t).Connect()
	if _, err := conn.Exec(t.Context(), define); err != nil {
		t.Fatal(err)
	}
	for i, e := range examples {
		r, refused := compilePostgres(e[0])
		row := conn.QueryRow(t.Context(), "SELECT describe($1, $2, $3)", e[0], e[1], refused == nil && r.Groups() > 0)
		if err := row.Scan(&examples[i][2]); err != nil {
			t.Fatalf("%#q: %v", e[0], err)
		}
	}
}

func askJava(t *testing.T, examples []example) {
	var input bytes.Buffer
	for _, e := range examples {
		fmt.Fprintf(&input, "%x %x\n", e[0], e[1])
	}
	java := exec.CommandContext(t.Context(), "java", "testdata/Matches.java")
	java.Stdin, java.Stderr = &input, os.Stderr
	output, err := java.Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(output), "\n")
	for i := range examples {
		examples[i][2] = lines[i]
	}
}
