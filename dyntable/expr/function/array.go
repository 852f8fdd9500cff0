package function

import (
	"math"
	"strconv"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

var errSubscripts = sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")

// tArray has the stored form of any array.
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
	return len(array) - len(changelog.SkipValues(unsafecast.Bytes(array), int(n)))
}

// dimensions appends the lengths of an array's dimensions. For an array of arrays those of its first element follow.
func dimensions(lengths []int64, t changelog.Type, array []byte) []int64 {
	for t.Kind == changelog.Array && len(array) > 0 {
		shape := changelog.ShapeOf(array)
		for _, length := range shape.Lengths[:shape.N] {
			lengths = append(lengths, int64(length))
		}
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
	f.add("cardinality", "The number of elements, in all dimensions.", func1(tArray, tInt4, elementCount))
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

// span is the subscripts from first to last, counted from 1.
type span struct{ first, last int64 }

// appendSlice appends the part of an array that is within a span for each of its first dimensions.
func appendSlice(dst []byte, array string, spans ...span) []byte {
	whole := changelog.ShapeOf(unsafecast.Bytes(array))
	if len(spans) > whole.N {
		return dst
	}
	part := whole
	for d := range spans {
		s := &spans[d]
		if s.first, s.last = max(s.first, 1), min(s.last, int64(whole.Lengths[d])); s.first > s.last {
			return dst
		}
		part.Lengths[d] = int32(s.last - s.first + 1)
	}
	return appendWithin(part.AppendHeader(dst), changelog.Elements(unsafecast.Bytes(array)), whole, spans)
}

// appendWithin appends the elements that are within the spans, of those of the shape that begin stored.
func appendWithin(dst, stored []byte, shape changelog.Shape, spans []span) []byte {
	s, inner := spans[0], shape.Inner()
	stride := max(inner.Size(), 1)
	stored = changelog.SkipValues(stored, int(s.first-1)*stride)
	if len(spans) == 1 {
		return append(dst, stored[:len(stored)-len(changelog.SkipValues(stored, int(s.last-s.first+1)*stride))]...)
	}
	for range s.last - s.first + 1 {
		dst, stored = appendWithin(dst, stored, inner, spans[1:]), changelog.SkipValues(stored, stride)
	}
	return dst
}

func elementAt(s *expr.Site) rowFunc {
	shift := subscriptShift(s)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		header, elements := changelog.SplitArray(args[0].Bytes(i))
		shape := changelog.Shape{N: 1, Lengths: [changelog.MaxDimensions]int32{math.MaxInt32}} // It need not be counted.
		if header != nil {
			shape = changelog.ShapeOf(header)
		}
		if shape.N != len(args)-1 {
			return expr.ErrNull
		}
		var offset int64
		for d, subscript := range args[1:] {
			n, length := subscript.Words[i]+shift, int64(shape.Lengths[d])
			if n < 1 || n > length {
				return expr.ErrNull
			}
			offset = offset*length + n - 1
		}
		if elements = changelog.SkipValues(elements, int(offset)); len(elements) == 0 {
			return expr.ErrNull
		}
		out.ReadValue(elements)
		return nil
	}
}

func sliceBetween(s *expr.Site) rowFunc {
	shift, spans := subscriptShift(s), make([]span, len(s.Args)/2)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		for d := range spans {
			spans[d] = span{args[2*d+1].Words[i] + shift, args[2*d+2].Words[i] + shift}
		}
		start := len(out.Data)
		out.Data = appendSlice(out.Data, args[0].Text(i), spans...)
		out.EndSpan(start)
		return nil
	}
}

// outerLength is the length of an array's first dimension.
func outerLength(array string) int64 {
	return int64(changelog.ShapeOf(unsafecast.Bytes(array)).Lengths[0])
}

// subscriptShift is what makes the subscripts of a call's first argument count from 1.
func subscriptShift(s *expr.Site) int64 {
	if len(s.Args) == 0 {
		return 0
	}
	return 1 - s.Args[0].FirstSubscript()
}

func declareArrayParts(f *family) {
	f.add("subscript", "`a[i]`, `a[i][j]`: an element, counted from 1, or NULL.",
		rowwise(types{expr.AnyArray, tInt8.Type}, expr.AnyElement, elementAt).variadic().total())
	f.add("slice", "`a[i:j]`, `a[i:j][k:l]`: the elements between two subscripts of each dimension.",
		rowwise(types{expr.AnyArray, tInt8.Type, tInt8.Type}, expr.AnyArray, sliceBetween).variadic().total().
			accepting(func(args types) bool { return len(args)%2 == 1 }))
	f.add("array_slice", "The elements between two positions; negative ones count from the end (Flink).",
		append3(tArray, tInt4, tInt4, tArray, func(dst []byte, array string, first, last int64) ([]byte, *sqlerr.Error) {
			end := outerLength(array) + 1
			return appendSlice(dst, array, span{first + end*bit(first < 0), max(last+end*bit(last < 0), 1)}), nil
		}).defaults("2147483647").total())
	f.add("trim_array", "Without the last n elements, or rows.",
		append2(tArray, tInt4, tArray, func(dst []byte, array string, n int64) ([]byte, *sqlerr.Error) {
			count := outerLength(array)
			if n < 0 || n > count {
				return nil, sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", count)
			}
			return appendSlice(dst, array, span{1, count - n}), nil
		}))
	f.add("element", "The only element, or NULL if there is none (Flink).",
		rowwise(types{expr.AnyArray}, expr.AnyElement, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			elements := changelog.Elements(args[0].Bytes(i))
			switch {
			case len(elements) == 0:
				return expr.ErrNull
			case len(changelog.SkipValues(elements, 1)) > 0:
				return sqlerr.New(sqlerr.CardinalityViolation, "the array has more than one element")
			}
			out.ReadValue(elements)
			return nil
		})))
}
