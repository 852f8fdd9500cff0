package session

import (
	"context"
	"maps"
	"sync"
	"time"

	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
)

// maxAdvisoryLocks bounds the keys that are locked at once.
const maxAdvisoryLocks = 100_000

// advisoryLocks are the locks whose meaning is up to clients. Migration tools take one to run alone.
type advisoryLocks struct {
	mu   sync.Mutex
	held map[pgcatalog.AdvisoryKey]map[advisoryHold]int
	// wanted has what each session waits for. Released is closed, if it is set, when any lock is.
	wanted   map[*session]pgcatalog.AdvisoryLock
	released chan struct{}
}

// advisoryHold is one way in which a session has a key, which it may have taken several times.
type advisoryHold struct {
	by                    *session
	shared, inTransaction bool
}

// blocks reports whether a session's wish for a lock is held up by a session that meets a test.
func (a *advisoryLocks) blocks(s *session, lock pgcatalog.AdvisoryLock, test func(*session) bool) bool {
	for hold := range a.held[lock.Key] {
		if hold.by != s && (!hold.shared || !lock.Shared) && test(hold.by) {
			return true
		}
	}
	return false
}

func (a *advisoryLocks) closesCycle(s *session, lock pgcatalog.AdvisoryLock) bool {
	seen := map[*session]bool{}
	var leadsBack func(*session) bool
	leadsBack = func(other *session) bool {
		wish, waits := a.wanted[other]
		if other == s || !waits || seen[other] {
			return other == s
		}
		seen[other] = true
		return a.blocks(other, wish, leadsBack)
	}
	return a.blocks(s, lock, leadsBack)
}

func (s *session) TakeAdvisory(ctx context.Context, lock pgcatalog.AdvisoryLock, wait bool) (bool, error) {
	a := &s.advisory
	a.mu.Lock()
	defer a.mu.Unlock()
	var timeout <-chan time.Time
	if s.settings.LockTimeout > 0 {
		timeout = time.After(s.settings.LockTimeout)
	}
	for a.blocks(s, lock, func(*session) bool { return true }) {
		if !wait {
			return false, nil
		}
		if err := a.await(ctx, s, lock, timeout); err != nil {
			return false, err
		}
	}
	if a.held[lock.Key] == nil {
		if len(a.held) == maxAdvisoryLocks {
			return false, sqlerr.New(sqlerr.OutOfMemory, "at most %d advisory locks can be held", maxAdvisoryLocks)
		}
		a.held[lock.Key] = map[advisoryHold]int{}
	}
	a.held[lock.Key][advisoryHold{s, lock.Shared, lock.InTransaction}]++
	s.advised.Store(true)
	return true, nil
}

// await gives up a.mu until some lock is released.
func (a *advisoryLocks) await(ctx context.Context, s *session, lock pgcatalog.AdvisoryLock, timeout <-chan time.Time) (err error) {
	if a.closesCycle(s, lock) {
		return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").WithDetail("This session and another each wait for an advisory lock that the other has.")
	}
	if a.released == nil {
		a.released = make(chan struct{})
	}
	released := a.released
	a.wanted[s] = lock
	a.mu.Unlock()
	select {
	case <-released:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-timeout:
		err = sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")
	}
	a.mu.Lock()
	delete(a.wanted, s)
	return err
}

// tidy follows a release of a key.
func (a *advisoryLocks) tidy(key pgcatalog.AdvisoryKey) {
	if len(a.held[key]) == 0 {
		delete(a.held, key)
	}
	if a.released != nil {
		close(a.released)
		a.released = nil
	}
}

func (s *session) ReleaseAdvisory(lock pgcatalog.AdvisoryLock) bool {
	a, hold := &s.advisory, advisoryHold{by: s, shared: lock.Shared}
	a.mu.Lock()
	defer a.mu.Unlock()
	holds := a.held[lock.Key]
	if holds[hold] == 0 {
		return false
	}
	if holds[hold]--; holds[hold] == 0 {
		delete(holds, hold)
		a.tidy(lock.Key)
	}
	return true
}

func (s *session) ReleaseAllAdvisory(inTransaction bool) {
	if !s.advised.Load() {
		return
	}
	a := &s.advisory
	a.mu.Lock()
	defer a.mu.Unlock()
	left := false
	for key, holds := range a.held {
		before := len(holds)
		maps.DeleteFunc(holds, func(hold advisoryHold, _ int) bool {
			left = left || hold.by == s && hold.inTransaction != inTransaction
			return hold.by == s && hold.inTransaction == inTransaction
		})
		if len(holds) < before {
			a.tidy(key)
		}
	}
	s.advised.Store(left)
}
