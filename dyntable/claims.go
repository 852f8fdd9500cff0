package dyntable

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

var errLockTimeout = sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")

// claimant is a transaction's part in claims. It is under e.claiming.
type claimant struct {
	// seat is its place among the holders of claims, from 1, or 0 while it has none.
	seat uint32
	// ended is closed when it gives them up. It is made by the first to wait.
	ended      chan struct{}
	waitingFor *Tx
}

// claim is the value under a claimed key.
//
//	seat (4), the attempt that made it (4), the transaction's own row (8)
type claim []byte

const claimSize = 16

func (c claim) seat() uint32    { return binary.LittleEndian.Uint32(c) }
func (c claim) attempt() uint32 { return binary.LittleEndian.Uint32(c[4:]) }
func (c claim) row() ownRow     { return ownRow(binary.LittleEndian.Uint64(c[8:])) }
func (c claim) setRow(r ownRow) { binary.LittleEndian.PutUint64(c[8:], uint64(r)) }

// ownRow is what a transaction has made of a key: nothing, no row, or a row of one of its changes.
type ownRow int64

const (
	untouched ownRow = 0
	vacated   ownRow = -1
)

func ownRowAt(change, row int) ownRow     { return ownRow(change+1)<<32 | ownRow(row) }
func (r ownRow) place() (change, row int) { return int(r>>32) - 1, int(uint32(r)) }

// claim returns the transaction's claim on a key, after waiting for any other's. The caller
// holds e.claiming, which is given up while waiting.
func (w *tableWrites) claim(ctx context.Context, key []byte) (state.ID, claim, error) {
	t, h := w.tx, state.HashOf(key)
	t.takeSeat()
	for {
		id, added := w.claims.Add(h, key, claimSize)
		if added {
			c := claim(w.claims.Resize(id, claimSize))
			binary.LittleEndian.PutUint32(c, t.seat)
			binary.LittleEndian.PutUint32(c[4:], t.attempts)
			c.setRow(untouched)
			w.held = append(w.held, id)
			return id, c, nil
		}
		c := claim(w.claims.Value(id))
		if c.seat() == t.seat {
			return id, c, nil
		}
		if err := t.waitFor(ctx, t.engine.seats[c.seat()]); err != nil {
			return state.None, nil, err
		}
	}
}

func (t *Tx) takeSeat() {
	e := t.engine
	for t.seat == 0 {
		if e.lastSeat++; e.lastSeat != 0 && e.seats[e.lastSeat] == nil {
			t.seat, e.seats[e.lastSeat] = e.lastSeat, t
		}
	}
}

func (t *Tx) waitFor(ctx context.Context, holder *Tx) (err error) {
	if t.LockTimeout < 0 {
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on row")
	}
	for other := holder; other != nil; other = other.waitingFor {
		if other == t {
			return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").
				WithDetail("This transaction and another each wait for a row that the other has changed.")
		}
	}
	if holder.ended == nil {
		holder.ended = make(chan struct{})
	}
	ended := holder.ended
	var timeout <-chan time.Time
	if t.LockTimeout > 0 {
		timeout = time.After(t.LockTimeout)
	}
	t.waitingFor = holder
	t.engine.claiming.Unlock()
	select {
	case <-ended:
	case <-ctx.Done():
	case <-timeout:
		err = errLockTimeout
	}
	t.engine.claiming.Lock()
	t.waitingFor = nil
	return cmp.Or(ctx.Err(), err)
}

func (t *Tx) releaseClaims() {
	if t.seat == 0 {
		return
	}
	e := t.engine
	e.claiming.Lock()
	defer e.claiming.Unlock()
	for _, w := range t.writes {
		if w.holds != nil {
			w.holders = slices.DeleteFunc(w.holders, func(other *tableWrites) bool { return other == w })
		}
		if len(w.held) > 1000 && len(w.held) == w.claims.Len() {
			w.claims = state.NewScratchMap()
			continue
		}
		for _, id := range w.held {
			w.claims.Delete(id)
		}
	}
	if delete(e.seats, t.seat); t.ended != nil {
		close(t.ended)
	}
	t.claimant = claimant{}
}
