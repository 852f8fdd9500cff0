// Package json has the formats whose records are JSON: json itself, and the
// change envelopes debezium-json, canal-json and maxwell-json.
//
// The decoder is led by the table's schema, and fills vectors directly. It
// expects each key to follow the one that it followed in the last record, and
// confirms that with two word comparisons. Text without escapes is never copied.
package json

import (
	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// maxDepth is how deeply the arrays and objects of a skipped or verbatim value may nest.
const maxDepth = 1000

// The formats.
var (
	Plain    format.Format = newDialect("json", nil, failOnMissing, option.NoEffect("json.decode.json-parser.enabled"))
	Debezium format.Format = newDialect("debezium-json", &debezium, schemaInclude)
	Canal    format.Format = newDialect("canal-json", &canal, databaseInclude, tableInclude)
	Maxwell  format.Format = newDialect("maxwell-json", &maxwell)
)

var (
	failOnMissing = option.Bool("json.fail-on-missing-field", "Make a missing key an error, and not NULL.").Default("false")
	schemaInclude = option.Bool("debezium-json.schema-include",
		"Records are wrapped as `{\"schema\": …, \"payload\": …}`. Both forms are always read; only the bare one is written.").Default("false")
	databaseInclude = option.Pattern("canal-json.database.include", "Read only the changes whose whole `database` matches.")
	tableInclude    = option.Pattern("canal-json.table.include", "Read only the changes whose whole `table` matches.")
)

// dialect is one of the formats.
type dialect struct {
	// envelope is nil if a record is just a row.
	envelope *envelope
	options  option.Set

	scalars                     *scalar.Options
	omitNulls                   *option.Option[bool]
	nullKeyMode, nullKeyLiteral *option.Option[string]
}

func newDialect(name string, e *envelope, own ...option.Declaration) *dialect {
	d := &dialect{
		envelope: e, scalars: scalar.NewOptions(name),
		omitNulls:      option.Bool(name+".encode.ignore-null-fields", "Write no key for a NULL.").Default("false"),
		nullKeyMode:    option.Enum(name+".map-null-key.mode", "What to write for a map's NULL key.", "FAIL", "DROP", "LITERAL").Default("FAIL"),
		nullKeyLiteral: option.String(name+".map-null-key.literal", "The key that `LITERAL` writes.").Default("null"),
	}
	d.options = append(d.scalars.Set(), d.omitNulls, d.nullKeyMode, d.nullKeyLiteral, option.NoEffect(name+".encode.decimal-as-plain-number"))
	d.options = append(d.options, own...)
	return d
}

func (d *dialect) Options() option.Set { return d.options }

func (d *dialect) Codec(s format.Schema) (format.Codec, error) {
	for _, column := range s.Columns {
		if hasNestedKey(column.Type) {
			return nil, sqlerr.Unsupported("type %s of column %q in JSON", column.Type, column.Name).
				WithHint("A map's keys are written as text, so they cannot be arrays, rows or maps.")
		}
	}
	c := &codec{dialect: d, schema: s, values: d.scalars.Dialect(s)}
	c.values.EpochDays = d.envelope == &debezium
	return c, nil
}

func hasNestedKey(t changelog.Type) bool {
	for i, f := range t.Fields {
		if hasNestedKey(f.Type) || t.Kind == changelog.Map && i == 0 && scalar.IsNested(f.Type.Kind) {
			return true
		}
	}
	return false
}

type codec struct {
	format.Lines
	*dialect
	schema format.Schema
	values *scalar.Dialect
}

func (c *codec) Traits() format.Traits {
	traits := format.Traits{
		Updating: c.envelope != nil, SkipsBadRecords: c.scalars.IgnoreParseErrors.Get(c.schema.Options), Extension: "json",
	}
	switch {
	case c.envelope == nil:
		traits.Writes = []changelog.Mode{changelog.Append}
	case !schemaInclude.Get(c.schema.Options):
		traits.Writes = []changelog.Mode{changelog.Retract, changelog.Append}
	}
	return traits
}
