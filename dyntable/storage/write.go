package storage

import (
	"context"
	"errors"
	"fmt"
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
	db    *DB
	mu    sync.Mutex
	parts []*Part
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

// Size returns the bytes of all values set.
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

// spill moves the part to an sstable.
func (p *Part) spill() error {
	fs := p.db.options.FS
	p.path = fs.PathJoin(p.db.staging, fmt.Sprintf("%d.sst", p.db.files.Add(1)))
	file, err := fs.Create(p.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	p.table = sstable.NewWriter(objstorageprovider.NewFileWritable(file), p.db.options.MakeWriterOptions(0, p.db.pebble.TableFormat()))
	for reader := p.batch.Reader(); ; {
		kind, key, value, ok, err := reader.Next()
		if !ok {
			return err
		}
		if kind == pebble.InternalKeyKindDelete {
			err = p.table.Delete(key)
		} else {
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
		return Failure(w.db.pebble.Ingest(context.Background(), paths))
	}
	all := w.parts[0].batch
	for _, p := range w.parts[1:] {
		if err := all.Apply(p.batch, nil); err != nil {
			return Failure(err)
		}
	}
	return Failure(all.Commit(pebble.Sync))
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
