package claim

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"streamsql/dyntable/state"
)

// Keys has the claims of all holders in one table.
type Keys struct {
	claims *state.Map
	// holding are the sets that have holds.
	holding []*Set
}

// NewKeys returns those of a table in which nothing is claimed.
func NewKeys() Keys { return Keys{claims: state.NewScratchMap()} }

// Set is the claims of one holder in one table.
type Set struct {
	registry *Registry
	holder   *Holder
	keys     *Keys
	next     *Set
	// held are the claims, and undo the earlier rows of those that have been given one.
	held []state.ID
	undo []undone
	// holds has the [Hold] on each key, or is nil.
	holds *state.Map
}

type undone struct {
	id        state.ID
	statement int32
	row       Row
}

// Init makes the set, which must not move, one of a holder's. It needs no lock.
func (s *Set) Init(r *Registry, h *Holder, keys *Keys) {
	*s, h.sets = Set{registry: r, holder: h, keys: keys, next: h.sets}, s
}

// Row is what a holder has made of a key: nothing, no row, or a row of one of its changes.
type Row int64

// The rows that are in no change.
const (
	Untouched Row = 0
	Vacated   Row = -1
)

// RowAt returns a row of a change.
func RowAt(change, row int) Row { return Row(change+1)<<32 | Row(row) }

// Place undoes [RowAt].
func (r Row) Place() (change, row int) { return int(r>>32) - 1, int(uint32(r)) }

// Claim is a claimed key. It is lent until the lock is given up, or another key is claimed.
type Claim struct {
	id state.ID
	value
}

// value is what is kept under a claimed key.
//
//	seat (4), the attempt that made it (4), the row (8)
type value []byte

const valueSize = 16

func (v value) seat() uint32    { return binary.LittleEndian.Uint32(v) }
func (v value) attempt() uint32 { return binary.LittleEndian.Uint32(v[4:]) }
func (v value) Row() Row        { return Row(binary.LittleEndian.Uint64(v[8:])) }
func (v value) setRow(r Row)    { binary.LittleEndian.PutUint64(v[8:], uint64(r)) }

// Claim returns the holder's claim on a key, after waiting for any other's.
func (s *Set) Claim(ctx context.Context, key []byte, patience time.Duration) (Claim, error) {
	t, h := s.holder, state.HashOf(key)
	if t.seat == 0 {
		s.registry.seat(t)
	}
	for {
		claims := s.keys.claims // A release may replace it during a wait.
		id, added := claims.Add(h, key, valueSize)
		if added {
			v := value(claims.Resize(id, valueSize))
			binary.LittleEndian.PutUint32(v, t.seat)
			binary.LittleEndian.PutUint32(v[4:], t.attempt)
			v.setRow(Untouched)
			s.held = append(s.held, id)
			return Claim{id, v}, nil
		}
		v := value(claims.Value(id))
		if v.seat() == t.seat {
			return Claim{id, v}, nil
		}
		if err := s.registry.wait(ctx, t, s.registry.seats[v.seat()], patience); err != nil {
			return Claim{}, err
		}
	}
}

// Fresh reports whether the holder's present attempt has made a claim.
func (s *Set) Fresh(c Claim) bool { return c.attempt() == s.holder.attempt }

// Row returns what the holder has made of a key, which it does not claim.
func (s *Set) Row(key []byte) Row {
	if v, ok := s.keys.claims.Get(state.HashOf(key), key); ok && value(v).seat() == s.holder.seat {
		return value(v).Row()
	}
	return Untouched
}

// Put notes what a statement makes of a claimed key.
func (s *Set) Put(c Claim, row Row, statement int) {
	s.undo = append(s.undo, undone{c.id, int32(statement), c.Row()})
	c.setRow(row)
}

// Undo takes back what has been put from a statement on. The claims stay.
func (s *Set) Undo(statement int) {
	for n := len(s.undo); n > 0 && int(s.undo[n-1].statement) >= statement; n-- {
		value(s.keys.claims.Value(s.undo[n-1].id)).setRow(s.undo[n-1].row)
		s.undo = s.undo[:n-1]
	}
}

// Grow makes room for n more claims.
func (s *Set) Grow(n int) { s.held, s.undo = doubled(s.held, n), doubled(s.undo, n) }

// doubled makes room for n more. Append grows a large slice by a quarter, and so copies each element four times.
func doubled[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

// Cold reports whether the table has too many claims for the processor's cache.
func (s *Set) Cold() bool { return s.keys.claims.Len() >= 10_000 }

// Warm starts loading the places of some keys, so that their cache misses overlap.
func (s *Set) Warm(hashes []state.Hash) { s.keys.claims.Warm(hashes) }

// keyCost is about what one claimed or held key takes.
const keyCost = 80

// Memory returns about how many bytes the set takes. Its holder needs no lock.
func (s *Set) Memory() int64 {
	keys := len(s.held)
	if s.holds != nil {
		keys += s.holds.Len()
	}
	return keyCost * int64(keys)
}

func (s *Set) release() {
	k := s.keys
	if s.holds != nil {
		k.holding = slices.DeleteFunc(k.holding, func(other *Set) bool { return other == s })
	}
	if len(s.held) > 1000 && len(s.held) == k.claims.Len() {
		k.claims = state.NewScratchMap()
		return
	}
	for _, id := range s.held {
		k.claims.Delete(id)
	}
}
