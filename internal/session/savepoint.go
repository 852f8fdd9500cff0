package session

import (
	"context"
	"slices"

	"streamsql/dyntable"
	"streamsql/internal/session/dml"
	"streamsql/internal/session/pending"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
)

// savepoint is what ROLLBACK TO restores.
type savepoint struct {
	name        string
	data        dyntable.Savepoint
	constraints dml.Constraints
	overlay     pending.Overlay
	replaced    int
	settings    settings.State
	readOnly    bool
	statements  int
}

func (s *session) savepoint(name string) error {
	tx := s.tx
	if !tx.explicit {
		return errNoBlock("SAVEPOINT")
	}
	tx.savepoints = append(tx.savepoints, savepoint{
		name: name, data: tx.data.Savepoint(), constraints: tx.constraints, overlay: tx.overlay, replaced: len(tx.replaced),
		settings: s.settings, readOnly: tx.readOnly, statements: tx.statements,
	})
	return nil
}

// findSavepoint returns the position of the latest savepoint of a name.
func (tx *transaction) findSavepoint(command, name string) (int, error) {
	if !tx.explicit {
		return 0, errNoBlock(command)
	}
	for i, saved := range slices.Backward(tx.savepoints) {
		if saved.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepoint, "savepoint %q does not exist", name)
}

func (s *session) release(name string) error {
	i, err := s.tx.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		s.tx.savepoints = s.tx.savepoints[:i]
	}
	return err
}

func (s *session) rollbackTo(ctx context.Context, name string) error {
	tx := s.tx
	i, err := tx.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	saved := tx.savepoints[i]
	tx.savepoints = tx.savepoints[:i+1]
	s.closeCursors(func(c *cursor) bool { return c.tx == tx && c.statement > saved.statements })
	tx.data.RollbackTo(saved.data)
	s.settings, tx.readOnly, tx.failed, tx.constraints = saved.settings, saved.readOnly, false, saved.constraints
	return s.undoDefinitions(ctx, saved)
}
