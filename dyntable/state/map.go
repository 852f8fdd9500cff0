package state

import (
	"math/bits"
	"slices"
)

// ID names an entry of a [Map] until it is deleted, or the step ends.
type ID int32

// None is the ID of an absent key.
const None ID = -1

// Map is a hash table from byte keys to byte values.
type Map struct {
	shard *Shard
	name  uint32

	// index is an open-addressed table of hash<<32 | ID+1, probed linearly.
	index []uint64
	shift uint8
	count int

	entries [][]entry
	next    ID
	unused  []ID
	arena   arena
	// live is the size of all keys and values.
	live int64

	// dirty lists the entries that may have changed since the last checkpoint, and
	// removed holds log records for the logged keys deleted since then.
	dirty   []ID
	removed []byte
	// cold says that some entries may be only on disk.
	cold bool
	// warmth keeps the loads of Warm from being optimised away.
	warmth uint64
}

// entry locates a block that holds the key and then the value.
type entry struct {
	at               address
	hash             Hash
	keyLen, valueLen uint32
	tag              int32
	class            uint8
	flags            flags
}

type flags uint8

const (
	inUse   flags = 1 << iota
	changed       // differs from the last checkpoint
	listed        // its ID is in Map.dirty; this outlives the entry
	logged        // the checkpoint log has a record of it
	onDisk        // the cold tier may have a copy
	ghost         // deleted, but kept to hide the cold copy
	recent        // used since the last eviction
)

const (
	entryPageBits = 17
	entrySize     = 28
)

func (m *Map) entry(id ID) *entry { return &m.entries[id>>entryPageBits][id&(1<<entryPageBits-1)] }

func (m *Map) home(h Hash) uint32 { return uint32(h) * 0x9e3779b1 >> m.shift }

// Warm starts loading what finding many keys will need, so that their cache misses overlap:
// first all of their index slots, then their entries, and then their bytes.
func (m *Map) Warm(hashes []Hash) {
	if m.count < 1<<11 {
		return
	}
	const group = 256
	var sum uint64
	var found [group]*entry
	for part := range slices.Chunk(hashes, group) {
		for _, h := range part {
			sum += m.index[m.home(h)]
		}
		n := 0
		for _, h := range part {
			at := m.home(h)
			slot := m.index[at]
			if Hash(slot>>32) != h {
				slot = m.index[(at+1)&uint32(len(m.index)-1)]
			}
			if Hash(slot>>32) == h && slot != 0 {
				found[n] = m.entry(ID(uint32(slot) - 1))
				n++
			}
		}
		for _, e := range found[:n] {
			sum += uint64(e.keyLen)
		}
		for _, e := range found[:n] {
			block := m.arena.at(e.at)
			sum += uint64(block[0]) + uint64(block[max(e.keyLen+e.valueLen, 1)-1])
		}
	}
	m.warmth = sum
}

// probe returns the entry in memory that has the key, ghost or not.
func (m *Map) probe(h Hash, key []byte) (ID, *entry) {
	if m.count == 0 {
		return None, nil
	}
	mask := uint32(len(m.index) - 1)
	for i := m.home(h); ; i = (i + 1) & mask {
		slot := m.index[i]
		if slot == 0 {
			return None, nil
		}
		if Hash(slot>>32) != h {
			continue
		}
		id := ID(uint32(slot) - 1)
		if e := m.entry(id); string(m.arena.at(e.at)[:e.keyLen]) == string(key) {
			return id, e
		}
	}
}

// Find returns the key's entry, or None.
func (m *Map) Find(h Hash, key []byte) ID {
	id, e := m.probe(h, key)
	switch {
	case e == nil && m.cold:
		return m.fetch(h, key)
	case e == nil || e.flags&ghost != 0:
		return None
	}
	e.flags |= recent
	return id
}

// Get returns the key's value.
func (m *Map) Get(h Hash, key []byte) ([]byte, bool) {
	if id := m.Find(h, key); id != None {
		return m.Value(id), true
	}
	return nil, false
}

// Add returns the key's entry. If there was none, it makes one with an empty
// value and room for a value of the given size.
func (m *Map) Add(h Hash, key []byte, room int) (id ID, added bool) {
	id, e := m.probe(h, key)
	switch {
	case e != nil:
		added = e.flags&ghost != 0
		e.flags = e.flags&^ghost | recent
		if added {
			m.touch(id, e)
		}
		return id, added
	case m.cold:
		if id = m.fetch(h, key); id != None {
			return id, false
		}
	}
	id, e = m.insert(h, key, room)
	m.touch(id, e)
	return id, true
}

// Put sets the key's value.
func (m *Map) Put(h Hash, key, value []byte) {
	id, _ := m.Add(h, key, len(value))
	m.Set(id, value)
}

// Remove deletes the key, if it is there.
func (m *Map) Remove(h Hash, key []byte) {
	if id := m.Find(h, key); id != None {
		m.Delete(id)
	}
}

// insert makes a clean entry for a key that is not in memory.
func (m *Map) insert(h Hash, key []byte, room int) (ID, *entry) {
	// A small index is kept sparse: a second probe is a mispredicted branch, which costs more than the rest of a search.
	if m.count*8 >= len(m.index)*5 || len(m.index) < 1<<15 && m.count*5 >= len(m.index) {
		m.growIndex()
	}
	id := m.newID()
	e := m.entry(id)
	class := classOf(len(key) + room)
	*e = entry{at: m.arena.alloc(class), hash: h, keyLen: uint32(len(key)), class: class, flags: e.flags&listed | inUse | recent}
	copy(m.arena.at(e.at), key)
	m.place(uint64(h)<<32 | uint64(id+1))
	m.count++
	m.live += int64(len(key))
	return id, e
}

func (m *Map) newID() ID {
	if n := len(m.unused); n > 0 {
		id := m.unused[n-1]
		m.unused = m.unused[:n-1]
		return id
	}
	id := m.next
	m.next++
	switch page := int(id >> entryPageBits); {
	case id == 0:
		m.entries = [][]entry{make([]entry, 1, 8)}
	case page == 0:
		m.entries[0] = append(m.entries[0], entry{})
	case page == len(m.entries):
		m.entries = append(m.entries, makeLarge[entry](1<<entryPageBits))
	}
	return id
}

func (m *Map) place(slot uint64) {
	mask := uint32(len(m.index) - 1)
	i := m.home(Hash(slot >> 32))
	for m.index[i] != 0 {
		i = (i + 1) & mask
	}
	m.index[i] = slot
}

func (m *Map) growIndex() {
	old := m.index
	m.index = makeLarge[uint64](max(2*len(old), 16))
	m.shift = uint8(32 - bits.TrailingZeros(uint(len(m.index))))
	for _, slot := range old {
		if slot != 0 {
			m.place(slot)
		}
	}
}

func (m *Map) touch(id ID, e *entry) {
	if e.flags&listed == 0 && m.shard.cold != nil {
		m.dirty = append(m.dirty, id)
		e.flags |= listed
	}
	e.flags |= changed
}

// Key returns an entry's key.
func (m *Map) Key(id ID) []byte {
	e := m.entry(id)
	return m.arena.at(e.at)[:e.keyLen:e.keyLen]
}

// Hash returns an entry's hash.
func (m *Map) Hash(id ID) Hash { return m.entry(id).hash }

// Tag returns a number that the owner may keep with an entry during a step. It
// is not stored, and its value at the start of a step is arbitrary.
func (m *Map) Tag(id ID) *int32 { return &m.entry(id).tag }

// Value returns an entry's value, for reading.
func (m *Map) Value(id ID) []byte { return m.value(m.entry(id)) }

func (m *Map) value(e *entry) []byte {
	end := e.keyLen + e.valueLen
	return m.arena.at(e.at)[e.keyLen:end:end]
}

// Edit returns an entry's value, for changing in place.
func (m *Map) Edit(id ID) []byte {
	e := m.entry(id)
	m.touch(id, e)
	return m.value(e)
}

// Set replaces an entry's value with a copy of one that does not lie in it.
func (m *Map) Set(id ID, value []byte) { copy(m.resize(id, len(value), 0, len(value)), value) }

// Resize makes an entry's value n bytes long and returns it for changing. The
// bytes that it had stay; any further ones are arbitrary.
func (m *Map) Resize(id ID, n int) []byte { return m.resize(id, n, n, n+n/2) }

// resize keeps at most keep bytes of the value. If the block is too small for n
// bytes, or far too large, it moves the entry to one with the given room.
func (m *Map) resize(id ID, n, keep, room int) []byte {
	e := m.entry(id)
	m.touch(id, e)
	keyLen := int(e.keyLen)
	if size := classSize(e.class); keyLen+n > size || n < int(e.valueLen) && keyLen+n < size/4 {
		class := classOf(keyLen + room)
		at := m.arena.alloc(class)
		copy(m.arena.at(at), m.arena.at(e.at)[:keyLen+min(keep, int(e.valueLen))])
		m.arena.release(e.at, e.class)
		e.at, e.class = at, class
	}
	m.live += int64(n) - int64(e.valueLen)
	e.valueLen = uint32(n)
	return m.value(e)
}

// Delete removes an entry.
func (m *Map) Delete(id ID) {
	e := m.entry(id)
	if e.flags&onDisk != 0 {
		m.Set(id, nil)
		e.flags |= ghost
		return
	}
	if e.flags&logged != 0 {
		m.removed = appendRecord(m.removed, recordRemove, e.hash, m.Key(id), nil)
	}
	m.drop(id)
}

// drop takes an entry out of memory.
func (m *Map) drop(id ID) {
	e := m.entry(id)
	mask := uint32(len(m.index) - 1)
	hole := m.home(e.hash)
	for ID(uint32(m.index[hole])-1) != id {
		hole = (hole + 1) & mask
	}
	// Close the hole by moving back each later slot that may sit there.
	for i := (hole + 1) & mask; m.index[i] != 0; i = (i + 1) & mask {
		if home := m.home(Hash(m.index[i] >> 32)); (i-home)&mask >= (i-hole)&mask {
			m.index[hole], hole = m.index[i], i
		}
	}
	m.index[hole] = 0
	m.arena.release(e.at, e.class)
	m.live -= int64(e.keyLen + e.valueLen)
	m.count--
	e.flags &= listed
	m.unused = append(m.unused, id)
}

// Reset empties a map of a scratch shard, and keeps its memory if that is modest.
func (m *Map) Reset() {
	if m.Memory() > 4*(m.live+64*int64(m.count))+1<<16 {
		*m = Map{shard: m.shard, name: m.name}
		return
	}
	for id := m.next - 1; m.count > 0; id-- {
		if e := m.entry(id); e.flags&inUse != 0 {
			m.arena.release(e.at, e.class)
			e.flags = 0
			m.count--
			m.unused = append(m.unused, id)
		}
	}
	clear(m.index)
	m.live = 0
}

// All visits the entries of a map of a scratch shard.
func (m *Map) All(yield func(ID) bool) {
	for id := range m.next {
		if m.entry(id).flags&inUse != 0 && !yield(id) {
			return
		}
	}
}

// Len returns the number of entries in memory.
func (m *Map) Len() int { return m.count }

// Memory returns the bytes that the map holds in memory.
func (m *Map) Memory() int64 {
	return m.arena.reserved + 8*int64(len(m.index)) + entrySize*int64(m.next) + int64(cap(m.removed))
}
