package console

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/mysql"
	"streamsql/pgwire"
)

const (
	// maxConnections bounds the sessions that are opened over HTTP.
	maxConnections = 512
	// Process IDs begin far above those of the SQL port.
	firstProcessID = 1 << 30
)

var (
	errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")
	errLost     = sqlerr.New(sqlerr.ConnectionFailure, "connection to client lost")
	errNoCopy   = sqlerr.Unsupported("COPY with STDIN or STDOUT in the console").WithHint("Use psql, or send the query or SUBSCRIBE on its own.")
)

// connections are the sessions that the console has open.
type connections struct {
	backend pgwire.Backend
	opened  atomic.Uint32
	mu      sync.Mutex
	// open is nil once the console is closed.
	open map[*connection]bool
}

// connection is a session, and the [pgwire.Client] at its other end.
type connection struct {
	address   net.Addr
	processID uint32
	// life ends when the session is to be closed, and closed is closed once it is.
	life   context.Context
	end    context.CancelCauseFunc
	closed chan struct{}
	zone   atomic.Pointer[time.Location]
	// dialect is the session's sql_dialect.
	dialect atomic.Pointer[string]
	// cancel ends the latest call.
	cancel atomic.Pointer[context.CancelCauseFunc]

	// turn is held during a call, and guards what follows.
	turn    sync.Mutex
	session pgwire.Session
	status  pgwire.TxStatus
	// notify takes the notices of the call, if it is not nil.
	notify func(severity string, notice *sqlerr.Error)
	// copyData is what COPY FROM STDIN reads, if it is not nil.
	copyData io.Reader
}

// connectOwn opens a session for the console's own SQL, which a role's choice of dialect must not reach.
func (all *connections) connectOwn(r *http.Request, user, application string) (*connection, error) {
	return all.connect(r, map[string]string{"user": user, "application_name": application, mysql.Setting: "postgres"})
}

// connect opens a session, with the parameters of a startup message, for a user who has been authenticated.
func (all *connections) connect(r *http.Request, parameters map[string]string) (*connection, error) {
	c := &connection{address: clientAddress(r), processID: firstProcessID + all.opened.Add(1)%firstProcessID, closed: make(chan struct{}), status: pgwire.TxIdle}
	c.dialect.Store(new(""))
	c.life, c.end = context.WithCancelCause(context.Background())
	c.zone.Store(time.UTC)
	c.turn.Lock()
	defer c.turn.Unlock()
	context.AfterFunc(c.life, func() { all.release(c) })
	err := all.admit(c)
	if err == nil {
		c.session, err = all.backend.Open(r.Context(), parameters, c)
	}
	if err != nil {
		c.end(err)
		return nil, err
	}
	return c, nil
}

func (all *connections) admit(c *connection) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	switch {
	case all.open == nil:
		return errShutdown
	case len(all.open) >= maxConnections:
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already").WithDetail("The console takes %d sessions.", maxConnections)
	}
	all.open[c] = true
	return nil
}

func (all *connections) release(c *connection) {
	defer close(c.closed)
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.session != nil {
		c.session.Close()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, c)
}

func (all *connections) closeAll() {
	all.mu.Lock()
	open := slices.Collect(maps.Keys(all.open))
	all.open = nil
	all.mu.Unlock()
	for _, c := range open {
		c.end(errShutdown)
	}
	for _, c := range open {
		<-c.closed
	}
}

func (c *connection) close() {
	c.end(errLost)
	<-c.closed
}

// call gives use the session. Its context ends with a cause that tells a cancellation,
// which takes back an unfinished view or job, from a lost client, which does not.
func (c *connection) call(request context.Context, use func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(c.life)
	defer cancel(nil)
	defer context.AfterFunc(request, func() { cancel(errLost) })()
	c.turn.Lock()
	defer c.turn.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.cancel.Store(&cancel)
	defer func() { c.notify = nil }()
	return use(ctx)
}

// run runs one statement, as a simple query of its own would.
func (c *connection) run(ctx context.Context, text string, results pgwire.Results) (tag string, err error) {
	err = guard.Run(func() error {
		statements, err := c.session.Parse(text)
		if err == nil {
			tag, err = statements[0].Run(ctx, nil, true, results)
		}
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	status, syncErr := c.session.Sync(ctx, err != nil)
	c.status = status
	return tag, cmp.Or(err, syncErr)
}

// read returns the rows of a statement as text, in which NULL is empty.
func (c *connection) read(request context.Context, text string) ([][]string, error) {
	var table textTable
	err := c.call(request, func(ctx context.Context) error {
		_, err := c.run(ctx, text, &table)
		return err
	})
	return table.rows, err
}

func (c *connection) Notice(severity string, notice *sqlerr.Error) {
	if c.notify != nil {
		c.notify(severity, notice)
	}
}

func (c *connection) Parameter(name, value string) {
	if name == mysql.Setting {
		c.dialect.Store(&value)
	}
	if name != "TimeZone" {
		return
	}
	if zone, err := datetime.Zone(value); err != nil {
		c.Terminate(err) // Going on would show wrong times.
	} else {
		c.zone.Store(zone)
	}
}

func (c *connection) CopyIn(int, bool) (io.Reader, error) {
	if c.copyData == nil {
		return nil, errNoCopy
	}
	return c.copyData, nil
}

func (c *connection) Cancel() {
	if cancel := c.cancel.Load(); cancel != nil {
		(*cancel)(context.Canceled)
	}
}

func (c *connection) Terminate(cause error)                      { c.end(cause) }
func (c *connection) Address() net.Addr                          { return c.address }
func (c *connection) ProcessID() uint32                          { return c.processID }
func (*connection) CopyOut(int, bool) (pgwire.CopyWriter, error) { return nil, errNoCopy }
func (*connection) Deallocate(string) bool                       { return false }
func (*connection) Prepared() []pgwire.Prepared                  { return nil }
func (*connection) DeallocateAll()                               {}
