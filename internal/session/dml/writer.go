package dml

import (
	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

// writer makes one step's changes to one table.
type writer struct {
	*statement
	Result
	bound *bind.Write
	// checks is nil if the table has none.
	checks projector
	// shared says that another step writes the table too.
	shared bool
}

func (s *statement) newWriter(bound *bind.Write) (*writer, error) {
	conditions := make([]*expr.Expr, len(bound.Checks))
	for i, check := range bound.Checks {
		conditions[i] = check.Expr
	}
	checks, err := compile(s.env, conditions...)
	return &writer{statement: s, bound: bound, checks: checks, shared: s.sharesTable(bound)}, err
}

// check refuses rows that violate a CHECK constraint.
func (w *writer) check(rows *changelog.Batch) error {
	if w.checks == nil {
		return nil
	}
	verdicts, err := w.checks(rows)
	if err != nil {
		return err
	}
	table := w.bound.Table
	for i := range rows.Len() {
		for c, verdict := range verdicts.Cols {
			if verdict.IsNull(i) || verdict.IsTrue(i) {
				continue
			}
			check := w.bound.Checks[c]
			violation := bind.ErrCheck(table.Name, check.Name)
			if check.EventTime {
				violation = sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", check.Name, table.Name).
					WithHint("The column is the table's event time.")
			}
			return violation.WithDetail("Failing row contains %s.", pgtext.Listed(table.Stored(rows.Cols), i, w.env.Location()))
		}
	}
	return nil
}

// replace puts each row of updated in the place of that of old. Without old it adds them, and
// without updated it deletes. The weights are positive.
func (w *writer) replace(old, updated *changelog.Batch) error {
	if w.shared {
		w.remember(old, false)
		w.remember(updated, true)
	}
	if old != nil {
		if err := w.Change(w.bound.Table.ID, old.Negated()); err != nil {
			return err
		}
		if err := w.noteRemoved(old, updated); err != nil {
			return err
		}
	}
	if updated == nil {
		return nil
	}
	if err := w.check(updated); err != nil {
		return err
	}
	if err := w.noteAdded(old, updated); err != nil {
		return err
	}
	return w.Change(w.bound.Table.ID, updated)
}

func (w *writer) add(rows *changelog.Batch) error    { return w.replace(nil, rows) }
func (w *writer) remove(rows *changelog.Batch) error { return w.replace(rows, nil) }
