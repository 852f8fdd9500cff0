package session

import (
	"context"
	"errors"
	"os"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner"
	"streamsql/planner/bind"
	"streamsql/planner/flinksql"
)

// definition compiles a statement of package ddl, which is bound only when it runs.
// Params are the types of its parameters, which only an INSERT has.
func (c *compiler) definition(tree ast.Statement, params []changelog.Type) (*compiled, error) {
	if tree.Origin().Params > len(params) {
		return nil, sqlerr.Unsupported("a parameter in a definition").At(tree.Position()).
			WithHint("Write its value as a literal.")
	}
	s := c.session
	return &compiled{
		Description: pgwire.Description{Parameters: params},
		reusable:    true,
		run:         func(ctx context.Context, c call) (string, error) { return s.define(ctx, tree, params, c) },
		explain: func(ctx context.Context, c call) ([]string, error) {
			definitions, err := s.ddlContext(ctx, s.catalog(), params, c.params)
			if err != nil {
				return nil, err
			}
			explained, err := ddl.Explain(definitions, tree)
			if err != nil {
				return nil, err
			}
			for _, notice := range explained.Notices {
				s.send(severityNotice, notice)
			}
			if explained.Script != nil {
				return flinksql.Show(explained.Script), nil
			}
			return planner.Explain(explained.Plan, explained.Relation, nil), nil
		},
	}, nil
}

func (s *session) ddlContext(ctx context.Context, draft *catalog.Catalog, params []changelog.Type, values []*changelog.Vector) (ddl.Context, error) {
	dir, err := os.Getwd()
	c := s.newCompiler(draft, params)
	c.binder.Env = s.env(values)
	definitions := ddl.Context{Bind: *c.binder, System: c.relation, Describe: s.engine.Describe, Plan: s.engine.Plan, Dir: dir}
	definitions.Role, definitions.SessionRole, definitions.ChangeSettings = s.settings.Current.ID, s.settings.Session.ID, s.changeRoleSettings
	definitions.Overrun, definitions.Interrupted = s.engine.Overrun, ctx.Err
	definitions.JobName, _ = s.settings.Get(settings.JobName)
	if ttl, _ := s.settings.Get(settings.StateTTL); ttl != "0" {
		definitions.JobOptions = map[string]string{"state_ttl": ttl}
	}
	return definitions, err
}

func (s *session) define(ctx context.Context, tree ast.Statement, params []changelog.Type, c call) (string, error) {
	if table, ok := tree.(*ast.CreateTable); ok && table.OnCommit != "" {
		s.actsOnCommit = true
	}
	var result *ddl.Result
	rewrites := false
	change := func(draft *catalog.Catalog) (dyntable.Plans, bool, error) {
		definitions, err := s.ddlContext(ctx, draft, params, c.params)
		if err == nil {
			definitions.Check = func(r *catalog.Relation) error { return s.engine.Outside().Check(ctx, r) }
			definitions.Replicates, definitions.Sequence = s.engine.Outside().Replicates, s.engine.Counters().State
			definitions.Infer = func(r *catalog.Relation) ([]changelog.Column, []int, error) { return s.engine.Outside().Infer(ctx, r) }
			if c.last && !s.tx.explicit {
				definitions.Finished = s.engine.Finished // An open transaction would hold up others that forget the same jobs.
			}
			definitions.Rewrites = rewrites
			result, err = ddl.Apply(definitions, tree)
		}
		if err == nil {
			err = s.tx.checkWritable(strings.TrimSuffix(result.Tag, " 0"), false)
		}
		if err != nil {
			return nil, false, err
		}
		return result.Plans, c.last && result.Fill == nil && len(result.Updates)+len(result.Verify) == 0, nil
	}
	created, err := s.redefine(ctx, change)
	// The engine builds a unique index from the committed rows. If this transaction has removed the duplicates, only a new table lacks them.
	if rewrites = sqlerr.Is(err, sqlerr.UniqueViolation) && len(s.tx.written) > 0; rewrites {
		if _, again := s.redefine(ctx, change); again == nil {
			err = nil
		}
	}
	if err != nil {
		return "", err
	}
	for _, notice := range result.Notices {
		s.send(severityNotice, notice)
	}
	rows, err := s.complete(ctx, result)
	// A job outlives its client and the server, and its own failure. Only a cancellation takes it back.
	if cause := context.Cause(ctx); err != nil && (errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded)) {
		err = errors.Join(err, s.dropObjects(context.WithoutCancel(ctx), created))
	}
	if result.Counted {
		return counted(result.Tag, rows), err
	}
	return result.Tag, err
}

// complete does what a definition needs once the engine has it, and returns the rows that it wrote.
func (s *session) complete(ctx context.Context, result *ddl.Result) (rows int64, err error) {
	c := s.newCompiler(s.catalog(), nil)
	if old := result.Rewritten; old != nil {
		c.binder.Catalog = c.binder.Catalog.Clone()
		c.binder.Catalog.Relations[old.ID] = old // The engine has it until COMMIT.
	}
	if result.Fill != nil {
		filled, err := c.runStep(ctx, bind.Step{Insert: result.Fill})
		if err != nil {
			return 0, err
		}
		rows = filled.Rows
	}
	for _, update := range result.Updates {
		if _, err := c.runStep(ctx, bind.Step{Change: update}); err != nil {
			return 0, err
		}
	}
	for _, check := range result.Verify {
		query := oneOff{compiler: c, tree: check.Query}
		err := query.read(ctx, nil, func(b *changelog.Batch) error {
			switch {
			case b.Len() == 0:
				return nil
			case check.Detail != nil:
				return check.Err.WithDetail("%s", check.Detail(pgtext.Listed(b.Cols, 0, s.settings.Zone)))
			}
			return check.Err
		})
		if err != nil {
			return 0, err
		}
	}
	if result.Resume != 0 {
		if err := s.engine.Resume(ctx, result.Resume); err != nil {
			return 0, err
		}
	}
	if result.Await == 0 {
		return rows, nil
	}
	status, err := s.engine.Await(ctx, result.Await, func(status dyntable.JobStatus) {
		s.notice("%s: %d rows read and %d written so far", status.State, status.RowsIn, status.RowsOut)
	})
	if s.profile != nil {
		*s.profile = query.Profile{Plan: s.engine.Plan(result.Await), Operators: status.Operators}
	}
	return rows + status.RowsOut, err
}
