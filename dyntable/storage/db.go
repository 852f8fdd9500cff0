// Package storage is the data directory: one Pebble database, its key layout, atomic
// writes of any size, and the files of evicted state. Everything else reaches the disk through it.
package storage

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// FormatVersion numbers the layout of keys and values, stored plans included.
const FormatVersion = "1"

// DB is an open data directory. It is safe for concurrent use.
type DB struct {
	pebble  *pebble.DB
	options *pebble.Options
	// staging is the folder of sstables that are not yet ingested.
	staging string
	files   atomic.Uint64
	cold    coldFolder
}

// Open opens or creates the database under dir, and locks it. A nil fs is the real one.
func Open(fs vfs.FS, dir string, cacheSize int64, log *slog.Logger) (*DB, error) {
	if fs == nil {
		fs = vfs.Default
	}
	options := &pebble.Options{
		FS: fs, CacheSize: cacheSize, Logger: logger{log}, FormatMajorVersion: pebble.FormatValueSeparation,
		MemTableSize: uint64(min(max(cacheSize/4, 1<<20), 16<<20)), MemTableStopWritesThreshold: 4, L0StopWritesThreshold: 1000,
	}
	// Most of what is written is soon superseded, so compressing it does not pay.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	if _, err := fs.Stat(dir); err != nil {
		if err := errors.Join(fs.MkdirAll(dir, 0o700), syncFolder(fs, fs.PathDir(dir))); err != nil {
			return nil, Failure(err)
		}
	}
	p, err := pebble.Open(fs.PathJoin(dir, "store"), options)
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) && !os.IsPermission(err) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "data directory %q is in use", dir).WithHint("Stop the other server, or choose another --data-dir.")
	}
	if err != nil {
		return nil, Failure(err)
	}
	db := &DB{pebble: p, options: options, staging: fs.PathJoin(dir, "staging")}
	if err := errors.Join(db.checkFormat(dir), fs.RemoveAll(db.staging), fs.MkdirAll(db.staging, 0o700), db.cold.open(fs, fs.PathJoin(dir, "cold"))); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return db, nil
}

func (db *DB) checkFormat(dir string) error {
	version, found, err := db.Get(nil, formatKey)
	switch {
	case err != nil:
		return err
	case !found:
		return Failure(db.pebble.Set(formatKey, []byte(FormatVersion), pebble.Sync))
	case string(version) != FormatVersion:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "data directory %q has format version %s, and this server reads version %s", dir, version, FormatVersion).
			WithHint("Use the server that wrote it, or a later one.")
	}
	return nil
}

// Close closes the database.
func (db *DB) Close() error { return Failure(errors.Join(db.cold.close(), db.pebble.Close())) }

// Failure classes an error of the disk. It returns nil for nil.
func Failure(err error) error {
	switch {
	case err == nil:
		return nil
	case pebble.IsCorruptionError(err):
		return Damaged(err)
	case errors.Is(err, syscall.ENOSPC):
		return sqlerr.New(sqlerr.DiskFull, "the data directory is full: %w", err)
	}
	return sqlerr.New(sqlerr.IOError, "cannot use the data directory: %w", err)
}

// Damaged classes an error in decoding what was stored.
func Damaged(err error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the data directory is damaged: %w", err)
}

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

// Discard deletes the keys from from up to to. That becomes durable with a later
// write, so it is for data that does no harm if it comes back.
func (db *DB) Discard(from, to []byte) error {
	if err := db.pebble.DeleteRange(from, to, pebble.NoSync); err != nil {
		return Failure(err)
	}
	return db.discardCold(from, to)
}

// logger passes Pebble's messages on.
type logger struct{ log *slog.Logger }

func (l logger) Infof(format string, args ...any) {
	l.log.Debug("storage", "message", fmt.Sprintf(format, args...))
}

func (l logger) Errorf(format string, args ...any) {
	l.log.Error("storage", "message", fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble calls it when it cannot tell what is on the disk.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
