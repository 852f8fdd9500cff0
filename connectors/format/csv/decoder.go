package csv

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/internal/sqlerr"
)

const digits = "0123456789"

type decoder struct {
	*codec
	columns        []input
	keepsEmptyRows bool
	// plain is the layout of messages.
	plain *layout
	// record splits records, and nested the cells that hold an array or row.
	record, nested splitter
}

// input reads the cells of a column, or the parts of a nested one.
type input struct {
	kind changelog.Kind
	// shared says that the values are spans of the block.
	shared bool
	parser *scalar.Parser
	parts  []input
	// vector holds one part until it is packed.
	vector *changelog.Vector
}

func (c *codec) NewDecoder() format.Decoder {
	d := &decoder{codec: c, keepsEmptyRows: c.keepsEmptyRows(), plain: c.plainLayout(c.cells), nested: splitter{syntax: c.parts}}
	for _, column := range c.schema.Columns {
		in := input{kind: column.Type.Kind, shared: column.Type.IsPlainText()}
		if !scalar.IsNested(in.kind) {
			in.parser = scalar.NewParser(column.Type, c.values)
		}
		for _, f := range column.Type.Fields {
			in.parts = append(in.parts, input{kind: f.Type.Kind, parser: scalar.NewParser(f.Type, c.values), vector: changelog.NewVector(f.Type)})
		}
		d.columns = append(d.columns, in)
	}
	return d
}

func (d *decoder) Decode(block format.Block, out *format.Rows) {
	l, ends := d.plain, block.Ends
	if fromFile, ok := block.Layout.(*layout); ok {
		l, ends = fromFile, []int{len(block.Data)}
	}
	s := &d.record
	s.syntax = l.syntax
	s.reset(block.Padded())
	isText, p := format.IsText(block.Data), 0
	for _, limit := range ends {
		for p < limit {
			record := format.Span{Start: p}
			record.End, p = s.split(p, limit)
			if !isText {
				if err := format.CheckText(s.src[record.Start:record.End]); err != nil {
					s.problem = err
				}
			}
			if column, err := d.readRecord(l, record, out); err != nil {
				raw := s.src[record.Start:record.End]
				if err.Hint == "" && d.skip == 0 && string(raw[:min(len(raw), maxRemembered)]) == l.first && !bytes.ContainsAny(raw, digits) {
					err = err.WithHint("If this line is a header with other names than the columns', set '%s' = 'true'.", ignoreFirstLine.Key())
				}
				out.Reject(out.Len(), format.Fault{Record: record, Column: column, Err: err})
			}
		}
		p = limit + 1
	}
	for i, v := range out.Cols {
		if v != nil && d.columns[i].shared {
			v.Share(s.text)
		}
	}
	s.reset(nil)
}

// readRecord adds the row that the latest cells make, unless they are all empty.
func (d *decoder) readRecord(l *layout, record format.Span, out *format.Rows) (column string, err *sqlerr.Error) {
	s := &d.record
	switch {
	case s.problem != nil:
		return "", s.problem
	case len(s.cells) == 0, s.cells[0].from == s.cells[0].to && s.filled(0) == 0 && (len(s.cells) == 1 || !d.keepsEmptyRows):
		return "", nil
	case !s.fits(l.width):
		return "", sqlerr.New(sqlerr.BadCopyFileFormat, "expected %d cells, found %d", l.width, len(s.cells)).
			WithHint("Cells are taken to be separated by %q: see '%s'. To pass over lines at the start of a file, set '%s'.",
				l.delimiter, delimiter.Key(), skipLines.Key())
	case s.isNullRow():
		s.cells[0].to = s.cells[0].from
	}
	for i, v := range out.Cols {
		if v == nil {
			continue
		}
		in, c := &d.columns[i], s.cells[l.positions[i]]
		switch size := c.to - c.from; {
		case size == len(s.null) && s.isNull(c):
			v.AppendNull()
			continue
		case in.shared:
			v.AppendInt(changelog.SpanWord(c.from, size))
			continue
		case size == 0 || c.to >= len(s.src):
			// The quick ways need padding after the cell, which unescaped text lacks.
		case in.kind.IsInteger():
			if n, end := scalar.Integer(s.src, c.from); end == c.to && max(n, -n) <= in.parser.MaxInt {
				v.AppendInt(n)
				continue
			}
		case in.kind.IsTimestamp():
			if micros, end := in.parser.Timestamp(s.src, c.from); end == c.to {
				v.AppendInt(micros)
				continue
			}
		}
		if err := d.readCell(in, v, s.contents(c)); err != nil {
			return d.schema.Columns[i].Label(), err
		}
	}
	out.EndRow(1, record)
	return "", nil
}

func (d *decoder) readCell(in *input, v *changelog.Vector, text []byte) *sqlerr.Error {
	canBeEmpty := in.kind.IsText() || in.kind == changelog.Bytea || in.kind == changelog.Array
	switch {
	case len(text) == 0 && !canBeEmpty:
		v.AppendNull()
		return nil
	case in.parser == nil:
		return d.readNested(in, v, text)
	}
	err := in.parser.Append(v, text)
	if err != nil && err.Hint == "" && in.kind.IsNumber() && bytes.ContainsAny(text, ", ") && bytes.ContainsAny(text, digits) {
		return err.WithHint("Digits must not be grouped. For a decimal comma, set '%s' = ','.", decimalMark.Key())
	}
	return err
}

func (d *decoder) readNested(in *input, v *changelog.Vector, text []byte) *sqlerr.Error {
	s := &d.nested
	if s.cells = s.cells[:0]; len(text) > 0 {
		s.reset(format.Block{Data: append(s.text[:0], text...)}.Padded())
		end, _ := s.split(0, len(text))
		switch {
		case s.problem != nil:
			return s.problem
		case end < len(text):
			return sqlerr.New(sqlerr.BadCopyFileFormat, "an element has a line break outside quotes")
		case in.kind == changelog.Row && len(s.cells) != len(in.parts):
			return sqlerr.New(sqlerr.BadCopyFileFormat, "expected %d fields separated by %q, found %d", len(in.parts), s.delimiter, len(s.cells))
		case len(s.cells) == 1 && s.isNullRow():
			s.cells[0].to = s.cells[0].from
		}
	}
	start := len(v.Data)
	for i, c := range s.cells {
		part := &in.parts[i%len(in.parts)]
		if part.vector.Reset(); s.isNull(c) {
			part.vector.AppendNull()
		} else if err := d.readCell(part, part.vector, s.contents(c)); err != nil {
			return err
		}
		v.Data = changelog.AppendValue(v.Data, part.vector, 0)
	}
	v.EndSpan(start)
	return nil
}
