package function

import (
	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register("Arrays", func(f *family) {
		f.add("with_element", "`SET a[i] = x`: with an element replaced. An array of one dimension grows as needed, by NULLs.",
			rowwise(types{expr.AnyArray, expr.AnyElement, tInt8.Type}, expr.AnyArray, eachRow(withElement)).variadic().takesNulls())
	})
}

func withElement(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	array := bytesOrNone(args[0], i)
	shape, subscripts := changelog.ShapeOf(array), args[2:]
	size, isNew := int64(shape.Size()), shape.N == 0
	switch {
	case len(subscripts) > changelog.MaxDimensions:
		return changelog.ErrDimensions
	case isNew:
		shape = changelog.Shape{N: len(subscripts), Lengths: [changelog.MaxDimensions]int32{1, 1, 1, 1, 1, 1}}
	case shape.N != len(subscripts):
		return errSubscripts
	}
	var offset int64
	for d, subscript := range subscripts {
		n, length := subscript.Words[i], int64(shape.Lengths[d])
		switch {
		case subscript.IsNull(i):
			return sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		case isNew && n != 1, shape.N == 1 && n < 1:
			return pgtext.ErrLowerBound
		case shape.N > 1 && (n < 1 || n > length):
			return sqlerr.New(sqlerr.ArraySubscriptError, "array subscript out of range")
		case n > changelog.MaxValueBytes:
			return changelog.ErrTooLarge
		}
		offset = offset*length + n - 1
	}
	start, elements := len(out.Data), changelog.Elements(array)
	rest := changelog.SkipValues(elements, int(offset))
	out.Data = append(shape.AppendHeader(out.Data), elements[:len(elements)-len(rest)]...)
	for range offset - size {
		out.Data = changelog.AppendNull(out.Data)
	}
	out.Data = append(changelog.AppendValue(out.Data, args[1], i), changelog.SkipValues(rest, 1)...)
	out.EndSpan(start)
	return nil
}
