package json

import (
	"bytes"
	"unicode/utf8"

	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// failed is the position that a step returns once it has set the decoder's fault.
const failed = -1

// decoder reads one record at a time. Its steps take the position in src of
// what they read, and return the position after it.
type decoder struct {
	codec         *codec
	row           *object
	failOnMissing bool
	// changes reads the record at a position, if records are envelopes.
	changes func(p int) int

	out *format.Rows
	// src is the padded block, and text is src followed by the strings that were unescaped.
	src, text []byte
	// record's End is found by reading it. A newline follows it, at which every scan stops.
	record format.Span
	// messageEnd is the end of a record that is a message, within which a newline is space; else it is 0.
	messageEnd int
	// backslash is a position up to which there is none, from what is being read on.
	backslash int
	fault     format.Fault
}

func (c *codec) NewDecoder() format.Decoder {
	d := &decoder{codec: c, row: newObject(c.schema.Columns, c.values), failOnMissing: failOnMissing.Get(c.schema.Options)}
	if c.envelope != nil {
		d.changes = c.envelope.reader(d)
	}
	return d
}

func (d *decoder) Decode(block format.Block, out *format.Rows) {
	d.row.bind(out.Cols)
	d.out, d.src = out, block.Padded()
	d.text, d.messageEnd, d.backslash = d.src, 0, -1
	for start, n := 0, 0; start < len(block.Data); n++ {
		if block.Layout == nil {
			d.messageEnd = block.Ends[n]
		}
		d.findBackslash(start)
		d.record.Start = start
		first := out.Len()
		newline := d.readRecord(start)
		if newline == failed {
			newline = d.findEnd()
			d.fault.Record = d.record
			out.Reject(first, d.fault)
		} else {
			d.endAt(newline)
			for i := first; i < len(out.Records); i++ {
				out.Records[i].End = d.record.End
			}
		}
		start = newline + 1
	}
	d.row.share(d.text)
	d.out, d.src, d.text = nil, nil, nil
}

func (d *decoder) findBackslash(from int) {
	if d.backslash < from {
		if d.backslash = from + bytes.IndexByte(d.src[from:], '\\'); d.backslash < from {
			d.backslash = len(d.src)
		}
	}
}

// findEnd ends a record that was not read to its end, and returns the newline after it.
func (d *decoder) findEnd() int {
	from := max(d.record.Start, d.messageEnd)
	newline := from + bytes.IndexByte(d.src[from:], '\n')
	d.endAt(newline)
	return newline
}

func (d *decoder) endAt(newline int) {
	if d.record.End = newline; newline > d.record.Start && d.src[newline-1] == '\r' {
		d.record.End--
	}
}

// readRecord returns the position of the newline after the record.
func (d *decoder) readRecord(p int) int {
	if p = d.skipSpace(p); d.src[p] == '\n' {
		return p
	}
	switch {
	case d.changes != nil:
		p = d.changes(p)
	case d.src[p] == '[':
		p = d.eachElement(p, func(p int) int { return d.readRow(p, 1) })
	default:
		p = d.readRow(p, 1)
	}
	if p != failed {
		if p = d.skipSpace(p); d.src[p] != '\n' {
			return d.malformed(p, "the end of the record")
		}
	}
	return p
}

// readRow adds the object at p to the output.
func (d *decoder) readRow(p int, weight int64) int {
	if p = d.readObject(d.row, p, d.out.Len()); p != failed {
		d.out.EndRow(weight, d.record)
	}
	return p
}

func (d *decoder) fail(err *sqlerr.Error) int {
	d.fault = format.Fault{Err: err}
	return failed
}

// failIn places the fault within the column or field of that name.
func (d *decoder) failIn(name string) int {
	if d.fault.Column != "" {
		name += "." + d.fault.Column
	}
	d.fault.Column = name
	return failed
}

func (d *decoder) malformed(p int, expected string) int {
	d.findEnd()
	if err := format.CheckText(d.src[d.record.Start:d.record.End]); err != nil {
		return d.fail(err)
	}
	if p >= d.record.End {
		return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON: expected %s, but the record ends", expected).
			WithHint("Each record must be whole on one line. `jq -c` rewrites a file in that way."))
	}
	if d.src[p-min(p, 1)] == '\r' && d.messageEnd == 0 {
		return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON: a carriage return stands alone").
			WithHint("Lines must end in LF or CRLF. Save the file with one of those."))
	}
	found, _ := utf8.DecodeRune(d.src[p:])
	return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON at character %d: expected %s, found %q",
		utf8.RuneCount(d.src[d.record.Start:p])+1, expected, found))
}
