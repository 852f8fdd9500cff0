package dml

import (
	"cmp"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
	"streamsql/planner/bind"
)

// Insert runs an INSERT, given the plan of its Rows.
func Insert(ctx context.Context, tx *dyntable.Tx, bound *bind.Insert, rows dyntable.Query) (Result, error) {
	returning, err := compile(&rows.Env, bound.Returning...)
	if err != nil {
		return Result{}, err
	}
	return write(ctx, tx, &bound.Write, &rows.Env, func(w *writer) error {
		if bound.Conflict != nil && bound.Conflict.InOrder {
			return upsert(w, bound.Conflict, func(take func(*changelog.Batch) error) error {
				return w.statement.Read(ctx, rows, func(b *changelog.Batch) error {
					w.count(b)
					if err := w.check(b); err != nil {
						return err
					}
					return take(b)
				})
			})
		}
		var conflicts *resolver
		if bound.Conflict != nil {
			var err error
			if conflicts, err = newResolver(w, bound.Conflict); err != nil {
				return err
			}
		}
		return w.statement.Read(ctx, rows, func(b *changelog.Batch) (err error) {
			if conflicts != nil {
				if b, err = conflicts.resolve(b); err != nil || b.Len() == 0 {
					return err
				}
			}
			if err := w.add(b); err != nil {
				return err
			}
			w.count(b)
			if returning == nil {
				return nil
			}
			returned, err := eval(returning, b)
			if err == nil {
				w.Returned = append(w.Returned, returned.Clone())
			}
			return err
		})
	})
}

// Loader adds the rows of a COPY FROM to a table.
type Loader struct {
	bound      *bind.Load
	env        *expr.Env
	row, where expr.Evaluator
}

// NewLoader prepares a COPY FROM.
func NewLoader(bound *bind.Load, env *expr.Env) (*Loader, error) {
	row, err := expr.Compile(bound.Row, env)
	if err != nil {
		return nil, err
	}
	where, err := compile(env, bound.Where)
	return &Loader{bound: bound, env: env, row: row, where: where}, err
}

// Load adds a row for each that read gives, until that returns io.EOF, and returns how many it
// added. One batch is added while the next is read.
func (l *Loader) Load(ctx context.Context, tx *dyntable.Tx, read func(*changelog.Batch) error) (rows int64, err error) {
	var adding errgroup.Group
	types := changelog.TypesOf(l.bound.Fields)
	for next, spare := changelog.NewBatch(types), changelog.NewBatch(types); ; next, spare = spare, next {
		next.Reset()
		unread := read(next)
		if err := cmp.Or(adding.Wait(), unread, ctx.Err()); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return 0, err
		}
		b := next
		adding.Go(func() error {
			return guard.Run(func() error {
				added, err := l.add(ctx, tx, b)
				rows += added
				return err
			})
		})
	}
}

// add is a statement of its own to the engine, because a statement may have to be run
// again and the client's data can be read only once.
func (l *Loader) add(ctx context.Context, tx *dyntable.Tx, fields *changelog.Batch) (int64, error) {
	rows, err := eval(l.row, fields)
	if err == nil && l.where != nil {
		rows, err = filter(l.where, rows)
	}
	if err != nil || rows.Len() == 0 {
		return 0, err
	}
	_, err = write(ctx, tx, &l.bound.Write, l.env, func(w *writer) error {
		if l.bound.Changes == nil {
			return w.add(rows)
		}
		return upsert(w, l.bound.Changes, func(take func(*changelog.Batch) error) error { return take(rows) })
	})
	return int64(rows.Len()), err
}

func filter(condition expr.Evaluator, rows *changelog.Batch) (*changelog.Batch, error) {
	verdicts, err := eval(condition, rows)
	if err != nil {
		return nil, err
	}
	var kept []int32
	for i := range rows.Len() {
		if verdicts.Cols[0].IsTrue(i) {
			kept = append(kept, int32(i))
		}
	}
	out := changelog.NewBatch(rows.Types())
	out.Gather(rows, kept)
	return out, nil
}
