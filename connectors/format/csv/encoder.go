package csv

import (
	"strings"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

type encoder struct {
	*codec
	columns        []output
	keepsEmptyRows bool
	// cell and part hold a value's text until it is quoted.
	cell, part []byte
}

// output writes the cells of a column, or the parts of a nested one.
type output struct {
	// verbatim says that the values are their own text, and safe that their text never needs quotes.
	verbatim, safe bool
	formatter      *scalar.Formatter
	parts          []output
	// vector holds one part once it is unpacked.
	vector *changelog.Vector
}

func (c *codec) NewEncoder() format.Encoder {
	e := &encoder{codec: c, keepsEmptyRows: c.keepsEmptyRows()}
	// These are all the characters of integers and timestamps.
	const alphabet = "0123456789-+:. TZBCinfty"
	safe := !strings.ContainsAny(alphabet, string([]byte{c.cells.delimiter, c.cells.quote, c.cells.escape})) &&
		(c.cells.null == "" || strings.Trim(c.cells.null, alphabet) != "")
	for _, column := range c.schema.Columns {
		t := column.Type
		o := output{verbatim: t.IsPlainText(), safe: safe && (t.Kind.IsInteger() || t.Kind.IsTimestamp())}
		if !scalar.IsNested(t.Kind) {
			o.formatter = scalar.NewFormatter(t, c.values)
		}
		for _, f := range t.Fields {
			o.parts = append(o.parts, output{formatter: scalar.NewFormatter(f.Type, c.values), vector: changelog.NewVector(f.Type)})
		}
		e.columns = append(e.columns, o)
	}
	return e
}

// Begin writes the column names on each line that a reader passes over, and as a header if
// the options ask for one or if the first rows could be taken for anything but data.
func (e *encoder) Begin(dst []byte, run format.Run) []byte {
	start := len(dst)
	for range e.skip {
		dst = append(dst, strings.NewReplacer("\n", " ").Replace(string(e.appendHeader(nil)))+"\n"...)
	}
	if mode := header.Get(e.schema.Options); mode != "true" {
		run.To = min(run.To, run.From+maxTitleRows+1)
		sample, _ := e.Encode(append([]byte(nil), dst[start:]...), run) // a fault shows when the rows are written
		if _, records, err := e.codec.Begin(sample, true); mode == "false" || err == nil && records == len(dst)-start {
			return dst
		}
	}
	return append(e.appendHeader(dst), '\n')
}

func (e *encoder) appendHeader(dst []byte) []byte {
	for _, column := range e.schema.Columns {
		dst, _ = e.cells.appendCell(dst, []byte(column.Label()))
		dst = append(dst, e.cells.delimiter)
	}
	return dst[:len(dst)-1]
}

func (e *encoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	s := &e.cells
	for i := run.From; i < run.To; i++ {
		start := len(dst)
		for c := range e.columns {
			o, v, ok := &e.columns[c], run.Cols[c], true
			switch {
			case v.IsNull(i):
				dst = append(dst, s.null...)
			case o.safe:
				dst = o.formatter.Append(dst, v, i)
			case o.verbatim:
				dst, ok = s.appendCell(dst, v.Bytes(i))
			case o.formatter != nil:
				e.cell = o.formatter.Append(e.cell[:0], v, i)
				dst, ok = s.appendCell(dst, e.cell)
			default:
				dst, ok = s.appendCell(dst, e.spellNested(o, v.Bytes(i)))
			}
			if !ok {
				return dst[:start], e.needsQuotes(c)
			}
			dst = append(dst, s.delimiter)
		}
		switch size := len(dst) - start; {
		case size > format.MaxRecordBytes:
			return dst[:start], format.TooLong()
		case size == len(e.columns) && s.null != "":
			return dst[:start], e.needsQuotes(0)
		case size == len(e.columns) && !e.keepsEmptyRows:
			dst = append(dst[:start], nullRow+string(dst[start:])...)
		}
		if dst[len(dst)-1] = '\n'; e.schema.Messages {
			dst = dst[:len(dst)-1]
		}
	}
	return dst, nil
}

func (e *encoder) needsQuotes(column int) error {
	return sqlerr.New(sqlerr.DataException, "a value of column %q would not read back without quotes", e.schema.Columns[column].Name).
		WithHint("Remove '%s', or set '%s' and '%s'.", disableQuote.Key(), escape.Key(), nullLiteral.Key())
}

// spellNested returns the text of an array or row, which is a record of its own.
func (e *encoder) spellNested(o *output, stored []byte) []byte {
	s, text := &e.parts, e.cell[:0]
	for i := 0; len(stored) > 0; i++ {
		if i > 0 {
			text = append(text, s.delimiter)
		}
		part := &o.parts[i%len(o.parts)]
		part.vector.Reset()
		switch stored = part.vector.ReadValue(stored); {
		case !part.vector.IsNull(0):
			e.part = part.formatter.Append(e.part[:0], part.vector, 0)
			text, _ = s.appendCell(text, e.part)
		case s.null == "" && i == 0 && len(stored) == 0:
			text = append(text, nullRow...)
		default:
			text = append(text, s.null...)
		}
	}
	e.cell = text
	return text
}

// appendCell appends text such that it reads back as it is, and reports whether the syntax can do that.
func (s *syntax) appendCell(dst, text []byte) ([]byte, bool) {
	if !s.needsQuotes(text) {
		return append(dst, text...), true
	}
	if s.quote == none {
		return s.appendEscaped(dst, text)
	}
	dst = append(dst, s.quote)
	for p := 0; p < len(text); {
		mark := s.nextMark(text, p)
		if dst = append(dst, text[p:mark]...); mark < len(text) {
			dst = append(dst, text[mark], text[mark])
		}
		p = mark + 1
	}
	return append(dst, s.quote), true
}

func (s *syntax) needsQuotes(text []byte) bool {
	if len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' ' || s.startsOddly(text) || string(text) == s.null || string(text) == nullRow {
		return true
	}
	return swar.HasAny(text, swar.Repeat(s.delimiter), swar.Repeat(s.quote)) || s.escape != none && s.nextMark(text, 0) < len(text)
}

// startsOddly reports whether text, which is not empty, begins like a comment or with a byte order mark.
func (s *syntax) startsOddly(text []byte) bool {
	const mark = "\ufeff"
	return text[0] == '#' && s.comments || len(text) >= len(mark) && string(text[:len(mark)]) == mark
}

// appendEscaped is appendCell for a syntax without quotes.
func (s *syntax) appendEscaped(dst, text []byte) ([]byte, bool) {
	start, isNull := len(dst), string(text) == s.null || s.null == "" && string(text) == nullRow
	for i, c := range text {
		atEdge := i == 0 || i == len(text)-1
		if c == s.delimiter || c == s.escape || c == '\n' || c == '\r' || atEdge && s.isPadding(c) || i == 0 && s.startsOddly(text) {
			if s.escape == none {
				return dst, false
			}
			dst = append(dst, s.escape)
			if n := strings.IndexByte(escapedBytes, c); n >= 0 {
				c = escapeLetters[n]
			}
		}
		dst = append(dst, c)
	}
	return dst, !isNull || len(dst)-start > len(text)
}
