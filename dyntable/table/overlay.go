package table

import (
	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
)

// Overlay is changes that lie over a table's rows and are not in it, in the form that reads need.
type Overlay struct {
	Added *Table
	// removed counts, by their stored form, the table's rows that are hidden.
	removed map[string]int64
}

// NewOverlay returns one with no changes.
func NewOverlay(relation *catalog.Relation) (*Overlay, error) {
	added, err := New(state.NewScratch(), relation)
	return &Overlay{Added: added, removed: map[string]int64{}}, err
}

// Apply takes in rows that are all added or all removed.
func (o *Overlay) Apply(b *changelog.Batch) {
	if b.Weights[0] > 0 {
		o.Added.Apply(b, false)
		return
	}
	one := changelog.NewBatch(b.Types())
	var row []byte
	for i, weight := range b.Weights {
		own := o.Added.Copies(b, i, -weight)
		if own > 0 {
			one.Reset()
			one.AppendFrom(b, i, -own)
			o.Added.Apply(one, false)
		}
		if own < -weight {
			row = changelog.AppendRow(row[:0], b.Cols, i)
			o.removed[string(o.Added.Layout().Current(row))] += -weight - own
		}
	}
}

// Hider returns, for one scan, the function that leaves out the removed rows, or nil if there are none. The overlay may be nil.
func (o *Overlay) Hider() func(row []byte, copies int64) int64 {
	if o == nil || len(o.removed) == 0 {
		return nil
	}
	hidden := map[string]int64{}
	return func(row []byte, copies int64) int64 {
		n := min(copies, o.removed[string(row)]-hidden[string(row)])
		if n > 0 {
			hidden[string(row)] += n
		}
		return n
	}
}

// Copies returns how many copies of a one-row batch a table has under the overlay, counting up to at least most.
func (o *Overlay) Copies(t *Table, row *changelog.Batch, most int64) int64 {
	removed := o.removed[string(changelog.AppendRow(nil, row.Cols, 0))]
	return o.Added.Copies(row, 0, most) + max(t.Copies(row, 0, removed+most)-removed, 0)
}
