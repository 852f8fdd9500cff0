package state

import (
	"bytes"
	"encoding/binary"
	"slices"

	"streamsql/internal/guard"
)

// ColdStore keeps evicted entries, one by one, for all shards of a job or table.
type ColdStore interface {
	// Get returns the key's value, which may lie in buffer.
	Get(buffer *[]byte, key []byte) (value []byte, found bool, err error)
	// Write durably applies the changes that fill makes: at most so many, in ascending key order.
	Write(changes int, fill func(w ColdWriter) error) error
}

// ColdWriter takes changes to a [ColdStore]. Keys and values are lent.
type ColdWriter interface {
	Set(key, value []byte) error
	Delete(key []byte) error
}

// appendColdKey orders entries by hash before key, which makes sorting them cheap
// and keeps the shards' ranges apart.
func (m *Map) appendColdKey(dst []byte, h Hash, key []byte) []byte {
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, m.name), uint32(h)), key...)
}

// readCold returns an evicted value, which is lent until the shard reads another.
func (m *Map) readCold(h Hash, key []byte) (value []byte, found bool) {
	s := m.shard
	s.coldKey = m.appendColdKey(s.coldKey[:0], h, key)
	value, found, err := s.cold.Get(&s.coldBuffer, s.coldKey)
	if err != nil {
		panic(guard.Abort{Err: err})
	}
	return value, found
}

// peek is Get, but leaves an evicted entry where it is, and lends its value as readCold does.
func (m *Map) peek(h Hash, key []byte) []byte {
	if _, e := m.probe(h, key); e != nil {
		return m.value(e)
	} else if !m.cold {
		return nil
	}
	value, _ := m.readCold(h, key)
	return value
}

func (m *Map) fetch(h Hash, key []byte) ID {
	value, found := m.readCold(h, key)
	if !found {
		return None
	}
	id, e := m.install(h, key, value)
	e.flags |= onDisk
	return id
}

// MarkCold readies the shard for [Shard.Evict]. A checkpoint must follow first,
// since its summary is what tells a later load to look for evicted entries.
func (s *Shard) MarkCold() {
	for _, m := range s.maps {
		if m.Memory() >= minEvictable {
			m.cold = true
		}
	}
}

// minEvictable spares small maps the cost of looking on disk for absent keys.
const minEvictable = 256 << 10

// Evict moves about the given share of the shard to the cold store, least recently
// used entries first. It takes only entries that are as the last checkpoint has
// them, and that checkpoint must be durable; so the cold store never runs ahead of
// a checkpoint, and need not be written together with one.
func (s *Shard) Evict(share float64) error {
	for _, m := range s.inOrder {
		if !m.cold {
			continue
		}
		victims := m.victims(int64(share * float64(m.live+entrySize*int64(m.count))))
		if err := s.cold.Write(len(victims), func(w ColdWriter) error { return m.writeCold(w, victims) }); err != nil {
			return err
		}
		for _, v := range victims {
			m.entry(ID(uint32(v))).flags &^= inUse
		}
		m.rebuild()
		s.renumbered++
		if s.log.sweepMap == m.name {
			s.log.sweepID = 0
		}
	}
	return nil
}

// victims returns hash<<32 | ID for entries that add up to size, in cold key order.
func (m *Map) victims(size int64) []uint64 {
	var victims []uint64
	for _, use := range []flags{0, recent} {
		for id := ID(0); id < m.next && size > 0; id++ {
			if e := m.entry(id); e.flags&(inUse|changed|recent) == inUse|use {
				victims = append(victims, uint64(e.hash)<<32|uint64(id))
				size -= int64(e.keyLen + e.valueLen + entrySize)
			}
		}
	}
	slices.Sort(victims)
	for start, end := 0, 0; start < len(victims); start = end {
		for end < len(victims) && victims[end]>>32 == victims[start]>>32 {
			end++
		}
		slices.SortFunc(victims[start:end], func(a, b uint64) int {
			return bytes.Compare(m.Key(ID(uint32(a))), m.Key(ID(uint32(b))))
		})
	}
	return victims
}

func (m *Map) writeCold(w ColdWriter, victims []uint64) error {
	var key []byte
	for _, v := range victims {
		id := ID(uint32(v))
		e := m.entry(id)
		key = m.appendColdKey(key[:0], e.hash, m.Key(id))
		var err error
		switch {
		case e.flags&ghost != 0:
			err = w.Delete(key)
		case e.flags&logged != 0: // Any other was read from the cold store, and has not changed.
			err = w.Set(key, m.value(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rebuild copies the entries in use to new memory, which frees the rest.
func (m *Map) rebuild() {
	old := *m
	*m = Map{shard: old.shard, name: old.name, removed: old.removed, cold: old.cold}
	for from := range old.All {
		was := old.entry(from)
		id, e := m.install(was.hash, old.Key(from), old.value(was))
		e.flags = was.flags &^ (listed | recent)
		if e.flags&changed != 0 {
			m.touch(id, e)
		}
	}
}
