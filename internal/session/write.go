package session

import (
	"context"
	"slices"
	"strings"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/session/dml"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner/bind"
)

// insertTag is the tag of an INSERT before its count.
const insertTag = "INSERT 0"

// write is a statement that changes stored tables by the rows of queries.
type write struct {
	*compiler
	bound   *bind.Statement
	queries []oneOff
	// targets are its own writes, and those that foreign keys may add.
	targets []*bind.Write
	// tag is the command tag before the count.
	tag string
}

func tagOf(step bind.Step) string {
	switch {
	case step.Insert != nil:
		return insertTag
	case step.Change != nil:
		return step.Change.Command
	}
	return "SELECT"
}

func (c *compiler) newWrite(bound *bind.Statement) *write {
	c.supplied = bound.Supplied
	w := &write{compiler: c, bound: bound, tag: tagOf(bound.Steps[len(bound.Steps)-1])}
	for _, tree := range bound.Queries() {
		w.queries = append(w.queries, oneOff{compiler: c, tree: tree})
	}
	for _, step := range bound.Steps {
		if target := step.Write(); target != nil {
			w.targets = append(w.targets, target)
		}
	}
	w.targets = append(w.targets, bound.Cascades...)
	return w
}

// runStep runs a write that a definition calls for.
func (c *compiler) runStep(ctx context.Context, step bind.Step) (dml.Result, error) {
	return c.newWrite(&bind.Statement{Steps: []bind.Step{step}}).change(ctx, call{})
}

// change does the write, and sends nothing to the client.
func (w *write) change(ctx context.Context, c call) (_ dml.Result, err error) {
	plans := make([]dml.Plan, len(w.queries))
	for i := range w.queries {
		q := &w.queries[i]
		if plans[i].Query, err = q.ready(ctx, c.params); err != nil {
			return dml.Result{}, err
		}
		plans[i].Tree = q.tree
	}
	var tx *dyntable.Tx
	for _, target := range w.targets {
		if tx, err = w.tx.writing(strings.TrimSuffix(w.tag, " 0"), target, w.binder.Catalog); err != nil {
			return dml.Result{}, err
		}
	}
	result, err := dml.Run(ctx, tx, &w.tx.constraints, w.bound, plans)
	if err != nil && w.writesUnreadable() {
		if failure := sqlerr.From(err); failure.Code.IsViolation() {
			err = failure.WithDetail("") // It would show values of the table's.
		}
	}
	return result, err
}

func (w *write) writesUnreadable() bool {
	return slices.ContainsFunc(w.targets, func(target *bind.Write) bool { return w.binder.Permit(target.Table.ID, catalog.MaySelect) != nil })
}

func (w *write) run(ctx context.Context, c call) (string, error) {
	for _, target := range w.targets {
		if err := w.lockToWrite(ctx, target.Table); err != nil {
			return "", err
		}
	}
	result, err := w.change(ctx, c)
	if err == nil && c.last && !w.tx.explicit {
		err = w.checkDeferred(ctx) // The client is not to see rows that cannot be committed.
	}
	if err == nil && (len(w.bound.Returns) > 0 || w.tag == "SELECT") {
		err = sendRows(c.results, w.bound.Returns, result.Returned...)
	}
	return counted(w.tag, result.Rows), err
}

func (w *write) explain(ctx context.Context, c call) (lines []string, _ error) {
	for i := range w.queries {
		more, err := w.queries[i].explain(ctx, c)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

// write compiles an INSERT, UPDATE, DELETE or MERGE, or a query whose WITH has one.
func (c *compiler) write(tree ast.Statement) (*compiled, error) {
	bound, err := c.binder.Statement(tree)
	if err != nil {
		return nil, err
	}
	w := c.newWrite(bound)
	for _, step := range bound.Steps {
		if step.Insert == nil {
			continue
		}
		switch isJob, err := ddl.IsJob(c.planning(c.binder.Env, nil), step.Insert); {
		case err != nil:
			return nil, err
		case isJob && len(bound.Steps) > 1:
			return nil, sqlerr.Unsupported("an INSERT that makes a job together with a write in WITH").WithHint("Give it a statement of its own.")
		case isJob:
			return c.definition(tree, bound.Params)
		}
	}
	result := &compiled{Description: pgwire.Description{Parameters: bound.Params}, reusable: true, run: w.run, explain: w.explain}
	if len(bound.Returns) > 0 {
		result.Columns = bound.Returns
	}
	return result, nil
}
