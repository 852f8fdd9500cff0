package session

import (
	"net"
	"sync"
	"time"

	"streamsql/internal/catalog"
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

// add fails if the role has all the connections that it may have.
func (r *roster) add(s *session, role *catalog.Role) error {
	a := &s.activity
	a.PID, a.Role, a.Connected, a.State = int32(s.client.ProcessID()), role.ID, time.Now(), "idle"
	if address, ok := s.client.Address().(*net.TCPAddr); ok {
		a.ClientHost, a.ClientPort = address.IP.String(), address.Port
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if limit := role.ConnectionLimit; limit != nil && !role.Superuser && r.count(role.ID) >= *limit {
		return sqlerr.New(sqlerr.TooManyConnections, "too many connections for role %q", role.Name).WithDetail("Its limit is %d.", *limit)
	}
	r.sessions[a.PID] = s
	return nil
}

func (r *roster) count(role catalog.ID) (n int) {
	for _, s := range r.sessions {
		if s.login == role {
			n++
		}
	}
	return n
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
