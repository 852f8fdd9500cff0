package filesystem

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// maxWindowBytes is the largest read of an object, each of which is slow to begin.
const maxWindowBytes = 4 << 20

// window reads a file in order. Its reads start small, so that many open files need little memory.
type window struct {
	*version
	offset        int64
	buffer, ahead []byte
}

func (w *window) Read(data []byte) (int, error) {
	if len(w.ahead) == 0 {
		if w.offset >= w.size {
			return 0, io.EOF
		}
		most := maxReadSize
		if w.source.bucket != nil {
			most = maxWindowBytes
		}
		n := int(min(int64(min(max(2*len(w.buffer), firstReadSize), most)), w.size-w.offset))
		w.buffer = slices.Grow(w.buffer[:0], n)[:n]
		if _, err := w.ReadAt(w.buffer, w.offset); err != nil {
			return 0, err
		}
		w.ahead, w.offset = w.buffer, w.offset+int64(n)
	}
	n := copy(data, w.ahead)
	w.ahead = w.ahead[n:]
	return n, nil
}

// streamPass reads records from bytes that come only in order.
type streamPass struct {
	version *version
	// reader makes the chunks, and reads nothing itself.
	reader
	in io.Reader
	// head is how the file begins. Pending has been taken from in, and lies after the position.
	head, pending []byte
	// ended says that in has no more, and unfinished that the file is still being written.
	ended, unfinished bool
}

// seek starts in at an offset. A compressed file is unpacked up to there.
func (p *streamPass) seek(offset int64) error {
	if p.ended, p.unfinished = false, false; !p.isGzip(p.name) {
		p.in = &window{version: p.version, offset: offset}
		return nil
	}
	p.in = &gzipReader{in: bufio.NewReader(&window{version: p.version})}
	_, err := io.CopyN(io.Discard, p.in, offset)
	return p.note(err)
}

// note takes the result of reading in, and returns an error unless that is its end.
func (p *streamPass) note(err error) error {
	failure, isIO := errors.AsType[unreadable](err)
	switch {
	case err == nil:
	case isIO:
		return failure.cause
	case errors.Is(err, io.EOF):
		p.ended = true
	case errors.Is(err, io.ErrUnexpectedEOF) && p.watched && p.bucket == nil:
		p.ended, p.unfinished = true, true
	default:
		return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "file %q is not valid gzip data: %s", p.name, strings.TrimPrefix(err.Error(), "gzip: ")).
			WithHint("It is damaged, cut short or not compressed. 'compression' = 'none' reads it as it is.")
	}
	return nil
}

// fill appends to data until it has n bytes, or there are no more.
func (p *streamPass) fill(data []byte, n int) ([]byte, error) {
	for data = slices.Grow(data, max(n-len(data), 0)); len(data) < n && !p.ended; {
		read, err := p.in.Read(data[len(data):n])
		if data = data[:len(data)+read]; err != nil {
			return data, p.note(err)
		}
	}
	return data, nil
}

// begin learns the file's layout, unless too little of it has been written, and goes to the position.
func (p *streamPass) begin() (err error) {
	if err := p.seek(0); err != nil {
		return err
	}
	start := 0
	for n := minReadSize; p.layout == nil; n *= 4 {
		if p.head, err = p.fill(p.head, n); err != nil {
			return err
		}
		var fault *sqlerr.Error
		switch p.layout, start, fault = p.codec.Begin(p.head, p.ended && !p.unfinished); {
		case fault != nil:
			return format.Placed(fault, place(p.name, int64(bytes.Count(p.head[:start], []byte{'\n'}))+1), "")
		case p.layout == nil && p.ended:
			return nil
		case p.layout == nil && n >= format.MaxRecordBytes:
			return tooLong(p.name, p.at)
		}
	}
	if p.at.Offset == 0 {
		p.pending = slices.Clone(p.head[start:])
		return p.at.advance(bytes.NewReader(p.head), p.head[:start], bytes.Count(p.head[:start], []byte{'\n'}))
	}
	if err := p.seek(p.at.Offset - p.at.Tail.Size); err != nil {
		return err
	}
	tail, err := p.fill(nil, int(min(p.at.Tail.Size, probeBytes)))
	if err == nil && (probeOf(tail) != p.at.Tail || probeOf(p.head[:min(int64(len(p.head)), p.at.Head.Size)]) != p.at.Head) {
		return changed(p.name, "replaced", p.at.Offset, "bytes")
	}
	return err
}

func (p *streamPass) next(at *position) (connectors.Chunk, error) {
	if p.at = *at; p.layout == nil {
		if err := p.begin(); err != nil || p.layout == nil {
			return nil, err
		}
	}
	for n := p.readSize + len(p.pending); ; n = min(4*n, format.MaxRecordBytes) {
		c := newChunk(n)
		data, err := p.fill(append(c.data[:0], p.pending...), n)
		if err != nil {
			c.Release()
			return nil, err
		}
		if c.data = data; !p.ended || p.unfinished {
			c.data = data[:p.layout.Whole(data)]
		}
		if p.pending = append(p.pending[:0], data[len(c.data):]...); len(c.data) > 0 {
			if _, err := p.hand(bytes.NewReader(p.head), c, p.ended); err != nil {
				return nil, err
			}
			*at = p.at
			return c, nil
		}
		if c.Release(); p.ended {
			return nil, nil
		} else if n >= format.MaxRecordBytes {
			return nil, tooLong(p.name, p.at)
		}
	}
}
