package security

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"streamsql/internal/login"
	"streamsql/internal/testserver"
)

const firstPassword = "first password"

func withPasswords(t *testing.T, flags ...string) *testserver.Server {
	s := testserver.New(t, flags...)
	s.Auth, s.Env = "scram", []string{"STREAMSQL_PASSWORD=" + firstPassword}
	s.Start()
	return s
}

// logIn checks the outcome of a login, which is a SQLSTATE or admitted.
func logIn(t *testing.T, s *testserver.Server, user, password, settings, want string) *client {
	t.Helper()
	c, err := dial(t, s, user, password, settings)
	if testserver.Code(err) != want {
		t.Fatalf("logging in as %s with %q and %s: got %v, want %s", user, password, settings, err, want)
	}
	return c
}

const admitted = ""

func TestRolesLogIn(t *testing.T) {
	s := withPasswords(t)
	verifier, err := login.Encrypt("hashed by the client")
	if err != nil {
		t.Fatal(err)
	}
	admin := logIn(t, s, "streamsql", firstPassword, "", admitted)
	admin.do(`CREATE USER ann PASSWORD 'añn' CONNECTION LIMIT 2 VALID UNTIL 'infinity'; CREATE USER bare; CREATE ROLE team PASSWORD 'team';
		CREATE USER old PASSWORD 'old' VALID UNTIL '2001-01-01'; ALTER ROLE ann SET statement_timeout = '1min';
		CREATE USER hashed ENCRYPTED PASSWORD '` + verifier + `'`)
	for _, attempt := range [][4]string{
		{"ann", "wrong", "", "28P01"}, {"ann", firstPassword, "", "28P01"}, {"bare", "x", "", "28P01"}, {"nobody", "x", "", "28P01"},
		{"old", "old", "", "28P01"}, {"team", "team", "", "28000"}, {"hashed", verifier, "", "28P01"}, {"hashed", "hashed by the client", "", admitted},
		{"ann", "añn", "role=streamsql", denied}, {"ann", "añn", "session_authorization=streamsql", denied}, {"ann", "añn", "max_query_memory=0", denied},
	} {
		logIn(t, s, attempt[0], attempt[1], attempt[2], attempt[3])
	}
	ann := logIn(t, s, "ann", "añn", "", admitted)
	ann.sees("RESET ALL; SHOW statement_timeout", "1min")
	ann.do("ALTER USER current_user PASSWORD 'new'")
	logIn(t, s, "ann", "new", "", admitted)
	logIn(t, s, "ann", "new", "", "53300")
	admin.do("REVOKE CONNECT ON DATABASE streamsql FROM PUBLIC", "ALTER ROLE streamsql PASSWORD 'altered'")
	logIn(t, s, "hashed", "hashed by the client", "", denied)

	s.Restart()
	logIn(t, s, "streamsql", firstPassword, "", "28P01")
	logIn(t, s, "streamsql", "altered", "", admitted)
	s.Env = []string{"STREAMSQL_PASSWORD=recovered"}
	s.Restart()
	logIn(t, s, "streamsql", "recovered", "", admitted)
}

func newCertificate(t *testing.T) (certFile, keyFile string) {
	certFile, keyFile, err := login.SelfSigned(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return certFile, keyFile
}

func copyFile(t *testing.T, from, to string) {
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTLSWithReload(t *testing.T) {
	oldCert, oldKey := newCertificate(t)
	newCert, newKey := newCertificate(t)
	cert, key := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	copyFile(t, oldCert, cert)
	copyFile(t, oldKey, key)
	s := withPasswords(t, "--tls-cert", cert, "--tls-key", key)
	trusting := func(cert, more string) *client {
		return logIn(t, s, "streamsql", firstPassword, "sslmode=verify-full&sslrootcert="+cert+more, admitted)
	}
	early := trusting(oldCert, "&channel_binding=require")
	if _, encrypted := early.Conn().(*tls.Conn); !encrypted {
		t.Errorf("the connection is a %T", early.Conn())
	}
	trusting(oldCert, "&channel_binding=disable&sslnegotiation=direct").sees("SELECT 1", "1")
	logIn(t, s, "streamsql", "wrong", "sslmode=require&channel_binding=require", "28P01")

	copyFile(t, newCert, cert)
	trusting(oldCert, "")
	copyFile(t, newKey, key)
	trusting(newCert, "&channel_binding=require")

	// A long statement has its socket watched, and that read is broken off when it ends.
	early.do("SELECT pg_sleep(0.05)")
	early.sees("SELECT length('"+strings.Repeat("x", 200_000)+"')", "200000")
}
