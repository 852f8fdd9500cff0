package state

import (
	"cmp"
	"slices"
)

// Shard is the state of one worker of one job or table.
type Shard struct {
	// index is which of count shards this is.
	index, count int
	maps         map[uint32]*Map
	inOrder      []*Map
	// cold is nil in a scratch shard.
	cold                ColdStore
	coldKey, coldBuffer []byte
	sequence            uint64
	log                 logState
	// renumbered counts the times that entries have changed their IDs.
	renumbered int
	timers     []*Timers
	// versions is the bytes of the old nodes that its sorted sets keep for readers.
	versions int64
}

// NewShard returns shard index of count, which keeps what it evicts in cold.
func NewShard(index, count int, cold ColdStore) *Shard {
	return &Shard{index: index, count: count, maps: map[uint32]*Map{}, cold: cold}
}

// NewScratch returns a shard that is never checkpointed or evicted. It takes keys of any group.
func NewScratch() *Shard { return NewShard(0, 1, nil) }

// NewScratchMap returns a map in a scratch shard of its own.
func NewScratchMap() *Map { return NewScratch().Scope(0).Map() }

func (s *Shard) named(name uint32) *Map {
	m := s.maps[name]
	if m == nil {
		m = &Map{shard: s, name: name}
		at, _ := slices.BinarySearchFunc(s.inOrder, name, func(m *Map, name uint32) int { return cmp.Compare(m.name, name) })
		s.maps[name], s.inOrder = m, slices.Insert(s.inOrder, at, m)
	}
	return m
}

// Memory returns the bytes that the shard holds in memory.
func (s *Shard) Memory() int64 {
	n := s.versions
	for _, m := range s.inOrder {
		n += m.Memory()
	}
	return n
}

// Scope names the state of one owner, such as an operator. State is found again
// after a restart by its owner's number and the order in which the owner asked for
// it, so an owner asks in its constructor, always in the same order.
type Scope struct {
	shard  *Shard
	first  uint32
	maps   []*Map
	timers []*Timers
}

const scopeBits = 12

// Scope returns the scope of an owner, numbered below 2^20.
func (s *Shard) Scope(owner int) *Scope { return &Scope{shard: s, first: uint32(owner) << scopeBits} }

// KeepOnly forgets what was loaded for all owners but some. It leaves the log with the next sweep.
func (s *Shard) KeepOnly(owners []int) {
	s.inOrder = slices.DeleteFunc(s.inOrder, func(m *Map) bool { return !slices.Contains(owners, int(m.name>>scopeBits)) })
	clear(s.maps)
	for _, m := range s.inOrder {
		s.maps[m.name] = m
	}
}

// Map returns the scope's next map.
func (s *Scope) Map() *Map {
	if len(s.maps) == 1<<scopeBits {
		panic("state: too many maps in one scope")
	}
	m := s.shard.named(s.first + uint32(len(s.maps)))
	s.maps = append(s.maps, m)
	return m
}

// Sequence returns a number above all that it has returned for the shard's key
// groups, also before a restart. It serves to record the order of arrival.
func (s *Scope) Sequence() uint64 {
	s.shard.sequence++
	return s.shard.sequence
}

// Memory returns the bytes that the scope's maps hold in memory.
func (s *Scope) Memory() (bytes int64) {
	for _, m := range s.maps {
		bytes += m.Memory()
	}
	return bytes
}

// Size returns the bytes of the keys and values that the scope has in memory, and their number.
func (s *Scope) Size() (bytes, entries int64) {
	for _, m := range s.maps {
		bytes, entries = bytes+m.live, entries+int64(m.count)
	}
	for _, t := range s.timers {
		for _, y := range t.young {
			bytes, entries = bytes+int64(y.end-y.start)+12, entries+1
		}
	}
	return bytes, entries
}

// Reset empties the maps of a scratch scope.
func (s *Scope) Reset() {
	s.shard.renumbered++
	for _, m := range s.maps {
		m.Reset()
	}
}

// Owns reports whether a hash lies in one of the shard's key groups.
func (s *Scope) Owns(h Hash) bool { return h.Shard(s.shard.count) == s.shard.index }
