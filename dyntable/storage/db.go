// Package storage is the data directory: one Pebble database, its key layout, atomic
// writes of any size, and the files of evicted state. Everything else reaches the disk through it.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// FormatVersion numbers the layout of keys and values, stored plans included.
const FormatVersion = "1"

// The folders of a data directory.
const (
	storeFolder   = "store"
	evictedFolder = "cold"
	// stagingFolder has files that are not yet part of anything, and is emptied at each start.
	stagingFolder = "staging"
)

// Config describes a data directory.
type Config struct {
	// Dir is on FS. A nil FS is the real one.
	Dir       string
	FS        vfs.FS
	CacheSize int64
	Log       *slog.Logger
	// Halt, if set, takes the place of ending the process after a write whose outcome is unknown.
	// The goroutine that calls it then blocks for ever.
	Halt func()
}

// DB is an open data directory. It is safe for concurrent use.
type DB struct {
	pebble  *pebble.DB
	options *pebble.Options
	dir     string
	files   atomic.Uint64
	cold    coldFolder
	// allowance is how much may be written before the disk's free space is looked at again.
	allowance atomic.Int64
	// copying keeps writes out while the files of a savepoint are gathered.
	copying sync.RWMutex
}

// Open opens or creates the database of a data directory, and locks it.
func Open(config Config) (*DB, error) {
	fs, dir := cmp.Or(config.FS, vfs.Default), config.Dir
	vital := &vitalFS{FS: fs, store: fs.PathJoin(dir, storeFolder), staging: fs.PathJoin(dir, stagingFolder), log: logger{config.Log, config.Halt}}
	var newManifest atomic.Bool
	options := &pebble.Options{
		FS: vital, CacheSize: config.CacheSize, Logger: vital.log, FormatMajorVersion: pebble.FormatValueSeparation,
		MemTableSize: uint64(min(max(config.CacheSize/4, 1<<20), 16<<20)), MemTableStopWritesThreshold: 4, L0StopWritesThreshold: 1000,
		// An idle server, too, gives back the room of what was dropped.
		FlushDelayDeleteRange: 30 * time.Second,
		// Damage fails the read that meets it, and not the server.
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			config.Log.Error("a file is damaged", "path", info.Path, "error", info.Details)
		}, ManifestCreated: func(pebble.ManifestCreateInfo) { newManifest.Store(true) }},
	}
	// Most of what is written is soon superseded, so compressing it does not pay.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	if err := makeFolder(fs, dir); err != nil {
		return nil, Failure(err)
	}
	p, err := pebble.Open(vital.store, options)
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) && !os.IsPermission(err) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "data directory %q is in use", dir).WithHint("Stop the other server, or choose another --data-dir.")
	}
	if err != nil {
		return nil, Failure(err)
	}
	vital.open.Store(true)
	db := &DB{pebble: p, options: options, dir: dir}
	// With no log to replay Pebble begins no manifest until its first flush, and would give a savepoint an empty one.
	if err = db.checkFormat(); err == nil && !newManifest.Load() {
		err = db.logged(p.Flush)
	}
	if err == nil {
		err = Failure(cmp.Or(fs.RemoveAll(vital.staging), fs.MkdirAll(vital.staging, 0o700), db.cold.open(fs, fs.PathJoin(dir, evictedFolder))))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return db, nil
}

// makeFolder durably makes a folder that only its owner can read, unless it exists.
func makeFolder(fs vfs.FS, dir string) error {
	if _, err := fs.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := fs.PathDir(fs.PathJoin(dir))
	if parent != dir {
		if err := makeFolder(fs, parent); err != nil {
			return err
		}
	}
	if err := fs.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncFolder(fs, parent)
}

// stagingPath returns a new name in the staging folder.
func (db *DB) stagingPath() string {
	return db.options.FS.PathJoin(db.dir, stagingFolder, fmt.Sprint(db.files.Add(1)))
}

func (db *DB) checkFormat() error {
	version, found, err := db.Get(nil, formatKey)
	switch {
	case err != nil:
		return err
	case !found:
		return db.logged(func() error { return db.pebble.Set(formatKey, []byte(FormatVersion), pebble.Sync) })
	case string(version) != FormatVersion:
		return errFormat("data directory", db.dir, string(version))
	}
	return nil
}

func errFormat(what, path, version string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s %q has format version %s, and this server reads version %s", what, path, version, FormatVersion).
		WithHint("Use the server that wrote it, or a later one.")
}

// Close closes the database.
func (db *DB) Close() error { return Failure(errors.Join(db.cold.close(), db.pebble.Close())) }

// Get appends a key's value to dst.
func (db *DB) Get(dst, key []byte) (value []byte, found bool, err error) {
	stored, closer, err := db.pebble.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return dst, false, nil
	}
	if err != nil {
		return dst, false, Failure(err)
	}
	return append(dst, stored...), true, closer.Close()
}

func (db *DB) iterate(from, to []byte, use func(*pebble.Iterator) error) error {
	it, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return Failure(err)
	}
	defer func(c io.Closer) { _ = c.Close() }(it) // Close only repeats it.Error.
	if err := use(it); err != nil {
		return err
	}
	return Failure(it.Error())
}

// Scan lends visit each key from from up to to, with its value.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) error) error {
	return db.iterate(from, to, func(it *pebble.Iterator) error {
		for it.First(); it.Valid(); it.Next() {
			value, err := it.ValueAndErr()
			if err != nil {
				return Failure(err)
			}
			if err := visit(it.Key(), value); err != nil {
				return err
			}
		}
		return nil
	})
}

// Last returns the greatest key from from up to to, or nil.
func (db *DB) Last(from, to []byte) (key []byte, err error) {
	err = db.iterate(from, to, func(it *pebble.Iterator) error {
		if it.Last() {
			key = slices.Clone(it.Key())
		}
		return nil
	})
	return key, err
}

// Size returns about how much of the disk the keys from from up to to take. The newest writes may not count yet.
func (db *DB) Size(from, to []byte) (int64, error) {
	size, err := db.pebble.EstimateDiskUsage(from, to)
	return int64(size), Failure(err)
}

// Discard deletes the keys from from up to to. That becomes durable with a later
// write, so it is for data that does no harm if it comes back.
func (db *DB) Discard(from, to []byte) error {
	if err := db.logged(func() error { return db.pebble.DeleteRange(from, to, pebble.NoSync) }); err != nil {
		return err
	}
	return db.discardCold(from, to)
}

// DiscardAny is Discard for a range that is likely to be empty, though a crash may have left its files.
func (db *DB) DiscardAny(from, to []byte) error {
	last, err := db.Last(from, to)
	if last != nil {
		return db.Discard(from, to)
	} else if err != nil {
		return err
	}
	return db.discardCold(from, to)
}
