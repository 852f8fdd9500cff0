package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// The schemas with a meaning of their own in a name.
const (
	builtinSchema   = "pg_catalog"
	standardSchema  = "information_schema"
	temporarySchema = "pg_temp"
)

// Context is what binding depends on besides the statement. Binding does not change it.
type Context struct {
	Catalog *catalog.Catalog
	// Database is the one name that may come first in a three-part name.
	Database string
	// TempSchema is the session's temporary schema, or empty. It is searched first,
	// and pg_temp names it. Then come pg_catalog, unless SearchPath places it, and SearchPath.
	TempSchema string
	SearchPath []string
	// System returns a relation that is not in Catalog, or nil. One of kind View must
	// have a Query that reads no other such view. It may be nil.
	System func(schema, name string) *catalog.Relation
	// Permit fails unless the user has privileges on a relation or function that the statement names.
	// If it is nil, all is permitted.
	Permit func(object catalog.ID, needed catalog.Privileges) error
	// Env computes the constants that a query's shape depends on, such as a window's size.
	Env expr.Env
	// Params are the types of $1, $2, …. Those that are Unknown are inferred, and are
	// text if nothing says otherwise. A higher number is an error.
	Params []changelog.Type
	// ForSink says that a view gives an outside table its columns. Formats have arrays of arrays, and none of several dimensions.
	ForSink bool
}

// Summary is what binding finds out about any statement.
type Summary struct {
	// Params has the type of each of [Context.Params].
	Params []changelog.Type
	// DependsOn lists the relations and functions that the statement names, with the
	// columns that it names. A view is listed, and not what that view reads.
	DependsOn []catalog.Dependency
}

// Query is a bound query.
type Query struct {
	Summary
	// Tree has every view expanded, and is ready for the planner.
	Tree *logical.Query

	scans []scanned
}

// Columns returns the names, spellings and types of the result.
func (q *Query) Columns() []changelog.Column { return plain(q.Tree.Columns) }

func plain(columns []logical.Column) []changelog.Column {
	list := make([]changelog.Column, len(columns))
	for i, c := range columns {
		list[i] = c.Column
	}
	return list
}

// Schemas returns the schemas in which a name is sought, in order.
func (c *Context) Schemas(name ast.Name) ([]string, error) {
	switch {
	case name.Database != "" && name.Database != c.Database:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cross-database references are not implemented: %q", name).
			At(name.Position())
	case name.Schema == temporarySchema:
		return []string{c.TempSchema}, nil
	case name.Schema != "":
		return []string{name.Schema}, nil
	}
	schemas := make([]string, 0, len(c.SearchPath)+2)
	if c.TempSchema != "" {
		schemas = append(schemas, c.TempSchema)
	}
	if !slices.Contains(c.SearchPath, builtinSchema) {
		schemas = append(schemas, builtinSchema)
	}
	return append(schemas, c.SearchPath...), nil
}

// Relation returns the relation that a name means. If there is none, the error is UndefinedTable.
func (c *Context) Relation(name ast.Name) (*catalog.Relation, error) {
	schemas, err := c.Schemas(name)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		r := c.Catalog.Relation(schema, name.Name)
		if r == nil && c.System != nil {
			r = c.System(schema, name.Name)
		}
		if r != nil {
			return r, nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name).At(name.Position())
}

// Functions returns the SQL functions that a name may mean, those of the schema
// that is searched first before the others.
func (c *Context) Functions(name ast.Name) ([]*catalog.Function, error) {
	schemas, err := c.Schemas(name)
	var found []*catalog.Function
	for _, f := range c.Catalog.Functions {
		if f.Name == name.Name && slices.Contains(schemas, f.Schema) {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b *catalog.Function) int {
		if a.Schema != b.Schema {
			return slices.Index(schemas, a.Schema) - slices.Index(schemas, b.Schema)
		}
		return int(a.ID) - int(b.ID)
	})
	return found, err
}

// HintNotices returns a notice for each of a statement's /*+ … */ hints, none of which has an effect.
func HintNotices(statement ast.Statement) []string {
	var notices []string
	for _, hint := range statement.Origin().Hints {
		notices = append(notices, "hint /*+ "+hint+" */ has no effect")
	}
	return notices
}
