// Package claim keeps transactions from writing the same keys at once.
//
// A transaction is a [Holder], with a [Set] for each table. It claims a key before it changes the
// key's row, and keeps the claim until it ends. A second one waits, and a cycle of waiting is a
// deadlock. Each claim notes what its holder has made of the key.
//
// The caller holds the lock of the [Registry], except where a method says otherwise. A patience
// bounds a wait: it is 0 for no bound, and negative for no wait.
package claim

import (
	"cmp"
	"context"
	"sync"
	"time"

	"streamsql/internal/sqlerr"
)

// Registry has the holders of claims in all tables. Its lock guards all claims, and is given up while one is waited for.
type Registry struct {
	sync.Mutex
	seats    map[uint32]*Holder
	lastSeat uint32
}

// Holder is a transaction's part in claims.
type Holder struct {
	// attempt counts the runs of its statements.
	attempt uint32
	// seat is its place in the registry, from 1, or 0 while it has no claim.
	seat uint32
	// sets is the first in the list of its sets.
	sets *Set
	// ended is closed when it gives them up. It is made by the first to wait.
	ended      chan struct{}
	waitingFor *Holder
}

// NextAttempt notes that a statement begins, or is run again.
func (h *Holder) NextAttempt() { h.attempt++ }

var errLockTimeout = sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")

func (r *Registry) seat(h *Holder) {
	if r.seats == nil {
		r.seats = map[uint32]*Holder{}
	}
	for h.seat == 0 {
		if r.lastSeat++; r.lastSeat != 0 && r.seats[r.lastSeat] == nil {
			h.seat, r.seats[r.lastSeat] = r.lastSeat, h
		}
	}
}

// wait has t wait until another holder ends.
func (r *Registry) wait(ctx context.Context, t, holder *Holder, patience time.Duration) error {
	if holder.ended == nil {
		holder.ended = make(chan struct{})
	}
	return r.Await(ctx, t, holder, holder.ended, patience)
}

// Await has t wait for a channel that another holder is to close.
func (r *Registry) Await(ctx context.Context, t, holder *Holder, done <-chan struct{}, patience time.Duration) (err error) {
	if patience < 0 {
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on row")
	}
	for other := holder; other != nil; other = other.waitingFor {
		if other == t {
			return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").
				WithDetail("This transaction and another each wait for a row or a table that the other has changed.")
		}
	}
	var timeout <-chan time.Time
	if patience > 0 {
		timeout = time.After(patience)
	}
	t.waitingFor = holder
	r.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-timeout:
		err = errLockTimeout
	}
	r.Lock()
	t.waitingFor = nil
	return cmp.Or(ctx.Err(), err)
}

// Release gives up all that a holder has. It takes the lock itself.
func (r *Registry) Release(h *Holder) {
	if h.seat != 0 {
		r.Lock()
		defer r.Unlock()
		for s := h.sets; s != nil; s = s.next {
			s.release()
		}
		if delete(r.seats, h.seat); h.ended != nil {
			close(h.ended)
		}
		h.seat, h.ended = 0, nil
	}
	h.sets = nil
}
