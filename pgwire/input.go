package pgwire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"streamsql/internal/sqlerr"
)

// The types of a client's messages.
const (
	typeBind         = 'B'
	typeClose        = 'C'
	typeCopyData     = 'd'
	typeCopyDone     = 'c'
	typeCopyFail     = 'f'
	typeDescribe     = 'D'
	typeExecute      = 'E'
	typeFlush        = 'H'
	typeFunctionCall = 'F'
	typeParse        = 'P'
	typePassword     = 'p'
	typeQuery        = 'Q'
	typeSync         = 'S'
	typeTerminate    = 'X'
)

const (
	inputBufferSize = 64 << 10
	// lengthSize is the size of a message's length, which counts itself.
	lengthSize = 4
	wholeSync  = string(typeSync) + "\x00\x00\x00\x04"
)

// input splits a client's bytes into messages. After any error it has lost its
// place, and the connection must end.
type input struct {
	buffer *bufio.Reader
	// limit bounds a body that is held in memory.
	limit int
	// unread is what is left of the current message's body.
	unread int
}

// decoder is a message of pgproto3.
type decoder interface{ Decode(body []byte) error }

// next skips what is left of the current message, and returns the type of the next.
func (in *input) next() (byte, error) {
	if _, err := in.buffer.Discard(in.unread); err != nil {
		return 0, err
	}
	messageType, err := in.buffer.ReadByte()
	if err != nil {
		return 0, err
	}
	return messageType, in.readLength()
}

// readLength begins a message's body. Only a startup packet has no type before it.
func (in *input) readLength() error {
	b, err := in.take(lengthSize)
	if err != nil {
		return err
	}
	length := int(int32(binary.BigEndian.Uint32(b)))
	if length < lengthSize {
		return protocolViolation("invalid message length %d", length)
	}
	in.unread = length - lengthSize
	return nil
}

// body returns the current message's body, which is valid until the next read.
func (in *input) body() ([]byte, error) {
	size := in.unread
	if size > in.limit {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"message of %d bytes exceeds the limit of %d bytes", size, in.limit)
	}
	in.unread = 0
	if size <= in.buffer.Size() {
		return in.take(size)
	}
	var large bytes.Buffer // It grows with what arrives, not with what was announced.
	_, err := io.CopyN(&large, in.buffer, int64(size))
	return large.Bytes(), err
}

func (in *input) take(n int) ([]byte, error) {
	b, err := in.buffer.Peek(n)
	if err != nil {
		return nil, err
	}
	_, err = in.buffer.Discard(n)
	return b, err
}

// decode fills a message from the current body.
func (in *input) decode(message decoder) error {
	body, err := in.body()
	if err != nil {
		return err
	}
	if err := message.Decode(body); err != nil {
		return protocolViolation("invalid message format: %v", err)
	}
	return nil
}

// stream reads on in the current message's body.
func (in *input) stream(p []byte) (int, error) {
	n, err := in.buffer.Read(p[:min(len(p), in.unread)])
	in.unread -= n
	return n, err
}

// syncFollows reports whether the next message has arrived and is a Sync.
func (in *input) syncFollows() bool {
	b, _ := in.buffer.Peek(min(len(wholeSync), in.buffer.Buffered()))
	return string(b) == wholeSync
}

// readAhead buffers what the client sends until reading fails, and returns why.
// It returns nil if the buffer fills first.
func (in *input) readAhead() error {
	for in.buffer.Buffered() < in.buffer.Size() {
		if _, err := in.buffer.Peek(in.buffer.Buffered() + 1); err != nil {
			return err
		}
	}
	return nil
}

func protocolViolation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}
