// Package startup runs what --init and --demo ask for, before clients are served.
// Each is a script of SQL, and is safe to run at every start.
package startup

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"streamsql/internal/sqlerr"
)

//go:embed demo.sql
var demo string

// Runner runs a script, less the statements that one of that name has run before. A *session.Backend is one.
type Runner interface {
	RunScript(ctx context.Context, name, script string) error
}

// script is SQL, with the line of the user's file that each of its lines comes from.
type script struct {
	sql   strings.Builder
	lines []int
}

// CheckName returns an error unless a file's name says how to read it.
func CheckName(path string) error {
	if !isYAML(path) && !strings.EqualFold(filepath.Ext(path), ".sql") {
		return fmt.Errorf("--init takes a .sql or .yaml file, and %q is neither", path)
	}
	return nil
}

func isYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// Init runs a file of SQL or YAML. Its error names the line.
func Init(ctx context.Context, runner Runner, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	var lines []int
	if isYAML(path) {
		s, err := translate(text)
		if err != nil {
			return fmt.Errorf("%s:%w", path, err)
		}
		text, lines = s.sql.String(), s.lines
	}
	if err = runner.RunScript(ctx, "init", text); err == nil {
		return nil
	}
	failure := sqlerr.From(err)
	if failure.Hint != "" {
		err = fmt.Errorf("%w. %s", err, failure.Hint)
	}
	if failure.Position == 0 {
		return fmt.Errorf("%s: %w", path, err)
	}
	line := 1 + strings.Count(text[:min(failure.Position-1, len(text))], "\n")
	if lines != nil {
		line = lines[min(line, len(lines))-1]
	}
	return fmt.Errorf("%s:%d: %w", path, line, err)
}

// Demo makes what is missing of an endless auction, in the schema demo.
func Demo(ctx context.Context, runner Runner) error {
	if err := runner.RunScript(ctx, "demo", demo); err != nil {
		return fmt.Errorf("cannot set up --demo in the schema demo: %w", err)
	}
	return nil
}
