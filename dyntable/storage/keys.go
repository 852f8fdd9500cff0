package storage

import (
	"encoding/binary"
	"slices"

	"streamsql/internal/catalog"
)

// The keys. Numbers are big-endian. Everything that belongs to a relation or a job
// lies under its ID, so that one range deletion drops it.
//
//	c                                          the catalog
//	f                                          the format version
//	o ID b sequence                            a bad row
//	o ID d space                               the names of the files of evicted entries
//	o ID k                                     the last checkpoint's description
//	o ID k counter                             where a sequence stands
//	o ID l epoch part                          the log of a relation's changes
//	o ID m output                              how far a job has written to a stored table
//	o ID m                                     that a replicated table has been copied
//	o ID p                                     a job's plan
//	o ID r piece                               a piece of the receipts of a job's checkpoint
//	o ID s space generation shard sequence n   a block of state
//	v name                                     a savepoint
//	r stream d, r stream p                     a stream of replication, and its progress
var (
	// CatalogKey is the key of the catalog.
	CatalogKey = Key("c")
	// StreamsKey is the prefix of all streams.
	StreamsKey    = Key("r")
	formatKey     = Key("f")
	savepointsKey = Key("v")
)

// Key is a key, or the prefix of some.
type Key []byte

// The parts of an object.
const (
	BadRows    = 'b'
	cold       = 'd'
	Checkpoint = 'k'
	Log        = 'l'
	Mark       = 'm'
	Plan       = 'p'
	Receipts   = 'r'
	blocks     = 's'
)

// Object returns the prefix of all that belongs to a relation or job.
func Object(id catalog.ID) Key { return Key("o").Uint32(uint32(id)) }

// Of returns the prefix of one part of an object.
func Of(id catalog.ID, part byte) Key { return append(Object(id), part) }

// Uint32 returns the key extended by a number.
func (k Key) Uint32(n uint32) Key { return binary.BigEndian.AppendUint32(slices.Clip(k), n) }

// Uint64 returns the key extended by a number.
func (k Key) Uint64(n uint64) Key { return binary.BigEndian.AppendUint64(slices.Clip(k), n) }

// End returns the least key above all that begin with k.
func (k Key) End() Key {
	end := slices.Clone(k)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// Forget deletes all that belongs to an object but its plan and its log.
func (w *Write) Forget(id catalog.ID) {
	w.DeleteRange(Object(id), Of(id, Log))
	w.DeleteRange(Of(id, Log).End(), Of(id, Plan))
	w.DeleteRange(Of(id, Plan).End(), Object(id).End())
}
