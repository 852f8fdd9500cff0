package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"streamsql/internal/testserver"
)

// startWithDefaultAuth starts a server as a user would, but for its ports and directory.
func startWithDefaultAuth(t *testing.T, env ...string) *testserver.Server {
	server := testserver.New(t)
	server.Auth, server.Env = "", env
	server.Start()
	return server
}

func logIn(server *testserver.Server, password string) error {
	_, err := server.Dial(func(c *pgconn.Config) { c.Password = password })
	return err
}

func TestPasswordIsMadeAndRequired(t *testing.T) {
	t.Parallel()
	server := startWithDefaultAuth(t)
	content, err := os.ReadFile(filepath.Join(server.Dir, "data", "password"))
	if err != nil {
		t.Fatal(err)
	}
	password := strings.TrimSpace(string(content))
	if strings.Contains(server.Output(), password) {
		t.Error("the password is in the server's output")
	}
	expectCode(t, logIn(server, "wrong"), "28P01")
	server.Restart()
	if err := logIn(server, password); err != nil {
		t.Fatal(err)
	}
}

func TestPasswordFromTheEnvironment(t *testing.T) {
	t.Parallel()
	if err := logIn(startWithDefaultAuth(t, "STREAMSQL_PASSWORD=open sesame"), "open sesame"); err != nil {
		t.Fatal(err)
	}
}

func TestPrintedPsqlLineWorks(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("psql"); err != nil {
		t.Skip("this test needs psql on PATH")
	}
	line := regexp.MustCompile(`(?m)^.*psql -h.*$`).FindString(startWithDefaultAuth(t).Output())
	output, err := exec.Command("sh", "-c", line+" -XAtwc 'SELECT 6 * 7'").CombinedOutput()
	if err != nil || string(output) != "42\n" {
		t.Errorf("%s\ngave %q, %v", line, output, err)
	}
}

func expectRefusal(t *testing.T, server *testserver.Server, reason string) {
	t.Helper()
	if output := server.StartFailing(); !strings.Contains(output, reason) {
		t.Errorf("%q: wanted a refusal with %q, got:\n%s", server.Flags, reason, output)
	}
}

func TestRefusedFlags(t *testing.T) {
	t.Parallel()
	for flags, reason := range map[string]string{
		"--auth trust --listen 0.0.0.0:0": "needs a loopback address",
		"--auth trust --listen :0":        "needs a loopback address",
		"--init jobs.toml":                "takes a .sql or .yaml file",
		"--init missing.sql":              "missing.sql",
		"--memory lots":                   `"lots" is not a size`,
		"--checkpoint-interval 0s":        "must be positive",
	} {
		expectRefusal(t, testserver.New(t, strings.Fields(flags)...), reason)
	}
	server := testserver.New(t)
	server.Env = []string{"STREAMSQL_WORKERS=-1"}
	expectRefusal(t, server, "--workers must be positive")
}

func TestSecondServerOnADirectoryIsRefused(t *testing.T) {
	t.Parallel()
	first, second := testserver.Start(t), testserver.New(t)
	second.Dir = first.Dir
	expectRefusal(t, second, "in use")
	expect(t, first.Connect().PgConn(), "SELECT 1", "1")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(testserver.Binary(t), "--version").Output()
	if err != nil || !strings.HasPrefix(string(output), "streamsqld ") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestSIGTERMTellsClientsAndKeepsData(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	idle, busy := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, idle, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
	rows, ended := subscribe(t, busy, "t")
	expectLine(t, rows, "+I\t1")

	server.Stop()
	expectCode(t, <-ended, "57P01")
	_, err := idle.ReceiveMessage(t.Context())
	expectCode(t, err, "57P01")

	server.Start()
	expect(t, server.Connect().PgConn(), "SELECT a FROM t", "1")
}

func TestInitScript(t *testing.T) {
	t.Parallel()
	server := testserver.New(t, "--init", "init.sql")
	server.WriteFile("init.sql", "SELECT 1;\n\nSELEC 2;\n")
	expectRefusal(t, server, "init.sql:3: syntax error")

	server.WriteFile("init.sql", "CREATE TABLE IF NOT EXISTS t (a int PRIMARY KEY);\n"+
		"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING;\n")
	server.Start()
	server.Restart()
	expect(t, server.Connect().PgConn(), "SELECT a FROM t", "1")
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t, "--http", "127.0.0.1:0")
	for _, path := range []string{"/healthz", "/readyz", "/debug/pprof/"} {
		response, err := http.Get(server.HTTP() + path)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", path, response.Status)
		}
	}
}
