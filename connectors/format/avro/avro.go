// Package avro has the formats avro and avro-confluent.
//
// The schema that data was written with is bound to the table's columns by name,
// and values then go straight between bytes and vectors. That schema comes from a
// file's header, from a registry, from an option, or else from the table itself.
package avro

import (
	"cmp"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// The formats.
var (
	Plain     format.Format = plainFormat{}
	Confluent format.Format = confluentFormat{}
)

// common are the options that both formats have.
type common struct {
	schema               *option.Option[string]
	legacy, ignoreErrors *option.Option[bool]
}

func newCommon(name, schemaDoc string) common {
	return common{
		schema: option.String(name+".schema", schemaDoc),
		legacy: option.Bool(name+".timestamp_mapping.legacy",
			"In a derived schema, `timestamp` is Avro's `timestamp-*`, and not `local-timestamp-*`.").Default("true"),
		ignoreErrors: format.IgnoreParseErrors(name),
	}
}

var (
	plainOptions = newCommon("avro", "The schema, in JSON, of messages and of files that are written. Unset, it is derived from the columns.")
	fileCodec    = option.Enum("avro.codec", "How the blocks of a file are compressed.", "null", "deflate", "snappy", "zstandard").Default("snappy")
)

// table is what the codecs of both formats know.
type table struct {
	format.Schema
	// own is the schema that is written, and text its JSON.
	own  *schema
	text string
	// unwritable says why it cannot be, and unshowable why it cannot be given to others.
	unwritable, unshowable error
	skips                  bool
}

func (o common) table(s format.Schema) (*table, error) {
	t := &table{Schema: s, text: o.schema.Get(s.Options), skips: o.ignoreErrors.Get(s.Options)}
	var err error
	if !o.schema.IsSet(s.Options) {
		d := deriver{legacy: o.legacy.Get(s.Options)}
		if t.text, err = d.schemaOf(s); err != nil {
			return nil, err
		}
		t.unshowable = d.nameError()
	}
	if t.own, err = parseSchema(t.text); err != nil {
		return nil, o.schema.Invalid("%v", err)
	}
	b, row := t.bind(t.own), changelog.RowOf(s.Columns...)
	t.unwritable = b.verify(row, true).AsError()
	return t, b.verify(row, false).AsError()
}

func (t *table) bind(s *schema) *binding { return bindRoot(s, t.Columns, t.Zone) }

func (t *table) Traits() format.Traits {
	return format.Traits{SkipsBadRecords: t.skips, Writes: []changelog.Mode{changelog.Append}, Extension: "avro"}
}

func (t *table) Begin(head []byte, whole bool) (format.Layout, int, *sqlerr.Error) {
	return readHeader(head, whole)
}

type plainFormat struct{}

func (plainFormat) Options() option.Set {
	return option.Set{
		plainOptions.schema, plainOptions.legacy, fileCodec, plainOptions.ignoreErrors,
		option.Enum("avro.encoding", "Avro's JSON encoding is not supported.", "binary").Default("binary"),
	}
}

func (plainFormat) Codec(s format.Schema) (format.Codec, error) {
	t, err := plainOptions.table(s)
	return plainCodec{t}, err
}

type plainCodec struct{ *table }

func (c plainCodec) NewDecoder() format.Decoder {
	if c.Messages {
		return messageDecoder{c.bind(c.own)}
	}
	return &fileDecoder{table: c.table}
}

func (c plainCodec) NewEncoder() format.Encoder {
	if c.Messages {
		return &messageEncoder{root: c.bind(c.own), err: c.unwritable}
	}
	return newFileEncoder(c.table, cmp.Or(c.unwritable, c.unshowable))
}

type messageDecoder struct{ root *binding }

func (d messageDecoder) Decode(block format.Block, out *format.Rows) {
	for span := range block.Messages() {
		readMessage(d.root, block.Data[span.Start:span.End], span, out)
	}
}

// messageEncoder writes each record after a prefix, unless it has an error to give.
type messageEncoder struct {
	root   *binding
	prefix []byte
	err    error
}

func (e *messageEncoder) Begin(dst []byte, _ format.Run) []byte { return dst }

func (e *messageEncoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	err := e.err
	for i := run.From; i < run.To && err == nil; i++ {
		dst, err = appendRecord(append(dst, e.prefix...), e.root, run.Cols, i)
	}
	return dst, err
}
