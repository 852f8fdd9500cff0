// Package counter gives out the values of sequences. It takes no part in transactions, and a crash skips some values.
package counter

import (
	"maps"
	"sync"
	"time"

	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// A counter stores a value ahead of those that it gives out, and a crash skips to that one. The lead
// doubles while it is used up within reserveTime, so that a busy counter syncs about once in that time.
const (
	minReserve  = 32
	maxReserve  = 1 << 20
	reserveTime = time.Second
)

// State is where a sequence stands. Last has been given out if Called is set, and is otherwise the next value.
type State struct {
	Last   int64
	Called bool
}

// Set has the counters of a database's sequences, once they have been used. It is safe for concurrent use.
type Set struct {
	db      *storage.DB
	catalog func() *catalog.Catalog
	stopped func() error

	mu   sync.Mutex
	open map[counterID]*counter
}

// NewSet returns those of a database, whose current definitions come from a function. Once stopped returns an error, so does every use.
func NewSet(db *storage.DB, current func() *catalog.Catalog, stopped func() error) *Set {
	return &Set{db: db, catalog: current, stopped: stopped, open: map[counterID]*counter{}}
}

type counterID struct{ sequence, counter catalog.ID }

func (id counterID) key() storage.Key {
	return storage.Of(id.sequence, storage.Checkpoint).Uint32(uint32(id.counter))
}

// goneFrom reports whether a catalog has dropped or restarted the sequence.
func (id counterID) goneFrom(c *catalog.Catalog) bool {
	r := c.Relations[id.sequence]
	return r == nil || r.Sequence.Counter > id.counter
}

type counter struct {
	id counterID
	mu sync.Mutex
	State
	// spare is how many more values the stored state covers, under the definition covered.
	spare, lead uint64
	covered     catalog.Sequence
	storedAt    time.Time
}

// withCounter runs f while nothing else uses a sequence's counter.
func (all *Set) withCounter(r *catalog.Relation, f func(*counter) error) error {
	c, err := all.openCounter(r)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := all.stopped(); err != nil {
		return err
	}
	return f(c)
}

func (all *Set) openCounter(r *catalog.Relation) (*counter, error) {
	id := counterID{r.ID, r.Sequence.Counter}
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.open[id]; c != nil {
		return c, nil
	}
	if err := all.stopped(); err != nil {
		return nil, err
	}
	if id.goneFrom(all.catalog()) {
		return nil, catalog.ErrRedefined
	}
	c := &counter{id: id, State: State{Last: r.Sequence.First}}
	if _, err := storage.GetJSON(all.db, id.key(), &c.State); err != nil {
		return nil, err
	}
	all.open[id] = c
	return c, nil
}

func (c *counter) store(db *storage.DB, state State) error {
	w := db.NewWrite()
	defer w.Abort()
	if err := storage.PutJSON(w, c.id.key(), state); err != nil {
		return err
	}
	return w.Commit()
}

// Next fills values from a sequence, and returns how many it could. None is given twice, even
// after a crash, unless the sequence cycles or is set back.
func (all *Set) Next(r *catalog.Relation, values []int64) (n int, _ error) {
	s := r.Sequence
	err := all.withCounter(r, func(c *counter) error {
		if c.covered != *s {
			c.spare, c.covered = 0, *s
		}
		for ; n < len(values); n++ {
			next := c.Last + s.Increment
			if c.spare == 0 {
				var err error
				if next, err = c.reserve(all.db, r, uint64(len(values)-n)); err != nil {
					return err
				}
			}
			c.spare--
			c.Last, c.Called, values[n] = next, true, next
		}
		return nil
	})
	return n, err
}

// stepsLeft returns how many values a sequence has after one, before it ends or cycles.
func stepsLeft(s *catalog.Sequence, value int64) uint64 {
	switch {
	case s.Increment > 0 && value < s.Max:
		return uint64(s.Max-value) / uint64(s.Increment)
	case s.Increment < 0 && value > s.Min:
		return uint64(value-s.Min) / uint64(-s.Increment)
	}
	return 0
}

// reserve returns the next value, having stored a state that covers it and, if there are so many, those wanted.
func (c *counter) reserve(db *storage.DB, r *catalog.Relation, wanted uint64) (next int64, _ error) {
	s := r.Sequence
	first, last, bound := s.Min, s.Max, "maximum"
	if s.Increment < 0 {
		first, last, bound = s.Max, s.Min, "minimum"
	}
	switch {
	case !c.Called:
		next = c.Last
	case stepsLeft(s, c.Last) > 0:
		next = c.Last + s.Increment
	case s.Cycle:
		next = first
	default:
		return 0, sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded, "nextval: reached %s value of sequence %q (%d)", bound, r.Name, last)
	}
	if c.lead = min(c.lead*2, maxReserve); time.Since(c.storedAt) > reserveTime {
		c.lead = max(c.lead/4, minReserve)
	}
	steps := min(wanted+c.lead, stepsLeft(s, next))
	if err := c.store(db, State{Last: next + int64(steps)*s.Increment, Called: true}); err != nil {
		return 0, err
	}
	c.spare, c.storedAt = steps+1, time.Now()
	return next, nil
}

// Move moves a sequence, durably.
func (all *Set) Move(r *catalog.Relation, state State) error {
	return all.withCounter(r, func(c *counter) error {
		c.spare = 0
		err := c.store(all.db, state)
		if err == nil {
			c.State = state
		}
		return err
	})
}

// State returns where a sequence stands.
func (all *Set) State(r *catalog.Relation) (state State, _ error) {
	err := all.withCounter(r, func(c *counter) error {
		state = c.State
		return nil
	})
	return state, err
}

// Stage deletes the counters that RESTART has replaced between two catalogs.
func Stage(w *storage.Write, before, after *catalog.Catalog) {
	for id, r := range after.Relations {
		if old := before.Relations[id]; r.Sequence != nil && old != nil && old.Sequence.Counter < r.Sequence.Counter {
			w.DeleteRange(counterID{sequence: id}.key(), counterID{id, r.Sequence.Counter}.key())
		}
	}
}

// Forget lets go of the counters that a catalog no longer has.
func (all *Set) Forget(c *catalog.Catalog) {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.open, func(id counterID, _ *counter) bool { return id.goneFrom(c) })
}

// Close stores where the counters stand, so that the next start skips no value.
func (all *Set) Close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, c := range all.open {
		c.mu.Lock()
		if c.spare > 0 {
			_ = c.store(all.db, c.State) // What is stored already is safe.
		}
		c.mu.Unlock()
	}
}
