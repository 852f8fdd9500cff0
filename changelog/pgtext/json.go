package pgtext

import (
	"strconv"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
)

// JSONFormatter returns what to_json does for a type. Unlike other output
// functions it takes NULL, which it writes as null. To make jsonb of the text,
// or of any that is built from it, use [jsonb.AppendCanonical].
func JSONFormatter(t changelog.Type, zone *time.Location) FormatFunc {
	format := jsonFormatter(t, zone)
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		if v.IsNull(i) {
			return append(dst, "null"...)
		}
		return format(dst, v, i)
	}
}

// The errors for the keys of an object that is being built.
var (
	ErrJSONNullKey     = sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	ErrJSONKeyType     = sqlerr.New(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	ErrJSONRepeatedKey = sqlerr.New("22030", "duplicate JSON object key value")
)

// CanBeJSONKey reports whether values of a kind can be the keys of an object.
func CanBeJSONKey(k changelog.Kind) bool { return k < changelog.JSON || k.IsRange() }

// JSONKeyFormatter is like [JSONFormatter], but always writes a string.
func JSONKeyFormatter(t changelog.Type, zone *time.Location) FormatFunc {
	format := JSONFormatter(t, zone)
	var text []byte
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		if text = format(text[:0], v, i); text[0] == '"' {
			return append(dst, text...)
		}
		return jsonb.AppendString(dst, text)
	}
}

func jsonFormatter(t changelog.Type, zone *time.Location) FormatFunc {
	plain := Formatter(t, zone)
	switch t.Kind {
	case changelog.Bool:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return strconv.AppendBool(dst, v.IsTrue(i)) }
	case changelog.Int2, changelog.Int4, changelog.Int8, changelog.JSON, changelog.JSONB:
		return plain
	case changelog.Float4, changelog.Float8, changelog.Numeric:
		special := quoting(plain)
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			if out := plain(dst, v, i); out[len(out)-1] <= '9' { // not NaN or Infinity
				return out
			}
			return special(dst, v, i)
		}
	case changelog.Timestamp:
		return quoting(func(dst []byte, v *changelog.Vector, i int) []byte {
			return datetime.AppendISOTimestamp(dst, v.Words[i])
		})
	case changelog.TimestampTZ:
		return quoting(func(dst []byte, v *changelog.Vector, i int) []byte {
			return datetime.AppendISOTimestampTZ(dst, v.Words[i], zone)
		})
	case changelog.Array:
		return jsonArray(t, JSONFormatter(t.Elem(), zone))
	case changelog.Map:
		return jsonMap(t, JSONKeyFormatter(t.Fields[0].Type, zone), JSONFormatter(t.Elem(), zone))
	case changelog.Row:
		return jsonRow(t, zone)
	}
	return quoting(plain)
}

func quoting(format FormatFunc) FormatFunc {
	var text []byte
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		text = format(text[:0], v, i)
		return jsonb.AppendString(dst, text)
	}
}

func jsonArray(t changelog.Type, element FormatFunc) FormatFunc {
	parts := changelog.NewParts(t)
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		v.Unpack(i, parts)
		return appendArray(dst, changelog.ShapeOf(v.Bytes(i)), "[]", func(dst []byte, n int) []byte { return element(dst, parts[0], n) })
	}
}

func jsonMap(t changelog.Type, key, value FormatFunc) FormatFunc {
	parts := changelog.NewParts(t)
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		v.Unpack(i, parts)
		dst = append(dst, '{')
		for n := range parts[0].Len() {
			if n > 0 {
				dst = append(dst, ',')
			}
			dst = value(append(key(dst, parts[0], n), ':'), parts[1], n)
		}
		return append(dst, '}')
	}
}

func jsonRow(t changelog.Type, zone *time.Location) FormatFunc {
	parts := changelog.NewParts(t)
	prefixes, formats := make([][]byte, len(parts)), make([]FormatFunc, len(parts))
	for n, field := range t.Fields {
		name := field.Name
		if name == "" {
			name = "f" + strconv.Itoa(n+1)
		}
		if n > 0 {
			prefixes[n] = []byte{','}
		}
		prefixes[n], formats[n] = append(jsonb.AppendString(prefixes[n], []byte(name)), ':'), JSONFormatter(field.Type, zone)
	}
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		v.Unpack(i, parts)
		dst = append(dst, '{')
		for n, part := range parts {
			dst = formats[n](append(dst, prefixes[n]...), part, 0)
		}
		return append(dst, '}')
	}
}
