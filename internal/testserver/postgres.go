package testserver

import (
	"context"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var postgresReadyLine = regexp.MustCompile(`ready to accept connections`)

// Postgres is a private PostgreSQL that sorts text by its bytes, as streamsqld does.
type Postgres struct {
	// URL is the connection string of its superuser.
	URL string

	restartable
}

// StartPostgres starts the PostgreSQL whose initdb is on PATH, or skips the test
// if there is none. Each setting is "name=value".
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		t.Skip("this test needs PostgreSQL, and initdb is not on PATH")
	}
	dir, owner := postgresDir(t)
	command := func(program string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(filepath.Dir(initdb), program), append([]string{"-D", dir}, args...)...)
		c.Dir, c.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return c
	}
	create := command("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8",
		"--locale=C", "--lc-ctype=C.UTF-8", "--no-sync")
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	address := freeAddress(t)
	args := []string{"-h", address.IP.String(), "-p", strconv.Itoa(address.Port)}
	for _, setting := range append([]string{"unix_socket_directories=", "fsync=off"}, settings...) {
		args = append(args, "-c", setting)
	}
	p := &Postgres{URL: connectionURL("postgres", address.String()), restartable: restartable{
		Address: address.String(), t: t, ready: postgresReadyLine, crash: syscall.SIGQUIT,
		command: func() *exec.Cmd { return command("postgres", args...) },
	}}
	p.Start()
	return p
}

// Options are those of a table in the database, but for its connector and name.
func (p *Postgres) Options() string {
	return "'url' = 'jdbc:postgresql://postgres@" + p.Address + "/postgres'"
}

// Query runs statements on a connection of their own. It returns the last one's rows, as [Line] spells them.
func (p *Postgres) Query(sql string) (lines []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, p.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	return Lines(ctx, conn, sql)
}

// Connect returns a connection, in the zone UTC, that is closed when the test ends.
func (p *Postgres) Connect() *pgx.Conn {
	p.t.Helper()
	return Connect(p.t, p.URL)
}

// postgresDir makes a data directory. PostgreSQL will not run as root, so root
// gives the directory to nobody and gets that user's credential.
func postgresDir(t testing.TB) (string, *syscall.Credential) {
	t.Helper()
	dir, err := os.MkdirTemp("", "streamsql-postgres") // Another user could not enter t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() != 0 {
		return dir, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid) // Both are numbers on Unix.
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(dir, uid, gid); err != nil {
		t.Fatal(err)
	}
	return dir, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freeAddress(t testing.TB) *net.TCPAddr {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}
