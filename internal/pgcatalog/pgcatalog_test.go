package pgcatalog

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable"
	"streamsql/dyntable/counter"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/parser"
	"streamsql/planner/bind"
)

const password = "hunter2"

// failingEngine says of every job that it failed to connect.
type failingEngine struct{ *catalog.Catalog }

func (e failingEngine) Jobs(context.Context) (statuses []dyntable.JobStatus, _ error) {
	for id := range e.Catalog.Jobs {
		statuses = append(statuses, dyntable.JobStatus{
			ID: id, State: dyntable.Failed, Err: errors.New("cannot reach db://me:" + password + "@host \xff"),
			Watermarks:  []dyntable.WatermarkStatus{{Watermark: changelog.NoWatermark}, {Watermark: changelog.EndWatermark}},
			Checkpoints: []dyntable.CheckpointStatus{{At: time.Unix(1, 0)}},
			LateSample:  []feed.LateRow{{Row: "\x00"}},
		})
	}
	return statuses, nil
}

func (failingEngine) Savepoints() ([]dyntable.SavepointStatus, error) { return nil, nil }

func (e failingEngine) BadRows() (rows []dyntable.BadRow, _ error) {
	for id := range e.Catalog.Jobs {
		rows = append(rows, dyntable.BadRow{Job: id, Raw: []byte{0, 255}})
	}
	return rows, nil
}

func (failingEngine) Plan(catalog.ID) *plan.Plan            { return nil }
func (failingEngine) DeleteBadRows([]dyntable.BadRow) error { return nil }

// preparedOnly is a connection that has prepared one statement, and uses no sequence.
type preparedOnly struct {
	Connection
	text string
}

func (c preparedOnly) Prepared() []Prepared {
	return []Prepared{{Name: "p", Text: c.text, At: time.Now()}}
}
func (preparedOnly) Cursors() []Cursor { return nil }

type noSettings struct{}

func (noSettings) Names() []string           { return nil }
func (noSettings) Get(string) (string, bool) { return "", false }

// sampleSession sees the objects named "shown…", and not those named "hidden…".
func sampleSession() *Session {
	c := catalog.New()
	statement := "CREATE SINK s WITH ('url' = 'db://me:" + password + "@host', password = '" + password + "') AS SELECT 1"
	for name, schema := range map[string]string{
		"shown": "public", "shown_temporary": "pg_temp_1", "hidden_temporary": "pg_temp_2", "hidden_pending": catalog.PendingSchema,
	} {
		temporary := strings.HasPrefix(schema, "pg_temp")
		r := &catalog.Relation{
			ID: c.NewID(), Schema: schema, Name: name, Kind: catalog.OutsideTable, Temporary: temporary, Keyed: true, Key: []int{0},
			Options: map[string]string{"url": "db://me:" + password + "@host", "properties.sasl.jaas.config": password},
			Checks:  []catalog.Check{{Name: name + "_check", Expr: catalog.Bound{SQL: "true"}}},
			Indexes: []catalog.Index{{ID: c.NewID(), Name: name + "_index", Columns: []int{1}}},
		}
		for kind := changelog.Bool; kind < changelog.Array; kind++ {
			for _, t := range []changelog.Type{kind.Type(), changelog.ArrayOf(kind.Type()), changelog.MapOf(kind.Type(), kind.Type())} {
				r.Columns = append(r.Columns, catalog.Column{Column: changelog.Column{Name: `"\,` + t.String(), Type: t}})
			}
		}
		job := &catalog.Job{ID: c.NewID(), Schema: schema, Name: name, Temporary: temporary, SQL: statement}
		f := &catalog.Function{ID: c.NewID(), Schema: schema, Name: name, Temporary: temporary, Returns: changelog.Int4.Type()}
		c.Relations[r.ID], c.Jobs[job.ID], c.Functions[f.ID] = r, job, f
	}
	return &Session{
		Server: &Server{
			Engine: failingEngine{c}, Activity: func() []Activity { return []Activity{{Query: statement}} },
			Sequence: func(*catalog.Relation) (counter.State, error) { return counter.State{}, nil },
		},
		Names: &bind.Context{Catalog: c, Database: "db", TempSchema: "pg_temp_1", SearchPath: []string{"public"}, System: Relation},
		Role:  catalog.FirstRole, Settings: noSettings{}, Connection: preparedOnly{text: statement},
	}
}

func TestEveryRelationReadsAndHidesWhatItMust(t *testing.T) {
	s := sampleSession()
	var everything strings.Builder
	for _, table := range tables().all {
		if r := Relation(table.schema, table.name); r != RelationByID(table.id) || r.ID >= catalog.FirstUserID {
			t.Errorf("%s shares its name or its ID, or has a user's", table.name)
		}
		b, err := s.Rows(t.Context(), table.id)
		if err != nil {
			t.Fatal(err)
		}
		for i := range b.Len() {
			text := pgtext.Row(b.Cols, i, time.UTC)
			if strings.Contains(text, password) || strings.Contains(text, "hidden_") || strings.Contains(text, "pg_temp_2") {
				t.Errorf("%s shows %s", table.name, text)
			}
			everything.WriteString(text)
		}
	}
	for _, want := range []string{"shown_pkey", "shown_temporary_index", "shown_check", "db://me:********@host"} {
		if !strings.Contains(everything.String(), want) {
			t.Errorf("no relation shows %s", want)
		}
	}
}

func TestDefinitionsParseAndAreRedacted(t *testing.T) {
	s := sampleSession()
	for _, r := range s.Names.Catalog.Relations {
		definition := s.relationDefinition(r)
		if _, err := parser.Parse(definition); err != nil || strings.Contains(definition, password) {
			t.Errorf("%v\n%s", err, definition)
		}
	}
}

var redactions = map[string]string{
	`WITH ('password' = 'a''b', 'topic' = 't')`:                 `WITH ('password' = '********', 'topic' = 't')`,
	`WITH (s3.secret-key = $$x$$, s3.access-key = E'\x41')`:     `WITH (s3.secret-key = '********', s3.access-key = '********')`,
	`SELECT 'postgres://u:p@ss@h:5432/db?a=b@c'`:                `SELECT 'postgres://u:********@h:5432/db?a=b@c'`,
	`SELECT 'jdbc:postgresql://h:5432/db?user=u&password=p&x='`: `SELECT 'jdbc:postgresql://h:5432/db?user=u&password=********&x='`,
	`SELECT 'host=h password=''a b'' user=u'`:                   `SELECT 'host=h password=******** user=u'`,
	`CREATE SECRET s AS 'x'; SELECT 'y'`:                        `CREATE SECRET s AS '********'; SELECT 'y'`,
	`ALTER ROLE r PASSWORD 'x'`:                                 `ALTER ROLE r PASSWORD '********'`,
	`WITH ('password' = 'cut sho`:                               `WITH ('password' =`,
	`SELECT 'http://h:80/a', 'key' = 'v'`:                       `SELECT 'http://h:80/a', 'key' = 'v'`,
}

func TestRedactSQL(t *testing.T) {
	for text, want := range redactions {
		if got := redactSQL(text); got != want {
			t.Errorf("%s\ngave   %s\nwanted %s", text, got, want)
		}
	}
}

func FuzzRedactSQL(f *testing.F) {
	for text := range redactions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		redacted := redactSQL(text)
		if _, err := parser.Parse(text); err == nil && !strings.Contains(redacted, "*") && redacted != text {
			t.Errorf("%q became %q", text, redacted)
		}
	})
}
