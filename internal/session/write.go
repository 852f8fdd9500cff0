package session

import (
	"context"
	"strings"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/session/dml"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

// insertTag is the tag of an INSERT before its count.
const insertTag = "INSERT 0"

// write is a statement that changes a stored table by the rows of a query.
type write struct {
	oneOff
	*bind.Write
	// tag is the command tag before the count.
	tag   string
	apply func(ctx context.Context, tx *dyntable.Tx, rows dyntable.Query) (dml.Result, error)
}

func (c *compiler) newWrite(tag string, bound *bind.Write, rows *logical.Query) *write {
	return &write{oneOff: oneOff{compiler: c, tree: rows}, Write: bound, tag: tag}
}

func (c *compiler) newInsert(bound *bind.Insert) *write {
	w := c.newWrite(insertTag, &bound.Write, bound.Rows)
	w.apply = func(ctx context.Context, tx *dyntable.Tx, rows dyntable.Query) (dml.Result, error) {
		return dml.Insert(ctx, tx, bound, rows)
	}
	return w
}

func (c *compiler) newUpdate(bound *bind.Change) *write {
	w := c.newWrite("UPDATE", &bound.Write, bound.Rows)
	w.apply = func(ctx context.Context, tx *dyntable.Tx, rows dyntable.Query) (dml.Result, error) {
		return dml.Update(ctx, tx, bound, rows)
	}
	return w
}

func (c *compiler) newDelete(tag string, bound *bind.Change) *write {
	w := c.newWrite(tag, &bound.Write, bound.Rows)
	w.apply = func(ctx context.Context, tx *dyntable.Tx, rows dyntable.Query) (dml.Result, error) {
		return dml.Delete(ctx, tx, bound, rows)
	}
	return w
}

// change does the write, and sends nothing to the client.
func (w *write) change(ctx context.Context, c call) (dml.Result, error) {
	rows, err := w.ready(ctx, c.params)
	if err != nil {
		return dml.Result{}, err
	}
	tx, err := w.tx.writing(strings.TrimSuffix(w.tag, " 0"), w.Table)
	if err != nil {
		return dml.Result{}, err
	}
	result, err := w.apply(ctx, tx, rows)
	if err != nil && w.binder.Permit(w.Table.ID, catalog.MaySelect) != nil {
		if failure := sqlerr.From(err); failure.Code.IsViolation() {
			err = failure.WithDetail("") // It would show values of the table's.
		}
	}
	return result, err
}

func (w *write) run(ctx context.Context, c call) (string, error) {
	result, err := w.change(ctx, c)
	if err == nil && len(w.Returns) > 0 {
		err = sendRows(c.results, w.Returns, result.Returned...)
	}
	return counted(w.tag, result.Rows), err
}

func (w *write) compiled() *compiled {
	c := &compiled{Description: pgwire.Description{Parameters: w.Params}, reusable: true, run: w.run, explain: w.explain}
	if len(w.Returns) > 0 {
		c.Columns = w.Returns
	}
	return c
}

func (c *compiler) insert(tree *ast.Insert) (*compiled, error) {
	bound, err := c.binder.Insert(tree)
	if err != nil {
		return nil, err
	}
	switch isJob, err := ddl.IsJob(c.planning(c.binder.Env), bound); {
	case err != nil:
		return nil, err
	case isJob:
		return c.definition(tree, bound.Params)
	}
	return c.newInsert(bound).compiled(), nil
}

func (c *compiler) update(tree *ast.Update) (*compiled, error) {
	bound, err := c.binder.Update(tree)
	if err != nil {
		return nil, err
	}
	return c.newUpdate(bound).compiled(), nil
}

func (c *compiler) delete(tree *ast.Delete) (*compiled, error) {
	if c.namesBadRows(tree.Table) {
		return c.deleteBadRows(tree)
	}
	bound, err := c.binder.Delete(tree)
	if err != nil {
		return nil, err
	}
	return c.newDelete("DELETE", bound).compiled(), nil
}

func (c *compiler) truncate(tree *ast.Truncate) (*compiled, error) {
	const tag = "TRUNCATE TABLE"
	deletes := make([]*write, len(tree.Tables))
	binder := *c.binder
	binder.Permit = func(table catalog.ID, _ catalog.Privileges) error { return c.binder.Permit(table, catalog.MayTruncate) }
	for i, name := range tree.Tables {
		bound, err := binder.Delete(&ast.Delete{Source: tree.Source, Table: name})
		if err != nil {
			return nil, sqlerr.From(err).At(name.Position())
		}
		deletes[i] = c.newDelete(tag, bound)
	}
	return &compiled{reusable: true, run: func(ctx context.Context, c call) (string, error) {
		for _, w := range deletes {
			if _, err := w.change(ctx, c); err != nil {
				return "", err
			}
		}
		return tag, nil
	}}, nil
}
