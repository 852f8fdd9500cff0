package session

import (
	"context"

	"streamsql/dyntable"
	"streamsql/internal/session/ddl"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// isBackup reports whether a statement makes or drops a copy of the database, which SQL also calls a savepoint.
func isBackup(tree ast.Statement) bool {
	drop, drops := tree.(*ast.Drop)
	_, creates := tree.(*ast.CreateSavepoint)
	return creates || drops && drop.Kind == ast.ObjectSavepoint
}

// checkBackup keeps such a command to superusers, and out of a transaction, which could not undo it, and whose writes it would lack.
func (s *session) checkBackup(command string) error {
	if s.tx.explicit || len(s.tx.written) > 0 || !s.tx.overlay.Empty() {
		return sqlerr.New(sqlerr.ActiveTransaction, "%s cannot run inside a transaction block", command)
	}
	if err := s.rights().OnlySuperuser(command); err != nil {
		return err
	}
	return s.tx.checkWritable(command, false)
}

func (s *session) createBackup(ctx context.Context, tree *ast.CreateSavepoint) (string, error) {
	const command = "CREATE SAVEPOINT"
	if err := s.checkBackup(command); err != nil {
		return "", err
	}
	options, err := ddl.OptionValues(tree.Options)
	if err != nil {
		return "", err
	}
	warnings, err := s.engine.CreateSavepoint(ctx, tree.Name.Name, dyntable.Location{Path: tree.Location, Options: options})
	for _, warning := range warnings {
		s.send(severityWarning, warning)
	}
	return command, err
}

func (s *session) dropBackups(ctx context.Context, tree *ast.Drop) (string, error) {
	const command = "DROP SAVEPOINT"
	if err := s.checkBackup(command); err != nil {
		return "", err
	}
	for _, named := range tree.Objects {
		warning, err := s.engine.DropSavepoint(ctx, named.Name.Name)
		if warning != nil {
			s.send(severityWarning, warning)
		}
		if tree.IfExists && sqlerr.Is(err, sqlerr.UndefinedObject) {
			s.notice("%s, skipping", err)
		} else if err != nil {
			return "", err
		}
	}
	return command, nil
}
