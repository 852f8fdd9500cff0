package planner_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner"
	"streamsql/planner/bind"
)

var rewrite = flag.Bool("rewrite", false, "write the actual plans into testdata")

// TestPlans runs the files in testdata. Each block is a statement and, after a line
// ----, its plan or error. An INSERT is planned as a job, and a SELECT to run once.
func TestPlans(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.test")
	if err != nil || len(paths) == 0 {
		t.Fatal("no test files", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			db, blocks := newDatabase(t), blocksOf(t, path)
			for i, block := range blocks {
				sql, want, _ := strings.Cut(block, "\n----\n")
				got := db.describe(sql)
				if blocks[i] = sql; got != "" {
					blocks[i] += "\n----\n" + got
				}
				if got != want && !*rewrite {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
				}
			}
			if *rewrite {
				if err := os.WriteFile(path, []byte(strings.Join(blocks, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func blocksOf(t testing.TB, path string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

// database is a catalog, with just enough of a session to fill it. An outside table's
// traits are its options: 'reads' is "bounded", "endless" or "changes", and 'writes' lists modes.
type database struct {
	t       testing.TB
	binder  bind.Context
	planner planner.Context
}

func newDatabase(t testing.TB) *database {
	c := catalog.New()
	return &database{
		t:      t,
		binder: bind.Context{Catalog: c, SearchPath: []string{catalog.PublicSchema}, Env: expr.Env{Zone: time.UTC}},
		planner: planner.Context{
			Relation: func(id catalog.ID) *catalog.Relation { return c.Relations[id] },
			Describe: func(r *catalog.Relation) (connectors.Traits, error) { return traits(r), nil },
			Env:      expr.Env{Zone: time.UTC},
		},
	}
}

func traits(r *catalog.Relation) connectors.Traits {
	reads := r.Options["reads"]
	traits := connectors.Traits{Readable: reads != "", Bounded: reads != "endless", Updating: reads == "changes"}
	for mode := range strings.FieldsSeq(r.Options["writes"]) {
		traits.Writes = append(traits.Writes, changelog.Mode(mode))
	}
	return traits
}

func (db *database) describe(sql string) string {
	result, err := db.run(sql)
	if err != nil {
		e := sqlerr.From(err)
		if e.Position == 0 {
			return fmt.Sprintf("error %s: %v", e.Code, err)
		}
		rest, _, _ := strings.Cut(sql[e.Position-1:], "\n")
		return strings.TrimSpace(fmt.Sprintf("error %s: %v\nat: %.20s", e.Code, err, rest))
	}
	if result == nil {
		return ""
	}
	// A job runs the stored form of its plan.
	var stored plan.Plan
	if text, err := json.Marshal(result.Plan); err != nil || json.Unmarshal(text, &stored) != nil {
		db.t.Fatalf("%s: the plan cannot be stored: %v", sql, err)
	}
	lines := planner.Explain(&stored, db.planner.Relation, nil)
	for _, notice := range result.Notices {
		lines = append(lines, "notice: "+notice)
	}
	return strings.Join(lines, "\n")
}

// run returns the plan of the last statement, if it has one.
func (db *database) run(sql string) (result *planner.Result, err error) {
	statements, err := parser.Parse(sql)
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.CreateTable:
			err = db.createTable(s)
		case *ast.CreateIndex:
			err = db.createIndex(s)
		case *ast.CreateView:
			result, err = db.createView(s)
		case *ast.Insert:
			result, err = db.insert(s)
		case *ast.Subscribe:
			result, err = db.subscribe(s)
		default:
			result, err = db.query(s)
		}
		if err != nil {
			break
		}
	}
	return result, err
}

func (db *database) add(r *catalog.Relation, name ast.Name) {
	r.ID, r.Schema, r.Name = db.binder.Catalog.NewID(), catalog.PublicSchema, name.Name
	db.binder.Catalog.Relations[r.ID] = r
}

func options(list []ast.Option) map[string]string {
	values := map[string]string{}
	for _, option := range list {
		values[option.Key] = option.Value
	}
	return values
}

func position(r *catalog.Relation, name string) int {
	return slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Name == name })
}

func (db *database) createTable(s *ast.CreateTable) (err error) {
	r := &catalog.Relation{Kind: catalog.StoredTable, Options: options(s.Options)}
	if len(r.Options) > 0 {
		r.Kind = catalog.OutsideTable
	}
	db.add(r, s.Name)
	for _, def := range s.Columns {
		c := catalog.Column{Column: bind.Name(def.Name), NotNull: def.NotNull}
		if def.Metadata != nil {
			c.Metadata = def.Metadata.Key
		}
		if def.Computed != nil {
			computed, err := db.binder.Computed(r, c.Name, nil, *def.Computed)
			if err != nil {
				return err
			}
			c.Type, c.Computed = computed.Expr.Type, &computed.Bound
		} else if c.Type, err = bind.Type(def.Type); err != nil {
			return err
		}
		r.Columns = append(r.Columns, c)
	}
	for _, key := range s.Constraints {
		for _, name := range key.Columns {
			r.Keyed, r.Key = true, append(r.Key, position(r, name.Name))
		}
	}
	if s.Watermark != nil {
		r.Watermark, _, err = db.binder.Watermark(r, s.Watermark)
		r.AppendOnly = !r.Keyed
	}
	return err
}

func (db *database) createIndex(s *ast.CreateIndex) error {
	r, err := db.binder.Relation(s.Table)
	if err != nil {
		return err
	}
	index := catalog.Index{ID: db.binder.Catalog.NewID(), Name: s.Name.Name, Unique: s.Unique}
	for _, key := range s.Keys {
		index.Columns = append(index.Columns, position(r, key.Text))
	}
	r.Indexes = append(r.Indexes, index)
	return nil
}

func (db *database) createView(s *ast.CreateView) (*planner.Result, error) {
	q, stored, err := db.binder.View(s.As, s.Columns)
	if err != nil {
		return nil, err
	}
	r := &catalog.Relation{Kind: catalog.View, Query: stored}
	for _, c := range q.Columns() {
		r.Columns = append(r.Columns, catalog.Column{Column: c})
	}
	if db.add(r, s.Name); !s.Materialized {
		return nil, nil
	}
	result, err := planner.Continuous(&db.planner, planner.Target{Kind: planner.MaterializedView, Query: q.Tree, ID: r.ID})
	if err == nil {
		shape := result.Shapes[0]
		r.Kind, r.Keyed, r.Key, r.AppendOnly, r.Derived = catalog.MaterializedView, shape.Keyed, shape.Key, shape.AppendOnly, shape.Derived
	}
	return result, err
}

func (db *database) insert(s *ast.Insert) (*planner.Result, error) {
	insert, err := db.binder.Insert(s)
	if err != nil {
		return nil, err
	}
	feed, err := insert.Feed()
	if err != nil {
		return nil, err
	}
	r := insert.Table
	return planner.Continuous(&db.planner, planner.Target{
		Kind: planner.Sink, Query: feed, ID: r.ID, Name: r.Name, Key: r.Key,
		Writes: traits(r).Writes, Changelog: changelog.Mode(r.Options["changelog"]),
	})
}

func (db *database) subscribe(s *ast.Subscribe) (*planner.Result, error) {
	q, err := db.binder.Query(s.Query)
	if err != nil {
		return nil, err
	}
	mode := changelog.Mode(options(s.Options)["changelog"])
	return planner.Continuous(&db.planner, planner.Target{Kind: planner.Subscriber, Query: q.Tree, Changelog: mode})
}

func (db *database) query(statement ast.Statement) (*planner.Result, error) {
	_, q, err := db.bind(statement)
	if err != nil {
		return nil, err
	}
	return planner.OneOff(&db.planner, q)
}
