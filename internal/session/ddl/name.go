package ddl

import (
	"slices"
	"strconv"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

const (
	maxNameBytes = 63
	// temporarySchema is what a statement calls its session's temporary schema.
	temporarySchema = "pg_temp"
)

// place is where a new object goes.
type place struct {
	schema, name string
	temporary    bool
}

// place decides the schema of a new object.
func (d *draft) place(name ast.Name, temporary bool) (place, error) {
	if _, err := d.Bind.Schemas(name); err != nil {
		return place{}, err
	}
	schema := name.Schema
	if schema == "" && !temporary {
		i := slices.IndexFunc(d.Bind.SearchPath, func(s string) bool { return d.hasSchema(s) || s == temporarySchema })
		if i < 0 {
			return place{}, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Position())
		}
		schema = d.Bind.SearchPath[i]
	}
	switch {
	case schema == "" || schema == temporarySchema || schema == d.Bind.TempSchema:
		if d.Bind.TempSchema == "" {
			return place{}, sqlerr.New(sqlerr.InvalidSchemaName, "there is no temporary schema to create %q in", name.Name)
		}
		return place{d.Bind.TempSchema, name.Name, true}, d.checkDatabase(catalog.MayCreateTemporary)
	case !d.hasSchema(schema):
		return place{}, noSchema(schema).At(name.Position())
	case temporary:
		return place{}, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(name.Position())
	case pgcatalog.IsSystemSchema(schema):
		return place{}, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create \"%s.%s\"", schema, name.Name).
			WithDetail("The schema belongs to the server.")
	}
	return place{schema, name.Name, false}, d.rights.CheckSchema(schema, catalog.MayCreate)
}

// placeFor is place for an object that uses others. It is temporary if one of those is.
func (d *draft) placeFor(noun string, name ast.Name, temporary bool, uses []catalog.Dependency) (place, error) {
	if !temporary && d.anyTemporary(uses) {
		temporary = true
		d.notice("%s %q will be a temporary %[1]s", noun, name.Name)
	}
	return d.place(name, temporary)
}

func (d *draft) anyTemporary(uses []catalog.Dependency) bool {
	return slices.ContainsFunc(uses, func(use catalog.Dependency) bool {
		r, f := d.catalog.Relations[use.ID], d.catalog.Functions[use.ID]
		return r != nil && r.Temporary || f != nil && f.Temporary
	})
}

func (d *draft) hasSchema(name string) bool {
	_, ok := d.catalog.Schemas[name]
	return ok || pgcatalog.IsSystemSchema(name)
}

func noSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", name)
}

// indexNamed returns the relation that has an index of that name, and the index's
// ID, which is 0 for a primary key.
func (d *draft) indexNamed(schema, name string) (*catalog.Relation, catalog.ID) {
	for _, r := range d.catalog.Relations {
		if r.Schema != schema {
			continue
		}
		if r.KeyName == name {
			return r, 0
		}
		for _, index := range r.Indexes {
			if index.Name == name && !index.Implicit {
				return r, index.ID
			}
		}
	}
	return nil, 0
}

func (d *draft) jobNamed(schema, name string) *catalog.Job {
	for _, job := range d.catalog.Jobs {
		if job.Name == name && job.Schema == schema {
			return job
		}
	}
	return nil
}

// checkRelationName fails if a relation or an index has the name.
func (d *draft) checkRelationName(schema, name string) error {
	if indexed, _ := d.indexNamed(schema, name); indexed != nil || d.catalog.Relation(schema, name) != nil {
		return sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists", name)
	}
	return nil
}

func (d *draft) checkJobName(schema, name string) error {
	if d.jobNamed(schema, name) != nil {
		return sqlerr.New(sqlerr.DuplicateObject, "job %q already exists", name)
	}
	return nil
}

// chooseName returns stem and suffix, cut to fit, with the lowest number that makes the name free.
func chooseName(stem, suffix string, taken func(string) bool) string {
	for n := 0; ; n++ {
		end := suffix
		if n > 0 {
			end += strconv.Itoa(n)
		}
		name := strings.ToValidUTF8(stem[:min(len(stem), maxNameBytes-len(end))], "") + end
		if !taken(name) {
			return name
		}
	}
}

// schemasOf returns where to seek an existing object.
func (d *draft) schemasOf(name ast.Name) ([]string, error) {
	if s := name.Schema; s != "" && s != temporarySchema && s != d.Bind.TempSchema && !d.hasSchema(s) {
		return nil, noSchema(s)
	}
	return d.Bind.Schemas(name)
}

// findRelation returns the user's relation that a name means. Noun is what the message calls a missing one.
func (d *draft) findRelation(noun string, name ast.Name) (*catalog.Relation, error) {
	schemas, err := d.schemasOf(name)
	if err != nil {
		return nil, err
	}
	r, err := d.Bind.Relation(name)
	if err == nil {
		if d.catalog.Relations[r.ID] != r || r.Kind == catalog.SystemView {
			return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %q is a system catalog", r.Name)
		}
		return r, nil
	}
	for _, schema := range schemas {
		if indexed, _ := d.indexNamed(schema, name.Name); indexed != nil {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is not a %s", name.Name, noun).WithDetail("It is an index.")
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedTable, "%s %q does not exist", noun, name)
}

func (d *draft) findIndex(name ast.Name) (*catalog.Relation, catalog.ID, error) {
	schemas, err := d.schemasOf(name)
	if err != nil {
		return nil, 0, err
	}
	for _, schema := range schemas {
		if r, id := d.indexNamed(schema, name.Name); r != nil {
			return r, id, nil
		}
		if d.catalog.Relation(schema, name.Name) != nil {
			return nil, 0, sqlerr.New(sqlerr.WrongObjectType, "%q is not an index", name.Name)
		}
	}
	return nil, 0, sqlerr.New(sqlerr.UndefinedObject, "index %q does not exist", name)
}

func (d *draft) findJob(name ast.Name) (*catalog.Job, error) {
	schemas, err := d.schemasOf(name)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		if job := d.jobNamed(schema, name.Name); job != nil {
			return job, nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "job %q does not exist", name).WithHint("SHOW JOBS lists the jobs.")
}

func nounOf(kind ast.ObjectKind) string { return strings.ToLower(string(kind)) }

// checkKind fails unless a statement on objects of a kind applies to r. Sources and sinks are tables too.
func checkKind(r *catalog.Relation, kind ast.ObjectKind) *sqlerr.Error {
	if pgcatalog.KindOf(r) == kind || isTable(r) && kind == ast.ObjectTable {
		return nil
	}
	return sqlerr.New(sqlerr.WrongObjectType, "%q is not a %s", r.Name, nounOf(kind))
}

// nameOf returns a name that means r whatever the search path.
func nameOf(r *catalog.Relation) ast.Name { return ast.Name{Schema: r.Schema, Name: r.Name} }

func findColumn(r *catalog.Relation, name ast.Ident) (int, error) {
	if i := r.Position(name.Name); i >= 0 {
		return i, nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", name.Name, r.Name)
}

func checkColumnName(r *catalog.Relation, name ast.Ident) error {
	if r.Position(name.Name) >= 0 {
		return sqlerr.New(sqlerr.DuplicateColumn, "column %q of relation %q already exists", name.Name, r.Name)
	}
	return nil
}
