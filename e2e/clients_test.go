package e2e

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

const (
	clientDir     = "testdata/clients"
	clientTimeout = 2 * time.Minute
	// debianPython is the one that sees the drivers that Debian packages.
	debianPython = "/usr/bin/python3"
)

// TestClients runs real clients. Each program in clientDir gets a server with the
// objects of schema.sql, and prints "ok NAME" or "FAIL NAME: why" for each check and
// then "done", or else "absent PACKAGE". .ci/clients installs what they need.
func TestClients(t *testing.T) {
	t.Parallel()
	programs := map[string][]string{
		"jdbc": {"java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar", "WithJdbc.java"},
		"node": {"node", "with_node.js"},
	}
	for _, name := range []string{"psql", "odbc", "psycopg", "asyncpg", "sqlalchemy", "pgbench"} {
		programs[name] = []string{debianPython, "with_" + name + ".py"}
	}
	for name, command := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runClient(t, command)
		})
	}
}

// skipAbsent skips a test whose client is missing, except in CI, which installs them all.
func skipAbsent(t *testing.T, what string) {
	if os.Getenv("STREAMSQL_CLIENTS_REQUIRED") != "" {
		t.Fatalf("not installed: %s", what)
	}
	t.Skipf("not installed: %s", what)
}

func runClient(t *testing.T, command []string) {
	if _, err := exec.LookPath(command[0]); err != nil {
		skipAbsent(t, command[0])
	}
	schema, err := os.ReadFile(filepath.Join(clientDir, "schema.sql"))
	if err != nil {
		t.Fatal(err)
	}
	server := testserver.Start(t)
	conn := server.Connect().PgConn()
	for statement := range strings.SplitSeq(string(schema), ";\n") {
		expect(t, conn, statement)
	}

	ctx, cancel := context.WithTimeout(t.Context(), clientTimeout)
	defer cancel()
	var complaints bytes.Buffer
	program := exec.CommandContext(ctx, command[0], command[1:]...)
	program.Dir, program.Env, program.Stderr, program.WaitDelay = clientDir, clientEnv(server), &complaints, time.Second
	output, err := program.Output()

	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	for _, line := range lines {
		if what, absent := strings.CutPrefix(line, "absent "); absent {
			skipAbsent(t, what)
		} else if line != "done" && !strings.HasPrefix(line, "ok ") {
			t.Error(line)
		}
	}
	if err != nil || len(lines) < 2 || lines[len(lines)-1] != "done" {
		t.Errorf("stopped after %d lines: %v\n%s", len(lines), err, &complaints)
	}
}

func clientEnv(server *testserver.Server) []string {
	host, port, _ := net.SplitHostPort(server.Address)
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	return append(env, "PGHOST="+host, "PGPORT="+port, "PGUSER=streamsql", "PGDATABASE=streamsql", "PGTZ=UTC", "TZ=UTC",
		"LC_ALL=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1",
		"NODE_PATH="+filepath.Join(cmp.Or(os.Getenv("STREAMSQL_CLIENTS"), "/opt/streamsql-clients"), "node_modules"))
}
