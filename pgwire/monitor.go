package pgwire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// watchDelay is the least time for which a call runs before its socket is watched.
const watchDelay = 10 * time.Millisecond

// longAgo is a deadline that fails a read at once.
var longAgo = time.Unix(1, 0)

// monitor ends the context of the call that a connection is making into its
// session, on a cancel request or when the client goes away.
//
// Noticing the latter takes a second goroutine that reads the socket, which only
// a long call is worth. A timer finds such calls. It is left running from one
// call to the next, because setting a timer can wake another thread.
type monitor struct {
	socket net.Conn
	in     *input
	onLost func(error)

	mu sync.Mutex
	// cancel ends the current call, if there is one.
	cancel context.CancelFunc
	// watchable says that the call in progress leaves the input alone.
	watchable bool
	// calls counts the times that watchable was set; timed is its value when the timer was.
	calls, timed uint64
	timer        *time.Timer
	timerRunning bool
	// watching is closed when the goroutine that reads the socket has let go of it.
	watching chan struct{}
}

// beginCall takes over the input until endCall.
func (m *monitor) beginCall(cancel context.CancelFunc) {
	m.setCancel(cancel)
	m.watch()
}

func (m *monitor) endCall() {
	m.setCancel(nil)
	m.unwatch()
}

func (m *monitor) setCancel(cancel context.CancelFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cancel = cancel
}

// cancelCall does nothing between calls.
func (m *monitor) cancelCall() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cancel != nil {
		m.cancel()
	}
}

func (m *monitor) watch() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watchable = true
	m.calls++
	if !m.timerRunning {
		m.startTimer()
	}
}

// unwatch hands the input back, with anything read meanwhile in its buffer.
func (m *monitor) unwatch() {
	m.mu.Lock()
	watching := m.watching
	m.watchable, m.watching = false, nil
	m.mu.Unlock()

	if watching != nil {
		_ = m.socket.SetReadDeadline(longAgo)
		<-watching
		_ = m.socket.SetReadDeadline(time.Time{})
	}
}

func (m *monitor) startTimer() {
	m.timed, m.timerRunning = m.calls, true
	if m.timer == nil {
		m.timer = time.AfterFunc(watchDelay, m.onTimer)
	} else {
		m.timer.Reset(watchDelay)
	}
}

func (m *monitor) onTimer() {
	done := m.claimInput()
	if done == nil {
		return
	}
	defer close(done)
	if err := m.in.readAhead(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		m.onLost(connectionLost(err))
	}
}

// claimInput returns nil unless one call has lasted since the timer was started.
func (m *monitor) claimInput() chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timerRunning = false
	switch {
	case !m.watchable:
		return nil
	case m.calls != m.timed:
		m.startTimer()
		return nil
	}
	m.watching = make(chan struct{})
	return m.watching
}
