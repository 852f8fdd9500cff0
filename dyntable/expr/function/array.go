package function

import (
	"strconv"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// tArray has the stored forms of any array's elements.
var tArray = spanCodec(expr.AnyArray)

func init() {
	register("Arrays", func(f *family) {
		declareArrayShape(f)
		declareArrayParts(f)
		declareArrayJoins(f)
		declareArraySearches(f)
		declareArraySets(f)
	})
}

func elementCount(array string) int64 { return int64(changelog.Count(unsafecast.Bytes(array))) }

// skipElements returns the size of the first n elements, or of all if there are fewer.
func skipElements(array string, n int64) int {
	rest := unsafecast.Bytes(array)
	for ; n > 0 && len(rest) > 0; n-- {
		_, rest = changelog.SplitValue(rest)
	}
	return len(array) - len(rest)
}

// dimensions appends the lengths of an array, its first element and so on, for as long as those are arrays with elements.
func dimensions(lengths []int64, t changelog.Type, array []byte) []int64 {
	for t.Kind == changelog.Array && len(array) > 0 {
		lengths = append(lengths, int64(changelog.Count(array)))
		if t = t.Elem(); t.Kind != changelog.Array || changelog.StartsWithNull(array) {
			break
		}
		array, _ = changelog.ReadSpan(array)
	}
	return lengths
}

// byDimensions declares a function of an array's dimensions, which is NULL if it has no elements.
func byDimensions(params types, result changelog.Type, fn func(out *changelog.Vector, lengths []int64, lower int64)) body {
	return rowwise(params, result, func(s *expr.Site) rowFunc {
		var buf []int64
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			buf = dimensions(buf[:0], args[0].Type, args[0].Bytes(i))
			first := int64(1)
			if len(args) > 1 {
				first = args[1].Words[i]
			}
			if first < 1 || first > int64(len(buf)) {
				return expr.ErrNull
			}
			fn(out, buf[first-1:], s.Args[0].FirstSubscript())
			return nil
		}
	}).total()
}

func declareArrayShape(f *family) {
	alone, withDimension := types{expr.AnyArray}, types{expr.AnyArray, tInt4.Type}
	f.add("cardinality", "The number of elements.", func1(tArray, tInt4, elementCount))
	f.add("array_length", "The length of a dimension, or NULL if it is empty.",
		byDimensions(withDimension, tInt4.Type, func(out *changelog.Vector, lengths []int64, _ int64) { out.AppendInt(lengths[0]) }))
	f.add("array_upper", "The last subscript of a dimension, or NULL if it is empty.",
		byDimensions(withDimension, tInt4.Type, func(out *changelog.Vector, lengths []int64, lower int64) { out.AppendInt(lower + lengths[0] - 1) }))
	f.add("array_lower", "The first subscript of a dimension, which is 1, or NULL if it is empty.",
		byDimensions(withDimension, tInt4.Type, func(out *changelog.Vector, _ []int64, lower int64) { out.AppendInt(lower) }))
	f.add("array_ndims", "The number of dimensions.",
		byDimensions(alone, tInt4.Type, func(out *changelog.Vector, lengths []int64, _ int64) { out.AppendInt(int64(len(lengths))) }))
	f.add("array_dims", "The bounds of the dimensions, as text.", byDimensions(alone, tText.Type, func(out *changelog.Vector, lengths []int64, lower int64) {
		start := len(out.Data)
		for _, length := range lengths {
			out.Data = append(strconv.AppendInt(append(out.Data, '[', byte('0'+lower), ':'), lower+length-1, 10), ']')
		}
		out.EndSpan(start)
	}))
}

// sliceElements returns the elements from first to last, counted from 1.
func sliceElements(array string, first, last int64) string {
	array = array[:skipElements(array, last)]
	return array[skipElements(array, max(first, 1)-1):]
}

// subscriptShift is what makes the subscripts of a call's first argument count from 1.
func subscriptShift(s *expr.Site) int64 {
	if len(s.Args) == 0 {
		return 0
	}
	return 1 - s.Args[0].FirstSubscript()
}

func declareArrayParts(f *family) {
	f.add("subscript", "`a[i]`: an element, counted from 1, or NULL.",
		rowwise(types{expr.AnyArray, tInt8.Type}, expr.AnyElement, func(s *expr.Site) rowFunc {
			shift := subscriptShift(s)
			return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
				n := args[1].Words[i] + shift
				element := sliceElements(args[0].Text(i), n, n)
				if element == "" {
					return expr.ErrNull
				}
				out.ReadValue(unsafecast.Bytes(element))
				return nil
			}
		}).total())
	f.add("slice", "`a[i:j]`: the elements between two subscripts.", perSite(func(s *expr.Site) body {
		shift := subscriptShift(s)
		return func3(tArray, tInt8, tInt8, tArray, func(array string, first, last int64) string {
			return sliceElements(array, first+shift, last+shift)
		})
	}).defaults("2147483647"))
	f.add("array_slice", "The elements between two positions; negative ones count from the end (Flink).",
		func3(tArray, tInt4, tInt4, tArray, func(array string, first, last int64) string {
			end := elementCount(array) + 1
			return sliceElements(array, first+end*bit(first < 0), max(last+end*bit(last < 0), 1))
		}).defaults("2147483647"))
	f.add("trim_array", "Without the last n elements.", try2(tArray, tInt4, tArray, func(array string, n int64) (string, *sqlerr.Error) {
		count := elementCount(array)
		if n < 0 || n > count {
			return "", sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", count)
		}
		return sliceElements(array, 1, count-n), nil
	}))
	f.add("element", "The only element, or NULL if there is none (Flink).",
		rowwise(types{expr.AnyArray}, expr.AnyElement, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			if len(args[0].Bytes(i)) == 0 {
				return expr.ErrNull
			}
			if rest := out.ReadValue(args[0].Bytes(i)); len(rest) > 0 {
				return sqlerr.New(sqlerr.CardinalityViolation, "the array has more than one element")
			}
			return nil
		})))
}

func declareArrayJoins(f *family) {
	array, elem, text := expr.AnyArray, expr.AnyElement, tText.Type
	f.add("||, array_cat", "Joins two arrays. NULL counts as empty.", joinElements(array, array))
	f.add("||, array_append", "Adds an element at the end.", joinElements(array, elem))
	f.add("||, array_prepend", "Adds an element at the start.", joinElements(elem, array))
	f.add("array_prepend", "Adds an element at the start, unless the array is NULL (Flink).", inlined(types{array, elem}, array, prependToFirst).
		accepting(func(args types) bool {
			return args[0].Kind == changelog.Array && !isComposite(args[1]) && args[1].Kind != changelog.Unknown
		}))
	concatenated := joinElements(array).variadic()
	concatenated.TakesNulls = false
	f.add("array_concat", "Joins arrays, or is NULL if one is (Flink).", concatenated)
	f.add("array_fill", "An array of one value repeated; the second argument has the length.",
		rowwise(types{elem, changelog.ArrayOf(tInt4.Type)}, array, fillArray).takesNulls())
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

// joinElements concatenates arrays and single elements.
func joinElements(params ...changelog.Type) body {
	return rowwise(params, expr.AnyArray, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		start, null := len(out.Data), true
		for a, arg := range args {
			if params[min(a, len(params)-1)].Kind != changelog.Array {
				out.Data, null = changelog.AppendValue(out.Data, arg, i), false
			} else if !arg.IsNull(i) {
				out.Data, null = append(out.Data, arg.Bytes(i)...), false
			}
		}
		if null {
			return expr.ErrNull
		}
		out.EndSpan(start)
		return nil
	})).takesNulls().total()
}

func fillArray(*expr.Site) rowFunc {
	var element []byte
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		var length int64
		switch lengths := args[1].Bytes(i); {
		case args[1].IsNull(i) || len(lengths) > 0 && changelog.StartsWithNull(lengths):
			return sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
		case changelog.Count(lengths) > 1:
			return sqlerr.Unsupported("array_fill of several dimensions").WithHint("Nest one call in another.")
		case len(lengths) > 0:
			length, _ = changelog.ReadWord(lengths)
		}
		element = changelog.AppendValue(element[:0], args[0], i)
		data, err := appendRepeated(out.Data, unsafecast.String(element), length)
		if err != nil || length < 0 {
			return errTooLarge
		}
		start := len(out.Data)
		out.Data = data
		out.EndSpan(start)
		return nil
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
		for k := 0; k < elements[0].Len() && len(out.Data)-start <= maxValueBytes; k++ {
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
