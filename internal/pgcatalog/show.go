package pgcatalog

import (
	"slices"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

// definitionTables are the views of the schema streamsql that list definitions.
func definitionTables() []*table {
	return []*table{
		{id: 15007, name: "relations", rows: relationRows, columns: `id int8, schema text, name text, kind text,
			connector text, append_only bool, options text[], comment text`},
		{id: 15008, name: "columns", rows: columnRows, columns: `schema text, relation text, position int4, name text,
			type text, nullable bool, key text, extras text, watermark text, comment text, relation_id int8`},
		{id: 15020, name: "secrets", rows: secretRows, columns: `id int8, name text`},
	}
}

func relationRows(r *reading) {
	for _, rel := range r.objects().relations {
		r.add(row{
			"id": number(rel.ID), "schema": rel.Schema, "name": rel.Name, "kind": strings.ToLower(string(KindOf(rel))),
			"append_only": boolean(rel.AppendOnly), "options": optionArray(rel.Options),
		}.unlessEmpty("connector", rel.Options["connector"]).unlessEmpty("comment", rel.Comment))
	}
}

func columnRows(r *reading) {
	for _, rel := range r.objects().relations {
		for i, c := range liveColumns(rel) {
			values := row{
				"schema": rel.Schema, "relation": rel.Name, "relation_id": number(rel.ID), "position": number(i + 1),
				"name": c.Name, "type": declared(c.Type), "nullable": boolean(!notNull(rel, i)),
			}.unlessEmpty("extras", columnSource(c)).unlessEmpty("comment", c.Comment)
			if c.Default != nil {
				values["extras"] = "DEFAULT " + c.Default.SQL
			}
			if w := rel.Watermark; w != nil && w.Column == i {
				values["watermark"] = w.Expr.SQL
			}
			r.add(values.when(rel.Keyed && slices.Contains(rel.Key, i), "key", "PRI"+columnList(rel, rel.Key)))
		}
	}
}

func secretRows(r *reading) {
	for _, secret := range catalog.InOrder(r.Names.Catalog.Secrets) {
		if !secret.Uncommitted && r.rights().Superuser {
			r.add(row{"id": number(secret.ID), "name": secret.Name})
		}
	}
}

// Show returns the query that answers an [*ast.ShowObjects], an [*ast.ShowCreate] or an
// [*ast.Describe], and nil for any other statement. It holds for as long as the
// catalog and the search path stay as they are. Only Names need be set in s.
func (s *Session) Show(statement ast.Statement) (*ast.Query, error) {
	var query string
	var err error
	switch statement := statement.(type) {
	case *ast.ShowObjects:
		query, err = s.listing(statement)
	case *ast.ShowCreate:
		query, err = s.creation(statement)
		query = "SELECT " + literal(query) + " AS statement"
	case *ast.Describe:
		var r *catalog.Relation
		if r, err = s.Names.Relation(statement.Name); err == nil {
			query = `SELECT name, type, nullable, key, extras, watermark, comment FROM streamsql.columns
				WHERE relation_id = ` + number(r.ID) + ` ORDER BY "position"`
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parser.ParseQuery(query)
}

// listing is the parts of the query of one SHOW.
type listing struct {
	columns, from, where string
	// name is what LIKE matches, and schema, if there is one, what FROM does.
	name, schema string
	// onPath limits the list to the search path, unless FROM names a schema.
	onPath bool
}

func relationListing(where string) listing {
	return listing{columns: "name", from: "streamsql.relations", where: where, name: "name", schema: "schema", onPath: true}
}

var listings = map[string]listing{
	"tables":             relationListing("kind IN ('table', 'source', 'sink')"),
	"views":              relationListing("kind = 'view'"),
	"materialized views": relationListing("kind = 'materialized view'"),
	"sources":            relationListing("connector IS NOT NULL AND kind <> 'sink'"),
	"sinks":              relationListing("kind = 'sink'"),
	"jobs": {columns: "name, kind, state, rows_in, rows_out, late_rows, source_lag, error", from: "streamsql.jobs",
		name: "name", schema: "schema"},
	"watermarks":  {columns: `job, relation, "partition", watermark, idle, holding, future_rows`, from: "streamsql.watermarks", name: "job"},
	"checkpoints": {columns: "job, sequence, completed_at, duration, bytes", from: "streamsql.checkpoints", name: "job"},
	"indexes": {columns: "indexname AS name, tablename AS relation, indexdef AS definition", from: "pg_catalog.pg_indexes",
		name: "indexname", schema: "schemaname", onPath: true},
	"functions": {columns: "proname AS name, pg_catalog.pg_get_function_arguments(p.oid) AS arguments",
		from: "pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace", name: "proname", schema: "nspname", onPath: true},
	"savepoints": {columns: "name, location, created_at, bytes", from: "streamsql.savepoints", name: "name"},
	"secrets":    {columns: "name", from: "streamsql.secrets", name: "name"},
	"schemas":    {columns: "nspname AS name", from: "pg_catalog.pg_namespace", name: "nspname"},
	"databases":  {columns: "datname AS name", from: "pg_catalog.pg_database", name: "datname"},
	"catalogs":   {columns: "datname AS name", from: "pg_catalog.pg_database", name: "datname"},
}

func (s *Session) listing(show *ast.ShowObjects) (string, error) {
	what := "SHOW " + strings.ToUpper(show.What)
	l, ok := listings[show.What]
	if !ok {
		return "", sqlerr.Unsupported("%s", what).At(show.Position())
	}
	where := choose(l.where != "", l.where, "true")
	switch from := show.From; {
	case from == nil && l.onPath:
		where += " AND " + l.schema + " = ANY (" + literal(array(append([]string{s.Names.TempSchema}, s.Names.SearchPath...))) + ")"
	case from == nil:
	case show.What == "indexes":
		r, err := s.Names.Relation(*from)
		if err != nil {
			return "", err
		}
		where += " AND schemaname = " + literal(r.Schema) + " AND tablename = " + literal(r.Name)
	case l.schema == "":
		return "", sqlerr.Unsupported("%s FROM", what).WithHint("Use LIKE, or query %s.", l.from).At(from.Position())
	case s.objects().schemas[from.Name] == 0 || from.Schema != "" && from.Schema != s.Names.Database:
		return "", sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", from).At(from.Position())
	default:
		where += " AND " + l.schema + " = " + literal(from.Name)
	}
	if show.Like != nil {
		where += " AND " + l.name + " " + show.LikeOperator + " " + literal(show.Like.Value)
	}
	return "SELECT " + l.columns + " FROM " + l.from + " WHERE " + where +
		" ORDER BY 1" + choose(strings.Contains(l.columns, ","), ", 2", ""), nil
}

// creation returns the statement that makes an object.
func (s *Session) creation(show *ast.ShowCreate) (string, error) {
	name := show.Name
	schemas, err := s.Names.Schemas(name)
	if err != nil {
		return "", err
	}
	wants := func(kind ast.ObjectKind) bool { return show.Kind == "" || show.Kind == kind }
	r, missing := s.Names.Relation(name)
	switch {
	case r != nil && r.Kind == catalog.SystemView:
		return "", sqlerr.New(sqlerr.WrongObjectType, "%q is a system relation, and has no definition", name).At(name.Position())
	case r != nil && (wants(KindOf(r)) || isTable(r) && (show.Kind == ast.ObjectTable || show.Kind == ast.ObjectSource && r.Kind == catalog.OutsideTable)):
		return s.relationDefinition(r), nil
	}
	for _, schema := range schemas {
		if job := s.jobNamed([]string{schema}, name.Name); job != nil && wants(ast.ObjectJob) {
			return redactSQL(job.SQL), nil
		}
		if i := s.objects().indexByID[s.objects().byName[qualified{schema, name.Name}]]; i != nil && wants(ast.ObjectIndex) {
			return i.definition(qualified{i.of.Schema, i.of.Name}.String()), nil
		}
	}
	if functions, _ := s.Names.Functions(name); len(functions) > 0 && wants(ast.ObjectFunction) {
		return join(functions, ";\n", func(f *catalog.Function) string { return strings.TrimSpace(functionDefinition(f)) }), nil
	}
	kind := strings.ToLower(string(show.Kind))
	switch show.Kind {
	case ast.ObjectJob, ast.ObjectIndex, ast.ObjectFunction:
		return "", sqlerr.New(sqlerr.UndefinedObject, "%s %q does not exist", kind, name).At(name.Position())
	case ast.ObjectSchema, ast.ObjectSecret, ast.ObjectSavepoint:
		return "", sqlerr.Unsupported("SHOW CREATE %s", show.Kind).At(show.Position())
	}
	if r == nil {
		return "", missing
	}
	return "", sqlerr.New(sqlerr.WrongObjectType, "%q is not a %s", name, kind).
		WithHint("Use SHOW CREATE %s.", KindOf(r)).At(name.Position())
}
