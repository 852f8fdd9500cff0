package dyntable

import (
	"slices"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/table"
	"streamsql/internal/sqlerr"
)

// lateSampleSize is how many late rows a job remembers, and the most that it notes in a second.
const lateSampleSize = 100

// faults gathers the rows that leave a flow by the side: those of one step that cannot be
// computed, and those that are late.
type faults struct {
	mu   sync.Mutex
	zone *time.Location
	// withRows keeps the errors of different rows apart.
	withRows bool
	places   map[faultKey]int
	errors   []fault

	late   int64
	sample []LateRow
	// sampled counts the rows noted since sampledAt.
	sampled   int
	sampledAt time.Time
}

type faultKey struct {
	code         sqlerr.Code
	message, row string
}

type fault struct {
	table.ErrorCount
	row string
}

func (f *faults) Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int) {
	key := faultKey{code: err.Code, message: err.Message}
	if f.withRows && cols != nil {
		key.row = pgtext.Row(cols, row, f.zone)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	place, known := f.places[key]
	if !known {
		if f.places == nil {
			f.places = map[faultKey]int{}
		}
		place = len(f.errors)
		f.places[key], f.errors = place, append(f.errors, fault{table.ErrorCount{Err: err}, key.row})
	}
	f.errors[place].Count += weight
}

// first returns the earliest error that has not been taken back, or nil.
func (f *faults) first() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.errors, func(e fault) bool { return e.Count > 0 }); i >= 0 {
		return f.errors[i].Err
	}
	return nil
}

// take returns the step's net errors, and forgets them.
func (f *faults) take() []fault {
	errors := slices.DeleteFunc(f.errors, func(e fault) bool { return e.Count == 0 })
	f.places, f.errors = nil, nil
	return errors
}

func (f *faults) Late(node int, b *changelog.Batch, row int, watermark int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.late += max(b.Weights[row], 0); f.sampled == lateSampleSize {
		return
	}
	f.sampled++
	f.sample = append(f.sample[max(len(f.sample)+1-lateSampleSize, 0):],
		LateRow{At: time.Now(), Node: node, Watermark: watermark, Row: pgtext.Row(b.Cols, row, f.zone)})
}

// beginStep is called while no worker runs.
func (f *faults) beginStep(now time.Time, withRows bool) {
	if f.withRows = withRows; now.Sub(f.sampledAt) > time.Second {
		f.sampled, f.sampledAt = 0, now
	}
}
