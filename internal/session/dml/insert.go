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

func (w *writer) insert(bound *bind.Insert) error {
	if bound.Conflict != nil && bound.Conflict.InOrder {
		return upsert(w, bound.Conflict, func(take func(*changelog.Batch) error) error {
			return w.readNew(bound, func(b *changelog.Batch) error {
				w.Rows += b.Total()
				if err := w.check(b); err != nil {
					return err
				}
				return take(b)
			})
		})
	}
	returning, err := w.project(bound.Returning)
	if err != nil {
		return err
	}
	var conflicts *resolver
	if bound.Conflict != nil {
		if conflicts, err = newResolver(w, bound.Conflict); err != nil {
			return err
		}
	}
	return w.readNew(bound, func(b *changelog.Batch) (err error) {
		if conflicts == nil {
			err = w.add(b)
		} else {
			b, err = conflicts.resolve(b)
		}
		if err != nil {
			return err
		}
		if w.Rows += b.Total(); returning == nil || b.Len() == 0 {
			return nil
		}
		if b, err = returning(b); err == nil {
			w.Returned = append(w.Returned, b.Clone())
		}
		return err
	})
}

// readNew reads the rows that an INSERT proposes.
func (w *writer) readNew(bound *bind.Insert, emit func(*changelog.Batch) error) error {
	number, err := compile(w.env, bound.Numbered...)
	if err != nil {
		return err
	}
	if number == nil {
		return w.read(bound.Rows, emit)
	}
	return w.read(bound.Rows, func(b *changelog.Batch) error {
		b, err := number(singly(b))
		if err != nil {
			return err
		}
		return emit(b)
	})
}

// Loader adds the rows of a COPY FROM to a table.
type Loader struct {
	bound       *bind.Load
	env         *expr.Env
	constraints *Constraints
	row, where  projector
}

// NewLoader prepares a COPY FROM. A row may refer to a later one, so the keys that are missing wait in constraints.
func NewLoader(bound *bind.Load, env *expr.Env, constraints *Constraints) (*Loader, error) {
	row, err := compile(env, bound.Row...)
	if err != nil {
		return nil, err
	}
	where, err := compile(env, bound.Where)
	return &Loader{bound: bound, env: env, constraints: constraints, row: row, where: where}, err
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
	rows := fields
	var err error
	if l.row != nil {
		rows, err = l.row(fields)
	}
	if err == nil && l.where != nil {
		var kept []int32
		kept, err = passing(l.where, rows)
		rows = pick(rows, kept)
	}
	if err != nil || rows.Len() == 0 {
		return 0, err
	}
	return int64(rows.Len()), tx.Write(ctx, func(attempt *dyntable.Statement) error {
		s := &statement{Statement: attempt, ctx: ctx, env: l.env, references: references{constraints: l.constraints, postpones: true}}
		w, err := s.newWriter(&l.bound.Write)
		switch {
		case err != nil:
		case l.bound.Changes == nil:
			err = w.add(rows)
		default:
			err = upsert(w, l.bound.Changes, func(take func(*changelog.Batch) error) error { return take(rows) })
		}
		if err != nil {
			return err
		}
		return s.enforce()
	})
}
