// Package ddl turns a defining statement into changes of a catalog, and the plans
// of the jobs that it makes. It knows nothing of connections or transactions, and
// does no I/O: what must happen once the engine has the changes is in the [Result].
//
// SQLSTATEs, messages and notices are PostgreSQL's wherever it has the statement.
package ddl

import (
	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable"
	"streamsql/dyntable/counter"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

// Context is what a defining statement depends on.
type Context struct {
	// Bind resolves names. Its Catalog is the draft that [Apply] changes. Its TempSchema
	// must be set for a statement to make a temporary object; that schema need not be
	// among the catalog's. Only the inserts of a job may have parameters.
	Bind bind.Context
	// Role is the current user, whose rights apply in place of Bind.Permit, and SessionRole the session's.
	Role, SessionRole catalog.ID
	// ChangeSettings applies the SET or RESET of an ALTER ROLE to the role's settings, which it may change in place.
	ChangeSettings func(settings map[string]string, change ast.Statement) (map[string]string, error)
	// System returns a relation that Bind.System has supplied, or nil. It may be nil.
	System func(catalog.ID) *catalog.Relation
	// Describe and Plan are those of [dyntable.Engine].
	Describe func(*catalog.Relation) (connectors.Traits, error)
	Plan     func(job catalog.ID) *plan.Plan
	// Overrun is the engine's. It may be nil.
	Overrun func(job catalog.ID) error
	// Interrupted is as in [planner.Context].
	Interrupted func() error
	// Check reaches the system of an outside table. It may be nil.
	Check func(*catalog.Relation) error
	// Replicates and Infer are the engine's. They may be nil.
	Replicates func(*catalog.Relation) bool
	Infer      func(*catalog.Relation) ([]changelog.Column, []int, error)
	// Finished is the engine's too. If it is not nil, a new unnamed job displaces old finished ones.
	Finished func(job catalog.ID) bool
	// Sequence is the engine's. It may be nil.
	Sequence func(*catalog.Relation) (counter.State, error)
	// Rewrites has ALTER TABLE and CREATE INDEX make a new table, whether or not the change needs one.
	Rewrites bool
	// Dir is the server's working directory.
	Dir string
	// JobOptions are the session's defaults for the options of a new job. JobName, if it
	// is not empty, is the name of a job that is not given one.
	JobOptions map[string]string
	JobName    string
}

// Result is what a statement has done to the draft, and what remains to do once the
// engine has the draft and Plans: the fields from Fill on, in their order. If one of
// those steps fails, the statement is to be undone, unless its field says otherwise.
type Result struct {
	// Tag is the command tag. If Counted is set, a space and a count are to follow: the
	// rows that Fill wrote, or else the RowsOut of Await, or else 0.
	Tag     string
	Counted bool
	// Notices have the code SuccessfulCompletion, unless PostgreSQL gives them another.
	Notices []*sqlerr.Error
	Plans   dyntable.Plans

	// Fill is the insert of CREATE TABLE AS or of a rewrite, or nil. Rewritten is
	// the table that a rewrite reads, which the draft no longer has.
	Fill      *bind.Insert
	Rewritten *catalog.Relation
	// Updates give existing rows the values of new columns whose defaults are volatile.
	Updates []*bind.Change
	// Verify checks existing rows against new constraints.
	Verify []Verification
	// Resume is a job for [dyntable.Engine.Resume], or 0.
	Resume catalog.ID
	// Await is a job for [dyntable.Engine.Await], or 0. If the wait ends with the job's own
	// error, the job stays, so that it can be resumed.
	Await catalog.ID
}

// Verification is a one-off query that must yield no row. If it does, the statement fails with Err.
type Verification struct {
	Query *logical.Query
	Err   *sqlerr.Error
	// Detail, unless it is nil, makes that of Err from the row, written as a list.
	Detail func(row string) string
}

// Defines reports whether a statement is one for [Apply]. An INSERT is not, unless [IsJob] says so.
func Defines(statement ast.Statement) bool {
	switch statement.(type) {
	case *ast.CreateSchema, *ast.CreateTable, *ast.CreateView, *ast.CreateJob, *ast.StatementSet, *ast.CreateIndex,
		*ast.CreateFunction, *ast.CreateSequence, *ast.CreateSecret, *ast.Alter, *ast.Drop, *ast.Comment, *ast.Refresh,
		*ast.CreateRole, *ast.AlterRole, *ast.DropRole, *ast.Grant, *ast.GrantRole, *ast.DefaultPrivileges, *ast.Owned:
		return true
	}
	return false
}

// IsJob reports whether a bound INSERT makes a job: whether it writes an outside table, or
// reads one that does not end. If so, its statement is to be given to [Apply].
func IsJob(c *planner.Context, insert *bind.Insert) (bool, error) {
	if insert.Table.Kind == catalog.OutsideTable {
		return true, nil
	}
	_, unbounded, err := planner.Inputs(c, insert.Rows)
	return unbounded, err
}

// Apply makes a statement's changes in c.Bind.Catalog, by putting changed copies of
// objects into it. After an error the draft is to be thrown away.
func Apply(c Context, statement ast.Statement) (*Result, error) {
	d := newDraft(c)
	if err := d.apply(statement); err != nil {
		return nil, err
	}
	d.indexForeignKeys()
	d.respellDefaults()
	if d.adopt(); d.rightsChanged {
		d.pauseUnentitled()
	}
	return &d.Result, nil
}

// Explanation is the plan that a statement would run, with the arguments of [planner.Explain].
type Explanation struct {
	Plan     *plan.Plan
	Relation func(catalog.ID) *catalog.Relation
	Notices  []*sqlerr.Error
	// Script is set in place of the plan for a job on a Flink cluster.
	Script []string
}

// Explain plans a statement that makes a job or a view, or fills a new table. It
// does not change c.Bind.Catalog.
func Explain(c Context, statement ast.Statement) (*Explanation, error) {
	c.Bind.Catalog = c.Bind.Catalog.Clone()
	return newDraft(c).explain(statement)
}

// DropAll removes every object in a schema from the draft, with all that depends on
// them. It is for the temporary schema of a session that ends.
func DropAll(draft *catalog.Catalog, schema string) {
	newDraft(Context{Bind: bind.Context{Catalog: draft}}).dropContents(schema)
	draft.PruneAccess()
}

// PauseUnentitled pauses the jobs in the draft whose owners lack a privilege that they need, and says which.
func PauseUnentitled(draft *catalog.Catalog) []*sqlerr.Error {
	d := newDraft(Context{Bind: bind.Context{Catalog: draft}})
	d.pauseUnentitled()
	return d.Notices
}
