package startup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	yamlast "github.com/goccy/go-yaml/ast"

	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

// document is a YAML file. Its sections are created in this order, and each in its own.
type document struct {
	Schemas []scalar `yaml:"schemas"`
	Sources []table  `yaml:"sources"`
	Tables  []table  `yaml:"tables"`
	Views   []view   `yaml:"views"`
	Sinks   []sink   `yaml:"sinks"`
	Jobs    []job    `yaml:"jobs"`
}

type table struct {
	Name       scalar   `yaml:"name"`
	Columns    []scalar `yaml:"columns"`
	PrimaryKey []scalar `yaml:"primary_key"`
	Watermark  *struct {
		For scalar `yaml:"for"`
		As  scalar `yaml:"as"`
	} `yaml:"watermark"`
	PartitionedBy []scalar `yaml:"partitioned_by"`
	With          options  `yaml:"with"`
}

type sink struct {
	Name  scalar  `yaml:"name"`
	Query scalar  `yaml:"query"`
	With  options `yaml:"with"`
}

type view struct {
	Name         scalar  `yaml:"name"`
	Query        scalar  `yaml:"query"`
	With         options `yaml:"with"`
	Materialized bool    `yaml:"materialized"`
}

type job struct {
	Name  scalar  `yaml:"name"`
	Query scalar  `yaml:"query"`
	With  options `yaml:"with"`
	Into  scalar  `yaml:"into"`
}

type options map[string]scalar

// scalar is a value as it was written, so that 010 and 1.10 are not taken for numbers. Its line is 0 if it is absent.
type scalar struct {
	text string
	line int
	// secret says that the value was {secret: name}.
	secret bool
}

// lineError is a fault in a line of the file.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.message) }

func (s *scalar) UnmarshalYAML(node yamlast.Node) error {
	s.line = node.GetToken().Position.Line
	switch node := node.(type) {
	case *yamlast.AnchorNode:
		return s.UnmarshalYAML(node.Value)
	case *yamlast.LiteralNode:
		s.text, s.line = node.Value.Value, s.line+1
		return nil
	case *yamlast.StringNode, *yamlast.IntegerNode, *yamlast.FloatNode, *yamlast.BoolNode, *yamlast.InfinityNode, *yamlast.NanNode:
		s.text = node.GetToken().Value
		return nil
	case *yamlast.MappingNode:
		if s.secret = len(node.Values) == 1 && node.Values[0].Key.String() == "secret"; s.secret {
			return s.UnmarshalYAML(node.Values[0].Value)
		}
	}
	return &lineError{s.line, "expected a single value; put it in quotes if it has a colon or brackets"}
}

// decode reads a YAML file. The decoder panics on some misplaced tags.
func decode(text string) (_ *document, err error) {
	defer func() {
		if recover() != nil {
			err = &lineError{1, "the file is not valid YAML; put a value that begins with ! in quotes"}
		}
	}()
	var doc, next document
	decoder := yaml.NewDecoder(strings.NewReader(text), yaml.Strict())
	// The decoder's own errors quote the file, which may hold passwords.
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		if placed, ok := errors.AsType[*lineError](err); ok {
			return nil, placed
		}
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			return nil, &lineError{syntax.GetToken().Position.Line, syntax.GetMessage()}
		}
		return nil, &lineError{1, yaml.FormatError(err, false, false)}
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, &lineError{1, "the file has more than one document"}
	}
	return &doc, nil
}

// translate returns the SQL that a YAML file stands for. An error begins with its line.
func translate(text string) (*script, error) {
	doc, err := decode(text)
	if err != nil {
		return nil, err
	}
	t := &translator{script: &script{}, line: 1}
	for _, name := range doc.Schemas {
		t.write("CREATE SCHEMA IF NOT EXISTS")
		t.name("name", name)
		t.write(";")
	}
	for _, source := range doc.Sources {
		t.table("SOURCE", source)
	}
	for _, table := range doc.Tables {
		t.table("TABLE", table)
	}
	for _, v := range doc.Views {
		kind := "VIEW"
		if v.Materialized {
			kind = "MATERIALIZED VIEW"
		}
		t.continuous(kind, v.Name, v.With, nil, v.Query)
	}
	for _, s := range doc.Sinks {
		t.continuous("SINK", s.Name, s.With, nil, s.Query)
	}
	for _, j := range doc.Jobs {
		t.continuous("JOB", j.Name, j.With, &j.Into, j.Query)
	}
	return t.script, t.err
}

// translator writes SQL. Each piece of the user's is parsed on its own first, and has lines of
// its own, so it can be nothing but what its key says.
type translator struct {
	*script
	// line is that of the latest piece, and err the first fault.
	line int
	err  error
}

func (t *translator) fail(format string, args ...any) {
	t.err = cmp.Or[error](t.err, &lineError{t.line, fmt.Sprintf(format, args...)})
}

func (t *translator) write(text string) {
	t.sql.WriteString(text + "\n")
	for i := range 1 + strings.Count(text, "\n") {
		t.lines = append(t.lines, t.line+i)
	}
}

// piece writes a value that parse accepts.
func piece[T any](t *translator, key string, value scalar, parse func(string) (T, error)) {
	t.line = cmp.Or(value.line, t.line)
	text := strings.TrimRight(value.text, "; \t\r\n")
	if value.line == 0 || value.secret {
		t.fail("this entry, or the next, needs %q", key)
	} else if _, err := parse(text); err != nil {
		t.line += strings.Count(text[:min(max(sqlerr.From(err).Position-1, 0), len(text))], "\n")
		t.fail("%s: %v", key, err)
	}
	t.write(text)
}

func (t *translator) name(key string, value scalar) { piece(t, key, value, parser.ParseName) }

func (t *translator) names(before, key string, values []scalar) {
	for i, value := range values {
		t.write(separator(i, before+" ("))
		t.name(key, value)
	}
	if len(values) > 0 {
		t.write(")")
	}
}

func separator(i int, first string) string {
	if i == 0 {
		return first
	}
	return ","
}

func parseColumn(text string) (ast.Statement, error) {
	const head = "CREATE TABLE t ("
	statements, err := parser.Parse(head + text + "\n, last int)")
	if err != nil {
		placed := *sqlerr.From(err)
		placed.Position -= len(head)
		return nil, &placed
	}
	if created, ok := statements[0].(*ast.CreateTable); !ok || len(statements) > 1 || len(created.Columns) > 2 {
		return nil, errors.New("expected one column or constraint")
	}
	return statements[0], nil
}

func (t *translator) table(kind string, table table) {
	t.line = cmp.Or(table.Name.line, t.line)
	t.write("CREATE " + kind + " IF NOT EXISTS")
	t.name("name", table.Name)
	if len(table.Columns) == 0 {
		t.fail(`%s needs "columns"`, table.Name.text)
	}
	for i, column := range table.Columns {
		t.write(separator(i, "("))
		piece(t, "columns", column, parseColumn)
	}
	t.names(", PRIMARY KEY", "primary_key", table.PrimaryKey)
	if w := table.Watermark; w != nil {
		t.write(", WATERMARK FOR")
		t.name("for", w.For)
		t.write("AS")
		piece(t, "as", w.As, parser.ParseExpr)
	}
	t.write(")")
	t.names("PARTITIONED BY", "partitioned_by", table.PartitionedBy)
	t.options(table.With)
	t.write(";")
}

func (t *translator) options(with options) {
	for i, key := range slices.Sorted(maps.Keys(with)) {
		value := with[key]
		t.line = cmp.Or(value.line, t.line)
		t.write(separator(i, "WITH (") + parser.QuoteLiteral(key) + " =")
		switch {
		case value.line == 0:
			t.fail("option %q has no value", key)
		case value.secret:
			t.write("SECRET")
			t.name("secret", scalar{text: value.text, line: value.line})
		default:
			t.write(parser.QuoteLiteral(value.text))
		}
	}
	if len(with) > 0 {
		t.write(")")
	}
}

// continuous writes a definition twice. The first runs when its text has changed, and the second when it has been dropped.
func (t *translator) continuous(kind string, name scalar, with options, into *scalar, query scalar) {
	for _, create := range []string{"CREATE OR REPLACE " + kind, "CREATE " + kind + " IF NOT EXISTS"} {
		t.line = cmp.Or(name.line, t.line)
		t.write(create)
		t.name("name", name)
		t.options(with)
		if t.write("AS"); into != nil {
			t.write("INSERT INTO")
			t.name("into", *into)
		}
		piece(t, "query", query, parser.ParseQuery)
		t.write(";")
	}
}
