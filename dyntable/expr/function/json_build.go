package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register(jsonFamily, declareJSONBuilders)
	register(jsonFamily, declareJSONConversions)
}

func declareJSONBuilders(f *family) {
	for _, t := range jsonTypes {
		f.add(t.name+"_build_array", "The array of the arguments.", jsonBuilder{t: t}.overloads()...)
		f.add(t.name+"_build_object", "The object of some keys and values, in turn.", jsonBuilder{t: t, object: true}.overloads()...)
		f.add(t.name+"_object", "The object of an array of keys and values in turn, or of an array of each.",
			rowwise(types{tTextArray.Type}, t.Type, t.objectOfArrays), rowwise(types{tTextArray.Type, tTextArray.Type}, t.Type, t.objectOfArrays))
	}
	f.add("json_array", "JSON_ARRAY(value, ...), after a flag for ABSENT ON NULL.", jsonBuilder{t: jsonText, flags: 1}.overloads()...)
	f.add("json_object", "JSON_OBJECT(key: value, ...), after flags for ABSENT ON NULL and WITH UNIQUE KEYS.",
		jsonBuilder{t: jsonText, object: true, flags: 2}.overloads()...)
}

func declareJSONConversions(f *family) {
	ofKind := func(kind changelog.Kind) func(types) bool {
		return func(args types) bool { return args[0].Kind == kind }
	}
	for _, t := range jsonTypes {
		f.add("to_"+t.name, "Any value as JSON.", t.conversion(t.Type))
	}
	f.add("row_to_json", "A row as an object; with true, a field on each line.", jsonText.conversion(tJSON.Type).accepting(ofKind(changelog.Row)),
		linedJSON().accepting(ofKind(changelog.Row)))
	f.add("array_to_json", "An array as JSON; with true, an element on each line.", jsonText.conversion(tJSON.Type).accepting(ofKind(changelog.Array)),
		linedJSON().accepting(ofKind(changelog.Array)))
	f.add("json_scalar", "A scalar as JSON.", jsonText.conversion(tJSON.Type))
	f.add("json_string", "Any value as JSON text.", jsonText.conversion(tText.Type))
	f.add("json", "Reads text as JSON.", converting(tText.Type, tJSON.Type))
	f.add("parse_json", "Reads text as jsonb (Flink).", converting(tText.Type, tJSONB.Type))
	f.add("try_parse_json", "Reads text as jsonb, or gives NULL (Flink).", append1(tText, tJSONB, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		dst, err := jsonb.AppendCanonical(dst, unsafecast.Bytes(s))
		return orNull(dst, err == nil)
	}))
	same := func(s string) string { return s }
	f.add("json_serialize", "JSON as text.", func1(tJSON, tText, same), func1(tJSONB, tText, same))
	f.add("json_quote", "Text as a JSON string.", append1(tText, tText, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		return jsonb.AppendString(dst, unsafecast.Bytes(s)), nil
	}))
	f.add("json_unquote", "The characters of a JSON string; any other text is unchanged.", func1(tText, tText, func(s string) string {
		if text := unsafecast.Bytes(s); jsonb.Validate(text) == nil && jsonb.Of(text).Kind() == jsonb.String {
			return unsafecast.String(jsonb.Of(text).Text())
		}
		return s
	}))
}

// conversion is to_json or to_jsonb, with the given result type.
func (t jsonType) conversion(result changelog.Type) body {
	return rowwise(types{expr.AnyType}, result, func(s *expr.Site) rowFunc {
		format := pgtext.JSONFormatter(s.Args[0], s.Env.Location())
		var text []byte
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			text = format(text[:0], args[0], i)
			return out.AppendGrown(t.finish(out.Data, text))
		}
	}).stable()
}

// linedJSON is to_json, with a flag that breaks the line after each comma of the outermost level.
func linedJSON() body {
	return rowwise(types{expr.AnyType, tBool.Type}, tJSON.Type, func(s *expr.Site) rowFunc {
		format := pgtext.JSONFormatter(s.Args[0], s.Env.Location())
		var text, lined []byte
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			text, lined = format(text[:0], args[0], i), lined[:0]
			depth, quoted, escaped := 0, false, false
			for _, c := range text {
				switch lined = append(lined, c); {
				case quoted:
					quoted, escaped = escaped || c != '"', !escaped && c == '\\'
				case c == '"':
					quoted = true
				case c == '[' || c == '{':
					depth++
				case c == ']' || c == '}':
					depth--
				case c == ',' && depth == 1 && args[1].IsTrue(i):
					lined = append(lined, "\n "...)
				}
			}
			return out.AppendGrown(jsonText.finish(out.Data, lined))
		}
	}).stable()
}

// jsonBuilder makes an array or an object of a call's arguments.
type jsonBuilder struct {
	t      jsonType
	object bool
	// flags is how many booleans come first: whether to leave out NULLs, and whether keys must differ.
	flags int
}

func (b jsonBuilder) overloads() []body {
	flags := slices.Repeat(types{tBool.Type}, b.flags)
	hasFlags := func(args types) bool { return b.flags == 0 || args[0].Kind == changelog.Bool }
	return []body{
		rowwise(flags, b.t.Type, b.prepare).takesNulls().accepting(hasFlags),
		rowwise(slices.Concat(flags, types{expr.AnyType}), b.t.Type, b.prepare).variadic().takesNulls().stable().accepting(hasFlags),
	}
}

var errJSONPairs = sqlerr.New(sqlerr.InvalidParameterValue, "argument list must have even number of elements")

func (b jsonBuilder) prepare(s *expr.Site) rowFunc {
	items, brackets, stride := s.Args[b.flags:], "[]", 1
	var invalid *sqlerr.Error
	if b.object {
		if brackets, stride = "{}", 2; len(items)%2 != 0 {
			invalid = errJSONPairs
		}
	}
	formats := make([]pgtext.FormatFunc, len(items))
	for n, t := range items {
		if formats[n] = pgtext.JSONFormatter(t, s.Env.Location()); b.object && n%2 == 0 {
			if formats[n] = pgtext.JSONKeyFormatter(t, s.Env.Location()); !pgtext.CanBeJSONKey(t.Kind) {
				invalid = pgtext.ErrJSONKeyType
			}
		}
	}
	var text []byte
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if invalid != nil {
			return invalid
		}
		items, skipNulls := args[b.flags:], b.flags > 0 && args[0].IsTrue(i)
		text = append(text[:0], brackets[0])
		for key := 0; key < len(items); key += stride {
			value := key + stride - 1
			switch {
			case len(text) > changelog.MaxValueBytes:
				return changelog.ErrTooLarge
			case b.object && items[key].IsNull(i) && b.t.Kind == changelog.JSONB:
				return sqlerr.New(sqlerr.InvalidParameterValue, "argument %d: key must not be null", key+1)
			case b.object && items[key].IsNull(i):
				return pgtext.ErrJSONNullKey
			case skipNulls && items[value].IsNull(i):
				continue
			case len(text) > 1:
				text = append(text, ", "...)
			}
			if b.object {
				text = append(formats[key](text, items[key], i), " : "...)
			}
			text = formats[value](text, items[value], i)
		}
		if text = append(text, brackets[1]); b.flags > 1 && args[1].IsTrue(i) && !jsonb.Value(text).HasUniqueKeys() {
			return pgtext.ErrJSONRepeatedKey
		}
		return out.AppendGrown(b.t.finish(out.Data, text))
	}
}

func (t jsonType) objectOfArrays(s *expr.Site) rowFunc {
	keys, values := changelog.NewVector(tText.Type), changelog.NewVector(tText.Type)
	parts, format := []*changelog.Vector{keys, values}, pgtext.JSONFormatter(tText.Type, nil)
	var text []byte
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		shape := changelog.ShapeOf(args[0].Bytes(i))
		switch {
		case shape.N > 3-len(args) || len(args) == 2 && changelog.IsMultidimensional(args[1].Bytes(i)):
			return errSubscripts
		case shape.N == 2 && shape.Lengths[1] != 2:
			return sqlerr.New(sqlerr.ArraySubscriptError, "array must have two columns")
		}
		if len(s.Args) == 2 {
			args[0].Unpack(i, parts[:1])
			if args[1].Unpack(i, parts[1:]); keys.Len() != values.Len() {
				return sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
			}
		} else if shape.Size()%2 == 0 {
			args[0].Unpack(i, parts)
		} else {
			return sqlerr.New(sqlerr.ArraySubscriptError, "array must have even number of elements")
		}
		text = append(text[:0], '{')
		for n := range keys.Len() {
			if keys.IsNull(n) {
				return pgtext.ErrJSONNullKey
			}
			if n > 0 {
				text = append(text, ", "...)
			}
			text = format(append(format(text, keys, n), " : "...), values, n)
		}
		text = append(text, '}')
		return out.AppendGrown(t.finish(out.Data, text))
	}
}
