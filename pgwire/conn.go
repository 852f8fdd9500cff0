package pgwire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"streamsql/changelog/pgtext"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// conn is one client's connection.
type conn struct {
	server  *Server
	socket  net.Conn
	log     *slog.Logger
	in      input
	out     output
	monitor monitor
	// ctx ends when the connection must, and its cause says why.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// tls is nil unless the connection is encrypted. binding then ties a login to its certificate.
	tls     *tls.Conn
	binding scram.ChannelBinding

	processID uint32
	secret    []byte
	session   Session
	zone      atomic.Pointer[time.Location]

	statements map[string]*prepared
	portals    map[string]*portal
	status     TxStatus
	// failed says that the client was sent an error since the last ReadyForQuery.
	failed bool
	// copyIn and copyingOut are the COPY that the running statement has begun.
	copyIn     *copyReader
	copyingOut bool
}

func newConn(server *Server, socket net.Conn) *conn {
	c := &conn{
		server:     server,
		socket:     socket,
		log:        server.config.Log.With("client", socket.RemoteAddr().String()),
		in:         input{buffer: bufio.NewReaderSize(socket, inputBufferSize), limit: maxLoginMessageSize},
		statements: map[string]*prepared{},
		portals:    map[string]*portal{},
		status:     TxIdle,
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.out = output{socket: socket, onFailure: c.Terminate}
	c.monitor = monitor{socket: socket, in: &c.in, onLost: c.Terminate}
	c.zone.Store(time.UTC)
	return c
}

// Terminate ends the connection, from any goroutine. The first cause is kept.
func (c *conn) Terminate(cause error) {
	c.cancel(cause)
	_ = c.socket.SetReadDeadline(longAgo)
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
}

// serve runs the connection to its end.
func (c *conn) serve() {
	c.cancel(guard.Run(c.converse))
	if c.tls != nil {
		defer c.endTLS()
	}
	cause := context.Cause(c.ctx)
	// Any other cause is the socket's own failure, and then nobody is listening.
	if err, ok := errors.AsType[*sqlerr.Error](cause); ok && err.Code != sqlerr.ConnectionFailure {
		c.out.sendFatal(err)
		if err.Code != sqlerr.AdminShutdown {
			c.log.Warn("connection ended by the server", "code", err.Code, "error", err)
			return
		}
	}
	c.log.Debug("connection closed", "cause", cause)
}

func (c *conn) converse() error {
	parameters, err := c.login()
	if err != nil {
		return err
	}
	if err := c.server.register(c); err != nil {
		return err
	}
	defer c.server.unregister(c)

	if c.session, err = c.server.config.Backend.Open(c.ctx, parameters, c); err != nil {
		return sqlerr.From(err)
	}
	defer c.session.Close()
	defer c.closePortals()

	c.in.limit = c.server.config.MaxMessageSize
	c.out.send(&pgproto3.BackendKeyData{ProcessID: c.processID, SecretKey: c.secret})
	err = c.sendReady()
	for err == nil {
		err = c.handleMessage()
	}
	return err
}

// nextMessage waits for a message and returns its type.
func (c *conn) nextMessage() (byte, error) {
	// The monitor may have cleared the deadline that Terminate set.
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.in.next()
}

// handleMessage answers one message. An error from it ends the connection.
func (c *conn) handleMessage() error {
	messageType, err := c.nextMessage()
	if err != nil {
		return err
	}
	var handle func(*conn) error
	switch messageType {
	case typeSync:
		return c.sync()
	case typeTerminate:
		return io.EOF
	case typeCopyData, typeCopyDone, typeCopyFail:
		return nil // What is left of a COPY that failed.
	case typeQuery:
		handle = (*conn).handleQuery
	case typeParse:
		handle = (*conn).handleParse
	case typeBind:
		handle = (*conn).handleBind
	case typeDescribe:
		handle = (*conn).handleDescribe
	case typeExecute:
		handle = (*conn).handleExecute
	case typeClose:
		handle = (*conn).handleClose
	case typeFlush:
		handle = func(c *conn) error { return c.out.flush() }
	case typeFunctionCall:
		handle = (*conn).handleFunctionCall
	default:
		return protocolViolation("invalid frontend message type %d", messageType)
	}
	if c.failed {
		return nil // After an error, everything up to Sync is skipped.
	}
	return handle(c)
}

func (c *conn) handleQuery() error {
	var query pgproto3.Query
	if err := c.in.decode(&query); err != nil {
		return err
	}
	delete(c.statements, "")
	c.closePortal("")
	c.report(c.runQuery(query.String), query.String)
	return c.sync()
}

func (c *conn) runQuery(text string) error {
	statements, err := c.parse(text)
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		c.out.send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	return c.call(func(ctx context.Context) error {
		for i, statement := range statements {
			if err := ctx.Err(); err != nil {
				return err
			}
			tag, err := statement.Run(ctx, nil, i == len(statements)-1, &results{conn: c, ctx: ctx})
			if err := c.complete(tag, err); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *conn) parse(text string) (statements []Statement, err error) {
	if err := pgtext.CheckText(unsafecast.Bytes(text)); err != nil {
		return nil, err
	}
	err = guard.Run(func() (err error) {
		statements, err = c.session.Parse(text)
		return err
	})
	return statements, err
}

// complete ends the answer to a statement, given what its Run returned.
func (c *conn) complete(tag string, err error) error {
	if err == nil {
		err = c.finishCopy()
	}
	if err == nil {
		c.out.send(&pgproto3.CommandComplete{CommandTag: unsafecast.Bytes(tag)})
	}
	return err
}

func (c *conn) handleFunctionCall() error {
	c.report(sqlerr.Unsupported("the fast-path function call").WithHint("Call the function in a SELECT."), "")
	return c.sync()
}

// sync ends a simple query or a run of extended messages.
func (c *conn) sync() error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	err := c.call(func(ctx context.Context) (err error) {
		c.status, err = c.session.Sync(ctx, c.failed)
		return err
	})
	c.report(err, "")
	c.failed = false
	if c.status == TxIdle {
		c.closePortals()
	}
	return c.sendReady()
}

func (c *conn) sendReady() error {
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.status)})
	return c.out.flush()
}

// report tells the client of an error, if there is one, in the given query text.
// A connection that is ending gives its own reason instead.
func (c *conn) report(err error, text string) {
	if err == nil || c.ctx.Err() != nil {
		return
	}
	c.failed, c.copyIn, c.copyingOut = true, nil, false
	reported := sqlerr.From(err)
	if reported.Code == sqlerr.InternalError {
		c.log.Error("statement failed", "error", err)
	}
	c.out.send(errorResponse("ERROR", reported, text))
	_ = c.out.flush() // A Flush message would be skipped. A failure has ended c.ctx.
}

// call makes a call into the session that can be cancelled.
func (c *conn) call(f func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.monitor.beginCall(cancel)
	defer c.monitor.endCall()
	return guard.Run(func() error { return f(ctx) })
}
