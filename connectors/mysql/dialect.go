// Package mysql is the [Dialect] of MySQL and MariaDB, and the connector [CDC], which
// follows their tables in the binary log.
package mysql

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// Dialect is MySQL and MariaDB.
type Dialect struct{}

func (Dialect) Schemes() []string { return []string{"mysql", "mariadb"} }
func (Dialect) Port() int         { return 3306 }

func (Dialect) Connect(ctx context.Context, a sqldb.Address) (sqldb.Conn, error) {
	c, err := connect(ctx, a)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (Dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// AppendLiteral leaves numbers bare, since a quoted one may be compared as a float.
func (Dialect) AppendLiteral(dst []byte, kind changelog.Kind, text []byte) []byte {
	switch {
	case (kind.IsInteger() || kind == changelog.Numeric || kind == changelog.Bool) && sqldb.IsNumber(text):
		return append(dst, text...)
	case kind == changelog.Bytea:
		return append(hex.AppendEncode(append(dst, "X'"...), text), '\'')
	}
	dst = append(dst, '\'')
	for _, c := range text {
		if dst = append(dst, c); c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '\'')
}

func (Dialect) Formatter(t changelog.Type) pgtext.FormatFunc {
	switch t.Kind {
	case changelog.Bool:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, '0'+byte(v.Words[i])) }
	case changelog.Bytea:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	case changelog.TimestampTZ:
		t.Kind = changelog.Timestamp
	}
	return pgtext.Formatter(t, time.UTC)
}

// isZeroDate reports whether a date, which may have a time, has a year, month or day of 0.
func isZeroDate(text []byte) bool {
	return len(text) >= len("0000-00-00") && (string(text[:4]) == "0000" || string(text[5:7]) == "00" || string(text[8:10]) == "00")
}

func (Dialect) Parser(from sqldb.Column, t changelog.Type) pgtext.ParseFunc {
	parse := pgtext.Parser(t, time.UTC)
	switch {
	case t.Kind == changelog.Bytea:
		return func(v *changelog.Vector, text []byte) *sqlerr.Error {
			v.AppendBytes(text)
			return nil
		}
	case t.Kind == changelog.Bool && from.Type.Kind.IsInteger():
		return func(v *changelog.Vector, text []byte) *sqlerr.Error {
			v.AppendBool(string(text) != "0")
			return nil
		}
	case from.Lossy && !t.Kind.IsText():
		return func(v *changelog.Vector, text []byte) *sqlerr.Error {
			if !isZeroDate(text) {
				return parse(v, text)
			}
			v.AppendNull()
			return nil
		}
	}
	return parse
}

// The days since 1970 of 0001-01-01 and 10000-01-01.
const firstDay, endDay = -719162, 2932897

func (Dialect) Holds(c sqldb.Column, v *changelog.Vector, i int) bool {
	const day = 24 * int64(time.Hour/time.Microsecond)
	switch kind := v.Type.Kind; {
	case kind == changelog.Numeric:
		return v.Decimal(i).IsFinite()
	case kind.IsFloat():
		return math.Abs(v.Floats()[i]) <= math.MaxFloat64
	case kind == changelog.Date:
		return v.Words[i] >= firstDay && v.Words[i] < endDay
	case kind.IsTimestamp():
		return v.Words[i] >= firstDay*day && v.Words[i] < endDay*day
	case !kind.IsText() || c.Charset == "utf8mb4":
		return true
	}
	return !bytes.ContainsFunc(v.Bytes(i), func(r rune) bool {
		_, latin := charmap.Windows1252.EncodeRune(r)
		return c.Charset == "ascii" && r >= utf8.RuneSelf || c.Charset == "latin1" && !latin && r > 0xFF || strings.HasPrefix(c.Charset, "utf8") && r > 0xFFFF
	})
}

func (Dialect) AsText(expression string) string {
	return "CAST(CONVERT(" + expression + " USING utf8mb4) AS BINARY)"
}

func (Dialect) OnConflict(key, others []string) string {
	// The key is set too: a collation may have found it under another spelling.
	var assignments []string
	for _, name := range slices.Concat(key, others) {
		assignments = append(assignments, name+" = VALUES("+name+")")
	}
	return "ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ", ")
}

// Each query takes the condition that names the table.
const (
	tableQuery = `SELECT table_schema, table_name, table_type = 'BASE TABLE', coalesce(e.transactions, 'YES') = 'YES', table_collation
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine WHERE %s`
	columnQuery = `SELECT column_name, column_type, character_set_name, extra LIKE '%%VIRTUAL%%' FROM information_schema.columns
		WHERE %s ORDER BY ordinal_position`
	keyQuery = `SELECT index_name, column_name FROM information_schema.statistics WHERE non_unique = 0 AND %s ORDER BY index_name, seq_in_index`
)

func (d Dialect) Shape(ctx context.Context, conn sqldb.Conn, a sqldb.Address) (*sqldb.Shape, error) {
	named := "table_schema = " + sqldb.Literal(d, cmp.Or(a.Schema, a.Database)) + " AND table_name = " + sqldb.Literal(d, a.Table)
	table, columns, keys, err := sqldb.Catalog(ctx, conn, named, tableQuery, columnQuery, keyQuery)
	if err != nil || table == nil {
		return nil, err
	}
	shape := &sqldb.Shape{Schema: table[0], Name: table[1], Plain: table[2] == "1", Transactional: table[3] == "1", Charset: charsetOf(table[4])}
	for _, row := range columns {
		column, _ := columnOf(row[0], row[1], row[2])
		column.Unlogged = row[3] == "1"
		shape.Columns = append(shape.Columns, column)
	}
	for i, row := range keys {
		if i == 0 || row[0] != keys[i-1][0] {
			shape.UniqueKeys = append(shape.UniqueKeys, nil)
		}
		key := &shape.UniqueKeys[len(shape.UniqueKeys)-1]
		if *key = append(*key, place(shape.Columns, row[1])); row[0] == "PRIMARY" {
			shape.PrimaryKey = *key
		}
	}
	return shape, nil
}

// place returns the position of a column, or -1.
func place(columns []sqldb.Column, name string) int {
	return slices.IndexFunc(columns, func(c sqldb.Column) bool { return strings.EqualFold(c.Name, name) })
}

func charsetOf(collation string) string {
	charset, _, _ := strings.Cut(strings.ToLower(collation), "_")
	return charset
}
