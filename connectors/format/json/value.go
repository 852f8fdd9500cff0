package json

import (
	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/internal/sqlerr"
)

// class is how values of a type are read and written.
type class uint8

const (
	classScalar class = iota
	classInteger
	classText // spans of the block
	classTimestamp
	classJSON
	classArray
	classRow
	classMap
)

func classOf(t changelog.Type) class {
	switch k := t.Kind; {
	case k.IsInteger():
		return classInteger
	case t.IsPlainText():
		return classText
	case k.IsTimestamp():
		return classTimestamp
	case k == changelog.JSON || k == changelog.JSONB:
		return classJSON
	case k == changelog.Array:
		return classArray
	case k == changelog.Row:
		return classRow
	case k == changelog.Map:
		return classMap
	}
	return classScalar
}

// field is where the values of a column, or of a part of a nested type, go.
type field struct {
	class class
	// exact says that the latest value came from an exact key.
	exact bool
	// takesString says that a string needs no conversion, and maxInt is the greatest
	// whole number that needs none, or -1. Any value will do for a field that is skipped.
	takesString bool
	maxInt      int64
	vector      *changelog.Vector
	parser      *scalar.Parser
	// hook, for a member of an envelope, reads the value instead.
	hook func(p int) int
	name string
	// parts collect a nested value, in vectors of their own, until it is whole.
	parts   *object
	vectors []*changelog.Vector
	order   []int32
}

func newField(c changelog.Column, dialect *scalar.Dialect) *field {
	f := &field{name: c.Label(), class: classOf(c.Type)}
	if !scalar.IsNested(c.Type.Kind) {
		f.parser = scalar.NewParser(c.Type, dialect)
		return f
	}
	f.parts = newObject(c.Type.Fields, dialect)
	f.vectors = changelog.NewBatch(changelog.TypesOf(c.Type.Fields)).Cols
	f.parts.bind(f.vectors)
	return f
}

// readValue adds the value at p to f's vector, or nothing if it fails.
func (d *decoder) readValue(f *field, p int) int {
	c := d.src[p]
	switch {
	case c == 'n' && d.isNull(p):
		f.vector.AppendNull()
		return p + 4
	case f.parts != nil:
		return d.readNested(f, p)
	case c == '"' && f.class != classJSON:
		from, to, end := d.readString(p)
		if end == failed {
			return failed
		}
		return d.convert(f, from, to, end)
	case f.class == classInteger:
		value, end := scalar.Integer(d.src, p)
		leadingZero := c == '0' && end > p+1 || c == '-' && d.src[p+1] == '0'
		if next := d.src[end]; end > p && !leadingZero && (endsValue(next) || next == ']') && max(value, -value) <= f.parser.MaxInt {
			f.vector.AppendInt(value)
			return end
		}
	}
	// Text takes any other value verbatim.
	if (c == '{' || c == '[') && f.class != classJSON && !f.vector.Type.Kind.IsText() {
		return d.mismatch(p, "a value of type "+f.vector.Type.String())
	}
	end := d.skipValue(p, 0)
	if end == failed {
		return failed
	}
	return d.convert(f, p, end, end)
}

// convert adds the value that d.text[from:to] spells, and returns end.
func (d *decoder) convert(f *field, from, to, end int) int {
	if f.class == classText {
		f.vector.AppendInt(changelog.SpanWord(from, to-from))
	} else if err := f.parser.Append(f.vector, d.text[from:to]); err != nil {
		return d.fail(err)
	}
	return end
}

// mismatch fails on a value of the wrong shape.
func (d *decoder) mismatch(p int, expected string) int {
	if d.skipValue(p, 0) == failed {
		return failed
	}
	found := "a number"
	switch d.src[p] {
	case '{':
		found = "an object"
	case '[':
		found = "an array"
	case '"':
		found = "a string"
	case 't', 'f':
		found = "a boolean"
	case 'n':
		found = "null"
	}
	return d.fail(sqlerr.New(sqlerr.InvalidTextRepresentation, "expected %s, found %s", expected, found))
}

func (d *decoder) readNested(f *field, p int) int {
	parts := f.parts.fields
	for _, part := range parts {
		part.vector.Reset()
	}
	switch {
	case f.class == classRow:
		p = d.readObject(f.parts, p, 0)
	case f.class == classArray && d.src[p] == '[':
		p = d.eachElement(p, func(p int) int { return d.readValue(parts[0], p) })
	case f.class == classArray:
		p = d.mismatch(p, "an array")
	default:
		p = d.readEntries(parts[0], parts[1], p)
	}
	if p == failed {
		return failed
	}
	f.parts.share(d.text)
	f.order = format.AppendNested(f.vector, f.vectors, f.order)
	return p
}

// readEntries adds the keys and values of the object at p to two fields.
func (d *decoder) readEntries(keys, values *field, p int) int {
	if d.src[p] != '{' {
		return d.mismatch(p, "an object")
	}
	p, more := d.enter(p, '}')
	for more {
		_, value := d.skipKey(p)
		if value == failed {
			return failed
		}
		if from, to, end := d.readString(p); end == failed || d.convert(keys, from, to, end) == failed {
			return failed
		}
		p, more = d.advance(d.readValue(values, value), '}')
	}
	return p
}
