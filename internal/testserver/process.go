package testserver

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// shownOutput is how much of a server's output a failed test shows.
const shownOutput = 8 << 10

// Process is a server's process, with what it has printed.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	exited  chan struct{}
	// printed is signalled when output grows.
	printed chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// StartProcess runs a command until it is ended, at the latest by the given signal when the test ends.
func StartProcess(t testing.TB, command *exec.Cmd, last syscall.Signal) *Process {
	t.Helper()
	p := &Process{t: t, command: command, exited: make(chan struct{}), printed: make(chan struct{}, 1)}
	command.Stdout, command.Stderr = p, p
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	signalWhenOrphaned(command.SysProcAttr, last)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = command.Wait() // The outcome is in ProcessState.
	}()
	t.Cleanup(func() {
		p.end(last)
		if output := p.String(); t.Failed() {
			t.Logf("output of %s:\n%s", command, output[max(0, len(output)-shownOutput):])
		}
	})
	return p
}

func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.printed <- struct{}{}:
	default:
	}
	return p.output.Write(b)
}

func (p *Process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await returns the first match in the output, with its groups, once there is one.
// It returns nil if the process exits first, or Patience runs out.
func (p *Process) Await(pattern *regexp.Regexp) []string {
	timeout := time.After(Patience)
	for {
		if match := pattern.FindStringSubmatch(p.String()); match != nil {
			return match
		}
		select {
		case <-p.printed:
		case <-p.exited:
			return pattern.FindStringSubmatch(p.String())
		case <-timeout:
			return nil
		}
	}
}

// Kill ends the process with SIGKILL.
func (p *Process) Kill() {
	p.t.Helper()
	p.end(syscall.SIGKILL)
}

// end sends a signal and waits for the process to exit.
func (p *Process) end(signal os.Signal) *os.ProcessState {
	p.t.Helper()
	_ = p.command.Process.Signal(signal) // It may have exited already.
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Errorf("the server was still running %s after the signal %q", Patience, signal)
		_ = p.command.Process.Kill()
		<-p.exited
	}
	return p.command.ProcessState
}
