package session

import (
	"context"
	"sync/atomic"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

// The severities of notices.
const (
	severityNotice  = "NOTICE"
	severityWarning = "WARNING"
)

// session is one connection's state.
type session struct {
	*Backend
	client pgwire.Client
	id     uint64
	// login is the role that logged in.
	login      catalog.ID
	tempSchema string
	// defined says that the session has changed the catalog, and so may own temporary objects.
	defined  bool
	activity activity
	// actsOnCommit says that it may have a table with ON COMMIT.
	actsOnCommit bool
	// advised says that it may hold an advisory lock.
	advised atomic.Bool
	// idle and overdue end the session if its client or its transaction takes too long.
	idle, overdue *time.Timer

	settings settings.State
	// reported are the settings as the client knows them.
	reported *settings.Values
	// readSetting and writeSetting are the methods setting and setConfig, bound once.
	readSetting  func(name string) (string, bool)
	writeSetting func(name, value string, local bool) (string, error)

	// tx is nil between transactions.
	tx    *transaction
	texts textCache
	// openSet is the text of a statement set whose END has not come.
	openSet  string
	prepared map[string]*namedStatement
	cursors  map[string]*cursor
	drawn    drawn
	// profile is set while EXPLAIN ANALYZE runs its statement.
	profile *query.Profile
}

func (s *session) Parse(text string) ([]pgwire.Statement, error) {
	stop(&s.idle)
	list, err := s.parsePiece(text)
	statements := make([]pgwire.Statement, len(list))
	for i, p := range list {
		statements[i] = &statement{session: s, parsed: p}
	}
	return statements, err
}

func (s *session) Sync(ctx context.Context, failed bool) (pgwire.TxStatus, error) {
	stop(&s.idle)
	defer func() {
		s.reportSettings()
		s.activity.waiting(s.tx)
		s.awaitClient()
	}()
	switch tx := s.tx; {
	case tx == nil:
		return pgwire.TxIdle, nil
	case !tx.explicit && failed:
		return pgwire.TxIdle, s.rollback(ctx)
	case !tx.explicit:
		return pgwire.TxIdle, s.commit(ctx)
	case failed || tx.failed:
		if tx.failed = true; len(tx.savepoints) == 0 {
			return pgwire.TxFailed, s.abandon(ctx)
		}
		return pgwire.TxFailed, nil
	}
	return pgwire.TxOpen, nil
}

func (s *session) Close() {
	ctx := context.Background()
	defer s.roster.remove(s)
	defer s.ReleaseAllAdvisory(false)
	stop(&s.idle)
	s.closeCursors(everyCursor)
	if s.tx != nil {
		if err := s.rollback(ctx); err != nil {
			s.log.Error("cannot roll back the transaction of a closed session", "error", err)
		}
	}
	if s.defined {
		if err := s.dropContents(ctx, s.tempSchema); err != nil {
			s.log.Error("cannot drop the temporary objects of a closed session", "error", err)
		}
	}
}

// catalog returns the definitions as the session sees them. They are the same
// pointer for as long as none changes.
func (s *session) catalog() *catalog.Catalog {
	base, tx := s.engine.Catalog(), s.tx
	if tx == nil || tx.overlay.Empty() {
		return base
	}
	if tx.viewBase != base {
		tx.viewBase, tx.view = base, tx.overlay.View(base)
	}
	return tx.view
}

func (s *session) env(params []*changelog.Vector) expr.Env {
	env := expr.Env{Zone: s.settings.Zone, Params: params, Setting: s.readSetting}
	if s.tx != nil {
		env.Now = s.tx.now
	} else {
		env.Now = time.Now().UnixMicro()
	}
	return env
}

func (s *session) reportSettings() {
	if s.reported != s.settings.Values {
		s.settings.Report(s.reported, s.client.Parameter)
		s.reported = s.settings.Values
		name, _ := s.settings.Get("application_name")
		s.activity.setApplication(name)
	}
}

func (s *session) send(severity string, message *sqlerr.Error) {
	if s.settings.Shows(severity) {
		s.client.Notice(severity, message)
	}
}

func (s *session) notice(format string, args ...any) {
	s.send(severityNotice, sqlerr.Notice(format, args...))
}

func (s *session) notices(messages []string) {
	for _, message := range messages {
		s.notice("%s", message)
	}
}
