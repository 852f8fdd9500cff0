// Package dml carries out the statements that change stored tables. It feeds the
// rows of planned queries to the engine, and adds what the engine leaves to its
// caller: CHECK, foreign keys, ON CONFLICT, RETURNING and the writes of a WITH.
package dml

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

// Result is what a statement did.
type Result struct {
	Rows int64
	// Returned holds the rows of RETURNING, or of the query that follows a WITH.
	Returned []*changelog.Batch
}

// Plan is one of a statement's queries, ready to run.
type Plan struct {
	Tree *logical.Query
	query.Query
}

// statement is one attempt at a statement. The engine may call for several.
type statement struct {
	*dyntable.Statement
	ctx context.Context
	env *expr.Env
	references

	plans []Plan
	// supplied has the rows of [bind.Statement.Supplied].
	supplied map[catalog.ID]*changelog.Batch
	// step is the one that is running, of steps.
	steps []bind.Step
	step  int
	// touched is kept only for a table whose rows the statement could change twice.
	touched map[touchedRow]touch
	// earlier has the changes to such tables, for a later ON CONFLICT.
	earlier []earlierChange
}

// Run runs a statement, given a plan for each of its Queries.
func Run(ctx context.Context, tx *dyntable.Tx, constraints *Constraints, bound *bind.Statement, plans []Plan) (result Result, _ error) {
	err := tx.Write(ctx, func(attempt *dyntable.Statement) (err error) {
		s := &statement{Statement: attempt, ctx: ctx, env: &plans[0].Env, references: references{constraints: constraints}, plans: plans, steps: bound.Steps}
		if len(plans) > 1 {
			s.supplied = map[catalog.ID]*changelog.Batch{}
			all := make([]*plan.Plan, len(plans))
			for i := range plans {
				all[i] = plans[i].Plan
			}
			s.Freeze(all)
		}
		for i, step := range bound.Steps {
			s.step = i
			if result, err = s.run(step); err != nil {
				return err
			}
			if step.Into != 0 {
				into := bound.Supplied[slices.IndexFunc(bound.Supplied, func(r *catalog.Relation) bool { return r.ID == step.Into })]
				rows := changelog.NewBatch(typesOf(into))
				for _, b := range result.Returned {
					appendAll(rows, b)
				}
				s.supplied[step.Into] = rows
			}
		}
		return s.enforce()
	})
	return result, err
}

func (s *statement) run(step bind.Step) (result Result, _ error) {
	if step.Query != nil {
		err := s.read(step.Query, func(b *changelog.Batch) error {
			result.Rows += b.Total()
			result.Returned = append(result.Returned, b.Clone())
			return nil
		})
		return result, err
	}
	w, err := s.newWriter(step.Write())
	switch {
	case err != nil:
		return result, err
	case step.Insert != nil:
		err = w.insert(step.Insert)
	default:
		err = w.changeRows(step.Change)
	}
	return w.Result, err
}

func (s *statement) read(tree *logical.Query, emit func(*changelog.Batch) error) error {
	q := s.plans[slices.IndexFunc(s.plans, func(p Plan) bool { return p.Tree == tree })].Query
	if system := q.System; s.supplied != nil {
		q.System = func(ctx context.Context, id catalog.ID) (*changelog.Batch, error) {
			if rows := s.supplied[id]; rows != nil {
				return rows, nil
			}
			return system(ctx, id)
		}
	}
	return s.Read(s.ctx, q, emit)
}
