package session

import (
	"net"
	"sync"
	"time"

	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
)

// activity is what other sessions can see of one.
type activity struct {
	mu sync.Mutex
	pgcatalog.Activity
}

// roster lists the sessions that have a connection.
type roster struct {
	mu       sync.Mutex
	sessions map[int32]*session
}

func (r *roster) add(s *session) {
	a := &s.activity
	a.PID, a.User, a.Connected, a.State = int32(s.client.ProcessID()), userName, time.Now(), "idle"
	if address, ok := s.client.Address().(*net.TCPAddr); ok {
		a.ClientHost, a.ClientPort = address.IP.String(), address.Port
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[a.PID] = s
}

func (r *roster) remove(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s.activity.PID)
}

func (r *roster) list() (list []pgcatalog.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		s.activity.mu.Lock()
		list = append(list, s.activity.Activity)
		s.activity.mu.Unlock()
	}
	return list
}

func (r *roster) signal(pid int32, terminate bool) bool {
	r.mu.Lock()
	s := r.sessions[pid]
	r.mu.Unlock()
	switch {
	case s == nil:
		return false
	case terminate:
		s.client.Terminate(sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command"))
	default:
		s.client.Cancel()
	}
	return true
}

func (a *activity) running(query string, tx *transaction) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.State, a.Query, a.TransactionStarted = "active", query, time.UnixMicro(tx.now)
	if a.QueryStarted = a.TransactionStarted; tx.statements > 0 {
		a.QueryStarted = time.Now()
	}
}

// waiting records that the session waits for its client, in tx unless that is nil.
func (a *activity) waiting(tx *transaction) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case tx == nil:
		a.State, a.TransactionStarted = "idle", time.Time{}
	case tx.failed:
		a.State = "idle in transaction (aborted)"
	default:
		a.State = "idle in transaction"
	}
}

func (a *activity) setApplication(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Application = name
}
