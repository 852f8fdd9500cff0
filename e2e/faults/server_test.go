package faults

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/filesystem"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/dyntable"
	"streamsql/internal/session"
	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
	"streamsql/pgwire"
)

var showLog = flag.Bool("log", false, "print the engine's log and each statement")

var errHalted = errors.New("the server has halted")

// server is an engine with its sessions.
type server struct {
	t       *testing.T
	engine  *dyntable.Engine
	backend *session.Backend
	// halted is closed where a real server would have ended its process.
	halted <-chan struct{}
	*client
}

// configure returns a configuration whose connector 'probe' reaches a world.
func configure(fs vfs.FS, dir string, link *link) dyntable.Config {
	log := slog.New(slog.DiscardHandler)
	if *showLog {
		log = slog.Default()
	}
	return dyntable.Config{
		FS: fs, Dir: dir, Workers: 2, Memory: 64 << 20, CheckpointInterval: 20 * time.Millisecond, Log: log,
		Connectors: map[string]connectors.Connector{"probe": link, "filesystem": filesystem.Connector{Formats: format.Registry{"csv": csv.Format}}},
	}
}

func open(t *testing.T, config dyntable.Config, halted <-chan struct{}) (*server, error) {
	s := &server{t: t, halted: halted}
	err := s.unlessHalted("opening", func() (err error) {
		if s.engine, err = dyntable.Open(config); err == nil {
			s.backend = session.NewBackend(s.engine, 1<<30, config.Log)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.client = s.connect()
	return s, nil
}

// start opens a server that is closed when the test ends, if not before.
func start(t *testing.T, config dyntable.Config) *server {
	t.Helper()
	s, err := open(t, config, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	return s
}

func (s *server) stop() {
	if engine := s.engine; engine != nil {
		s.engine = nil
		if err := s.unlessHalted("closing", engine.Close); err != nil {
			s.t.Error(err)
		}
	}
}

// unlessHalted runs f, which never returns if the server halts.
func (s *server) unlessHalted(what string, f func() error) error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-s.halted:
		return errHalted
	case <-time.After(testserver.Patience):
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		panic(s.t.Name() + " is stuck in " + what)
	}
}

// client is a session. It keeps the rows and notices of its last query.
type client struct {
	server        *server
	session       pgwire.Session
	rows, notices []string
	// details are those of the notices.
	details []string
}

func (s *server) connect() *client {
	c := &client{server: s}
	var err error
	if c.session, err = s.backend.Open(context.Background(), map[string]string{"user": "streamsql"}, peer{client: c}); err != nil {
		s.t.Fatal(err)
	}
	return c
}

// peer is the other end of a client's connection. Nothing here copies or cancels.
type peer struct {
	pgwire.Client
	client *client
}

func (peer) Parameter(_, _ string) {}
func (peer) ProcessID() uint32     { return 0 }
func (peer) Address() net.Addr     { return nil }

func (p peer) Notice(_ string, notice *sqlerr.Error) {
	p.client.notices, p.client.details = append(p.client.notices, notice.Message), append(p.client.details, notice.Detail)
}

func (*client) Begin([]changelog.Column) error { return nil }
func (*client) Flush() error                   { return nil }

func (c *client) Write(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		c.rows = append(c.rows, slices.Repeat([]string{pgtext.Row(b.Cols, i, time.UTC)}, int(weight))...)
	}
	return nil
}

// query runs statements as a simple query does, and returns their rows, as in "(1,a) (2,b)".
func (c *client) query(sql string) (string, error) {
	err := c.server.unlessHalted(sql, func() error {
		ctx := context.Background()
		c.rows, c.notices, c.details = nil, nil, nil
		statements, err := c.session.Parse(sql)
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = statements[i].Run(ctx, nil, i == len(statements)-1, c)
		}
		_, syncErr := c.session.Sync(ctx, err != nil)
		return errors.Join(err, syncErr)
	})
	if *showLog {
		slog.Info("ran", "sql", sql[:min(len(sql), 200)], "error", err)
	}
	if err != nil {
		return "", err
	}
	return strings.Join(c.rows, " "), nil
}

// run runs each of some queries, which must succeed.
func (c *client) run(queries ...string) (rows string) {
	c.server.t.Helper()
	for _, sql := range queries {
		var err error
		if rows, err = c.query(sql); err != nil {
			c.server.t.Fatalf("%s: %v", sql, err)
		}
	}
	return rows
}

func (c *client) expect(sql, want string) {
	c.server.t.Helper()
	if got := c.run(sql); got != want {
		c.server.t.Fatalf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (c *client) expectError(sql string, code sqlerr.Code) {
	c.server.t.Helper()
	if _, err := c.query(sql); !sqlerr.Is(err, code) {
		c.server.t.Fatalf("%s: got %v, want an error %s", sql, err, code)
	}
}

func (c *client) expectNotices(sql string, want ...string) {
	c.server.t.Helper()
	if c.run(sql); !slices.Equal(c.notices, want) {
		c.server.t.Fatalf("%s\n got %q\nwant %q", sql, c.notices, want)
	}
}

// await repeats a query until it gives some rows.
func (c *client) await(sql, want string) {
	c.server.t.Helper()
	testserver.Eventually(c.server.t, sql, want, func() string {
		got, err := c.query(sql)
		if err != nil {
			return "error: " + err.Error()
		}
		return got
	})
}
