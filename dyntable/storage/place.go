package storage

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/s3"
	"streamsql/internal/sqlerr"
)

// Location is the folder of a savepoint: a path, or an S3 URL with [s3.Options].
type Location struct {
	Path    string
	Options map[string]string
}

// place holds the files of one savepoint. Names have slashes, and errors a SQLSTATE.
type place interface {
	String() string
	empty(ctx context.Context) (bool, error)
	// read lends a file. The error for a missing one is [os.ErrNotExist].
	read(ctx context.Context, name string, use func(*io.SectionReader) error) error
	// prepare comes before the first write. Write returns a checksum, and sync makes what was written durable.
	prepare() error
	write(ctx context.Context, name string, content *io.SectionReader) (uint32, error)
	sync() error
	// remove deletes the files, and last the manifest, so that it can be tried again.
	remove(ctx context.Context, files []copiedFile) error
}

func (l Location) open(fs vfs.FS) (place, error) {
	if name, prefix, ok := s3.Split(l.Path); ok {
		return openBucket(name, prefix, l.Options)
	}
	path := strings.TrimPrefix(l.Path, "file://")
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		return nil, sqlerr.Unsupported("a savepoint at a URL of the scheme %q", scheme).WithHint("Give a folder, or an s3:// URL.")
	} else if len(l.Options) > 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "only a savepoint at an s3:// URL takes options")
	}
	return folder{fs, absolute(fs, path)}, nil
}

// folder is a place on a disk.
type folder struct {
	fs   vfs.FS
	path string
}

func (f folder) String() string { return f.path }

func (f folder) join(name string) string { return f.fs.PathJoin(f.path, name) }

func (f folder) empty(context.Context) (bool, error) {
	names, err := f.fs.List(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	}
	return len(names) == 0, copyFailure(err)
}

func (f folder) read(_ context.Context, name string, use func(*io.SectionReader) error) error {
	file, err := f.fs.Open(f.join(name))
	if err != nil {
		return copyFailure(err)
	}
	info, err := file.Stat()
	if err == nil {
		err = use(io.NewSectionReader(file, 0, info.Size()))
	}
	return copyFailure(cmp.Or(err, file.Close()))
}

func (f folder) prepare() error {
	return copyFailure(cmp.Or(makeFolder(f.fs, f.join(storeFolder)), makeFolder(f.fs, f.join(evictedFolder))))
}

func (f folder) write(ctx context.Context, name string, content *io.SectionReader) (uint32, error) {
	file, err := f.fs.Create(f.join(name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return 0, copyFailure(err)
	}
	checksum, err := pour(ctx, file, content)
	if err == nil {
		err = file.Sync()
	}
	return checksum, copyFailure(cmp.Or(err, file.Close()))
}

func (f folder) sync() error {
	return copyFailure(cmp.Or(syncFolder(f.fs, f.join(storeFolder)), syncFolder(f.fs, f.join(evictedFolder)), syncFolder(f.fs, f.path)))
}

// remove also deletes the folder, unless something else is in it.
func (f folder) remove(context.Context, []copiedFile) error {
	if _, err := f.fs.Stat(f.path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, name := range []string{storeFolder, evictedFolder, manifestFile} {
		if err := f.fs.RemoveAll(f.join(name)); err != nil {
			return copyFailure(err)
		}
	}
	_ = f.fs.Remove(f.path) // It may hold other files, or be a mount point.
	return nil
}

// pour copies a file in pieces that are worth a request each, and returns its checksum.
func pour(ctx context.Context, to io.Writer, content *io.SectionReader) (checksum uint32, _ error) {
	buffer := make([]byte, min(content.Size(), 16<<20))
	for at := int64(0); at < content.Size() && ctx.Err() == nil; at += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), content.Size()-at)]
		if n, err := content.ReadAt(buffer, at); n < len(buffer) {
			return 0, copyFailure(err)
		}
		checksum = crc32.Update(checksum, castagnoli, buffer)
		if _, err := to.Write(buffer); err != nil {
			return 0, copyFailure(err)
		}
	}
	return checksum, ctx.Err()
}

// copyFailure classes an error with a savepoint's files, unless it has a class. It returns nil for nil.
func copyFailure(err error) error {
	code := sqlerr.IOError
	_, classed := errors.AsType[*sqlerr.Error](err)
	switch {
	case err == nil || classed || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, syscall.ENOSPC):
		code = sqlerr.DiskFull
	case errors.Is(err, os.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "cannot use the savepoint's files: %w", err)
}
