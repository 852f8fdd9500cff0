package session

import (
	"context"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// relation returns a relation, which may be a system view, or nil.
func (c *compiler) relation(id catalog.ID) *catalog.Relation {
	for _, r := range c.supplied {
		if r.ID == id {
			return r
		}
	}
	if id < catalog.FirstUserID {
		return pgcatalog.RelationByID(id)
	}
	return c.binder.Catalog.Relations[id]
}

// system returns the server as one run of a statement sees it.
func (c *compiler) system(ctx context.Context) *pgcatalog.Session {
	return &pgcatalog.Session{
		Server: &c.server, Context: ctx, Names: c.binder, Role: c.settings.Current.ID, PID: int32(c.client.ProcessID()),
		Settings: c.settings.Values, Set: c.writeSetting, Connection: c.session,
	}
}

// oneOffQuery returns what the engine needs to run a plan for the session.
func (c *compiler) oneOffQuery(ctx context.Context, p *plan.Plan, env expr.Env) query.Query {
	system := c.system(ctx)
	env.Session = system
	return query.Query{Plan: p, Env: env, System: system.Rows, Profile: c.profile, MemoryLimit: c.settings.MaxQueryMemory}
}

func (c *compiler) showObjects(tree ast.Statement) (*compiled, error) {
	query, err := (&pgcatalog.Session{Names: c.binder}).Show(tree)
	if err != nil {
		return nil, err
	}
	result, err := c.query(query)
	if err != nil {
		return nil, unplaced(err)
	}
	run := result.run
	result.run = func(ctx context.Context, c call) (string, error) {
		_, err := run(ctx, c)
		return "SHOW", err
	}
	return result, nil
}

func (c *compiler) namesBadRows(name ast.Name) bool {
	r, err := c.binder.Relation(name)
	return err == nil && r.ID == pgcatalog.BadRows
}

// deleteBadRows forgets rows that jobs have passed over. That cannot be rolled back.
func (c *compiler) deleteBadRows(tree *ast.Delete) (*compiled, error) {
	const command = "DELETE FROM streamsql.bad_rows"
	if len(tree.Using) > 0 || len(tree.Returning) > 0 {
		return nil, sqlerr.Unsupported("%s with USING or RETURNING", command).WithHint("Use a subquery in WHERE, and SELECT the rows first.")
	}
	bound, err := c.binder.Query(&ast.Query{Pos: tree.Pos, With: tree.With, Body: &ast.Select{
		Pos:   tree.Pos,
		Items: []ast.SelectItem{{Expr: &ast.Star{Pos: tree.Pos}}},
		From:  []ast.TableExpr{&ast.Table{Pos: tree.Pos, Name: tree.Table, Alias: ast.Alias{Name: tree.Alias}}},
		Where: tree.Where,
	}})
	if err != nil {
		return nil, err
	}
	q, result := &oneOff{compiler: c, tree: bound.Tree}, c.boundQuery(bound)
	result.Columns = nil
	result.run = func(ctx context.Context, run call) (string, error) {
		if err := c.tx.checkWritable("DELETE", false); err != nil {
			return "", err
		}
		if c.tx.explicit {
			c.notice("%s takes effect at once, and ROLLBACK does not undo it", command)
		}
		var chosen []*changelog.Batch
		err := q.read(ctx, run.params, func(b *changelog.Batch) error {
			chosen = append(chosen, b.Clone())
			return nil
		})
		var rows int64
		for _, b := range chosen {
			if err == nil {
				rows += b.Total()
				err = c.system(ctx).DeleteBadRows(b)
			}
		}
		return counted("DELETE", rows), err
	}
	return result, nil
}
