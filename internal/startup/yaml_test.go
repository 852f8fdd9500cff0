package startup

import (
	"strings"
	"testing"

	"streamsql/parser"
)

var translations = []struct{ yaml, want string }{
	{"", ""},
	{"# nothing\n", ""},
	{`
schemas: [s]
tables:
  - name: s.t
    columns: [id INT -- the key, ts TIMESTAMP(3)]
    primary_key: [id]
    watermark: {for: ts, as: ts}
    partitioned_by: [id]
    with: {a: 010, b: 1.10, c: "it's", d: no, password: {secret: p}}`,
		"CREATE SCHEMA IF NOT EXISTS s ; CREATE TABLE IF NOT EXISTS s.t ( id INT -- the key , ts TIMESTAMP(3) , PRIMARY KEY ( id ) , WATERMARK FOR ts AS ts ) " +
			"PARTITIONED BY ( id ) WITH ('a' = '010' ,'b' = '1.10' ,'c' = 'it''s' ,'d' = 'no' ,'password' = SECRET p ) ;"},
	{`
sources:
  - {name: a, columns: &columns [n INT], with: &shared {connector: &kind datagen}}
  - {name: b, columns: *columns, with: {<<: *shared, seed: *kind}}`,
		"CREATE SOURCE IF NOT EXISTS a ( n INT ) WITH ('connector' = 'datagen' ) ; CREATE SOURCE IF NOT EXISTS b ( n INT ) WITH ('connector' = 'datagen' ,'seed' = 'datagen' ) ;"},
	{"jobs: [{name: j, into: t, query: SELECT 1;}]", "CREATE OR REPLACE JOB j AS INSERT INTO t SELECT 1 ; CREATE JOB IF NOT EXISTS j AS INSERT INTO t SELECT 1 ;"},

	{"tables:\n  - name: t\n    colums: [a INT]", `3: unknown field "colums"`},
	{"tables:\n  - name: t", `2: t needs "columns"`},
	{"jobs:\n  - name: j\n    query: SELECT 1", `2: this entry, or the next, needs "into"`},
	{"tables:\n  - name: t; DROP TABLE u\n    columns: [a INT]", `2: name: syntax error at or near ";"`},
	{"tables:\n  - name: t\n    columns:\n      - a INT); DROP TABLE u; CREATE TABLE v (b INT", "4: columns: expected one column or constraint"},
	{"tables:\n  - name: t\n    columns:\n      - a: INT", "4: expected a single value; put it in quotes if it has a colon or brackets"},
	{"tables:\n  - name: t\n    columns: [a INT]\n    with: {path: }", `3: option "path" has no value`},
	{"views:\n  - name: v\n    query: |\n      SELECT 1\n      FROM FROM", `5: query: syntax error at or near "FROM"`},
	{"tables:\n  - name: t\n    columns:\n      - |\n        a INT INT\n        NOT NULL", `5: columns: syntax error at or near "INT"`},
	{"schemas: [a]\n---\nschemas: [b]", "1: the file has more than one document"},
}

func TestTranslate(t *testing.T) {
	for _, c := range translations {
		var got string
		if s, err := translate(c.yaml); err != nil {
			got = err.Error()
		} else {
			got = strings.Join(strings.Fields(s.sql.String()), " ")
		}
		if got != c.want {
			t.Errorf("%s\n got: %s\nwant: %s", c.yaml, got, c.want)
		}
	}
}

// FuzzTranslate checks that a file can do nothing but create, and that each line of SQL has its place.
func FuzzTranslate(f *testing.F) {
	for _, c := range translations {
		f.Add(c.yaml)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := translate(text)
		if err != nil {
			return
		}
		if sql := s.sql.String(); strings.Count(sql, "\n") != len(s.lines) {
			t.Errorf("%d places for %q", len(s.lines), sql)
		}
		statements, _ := parser.Parse(s.sql.String()) // An error is reported when the script is run.
		for _, statement := range statements {
			if !strings.HasPrefix(statement.Origin().Text, "CREATE ") {
				t.Errorf("got %q", statement.Origin().Text)
			}
		}
	})
}
