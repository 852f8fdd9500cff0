package testserver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var (
	readyLine = regexp.MustCompile(`msg=ready address=(\S+) `)
	httpLine  = regexp.MustCompile(`msg="serving HTTP" address=(\S+)`)
)

// Server is a streamsqld. Its methods fail the test that made it, so call them
// from that test's goroutine.
type Server struct {
	// Dir is the working directory. The data directory is "data" in it.
	Dir string
	// Auth is "trust" at first. If it is empty, the server has its default.
	Auth string
	// Flags are for the next start. They override the usual ones, which turn HTTP off.
	Flags []string
	// Env has further variables, as "NAME=value", for the next start.
	Env []string
	// Address is where the server listens. It changes at each start.
	Address string

	t       testing.TB
	process *Process
}

// New returns a server that is not yet started.
func New(t testing.TB, flags ...string) *Server {
	return &Server{Dir: t.TempDir(), Auth: "trust", Flags: flags, t: t}
}

// Start returns a new server that is ready for clients.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := New(t, flags...)
	s.Start()
	return s
}

func (s *Server) launch() {
	s.t.Helper()
	args := []string{"--data-dir", "data", "--listen", "127.0.0.1:0", "--http", "off"}
	if s.Auth != "" {
		args = append(args, "--auth", s.Auth)
	}
	command := exec.Command(Binary(s.t), append(args, s.Flags...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "STREAMSQL_") })
	command.Dir, command.Env = s.Dir, append(inherited, s.Env...)
	s.process = StartProcess(s.t, command, syscall.SIGKILL)
}

// Start starts a server that is not running, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	s.launch()
	match := s.process.Await(readyLine)
	if match == nil {
		s.t.Fatal("the server did not start")
	}
	s.Address = match[1]
}

// StartFailing starts a server that should exit with an error instead of
// becoming ready, and returns its output.
func (s *Server) StartFailing() string {
	s.t.Helper()
	s.launch()
	s.process.Await(readyLine)
	if state := s.process.end(syscall.SIGKILL); state.ExitCode() <= 0 {
		s.t.Fatalf("the server did not refuse to start: %s", state)
	}
	return s.Output()
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	s.t.Helper()
	s.process.Kill()
}

// Stop ends the server with SIGTERM, and fails the test unless it exits with status 0.
func (s *Server) Stop() {
	s.t.Helper()
	if state := s.process.end(syscall.SIGTERM); !state.Success() {
		s.t.Fatalf("the server did not stop cleanly: %s", state)
	}
}

// Restart kills the server and starts it again.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.Start()
}

// URL is the server's connection string, which has no password.
func (s *Server) URL() string { return connectionURL("streamsql", s.Address) }

// Connect returns a connection, in the zone UTC, that is closed when the test ends.
func (s *Server) Connect() *pgx.Conn {
	s.t.Helper()
	return Connect(s.t, s.URL())
}

// Dial is for a connection with other settings, which the server may refuse.
func (s *Server) Dial(change func(*pgconn.Config)) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(s.URL())
	if err != nil {
		return nil, err
	}
	change(config)
	conn, err := pgconn.ConnectConfig(s.t.Context(), config)
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

// HTTP returns the URL of a server that was started with --http.
func (s *Server) HTTP() string {
	s.t.Helper()
	match := httpLine.FindStringSubmatch(s.Output())
	if match == nil {
		s.t.Fatal("the server did not log its HTTP address")
	}
	return "http://" + match[1]
}

// Restore fills the data directory from a savepoint, with the command of that name.
func (s *Server) Restore(source string, flags ...string) {
	s.t.Helper()
	command := exec.CommandContext(s.t.Context(), Binary(s.t), append([]string{"restore", source, "--data-dir", filepath.Join(s.Dir, "data")}, flags...)...)
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
}

// PID returns the ID of the server's process.
func (s *Server) PID() int { return s.process.command.Process.Pid }

// Output returns what the server has printed and logged since it last started.
func (s *Server) Output() string { return s.process.String() }

// WriteFile makes a file, and its folders, under Dir.
func (s *Server) WriteFile(name, content string) {
	s.t.Helper()
	s.write(name, content, os.O_TRUNC)
}

// AppendFile is [Server.WriteFile] that keeps what the file has.
func (s *Server) AppendFile(name, content string) {
	s.t.Helper()
	s.write(name, content, os.O_APPEND)
}

func (s *Server) write(name, content string, mode int) {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// connectionURL is for a user and a database of the same name.
func connectionURL(name, address string) string {
	return "postgres://" + name + "@" + address + "/" + name + "?sslmode=disable&TimeZone=UTC"
}
