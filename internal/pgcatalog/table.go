package pgcatalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/pgtype"
)

// table declares a system relation.
type table struct {
	// id is PostgreSQL's own where that is fixed, and must not change: views are stored with it.
	id   catalog.ID
	name string
	// columns is a list such as "oid oid, relname name, relkind char = r, relacl text[]".
	// Types have their names in pg_type. After "=" comes the value for rows that give none.
	columns string
	// rows is nil for a feature that the server lacks, which leaves the relation empty.
	rows func(r *reading)
	// large tables have a row for each column, and depend only on a viewpoint. Their last rows are kept.
	large bool

	schema string
	layout func() *layout
}

// layout is what a table's declaration says, parsed.
type layout struct {
	relation  *catalog.Relation
	positions map[string]int
	defaults  row
}

// row has values in their text form, by column. A column that has neither a value nor a default is NULL.
type row map[string]string

// when gives the row a value if the condition holds.
func (r row) when(condition bool, column, value string) row {
	if condition {
		r[column] = value
	}
	return r
}

// unlessEmpty gives the row a value unless that is the empty text.
func (r row) unlessEmpty(column, value string) row { return r.when(value != "", column, value) }

type qualified struct{ schema, name string }

// directory finds the system relations.
type directory struct {
	all    []*table
	byName map[qualified]*table
	byID   map[catalog.ID]*table
}

var (
	directoryOnce sync.Once
	theDirectory  directory
)

func tables() *directory {
	d := &theDirectory
	directoryOnce.Do(func() {
		d.byName, d.byID = map[qualified]*table{}, map[catalog.ID]*table{}
		d.add(catalog.SystemSchema, jobTables(), definitionTables())
		d.add(catalogSchema, classTables(), typeTables(), routineTables(), summaryTables(), serverTables(), roleTables(), sequenceTables(), connectionTables(), absentTables())
		d.add(informationSchema, informationTables())
	})
	return d
}

func (d *directory) add(schema string, groups ...[]*table) {
	for _, t := range slices.Concat(groups...) {
		t.schema, t.layout = schema, sync.OnceValue(t.parse)
		d.all = append(d.all, t)
		d.byName[qualified{schema, t.name}], d.byID[t.id] = t, t
	}
}

// relation returns nil for a nil table.
func (t *table) relation() *catalog.Relation {
	if t == nil {
		return nil
	}
	return t.layout().relation
}

func (t *table) parse() *layout {
	columns, defaults := parseColumns(t.columns)
	l := &layout{
		relation:  &catalog.Relation{ID: t.id, Schema: t.schema, Name: t.name, Kind: catalog.SystemView},
		positions: map[string]int{},
		defaults:  defaults,
	}
	for i, c := range columns {
		l.relation.Columns, l.positions[c.Name] = append(l.relation.Columns, catalog.Column{Column: c}), i
	}
	return l
}

// parseColumns reads a list like table.columns.
func parseColumns(list string) (columns []changelog.Column, defaults row) {
	defaults = row{}
	for declaration := range strings.SplitSeq(list, ",") {
		declaration, value, hasDefault := strings.Cut(declaration, "=")
		name, typeName, _ := strings.Cut(strings.TrimSpace(declaration), " ")
		columns = append(columns, changelog.Column{Name: name, Type: namedType(typeName)})
		defaults.when(hasDefault, name, strings.TrimSpace(value))
	}
	return columns, defaults
}

// namedType returns the type that a declaration in this package names.
func namedType(name string) changelog.Type {
	if name == "anyarray" {
		return expr.AnyArray
	}
	if elem, ok := strings.CutSuffix(name, "[]"); ok {
		name = "_" + elem
	}
	t, ok := pgtype.Named(name)
	if !ok {
		panic("pgcatalog: no type " + name)
	}
	return t
}

// reading is one read of a table.
type reading struct {
	*Session
	ctx     context.Context
	layout  *layout
	parsers []pgtext.ParseFunc
	batch   *changelog.Batch
	err     error
}

func (t *table) read(ctx context.Context, s *Session) (*changelog.Batch, error) {
	r := &reading{Session: s, ctx: ctx, layout: t.layout(), batch: &changelog.Batch{}}
	for _, c := range r.layout.relation.Columns {
		r.batch.Cols = append(r.batch.Cols, changelog.NewVector(c.Type))
		r.parsers = append(r.parsers, pgtext.Parser(c.Type, time.UTC))
	}
	if t.rows != nil {
		t.rows(r)
	}
	return r.batch, r.err
}

// add appends a row, unless the reading has failed.
func (r *reading) add(values row) {
	if r.err != nil {
		return
	}
	relation, given := r.layout.relation, 0
	for i, c := range relation.Columns {
		value, ok := values[c.Name]
		if ok {
			given++
		} else if value, ok = r.layout.defaults[c.Name]; !ok {
			r.batch.Cols[i].AppendNull()
			continue
		}
		if err := r.parsers[i](r.batch.Cols[i], []byte(value)); err != nil {
			r.err = fmt.Errorf("column %s of %s: %w", c.Name, relation.Name, err)
			return
		}
	}
	if given != len(values) {
		r.err = fmt.Errorf("a row of %s has a column that is not declared", relation.Name)
	}
	r.batch.EndRow(1)
}
