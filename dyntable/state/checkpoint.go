package state

import (
	"encoding/binary"
	"errors"
)

// A shard's checkpoints form a log of blocks. Each checkpoint adds records for
// the entries that changed, and loading replays the blocks in order. When the log
// is much larger than the state, a sweep marks every entry as changed, a few at each
// checkpoint; once it is through, the blocks from before it began are dropped. So a
// checkpoint's cost follows what changed, and the log stays within a few times the state.
//
//	block:  map name (4 bytes), records
//	record: kind (1), hash (4), key length, value length (uvarints), key, value
const (
	recordPut = iota
	recordRemove
	recordGhost

	blockSize = 128 << 10
	// recordOverhead is about what a record adds to its key and value.
	recordOverhead = 8
	logSlack       = 256 << 10
)

type logState struct {
	// bytes is the size of the log, and sweptBytes the part written since the sweep began.
	bytes, sweptBytes int64
	// sweepFrom is the checkpoint at which the sweep began, or 0 if there is none.
	sweepFrom uint64
	// sweepMap and sweepID are where the sweep goes on.
	sweepMap uint32
	sweepID  ID
	block    []byte
	// hashes are those of the block being loaded.
	hashes []Hash
}

// Summary is what a checkpoint must keep of a shard besides its blocks.
type Summary struct {
	Sequence uint64
	// Cold names the maps that have evicted entries.
	Cold []uint32 `json:",omitempty"`
}

func appendRecord(dst []byte, kind byte, h Hash, key, value []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, kind), uint32(h))
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	return append(append(dst, key...), value...)
}

var errDamagedBlock = errors.New("damaged block of state")

func readRecord(src []byte) (kind byte, h Hash, key, value, rest []byte, err error) {
	if len(src) < 7 {
		return 0, 0, nil, nil, nil, errDamagedBlock
	}
	kind, h, src = src[0], Hash(binary.LittleEndian.Uint32(src[1:])), src[5:]
	var lengths [2]uint64
	for i := range lengths {
		length, n := binary.Uvarint(src)
		if n <= 0 || length > uint64(len(src)) {
			return 0, 0, nil, nil, nil, errDamagedBlock
		}
		lengths[i], src = length, src[n:]
	}
	end := lengths[0] + lengths[1]
	if kind > recordGhost || end > uint64(len(src)) {
		return 0, 0, nil, nil, nil, errDamagedBlock
	}
	return kind, h, src[:lengths[0]], src[lengths[0]:end], src[end:], nil
}

// Freeze passes to write, in order, the blocks of checkpoint number sequence,
// which counts from 1. A block is lent. If keepFrom is not 0, the blocks of
// checkpoints before that one can be dropped together with this one's writing.
//
// If the checkpoint is not stored, the shard must be loaded anew.
func (s *Shard) Freeze(sequence uint64, write func(block []byte) error) (keepFrom uint64, err error) {
	for _, t := range s.timers {
		t.storeYoung()
	}
	all := s.inOrder
	swept := s.sweep(all, sequence)
	for _, m := range all {
		err := m.freeze(&s.log.block, func(block []byte) error {
			s.log.bytes += int64(len(block))
			s.log.sweptBytes += int64(len(block))
			return write(block)
		})
		if err != nil {
			return 0, err
		}
	}
	if cap(s.log.block) > 2*blockSize {
		s.log.block = nil
	}
	if swept {
		keepFrom = s.log.sweepFrom
		s.log = logState{bytes: s.log.sweptBytes, block: s.log.block}
	}
	return keepFrom, nil
}

// sweep marks more entries for rewriting, if that is due, and reports whether it got through.
func (s *Shard) sweep(all []*Map, sequence uint64) bool {
	log := &s.log
	var live, changes int64
	for _, m := range all {
		live += m.live + recordOverhead*int64(m.count)
		changes += int64(len(m.removed))
	}
	if log.sweepFrom == 0 {
		if log.bytes <= 2*live+logSlack {
			return false
		}
		log.sweepFrom, log.sweptBytes = sequence, 0
	}
	for _, m := range all {
		for _, id := range m.dirty {
			e := m.entry(id)
			changes += int64(e.keyLen + e.valueLen + recordOverhead)
		}
	}
	budget := 2*changes + logSlack
	for _, m := range all {
		if m.name < log.sweepMap {
			continue
		}
		if m.name > log.sweepMap {
			log.sweepMap, log.sweepID = m.name, 0
		}
		for ; log.sweepID < m.next; log.sweepID++ {
			if budget < 0 {
				return false
			}
			if e := m.entry(log.sweepID); e.flags&(logged|changed) == logged {
				budget -= int64(e.keyLen + e.valueLen + recordOverhead)
				m.touch(log.sweepID, e)
			}
		}
	}
	return true
}

func (m *Map) freeze(buffer *[]byte, write func([]byte) error) error {
	const header = 4
	block := append(binary.LittleEndian.AppendUint32((*buffer)[:0], m.name), m.removed...)
	m.removed = nil
	for _, id := range m.dirty {
		e := m.entry(id)
		e.flags &^= listed
		if e.flags&changed == 0 {
			continue
		}
		e.flags = e.flags&^changed | logged
		if len(block) >= blockSize {
			if err := write(block); err != nil {
				return err
			}
			block = block[:header]
		}
		kind := byte(recordPut)
		if e.flags&ghost != 0 {
			kind = recordGhost
		}
		block = appendRecord(block, kind, e.hash, m.arena.at(e.at)[:e.keyLen], m.value(e))
	}
	m.dirty, *buffer = m.dirty[:0], block
	if len(block) == header {
		return nil
	}
	return write(block)
}

// Summary returns the shard's summary, for the checkpoint just frozen.
func (s *Shard) Summary() Summary {
	summary := Summary{Sequence: s.sequence}
	for _, m := range s.inOrder {
		if m.cold {
			summary.Cold = append(summary.Cold, m.name)
		}
	}
	return summary
}

// Restore begins loading a checkpoint into an empty shard, with the summaries of
// all the shards that wrote it.
func (s *Shard) Restore(summaries []Summary) {
	for _, summary := range summaries {
		s.sequence = max(s.sequence, summary.Sequence)
		for _, name := range summary.Cold {
			s.named(name).cold = true
		}
	}
}

// Load replays the records of a block that belong to the shard's key groups.
func (s *Shard) Load(block []byte) error {
	if len(block) < 4 {
		return errDamagedBlock
	}
	m := s.named(binary.LittleEndian.Uint32(block))
	s.log.bytes += int64(len(block))
	s.log.hashes = s.log.hashes[:0]
	for rest := block[4:]; len(rest) > 0; {
		_, h, _, _, after, err := readRecord(rest)
		if err != nil {
			return err
		}
		rest, s.log.hashes = after, append(s.log.hashes, h)
	}
	m.Warm(s.log.hashes)
	for rest := block[4:]; len(rest) > 0; {
		kind, h, key, value, after, _ := readRecord(rest) // It has been read before.
		if rest = after; h.Shard(s.count) != s.index {
			continue
		}
		if id, _ := m.probe(h, key); id != None {
			m.drop(id)
		}
		if kind == recordRemove {
			continue
		}
		_, e := m.install(h, key, value)
		e.flags |= logged
		if m.cold {
			e.flags |= onDisk
		}
		if kind == recordGhost {
			e.flags |= ghost
		}
	}
	return nil
}

// install makes a clean entry.
func (m *Map) install(h Hash, key, value []byte) (ID, *entry) {
	id, e := m.insert(h, key, len(value))
	e.valueLen = uint32(len(value))
	m.live += int64(len(value))
	copy(m.value(e), value)
	return id, e
}

// Rewrite makes the next checkpoint hold every entry, so that it starts a new log.
func (s *Shard) Rewrite() {
	s.log = logState{}
	for _, m := range s.maps {
		for id := range m.All {
			m.touch(id, m.entry(id))
		}
	}
}
