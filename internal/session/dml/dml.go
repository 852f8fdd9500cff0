// Package dml carries out the statements that change a stored table. It feeds the
// rows of a planned query to the engine, and adds what the engine leaves to its
// caller: CHECK, ON CONFLICT and RETURNING.
package dml

import (
	"context"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

// Result is what a statement did.
type Result struct {
	Rows int64
	// Returned holds the rows of RETURNING.
	Returned []*changelog.Batch
}

// writer is one attempt at a statement. The engine may call for several.
type writer struct {
	Result
	statement *dyntable.Statement
	bound     *bind.Write
	env       *expr.Env
	// checks is nil if the table has none.
	checks expr.Evaluator
}

// write runs body as one statement of tx, and returns the result of the attempt that stood.
func write(ctx context.Context, tx *dyntable.Tx, bound *bind.Write, env *expr.Env, body func(*writer) error) (Result, error) {
	conditions := make([]*expr.Expr, len(bound.Checks))
	for i, check := range bound.Checks {
		conditions[i] = check.Expr
	}
	checks, err := compile(env, conditions...)
	if err != nil {
		return Result{}, err
	}
	var w writer
	err = tx.Write(ctx, func(statement *dyntable.Statement) error {
		w = writer{statement: statement, bound: bound, env: env, checks: checks}
		return body(&w)
	})
	return w.Result, err
}

// compile returns nil if there is nothing to compute.
func compile(env *expr.Env, exprs ...*expr.Expr) (expr.Evaluator, error) {
	if len(exprs) == 0 || exprs[0] == nil {
		return nil, nil
	}
	return expr.Compile(exprs, env)
}

// eval computes a row from each of b, and fails if any cannot be computed.
func eval(e expr.Evaluator, b *changelog.Batch) (*changelog.Batch, error) {
	cols, failed := e.Eval(b)
	if len(failed) > 0 {
		return nil, failed[0].Err
	}
	return &changelog.Batch{Cols: cols, Weights: b.Weights}, nil
}

// check refuses rows that violate a CHECK constraint.
func (w *writer) check(rows *changelog.Batch) error {
	if w.checks == nil {
		return nil
	}
	verdicts, err := eval(w.checks, rows)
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
			violation := sqlerr.New(sqlerr.CheckViolation, "new row for relation %q violates check constraint %q", table.Name, check.Name)
			if check.EventTime {
				violation = sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", check.Name, table.Name).
					WithHint("The column is the table's event time.")
			}
			return violation.WithDetail("Failing row contains %s.", pgtext.Listed(table.Stored(rows.Cols), i, w.env.Location()))
		}
	}
	return nil
}

// add checks rows and adds them to the table.
func (w *writer) add(rows *changelog.Batch) error {
	if err := w.check(rows); err != nil {
		return err
	}
	return w.statement.Change(w.bound.Table.ID, rows)
}

// remove takes rows, which have positive weights, out of the table.
func (w *writer) remove(rows *changelog.Batch) error {
	removals := changelog.Batch{Cols: rows.Cols, Weights: make([]int64, rows.Len())}
	for i, weight := range rows.Weights {
		removals.Weights[i] = -weight
	}
	return w.statement.Change(w.bound.Table.ID, &removals)
}

func (w *writer) count(rows *changelog.Batch) {
	for _, weight := range rows.Weights {
		w.Rows += weight
	}
}

// Update runs an UPDATE, given the plan of its Rows.
func Update(ctx context.Context, tx *dyntable.Tx, bound *bind.Change, rows dyntable.Query) (Result, error) {
	return change(ctx, tx, bound, rows, true)
}

// Delete runs a DELETE, given the plan of its Rows.
func Delete(ctx context.Context, tx *dyntable.Tx, bound *bind.Change, rows dyntable.Query) (Result, error) {
	return change(ctx, tx, bound, rows, false)
}

func change(ctx context.Context, tx *dyntable.Tx, bound *bind.Change, rows dyntable.Query, replaces bool) (Result, error) {
	width := len(bound.Table.Columns)
	return write(ctx, tx, &bound.Write, &rows.Env, func(w *writer) error {
		return w.statement.Read(ctx, rows, func(b *changelog.Batch) error {
			rest := b.Cols
			next := func(n int) *changelog.Batch {
				part := &changelog.Batch{Cols: rest[:n], Weights: b.Weights}
				rest = rest[n:]
				return part
			}
			if err := w.remove(next(width)); err != nil {
				return err
			}
			if replaces {
				if err := w.add(next(width)); err != nil {
					return err
				}
			}
			if len(bound.Returns) > 0 {
				w.Returned = append(w.Returned, next(len(bound.Returns)).Clone())
			}
			w.count(b)
			return nil
		})
	})
}
