package storage

import (
	"context"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// spillSize is where a part stops being a batch and becomes an sstable. Ingesting
// one skips the write-ahead log and the memtable, but costs several syncs.
const spillSize = 2 << 20

// Write is one atomic, durable change. It is made of parts whose key ranges do not
// overlap, and which different goroutines may fill. It ends with Commit or Abort.
type Write struct {
	db      *DB
	mu      sync.Mutex
	parts   []*Part
	deleted [][2]Key
	// Frees lets the write use the disk's reserve, because it makes room.
	Frees bool
}

// Part takes keys in ascending order.
type Part struct {
	db    *DB
	batch *pebble.Batch
	table *sstable.Writer
	path  string
	size  int64
}

// NewWrite begins a write.
func (db *DB) NewWrite() *Write { return &Write{db: db} }

// Part adds a part.
func (w *Write) Part() *Part {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := &Part{db: w.db, batch: w.db.pebble.NewBatch()}
	w.parts = append(w.parts, p)
	return p
}

// Size returns the bytes of all keys and values set.
func (w *Write) Size() (size int64) {
	for _, p := range w.parts {
		size += p.size
	}
	return size
}

// Set writes a key.
func (p *Part) Set(key, value []byte) error {
	if p.size += int64(len(key) + len(value)); p.table == nil && p.size > spillSize {
		if err := p.spill(); err != nil {
			return Failure(err)
		}
	}
	if p.table != nil {
		if err := p.db.checkRoom(int64(len(key) + len(value))); err != nil {
			return err
		}
		return Failure(p.table.Set(key, value))
	}
	return Failure(p.batch.Set(key, value, nil))
}

// Delete deletes a key.
func (p *Part) Delete(key []byte) error {
	if p.table != nil {
		return Failure(p.table.Delete(key))
	}
	return Failure(p.batch.Delete(key, nil))
}

// DeleteRange deletes the keys from from up to to, as a part of its own.
func (w *Write) DeleteRange(from, to Key) {
	_ = w.Part().batch.DeleteRange(from, to, nil) // Only an indexed batch can fail.
	w.deleted = append(w.deleted, [2]Key{from, to})
}

// spill moves the part to an sstable.
func (p *Part) spill() error {
	p.path = p.db.stagingPath()
	file, err := p.db.options.FS.Create(p.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	p.table = sstable.NewWriter(objstorageprovider.NewFileWritable(file), p.db.options.MakeWriterOptions(0, p.db.pebble.TableFormat()))
	for reader := p.batch.Reader(); ; {
		kind, key, value, ok, err := reader.Next()
		if !ok {
			return err
		}
		switch kind {
		case pebble.InternalKeyKindDelete:
			err = p.table.Delete(key)
		case pebble.InternalKeyKindRangeDelete:
			err = p.table.DeleteRange(key, value)
		default:
			err = p.table.Set(key, value)
		}
		if err != nil {
			return err
		}
	}
}

// Stage does the slow part of a commit, which is syncing its files, without making anything visible.
func (w *Write) Stage() error {
	large := false
	for _, p := range w.parts {
		large = large || p.path != ""
	}
	for _, p := range w.parts {
		if large && p.path == "" && !p.batch.Empty() {
			if err := p.spill(); err != nil {
				return Failure(err)
			}
		}
		if table := p.table; table != nil {
			p.table = nil
			if err := table.Close(); err != nil {
				return Failure(err)
			}
		}
	}
	return nil
}

// Commit makes the write durable and visible.
func (w *Write) Commit() error {
	defer w.Abort()
	if err := w.commit(); err != nil {
		return err
	}
	for _, keys := range w.deleted {
		if err := w.db.discardCold(keys[0], keys[1]); err != nil {
			w.db.options.Logger.Errorf("deleting evicted state: %v", err)
		}
	}
	return nil
}

func (w *Write) commit() error {
	if err := w.Stage(); err != nil || len(w.parts) == 0 {
		return err
	}
	var paths []string
	for _, p := range w.parts {
		if p.path != "" {
			paths = append(paths, p.path)
		}
	}
	if len(paths) > 0 {
		return w.db.logged(func() error { return w.db.pebble.Ingest(context.Background(), paths) })
	}
	if err := w.db.checkRoom(w.Size()); err != nil && !w.Frees {
		return err
	}
	all := w.parts[0].batch
	for _, p := range w.parts[1:] {
		if err := all.Apply(p.batch, nil); err != nil {
			return Failure(err)
		}
	}
	return w.db.logged(func() error { return all.Commit(pebble.Sync) })
}

// Abort frees the write. A file that it fails to remove goes at the next start.
func (w *Write) Abort() {
	for _, p := range w.parts {
		var err error
		if p.table != nil {
			err = p.table.Close()
		}
		if p.path != "" {
			err = errors.Join(err, w.db.options.FS.RemoveAll(p.path))
		}
		if err = errors.Join(err, p.batch.Close()); err != nil {
			w.db.options.Logger.Errorf("discarding a write: %v", err)
		}
	}
	w.parts = nil
}
