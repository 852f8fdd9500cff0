package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
)

// streamReadBytes is how much is asked of a stream at once.
const streamReadBytes = 256 << 10

// Stream cuts bytes that can be read only once, such as those of a connection, into whole records.
type Stream struct {
	codec  Codec
	in     io.Reader
	layout Layout
	// pending has been read, and its first searched bytes hold no whole record.
	pending  []byte
	searched int
	lines    int64
	ended    bool
}

// NewStream returns the records of in.
func NewStream(codec Codec, in io.Reader) *Stream { return &Stream{codec: codec, in: in} }

// Piece is a block of a stream, which owns its bytes.
type Piece struct {
	Block
	firstLine int64
}

// Places returns a function that names the line of each record that it is given, in order.
func (p Piece) Places() func(Span) string {
	line, counted := p.firstLine, 0
	return func(record Span) string {
		line, counted = line+int64(bytes.Count(p.Data[counted:record.Start], []byte{'\n'})), record.Start
		return placeOfLine(line)
	}
}

func placeOfLine(line int64) string { return "line " + strconv.FormatInt(line, 10) }

// Next waits for a whole record, and returns all that have come. After the last, which needs no
// newline, it returns io.EOF. An error of the reader comes back as it is.
func (s *Stream) Next() (Piece, error) {
	for !s.ended {
		s.pending = slices.Grow(s.pending, streamReadBytes)
		n, err := s.in.Read(s.pending[len(s.pending):][:streamReadBytes])
		if s.pending, s.ended = s.pending[:len(s.pending)+n], errors.Is(err, io.EOF); err != nil && !s.ended {
			return Piece{}, err
		}
		// A long record is not searched again for each few bytes of it.
		if !s.ended && s.searched > streamReadBytes && len(s.pending) < s.searched+s.searched/8 && !bytes.HasSuffix(s.pending, []byte{'\n'}) {
			continue
		}
		if piece, err := s.cut(); err != nil || len(piece.Data) > 0 {
			return piece, err
		}
		if s.searched = len(s.pending); s.searched > MaxRecordBytes {
			return Piece{}, Placed(TooLong(), placeOfLine(s.lines+1), "")
		}
	}
	return Piece{}, io.EOF
}

// cut takes the whole records, if there are any.
func (s *Stream) cut() (Piece, error) {
	if s.layout == nil {
		layout, start, fault := s.codec.Begin(s.pending, s.ended)
		if fault == nil && layout == nil {
			return Piece{}, nil
		}
		s.layout = layout
		if s.take(start); fault != nil {
			return Piece{}, Placed(fault, placeOfLine(s.lines+1), "")
		}
	}
	size := len(s.pending)
	if !s.ended {
		size = s.layout.Whole(s.pending)
	}
	if size == 0 {
		return Piece{}, nil
	}
	piece := Piece{Block{Data: append(make([]byte, 0, size+Padding), s.pending[:size]...), Layout: s.layout}, s.lines + 1}
	s.take(size)
	return piece, nil
}

func (s *Stream) take(n int) {
	s.lines += int64(bytes.Count(s.pending[:n], []byte{'\n'}))
	s.pending, s.searched = s.pending[:copy(s.pending, s.pending[n:])], 0
}
