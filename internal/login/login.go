// Package login keeps the password of the server's first user, in a file of the
// data directory that only its owner can read, and says how to connect with it.
package login

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"streamsql/pgwire"
)

const (
	user     = "streamsql"
	database = "streamsql"
	fileName = "password"
)

// Account is the first user. The zero Account is for a server that asks for no password.
type Account struct {
	path     string
	verifier pgwire.Verifier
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
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Account{}, err
	}
	kept := strings.TrimRight(string(content), "\n")
	password := kept
	if chosen != "" {
		password = chosen
	} else if kept == "" {
		password = rand.Text()
	}
	if password != kept {
		if err := store(path, password); err != nil {
			return Account{}, fmt.Errorf("cannot keep the password: %w", err)
		}
	}
	verifier, err := pgwire.NewVerifier(password)
	return Account{path: path, verifier: verifier}, err
}

// store replaces the file as a whole, so that a crash cannot leave part of a password.
func store(path, password string) error {
	file, err := os.CreateTemp(filepath.Dir(path), fileName+".*") // Only its owner can read it.
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(password + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Verifier is for [pgwire.Config].
func (a Account) Verifier(name string) (pgwire.Verifier, bool) { return a.verifier, name == user }

// PsqlCommand returns a shell command that connects to a server listening at the
// address. It reads the password from its file, so it is safe to log.
func (a Account) PsqlCommand(address *net.TCPAddr) string {
	host := address.IP
	if host.IsUnspecified() {
		host = net.IPv4(127, 0, 0, 1)
	}
	command := fmt.Sprintf("psql -h %s -p %d -U %s -d %s", host, address.Port, user, database)
	if a.path == "" {
		return command
	}
	return fmt.Sprintf(`PGPASSWORD="$(cat '%s')" %s`, strings.ReplaceAll(a.path, `'`, `'\''`), command)
}
