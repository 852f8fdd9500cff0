// Package login has what lets clients in: the verifiers of passwords, the TLS certificate,
// and the password of the server's first user, which is kept in a file of the data
// directory that only its owner can read.
package login

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"streamsql/internal/catalog"
	"streamsql/internal/durable"
	"streamsql/pgwire"
)

const (
	database      = "streamsql"
	fileName      = "password"
	decoyFileName = "decoy.key"
)

// Account is the first user. The zero Account is for a server that asks for no password.
type Account struct {
	path     string
	verifier pgwire.Verifier
	// Renewed says that this start has changed the file.
	Renewed bool
	// DecoyKey is for [pgwire.Config].
	DecoyKey []byte
}

// Open returns the account of a data directory that the caller has locked. A
// chosen password replaces the one that is kept. With neither, a random one is made.
func Open(dir, chosen string) (Account, error) {
	if strings.ContainsAny(chosen, "\r\n") {
		return Account{}, errors.New("the password must not hold a line break")
	}
	path, err := filepath.Abs(filepath.Join(dir, fileName))
	if err != nil {
		return Account{}, err
	}
	password, renewed, err := keep(path, chosen)
	if err != nil {
		return Account{}, err
	}
	decoyKey, _, err := keep(filepath.Join(dir, decoyFileName), "")
	if err != nil {
		return Account{}, err
	}
	verifier, err := pgwire.NewVerifier(password)
	return Account{path: path, verifier: verifier, Renewed: renewed, DecoyKey: []byte(decoyKey)}, err
}

// keep returns the secret in a file, having replaced it by a chosen one or made a random one if it has none.
func keep(path, chosen string) (secret string, renewed bool, _ error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	kept := strings.TrimRight(string(content), "\n")
	if secret = cmp.Or(chosen, kept, rand.Text()); secret == kept {
		return secret, false, nil
	}
	if err := durable.WriteFile(path, []byte(secret+"\n")); err != nil {
		return "", false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return secret, true, nil
}

// Verifier returns what checks the password of a role, which may be nil, and false if none lets it in.
// The first user's is that of the file, unless ALTER ROLE has given it another.
func (a Account) Verifier(role *catalog.Role) (pgwire.Verifier, bool) {
	switch {
	case role == nil || role.ValidUntil != nil && *role.ValidUntil <= time.Now().UnixMicro():
		return pgwire.Verifier{}, false
	case role.ID == catalog.FirstRole && role.Verifier == "":
		return a.verifier, true
	}
	return parseVerifier(role.Verifier)
}

// PsqlCommand returns a shell command that connects to a server listening at the
// address. It reads the password from its file, so it is safe to log.
func (a Account) PsqlCommand(address *net.TCPAddr, first *catalog.Role) string {
	host := address.IP
	if host.IsUnspecified() {
		host = net.IPv4(127, 0, 0, 1)
	}
	command := fmt.Sprintf("psql -h %s -p %d -U %s -d %s", host, address.Port, catalog.FirstRoleName, database)
	if a.path == "" || first.Verifier != "" {
		return command
	}
	return fmt.Sprintf(`PGPASSWORD="$(cat '%s')" %s`, strings.ReplaceAll(a.path, `'`, `'\''`), command)
}
