package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/connectors"
)

// wholeReader reads a file that is compressed, is Parquet or is in S3. It makes a pass over the
// file as that is when the pass begins, and another from where it stopped if the file changes.
type wholeReader struct {
	*source
	name string
	at   position
	// file and pass are nil between passes.
	file *version
	pass pass
}

// pass reads one version of a file.
type pass interface {
	// next returns the records after a position, and moves that past them. It returns nil at the end.
	next(at *position) (connectors.Chunk, error)
}

func (r *wholeReader) Read(ctx context.Context) (c connectors.Chunk, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.pass == nil {
		if err := r.begin(ctx); err != nil {
			return nil, err
		} else if r.pass == nil {
			return nil, r.nothing()
		}
	}
	r.file.ctx, r.at.Exhausted, r.at.Version = ctx, false, r.file.hash()
	c, err = r.pass.next(&r.at)
	if err != nil || c == nil || r.at.Exhausted {
		r.file, r.pass = nil, nil
	}
	if err != nil || c != nil {
		return c, err
	}
	if r.at.Exhausted = true; r.watched {
		return endChunk{r.at}, nil
	}
	return nil, io.EOF
}

// begin starts a pass, unless there is nothing new.
func (r *wholeReader) begin(ctx context.Context) error {
	if r.at.Exhausted && !r.watched {
		return nil
	}
	info, err := r.stat(ctx, r.name)
	if errors.Is(err, fs.ErrNotExist) && r.watched && (r.at.Exhausted || r.at.Offset == 0) {
		return nil // A watched file may be cleared away once it has been read.
	} else if err != nil {
		return err
	}
	file := &version{source: r.source, name: r.name, info: info, size: info.Size()}
	if size, limited := r.sizes[r.name]; limited {
		file.size = min(file.size, size)
	}
	if r.at.Exhausted && r.at.Version == file.hash() {
		return nil
	}
	values, err := r.constants(r.name, info)
	if err != nil {
		return err
	}
	if r.file = file; r.columnar != nil {
		r.pass = &parquetPass{version: file, values: values}
	} else {
		r.pass = &streamPass{version: file, reader: reader{source: r.source, name: r.name, values: values, readSize: firstReadSize}}
	}
	return nil
}

func (r *wholeReader) Close() error { return nil }

// stat describes a file of the table.
func (s *source) stat(ctx context.Context, name string) (fileInfo, error) {
	if s.bucket != nil {
		return s.statObject(ctx, name)
	}
	info, err := os.Stat(s.resolve(name))
	if err != nil {
		return nil, fileError("open file", name, err)
	}
	return info, nil
}

// version is the first size bytes of a file, which is not held open.
type version struct {
	source *source
	name   string
	info   fileInfo
	size   int64
	// ctx is that of the current read.
	ctx context.Context
}

func (v *version) hash() uint64 {
	if object, ok := v.info.(objectInfo); ok {
		return xxh3.HashString(object.object.ETag)
	}
	return xxh3.HashString(fmt.Sprint(v.size, v.info.ModTime().UnixNano()))
}

// ReadAt fills data, which must lie within size. It never returns io.EOF.
func (v *version) ReadAt(data []byte, offset int64) (int, error) {
	var err error
	if object, ok := v.info.(objectInfo); ok {
		err = v.source.bucket.ReadAt(v.ctx, object.object, data, offset)
	} else {
		err = v.readLocal(data, offset)
	}
	if err != nil {
		return 0, unreadable{err}
	}
	return len(data), nil
}

func (v *version) readLocal(data []byte, offset int64) error {
	file, err := os.Open(v.source.resolve(v.name))
	if err != nil {
		return fileError("open file", v.name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && !os.SameFile(info, v.info.(fs.FileInfo)) {
		return changed(v.name, "replaced", offset, "bytes")
	} else if err == nil {
		_, err = file.ReadAt(data, offset)
	}
	if errors.Is(err, io.EOF) {
		return changed(v.name, "truncated", offset, "bytes")
	} else if err != nil {
		return fileError("read file", v.name, err)
	}
	return nil
}

// unreadable carries the failure to get at a file's bytes through a decoder of them. It hides
// its cause, so that a lost connection does not pass for the end of the file.
type unreadable struct{ cause error }

func (u unreadable) Error() string { return u.cause.Error() }

// endChunk has no records. It brings to the checkpoint that a watched file has been read, and so may be deleted.
type endChunk struct{ at position }

func (endChunk) Decode(*changelog.Batch) []connectors.BadRecord { return nil }

func (endChunk) Locate(int) connectors.BadRecord { return connectors.BadRecord{} }

func (c endChunk) Position() []byte { return c.at.encode() }

func (endChunk) Release() {}
