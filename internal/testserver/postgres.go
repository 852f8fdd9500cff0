package testserver

import (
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
)

var postgresReadyLine = regexp.MustCompile(`ready to accept connections`)

// Postgres is a private PostgreSQL that sorts text by its bytes, as streamsqld does.
type Postgres struct {
	// URL is the connection string of its superuser.
	URL string

	t testing.TB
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
	if startProcess(t, command("postgres", args...), syscall.SIGQUIT).await(postgresReadyLine) == nil {
		t.Fatal("PostgreSQL did not start")
	}
	return &Postgres{URL: connectionURL("postgres", address.String()), t: t}
}

// Connect returns a connection, in the zone UTC, that is closed when the test ends.
func (p *Postgres) Connect() *pgx.Conn {
	p.t.Helper()
	return connect(p.t, p.URL)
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
