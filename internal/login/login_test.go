package login

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"streamsql/internal/catalog"
)

// open returns the account of dir, and the password in its file.
func open(t *testing.T, dir, chosen string) (Account, string) {
	t.Helper()
	account, err := Open(dir, chosen)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(account.path)
	if err != nil {
		t.Fatal(err)
	}
	return account, strings.TrimSuffix(string(content), "\n")
}

func TestPasswordIsKept(t *testing.T) {
	dir := t.TempDir()
	account, made := open(t, dir, "")
	if _, other := open(t, t.TempDir(), ""); len(made) < 20 || made == other {
		t.Errorf("made the passwords %q and %q", made, other)
	}
	if info, err := os.Stat(account.path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	for _, step := range []struct{ chosen, want string }{{"", made}, {"mine", "mine"}, {"", "mine"}} {
		if again, got := open(t, dir, step.chosen); got != step.want || len(again.DecoyKey) < 20 || !bytes.Equal(again.DecoyKey, account.DecoyKey) {
			t.Errorf("%+v: got %q, and the decoy key %q", step, got, again.DecoyKey)
		}
	}
	if _, found := account.Verifier(&catalog.Role{ID: catalog.FirstUserID}); found {
		t.Error("another user has a verifier")
	}
}

func TestPsqlCommandSurvivesTheShell(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's a "$dir"`)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	const password = `a 'b' $c`
	account, _ := open(t, dir, password)
	command := account.PsqlCommand(&net.TCPAddr{IP: net.IPv6unspecified, Port: 7}, &catalog.Role{})
	got, err := exec.Command("sh", "-c", `psql() { echo "$PGPASSWORD" "$@"; }; `+command).Output()
	if want := password + " -h 127.0.0.1 -p 7 -U streamsql -d streamsql\n"; err != nil || string(got) != want {
		t.Errorf("%s gave %q, %v", command, got, err)
	}
}
