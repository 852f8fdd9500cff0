// Package flinksql writes a rewritten query as Flink SQL that has the same meaning.
//
// It works from an allow-list: a node, function, type or option that is not known to mean
// the same on Flink is refused by name. Where Flink's own operator would wrap around or
// round, the script calls a function pg_*, which package cluster sends with the job.
// The only text of a user's in a script is in string literals and quoted column names.
package flinksql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"streamsql/internal/catalog"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/rewrite"
)

// Insert is one query of a job, and the table that it fills.
type Insert struct {
	Program *rewrite.Program
	Table   *catalog.Relation
}

type generator struct {
	relations map[catalog.ID]*catalog.Relation
	zone      *time.Location
	// tables are the definitions of the tables t1, t2 and so on.
	tables  []string
	notices []string

	// The rest is for one insert. Steps are the queries q1, q2 and so on of its WITH.
	program *rewrite.Program
	steps   []string
	shared  map[logical.ID]step
}

// Generate returns the statements of one job, of which the last starts it, and what the user
// should be told. Relations has the tables that the inserts read. The statements
// name secrets, and so are to be read through [Reveal] or [Show].
func Generate(relations map[catalog.ID]*catalog.Relation, zone *time.Location, inserts ...Insert) (script, notices []string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			script, notices, err = nil, nil, cause.err
		default:
			panic(cause)
		}
	}()
	g := &generator{relations: relations, zone: zone}
	set := "EXECUTE STATEMENT SET BEGIN\n"
	for _, insert := range inserts {
		set += g.insert(insert) + ";\n"
	}
	for i, table := range g.tables {
		script = append(script, fmt.Sprintf("CREATE TEMPORARY TABLE t%d %s", i+1, table))
	}
	return append(script, set+"END"), g.notices, nil
}

func (g *generator) insert(insert Insert) string {
	g.program, g.steps, g.shared = insert.Program, nil, map[logical.ID]step{}
	last := g.node(insert.Program.Root)
	values := make([]value, len(insert.Program.Columns))
	for i, c := range insert.Program.Columns {
		values[i] = last.columns[c.ID]
	}
	table, list := g.sink(insert.Table, values)
	return fmt.Sprintf("INSERT INTO %s WITH\n  %s\nSELECT %s FROM %s", table, strings.Join(g.steps, ",\n  "), commas(list), last.name)
}

func (g *generator) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(g.notices, text) {
		g.notices = append(g.notices, text)
	}
}

// refusal is the panic by which generating gives up.
type refusal struct{ err error }

const runLocally = "Run the job with engine = 'local'."

func refuse(hint, format string, args ...any) {
	panic(refusal{sqlerr.Unsupported("%s with engine = 'flink'", fmt.Sprintf(format, args...)).WithHint("%s", hint)})
}

// secretMark stands on both sides of a secret's name in a statement. No text can hold it.
const secretMark = "\x00"

// Reveal returns a statement with the values of its secrets.
func Reveal(statement string, secret func(name string) string) string {
	parts := strings.Split(statement, secretMark)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = quote(secret(parts[i]))
	}
	return strings.Join(parts, "")
}

// Show returns the lines of a script, without its secrets and passwords.
func Show(script []string) (lines []string) {
	for _, statement := range script {
		shown := redact.Text(Reveal(statement, func(string) string { return "********" }))
		lines = append(lines, strings.Split(shown+";", "\n")...)
	}
	return lines
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func commas(items []string) string { return strings.Join(items, ", ") }
