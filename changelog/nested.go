package changelog

// Count returns the number of values in a stored row, such as the span of an array.
func Count(stored []byte) int {
	n := 0
	for stored = Elements(stored); len(stored) > 0; n++ {
		_, stored = SplitValue(stored)
	}
	return n
}

// ReadAll adds every value of a stored row, such as the elements of an array.
func (v *Vector) ReadAll(stored []byte) {
	for stored = Elements(stored); len(stored) > 0; {
		stored = v.ReadValue(stored)
	}
}

// NewParts returns an empty vector for each of the Fields of an array, row or map type.
func NewParts(t Type) []*Vector { return NewBatch(TypesOf(t.Fields)).Cols }

// Unpack makes parts, from [NewParts], the contents of value i: an array's
// elements, a map's keys and its values, or one value for each field of a row.
func (v *Vector) Unpack(i int, parts []*Vector) {
	for _, part := range parts {
		part.Reset()
	}
	for stored := Elements(v.Bytes(i)); len(stored) > 0; {
		stored = ReadRow(parts, stored)
	}
}

// AppendPacked is the inverse of [Vector.Unpack]. A map's keys must be distinct and in order.
func (v *Vector) AppendPacked(parts []*Vector) { v.AppendShaped(Shape{}, parts) }

// AppendShaped is [Vector.AppendPacked] for an array that may have several dimensions.
func (v *Vector) AppendShaped(shape Shape, parts []*Vector) {
	start := len(v.Data)
	v.Data = shape.AppendHeader(v.Data)
	if len(parts) > 0 {
		for i := range parts[0].Len() {
			v.Data = AppendRow(v.Data, parts, i)
		}
	}
	v.EndSpan(start)
}

// AppendMap adds the map of the given keys and values, which may be in any order.
// Of equal keys, the last counts.
func (v *Vector) AppendMap(keys, values *Vector) {
	var buf [16]int32
	order := Sequence(buf[:0], keys.Len())
	sortRows(keys, order)
	start := len(v.Data)
	for n, i := range order {
		if n+1 == len(order) || compareNullsLast(keys, int(i), keys, int(order[n+1])) != 0 {
			v.Data = AppendValue(AppendValue(v.Data, keys, int(i)), values, int(i))
		}
	}
	v.EndSpan(start)
}
