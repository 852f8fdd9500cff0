package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(jsonFamily, func(f *family) {
		key := changelog.Column{Name: "key", Type: tText.Type}
		for _, t := range jsonTypes {
			for _, form := range []struct {
				suffix, doc string
				value       changelog.Type
			}{{"", ".", t.Type}, {"_text", ", as text.", tText.Type}} {
				value, each := changelog.Column{Name: "value", Type: form.value}, t.name+"_each"+form.suffix
				f.add(t.name+"_array_elements"+form.suffix, "The elements of an array"+form.doc,
					jsonSet(types{t.Type}, form.value, listElements))
				f.add(each, "The keys and values of an object"+form.doc,
					jsonSet(types{t.Type}, changelog.RowOf(key, value), listMembers(each, true)))
			}
			f.add(t.name+"_object_keys", "The keys of an object.", jsonSet(types{t.Type}, tText.Type, listMembers(t.name+"_object_keys", false)))
		}
	})
}

// jsonLister appends, row by row, the values that a set-returning function gives for an input row.
type jsonLister func(items []jsonb.Value, args []*changelog.Vector, row int) ([]jsonb.Value, *sqlerr.Error)

func jsonSet(params types, result changelog.Type, list jsonLister) body {
	return generated(params, result, func(*expr.Site) expr.Generator { return jsonGenerator(list) })
}

func jsonGenerator(list jsonLister) expr.Generator {
	var items, rest []jsonb.Value
	return expr.Generator{
		Open: func(args []*changelog.Vector, row int) (err *sqlerr.Error) {
			items, err = list(items[:0], args, row)
			rest = items
			return err
		},
		Next: func(out []*changelog.Vector) bool {
			if len(rest) == 0 {
				return false
			}
			for n, column := range out {
				switch item := rest[n]; {
				case column.Type.Kind != changelog.Text:
					column.AppendBytes(item)
				case item.Kind() == jsonb.Null:
					column.AppendNull()
				default:
					column.AppendBytes(item.Text())
				}
			}
			rest = rest[len(out):]
			return true
		},
	}
}

func listElements(items []jsonb.Value, args []*changelog.Vector, row int) ([]jsonb.Value, *sqlerr.Error) {
	switch v := jsonb.Of(args[0].Bytes(row)); v.Kind() {
	case jsonb.Array:
		return slices.AppendSeq(items, v.Elements()), nil
	case jsonb.Object:
		return items, sqlerr.New(sqlerr.InvalidParameterValue, "cannot extract elements from an object")
	}
	return items, sqlerr.New(sqlerr.InvalidParameterValue, "cannot extract elements from a scalar")
}

func listMembers(name string, withValues bool) jsonLister {
	return func(items []jsonb.Value, args []*changelog.Vector, row int) ([]jsonb.Value, *sqlerr.Error) {
		v := jsonb.Of(args[0].Bytes(row))
		if v.Kind() != jsonb.Object {
			return items, sqlerr.New(sqlerr.InvalidParameterValue, "cannot call %s on a non-object", name)
		}
		for key, value := range v.Members() {
			if items = append(items, key); withValues {
				items = append(items, value)
			}
		}
		return items, nil
	}
}
