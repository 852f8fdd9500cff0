package pgtext

import (
	"bytes"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/internal/guard"
)

// nestedFormatter writes an array as {1,2}, a row as (1,a) and a map as {a=1, b=2}.
type nestedFormatter struct {
	kind    changelog.Kind
	parts   []*changelog.Vector
	formats []FormatFunc
	scratch []byte
}

func newNestedFormatter(t changelog.Type, zone *time.Location) *nestedFormatter {
	f := &nestedFormatter{kind: t.Kind, parts: changelog.NewParts(t)}
	for _, field := range t.Fields {
		f.formats = append(f.formats, Formatter(field.Type, zone))
	}
	return f
}

func (f *nestedFormatter) format(dst []byte, v *changelog.Vector, i int) []byte {
	v.Unpack(i, f.parts)
	switch f.kind {
	case changelog.Row:
		return f.appendRow(dst)
	case changelog.Array:
		return appendArray(dst, changelog.ShapeOf(v.Bytes(i)), "{}", func(dst []byte, n int) []byte { return f.appendItem(dst, 0, n, arraySpecials) })
	}
	dst = append(dst, '{')
	for n := range f.parts[0].Len() {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		dst = f.appendItem(append(f.appendItem(dst, 0, n, mapSpecials), '='), 1, n, mapSpecials)
	}
	return append(dst, '}')
}

// appendArray appends the elements of an array, with brackets around each of its dimensions.
func appendArray(dst []byte, shape changelog.Shape, brackets string, appendElement func(dst []byte, n int) []byte) []byte {
	repeat := func(dst []byte, bracket byte, count int) []byte {
		for range count {
			dst = append(dst, bracket)
		}
		return dst
	}
	dst = repeat(dst, brackets[0], max(shape.N, 1))
	for n := range shape.Size() {
		if n > 0 {
			count := shape.Boundaries(n)
			dst = repeat(append(repeat(dst, brackets[1], count), ','), brackets[0], count)
		}
		dst = appendElement(dst, n)
	}
	return repeat(dst, brackets[1], max(shape.N, 1))
}

// The bytes that an item cannot have without quotes.
const (
	arraySpecials = `{},"\` + spaces
	mapSpecials   = `{},"\=` + spaces
	rowSpecials   = `(),"\` + spaces
)

// appendItem appends an array's element, or a map's key or value.
func (f *nestedFormatter) appendItem(dst []byte, part, n int, specials string) []byte {
	v := f.parts[part]
	if v.IsNull(n) {
		return append(dst, "NULL"...)
	}
	f.scratch = f.formats[part](f.scratch[:0], v, n)
	if isBraced(v.Type) || len(f.scratch) > 0 && !bytes.ContainsAny(f.scratch, specials) && !isNullWord(f.scratch) {
		return append(dst, f.scratch...)
	}
	return appendQuoted(dst, f.scratch, '\\')
}

func (f *nestedFormatter) appendRow(dst []byte) []byte {
	dst = append(dst, '(')
	for n, field := range f.parts {
		if n > 0 {
			dst = append(dst, ',')
		}
		if field.IsNull(0) {
			continue
		}
		if f.scratch = f.formats[n](f.scratch[:0], field, 0); len(f.scratch) == 0 || bytes.ContainsAny(f.scratch, rowSpecials) {
			dst = appendQuoted(dst, f.scratch, '"')
		} else {
			dst = append(dst, f.scratch...)
		}
	}
	return append(dst, ')')
}

// isBraced reports whether values of t stand unquoted inside an array or a map.
func isBraced(t changelog.Type) bool { return t.Kind == changelog.Array || t.Kind == changelog.Map }

func isNullWord(text []byte) bool { return len(text) == 4 && bytes.EqualFold(text, []byte("null")) }

// appendQuoted appends text in double quotes, with quoteEscape before each one inside.
// Escapes double at each level of nesting, so a small value can outgrow any limit.
func appendQuoted(dst, text []byte, quoteEscape byte) []byte {
	size := len(text) + bytes.Count(text, []byte(`"`)) + bytes.Count(text, []byte(`\`)) + 2
	if size > changelog.MaxValueBytes {
		panic(guard.Abort{Err: changelog.ErrTooLarge})
	}
	dst = slices.Grow(dst, size)
	dst = append(dst, '"')
	for _, c := range text {
		switch c {
		case '"':
			dst = append(dst, quoteEscape)
		case '\\':
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
