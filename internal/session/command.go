package session

import (
	"context"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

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
