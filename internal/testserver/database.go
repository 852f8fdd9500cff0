package testserver

import (
	"bytes"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
)

// Database is a private PostgreSQL or MariaDB.
type Database interface {
	Options() string
	Query(sql string) (lines []string, err error)
	// Crash ends it without a clean shutdown, and Start runs it again at the same address.
	Crash()
	Start()
}

// Line spells a row as its values with a space between them.
func Line(values [][]byte) string {
	for i, value := range values {
		if value == nil {
			values[i] = []byte("NULL")
		}
	}
	return string(bytes.Join(values, []byte{' '}))
}

// restartable is a database's process.
type restartable struct {
	// Address is where it listens.
	Address string

	t       testing.TB
	command func() *exec.Cmd
	ready   *regexp.Regexp
	crash   syscall.Signal
	process *process
}

// Start starts a server that is not running, and waits until it is ready.
func (r *restartable) Start() {
	r.t.Helper()
	if r.process = startProcess(r.t, r.command(), r.crash); r.process.await(r.ready) == nil {
		r.t.Fatal("the database did not start")
	}
}

// Crash ends the server without a clean shutdown.
func (r *restartable) Crash() {
	r.t.Helper()
	r.process.end(r.crash)
}
