package dyntable

import (
	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/guard"
)

// overlay is a transaction's changes to a table, in the form that its own reads need.
type overlay struct {
	added *table.Table
	// removed counts, by their stored form, the committed rows that are hidden.
	removed map[string]int64
	// applied is how many changes it has. While it has readers it gets no more.
	applied, readers int
}

// current returns the overlay of all statements that have finished.
func (w *tableWrites) current() *overlay {
	finished := len(w.changes)
	for finished > 0 && w.changes[finished-1].statement == w.tx.statements {
		finished--
	}
	o := w.overlay
	if o == nil || o.readers > 0 && o.applied < finished {
		added, err := table.New(state.NewScratch(), w.layout.Relation)
		if err != nil {
			panic(guard.Abort{Err: err})
		}
		o = &overlay{added: added, removed: map[string]int64{}}
		w.overlay = o
	}
	for ; o.applied < finished; o.applied++ {
		o.apply(w.changes[o.applied].Batch)
	}
	return o
}

func (o *overlay) apply(b *changelog.Batch) {
	if b.Weights[0] > 0 {
		o.added.Apply(b, false)
		return
	}
	one := changelog.NewBatch(b.Types())
	var row []byte
	for i, weight := range b.Weights {
		own := o.added.Copies(b, i, -weight)
		if own > 0 {
			one.Reset()
			one.AppendFrom(b, i, -own)
			o.added.Apply(one, false)
		}
		if own < -weight {
			row = changelog.AppendRow(row[:0], b.Cols, i)
			o.removed[string(o.added.Layout().Current(row))] += -weight - own
		}
	}
}

// hider returns, for one scan, the function that leaves out the removed rows, or nil if there are none.
func (o *overlay) hider() func(row []byte, copies int64) int64 {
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

// ownCopies returns how many copies of row i of b the transaction has added, counting up to most.
func (w *tableWrites) ownCopies(b *changelog.Batch, i int, most int64) int64 {
	if len(w.changes) == 0 || w.changes[0].statement == w.tx.statements {
		return 0
	}
	return w.current().added.Copies(b, i, most)
}
