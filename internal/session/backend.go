// Package session runs the statements of a connection. It joins the parser, the
// binder, the planner and the engine, and keeps what lasts between statements: the
// transaction, settings, prepared statements, cursors and temporary objects.
//
// Every statement runs in a transaction. One that BEGIN did not start is implicit,
// and ends with the query string or at Sync. A statement is bound and planned once,
// and again only when a definition, the zone or the search path has changed.
package session

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/session/pending"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

// databaseName is that of the only database.
const databaseName = "streamsql"

// Backend opens sessions on an engine. Nothing else may change that engine's catalog.
type Backend struct {
	engine      *dyntable.Engine
	log         *slog.Logger
	queryMemory int64
	lastID      atomic.Uint64
	claims      pending.Claims
	advisory    advisoryLocks
	tableLocks  tableLocks
	roster      roster
	rules       ruleCache
	server      pgcatalog.Server
	// defining is held, by sending to it, while the catalog changes.
	defining chan struct{}
}

// NewBackend returns a backend, having undone the definitions that were
// not committed when the server last stopped. QueryMemory is the default of max_query_memory.
func NewBackend(engine *dyntable.Engine, queryMemory int64, log *slog.Logger) *Backend {
	b := &Backend{engine: engine, queryMemory: queryMemory, log: log, defining: make(chan struct{}, 1)}
	b.advisory.held, b.advisory.wanted = map[pgcatalog.AdvisoryKey]map[advisoryHold]int{}, map[*session]pgcatalog.AdvisoryLock{}
	b.tableLocks.holds = map[catalog.ID][]*tableHold{}
	b.roster.sessions = map[int32]*session{}
	b.server = pgcatalog.Server{Engine: engine, Sequence: engine.Counters().State, Started: time.Now(), Activity: b.roster.list, Signal: b.roster.signal}
	b.recover(context.Background())
	return b
}

// Open implements [pgwire.Backend].
func (b *Backend) Open(_ context.Context, parameters map[string]string, client pgwire.Client) (pgwire.Session, error) {
	role, err := b.admit(parameters["user"], parameters["database"])
	if err != nil {
		return nil, err
	}
	values, err := startupSettings(parameters)
	if err != nil {
		return nil, err
	}
	s, err := b.open(role, values, client)
	if err == nil {
		err = b.roster.add(s, role)
	}
	if err != nil {
		return nil, err
	}
	s.awaitClient()
	return s, nil
}

func (b *Backend) open(role *catalog.Role, values map[string]string, client pgwire.Client) (*session, error) {
	s := &session{
		Backend: b, client: client, id: b.lastID.Add(1), login: role.ID, settings: settings.New(userOf(role)),
		prepared: map[string]*namedStatement{}, cursors: map[string]*cursor{},
	}
	s.tempSchema = "pg_temp_" + strconv.FormatUint(s.id, 10)
	s.readSetting, s.writeSetting = s.setting, s.setConfig
	if _, err := s.settings.Set(settings.MaxQueryMemory, strconv.FormatInt(b.queryMemory, 10), false); err != nil {
		return nil, err
	}
	if err := s.startWith(role, values); err != nil {
		return nil, err
	}
	s.reportSettings()
	return s, nil
}

// startupSettings returns the settings in a startup message.
func startupSettings(parameters map[string]string) (map[string]string, error) {
	values := map[string]string{}
	for name, value := range parameters {
		switch name {
		case "user", "database":
		case "replication":
			if value != "false" && value != "off" && value != "0" {
				return nil, sqlerr.Unsupported("a replication connection").WithHint("Follow changes with SUBSCRIBE.")
			}
		default:
			values[strings.ToLower(name)] = value
		}
	}
	return values, nil
}

// errUnchanged ends a change of the catalog that has nothing to store.
var errUnchanged = errors.New("the catalog is unchanged")

// exclusively runs f while no other session can change the catalog.
func (b *Backend) exclusively(ctx context.Context, f func() error) error {
	select {
	case b.defining <- struct{}{}:
		defer func() { <-b.defining }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// changeCatalog is [dyntable.Engine.Apply] for a change that has no rows. The change may return errUnchanged.
func (b *Backend) changeCatalog(ctx context.Context, change func(draft *catalog.Catalog) (dyntable.Plans, error)) error {
	_, err := b.changeAndTell(ctx, dyntable.Change{Edit: change})
	return err
}

// changeAndTell also returns the engine's notices.
func (b *Backend) changeAndTell(ctx context.Context, change dyntable.Change) (notices []*sqlerr.Error, err error) {
	err = b.exclusively(ctx, func() (err error) {
		notices, err = b.engine.Apply(ctx, change)
		return err
	})
	if errors.Is(err, errUnchanged) {
		return nil, nil
	}
	return notices, err
}
