package pgwire

import (
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/internal/sqlerr"
)

func (c *conn) CopyIn(columns int, binary bool) (io.Reader, error) {
	c.monitor.unwatch()
	c.copyIn = &copyReader{conn: c}
	overall, each := copyFormats(columns, binary)
	c.out.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return c.copyIn, c.out.flush()
}

func (c *conn) CopyOut(columns int, binary bool) (CopyWriter, error) {
	c.copyingOut = true
	overall, each := copyFormats(columns, binary)
	response := pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each}
	return copyWriter{&c.out}, c.out.write(response.Encode)
}

func copyFormats(columns int, binary bool) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

// finishCopy ends the COPY, if any, of a statement that succeeded.
func (c *conn) finishCopy() (err error) {
	if c.copyIn != nil {
		_, err = io.Copy(io.Discard, c.copyIn)
	}
	if c.copyingOut {
		c.out.send(&pgproto3.CopyDone{})
	}
	c.copyIn, c.copyingOut = nil, false
	return err
}

// copyReader joins the bodies of a client's CopyData messages.
type copyReader struct {
	conn *conn
	// err ends the data. It is io.EOF only after CopyDone.
	err error
}

func (r *copyReader) Read(p []byte) (n int, err error) {
	c := r.conn
	for r.err == nil && c.in.unread == 0 {
		if err := r.advance(); err != nil {
			r.abandon(err)
		}
	}
	if r.err == nil {
		if n, err = c.in.stream(p); err != nil {
			r.abandon(err)
		}
	}
	return n, r.err
}

// advance moves to the next message. An error from it ends the connection.
func (r *copyReader) advance() error {
	c := r.conn
	messageType, err := c.nextMessage()
	if err != nil {
		return err
	}
	switch messageType {
	case typeCopyData:
		return nil
	case typeFlush, typeSync:
		// A client sends these after Execute, before it knows that a copy has begun.
		_, err = c.in.body()
		return err
	case typeCopyDone:
		r.err = io.EOF
	case typeCopyFail:
		var fail pgproto3.CopyFail
		if err := c.in.decode(&fail); err != nil {
			return err
		}
		r.err = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", fail.Message)
	default:
		return protocolViolation("unexpected message type 0x%02X during COPY from stdin", messageType)
	}
	c.monitor.watch()
	return nil
}

// abandon ends the connection. The error that it leaves for the reader has no
// io.EOF in its chain, so that a copy that was cut short cannot pass for a whole one.
func (r *copyReader) abandon(cause error) {
	err, ok := errors.AsType[*sqlerr.Error](cause)
	if !ok {
		err = sqlerr.New(sqlerr.ConnectionFailure, "connection to client lost during COPY: %v", cause)
	}
	r.err = err
	r.conn.Terminate(err)
}

type copyWriter struct{ out *output }

func (w copyWriter) WriteRow(row []byte) error {
	data := pgproto3.CopyData{Data: row}
	return w.out.write(data.Encode)
}

func (w copyWriter) Flush() error { return w.out.flush() }
