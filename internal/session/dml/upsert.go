package dml

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

// upserter applies MySQL's REPLACE and ON DUPLICATE KEY UPDATE, and a COPY of changes, in which
// a row can conflict with one before it. The engine does not find a statement's own changes,
// so they are kept here until the end.
type upserter struct {
	*resolver
	replaces bool
	// rows has, for each arbiter, the row of written that last took a key.
	rows []map[string]int
}

// upsert takes the batches that feed gives. A row of negative weight only removes that of its key.
func upsert(w *writer, conflict *bind.Conflict, feed func(func(*changelog.Batch) error) error) error {
	r, err := newResolver(w, conflict)
	if err != nil {
		return err
	}
	u := upserter{resolver: r, replaces: conflict.Replace}
	for range r.arbiters {
		u.rows = append(u.rows, map[string]int{})
	}
	err = feed(func(b *changelog.Batch) (err error) {
		for i, copies := range b.Weights {
			if copies < 0 && err == nil {
				err = u.delete(b, i)
			}
			for ; copies > 0 && err == nil; copies-- {
				err = u.put(b, i)
			}
		}
		return err
	})
	if err == nil {
		err = inBatches(r.replaced, w.remove)
	}
	if err == nil {
		err = inBatches(r.written, w.add)
	}
	return err
}

func (u *upserter) put(b *changelog.Batch, i int) error {
	for n := range u.arbiters {
		found, err := u.take(n, b, i)
		if err != nil {
			return err
		}
		if found && !u.replaces {
			if b, err = u.update(beside(u.existing, pick(b, []int32{int32(i)}))); err != nil {
				return err
			}
			i = 0
			break
		}
	}
	for n, a := range u.arbiters {
		if u.setKey(a, b, i) {
			u.rows[n][string(u.key)] = u.written.Len()
		}
	}
	u.record(u.written, b, i, true)
	return nil
}

func (u *upserter) delete(b *changelog.Batch, i int) error {
	if !u.setKey(u.arbiters[0], b, i) {
		return sqlerr.New(sqlerr.NotNullViolation, "the old row of a change to relation %q lacks its primary key", u.bound.Table.Name)
	}
	_, err := u.take(0, b, i)
	return err
}

// take moves the row with which row i of b conflicts in an index, if any, from the table to existing.
func (u *upserter) take(n int, b *changelog.Batch, i int) (found bool, err error) {
	a := u.arbiters[n]
	if !u.setKey(a, b, i) {
		return false, nil
	}
	u.existing.Reset()
	if row, ours := u.rows[n][string(u.key)]; ours && u.written.Weights[row] > 0 {
		u.existing.AppendFrom(u.written, row, 1)
		u.written.Weights[row] = 0
		return true, nil
	}
	if _, changed := a.changed[string(u.key)]; changed {
		return false, nil
	}
	if found, err = u.Find(u.bound.Table.ID, a.ID, b, i, u.existing); found {
		u.record(u.replaced, u.existing, 0, false)
	}
	return found, err
}

// inBatches passes on the rows that have a weight.
func inBatches(rows *changelog.Batch, write func(*changelog.Batch) error) error {
	const size = 1024
	b := changelog.NewBatch(rows.Types())
	for i, weight := range rows.Weights {
		if weight > 0 {
			b.AppendFrom(rows, i, weight)
		}
		if b.Len() == size || b.Len() > 0 && i == rows.Len()-1 {
			if err := write(b); err != nil {
				return err
			}
			b.Reset()
		}
	}
	return nil
}
