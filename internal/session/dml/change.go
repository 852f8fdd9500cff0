package dml

import (
	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

var errMergedTwice = sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
	WithHint("Ensure that not more than one source row matches any one target row.")

// touchedRow is a row, in stored form, that the statement has updated or deleted.
type touchedRow struct {
	table catalog.ID
	row   string
}

// touch says which step did so, and to how many copies.
type touch struct {
	step   int
	copies int64
}

// changeRows runs an UPDATE, a DELETE or a MERGE.
func (w *writer) changeRows(bound *bind.Change) error {
	width, merges := len(bound.Table.Columns), bound.Command == "MERGE"
	tracked := merges || w.shared
	return w.read(bound.Rows, func(b *changelog.Batch) (err error) {
		if tracked {
			if b, err = w.untouched(b, merges); err != nil || b.Len() == 0 {
				return err
			}
		}
		rest := b.Cols
		next := func(n int) *changelog.Batch {
			part := &changelog.Batch{Cols: rest[:n], Weights: b.Weights}
			rest = rest[n:]
			return part
		}
		switch old := next(width); bound.Command {
		case "DELETE":
			err = w.remove(old)
		case "UPDATE":
			err = w.replace(old, next(width))
		default:
			err = w.merge(old, next(width), b.Cols[len(b.Cols)-1])
		}
		if len(bound.Returns) > 0 {
			w.Returned = append(w.Returned, next(len(bound.Returns)).Clone())
		}
		w.Rows += b.Total()
		return err
	})
}

func (w *writer) merge(old, updated *changelog.Batch, actions *changelog.Vector) (err error) {
	var inserts, updates, deletes []int32
	for i := range old.Len() {
		switch actions.Text(i) {
		case "INSERT":
			inserts = append(inserts, int32(i))
		case "UPDATE":
			updates = append(updates, int32(i))
		default:
			deletes = append(deletes, int32(i))
		}
	}
	if deletes != nil {
		err = w.remove(pick(old, deletes))
	}
	if err == nil && updates != nil {
		err = w.replace(pick(old, updates), pick(updated, updates))
	}
	if err == nil && inserts != nil {
		err = w.add(pick(updated, inserts))
	}
	return err
}

// sharesTable reports whether a step other than the present one writes the same table.
func (s *statement) sharesTable(bound *bind.Write) bool {
	for i, step := range s.steps {
		if other := step.Write(); i != s.step && other != nil && other.Table.ID == bound.Table.ID {
			return true
		}
	}
	return false
}

// earlierChange is rows that a step has added or removed.
type earlierChange struct {
	table catalog.ID
	rows  *changelog.Batch
	added bool
}

func (w *writer) remember(rows *changelog.Batch, added bool) {
	if rows != nil {
		w.earlier = append(w.earlier, earlierChange{w.bound.Table.ID, rows.Clone(), added})
	}
}

// touch notes that the step changes row i of b, whose first columns are the table's. It returns
// how many copies the step has changed now, or 0 if an earlier step has changed the row.
func (w *writer) touch(b *changelog.Batch, i int) int64 {
	key := touchedRow{w.bound.Table.ID, string(changelog.AppendRow(nil, b.Cols[:len(w.bound.Table.Columns)], i))}
	before, seen := w.touched[key]
	if seen && before.step != w.step {
		return 0
	}
	if w.touched == nil {
		w.touched = map[touchedRow]touch{}
	}
	w.touched[key] = touch{w.step, before.copies + b.Weights[i]}
	return before.copies + b.Weights[i]
}

// untouched leaves out the changes to rows that an earlier step has changed. A MERGE fails instead,
// and also if it has matched a row more often than the table has it.
func (w *writer) untouched(b *changelog.Batch, merges bool) (*changelog.Batch, error) {
	table := w.bound.Table
	var kept []int32
	for i := range b.Len() {
		copies := int64(1)
		if !merges || b.Cols[len(b.Cols)-1].Text(i) != "INSERT" {
			copies = w.touch(b, i)
		}
		if merges && copies != 1 {
			has, err := w.Copies(table.ID, &changelog.Batch{Cols: b.Cols[:len(table.Columns)], Weights: b.Weights}, i, copies)
			if err != nil {
				return nil, err
			}
			if copies == 0 || has < copies {
				return nil, errMergedTwice
			}
		}
		if copies > 0 {
			kept = append(kept, int32(i))
		}
	}
	if len(kept) == b.Len() {
		return b, nil
	}
	return pick(b, kept), nil
}
