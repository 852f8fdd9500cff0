package storage

import (
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"streamsql/internal/s3"
	"streamsql/internal/sqlerr"
)

// bucket is a place in S3: the keys under a prefix. An object is durable once it is there.
type bucket struct {
	*s3.Bucket
	prefix string
}

func openBucket(name, prefix string, options map[string]string) (place, error) {
	if _, err := s3.Options.Check(options); err != nil {
		return nil, err
	}
	if prefix != "" && path.Clean("/"+prefix) != "/"+prefix || strings.ContainsAny(prefix, "?#") {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the URL of a savepoint must be like s3://bucket/folder").
			WithHint("It has no query, and no part that is empty, \".\" or \"..\". Credentials are options.")
	}
	b, err := s3.Open(name, options)
	if prefix != "" {
		prefix += "/"
	}
	return bucket{b, prefix}, err
}

func (b bucket) String() string { return b.URL(b.prefix) }
func (bucket) prepare() error   { return nil }
func (bucket) sync() error      { return nil }

func (b bucket) empty(ctx context.Context) (bool, error) {
	objects, err := b.List(ctx, b.prefix)
	// Consoles make a folder by putting an object of its name.
	return !slices.ContainsFunc(objects, func(o s3.Object) bool { return o.Key != b.prefix }), err
}

func (b bucket) read(ctx context.Context, name string, use func(*io.SectionReader) error) error {
	key := b.prefix + name
	objects, err := b.List(ctx, key)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(objects, func(o s3.Object) bool { return o.Key == key })
	if i < 0 {
		return sqlerr.New(sqlerr.UndefinedFile, "could not read %q: %w", b.URL(key), os.ErrNotExist)
	}
	return use(io.NewSectionReader(readerAt(func(data []byte, offset int64) error { return b.ReadAt(ctx, objects[i], data, offset) }), 0, objects[i].Size))
}

// readerAt fills data, or fails.
type readerAt func(data []byte, offset int64) error

func (read readerAt) ReadAt(data []byte, offset int64) (int, error) {
	if err := read(data, offset); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (b bucket) write(ctx context.Context, name string, content *io.SectionReader) (uint32, error) {
	checksum, err := pour(ctx, io.Discard, content)
	if err != nil {
		return 0, err
	}
	return checksum, b.Put(ctx, b.prefix+name, content)
}

func (b bucket) remove(ctx context.Context, files []copiedFile) error {
	for _, f := range files {
		if err := b.Remove(ctx, b.prefix+f.path()); err != nil {
			return err
		}
	}
	return b.Remove(ctx, b.prefix+manifestFile)
}
