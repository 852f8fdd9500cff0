// Package sqldb is what the connectors of SQL databases share: addresses, scans,
// lookups, sinks and the copying of tables. A [Dialect] supplies the rest.
//
// Values travel as text, in sessions whose zone is UTC. Every name in a statement
// goes through [Dialect.Quote], and every value through [Dialect.AppendLiteral].
package sqldb

import (
	"context"
	"fmt"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
)

// Dialect is one kind of database.
type Dialect interface {
	// Schemes are those of its URLs, and Port is its usual one.
	Schemes() []string
	Port() int
	// Connect returns errors of class 08 for what may pass, and so does the connection.
	Connect(ctx context.Context, a Address) (Conn, error)
	// Shape describes a table or view, or returns nil if there is none.
	Shape(ctx context.Context, conn Conn, a Address) (*Shape, error)

	// Quote spells a name.
	Quote(name string) string
	// AppendLiteral appends a value, which is given as the database or Formatter spells it.
	AppendLiteral(dst []byte, kind changelog.Kind, text []byte) []byte
	// Formatter and Parser convert values of a declared type to and from the database's text.
	Formatter(t changelog.Type) pgtext.FormatFunc
	Parser(from Column, t changelog.Type) pgtext.ParseFunc
	// Holds reports whether a column can be compared with value i of v. If not, no row has that value.
	Holds(c Column, v *changelog.Vector, i int) bool
	// AsText is an expression whose value is the text of another's, and is compared by its bytes.
	AsText(expression string) string
	// OnConflict is the clause that makes an insert set the other columns of a row whose key
	// is there. The names are quoted.
	OnConflict(key, others []string) string
}

// Conn is a connection, for one goroutine at a time. If a call fails, it is good only for Close.
type Conn interface {
	// Query lends each row's values to row. A NULL is nil.
	Query(ctx context.Context, sql string, row func(values [][]byte) error) error
	// Exec returns the number of rows that a statement has changed.
	Exec(ctx context.Context, sql string) (int64, error)
	Close() error
}

// Copier is implemented by a Conn that has a quicker way to add rows than INSERT.
type Copier interface {
	// Copy adds rows to a table, which is given as in an INSERT, with its columns.
	Copy(ctx context.Context, target string, rows []*changelog.Batch) error
}

// Shape is a table or view as its database describes it.
type Shape struct {
	Schema, Name string
	Columns      []Column
	// Charset is the default of its columns.
	Charset string
	// PrimaryKey and each of UniqueKeys are positions in Columns. The latter include the former.
	PrimaryKey []int
	UniqueKeys [][]int
	// Plain says that it is a table and not a view, and Transactional that writes to it can be rolled back.
	Plain, Transactional bool
}

// Column is a column of a [Shape].
type Column struct {
	Name string
	// Native is the database's name for its type, and Type is the nearest one here.
	Native string
	Type   changelog.Type
	// Charset is that of its text, where the database has several.
	Charset string
	// Select is the expression that reads it exactly, if its name does not.
	Select string
	// Foreign says that the database compares values otherwise than they compare as Type.
	Foreign bool
	// Lossy says that some values are read as NULL.
	Lossy bool
	// Unlogged says that the database's stream of changes leaves it out.
	Unlogged bool
}

// Strings returns all rows of a query, with an empty string for NULL.
func Strings(ctx context.Context, conn Conn, sql string) (rows [][]string, err error) {
	err = conn.Query(ctx, sql, func(values [][]byte) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Catalog returns the rows of the queries for a table, its columns and its keys, into each of which an argument is formatted.
// Table is nil if there is none.
func Catalog(ctx context.Context, conn Conn, argument, tableQuery, columnQuery, keyQuery string) (table []string, columns, keys [][]string, err error) {
	tables, err := Strings(ctx, conn, fmt.Sprintf(tableQuery, argument))
	if err != nil || len(tables) == 0 {
		return nil, nil, nil, err
	}
	if columns, err = Strings(ctx, conn, fmt.Sprintf(columnQuery, argument)); err == nil {
		keys, err = Strings(ctx, conn, fmt.Sprintf(keyQuery, argument))
	}
	return tables[0], columns, keys, err
}

// ExecAll runs some statements, until one fails.
func ExecAll(ctx context.Context, conn Conn, statements ...string) error {
	for _, sql := range statements {
		if _, err := conn.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// Literal spells a text.
func Literal(d Dialect, text string) string {
	return string(d.AppendLiteral(nil, changelog.Text, []byte(text)))
}

// Qualified spells the name of a table with its schema.
func Qualified(d Dialect, schema, name string) string { return d.Quote(schema) + "." + d.Quote(name) }

// NotNull returns text, which may be nil, as a value that is not NULL.
func NotNull(text []byte) []byte {
	if text == nil {
		return []byte{}
	}
	return text
}

// IsNumber reports whether text is digits, with perhaps a minus sign and a point, and so needs no quotes.
func IsNumber(text []byte) bool {
	digits, points := 0, 0
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			digits++
		case c == '.':
			points++
		case c != '-' || i > 0:
			return false
		}
	}
	return digits > 0 && points <= 1
}
