// Package flinksql writes a rewritten query as Flink SQL that has the same meaning.
//
// It works from an allow-list: a node, function, type or option that is not known to mean
// the same on Flink is refused by name. Where Flink's own operator would wrap around or
// round, the script calls a function pg_*, which package cluster sends with the job. So it
// does the format pg and the connector pg-files, which read and write as the server does.
// The only text of a user's in a script is in string literals and quoted column names.
package flinksql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"streamsql/connectors"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/rewrite"
)

// Insert is one query of a job, and the table that it fills.
type Insert struct {
	Program *rewrite.Program
	Table   *catalog.Relation
}

// Inputs are the tables that a job reads.
type Inputs struct {
	Relations map[catalog.ID]*catalog.Relation
	Traits    map[catalog.ID]connectors.Traits
}

type generator struct {
	Inputs
	zone *time.Location
	// tables are the definitions of the tables t1, t2 and so on, and views the queries of v1, v2 and so on.
	tables, views []string
	notices       []string

	// The rest is for one insert. Steps are the queries q1, q2 and so on of its WITH.
	program *rewrite.Program
	steps   []string
	shared  map[logical.ID]step
	// updating names a part for which Flink gives changes, though the server may not. Once there are windows, that is left to Flink.
	updating string
	windows  bool
}

// Generate returns the statements of one job, of which the last starts it, and what the user
// should be told. The statements name secrets, and so are to be read through [Reveal] or [Show].
func Generate(inputs Inputs, zone *time.Location, inserts ...Insert) (script, notices []string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			script, notices, err = nil, nil, cause.err
		default:
			panic(cause)
		}
	}()
	g := &generator{Inputs: inputs, zone: zone}
	zoneName(zone) // The job runs in it, whatever the queries use.
	set := "EXECUTE STATEMENT SET BEGIN\n"
	for _, insert := range inserts {
		set += g.insert(insert) + ";\n"
	}
	for i, table := range g.tables {
		script = append(script, fmt.Sprintf("CREATE TEMPORARY TABLE t%d %s", i+1, table))
	}
	for i, view := range g.views {
		script = append(script, fmt.Sprintf("CREATE TEMPORARY VIEW v%d AS %s", i+1, view))
	}
	return append(script, set+"END"), g.notices, nil
}

func (g *generator) insert(insert Insert) string {
	g.program, g.steps, g.shared, g.updating, g.windows = insert.Program, nil, map[logical.ID]step{}, "", false
	last := g.node(insert.Program.Root)
	values := make([]value, len(insert.Program.Columns))
	for i, c := range insert.Program.Columns {
		values[i] = last.columns[c.ID]
	}
	table, list := g.sink(insert.Table, values)
	return "INSERT INTO " + table + " " + g.query(commas(list), last)
}

// query returns the steps so far, and a select from the last.
func (g *generator) query(list string, last step) string {
	return fmt.Sprintf("WITH\n  %s\nSELECT %s FROM %s", strings.Join(g.steps, ",\n  "), list, last.name)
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

// must returns a value that could be made, and otherwise gives up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return value
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func commas(items []string) string { return strings.Join(items, ", ") }
