package function

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// entryType is that of a map's entries.
var entryType = changelog.RowOf(changelog.Column{Name: "key", Type: expr.AnyKey}, changelog.Column{Name: "value", Type: expr.AnyElement})

func init() {
	register("Maps", func(f *family) {
		alone, keys := types{expr.AnyMap}, changelog.ArrayOf(expr.AnyKey)
		f.add("subscript", "`m[k]`: the value of a key, or NULL.", rowwise(types{expr.AnyMap, expr.AnyKey}, expr.AnyElement, mapValue).total())
		f.add("cardinality", "The number of entries.", func1(spanCodec(expr.AnyMap), tInt4, func(m string) int64 { return elementCount(m) / 2 }))
		f.add("map_keys", "The keys, in order.", rowwise(alone, keys, mapSide(0)).total())
		f.add("map_values", "The values, in the order of their keys.", rowwise(alone, expr.AnyArray, mapSide(1)).total())
		f.add("map_entries", "The entries, as rows of key and value.", rowwise(alone, changelog.ArrayOf(entryType), eachRow(mapEntries)).total())
		f.add("map_from_arrays", "The map of some keys and as many values.", rowwise(types{keys, expr.AnyArray}, expr.AnyMap, mapFromArrays))
		f.add("map_union", "The entries of all the maps. For a repeated key the last counts.", rowwise(alone, expr.AnyMap, mapUnion).variadic().total())
	})
}

func mapValue(s *expr.Site) rowFunc {
	key := changelog.NewVector(s.Args[0].Fields[0].Type)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		for rest := args[0].Bytes(i); len(rest) > 0; _, rest = changelog.SplitValue(rest) {
			key.Reset()
			if rest = key.ReadValue(rest); compareElements(key, 0, args[1], int32(i)) == 0 {
				out.ReadValue(rest)
				return nil
			}
		}
		return expr.ErrNull
	}
}

func mapSide(side int) func(*expr.Site) rowFunc {
	return func(s *expr.Site) rowFunc {
		parts := changelog.NewParts(s.Args[0])
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			args[0].Unpack(i, parts)
			out.AppendPacked(parts[side : side+1])
			return nil
		}
	}
}

func mapEntries(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	start := len(out.Data)
	for rest := args[0].Text(i); rest != ""; {
		size := skipElements(rest, 2)
		out.Data, rest = appendElement(out.Data, rest[:size]), rest[size:]
	}
	out.EndSpan(start)
	return nil
}

func mapFromArrays(s *expr.Site) rowFunc {
	parts := changelog.NewParts(s.Result)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if changelog.IsMultidimensional(args[0].Bytes(i)) || changelog.IsMultidimensional(args[1].Bytes(i)) {
			return errNotOneDimension
		}
		args[0].Unpack(i, parts[:1])
		args[1].Unpack(i, parts[1:])
		if parts[0].Len() != parts[1].Len() {
			return sqlerr.New(sqlerr.ArraySubscriptError, "there are %d keys and %d values", parts[0].Len(), parts[1].Len())
		}
		return expr.AppendMap(out, parts[0], parts[1])
	}
}

func mapUnion(s *expr.Site) rowFunc {
	parts := changelog.NewParts(s.Result)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		args[0].Unpack(i, parts)
		for _, arg := range args[1:] {
			for rest := arg.Bytes(i); len(rest) > 0; {
				rest = changelog.ReadRow(parts, rest)
			}
			if err := expr.CheckSize(0, len(parts[0].Data)+len(parts[1].Data)); err != nil {
				return err
			}
		}
		out.AppendMap(parts[0], parts[1])
		return nil
	}
}
