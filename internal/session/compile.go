package session

import (
	"context"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// compiler makes statements ready to run, against one version of the definitions.
type compiler struct {
	*session
	binder *bind.Context
	// supplied are the relations that only the statement at hand knows.
	supplied []*catalog.Relation
}

func (s *session) newCompiler(definitions *catalog.Catalog, params []changelog.Type) *compiler {
	return &compiler{session: s, binder: &bind.Context{
		Catalog: definitions, Database: databaseName, TempSchema: s.tempSchema, SearchPath: s.settings.SearchPath,
		System: pgcatalog.Relation, Env: s.env(nil), Params: params,
		Permit: definitions.RightsOf(s.settings.Current.ID).Check,
	}}
}

func (c *compiler) compile(tree ast.Statement) (*compiled, error) {
	switch tree := tree.(type) {
	case *ast.QueryStatement:
		if len(tree.Query.Locking) > 0 {
			return c.lockingQuery(tree.Query)
		}
		if bind.Writes(tree.Query.With) {
			return c.write(tree)
		}
		return c.query(tree.Query)
	case *ast.Insert, *ast.Update, *ast.Merge:
		return c.write(tree)
	case *ast.Delete:
		if c.namesBadRows(tree.Table) {
			return c.deleteBadRows(tree)
		}
		return c.write(tree)
	case *ast.Copy:
		return c.copy(tree)
	case *ast.Subscribe:
		return c.subscribe(tree)
	case *ast.Explain:
		return c.explain(tree)
	case *ast.Declare:
		return c.declare(tree)
	case *ast.Fetch:
		return c.fetch(tree)
	case *ast.Execute:
		return c.execute(tree)
	case *ast.Show:
		return c.show(tree)
	case *ast.ShowObjects, *ast.ShowCreate, *ast.Describe:
		return c.showObjects(tree)
	}
	if ddl.Defines(tree) && !isBackup(tree) {
		return c.definition(tree, nil)
	}
	s := c.session
	return &compiled{reusable: true, run: func(ctx context.Context, c call) (string, error) {
		return s.command(ctx, tree, c.last && !s.tx.explicit)
	}}, nil
}

// command runs a statement that has no parameters, plan or rows. Closing says
// that its transaction ends with it.
func (s *session) command(ctx context.Context, tree ast.Statement, closing bool) (string, error) {
	switch tree := tree.(type) {
	case *ast.Begin:
		return s.beginBlock(tree)
	case *ast.Commit:
		return s.endBlock(ctx, !s.tx.failed, tree.Chain)
	case *ast.Rollback:
		return s.endBlock(ctx, false, tree.Chain)
	case *ast.Savepoint:
		return "SAVEPOINT", s.savepoint(tree.Name.Name)
	case *ast.Release:
		return "RELEASE", s.release(tree.Name.Name)
	case *ast.RollbackTo:
		return "ROLLBACK", s.rollbackTo(ctx, tree.Name.Name)
	case *ast.SetTransaction:
		if closing && !tree.Session {
			s.send(severityWarning, errNoBlock("SET TRANSACTION"))
		}
		return "SET", s.setTransaction(tree)
	case *ast.Set:
		if closing && tree.Local {
			s.send(severityWarning, errNoBlock("SET LOCAL"))
		}
		return "SET", s.set(tree)
	case *ast.SetConstraints:
		if closing {
			s.send(severityWarning, errNoBlock("SET CONSTRAINTS"))
		}
		return "SET CONSTRAINTS", s.setConstraints(ctx, tree)
	case *ast.Truncate:
		return s.truncate(ctx, tree)
	case *ast.Reset:
		return "RESET", s.reset(tree.Name)
	case *ast.Prepare:
		return "PREPARE", s.prepare(tree)
	case *ast.Deallocate:
		return s.deallocate(tree.Name.Name)
	case *ast.Close:
		return s.closeCursor(tree.Cursor.Name)
	case *ast.Discard:
		return "DISCARD " + tree.What, s.discard(ctx, tree.What)
	case *ast.Unlisten: // Nothing can be listened to.
		return "UNLISTEN", nil
	case *ast.Maintain:
		return s.maintain(tree)
	case *ast.CreateSavepoint:
		return s.createBackup(ctx, tree)
	case *ast.Drop:
		return s.dropBackups(ctx, tree)
	case *ast.Checkpoint:
		if !s.rights().Has(catalog.Checkpointer) {
			return "", sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to execute CHECKPOINT command").
				WithDetail("It takes the privileges of the role pg_checkpoint.")
		}
		return "CHECKPOINT", s.engine.Checkpoint(ctx)
	}
	return "", sqlerr.Unsupported("this statement").At(tree.Position())
}

func (s *session) discard(ctx context.Context, what string) error {
	switch what {
	case "ALL":
		if s.tx.explicit || s.tx.statements > 0 {
			return sqlerr.New(sqlerr.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.closeCursors(everyCursor)
		s.deallocateAll()
		s.settings.Discard()
		s.ReleaseAllAdvisory(false)
		s.drawn.forget()
		return s.dropTemporary(ctx)
	case "TEMP":
		return s.dropTemporary(ctx)
	case "SEQUENCES":
		s.drawn.forget()
	case "PLANS":
		s.texts = textCache{}
		for _, st := range s.prepared {
			st.compiled = nil
		}
	}
	return nil
}

// maintain answers VACUUM and ANALYZE.
func (s *session) maintain(tree *ast.Maintain) (string, error) {
	binder := s.newCompiler(s.catalog(), nil).binder
	for _, name := range tree.Tables {
		if _, err := binder.Relation(name); err != nil {
			return "", err
		}
	}
	if tree.Vacuum {
		s.notice("VACUUM has no effect here: storage is reclaimed in the background")
		return "VACUUM", nil
	}
	s.notice("ANALYZE has no effect here: plans use no statistics")
	return "ANALYZE", nil
}
