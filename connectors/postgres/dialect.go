// Package postgres is the [Dialect] of PostgreSQL, and the connector [CDC], which
// follows its tables by logical replication.
package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/sqldb"
	"streamsql/internal/pgtype"
)

// Dialect is PostgreSQL.
type Dialect struct{}

func (Dialect) Schemes() []string { return []string{"postgresql", "postgres"} }
func (Dialect) Port() int         { return 5432 }

func (Dialect) Connect(ctx context.Context, a sqldb.Address) (sqldb.Conn, error) {
	c, err := connect(ctx, a, false)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (Dialect) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// AppendLiteral leaves integers bare, so that one beyond the range of its column matches nothing.
func (Dialect) AppendLiteral(dst []byte, kind changelog.Kind, text []byte) []byte {
	if (kind.IsInteger() || kind == changelog.Numeric) && sqldb.IsNumber(text) {
		return append(dst, text...)
	}
	start := len(dst)
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\\' && dst[start] != 'E' {
			dst = slices.Insert(dst, start, 'E')
		}
		if dst = append(dst, c); c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '\'')
}

func (Dialect) Formatter(t changelog.Type) pgtext.FormatFunc { return pgtext.Formatter(t, time.UTC) }

func (Dialect) Parser(_ sqldb.Column, t changelog.Type) pgtext.ParseFunc {
	return pgtext.Parser(t, time.UTC)
}

func (Dialect) Holds(_ sqldb.Column, v *changelog.Vector, i int) bool {
	return v.Type.Kind != changelog.Numeric || v.Decimal(i).IsFinite()
}

// AsText uses the type's output function, as a query's result does, where a cast might not.
func (Dialect) AsText(expression string) string {
	return `pg_catalog.concat(` + expression + `) COLLATE "C"`
}

func (Dialect) OnConflict(key, others []string) string {
	clause := "ON CONFLICT (" + strings.Join(key, ", ") + ") DO "
	if len(others) == 0 {
		return clause + "NOTHING"
	}
	assignments := make([]string, len(others))
	for i, name := range others {
		assignments[i] = name + " = EXCLUDED." + name
	}
	return clause + "UPDATE SET " + strings.Join(assignments, ", ")
}

// regclass is an expression for the OID of a table, or NULL.
func regclass(quoted string) string {
	return "pg_catalog.to_regclass(" + sqldb.Literal(Dialect{}, quoted) + ")"
}

const (
	tableQuery = `SELECT n.nspname, c.relname, c.relkind IN ('r', 'p') FROM pg_catalog.pg_class c
		JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.oid = %s`
	// columnQuery gives a domain's base type.
	columnQuery = `SELECT a.attnum, a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod),
			CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END, greatest(a.atttypmod, t.typtypmod), a.attgenerated <> ''
		FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
		WHERE a.attrelid = %s AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`
	keyQuery = `SELECT indisprimary, indnkeyatts, indkey FROM pg_catalog.pg_index
		WHERE indrelid = %s AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL`
)

func (d Dialect) Shape(ctx context.Context, conn sqldb.Conn, a sqldb.Address) (*sqldb.Shape, error) {
	oid := regclass(d.Quote(a.Table))
	if a.Schema != "" {
		oid = regclass(sqldb.Qualified(d, a.Schema, a.Table))
	}
	table, columns, keys, err := sqldb.Catalog(ctx, conn, oid, tableQuery, columnQuery, keyQuery)
	if err != nil || table == nil {
		return nil, err
	}
	shape, places := &sqldb.Shape{Schema: table[0], Name: table[1], Plain: table[2] == "t", Transactional: true}, map[string]int{}
	for i, row := range columns {
		column := sqldb.Column{Name: row[1], Native: row[2], Unlogged: row[5] == "t"}
		column.Type, column.Foreign = typeOf(row[3], row[4])
		places[row[0]], shape.Columns = i, append(shape.Columns, column)
	}
	for _, row := range keys {
		var key []int
		width, _ := strconv.Atoi(row[1]) // It is a smallint.
		for _, number := range strings.Fields(row[2])[:width] {
			key = append(key, places[number])
		}
		if shape.UniqueKeys = append(shape.UniqueKeys, key); row[0] == "t" {
			shape.PrimaryKey = key
		}
	}
	return shape, nil
}

// typeOf returns the type that has an OID and a modifier. A range, or one that does not exist here, is foreign, and is read as text.
func typeOf(oid, modifier string) (t changelog.Type, foreign bool) {
	number, _ := strconv.ParseUint(oid, 10, 32) // Both are numbers.
	declared, _ := strconv.ParseInt(modifier, 10, 32)
	t, known := pgtype.Lookup(uint32(number))
	inner := t
	if known && t.Kind == changelog.Array {
		inner = t.Elem()
	}
	if !known || inner.Kind.IsRange() || t.Alias != changelog.NoAlias || inner.Alias != changelog.NoAlias || pgtype.OID(t) != uint32(number) {
		return changelog.Text.Type(), true
	}
	return pgtype.WithModifier(t, int32(declared)), false
}
