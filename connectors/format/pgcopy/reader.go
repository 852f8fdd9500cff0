package pgcopy

import (
	"errors"
	"io"
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// maxLineBytes is the size of the largest row that is read.
const maxLineBytes = 256 << 20

const readSize = 64 << 10

// Reader decodes the data of COPY FROM.
type Reader struct {
	in      io.Reader
	options Options
	columns []inputColumn

	// buf[start:] is read and not yet decoded.
	buf     []byte
	start   int
	drained bool
	ended   bool
	line    int
	// newline ends a line, and stray is the other line ending, which a row may not hold.
	newline, stray byte
	// opener begins a quoted part of a field in CSV, and an escape in text.
	opener byte

	fields []field
	// decoded holds the fields that had quotes or escapes.
	decoded []byte
}

type inputColumn struct {
	name                    string
	parse                   func(*changelog.Vector, []byte) *sqlerr.Error
	forceNotNull, forceNull bool
}

// NewReader returns a reader of rows with the given columns: the statement's
// column list, or else all of the table's.
func NewReader(in io.Reader, columns []changelog.Column, options Options) *Reader {
	r := &Reader{in: in, options: options.withDefaults(), newline: '\n', stray: '\r', opener: '\\'}
	if options.CSV {
		r.opener = options.Quote
	}
	for i, c := range columns {
		r.columns = append(r.columns, inputColumn{
			name: c.Name, parse: pgtext.Parser(c.Type, r.options.Zone),
			forceNotNull: slices.Contains(options.ForceNotNull, i), forceNull: slices.Contains(options.ForceNull, i),
		})
	}
	return r
}

// Read adds rows of weight 1 to b until it is full or the data ends. It returns
// io.EOF when there was no row to add. After an error in a row, b holds the rows
// before it, and the next call goes on with the row after it.
func (r *Reader) Read(b *changelog.Batch) error {
	before := b.Len()
	for b.Len() == before || !b.Full() {
		line, err := r.nextLine()
		if errors.Is(err, io.EOF) && b.Len() > before {
			return nil
		}
		if err != nil {
			return err
		}
		if r.line == 1 && r.options.Header != NoHeader {
			err = r.header(line)
		} else {
			err = r.row(line, b)
		}
		if err != nil {
			b.Truncate(b.Len())
			return err
		}
	}
	return nil
}

func (r *Reader) malformed(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...).WithDetail("COPY, line %d.", r.line)
}

// nextLine returns the next row without its line ending, valid until the next call.
func (r *Reader) nextLine() ([]byte, error) {
	var scan lineScan
	for !r.ended {
		rest := r.buf[r.start:]
		line, found := scan.find(rest, r)
		switch {
		case found:
			r.start += scan.at + 1
		case len(rest) > maxLineBytes:
			r.ended = true
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "line %d of COPY is longer than %d MB", r.line+1, maxLineBytes>>20)
		case !r.drained:
			if err := r.fill(); err != nil {
				return nil, err
			}
			continue
		case len(rest) == 0:
			return nil, io.EOF
		default:
			line, r.start = rest, len(r.buf)
		}
		r.line++
		if string(line) != endMarker || r.options.CSV && len(r.columns) == 1 {
			return line, nil
		}
		// PostgreSQL 18 takes the marker as data in CSV, but older clients still send it last.
		for r.options.CSV && r.start == len(r.buf) && !r.drained {
			if err := r.fill(); err != nil {
				return nil, err
			}
		}
		if r.ended = !r.options.CSV || r.start == len(r.buf); !r.ended {
			return []byte(endMarker), nil
		}
	}
	return nil, io.EOF
}

func (r *Reader) fill() error {
	if r.start > 0 {
		r.buf, r.start = r.buf[:copy(r.buf, r.buf[r.start:])], 0
	}
	r.buf = slices.Grow(r.buf, readSize)
	n, err := r.in.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
	if r.drained = errors.Is(err, io.EOF); r.drained {
		return nil
	}
	return err
}

func (r *Reader) header(line []byte) error {
	if r.options.Header != MatchHeader {
		return nil
	}
	if err := r.split(line); err != nil {
		return err
	}
	if len(r.fields) != len(r.columns) {
		return r.malformed("wrong number of fields in header line: got %d, expected %d", len(r.fields), len(r.columns))
	}
	for i, c := range r.columns {
		if got := string(r.fields[i].text); got != c.name {
			return r.malformed("column name mismatch in header line field %d: got %q, expected %q", i+1, got, c.name)
		}
	}
	return nil
}

func (r *Reader) row(line []byte, b *changelog.Batch) error {
	if err := r.split(line); err != nil {
		return err
	}
	if len(r.fields) > len(r.columns) && len(line) > 0 {
		return r.malformed("extra data after last expected column")
	}
	for i := range r.columns {
		c := &r.columns[i]
		if i == len(r.fields) {
			return r.malformed("missing data for column %q", c.name)
		}
		f := &r.fields[i]
		if f.null && !c.forceNotNull || !f.null && c.forceNull && string(f.text) == r.options.Null {
			b.Cols[i].AppendNull()
		} else if err := c.parse(b.Cols[i], f.text); err != nil {
			return err.WithDetail("COPY, line %d, column %s.", r.line, c.name)
		}
	}
	b.EndRow(1)
	return nil
}

func (r *Reader) checkEncoding(text []byte) error {
	if err := pgtext.CheckText(text); err != nil {
		return err.WithDetail("COPY, line %d.", r.line)
	}
	return nil
}
