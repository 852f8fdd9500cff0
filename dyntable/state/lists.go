package state

import "encoding/binary"

// Lists keeps, under each key, records in the order they were added. A record
// must say itself where it ends.
//
// The newest records lie in the key's head entry, after the number of full chunks
// (4 bytes) and the list's weight (8). A head that is full is moved to a chunk of
// its own, so adding to a long list dirties little.
type Lists struct {
	heads, chunks *Map
	key           []byte
}

const (
	listHeader = 12
	chunkSize  = 8<<10 - 64
)

// Lists returns the scope's next lists.
func (s *Scope) Lists() *Lists { return &Lists{heads: s.Map(), chunks: s.Map()} }

// Warm is as for a [Map].
func (l *Lists) Warm(hashes []Hash) { l.heads.Warm(hashes) }

func (l *Lists) chunkKey(h Hash, key []byte, n uint32) (Hash, []byte) {
	l.key = binary.LittleEndian.AppendUint32(append(l.key[:0], key...), n)
	return h.With(uint64(n)), l.key
}

// Append adds a record, and adds weight to the list's. It reports whether the list is new.
func (l *Lists) Append(h Hash, key, record []byte, weight int64) bool {
	id, added := l.heads.Add(h, key, listHeader+len(record))
	if added {
		clear(l.heads.Resize(id, listHeader))
	}
	head := l.heads.Value(id)
	used := len(head)
	if used+len(record) > chunkSize && used > listHeader {
		n := binary.LittleEndian.Uint32(head)
		chunkHash, chunkKey := l.chunkKey(h, key, n)
		l.chunks.Put(chunkHash, chunkKey, head[listHeader:])
		binary.LittleEndian.PutUint32(head, n+1)
		used = listHeader
	}
	size := used + len(record)
	head = l.heads.resize(id, size, used, max(size, min(2*size, chunkSize)))
	copy(head[used:], record)
	binary.LittleEndian.PutUint64(head[4:], binary.LittleEndian.Uint64(head[4:])+uint64(weight))
	return added
}

// List is one key's records. It is valid until they change.
type List struct {
	lists *Lists
	id    ID
	head  []byte
}

// Open returns the key's list, which may be empty.
func (l *Lists) Open(h Hash, key []byte) List {
	id := l.heads.Find(h, key)
	if id == None {
		return List{}
	}
	return List{lists: l, id: id, head: l.heads.Value(id)}
}

// Weight returns the sum of the weights that were appended.
func (l List) Weight() int64 {
	if l.head == nil {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(l.head[4:]))
}

// Chunks returns the number of runs of records.
func (l List) Chunks() int {
	if l.head == nil {
		return 0
	}
	return int(binary.LittleEndian.Uint32(l.head)) + 1
}

// Chunk returns a run of whole records.
func (l List) Chunk(n int) []byte {
	if n == l.Chunks()-1 {
		return l.head[listHeader:]
	}
	chunk, _ := l.lists.chunks.Get(l.lists.chunkKey(l.lists.heads.Hash(l.id), l.lists.heads.Key(l.id), uint32(n)))
	return chunk
}

// Clear deletes the list.
func (l List) Clear() {
	if l.head == nil {
		return
	}
	heads := l.lists.heads
	for n := range l.Chunks() - 1 {
		l.lists.chunks.Remove(l.lists.chunkKey(heads.Hash(l.id), heads.Key(l.id), uint32(n)))
	}
	heads.Delete(l.id)
}
