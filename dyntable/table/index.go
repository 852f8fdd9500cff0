package table

import (
	"bytes"
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// A slice of a build ends after so many rows or bytes, which take well under a millisecond.
const (
	sliceRows  = 256
	sliceBytes = 256 << 10
)

// The note of an index is its set's name, which begins with builtNote, once it is whole.
// Until then it has halfNote, by which what a crash leaves of it is found.
const (
	builtNote = 'i'
	halfNote  = 'h'
)

func indexNote(kind byte, id catalog.ID) []byte {
	return binary.BigEndian.AppendUint32([]byte{kind}, uint32(id))
}

func indexSet(id catalog.ID) []byte { return indexNote(builtNote, id) }

// build is an index in the making, which no reader uses. It has the rows that lie before next,
// or all once it is done, and changes to those rows keep it up.
type build struct {
	catalog.Index
	next []byte
	done bool
	// keyer is set if duplicates are refused. Suspects counts the rows that changes have added, and that were refusable then.
	keyer    *Keyer
	suspects map[string]int64
	row      *changelog.Batch
}

// Prepare does a slice of the work that [Table.Redefine] would do to build indexes, and reports whether there
// is more. The table is read and changed as ever between slices. Redefine or [Table.Abandon] must follow.
// An index that comes together with a new column is left to Redefine.
func (t *Table) Prepare(relation *catalog.Relation) (more bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, index := range relation.Indexes {
		if t.isBuilt(index) || len(relation.Columns) != len(t.layout.Types) {
			continue
		}
		if b := t.buildOf(index, t.layout.stored); !b.done {
			return true, t.buildSlice(b)
		}
	}
	return false, nil
}

// Abandon drops what Prepare has built and Redefine has not taken.
func (t *Table) Abandon() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropIndexesBut(t.indexes)
}

func (t *Table) isBuilt(index catalog.Index) bool {
	_, built := t.set(notesSet).Get(indexSet(index.ID))
	return built
}

// buildOf returns the build of an index, which it begins if need be. With check, a unique one refuses duplicates.
func (t *Table) buildOf(index catalog.Index, check bool) *build {
	if i := slices.IndexFunc(t.builds, func(b *build) bool { return b.ID == index.ID }); i >= 0 {
		return t.builds[i]
	}
	b := &build{Index: index, suspects: map[string]int64{}, row: changelog.NewBatch(t.layout.Types)}
	if index.Unique && check {
		b.keyer = &Keyer{Index: index}
	}
	t.set(indexSet(index.ID)).Clear()
	t.set(notesSet).Put(indexNote(halfNote, index.ID), nil)
	t.builds = append(t.builds, b)
	return b
}

func (t *Table) buildSlice(b *build) (err error) {
	rows, size := 0, 0
	b.done = true
	t.set(rowsSet).Ascend(b.next, func(item state.Item) bool {
		if rows++; rows > sliceRows || size > sliceBytes {
			b.next, b.done = slices.Concat(item.Key, item.Value), false
			return false
		}
		size += len(item.Value)
		t.addToIndex(b.Index, t.layout.decodeInto(b.row, item.Value), 0, item.Value, item.Count)
		if b.keyer != nil {
			err = t.check(b)
		}
		return err == nil
	})
	return err
}

// applyToBuilds keeps up the builds that have passed a row, which lies under t.key.
func (t *Table) applyToBuilds(rows *changelog.Batch, i int, stored []byte, weight int64) {
	for _, b := range t.builds {
		if t.indexKey = append(append(t.indexKey[:0], t.key...), stored...); !b.done && bytes.Compare(t.indexKey, b.next) >= 0 {
			continue
		}
		t.addToIndex(b.Index, rows, i, stored, weight)
		switch {
		case b.keyer == nil:
		case weight > 0:
			if t.layout.decodeInto(b.row, stored); t.check(b) != nil {
				b.suspects[string(stored)] += weight
			}
		case b.suspects[string(stored)] > 0:
			b.suspects[string(stored)] += weight
		}
	}
}

// check fails if the key of b.row cannot be computed, or if the index has it twice.
func (t *Table) check(b *build) error {
	key, has, err := b.keyer.Append(t.indexKey[:0], b.row, 0)
	if t.indexKey = key; !has {
		return err
	}
	var copies int64
	t.set(indexSet(b.ID)).Ascend(key, func(item state.Item) bool {
		if !bytes.Equal(item.Key, key) {
			return false
		}
		copies += item.Count
		return copies < 2
	})
	if copies < 2 {
		return nil
	}
	return sqlerr.New(sqlerr.UniqueViolation, "could not create unique index %q", b.Name).
		WithDetail("Key %s is duplicated.", b.keyer.text(t.layout.Relation, b.row, 0))
}

// finishBuild builds what is left of an index, and lets readers at it.
func (t *Table) finishBuild(b *build) error {
	for !b.done {
		if err := t.buildSlice(b); err != nil {
			return err
		}
	}
	for stored, copies := range b.suspects {
		if t.layout.decodeInto(b.row, []byte(stored)); copies <= 0 {
			continue
		}
		if err := t.check(b); err != nil {
			return err
		}
	}
	t.set(notesSet).Delete(indexNote(halfNote, b.ID))
	t.set(notesSet).Put(indexSet(b.ID), nil)
	return nil
}

// dropIndexesBut drops all other indexes, and any that is half built.
func (t *Table) dropIndexesBut(keep []catalog.Index) {
	var stale [][]byte
	idOf := func(note []byte) catalog.ID { return catalog.ID(binary.BigEndian.Uint32(note[1:])) }
	t.set(notesSet).Ascend([]byte{halfNote}, func(item state.Item) bool {
		if item.Key[0] > builtNote {
			return false
		}
		if item.Key[0] == halfNote || !slices.ContainsFunc(keep, func(index catalog.Index) bool { return index.ID == idOf(item.Key) }) {
			stale = append(stale, slices.Clone(item.Key))
		}
		return true
	})
	for _, note := range stale {
		t.set(notesSet).Delete(note)
		t.set(indexSet(idOf(note))).Clear()
	}
	t.indexes, t.builds, t.keyers = keep, nil, nil
}
