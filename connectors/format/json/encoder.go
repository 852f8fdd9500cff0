package json

import (
	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

type encoder struct {
	*codec
	columns   []*output
	omitNulls bool
	scratch   []byte
	err       error
}

// output writes the values of a column, or of a part of a nested type.
type output struct {
	name string
	// key is the quoted name and a colon.
	key       []byte
	class     class
	formatter *scalar.Formatter
	// parts write a nested value, which is unpacked into vectors.
	parts   []*output
	vectors []*changelog.Vector
}

func (c *codec) NewEncoder() format.Encoder {
	return &encoder{codec: c, columns: newOutputs(c.schema.Columns, c.values), omitNulls: c.omitNulls.Get(c.schema.Options)}
}

func newOutputs(columns []changelog.Column, dialect *scalar.Dialect) (outputs []*output) {
	for _, c := range columns {
		o := &output{name: c.Name, key: append(appendString(nil, []byte(c.Label())), ':'), class: classOf(c.Type)}
		if scalar.IsNested(c.Type.Kind) {
			o.parts, o.vectors = newOutputs(c.Type.Fields, dialect), changelog.NewBatch(changelog.TypesOf(c.Type.Fields)).Cols
		} else {
			o.formatter = scalar.NewFormatter(c.Type, dialect)
		}
		outputs = append(outputs, o)
	}
	return outputs
}

func (e *encoder) Begin(dst []byte, _ format.Run) []byte { return dst }

func (e *encoder) Encode(dst []byte, run format.Run) ([]byte, error) {
	e.err = nil
	for i := run.From; i < run.To && e.err == nil; i++ {
		start := len(dst)
		switch wrap := e.envelope; {
		case wrap == nil:
			dst = e.appendObject(dst, e.columns, run.Cols, i, e.omitNulls)
		case run.Ops == nil || run.Ops[i].Adds():
			dst = e.appendObject(append(dst, wrap.insert[0]...), e.columns, run.Cols, i, e.omitNulls)
			dst = append(dst, wrap.insert[1]...)
		case run.Ops[i] == changelog.UpdateBefore && i+1 < run.To:
			// The old row keeps its NULLs, since a key that it lacks may mean "unchanged".
			dst = e.appendObject(append(dst, wrap.update[0]...), e.columns, run.Cols, i, false)
			i++
			dst = e.appendObject(append(dst, wrap.update[1]...), e.columns, run.Cols, i, e.omitNulls)
			dst = append(dst, wrap.update[2]...)
		default:
			dst = e.appendObject(append(dst, wrap.remove[0]...), e.columns, run.Cols, i, e.omitNulls)
			dst = append(dst, wrap.remove[1]...)
		}
		if len(dst)-start >= format.MaxRecordBytes {
			e.err = format.TooLong()
		}
		if !e.schema.Messages {
			dst = append(dst, '\n')
		}
	}
	return dst, e.err
}

func (e *encoder) appendObject(dst []byte, fields []*output, vectors []*changelog.Vector, i int, omitNulls bool) []byte {
	dst = append(dst, '{')
	for c, f := range fields {
		if !omitNulls || !vectors[c].IsNull(i) {
			dst = append(e.appendValue(append(dst, f.key...), f, vectors[c], i), ',')
		}
	}
	return closeList(dst, '}')
}

// closeList ends an array or object, each of whose items is followed by a comma.
func closeList(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

func (e *encoder) appendValue(dst []byte, o *output, v *changelog.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "null"...)
	}
	switch o.class {
	case classInteger:
		return scalar.AppendInteger(dst, v.Words[i])
	case classText:
		return appendString(dst, v.Bytes(i))
	case classTimestamp:
		return append(o.formatter.Append(append(dst, '"'), v, i), '"')
	case classJSON:
		// In JSON, a line break can only be space between tokens.
		for _, c := range v.Bytes(i) {
			if c == '\n' || c == '\r' {
				c = ' '
			}
			dst = append(dst, c)
		}
		return dst
	case classArray, classRow, classMap:
		return e.appendNested(dst, o, v.Bytes(i))
	}
	e.scratch = o.formatter.Append(e.scratch[:0], v, i)
	// NaN and the infinities, which end in a letter, are strings.
	if kind := v.Type.Kind; kind == changelog.Bool || kind.IsNumber() && e.scratch[len(e.scratch)-1] <= '9' {
		return append(dst, e.scratch...)
	}
	return appendString(dst, e.scratch)
}

func (e *encoder) appendNested(dst []byte, o *output, stored []byte) []byte {
	for _, v := range o.vectors {
		v.Reset()
	}
	for len(stored) > 0 {
		stored = changelog.ReadRow(o.vectors, stored)
	}
	switch o.class {
	case classRow:
		return e.appendObject(dst, o.parts, o.vectors, 0, e.omitNulls)
	case classArray:
		dst = append(dst, '[')
		for i := range o.vectors[0].Len() {
			dst = append(e.appendValue(dst, o.parts[0], o.vectors[0], i), ',')
		}
		return closeList(dst, ']')
	}
	dst = append(dst, '{')
	for i := range o.vectors[0].Len() {
		if !o.vectors[0].IsNull(i) {
			e.scratch = o.parts[0].formatter.Append(e.scratch[:0], o.vectors[0], i)
		} else if !e.spellNullKey(o) {
			continue
		}
		dst = append(appendString(dst, e.scratch), ':')
		dst = append(e.appendValue(dst, o.parts[1], o.vectors[1], i), ',')
	}
	return closeList(dst, '}')
}

// spellNullKey puts what stands for a NULL key in scratch, if the entry is to be written.
func (e *encoder) spellNullKey(o *output) bool {
	mode := e.nullKeyMode.Get(e.schema.Options)
	if mode == "FAIL" {
		e.err = sqlerr.New(sqlerr.NullValueNotAllowed, "map %q has a NULL key, which JSON cannot carry", o.name).
			WithHint("Set '%s' to 'DROP' or 'LITERAL'.", e.nullKeyMode.Key())
	}
	e.scratch = append(e.scratch[:0], e.nullKeyLiteral.Get(e.schema.Options)...)
	return mode == "LITERAL"
}

// appendString is [jsonb.AppendString], faster for the usual text that needs no escapes.
func appendString(dst, text []byte) []byte {
	if swar.HasAny(text, swar.Repeat('"'), swar.Repeat('\\')) {
		return jsonb.AppendString(dst, text)
	}
	return append(append(append(dst, '"'), text...), '"')
}
