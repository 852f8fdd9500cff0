package storage

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// vitalFS halts the server, with a plain message, when Pebble's log cannot be written or its folder
// cannot be synced. Pebble itself would answer with a panic, on any goroutine.
type vitalFS struct {
	vfs.FS
	store, staging string
	log            logger
	// open is set once Pebble is. Until then it returns such errors.
	open atomic.Bool
}

func (fs *vitalFS) check(err error) error {
	if err != nil && fs.open.Load() {
		fs.log.Fatalf("%v", err)
	}
	return err
}

func (fs *vitalFS) watch(vital bool, file vfs.File, err error) (vfs.File, error) {
	if !vital || fs.check(err) != nil {
		return file, err
	}
	return vitalFile{file, fs}, nil
}

func (fs *vitalFS) isLog(path string) bool {
	return strings.HasSuffix(path, ".log") && fs.PathDir(path) == fs.store
}

func (fs *vitalFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if fs.PathDir(path) == fs.store && strings.HasPrefix(fs.PathBase(path), "marker.") {
		return fs.createMarker(path, category)
	}
	file, err := fs.FS.Create(path, category)
	return fs.watch(fs.isLog(path), file, err)
}

// createMarker makes a file whose name says which manifest counts. Pebble makes the manifest and the marker and
// removes the old marker, and only then syncs the folder, so a power loss could keep a later change without an earlier.
func (fs *vitalFS) createMarker(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := fs.check(syncFolder(fs.FS, fs.store)); err != nil {
		return nil, err
	}
	file, err := fs.FS.Create(path, category)
	if err != nil {
		return nil, err
	}
	if err := fs.check(syncFolder(fs.FS, fs.store)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (fs *vitalFS) ReuseForWrite(old, path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.ReuseForWrite(old, path, category)
	return fs.watch(fs.isLog(path), file, err)
}

func (fs *vitalFS) OpenDir(path string) (vfs.File, error) {
	file, err := fs.FS.OpenDir(path)
	if err == nil && strings.HasPrefix(path, fs.staging) {
		return stagingDir{file}, nil
	}
	return fs.watch(path == fs.store && err == nil, file, err)
}

func (fs *vitalFS) Unwrap() vfs.FS { return fs.FS }

// stagingDir is not synced: no start keeps what is in it, and Pebble would panic if that failed while it gathers a savepoint.
type stagingDir struct{ vfs.File }

func (stagingDir) Sync() error { return nil }

type vitalFile struct {
	vfs.File
	fs *vitalFS
}

func (f vitalFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, f.fs.check(err)
}

func (f vitalFile) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	return info, f.fs.check(err)
}

func (f vitalFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, f.fs.check(err)
}

func (f vitalFile) Sync() error     { return f.fs.check(f.File.Sync()) }
func (f vitalFile) SyncData() error { return f.fs.check(f.File.SyncData()) }
func (f vitalFile) Close() error    { return f.fs.check(f.File.Close()) }
