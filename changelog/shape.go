package changelog

import (
	"encoding/binary"
	"slices"

	"streamsql/internal/sqlerr"
)

// An array of several dimensions is PostgreSQL's: it is rectangular, and its type is that of an
// array of one dimension. Its elements, last subscript fastest, follow a header with the length
// of each dimension. The header is laid out as a long value, but is too short to be one, so no
// element can be taken for it. An array of one dimension, or of no elements, has no header.
//
// An array of arrays is Flink's, and is another thing: see [Type.IsNestedArray].

// MaxDimensions is the most that an array may have.
const MaxDimensions = 6

// Shape is the lengths of an array's dimensions. An empty array has none.
type Shape struct {
	N       int
	Lengths [MaxDimensions]int32
}

// The errors of arrays that cannot be built.
var (
	ErrDimensions = sqlerr.New(sqlerr.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)
	ErrRagged     = sqlerr.New(sqlerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions").
			WithHint("For arrays of different lengths, cast to an array of arrays, such as ARRAY<ARRAY<INT>>.")
)

// IsNestedArray reports whether t is an array of arrays, whose elements may differ in length or be NULL.
func (t Type) IsNestedArray() bool { return t.Kind == Array && t.Elem().Kind == Array }

// IsFlatArray reports whether t is an array whose values may have several dimensions.
func (t Type) IsFlatArray() bool { return t.Kind == Array && t.Elem().Kind != Array }

// HoldsNestedArray reports whether t, or any part of it, is an array of arrays.
func (t Type) HoldsNestedArray() bool {
	return t.IsNestedArray() || slices.ContainsFunc(t.Fields, func(f Column) bool { return f.Type.HoldsNestedArray() })
}

// IsMultidimensional reports whether an array has more than one dimension.
func IsMultidimensional(array []byte) bool {
	return len(array) > 0 && array[0] == tagLong && binary.LittleEndian.Uint32(array[1:]) <= 4*MaxDimensions
}

// SplitArray returns an array's header, which may be empty, and the stored forms of its elements.
func SplitArray(array []byte) (header, elements []byte) {
	if IsMultidimensional(array) {
		return SplitValue(array)
	}
	return nil, array
}

// Elements returns the stored forms of an array's elements.
func Elements(array []byte) []byte {
	_, elements := SplitArray(array)
	return elements
}

// ShapeOf returns the shape of an array.
func ShapeOf(array []byte) (s Shape) {
	if IsMultidimensional(array) {
		for lengths, _ := ReadSpan(array); len(lengths) > 0; lengths, s.N = lengths[4:], s.N+1 {
			s.Lengths[s.N] = int32(binary.LittleEndian.Uint32(lengths))
		}
	} else if len(array) > 0 {
		s.N, s.Lengths[0] = 1, int32(Count(array))
	}
	return s
}

// Size returns the number of elements, or some number of at least 1<<31 if there are that many.
func (s Shape) Size() int {
	size := min(s.N, 1)
	for _, length := range s.Lengths[:s.N] {
		size = min(size*int(length), 1<<31)
	}
	return size
}

// Inner returns s without its first dimension.
func (s Shape) Inner() (inner Shape) {
	inner.N = max(s.N-1, 0)
	copy(inner.Lengths[:], s.Lengths[1:])
	return inner
}

// AppendHeader appends what comes before the elements of an array of the shape.
func (s Shape) AppendHeader(dst []byte) []byte {
	if s.N < 2 || s.Size() == 0 {
		return dst
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, tagLong), uint32(4*s.N))
	for _, length := range s.Lengths[:s.N] {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(length))
	}
	return dst
}

// Boundaries returns how many of the inner dimensions begin at element n, counted from 0.
func (s Shape) Boundaries(n int) (count int) {
	for d := s.N - 1; d > 0 && n%int(s.Lengths[d]) == 0; d-- {
		n, count = n/int(s.Lengths[d]), count+1
	}
	return count
}

// SkipValues returns what follows the first n stored values, which is nothing if there are fewer.
func SkipValues(stored []byte, n int) []byte {
	for ; n > 0 && len(stored) > 0; n-- {
		_, stored = SplitValue(stored)
	}
	return stored
}

// AppendStacked appends the array that has one dimension more than the stored arrays
// that it is made of. They must be of one shape. NULL counts as empty.
func AppendStacked(dst, arrays []byte) ([]byte, *sqlerr.Error) {
	var inner Shape
	for rest := arrays; len(rest) > 0; {
		var array []byte
		first := len(rest) == len(arrays)
		if StartsWithNull(rest) {
			rest = rest[1:]
		} else {
			array, rest = ReadSpan(rest)
		}
		switch shape := ShapeOf(array); {
		case shape.N == MaxDimensions:
			return nil, ErrDimensions
		case first && shape.N > 0:
			outer := Shape{N: shape.N + 1, Lengths: [MaxDimensions]int32{int32(Count(arrays))}}
			copy(outer.Lengths[1:], shape.Lengths[:])
			inner, dst = shape, outer.AppendHeader(dst)
		case shape != inner:
			return nil, ErrRagged
		}
		dst = append(dst, Elements(array)...)
	}
	return dst, nil
}

// ReadSubarrays is the inverse of [AppendStacked], for an array that is empty or has several dimensions.
func (v *Vector) ReadSubarrays(array []byte) {
	inner := ShapeOf(array).Inner()
	for rest := Elements(array); len(rest) > 0; {
		start, after := len(v.Data), SkipValues(rest, inner.Size())
		v.Data, rest = append(inner.AppendHeader(v.Data), rest[:len(rest)-len(after)]...), after
		v.EndSpan(start)
	}
}

// HoldsMultidimensional reports whether a value of t, or any part of it, is an array of several dimensions.
func HoldsMultidimensional(t *Type, value []byte) bool {
	if t.Kind == Array && IsMultidimensional(value) {
		return true
	}
	if !slices.ContainsFunc(t.Fields, func(f Column) bool { return len(f.Type.Fields) > 0 }) {
		return false
	}
	for n := 0; len(value) > 0; n++ {
		var part []byte
		part, value = SplitValue(value)
		if field := &t.Fields[n%len(t.Fields)].Type; len(field.Fields) > 0 && !StartsWithNull(part) {
			if inner, _ := ReadSpan(part); HoldsMultidimensional(field, inner) {
				return true
			}
		}
	}
	return false
}
