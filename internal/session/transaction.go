package session

import (
	"context"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/session/dml"
	"streamsql/internal/session/pending"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// transaction is a session's open transaction.
type transaction struct {
	data *dyntable.Tx
	// now is when it began, in microseconds.
	now              int64
	explicit, failed bool
	isolation        ast.Isolation
	readOnly         bool
	// statements counts those that have completed.
	statements int
	// queried says that a statement has read or written.
	queried bool
	// written are the tables that it has changed. warned says that the client was told that views do not show that.
	written     []writtenTable
	warned      bool
	constraints dml.Constraints
	rules       *ruleCache
	// created has the IDs that it has given out, each span from above its first up to its second.
	created [][2]catalog.ID

	// overlay has the definitions that it has changed. view is viewBase with them.
	overlay        pending.Overlay
	viewBase, view *catalog.Catalog
	// replaced has the old plan of each job that it has replaced, in order.
	replaced []replacedPlan
	claimed  bool
	locks    []*tableHold

	// settings are the session's as it began.
	settings   settings.State
	savepoints []savepoint
}

func (s *session) begin() {
	s.tx = &transaction{
		data: s.engine.Begin(), now: time.Now().UnixMicro(), settings: s.settings,
		isolation: ast.Isolation(s.settings.DefaultIsolation), readOnly: s.settings.DefaultReadOnly, rules: &s.rules,
	}
	s.tx.data.Rules = s.tx
}

// isSnapshot reports whether all reads are to see one instant.
func (tx *transaction) isSnapshot() bool {
	return tx.isolation == ast.RepeatableRead || tx.isolation == ast.Serializable
}

// reading returns the engine's transaction, to a statement that is about to read.
func (tx *transaction) reading() *dyntable.Tx {
	if !tx.queried && tx.isSnapshot() {
		tx.data.Freeze()
	}
	tx.queried = true
	return tx.data
}

// writing returns the engine's transaction, to a command that is about to change a table.
func (tx *transaction) writing(command string, bound *bind.Write, definitions *catalog.Catalog) (*dyntable.Tx, error) {
	if err := tx.checkWritable(command, bound.Table.Temporary); err != nil {
		return nil, err
	}
	tx.noteWritten(bound, definitions)
	return tx.reading(), nil
}

func (tx *transaction) checkWritable(command string, temporary bool) error {
	switch {
	case tx.readOnly && !temporary:
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	case tx.isSnapshot():
		return sqlerr.Unsupported("%s at the isolation level %s", command, tx.isolation).
			WithHint("Write at READ COMMITTED. The stronger levels are for transactions that only read.")
	}
	return nil
}

// commit ends the transaction, which is rolled back if it cannot be committed.
func (s *session) commit(ctx context.Context) error {
	tx := s.tx
	err := s.checkDeferred(ctx)
	if err == nil {
		err = s.holdCursors(ctx)
	}
	if err == nil && s.actsOnCommit {
		err = s.onCommit(ctx)
	}
	switch {
	case err != nil:
	case tx.overlay.Empty():
		err = tx.data.Commit(ctx)
	default:
		err = s.commitDefinitions(ctx)
	}
	if err != nil {
		if undoErr := s.rollback(ctx); undoErr != nil {
			s.log.Error("cannot roll back a transaction", "error", undoErr)
		}
		return err
	}
	for _, c := range s.cursors {
		c.tx = nil
	}
	s.settings.Commit()
	s.end()
	return nil
}

func (s *session) rollback(ctx context.Context) error {
	defer s.end()
	s.settings = s.tx.settings
	return s.abandon(ctx)
}

// abandon undoes all that the transaction has done, so that nobody waits for it.
func (s *session) abandon(ctx context.Context) error {
	tx := s.tx
	defer s.unlockTables()
	s.closeCursors(func(c *cursor) bool { return c.tx == tx })
	tx.data.Rollback()
	return s.undoDefinitions(ctx, savepoint{})
}

func (s *session) end() {
	if s.tx.claimed {
		s.claims.Release(s.id)
	}
	s.unlockTables()
	s.ReleaseAllAdvisory(true)
	stop(&s.overdue)
	s.tx = nil
}

func (s *session) beginBlock(tree *ast.Begin) (string, error) {
	if s.tx.explicit {
		s.send(severityWarning, sqlerr.New(sqlerr.ActiveTransaction, "there is already a transaction in progress"))
	}
	s.tx.explicit = true
	if tree.Start {
		return "START TRANSACTION", s.tx.setModes(tree.Modes)
	}
	return "BEGIN", s.tx.setModes(tree.Modes)
}

// endBlock is COMMIT or ROLLBACK.
func (s *session) endBlock(ctx context.Context, commit, chain bool) (string, error) {
	tx, tag, end := s.tx, "ROLLBACK", s.rollback
	if commit {
		tag, end = "COMMIT", s.commit
	}
	if !tx.explicit {
		if chain {
			return "", errNoBlock(tag + " AND CHAIN")
		}
		s.send(severityWarning, sqlerr.New(sqlerr.NoActiveTransaction, "there is no transaction in progress"))
	}
	if err := end(ctx); err != nil {
		return "", err
	}
	if chain {
		s.begin()
		s.tx.explicit, s.tx.isolation, s.tx.readOnly = true, tx.isolation, tx.readOnly
	}
	return tag, nil
}

func errNoBlock(command string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoActiveTransaction, "%s can only be used in transaction blocks", command)
}

func (tx *transaction) setModes(modes ast.TransactionModes) error {
	if modes.Isolation != "" && modes.Isolation != tx.isolation {
		switch {
		case tx.queried:
			return sqlerr.New(sqlerr.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
		case len(tx.savepoints) > 0:
			return sqlerr.New(sqlerr.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction")
		}
		tx.isolation = modes.Isolation
	}
	if modes.ReadWrite && tx.readOnly && (tx.queried || len(tx.savepoints) > 0) {
		return sqlerr.New(sqlerr.ActiveTransaction, "transaction read-write mode must be set before any query")
	}
	tx.readOnly = modes.ReadOnly || tx.readOnly && !modes.ReadWrite
	return nil
}
