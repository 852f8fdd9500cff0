// Package table holds the rows of a stored table or a materialized view, with their
// indexes, in versions that readers can pin.
//
// A table's rows are ordered by their key. Without one they are in order of arrival,
// except in a view that retracts, where they are simply a multiset. An index is a
// second copy of the rows, ordered by its columns.
package table

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
)

// Table is safe for concurrent use. One goroutine at a time changes it.
type Table struct {
	mu     sync.Mutex
	layout *Layout
	scope  *state.Scope
	sets   *state.Sorted
	// indexes are those that are built and kept up.
	indexes []catalog.Index
	// keyers has those of the derived indexes that have been used.
	keyers map[catalog.ID]*Keyer
	builds []*build
	// located says that the locator set is kept up.
	located bool
	// greatest is at or above every key that a stored table has.
	greatest []byte
	// last takes the rows that go after all others.
	last state.Appender

	key, row, old, indexKey []byte
}

// The sets of a table. An index's set is named by the index's ID.
var (
	rowsSet = []byte("r")
	// locatorSet finds the rows of a keyless table by their values: hash, arrival number.
	// It is built when a row is first removed.
	locatorSet = []byte("l")
	// notesSet has what is built, under the name of its set, and the owner's notes.
	notesSet = []byte("n")
	// errorsSet has a view's rows that cannot be computed.
	errorsSet = []byte("e")
	// arrivalsSet has, by second, the last arrival number, if the table has a retention.
	arrivalsSet = []byte("a")
)

// New opens the table that a shard holds, and builds any index that it lacks.
func New(shard *state.Shard, relation *catalog.Relation) (*Table, error) {
	t := &Table{scope: shard.Scope(0)}
	t.sets = t.scope.Sorted()
	t.last.Set = t.set(rowsSet)
	if last, ok := t.set(rowsSet).Last(); ok {
		t.greatest = slices.Clone(last.Key)
	}
	return t, t.Redefine(relation)
}

func (t *Table) set(name []byte) state.Set { return t.sets.Open(0, name) }

// Layout returns the table's present definition.
func (t *Table) Layout() *Layout {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.layout
}

// Locked runs f while nothing else uses the table or its shard.
func (t *Table) Locked(f func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return f()
}

// Begin says that the changes that follow are of an epoch, while readers hold pins.
func (t *Table) Begin(epoch uint64, pins []uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sets.Writing(epoch, pins)
}

// Release frees the old versions that only readers other than those who hold pins could see.
func (t *Table) Release(pins []uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sets.Release(pins)
}

// Apply applies changes, which have a column for each of the relation's, or had when they were made.
// With replace, a row takes the place of any that has its key.
func (t *Table) Apply(b *changelog.Batch, replace bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	layout, rows := t.layout, t.set(rowsSet)
	for i, weight := range b.Weights {
		t.row = changelog.AppendRow(t.row[:0], b.Cols, i)
		t.key = AppendKey(t.key[:0], b, layout.Key, i)
		switch {
		case layout.order == byArrival:
			t.applyByArrival(b, i, weight)
			continue
		case layout.order == byKey && layout.stored && weight > 0 && bytes.Compare(t.key, t.greatest) > 0:
			t.last.Append(t.key, t.row)
			t.greatest = append(t.greatest[:0], t.key...)
		case layout.order == byKey && (layout.stored || replace && weight > 0):
			t.last.Flush()
			// The stored row may differ from the one that was read, by columns added or dropped since.
			if weight < 0 || replace {
				t.removeKey(b, i)
			}
			if weight < 0 {
				continue
			}
			rows.Put(t.key, t.row)
		default:
			weight = max(weight, -rows.Add(t.key, t.row, weight))
		}
		t.applyToIndexes(b, i, t.row, weight)
	}
	t.last.Flush()
}

// removeKey removes the row under t.key, which is that of row i of b.
func (t *Table) removeKey(b *changelog.Batch, i int) {
	rows := t.set(rowsSet)
	if len(t.indexes)+len(t.builds) > 0 {
		if old, ok := rows.Get(t.key); ok {
			t.old = append(t.old[:0], old...)
			if b.Weights[i] > 0 {
				b, i = t.layout.decodeOne(t.old), 0
			}
			t.applyToIndexes(b, i, t.old, -1)
		}
	}
	rows.Delete(t.key)
}

func (t *Table) applyByArrival(b *changelog.Batch, i int, weight int64) {
	rows := t.set(rowsSet)
	for ; weight > 0; weight-- {
		t.key = binary.BigEndian.AppendUint64(t.key[:0], t.scope.Sequence())
		t.last.Append(t.key, t.row)
		t.applyToIndexes(b, i, t.row, 1)
		if t.located {
			t.set(locatorSet).Put(t.locatorKey(t.row, t.key), nil)
		}
	}
	for ; weight < 0; weight++ {
		t.last.Flush()
		found := false
		note := func(arrival, stored []byte) bool {
			t.key, t.old, found = append(t.key[:0], arrival...), append(t.old[:0], stored...), true
			return false
		}
		// Removing all rows, or the oldest, needs no locator.
		if oldest, ok := rows.First(); ok && bytes.Equal(oldest.Value, t.row) {
			note(oldest.Key, oldest.Value)
		} else {
			t.locate(t.row, note)
		}
		if !found {
			return
		}
		t.removeArrival(b, i)
	}
}

// removeArrival removes the row t.old, which lies under t.key and is row i of b.
func (t *Table) removeArrival(b *changelog.Batch, i int) {
	t.set(rowsSet).Delete(t.key)
	t.applyToIndexes(b, i, t.old, -1)
	if t.located {
		t.set(locatorSet).Delete(t.locatorKey(t.old, t.key))
	}
}

func (t *Table) applyToIndexes(b *changelog.Batch, i int, stored []byte, weight int64) {
	for _, index := range t.indexes {
		t.addToIndex(index, b, i, stored, weight)
	}
	if len(t.builds) > 0 {
		t.applyToBuilds(b, i, stored, weight)
	}
}

func (t *Table) addToIndex(index catalog.Index, b *changelog.Batch, i int, stored []byte, weight int64) {
	if len(index.Columns) == 0 {
		t.addToDerived(index, b, i, stored, weight)
		return
	}
	if slices.Max(index.Columns) >= len(b.Cols) {
		b, i = t.layout.decodeOne(stored), 0
	}
	t.indexKey = AppendKey(t.indexKey[:0], b, index.Columns, i)
	t.set(indexSet(index.ID)).Add(t.indexKey, stored, weight)
}

// addToDerived keeps up an index that no read uses. Only a unique one needs its rows.
func (t *Table) addToDerived(index catalog.Index, b *changelog.Batch, i int, stored []byte, weight int64) {
	if !index.Unique {
		return
	}
	if len(b.Cols) < len(t.layout.Types) {
		b, i = t.layout.decodeOne(stored), 0
	}
	if t.keyers == nil {
		t.keyers = map[catalog.ID]*Keyer{}
	}
	if t.keyers[index.ID] == nil {
		t.keyers[index.ID] = &Keyer{Index: index}
	}
	// A row whose key cannot be computed is from before the index, in a log that goes on to remove it.
	var has bool
	if t.indexKey, has, _ = t.keyers[index.ID].Append(t.indexKey[:0], b, i); has {
		t.set(indexSet(index.ID)).Add(t.indexKey, stored, weight)
	}
}

// AppendKey appends the key that some columns give row i.
func AppendKey(dst []byte, b *changelog.Batch, columns []int, i int) []byte {
	for _, c := range columns {
		dst = changelog.AppendSortKey(dst, b.Cols[c], i, false, false)
	}
	return dst
}

func (t *Table) locatorKey(row, arrival []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 16), xxh3.Hash(t.layout.Current(row))), arrival...)
}

// locate visits the copies of a row in a keyless table, oldest first, until visit returns false.
func (t *Table) locate(row []byte, visit func(arrival, stored []byte) bool) {
	if !t.located {
		t.eachStored(func(item state.Item) { t.set(locatorSet).Put(t.locatorKey(item.Value, item.Key), nil) })
		t.set(notesSet).Put(locatorSet, t.layout.shape)
		t.located = true
	}
	row = t.layout.Current(row)
	hash := t.locatorKey(row, nil)
	t.set(locatorSet).Ascend(hash, func(item state.Item) bool {
		arrival, ok := bytes.CutPrefix(item.Key, hash)
		if !ok {
			return false
		}
		stored, _ := t.set(rowsSet).Get(arrival)
		return !bytes.Equal(t.layout.Current(stored), row) || visit(arrival, stored)
	})
}

// eachStored visits every row. Visit may change other sets.
func (t *Table) eachStored(visit func(state.Item)) {
	t.set(rowsSet).Ascend(nil, func(item state.Item) bool {
		visit(item)
		return true
	})
}

// Copies returns how many copies of row i of b a stored table holds now, counting up to most.
func (t *Table) Copies(b *changelog.Batch, i int, most int64) (copies int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.row = changelog.AppendRow(t.row[:0], b.Cols, i)
	if t.layout.order == byArrival {
		t.locate(t.row, func(_, _ []byte) bool {
			copies++
			return copies < most
		})
		return copies
	}
	t.key = AppendKey(t.key[:0], b, t.layout.Key, i)
	if stored, ok := t.set(rowsSet).Get(t.key); ok && bytes.Equal(t.layout.Current(stored), t.layout.Current(t.row)) {
		return 1
	}
	return 0
}

// Find appends to dst the row that now has a key: the primary key, if index is 0, or else a unique index's.
func (t *Table) Find(dst []byte, index catalog.ID, key []byte) (row []byte, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := rowsSet
	if index != 0 {
		name = indexSet(index)
	} else if bytes.Compare(key, t.greatest) > 0 {
		return dst, false
	}
	stored, found := t.set(name).Get(key)
	if !found {
		return dst, false
	}
	return append(dst, t.layout.Current(stored)...), true
}

// Len returns the number of rows.
func (t *Table) Len() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.set(rowsSet).Len()
}

// Expire drops the rows that arrived before a time, from a table in order of arrival.
// The owner calls it after applying the rows of a moment, now. It reports whether any rows are left.
func (t *Table) Expire(now, before int64) (left bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows, arrivals := t.set(rowsSet), t.set(arrivalsSet)
	const second = 1_000_000
	if last, ok := rows.Last(); ok {
		if noted, ok := arrivals.Last(); !ok || !bytes.Equal(noted.Value, last.Key) {
			arrivals.Put(state.AppendTime(nil, now/second*second+second), slices.Clone(last.Key))
		}
	}
	for mark, ok := arrivals.First(); ok && state.ReadTime(mark.Key) <= before; mark, ok = arrivals.First() {
		for first, ok := rows.First(); ok && bytes.Compare(first.Key, mark.Value) <= 0; first, ok = rows.First() {
			t.key, t.old = append(t.key[:0], first.Key...), append(t.old[:0], first.Value...)
			t.removeArrival(&changelog.Batch{}, 0)
		}
		arrivals.Delete(slices.Clone(mark.Key))
		t.set(notesSet).Put(expiredNote, nil)
	}
	return rows.Len() > 0
}

var expiredNote = []byte("x")

// HasExpired reports whether [Table.Expire] has ever dropped rows.
func (t *Table) HasExpired() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, expired := t.set(notesSet).Get(expiredNote)
	return expired
}
