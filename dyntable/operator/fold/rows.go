package fold

import "streamsql/dyntable/state"

// Rows shows the values of a set as [aggregate.Rows].
type Rows struct {
	state.Set
	// Only, if set, limits Each to the first item of that key.
	Only []byte
}

func (r *Rows) At(position int64) []byte {
	item, _, _ := r.Set.At(position)
	return item.Value
}

func (r *Rows) Each(visit func(row []byte, copies int64) bool) {
	r.Ascend(r.Only, func(item state.Item) bool { return visit(item.Value, item.Count) && r.Only == nil })
}
