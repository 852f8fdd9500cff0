package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func declareArrayJoins(f *family) {
	array, elem, text, bounds := expr.AnyArray, expr.AnyElement, tText.Type, changelog.ArrayOf(tInt4.Type)
	f.add("||, array_cat", "Joins two arrays along the first dimension. NULL counts as empty.", joinElements(array, array))
	f.add("||, array_append", "Adds an element at the end.", joinElements(array, elem))
	f.add("||, array_prepend", "Adds an element at the start.", joinElements(elem, array))
	f.add("array_prepend", "Adds an element at the start, unless the array is NULL (Flink).", inlined(types{array, elem}, array, prependToFirst).
		accepting(func(args types) bool {
			return args[0].Kind == changelog.Array && !isComposite(args[1]) && args[1].Kind != changelog.Unknown
		}))
	concatenated := joinElements(array).variadic()
	concatenated.TakesNulls = false
	f.add("array_concat", "Joins arrays, or is NULL if one is (Flink).", concatenated)
	f.add("array_fill", "An array of one value repeated, with dimensions of the given lengths. Lower bounds must be 1.",
		rowwise(types{elem, bounds}, array, fillArray).takesNulls(), rowwise(types{elem, bounds, bounds}, array, fillArray).takesNulls())
	f.add("array_to_string, array_join", "The elements' text with a delimiter between. NULLs are left out, or shown as the third argument.",
		rowwise(types{array, text}, text, arrayToString).takesNulls().stable(),
		rowwise(types{array, text, text}, text, arrayToString).takesNulls().stable())
}

func prependToFirst(args []*expr.Expr) (*expr.Expr, error) {
	element, err := expr.Array(args[1])
	if err != nil {
		return nil, err
	}
	return expr.Call("array_concat", element, args[0])
}

var (
	errNotOneDimension = sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
	errIncompatible    = sqlerr.New(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
)

// joinElements concatenates arrays and single elements.
func joinElements(params ...changelog.Type) body {
	onlyArrays := params[0].Kind == params[len(params)-1].Kind
	return rowwise(params, expr.AnyArray, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		start, null := len(out.Data), true
		for a, arg := range args {
			switch {
			case len(out.Data)-start > changelog.MaxValueBytes:
				return changelog.ErrTooLarge
			case params[min(a, len(params)-1)].Kind != changelog.Array:
				out.Data, null = changelog.AppendValue(out.Data, arg, i), false
			case arg.IsNull(i):
			case !changelog.IsMultidimensional(arg.Bytes(i)):
				out.Data, null = append(out.Data, arg.Bytes(i)...), false
			case onlyArrays:
				out.Data = out.Data[:start]
				return joinDimensions(out, args, i)
			default:
				return errNotOneDimension
			}
		}
		if null {
			return expr.ErrNull
		}
		out.EndSpan(start)
		return nil
	})).takesNulls()
}

// joinDimensions concatenates arrays along the first dimension. One that has a dimension fewer is a single row.
func joinDimensions(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	var joined changelog.Shape
	for _, arg := range args {
		if arg.IsNull(i) {
			continue
		}
		shape := changelog.ShapeOf(arg.Bytes(i))
		if shape.N > joined.N {
			shape, joined = joined, shape
		}
		switch {
		case shape.N == 0:
		case shape == joined.Inner():
			joined.Lengths[0]++
		case shape.Inner() == joined.Inner():
			joined.Lengths[0] += shape.Lengths[0]
		default:
			return errIncompatible
		}
	}
	start := len(out.Data)
	out.Data = joined.AppendHeader(out.Data)
	for _, arg := range args {
		if !arg.IsNull(i) && len(out.Data)-start <= changelog.MaxValueBytes {
			out.Data = append(out.Data, changelog.Elements(arg.Bytes(i))...)
		}
	}
	out.EndSpan(start)
	return nil
}

// readBounds reads row i of an array that has a number for each dimension.
func readBounds(v *changelog.Vector, i int) (bounds changelog.Shape, err *sqlerr.Error) {
	switch {
	case v.IsNull(i):
		return bounds, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	case changelog.IsMultidimensional(v.Bytes(i)):
		return bounds, errSubscripts
	}
	for rest := v.Bytes(i); len(rest) > 0; bounds.N++ {
		switch {
		case changelog.StartsWithNull(rest):
			return bounds, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
		case bounds.N == changelog.MaxDimensions:
			return bounds, changelog.ErrDimensions
		}
		var n int64
		n, rest = changelog.ReadWord(rest)
		bounds.Lengths[bounds.N] = int32(n)
	}
	return bounds, nil
}

func fillArray(s *expr.Site) rowFunc {
	var element []byte
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		shape, err := readBounds(args[1], i)
		if err != nil {
			return err
		}
		if len(args) > 2 {
			switch lower, err := readBounds(args[2], i); {
			case err != nil:
				return err
			case lower.N != shape.N:
				return errSubscripts
			case slices.ContainsFunc(lower.Lengths[:lower.N], func(bound int32) bool { return bound != 1 }):
				return pgtext.ErrLowerBound
			}
		}
		switch {
		case slices.Min(shape.Lengths[:]) < 0:
			return changelog.ErrTooLarge
		case shape.N > 1 && s.Result.IsNestedArray():
			return sqlerr.Unsupported("array_fill of an array in several dimensions").WithHint("Nest one call in another.")
		}
		element = changelog.AppendValue(element[:0], args[0], i)
		return out.AppendGrown(appendRepeated(shape.AppendHeader(out.Data), unsafecast.String(element), int64(shape.Size())))
	}
}

func arrayToString(s *expr.Site) rowFunc {
	elements := changelog.NewParts(s.Args[0])
	format := pgtext.Formatter(s.Args[0].Elem(), s.Env.Location())
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if args[0].IsNull(i) || args[1].IsNull(i) {
			return expr.ErrNull
		}
		args[0].Unpack(i, elements)
		start, delimiter := len(out.Data), ""
		for k := 0; k < elements[0].Len() && len(out.Data)-start <= changelog.MaxValueBytes; k++ {
			switch {
			case !elements[0].IsNull(k):
				out.Data = format(append(out.Data, delimiter...), elements[0], k)
			case len(args) > 2 && !args[2].IsNull(i):
				out.Data = append(append(out.Data, delimiter...), args[2].Bytes(i)...)
			default:
				continue
			}
			delimiter = args[1].Text(i)
		}
		out.EndSpan(start)
		return nil
	}
}
