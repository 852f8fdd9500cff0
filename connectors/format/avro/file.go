package avro

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

const (
	fileMagic = "Obj\x01"
	syncSize  = 16
	// blockBytes is the size at which a block that is being written ends.
	blockBytes = 256 << 10
)

// container is the layout of an object container file: blocks, each of which is
// a count, a size, that many bytes of records and the file's sync marker.
type container struct {
	schema *schema
	codec  string
	sync   []byte
}

func readHeader(head []byte, whole bool) (format.Layout, int, *sqlerr.Error) {
	if len(head) == 0 && whole {
		return &container{}, 0, nil
	}
	in, metadata := newInput(head), map[string]string{"avro.codec": "null"}
	if magic := in.Take(uint64(len(fileMagic))); !in.Overrun && string(magic) != fileMagic {
		return nil, 0, malformed("the file is not an object container").Err
	}
	for n := in.count(); n > 0; n = in.count() {
		for range n {
			key := string(in.bytes())
			metadata[key] = string(in.bytes())
		}
	}
	c := &container{codec: metadata["avro.codec"], sync: bytes.Clone(in.Take(syncSize))}
	var err error
	switch {
	case in.Overrun && whole:
		return nil, 0, malformed("the file ends within its header").Err
	case in.Overrun:
		return nil, 0, nil
	case compressions[c.codec].pack == nil:
		return nil, 0, sqlerr.Unsupported("the Avro codec %q", c.codec).WithHint("The codecs are null, deflate, snappy and zstandard.")
	}
	if c.schema, err = parseSchema(metadata["avro.schema"]); err != nil {
		return nil, 0, malformed("%w", err).Err
	}
	return c, len(head) - len(in.Data), nil
}

// Whole returns the length of the complete blocks. After a damaged one it is everything, so that decoding reports it.
func (c *container) Whole(data []byte) int {
	for in := newInput(data); ; {
		end := len(data) - len(in.Data)
		count, size := in.Varint(), in.Varint()
		if count < 0 || size < 0 {
			return len(data)
		}
		in.Take(uint64(size))
		if in.Take(syncSize); in.Overrun {
			return end
		}
	}
}

type fileDecoder struct {
	*table
	// root is bound for the layout.
	layout   *container
	root     *binding
	unpacked []byte
}

func (d *fileDecoder) Decode(block format.Block, out *format.Rows) {
	if c := block.Layout.(*container); c != d.layout && len(block.Data) > 0 {
		d.layout, d.root = c, d.bind(c.schema)
	}
	for in := newInput(block.Data); len(in.Data) > 0; {
		span := format.Span{Start: len(block.Data) - len(in.Data)}
		count, packed := in.Varint(), in.bytes()
		if !bytes.Equal(in.Take(syncSize), d.layout.sync) {
			span.End = len(block.Data)
			out.Reject(out.Len(), malformed("a block is cut short, or lacks the file's sync marker").At(span))
			return
		}
		span.End = len(block.Data) - len(in.Data)
		first, faults := out.Len(), len(out.Faults)
		if fault := d.readBlock(packed, count, span.Start, out); fault != nil {
			out.Faults = out.Faults[:faults]
			out.Reject(first, fault.At(span))
		}
	}
}

// readBlock adds the rows of the block at a place. It returns a fault if they cannot be told apart.
func (d *fileDecoder) readBlock(packed []byte, count int64, at int, out *format.Rows) *typed.Fault {
	data, err := compressions[d.layout.codec].unpack(d.unpacked[:0], packed)
	switch d.unpacked = data; {
	case err != nil:
		return malformed("a block cannot be unpacked: %w", err)
	case d.root.misfit != nil:
		return d.root.misfit
	case count < 0 || count > int64(len(data)):
		return cutShort
	}
	in, span := newInput(data), format.Span{Start: at, End: at}
	for range count {
		start := in
		fault := in.readFields(d.root, out.Cols)
		if fault == nil {
			out.EndRow(1, span)
			continue
		}
		if in = start; in.skip(d.root.schema, 0) != nil {
			return fault
		}
		out.Reject(out.Len(), fault.At(span))
	}
	if len(in.Data) > 0 {
		return malformed("%d bytes follow the records of a block", len(in.Data))
	}
	return nil
}

type fileEncoder struct {
	container
	text            string
	root            *binding
	err             error
	records, packed []byte
}

func newFileEncoder(t *table, err error) *fileEncoder {
	// A file is continued by another encoder after a restart, so its marker cannot be random.
	sum := sha256.Sum256([]byte(t.text))
	return &fileEncoder{container: container{codec: fileCodec.Get(t.Options), sync: sum[:syncSize]}, text: t.text, root: t.bind(t.own), err: err}
}

func (e *fileEncoder) Begin(dst []byte, _ format.Run) []byte {
	dst = binary.AppendVarint(append(dst, fileMagic...), 2)
	for _, text := range []string{"avro.schema", e.text, "avro.codec", e.codec} {
		dst = appendBytes(dst, []byte(text))
	}
	return append(append(dst, 0), e.sync...)
}

func (e *fileEncoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	err := e.err
	for i := run.From; i < run.To && err == nil; {
		first := i
		for e.records = e.records[:0]; i < run.To && err == nil && len(e.records) < blockBytes; i++ {
			e.records, err = appendRecord(e.records, e.root, run.Cols, i)
		}
		if err == nil {
			e.packed = compressions[e.codec].pack(e.packed[:0], e.records)
			dst = append(appendBytes(binary.AppendVarint(dst, int64(i-first)), e.packed), e.sync...)
		}
	}
	return dst, err
}
