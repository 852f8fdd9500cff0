// Package protobuf is the format of Protocol Buffers.
//
// A message type, from .proto text or a descriptor set, is bound to the table's columns
// by name, and values then go straight between bytes and vectors. In a stream, each
// message follows its length, as Java's writeDelimitedTo puts it.
package protobuf

import (
	"encoding/binary"

	"google.golang.org/protobuf/reflect/protoreflect"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Format is the protobuf format.
var Format format.Format = protobufFormat{}

var (
	messageName  = option.String("protobuf.message-class-name", "The message, by its name in the schema or that of its Java class. It may be left out if there is only one.")
	schemaText   = option.String("protobuf.schema", "The text of a `.proto` file.")
	schemaFile   = option.String("protobuf.schema-file", "In its place: a `.proto` file, whose imports start at its folder, or a descriptor set from `protoc --include_imports -o`.")
	readDefaults = option.Bool("protobuf.read-default-values", "Read a field that is absent as its default, and not as NULL.").Default("false")
	nullString   = option.String("protobuf.write-null-string-literal", "What is written for NULL text within an array or map.").Default("")
	ignoreErrors = format.IgnoreParseErrors("protobuf")
)

type protobufFormat struct{}

func (protobufFormat) Options() option.Set {
	return option.Set{schemaText, schemaFile, messageName, readDefaults, nullString, ignoreErrors}
}

func (protobufFormat) Codec(s format.Schema) (format.Codec, error) {
	descriptor, err := findMessage(s)
	if err != nil {
		return nil, err
	}
	c := &codec{Schema: s, descriptor: descriptor}
	_, fault := c.bindMessage(descriptor, s.Columns)
	return c, fault.AsError()
}

type codec struct {
	format.Schema
	descriptor protoreflect.MessageDescriptor
}

func (c *codec) root() *message {
	m, _ := c.bindMessage(c.descriptor, c.Columns) // It was tried when the codec was made.
	return m
}

func (c *codec) Traits() format.Traits {
	return format.Traits{SkipsBadRecords: ignoreErrors.Get(c.Options), Writes: []changelog.Mode{changelog.Append}, Extension: "pb"}
}

func (c *codec) Begin([]byte, bool) (format.Layout, int, *sqlerr.Error) { return delimited{}, 0, nil }

type delimited struct{}

// next returns the message at a place, unless it is not whole.
func (delimited) next(data []byte, at int) (_ format.Span, whole bool) {
	size, n := binary.Uvarint(data[at:])
	if n <= 0 || size > uint64(len(data)-at-n) {
		return format.Span{Start: at, End: len(data)}, false
	}
	return format.Span{Start: at + n, End: at + n + int(size)}, true
}

func (d delimited) Whole(data []byte) (end int) {
	for span, whole := d.next(data, 0); whole; span, whole = d.next(data, end) {
		end = span.End
	}
	return end
}

func (c *codec) NewDecoder() format.Decoder { return decoder{c.root()} }

type decoder struct{ root *message }

func (d decoder) Decode(block format.Block, out *format.Rows) {
	read := func(span format.Span) {
		if fault := d.root.read(block.Data[span.Start:span.End], out.Cols); fault != nil {
			out.Reject(out.Len(), fault.At(span))
		} else {
			out.EndRow(1, span)
		}
	}
	for span := range block.Messages() {
		read(span)
	}
	for at := 0; block.Layout != nil && at < len(block.Data); {
		span, whole := delimited{}.next(block.Data, at)
		if at = span.End; whole {
			read(span)
		} else {
			out.Reject(out.Len(), malformed("the file ends within a message, or its messages do not follow their lengths").At(span))
		}
	}
}

func (c *codec) NewEncoder() format.Encoder { return encoder{c.root(), !c.Messages} }

type encoder struct {
	root      *message
	delimited bool
}

func (encoder) Begin(dst []byte, _ format.Run) []byte { return dst }

func (e encoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	for i := run.From; i < run.To; i++ {
		start := len(dst)
		grown, fault := e.root.write(dst, run.Cols, i)
		switch dst = grown; {
		case fault != nil:
			return dst, fault.AsError()
		case len(dst)-start >= format.MaxRecordBytes:
			return dst, format.TooLong()
		case e.delimited:
			dst = insertLength(dst, start)
		}
	}
	return dst, nil
}
