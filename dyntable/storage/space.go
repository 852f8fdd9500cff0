package storage

import (
	"slices"

	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// Space is the place of one set of shards: a job's operators, or a table's rows.
type Space struct {
	db     *DB
	blocks Key
	cold   *coldStore
	// Shards is the state, in memory.
	Shards []*state.Shard
	// saved is as of the last Freeze.
	saved SpaceRecord
}

// SpaceRecord is what a checkpoint's description says of a space.
type SpaceRecord struct {
	// Generation grows when the number of shards changes, which starts new logs.
	Generation uint32
	Shards     []ShardRecord
}

// ShardRecord describes one shard's log of blocks.
type ShardRecord struct {
	state.Summary
	// KeepFrom is the first checkpoint whose blocks count.
	KeepFrom uint64
}

// OpenSpace loads space number of an object into count shards, however many wrote it.
func (db *DB) OpenSpace(id catalog.ID, number uint32, record SpaceRecord, count int) (*Space, error) {
	// Without a checkpoint nothing has been evicted, and any files are those of a job that is being replaced.
	evicted := &coldStore{db: db, list: Of(id, cold).Uint32(number)}
	if len(record.Shards) > 0 {
		var err error
		if evicted, err = db.openCold(evicted.list); err != nil {
			return nil, err
		}
	}
	s := &Space{db: db, blocks: Of(id, blocks).Uint32(number), cold: evicted, saved: record}
	rescaled := len(record.Shards) != count
	var summaries []state.Summary
	for _, shard := range record.Shards {
		summaries = append(summaries, shard.Summary)
	}
	var group guard.Group
	for index := range count {
		shard := state.NewShard(index, count, evicted)
		s.Shards = append(s.Shards, shard)
		shard.Restore(summaries)
		group.Go(func() error {
			for writer := range record.Shards {
				if rescaled || writer == index {
					if err := s.load(shard, record, writer); err != nil {
						return err
					}
				}
			}
			if rescaled {
				shard.Rewrite()
			}
			return nil
		})
	}
	if rescaled {
		s.saved = SpaceRecord{Generation: record.Generation + 1, Shards: make([]ShardRecord, count)}
	}
	return s, group.Wait()
}

// HasEvicted reports whether some of a space's entries may be only in cold files.
func (db *DB) HasEvicted(id catalog.ID, number uint32) (bool, error) {
	names, _, err := db.Get(nil, Of(id, cold).Uint32(number))
	return len(names) > 0, err
}

// ScratchSpace returns shards that are never written.
func ScratchSpace(count int) *Space {
	s := &Space{}
	for index := range count {
		s.Shards = append(s.Shards, state.NewShard(index, count, nil))
	}
	return s
}

func (s *Space) log(record SpaceRecord, shard int) Key {
	return s.blocks.Uint32(record.Generation).Uint32(uint32(shard))
}

func (s *Space) load(into *state.Shard, record SpaceRecord, writer int) error {
	log := s.log(record, writer)
	return s.db.Scan(log.Uint64(record.Shards[writer].KeepFrom), log.End(), func(_, block []byte) error {
		if err := into.Load(block); err != nil {
			return Damaged(err)
		}
		return nil
	})
}

// Freeze adds to w what has changed since the last checkpoint. The function that it
// returns drops the blocks that are superseded, and is for when w has been committed.
func (s *Space) Freeze(w *Write, sequence uint64) (record SpaceRecord, trim func() error, err error) {
	before := s.saved
	record = SpaceRecord{Generation: before.Generation, Shards: slices.Clone(before.Shards)}
	var group guard.Group
	for index, shard := range s.Shards {
		group.Go(func() error {
			part, prefix, n := w.Part(), s.log(record, index).Uint64(sequence), uint32(0)
			keepFrom, err := shard.Freeze(sequence, func(block []byte) error {
				n++
				return part.Set(prefix.Uint32(n), block)
			})
			record.Shards[index] = ShardRecord{shard.Summary(), max(keepFrom, before.Shards[index].KeepFrom, 1)}
			return err
		})
	}
	err = group.Wait()
	s.saved = record
	return record, func() error { return s.trim(before, record) }, err
}

func (s *Space) trim(before, after SpaceRecord) error {
	for index, shard := range after.Shards {
		log := s.log(after, index)
		var err error
		switch was := before.Shards[index].KeepFrom; {
		case was == 0 && index == 0 && after.Generation > 1:
			err = s.db.Discard(s.blocks, log)
		case was != 0 && shard.KeepFrom > was:
			err = s.db.Discard(log, log.Uint64(shard.KeepFrom))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// StartOver makes the next checkpoint hold everything. It is for when a frozen one could not be stored.
func (s *Space) StartOver() {
	s.saved = SpaceRecord{Generation: s.saved.Generation + 1, Shards: make([]ShardRecord, len(s.Shards))}
	for _, shard := range s.Shards {
		shard.Rewrite()
	}
}

// Drop deletes all that the space has on disk.
func (s *Space) Drop() error {
	if err := s.db.Discard(s.blocks, s.blocks.End()); err != nil {
		return err
	}
	return s.db.Discard(s.cold.list, s.cold.list.End())
}

// Memory returns the bytes that the shards hold in memory.
func (s *Space) Memory() (bytes int64) {
	for _, shard := range s.Shards {
		bytes += shard.Memory()
	}
	if s.cold != nil {
		bytes += s.cold.memory()
	}
	return bytes
}

// MarkCold is [state.Shard.MarkCold] for every shard.
func (s *Space) MarkCold() {
	for _, shard := range s.Shards {
		shard.MarkCold()
	}
}

// Evict is [state.Shard.Evict] for every shard.
func (s *Space) Evict(share float64) error {
	var group guard.Group
	for _, shard := range s.Shards {
		group.Go(func() error { return shard.Evict(share) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.cold.tidy()
}
