package dyntable

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"streamsql/dyntable/outside"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

func (b *BadRow) key() storage.Key { return storage.Of(b.Job, storage.BadRows).Uint64(b.Sequence) }

func writeBadRows(to *storage.Part, rows []BadRow) error {
	for _, row := range rows {
		text, err := json.Marshal(row)
		if err == nil {
			err = to.Set(row.key(), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// BadRows returns the rows that jobs have passed over. They are stored with checkpoints, so it asks for one.
func (e *Engine) BadRows() (rows []BadRow, err error) {
	patience, cancel := context.WithTimeout(e.ctx, statusPatience)
	defer cancel()
	_ = e.Checkpoint(patience) // A job that cannot take one has its rows shown later.
	for _, j := range catalog.InOrder(e.Catalog().Jobs) {
		prefix := storage.Of(j.ID, storage.BadRows)
		if err := e.db.Scan(prefix, prefix.End(), func(_, text []byte) error {
			rows = append(rows, BadRow{})
			return json.Unmarshal(text, &rows[len(rows)-1])
		}); err != nil {
			return nil, err
		}
		if rows, err = e.appendHeldErrors(rows, j.ID); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// skipsErrors reports whether a view passes over rows that cannot be computed. It may still hold
// the errors of those that came before it was told to.
func skipsErrors(c *catalog.Catalog, view catalog.ID) bool {
	j := c.Jobs[view]
	return j != nil && outside.Skips(j.Options)
}

// appendHeldErrors adds those errors, whose rows are not known. They go when their rows do.
func (e *Engine) appendHeldErrors(rows []BadRow, view catalog.ID) ([]BadRow, error) {
	var t *table.Table
	e.mu.Lock()
	if r := e.relations[view]; r != nil {
		t = r.table
	}
	e.mu.Unlock()
	if t == nil || !skipsErrors(e.Catalog(), view) {
		return rows, nil
	}
	status, err := t.Status(table.Present, math.MaxInt)
	for _, held := range status.Errors {
		rows = append(rows, BadRow{Job: view, At: time.Now(), Code: string(held.Err.Code), Message: held.Err.Message})
	}
	return rows, err
}

// DeleteBadRows forgets some bad rows, by their Job and Sequence.
func (e *Engine) DeleteBadRows(rows []BadRow) error {
	order := func(a, b BadRow) int { return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Sequence, b.Sequence)) }
	w := e.db.NewWrite()
	defer w.Abort()
	part := w.Part()
	for _, row := range slices.SortedFunc(slices.Values(rows), order) {
		if err := part.Delete(row.key()); err != nil {
			return err
		}
	}
	return w.Commit()
}
