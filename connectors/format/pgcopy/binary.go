package pgcopy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"streamsql/changelog"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
)

// The binary format is a signature, 32 bits of flags, the 32-bit length of an
// extension and that extension; then rows; then a trailer. A row is a 16-bit count
// of fields, each a 32-bit length, which is -1 for NULL, and that many bytes.
const (
	binarySignature = "PGCOPY\n\xff\r\n\x00"
	// BinaryTrailer follows the last row.
	BinaryTrailer = "\xff\xff"
)

// BinaryEncoder writes the data of COPY TO in the binary format.
type BinaryEncoder struct{ encoders []pgtype.EncodeFunc }

// NewBinaryEncoder returns an encoder of rows with the given columns.
func NewBinaryEncoder(columns []changelog.Column, zone *time.Location) *BinaryEncoder {
	e := &BinaryEncoder{}
	for _, c := range columns {
		e.encoders = append(e.encoders, pgtype.Encoder(c.Type, zone))
	}
	return e
}

// AppendHeader appends what precedes the first row.
func (e *BinaryEncoder) AppendHeader(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(append(dst, binarySignature...), 0)
}

// AppendRow appends row i of cols.
func (e *BinaryEncoder) AppendRow(dst []byte, cols []*changelog.Vector, i int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.encoders)))
	for c, encode := range e.encoders {
		dst = pgtype.AppendField(dst, encode, cols[c], i)
	}
	return dst
}

// BinaryReader decodes the data of COPY FROM in the binary format.
type BinaryReader struct {
	in           *bufio.Reader
	columns      []changelog.Column
	decoders     []pgtype.DecodeFunc
	begun, ended bool
	row          int
	// large holds a field that does not fit the buffer of in.
	large bytes.Buffer
}

// NewBinaryReader returns a reader of rows with the given columns.
func NewBinaryReader(in io.Reader, columns []changelog.Column, zone *time.Location) *BinaryReader {
	r := &BinaryReader{in: bufio.NewReaderSize(in, readSize), columns: columns}
	for _, c := range columns {
		r.decoders = append(r.decoders, pgtype.Decoder(c.Type, zone))
	}
	return r
}

// Read adds rows of weight 1 to b until it is full or the data ends. It returns
// io.EOF when there was no row to add. It cannot go on after any other error.
func (r *BinaryReader) Read(b *changelog.Batch) error {
	if !r.begun {
		if err := r.header(); err != nil {
			return err
		}
		r.begun = true
	}
	before := b.Len()
	for !r.ended && (b.Len() == before || !b.Full()) {
		if err := r.readRow(b); err != nil {
			b.Truncate(b.Len())
			return err
		}
	}
	if b.Len() == before {
		return io.EOF
	}
	return nil
}

func (r *BinaryReader) malformed(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...).WithDetail("COPY, row %d.", r.row)
}

// take returns the next n bytes, valid until the next read.
func (r *BinaryReader) take(n int) (data []byte, err error) {
	switch {
	case n < 0:
		return nil, r.malformed("invalid field size")
	case n > maxLineBytes:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a field in row %d of COPY is longer than %d MB", r.row, maxLineBytes>>20)
	case n <= readSize:
		data, err = r.in.Peek(n)
		_, _ = r.in.Discard(len(data)) // They are in the buffer.
	default:
		r.large.Reset()
		_, err = io.CopyN(&r.large, r.in, int64(n))
		data = r.large.Bytes()
	}
	if errors.Is(err, io.EOF) {
		return nil, r.malformed("unexpected EOF in COPY data")
	}
	return data, err
}

func (r *BinaryReader) header() error {
	data, err := r.take(len(binarySignature) + 8)
	if err != nil {
		return err
	}
	rest, ok := bytes.CutPrefix(data, []byte(binarySignature))
	if !ok {
		return r.malformed("COPY file signature not recognized")
	}
	if binary.BigEndian.Uint16(rest) != 0 {
		return r.malformed("unrecognized critical flags in COPY file header")
	}
	_, err = r.take(int(int32(binary.BigEndian.Uint32(rest[4:]))))
	return err
}

// atEnd reports whether there is no more data.
func (r *BinaryReader) atEnd() (bool, error) {
	_, err := r.in.Peek(1)
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

func (r *BinaryReader) readRow(b *changelog.Batch) (err error) {
	if r.ended, err = r.atEnd(); r.ended || err != nil { // As in PostgreSQL, the trailer may be missing.
		return err
	}
	r.row++
	data, err := r.take(2)
	if err != nil {
		return err
	}
	if string(data) == BinaryTrailer {
		if r.ended, err = r.atEnd(); r.ended || err != nil {
			return err
		}
		return r.malformed("received copy data after EOF marker")
	}
	if fields := int(binary.BigEndian.Uint16(data)); fields != len(r.columns) {
		return r.malformed("row field count is %d, expected %d", fields, len(r.columns))
	}
	for c, decode := range r.decoders {
		if data, err = r.take(4); err != nil {
			return err
		}
		size := int(int32(binary.BigEndian.Uint32(data)))
		if size == -1 {
			b.Cols[c].AppendNull()
			continue
		}
		if data, err = r.take(size); err != nil {
			return err
		}
		if err := decode(b.Cols[c], data); err != nil {
			return err.WithDetail("COPY, row %d, column %s.", r.row, r.columns[c].Name)
		}
	}
	b.EndRow(1)
	return nil
}
