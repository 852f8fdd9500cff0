package pgwire

import (
	"errors"
	"net"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// flushSize is how much output is held back before it is written unasked.
const flushSize = 64 << 10

// output buffers whole messages for a client. Any goroutine may use it.
type output struct {
	socket net.Conn
	// onFailure, if set, hears of the first failure to write.
	onFailure func(error)

	mu      sync.Mutex
	pending []byte
	// err is that failure. Everything after it is dropped.
	err error
}

// send queues a message. A failure shows at the next flush.
func (o *output) send(message pgproto3.BackendMessage) {
	_ = o.write(message.Encode)
}

// write queues the message that encode appends.
func (o *output) write(encode func(dst []byte) ([]byte, error)) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	pending, err := encode(o.pending)
	if err != nil {
		o.fail(err)
		return o.err
	}
	o.pending = pending
	if len(pending) >= flushSize {
		return o.flushLocked()
	}
	return o.err
}

func (o *output) flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.flushLocked()
}

func (o *output) flushLocked() error {
	if o.err == nil && len(o.pending) > 0 {
		if _, err := o.socket.Write(o.pending); err != nil {
			o.fail(err)
		}
	}
	o.pending = o.pending[:0]
	if cap(o.pending) > 4*flushSize {
		o.pending = nil
	}
	return o.err
}

func (o *output) fail(err error) {
	if o.err != nil {
		return
	}
	o.err = connectionLost(err)
	if o.onFailure != nil {
		o.onFailure(o.err)
	}
}

// sendFatal says why the connection is about to be closed.
func (o *output) sendFatal(err *sqlerr.Error) {
	_ = o.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
	o.send(errorResponse("FATAL", err, ""))
	_ = o.flush()
}

func connectionLost(cause error) *sqlerr.Error {
	return sqlerr.New(sqlerr.ConnectionFailure, "connection to client lost: %w", cause)
}

// errorResponse lays out an error that arose from the given query text.
func errorResponse(severity string, err *sqlerr.Error, text string) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{
		Severity:            severity,
		SeverityUnlocalized: severity,
		Code:                string(err.Code),
		Message:             pgtext.Printable(err.Message),
		Detail:              pgtext.Printable(err.Detail),
		Hint:                pgtext.Printable(err.Hint),
	}
	if offset := err.Position - 1; text != "" && offset >= 0 && offset <= len(text) {
		response.Position = int32(utf8.RuneCountInString(text[:offset])) + 1
	}
	if errors.Is(err, errResultTypeChanged) {
		// By this name JDBC and asyncpg know to prepare the statement again.
		response.Routine = "RevalidateCachedQuery"
	}
	return response
}
