package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

var (
	// exampleBlock is a fenced block that is run, or that is a file: its info, then its lines.
	exampleBlock = regexp.MustCompile("(?ms)^```(sql run|\\w+ file=\\S+)\n(.*?)^```$")
	// exampleStatement is a statement with the comments before it, then the comments that are its output.
	exampleStatement = regexp.MustCompile(`(?m)((?:.*\n)*?[^-\n].*;\n)((?:--.*\n)*)`)
	exampleQuery     = regexp.MustCompile(`(?m)\A(\s|--.*\n)*(SELECT|SHOW|TABLE)\b`)
)

func TestDocs(t *testing.T) {
	t.Parallel()
	var pages int
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../examples/*/*.md"} {
		paths, _ := filepath.Glob(pattern) // The patterns are well formed.
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if exampleBlock.Match(content) {
				pages++
				t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) {
					t.Parallel()
					runPage(t, path, string(content))
				})
			}
		}
	}
	if pages == 0 {
		t.Fatal("no page has an example")
	}
}

func runPage(t *testing.T, path, page string) {
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	rewritten := exampleBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := exampleBlock.FindStringSubmatch(block)
		if _, name, isFile := strings.Cut(parts[1], "file="); isFile {
			server.WriteFile(name, parts[2])
			return block
		}
		return "```sql run\n" + runExamples(t, conn, parts[2]) + "```"
	})
	updateFile(t, path, page, rewritten)
}

// TestExampleScripts runs the scripts in examples, which are written as the blocks of a page are.
func TestExampleScripts(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../examples/*.sql") // The pattern is well formed.
	if len(paths) == 0 {
		t.Fatal("there is no script")
	}
	server := testserver.Start(t) // They share it, as they would a user's.
	if err := os.CopyFS(filepath.Join(server.Dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			updateFile(t, path, string(script), runExamples(t, server.Connect().PgConn(), string(script)))
		})
	}
}

// runExamples returns statements with the output that each gives.
func runExamples(t *testing.T, conn *pgconn.PgConn, script string) string {
	if rest := exampleStatement.ReplaceAllString(script, ""); strings.TrimSpace(rest) != "" {
		t.Errorf("no semicolon ends this:\n%s", rest)
	}
	return exampleStatement.ReplaceAllStringFunc(script, func(example string) string {
		parts := exampleStatement.FindStringSubmatch(example)
		return parts[1] + runExample(t, conn, parts[1], parts[2])
	})
}

func updateFile(t *testing.T, path, content, rewritten string) {
	if *update && !t.Failed() && rewritten != content {
		if err := os.WriteFile(path, []byte(rewritten), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// runExample returns a statement's output. A query is repeated for a while until it gives what the page shows.
func runExample(t *testing.T, conn *pgconn.PgConn, sql, want string) string {
	deadline := time.Now().Add(retryTimeout)
	for {
		got := exampleOutput(t.Context(), conn, sql)
		switch {
		case got == want:
		case exampleQuery.MatchString(sql) && want != "" && !t.Failed() && time.Now().Before(deadline):
			time.Sleep(retryInterval)
			continue
		case !*update:
			t.Errorf("%swanted:\n%sgot:\n%s", sql, want, got)
		}
		return got
	}
}

// exampleOutput runs a statement, and returns its rows or its error as comments.
func exampleOutput(ctx context.Context, conn *pgconn.PgConn, sql string) string {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	table := [][]string{nil}
	for _, field := range result.FieldDescriptions() {
		table[0] = append(table[0], field.Name)
	}
	for result.NextRow() {
		var row []string
		for _, value := range result.Values() {
			row = append(row, formatRow([][]byte{value}))
		}
		table = append(table, row)
	}
	_, err := result.Close()
	switch refusal, refused := errors.AsType[*pgconn.PgError](err); {
	case refused:
		return "-- ERROR: " + refusal.Message + "\n"
	case err != nil:
		return "-- " + err.Error() + "\n"
	case table[0] == nil:
		return ""
	case len(table) == 1:
		return "-- (no rows)\n"
	}
	return commentedTable(table)
}

func commentedTable(table [][]string) string {
	var text strings.Builder
	for _, row := range table {
		cells := make([]string, len(row))
		for c, cell := range row {
			width := 0
			for _, other := range table {
				width = max(width, utf8.RuneCountInString(other[c]))
			}
			cells[c] = fmt.Sprintf("%-*s", width, cell)
		}
		text.WriteString(strings.TrimRight("-- "+strings.Join(cells, " | "), " ") + "\n")
	}
	return text.String()
}
