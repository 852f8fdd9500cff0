package feed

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

// Faults gathers the rows that leave a flow by the side: those of one step that cannot be
// computed, and those that are late.
type Faults struct {
	// Zone is that in which rows are shown.
	Zone *time.Location
	// LateRows counts the late rows, and Sample has the last of them. Both are used while no worker runs.
	LateRows int64
	Sample   []LateRow

	mu       sync.Mutex
	withRows bool
	places   map[faultKey]int
	errors   []Fault

	// sampled counts the rows noted since sampledAt.
	sampled   int
	sampledAt time.Time
}

type faultKey struct {
	code         sqlerr.Code
	message, row string
}

// Fault is an error, with its row as text if those are kept apart.
type Fault struct {
	table.ErrorCount
	Row string
}

func (f *Faults) Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int) {
	key := faultKey{code: err.Code, message: err.Message}
	if f.withRows && cols != nil {
		key.row = pgtext.Row(cols, row, f.Zone)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	place, known := f.places[key]
	if !known {
		if f.places == nil {
			f.places = map[faultKey]int{}
		}
		place = len(f.errors)
		f.places[key], f.errors = place, append(f.errors, Fault{table.ErrorCount{Err: err}, key.row})
	}
	f.errors[place].Count += weight
}

// First returns the earliest error that has not been taken back, or nil.
func (f *Faults) First() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.errors, func(e Fault) bool { return e.Count > 0 }); i >= 0 {
		return f.errors[i].Err
	}
	return nil
}

// Spoilt reports whether a row cannot be computed, and is not being passed over.
func (f *Faults) Spoilt() bool { return !f.withRows && f.First() != nil }

// Take returns the step's net errors, and forgets them.
func (f *Faults) Take() []Fault {
	errors := slices.DeleteFunc(f.errors, func(e Fault) bool { return e.Count == 0 })
	f.places, f.errors = nil, nil
	return errors
}

func (f *Faults) Late(node int, b *changelog.Batch, row int, watermark int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.LateRows += max(b.Weights[row], 0); f.sampled == lateSampleSize {
		return
	}
	f.sampled++
	f.Sample = append(f.Sample[max(len(f.Sample)+1-lateSampleSize, 0):],
		LateRow{At: time.Now(), Node: node, Watermark: watermark, Row: pgtext.Row(b.Cols, row, f.Zone)})
}

// BeginStep is called while no worker runs. With withRows, the errors of different rows are kept apart.
func (f *Faults) BeginStep(now time.Time, withRows bool) {
	if f.withRows = withRows; now.Sub(f.sampledAt) > time.Second {
		f.sampled, f.sampledAt = 0, now
	}
}

// LateRow is a row that came after its window had closed.
type LateRow struct {
	At        time.Time
	Node      int
	Watermark int64
	// Row is the row as text.
	Row string
}
