package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

var update = flag.Bool("update", false, "rewrite the rows that sqllogictest files expect")

const (
	caseDir          = "../testdata"
	statementTimeout = 30 * time.Second
	// A query that is to be right eventually is repeated so often, for so long.
	retryInterval = 50 * time.Millisecond
	retryTimeout  = 15 * time.Second
	// After so many faults in a file, more would only be noise.
	maxFaults = 10
	// maxShownRows bounds the rows in a fault's report.
	maxShownRows = 20
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestSQL(t *testing.T) {
	var files int
	err := fs.WalkDir(os.DirFS(caseDir), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, found := strings.CutSuffix(path, ".slt"); found {
			files++
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				path := filepath.Join(caseDir, path)
				if t.Run("workers=1", func(t *testing.T) { runFile(t, path, "1", *update) }) {
					t.Run("workers=3", func(t *testing.T) { runFile(t, path, "3", false) })
				}
			})
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("found %d files in %s: %v", files, caseDir, err)
	}
}

func runFile(t *testing.T, path, workers string, rewrite bool) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records := parseRecords(string(content))
	server := testserver.Start(t, "--workers", workers)
	conn := server.Connect().PgConn()

	var faults int
	for _, r := range records {
		switch r.word(0) {
		case "":
		case "file":
			server.WriteFile(r.word(1), r.text()+"\n")
		case "restart":
			server.Restart()
			conn = server.Connect().PgConn()
		case "statement", "query":
			if fault := check(t.Context(), conn, r, rewrite); fault != nil {
				t.Errorf("%s:%d: %s\n%v", path, r.line, r.text(), fault)
				if faults++; faults == maxFaults || conn.IsClosed() {
					t.Fatal("the rest of the file was not run")
				}
			}
		default:
			t.Fatalf("%s:%d: unknown kind of record %q", path, r.line, r.word(0))
		}
	}
	if rewrite {
		updateFile(t, path, string(content), renderRecords(records))
	}
}

// check runs a record and returns what is wrong with the answer. With rewrite,
// wrong rows become the expected ones.
func check(ctx context.Context, conn *pgconn.PgConn, r *record, rewrite bool) error {
	deadline := time.Now().Add(retryTimeout)
	for {
		rows, err := queryRows(ctx, conn, r.text())
		fault := judge(r, rows, err)
		switch {
		case fault != nil && r.has("eventually") && !conn.IsClosed() && time.Now().Before(deadline):
			time.Sleep(retryInterval)
		case fault != nil && rewrite && err == nil && r.wantsRows():
			r.expected = r.normalize(rows)
			return nil
		default:
			return fault
		}
	}
}

func judge(r *record, rows []string, err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case refused && r.wantsError() && r.acceptsCode(refusal.Code):
		return nil
	case refused && r.wantsError():
		return fmt.Errorf("wanted SQLSTATE %s, got %w", r.word(2), err)
	case err != nil:
		return err
	case r.wantsError():
		return errors.New("wanted an error, got none")
	}
	got, want := r.normalize(rows), r.normalize(r.expected)
	if r.wantsRows() && !slices.Equal(got, want) {
		return fmt.Errorf("wanted %s\ngot %s", showRows(want), showRows(got))
	}
	return nil
}

func showRows(rows []string) string {
	return fmt.Sprintf("%d rows:\n  %s", len(rows), strings.Join(rows[:min(len(rows), maxShownRows)], "\n  "))
}
