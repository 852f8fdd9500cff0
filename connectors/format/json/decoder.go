package json

import (
	"bytes"
	"unicode/utf8"

	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/swar"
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
	// record is always followed by a carriage return or newline, at which every scan stops.
	record format.Span
	// plainUntil is the first byte of the record that may be a backslash or control character.
	plainUntil int
	fault      format.Fault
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
	d.text = d.src
	src, backslash := d.src, -1
	for start, n := 0, 0; start < len(block.Data); n++ {
		special := swar.SkipPrintable(src, start)
		newline := special
		if block.Layout == nil {
			newline = block.Ends[n]
		} else if src[special] != '\n' {
			newline += bytes.IndexByte(src[special:], '\n')
		}
		if backslash < start {
			if backslash = start + bytes.IndexByte(src[start:], '\\'); backslash < start {
				backslash = len(src)
			}
		}
		d.record, d.plainUntil = format.Span{Start: start, End: newline}, min(special, backslash)
		if newline > start && src[newline-1] == '\r' {
			d.record.End--
		}
		first := out.Len()
		if special < d.record.End && !utf8.Valid(src[special:d.record.End]) {
			out.Reject(first, format.Fault{Record: d.record, Err: format.CheckText(src[start:d.record.End])})
		} else if d.readRecord(start) == failed {
			out.Reject(first, d.fault)
		}
		start = newline + 1
	}
	d.row.share(d.text)
	d.out, d.src, d.text = nil, nil, nil
}

func (d *decoder) readRecord(p int) int {
	if p = d.skipSpace(p); p == d.record.End {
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
		if p = d.skipSpace(p); p != d.record.End {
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
	d.fault = format.Fault{Record: d.record, Err: err}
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
	record := d.src[d.record.Start:d.record.End]
	if err := format.CheckText(record); err != nil {
		return d.fail(err)
	}
	if p >= d.record.End {
		return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON: expected %s, but the record ends", expected).
			WithHint("Each record must be whole on one line. `jq -c` rewrites a file in that way."))
	}
	found, _ := utf8.DecodeRune(d.src[p:])
	return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON at character %d: expected %s, found %q",
		utf8.RuneCount(record[:p-d.record.Start])+1, expected, found))
}
