package table

import (
	"encoding/json"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// Status is what a view's job says of it besides its rows. As a change, it has the
// new watermark and the errors that came and went.
type Status struct {
	Watermark int64
	Ended     bool         `json:",omitempty"`
	Errors    []ErrorCount `json:",omitempty"`
	// Continued says that the change is whole only together with the next.
	Continued bool `json:",omitempty"`
	// Restated counts the first batches of the change, if they retract all rows and bring those of a new query.
	Restated int `json:",omitempty"`
}

// ErrorCount is some rows that cannot be computed, for one reason.
type ErrorCount struct {
	Err   *sqlerr.Error
	Count int64
}

var frontierNote = []byte("w")

// ApplyStatus applies a change of status.
func (t *Table) ApplyStatus(change Status) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.row = state.AppendTime(t.row[:0], change.Watermark)
	if change.Ended {
		t.row = append(t.row, 1)
	}
	t.set(notesSet).Put(frontierNote, t.row)
	for _, e := range change.Errors {
		// A retraction knows only an error's code and message, so only those are kept.
		text, err := json.Marshal(sqlerr.Error{Code: e.Err.Code, Message: e.Err.Message})
		if err != nil {
			panic(guard.Abort{Err: err})
		}
		t.set(errorsSet).Add(nil, text, e.Count)
	}
}

// Status returns the status at a pinned epoch, with at most maxErrors of its errors.
func (t *Table) Status(epoch uint64, maxErrors int) (status Status, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	status.Watermark = changelog.NoWatermark
	if note, ok := t.set(notesSet).AsOf(epoch).Get(frontierNote); ok {
		status.Watermark, status.Ended = state.ReadTime(note), len(note) > 8
	}
	t.set(errorsSet).AsOf(epoch).Ascend(nil, func(item state.Item) bool {
		e := ErrorCount{Count: item.Count}
		if err = json.Unmarshal(item.Value, &e.Err); err == nil {
			status.Errors = append(status.Errors, e)
		}
		return err == nil && len(status.Errors) < maxErrors
	})
	return status, err
}
