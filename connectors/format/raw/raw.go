// Package raw is the raw format: a record is the one column's value, as it is.
package raw

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Format is the raw format.
var Format format.Format = rawFormat{}

var (
	charset = option.New("raw.charset", "text", "The encoding of text, by its IANA name.", func(name string) (encoding.Encoding, error) {
		e, err := ianaindex.IANA.Encoding(name)
		if err != nil || e == nil {
			return nil, errors.New("expected the name of a character set, such as 'UTF-8' or 'ISO-8859-1'")
		}
		return e, nil
	}).Default("UTF-8")
	endianness = option.Enum("raw.endianness", "The byte order of a number.", "big-endian", "little-endian").Default("big-endian")
)

// widths has the size of the kinds that are binary numbers.
var widths = map[changelog.Kind]int{
	changelog.Bool: 1, changelog.Int2: 2, changelog.Int4: 4, changelog.Int8: 8, changelog.Float4: 4, changelog.Float8: 8,
}

type rawFormat struct{}

func (rawFormat) Options() option.Set { return option.Set{charset, endianness} }

func (rawFormat) Codec(s format.Schema) (format.Codec, error) {
	if len(s.Columns) != 1 {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "the raw format carries one column, and the table has %d", len(s.Columns))
	}
	t := s.Columns[0].Type
	c := &codec{column: s.Columns[0], messages: s.Messages, width: widths[t.Kind], bigEndian: endianness.Get(s.Options) == "big-endian"}
	switch e := charset.Get(s.Options); {
	case t.Kind == changelog.Bytea || c.width > 0:
	case t.Kind.IsText() || t.Kind == changelog.JSON || t.Kind == changelog.JSONB:
		if newline, _ := e.NewEncoder().String("\n"); newline != "\n" && !s.Messages {
			return nil, charset.Invalid("lines of text in it do not end in the byte 0x0a")
		}
		if c.isText = true; e != unicode.UTF8 {
			c.charset = e
		}
	default:
		return nil, sqlerr.Unsupported("type %s in the raw format", t).WithHint("It carries text, json, bytea, boolean, an integer or a float.")
	}
	return c, nil
}

type codec struct {
	column    changelog.Column
	messages  bool
	width     int
	bigEndian bool
	isText    bool
	// charset is nil for UTF-8.
	charset encoding.Encoding
}

func (c *codec) Traits() format.Traits {
	return format.Traits{Writes: []changelog.Mode{changelog.Append}, Extension: "txt"}
}

func (c *codec) Begin(head []byte, whole bool) (format.Layout, int, *sqlerr.Error) {
	if !c.isText {
		return format.Lines{}, 0, nil
	}
	return format.Lines{}.Begin(head, whole)
}

func (c *codec) NewDecoder() format.Decoder {
	return &decoder{codec: c, parse: pgtext.Parser(c.column.Type, time.UTC)}
}

type decoder struct {
	*codec
	parse func(*changelog.Vector, []byte) *sqlerr.Error
}

func (d *decoder) Decode(block format.Block, out *format.Rows) {
	for start, n := 0, 0; start < len(block.Data); n++ {
		var value []byte
		if block.Layout == nil {
			value = block.Data[start:block.Ends[n]]
		} else {
			value, _, _ = bytes.Cut(block.Data[start:], []byte{'\n'})
		}
		next := start + len(value) + 1
		if d.isText && !d.messages {
			value = bytes.TrimSuffix(value, []byte{'\r'})
		}
		record := format.Span{Start: start, End: start + len(value)}
		if err := d.read(out.Cols[0], value); err != nil {
			out.Reject(out.Len(), format.Fault{Record: record, Column: d.column.Label(), Err: err})
		} else {
			out.EndRow(1, record)
		}
		start = next
	}
}

func (d *decoder) read(v *changelog.Vector, value []byte) *sqlerr.Error {
	switch {
	case v == nil:
	case d.isText:
		if d.charset != nil {
			var err error
			if value, err = d.charset.NewDecoder().Bytes(value); err != nil {
				return sqlerr.New(sqlerr.CharacterNotInRepertoire, "invalid text for %q: %w", charset.Key(), err)
			}
		}
		if err := format.CheckText(value); err != nil {
			return err.WithHint("Set '%s', or declare the column as bytea.", charset.Key())
		}
		return d.parse(v, value)
	case d.width == 0:
		v.AppendBytes(value)
	case len(value) != d.width:
		return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "expected %d bytes, found %d", d.width, len(value))
	default:
		d.readNumber(v, value)
	}
	return nil
}

func (d *decoder) readNumber(v *changelog.Vector, value []byte) {
	var word [8]byte
	if copy(word[:], value); d.bigEndian {
		slices.Reverse(word[:d.width])
	}
	switch bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*d.width; v.Type.Kind {
	case changelog.Bool:
		v.AppendBool(bits != 0)
	case changelog.Float4:
		v.AppendFloat(float64(math.Float32frombits(uint32(bits))))
	default:
		v.AppendInt(int64(bits) << unused >> unused)
	}
}

func (c *codec) NewEncoder() format.Encoder { return encoder{c} }

type encoder struct{ *codec }

func (encoder) Begin(dst []byte, _ format.Run) []byte { return dst }

func (e encoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	v := run.Cols[0]
	for i := run.From; i < run.To; i++ {
		start := len(dst)
		switch {
		case v.IsNull(i):
			return dst, sqlerr.New(sqlerr.NullValueNotAllowed, "column %q is NULL, which the raw format cannot carry", e.column.Name)
		case e.width > 0:
			bits := uint64(v.Words[i])
			if v.Type.Kind == changelog.Float4 {
				bits = uint64(math.Float32bits(float32(v.Floats()[i])))
			}
			if dst = binary.LittleEndian.AppendUint64(dst, bits)[:start+e.width]; e.bigEndian {
				slices.Reverse(dst[start:])
			}
		case e.charset != nil:
			text, err := e.charset.NewEncoder().Bytes(v.Bytes(i))
			if err != nil {
				return dst, sqlerr.New(sqlerr.UntranslatableCharacter, "a value of column %q has no spelling in %q", e.column.Name, charset.Key())
			}
			dst = append(dst, text...)
		default:
			dst = append(dst, v.Bytes(i)...)
		}
		switch value := dst[start:]; {
		case len(value) >= format.MaxRecordBytes:
			return dst, format.TooLong()
		case e.messages:
		case bytes.IndexByte(value, '\n') >= 0 || e.isText && bytes.HasSuffix(value, []byte{'\r'}):
			return dst, sqlerr.New(sqlerr.DataException, "a value of column %q has a line break, which ends a raw record", e.column.Name).
				WithHint("Use 'format' = 'csv' or 'json'.")
		default:
			dst = append(dst, '\n')
		}
	}
	return dst, nil
}
