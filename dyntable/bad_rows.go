package dyntable

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"streamsql/dyntable/storage"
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
	}
	return rows, nil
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
