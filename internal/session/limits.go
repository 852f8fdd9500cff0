package session

import (
	"time"

	"streamsql/internal/sqlerr"
)

// limitTransaction applies the limits in force to the statement that is about to run.
func (s *session) limitTransaction() {
	s.tx.data.LockTimeout, s.tx.data.MemoryLimit = s.settings.LockTimeout, s.settings.MaxQueryMemory
	if limit := s.settings.TransactionTimeout; limit == 0 {
		stop(&s.overdue)
	} else if s.overdue == nil {
		s.overdue = s.endAfter(limit-time.Since(time.UnixMicro(s.tx.now)), sqlerr.TransactionTimeout, "transaction")
	}
}

// awaitClient bounds the time until the client's next statement.
func (s *session) awaitClient() {
	switch {
	case s.tx == nil && s.settings.IdleTimeout > 0:
		s.idle = s.endAfter(s.settings.IdleTimeout, sqlerr.IdleSessionTimeout, "idle-session")
	case s.tx != nil && s.settings.IdleInTransactionTimeout > 0:
		s.idle = s.endAfter(s.settings.IdleInTransactionTimeout, sqlerr.IdleInTransactionTimeout, "idle-in-transaction")
	}
}

func (s *session) endAfter(limit time.Duration, code sqlerr.Code, kind string) *time.Timer {
	return time.AfterFunc(limit, func() { s.client.Terminate(sqlerr.New(code, "terminating connection due to %s timeout", kind)) })
}

func stop(timer **time.Timer) {
	if *timer != nil {
		(*timer).Stop()
		*timer = nil
	}
}
