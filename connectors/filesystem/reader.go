package filesystem

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// A read aims at one batch of rows, within sizes that stay in a core's cache until they are decoded.
const (
	minReadSize   = 16 << 10
	firstReadSize = 64 << 10
	maxReadSize   = 512 << 10
)

// quietTime is how long a watched file may end within a record before that is logged.
const quietTime = time.Minute

// reader reads a plain local file.
type reader struct {
	*source
	name     string
	at       position
	readSize int
	layout   format.Layout
	// seen is the file as it was when it was last found to hold what has been read.
	seen fs.FileInfo
	// values has the file's constant columns.
	values []*changelog.Vector
	// warned says that the log has been told of a record that does not end.
	warned bool
}

func (r *reader) Read(ctx context.Context) (connectors.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := r.read()
	switch {
	case c != nil:
		return c, nil
	case errors.Is(err, fs.ErrNotExist) && r.watched && (r.at.Exhausted || r.seen == nil && r.at.Offset == 0):
		// A watched file may be cleared away once it has been read.
	case err != nil:
		return nil, err
	}
	return nil, r.nothing()
}

// read returns nil if the file has no further whole record.
func (r *reader) read() (*chunk, error) {
	if r.at.Exhausted && !r.watched {
		return nil, nil
	}
	path := r.resolve(r.name)
	if r.at.Exhausted {
		if info, err := os.Stat(path); err == nil && r.isUnchanged(info) {
			if !r.warned && info.Size() > r.at.Offset && time.Since(info.ModTime()) > quietTime {
				r.warned = true
				r.Log.Warn("the last record of a watched file is not read until its line ends", "table", r.Name, "place", place(r.name, r.at.Lines+1))
			}
			return nil, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError("open file", r.name, err)
	}
	defer file.Close()
	size, err := r.verify(file)
	if err != nil {
		return nil, err
	}
	if r.layout == nil {
		if err := r.begin(file, size); err != nil || r.layout == nil {
			r.at.Exhausted = err == nil
			return nil, err
		}
	}
	return r.records(file, size)
}

func (r *reader) isUnchanged(info fs.FileInfo) bool {
	return r.seen != nil && os.SameFile(info, r.seen) && info.Size() == r.seen.Size() && info.ModTime().Equal(r.seen.ModTime())
}

// verify checks that the file has only grown, and returns how much of it is to be read.
func (r *reader) verify(file *os.File) (size int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return 0, r.readError(err)
	}
	if !r.isUnchanged(info) {
		if info.Size() < r.at.Offset {
			return 0, r.readError(io.EOF)
		}
		if same, err := r.at.isIn(file); err != nil {
			return 0, r.readError(err)
		} else if !same {
			return 0, changed(r.name, "replaced", r.at.Offset, "bytes")
		}
		if r.values, err = r.constants(r.name, info); err != nil {
			return 0, err
		}
		r.seen = info
	}
	if size, limited := r.sizes[r.name]; limited {
		return max(size, r.at.Offset), nil
	}
	return info.Size(), nil
}

func (r *reader) readError(err error) error {
	if errors.Is(err, io.EOF) {
		return changed(r.name, "truncated", r.at.Offset, "bytes")
	}
	return fileError("read file", r.name, err)
}

func changed(name, how string, read int64, unit string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "file %q was %s after %d %s of it were read", name, how, read, unit).
		WithHint("A file that is being read may only grow. Put it back and give new data a new name, or create the job again.")
}

// begin learns the file's layout, unless too little of it has been written.
func (r *reader) begin(file *os.File, size int64) error {
	for n := int64(minReadSize); ; n *= 4 {
		head := make([]byte, min(n, size))
		if _, err := file.ReadAt(head, 0); err != nil {
			return r.readError(err)
		}
		layout, start, fault := r.codec.Begin(head, n >= size && !r.watched)
		lines := bytes.Count(head[:start], []byte{'\n'})
		switch {
		case fault != nil:
			return format.Placed(fault, place(r.name, int64(lines)+1), "")
		case layout != nil:
			if r.at.Offset == 0 {
				if err := r.at.advance(file, head[:start], lines); err != nil {
					return r.readError(err)
				}
			}
			r.layout = layout
			return nil
		case n >= size:
			return nil
		case n >= format.MaxRecordBytes:
			return tooLong(r.name, r.at)
		}
	}
}

func tooLong(name string, at position) error {
	return format.Placed(format.TooLong().WithHint("Check for a quote that is never closed, or for lines that do not end in LF or CRLF."),
		place(name, at.Lines+1), "")
}

// records reads the next whole records that lie before size.
func (r *reader) records(file *os.File, size int64) (*chunk, error) {
	left := size - r.at.Offset
	for n := int64(r.readSize); left > 0; n = min(4*n, format.MaxRecordBytes) {
		c := newChunk(int(min(n, left)))
		if _, err := file.ReadAt(c.data, r.at.Offset); err != nil {
			c.Release()
			return nil, r.readError(err)
		}
		if n < left || r.watched && !r.endsInJSON(c.data) {
			c.data = c.data[:r.layout.Whole(c.data)]
		}
		if len(c.data) > 0 {
			return r.hand(file, c, n >= left)
		}
		if c.Release(); n >= left {
			break
		}
		if n == format.MaxRecordBytes {
			return nil, tooLong(r.name, r.at)
		}
	}
	r.at.Exhausted = true
	return nil, nil
}

// endsInJSON reports whether the last line of data is a whole object or array, which needs no newline to show that.
func (r *reader) endsInJSON(data []byte) bool {
	if r.traits.Extension != "json" {
		return false
	}
	line := bytes.TrimSpace(data[r.layout.Whole(data):])
	return bytes.ContainsAny(line[max(len(line)-1, 0):], "]}") && json.Valid(line)
}

// hand completes a chunk whose data has been read, and moves past it.
func (r *reader) hand(file io.ReaderAt, c *chunk, isLast bool) (*chunk, error) {
	lines, next := bytes.Count(c.data, []byte{'\n'}), r.at
	if err := next.advance(file, c.data, lines); err != nil {
		c.Release()
		return nil, r.readError(err)
	}
	next.Exhausted = isLast
	c.source, c.name, c.layout, c.values, c.firstLine, c.next = r.source, r.name, r.layout, r.values, r.at.Lines+1, next
	r.at, r.readSize = next, min(max(len(c.data)/max(lines, 1)*changelog.BatchRows, minReadSize), maxReadSize)
	return c, nil
}

func (r *reader) Close() error { return nil }
