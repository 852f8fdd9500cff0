// Package pgcatalog describes the server to its clients: the schemas streamsql,
// pg_catalog and information_schema, the functions that read them, and SHOW.
//
// Each system relation is a [catalog.SystemView] whose rows are made when it is
// read, so the ordinary engine answers any query over them. A session wires in:
//
//	bind.Context.System       [Relation]
//	planner.Context.Relation  [RelationByID], for IDs below catalog.FirstUserID
//	expr.Env.Session          a [*Session], made for each statement
//	query.Query.System        [Session.Rows]
//
// Importing the package registers the catalog functions with package expr. They read
// the Session only when a query runs, so a plan that calls them can be kept and shared.
package pgcatalog

import (
	"context"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/counter"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/bind"
)

// The system schemas besides [catalog.SystemSchema].
const (
	catalogSchema     = "pg_catalog"
	informationSchema = "information_schema"
)

// Engine is what the schema streamsql reads. A *dyntable.Engine is one.
type Engine interface {
	Jobs(ctx context.Context) ([]dyntable.JobStatus, error)
	Plan(job catalog.ID) *plan.Plan
	BadRows() ([]dyntable.BadRow, error)
	DeleteBadRows(rows []dyntable.BadRow) error
	Savepoints() ([]dyntable.SavepointStatus, error)
}

// Server is what all sessions share. Its functions are called from any goroutine.
type Server struct {
	Engine Engine
	// Sequence returns where a sequence stands.
	Sequence func(*catalog.Relation) (counter.State, error)
	Started  time.Time
	// Activity lists the connections, for pg_stat_activity.
	Activity func() []Activity
	// Signal cancels the statement of a connection or, with terminate, ends the
	// connection. It does not wait, and reports whether there is such a connection.
	Signal func(pid int32, terminate bool) bool

	recent recentReads
}

// Activity is one connection. A zero time is shown as NULL.
type Activity struct {
	PID int32
	// Role is the one that logged in.
	Role                                        catalog.ID
	Application                                 string
	ClientHost                                  string
	ClientPort                                  int
	Connected, TransactionStarted, QueryStarted time.Time
	// State is "active", "idle", "idle in transaction" or "idle in transaction (aborted)".
	State string
	// Query is the running or the last statement. It is redacted before it is shown.
	Query string
}

// Settings are a session's settings. A *settings.Values is one.
type Settings interface {
	Names() []string
	Get(name string) (value string, ok bool)
}

// Session is the server as one statement of one session sees it. Making one costs
// nothing but its allocation. It must not be copied, nor changed once in use.
type Session struct {
	Server *Server
	// Context ends when the statement is cancelled. pg_sleep waits on it.
	Context context.Context
	// Names gives the Catalog, Database, TempSchema and SearchPath, and has [Relation] as its System.
	Names *bind.Context
	// Role is the current user.
	Role     catalog.ID
	PID      int32
	Settings Settings
	// Set is set_config: it changes a setting, and returns the value as SHOW prints it.
	// It is called from a goroutine of the query, one call at a time.
	Set        func(name, value string, local bool) (string, error)
	Connection Connection

	cache
}

// IsSystemSchema reports whether a schema is one of those that this package fills. Nothing can be created in such a schema.
func IsSystemSchema(name string) bool {
	return name == catalogSchema || name == informationSchema || name == catalog.SystemSchema
}

// Relation returns the system relation of that name, or nil.
func Relation(schema, name string) *catalog.Relation {
	if !IsSystemSchema(schema) {
		return nil
	}
	return tables().byName[qualified{schema, name}].relation()
}

// RelationByID returns the system relation with that ID, or nil.
func RelationByID(id catalog.ID) *catalog.Relation { return tables().byID[id].relation() }

// Rows returns all columns of the present rows of a system relation. The batch must not be changed.
func (s *Session) Rows(ctx context.Context, relation catalog.ID) (*changelog.Batch, error) {
	t := tables().byID[relation]
	if t == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation with OID %d does not exist", relation)
	}
	if t.large {
		return s.Server.recent.read(ctx, s, t)
	}
	return t.read(ctx, s)
}

// BadRows is the ID of streamsql.bad_rows, the one system relation that takes DELETE.
const BadRows catalog.ID = 15006

// DeleteBadRows forgets rows of streamsql.bad_rows, which b holds with all their columns.
func (s *Session) DeleteBadRows(b *changelog.Batch) error {
	columns := tables().byID[BadRows].layout().positions
	jobs, sequences := b.Cols[columns["job_id"]], b.Cols[columns["sequence"]]
	rows, rights := make([]dyntable.BadRow, b.Len()), s.rights()
	for i := range rows {
		rows[i] = dyntable.BadRow{Job: catalog.ID(jobs.Words[i]), Sequence: uint64(sequences.Words[i])}
		if !rights.Owns(rows[i].Job) {
			return catalog.Denied("table", "bad_rows").WithDetail("Only the owner of a job may delete its rows.")
		}
	}
	return s.Server.Engine.DeleteBadRows(rows)
}
