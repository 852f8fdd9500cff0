package format

import (
	"slices"

	"streamsql/changelog"
)

// AppendNested adds to v the array, row or map that parts hold: a vector for each
// of its type's fields. A map keeps the last entry of each key, and none for a NULL
// key. Order is scratch space, which is returned for the next call.
func AppendNested(v *changelog.Vector, parts []*changelog.Vector, order []int32) []int32 {
	if order = order[:0]; len(parts) > 0 {
		order = changelog.Sequence(order, parts[0].Len())
	}
	if v.Type.Kind == changelog.Map {
		keys := parts[0]
		order = slices.DeleteFunc(order, func(i int32) bool { return keys.IsNull(int(i)) })
		slices.Reverse(order)
		compare := func(a, b int32) int { return changelog.Compare(keys, int(a), keys, int(b)) }
		slices.SortStableFunc(order, compare)
		order = slices.CompactFunc(order, func(a, b int32) bool { return compare(a, b) == 0 })
	}
	start := len(v.Data)
	for _, i := range order {
		v.Data = changelog.AppendRow(v.Data, parts, int(i))
	}
	v.EndSpan(start)
	return order
}
