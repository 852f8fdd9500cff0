package pgwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"streamsql/internal/sqlerr"
)

// The limits that hold where a [Config] names none.
const (
	DefaultMaxConnections = 1000
	DefaultLoginTimeout   = 30 * time.Second
	DefaultMaxMessageSize = 256 << 20
)

const (
	// maxLoginMessageSize bounds a message from a client that has not logged in.
	maxLoginMessageSize = 10_000
	// farewellTimeout is how long a connection that is ending waits for its client to read.
	farewellTimeout = time.Second
	// acceptRetryDelay follows a failure to accept, such as a lack of file descriptors.
	acceptRetryDelay = 100 * time.Millisecond
)

var (
	errShutdown           = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	errTooManyConnections = sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
)

// Config sets up a [Server].
type Config struct {
	Backend Backend
	// Verifier returns what checks a user's password, or false if there is no
	// such user. If it is nil, clients are trusted to be who they say.
	Verifier func(user string) (Verifier, bool)
	// DecoyKey is a secret that makes up the salts of users that do not exist. It must outlast a restart, as real salts do.
	DecoyKey []byte
	// Certificate returns the one for a new TLS connection, with its Leaf. If it is nil, TLS is declined.
	Certificate func() *tls.Certificate
	// AllowPlaintext lets clients on other hosts in without TLS.
	AllowPlaintext bool
	Log            *slog.Logger

	// MaxConnections bounds the sessions. As many sockets again may be logging in
	// or carrying a cancel request.
	MaxConnections int
	// LoginTimeout bounds the time from connecting to having logged in.
	LoginTimeout time.Duration
	// MaxMessageSize bounds a statement, or one set of parameters, in bytes.
	// COPY data is streamed, and has no bound.
	MaxMessageSize int
}

// Server accepts PostgreSQL clients.
type Server struct {
	config  Config
	sockets *semaphore.Weighted

	mu            sync.Mutex
	sessions      map[uint32]*conn
	lastProcessID uint32
}

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *Server {
	config.Log = cmp.Or(config.Log, slog.Default())
	config.MaxConnections = cmp.Or(config.MaxConnections, DefaultMaxConnections)
	config.LoginTimeout = cmp.Or(config.LoginTimeout, DefaultLoginTimeout)
	config.MaxMessageSize = cmp.Or(config.MaxMessageSize, DefaultMaxMessageSize)
	return &Server{
		config:   config,
		sockets:  semaphore.NewWeighted(2 * int64(config.MaxConnections)),
		sessions: map[uint32]*conn{},
	}
}

// Serve answers the listener's clients until ctx ends. It then closes the
// listener, cancels what is running, tells each client why, and returns once
// every session is closed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { _ = listener.Close() })

	for {
		socket, err := listener.Accept()
		switch {
		case err == nil && s.sockets.TryAcquire(1):
			connections.Go(func() { s.serveSocket(ctx, socket) })
		case err == nil:
			// A new socket has room for the message, so this does not wait.
			(&output{socket: socket}).sendFatal(errTooManyConnections)
			_ = socket.Close()
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.config.Log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptRetryDelay)
		}
	}
}

func (s *Server) serveSocket(shutdown context.Context, socket net.Conn) {
	defer socket.Close()
	defer s.sockets.Release(1)

	c := newConn(s, socket)
	defer context.AfterFunc(shutdown, func() { c.Terminate(errShutdown) })()
	c.serve()
}

// register gives a connection its process ID, if there is room for it.
func (s *Server) register(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.config.MaxConnections {
		return errTooManyConnections.WithDetail("The server takes %d connections.", s.config.MaxConnections)
	}
	for {
		// Clients hold the ID in a signed integer.
		s.lastProcessID = s.lastProcessID%math.MaxInt32 + 1
		if s.sessions[s.lastProcessID] == nil {
			c.processID = s.lastProcessID
			s.sessions[c.processID] = c
			return nil
		}
	}
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.processID)
}

// cancelStatement obeys a cancel request, if it carries the session's secret.
func (s *Server) cancelStatement(processID uint32, secret []byte) {
	s.mu.Lock()
	c := s.sessions[processID]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeCompare(c.secret, secret) == 1 {
		c.monitor.cancelCall()
	}
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // It never fails.
	return b
}
