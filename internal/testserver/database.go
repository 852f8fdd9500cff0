package testserver

import (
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

// restartable is a database's process.
type restartable struct {
	// Address is where it listens.
	Address string

	t       testing.TB
	command func() *exec.Cmd
	ready   *regexp.Regexp
	crash   syscall.Signal
	process *Process
}

// Start starts a server that is not running, and waits until it is ready.
func (r *restartable) Start() {
	r.t.Helper()
	if r.process = StartProcess(r.t, r.command(), r.crash); r.process.Await(r.ready) == nil {
		r.t.Fatal("the database did not start")
	}
}

// Crash ends the server without a clean shutdown.
func (r *restartable) Crash() {
	r.t.Helper()
	r.process.end(r.crash)
}
