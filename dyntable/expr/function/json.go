package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

const jsonFamily = "JSON"

// jsonType is json or jsonb. Most functions exist for both, under names that begin with the type's.
type jsonType struct {
	codec[jsonb.Value]
	name string
	get  func(jsonb.Value, string) jsonb.Value
}

var (
	jsonText   = newJSONType(changelog.JSON, jsonb.Value.Get)
	jsonBinary = newJSONType(changelog.JSONB, jsonb.Value.GetUnique)
	jsonTypes  = []jsonType{jsonText, jsonBinary}
)

func newJSONType(kind changelog.Kind, get func(jsonb.Value, string) jsonb.Value) jsonType {
	read := func(v *changelog.Vector, i int) jsonb.Value { return jsonb.Of(v.Bytes(i)) }
	return jsonType{codec: newCodec(kind.Type(), read, nil), name: kind.String(), get: get}
}

// span is the codec for a result of the type.
func (t jsonType) span() codec[string] { return spanCodec(t.Type) }

// finish appends valid JSON text as a value of the type.
func (t jsonType) finish(dst, text []byte) ([]byte, *sqlerr.Error) {
	if t.Kind == changelog.JSONB {
		return jsonb.AppendCanonical(dst, text)
	}
	if len(text) > jsonb.MaxDepth && jsonb.Value(text).Depth() > jsonb.MaxDepth {
		return dst, jsonb.ErrTooDeep
	}
	return append(dst, text...), nil
}

// jsonSteps is a text[] of keys and indexes.
type jsonSteps struct {
	texts []string
	// firstNull is the place, from 1, of the first NULL, which texts leaves out; or 0.
	firstNull int
}

// tSteps has a run of rows with the same array, such as a constant, share its steps.
var tSteps = codec[jsonSteps]{Type: tTextArray.Type, read: func(v *changelog.Vector, buf []jsonSteps) []jsonSteps {
	buf = resized(buf, v.Len())
	for i, word := range v.Words {
		if i > 0 && word == v.Words[i-1] {
			buf[i] = buf[i-1]
		} else {
			buf[i] = stepsAt(v, i)
		}
	}
	return buf
}}

func stepsAt(v *changelog.Vector, i int) (steps jsonSteps) {
	for stored := changelog.Elements(v.Bytes(i)); len(stored) > 0; {
		var element []byte
		if element, stored = changelog.SplitValue(stored); !changelog.StartsWithNull(element) {
			text, _ := changelog.ReadSpan(element)
			steps.texts = append(steps.texts, unsafecast.String(text))
		} else if steps.firstNull == 0 {
			steps.firstNull = len(steps.texts) + 1
		}
	}
	return steps
}

func init() {
	register(jsonFamily, declareJSONAccess)
	register(jsonFamily, declareJSONTests)
	register(jsonFamily, declareJSONEdits)
}

// foundJSON gives a value that was looked for, or NULL if there was none.
func foundJSON(v jsonb.Value) (string, *sqlerr.Error) {
	if v == nil {
		return "", expr.ErrNull
	}
	return unsafecast.String(v), nil
}

// foundText is like foundJSON, but a string loses its quotes and JSON's null is NULL.
func foundText(v jsonb.Value) (string, *sqlerr.Error) {
	if v.Kind() == jsonb.Null {
		return "", expr.ErrNull
	}
	return unsafecast.String(v.Text()), nil
}

func declareJSONAccess(f *family) {
	for _, t := range jsonTypes {
		for _, form := range []struct {
			step, path, suffix, doc string
			result                  codec[string]
			found                   func(jsonb.Value) (string, *sqlerr.Error)
		}{{"->", "#>", "", ".", t.span(), foundJSON}, {"->>", "#>>", "_text", ", as text.", tText, foundText}} {
			f.add(form.step, "An object's value for a key, or an array's element counted from 0"+form.doc,
				try2(t.codec, tText, form.result, func(v jsonb.Value, key string) (string, *sqlerr.Error) { return form.found(t.get(v, key)) }).total(),
				try2(t.codec, tInt4, form.result, func(v jsonb.Value, i int64) (string, *sqlerr.Error) {
					if t.Kind == changelog.JSONB && (i == 0 || i == -1) && v.IsScalar() {
						return form.found(v) // PostgreSQL keeps a scalar as an array of one
					}
					return form.found(v.Index(int(i)))
				}).total())
			pathDoc := "The value at a path of keys and indexes" + form.doc
			f.add(form.path, pathDoc, try2(t.codec, tSteps, form.result, func(v jsonb.Value, path jsonSteps) (string, *sqlerr.Error) {
				if path.firstNull != 0 {
					return "", expr.ErrNull
				}
				for _, step := range path.texts {
					if v = v.Step(step); v == nil {
						break
					}
				}
				return form.found(v)
			}).total())
			f.add(t.name+"_extract_path"+form.suffix, pathDoc,
				inlined(types{t.Type, tText.Type}, form.result.Type, func(args []*expr.Expr) (*expr.Expr, error) {
					path, err := expr.Array(args[1:]...)
					if err != nil {
						return nil, err
					}
					return expr.Call(form.path, args[0], path)
				}).variadic())
		}
		f.add(t.name+"_typeof", "The kind of a value: object, array, string, number, boolean or null.",
			func1(t.codec, tText, func(v jsonb.Value) string { return v.Kind().String() }))
		f.add(t.name+"_array_length", "The number of an array's elements.", try1(t.codec, tInt4, jsonArrayLength))
	}
}

func jsonArrayLength(v jsonb.Value) (int64, *sqlerr.Error) {
	switch {
	case v.IsScalar():
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "cannot get array length of a scalar")
	case v.Kind() == jsonb.Object:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "cannot get array length of a non-array")
	}
	return int64(v.Len()), nil
}

func declareJSONTests(f *family) {
	doc := jsonBinary.codec
	f.add("@>", "Whether the first value contains the second.", func2(doc, doc, tBool, jsonb.Value.Contains))
	f.add("<@", "Whether the second value contains the first.", commuted("@>", doc.Type, doc.Type, tBool.Type))
	f.add("?, jsonb_exists", "Whether a string is a key of an object or an element of an array.", func2(doc, tText, tBool, jsonb.Value.Has))
	f.add("?|, jsonb_exists_any", "Whether any of some strings is a key or an element.",
		func2(doc, tSteps, tBool, func(v jsonb.Value, keys jsonSteps) bool { return anyKey(v, keys.texts, true) }))
	f.add("?&, jsonb_exists_all", "Whether all of some strings are keys or elements.",
		func2(doc, tSteps, tBool, func(v jsonb.Value, keys jsonSteps) bool { return !anyKey(v, keys.texts, false) }))
	for name, fits := range map[string]func(jsonb.Value) bool{
		"is json":        func(jsonb.Value) bool { return true },
		"is json scalar": jsonb.Value.IsScalar,
		"is json array":  func(v jsonb.Value) bool { return v.Kind() == jsonb.Array },
		"is json object": func(v jsonb.Value) bool { return v.Kind() == jsonb.Object },
	} {
		for _, t := range []codec[string]{tText, tJSON, tJSONB} {
			f.add(name, "Whether text is JSON of that kind, and if the second operand is true, has no repeated keys.",
				func2(t, tBool, tBool, func(s string, uniqueKeys bool) bool {
					text := unsafecast.Bytes(s)
					return jsonb.Validate(text) == nil && fits(jsonb.Of(text)) && (!uniqueKeys || jsonb.Of(text).HasUniqueKeys())
				}).defaults("false"))
		}
	}
}

// anyKey reports whether v has one of the keys, or else whether it lacks one. For many keys it reads v only once.
func anyKey(v jsonb.Value, keys []string, present bool) bool {
	const few = 32
	if len(keys) <= few {
		return slices.ContainsFunc(keys, func(key string) bool { return v.Has(key) == present })
	}
	has := make(map[string]bool)
	note := func(item jsonb.Value) {
		if item.Kind() == jsonb.String {
			has[unsafecast.String(item.Text())] = true
		}
	}
	note(v)
	for element := range v.Elements() {
		note(element)
	}
	for key := range v.Members() {
		note(key)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return has[key] == present })
}

func declareJSONEdits(f *family) {
	doc := jsonBinary.codec
	f.add("||, jsonb_concat", "The union of two objects, or else two values joined as arrays.",
		append2(doc, doc, tJSONB, func(dst []byte, a, b jsonb.Value) ([]byte, *sqlerr.Error) {
			joined := jsonb.AppendConcat(dst, a, b)
			if a.Kind() != b.Kind() && jsonb.Value(joined[len(dst):]).Depth() > jsonb.MaxDepth {
				return dst, jsonb.ErrTooDeep
			}
			return joined, nil
		}))
	f.add("-, jsonb_delete", "Deletes keys from an object, or strings or the element at an index from an array.",
		append2(doc, tText, tJSONB, func(dst []byte, v jsonb.Value, key string) ([]byte, *sqlerr.Error) {
			return jsonb.AppendWithout(dst, v, func(text []byte) bool { return string(text) == key })
		}),
		append2(doc, tSteps, tJSONB, func(dst []byte, v jsonb.Value, keys jsonSteps) ([]byte, *sqlerr.Error) {
			slices.Sort(keys.texts)
			return jsonb.AppendWithout(dst, v, func(text []byte) bool {
				_, found := slices.BinarySearch(keys.texts, unsafecast.String(text))
				return found
			})
		}),
		append2(doc, tInt4, tJSONB, func(dst []byte, v jsonb.Value, i int64) ([]byte, *sqlerr.Error) {
			return jsonb.AppendWithoutIndex(dst, v, int(i))
		}))
	f.add("#-, jsonb_delete_path", "Deletes the value at a path.",
		append2(doc, tSteps, tJSONB, func(dst []byte, v jsonb.Value, path jsonSteps) ([]byte, *sqlerr.Error) {
			return editJSON(dst, v, path, jsonb.Delete, nil)
		}))
	f.add("jsonb_set", "Replaces the value at a path, or adds it if only the last step is missing.",
		jsonEdit(jsonb.Replace, jsonb.Set).named("jsonb_in", "path", "replacement", "create_if_missing").defaults("true"))
	f.add("jsonb_insert", "Inserts a value before or after the element at a path, or under a new key.",
		jsonEdit(jsonb.InsertBefore, jsonb.InsertAfter).named("jsonb_in", "path", "replacement", "insert_after").defaults("false"))
	f.add("jsonb_set_lax", "Like jsonb_set, but a NULL value is treated as the last argument says.",
		rowwise(types{doc.Type, tSteps.Type, doc.Type, tBool.Type, tText.Type}, doc.Type, eachRow(setJSONLax)).
			named("jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment").defaults("true", "use_json_null").takesNulls())
	f.add("jsonb_pretty", "A value as indented text.",
		append1(doc, tText, func(dst []byte, v jsonb.Value) ([]byte, *sqlerr.Error) { return jsonb.AppendIndented(dst, v), nil }))
	for _, t := range jsonTypes {
		f.add(t.name+"_strip_nulls", "Deletes at all levels the keys whose value is null, and if asked the null elements.",
			perSite(func(*expr.Site) body {
				var text []byte
				return append2(t.codec, tBool, t.span(), func(dst []byte, v jsonb.Value, inArrays bool) ([]byte, *sqlerr.Error) {
					text = jsonb.AppendStripped(text[:0], v, inArrays)
					return t.finish(dst, text)
				})
			}).named("target", "strip_in_arrays").defaults("false"))
	}
}

// jsonEdit declares an edit whose last argument chooses between two actions.
func jsonEdit(ifFalse, ifTrue jsonb.Action) body {
	doc := jsonBinary.codec
	edit := func(dst []byte, v jsonb.Value, path jsonSteps, value jsonb.Value, flag bool) ([]byte, *sqlerr.Error) {
		if flag {
			return editJSON(dst, v, path, ifTrue, value)
		}
		return editJSON(dst, v, path, ifFalse, value)
	}
	return append4(doc, tSteps, doc, tBool, tJSONB, edit)
}

func editJSON(dst []byte, v jsonb.Value, path jsonSteps, action jsonb.Action, value jsonb.Value) ([]byte, *sqlerr.Error) {
	if path.firstNull != 0 {
		return dst, sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", path.firstNull)
	}
	return jsonb.Edit{Path: path.texts, Action: action, Value: value}.Append(dst, v)
}

var errNullTreatment = sqlerr.New(sqlerr.InvalidParameterValue,
	`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)

func setJSONLax(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	if args[0].IsNull(i) || args[1].IsNull(i) || args[3].IsNull(i) {
		return expr.ErrNull
	}
	action, value, path := jsonb.Replace, jsonb.Value(args[2].Bytes(i)), stepsAt(args[1], i)
	if args[3].IsTrue(i) {
		action = jsonb.Set
	}
	switch treatment := args[4].Text(i); {
	case args[4].IsNull(i):
		return errNullTreatment
	case !args[2].IsNull(i):
	case treatment == "use_json_null":
		value = jsonb.Value("null")
	case treatment == "delete_key":
		action = jsonb.Delete
	case treatment == "return_target":
		out.AppendFrom(args[0], i)
		return nil
	case treatment == "raise_exception":
		return sqlerr.New(sqlerr.NullValueNotAllowed, "JSON value must not be null")
	default:
		return errNullTreatment
	}
	return out.AppendGrown(editJSON(out.Data, args[0].Bytes(i), path, action, value))
}
