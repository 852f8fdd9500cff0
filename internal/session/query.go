package session

import (
	"context"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

func (c *compiler) planning(env expr.Env, interrupted func() error) *planner.Context {
	return &planner.Context{Relation: c.relation, Describe: c.engine.Describe, Env: env, Interrupted: interrupted}
}

// oneOff is a bound query, which is planned when it first runs.
type oneOff struct {
	*compiler
	tree    *logical.Query
	planned *planner.Result
}

// ready returns the query as the engine is to run it with the given parameters.
func (q *oneOff) ready(ctx context.Context, params []*changelog.Vector) (query.Query, error) {
	env := q.env(params)
	if q.planned == nil || !q.planned.Reusable {
		planned, err := planner.OneOff(q.planning(env, ctx.Err), q.tree)
		if err != nil {
			return query.Query{}, err
		}
		q.planned = planned
	}
	q.notices(q.planned.Notices)
	q.noticeUnseenWrites()
	return q.oneOffQuery(ctx, q.planned.Plan, env), nil
}

// noticeUnseenWrites says, once in a transaction, that a materialized view lacks that transaction's writes.
func (q *oneOff) noticeUnseenWrites() {
	tx := q.tx
	if len(tx.written) == 0 || tx.warned {
		return
	}
	for _, node := range q.planned.Plan.Nodes {
		if node.Scan != nil && q.follows(node.Scan.Relation, map[catalog.ID]bool{}) {
			tx.warned = true
			q.send(severityNotice, sqlerr.Notice("materialized view %q does not show this transaction's writes",
				q.relation(node.Scan.Relation).Name).WithHint("It shows them once the transaction has committed."))
			return
		}
	}
}

// follows reports whether a view's job reads, even through others, a table that the transaction has written.
func (q *oneOff) follows(view catalog.ID, seen map[catalog.ID]bool) bool {
	job := q.binder.Catalog.Jobs[view]
	if job == nil || seen[view] {
		return false
	}
	seen[view] = true
	return slices.ContainsFunc(job.DependsOn, func(d catalog.Dependency) bool {
		return slices.ContainsFunc(q.tx.written, func(w writtenTable) bool { return w.ID == d.ID }) || q.follows(d.ID, seen)
	})
}

func (q *oneOff) read(ctx context.Context, params []*changelog.Vector, emit func(*changelog.Batch) error) error {
	query, err := q.ready(ctx, params)
	if err != nil {
		return err
	}
	return q.tx.reading().Read(ctx, query, emit)
}

func (q *oneOff) explain(ctx context.Context, c call) ([]string, error) {
	query, err := q.ready(ctx, c.params)
	if err != nil {
		return nil, err
	}
	return planner.Explain(query.Plan, q.relation, nil), nil
}

func (c *compiler) query(tree *ast.Query) (*compiled, error) {
	bound, err := c.binder.Query(tree)
	if err != nil {
		return nil, err
	}
	return c.boundQuery(bound), nil
}

func (c *compiler) boundQuery(bound *bind.Query) *compiled {
	q, columns := &oneOff{compiler: c, tree: bound.Tree}, bound.ClientColumns()
	return &compiled{
		Description: pgwire.Description{Parameters: bound.Params, Columns: columns},
		reusable:    true,
		explain:     q.explain,
		run: func(ctx context.Context, c call) (string, error) {
			query, err := q.ready(ctx, c.params)
			if err != nil {
				return "", err
			}
			if err := c.results.Begin(columns); err != nil {
				return "", err
			}
			var rows int64
			err = q.tx.reading().Read(ctx, query, func(b *changelog.Batch) error {
				rows += b.Total()
				return c.results.Write(b)
			})
			return counted("SELECT", rows), err
		},
	}
}

func sendRows(results pgwire.Results, columns []changelog.Column, batches ...*changelog.Batch) error {
	if err := results.Begin(columns); err != nil {
		return err
	}
	for _, b := range batches {
		if err := results.Write(b); err != nil {
			return err
		}
	}
	return nil
}

// unwanted takes the results that nobody wants.
type unwanted struct{}

func (unwanted) Begin([]changelog.Column) error { return nil }
func (unwanted) Write(*changelog.Batch) error   { return nil }
func (unwanted) Flush() error                   { return nil }
