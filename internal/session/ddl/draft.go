package ddl

import (
	"slices"

	"streamsql/dyntable"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
)

// draft is one statement at work.
type draft struct {
	Context
	Result
	catalog *catalog.Catalog
	rights  catalog.Rights
	// lastOldID is the highest ID from before the statement.
	lastOldID catalog.ID
	// rightsChanged says that some role may have lost a privilege.
	rightsChanged bool
	// text is the statement's.
	text string
	// planned is the plan of the statement's own job, even if the job has that plan already.
	planned *plan.Plan
	// script is what a Flink cluster would run in its place.
	script []string
	// withinOld has what the old body of a replaced function used.
	withinOld map[catalog.ID]bool
	// volatile has the new columns whose defaults differ from row to row.
	volatile []int
	// rewriting is set once an ALTER TABLE needs a new table.
	rewriting *rewriting
	// moved are the relations that have a new name or schema.
	moved []catalog.ID
}

func newDraft(c Context) *draft {
	d := &draft{Context: c, Result: Result{Plans: dyntable.Plans{}}, catalog: c.Bind.Catalog}
	d.rights, d.lastOldID, d.Bind.Permit = d.catalog.RightsOf(c.Role), d.catalog.LastID, d.permit
	return d
}

func (d *draft) apply(statement ast.Statement) error {
	d.text = statement.Origin().Text
	if err := d.authorize(statement); err != nil {
		return err
	}
	switch s := statement.(type) {
	case *ast.CreateRole:
		return d.createRole(s)
	case *ast.AlterRole:
		return d.alterRole(s)
	case *ast.DropRole:
		return d.dropRoles(s)
	case *ast.Grant:
		return d.grant(s)
	case *ast.GrantRole:
		return d.grantRole(s)
	case *ast.DefaultPrivileges:
		return d.alterDefaultPrivileges(s)
	case *ast.Owned:
		return d.changeOwned(s)
	case *ast.CreateTable:
		return d.createTable(s)
	case *ast.CreateSequence:
		return d.createSequence(s)
	case *ast.Truncate:
		return d.truncate(s)
	case *ast.CreateJob:
		return d.createJob(s)
	case *ast.StatementSet:
		return d.createUnnamedJob(s.Inserts)
	case *ast.Insert:
		return d.createUnnamedJob([]*ast.Insert{s})
	case *ast.CreateSchema:
		return d.createSchema(s)
	case *ast.CreateView:
		return d.createView(s)
	case *ast.CreateIndex:
		return d.createIndex(s)
	case *ast.CreateFunction:
		return d.createFunction(s)
	case *ast.Alter:
		return d.alter(s)
	case *ast.Drop:
		return d.drop(s)
	case *ast.Comment:
		return d.comment(s)
	case *ast.Refresh:
		return d.refresh(s)
	case *ast.CreateSecret:
		return d.createSecret(s)
	}
	return sqlerr.New(sqlerr.InternalError, "%T is not a defining statement", statement)
}

// unsupportedKind refuses a statement on a savepoint.
func unsupportedKind(verb string, kind ast.ObjectKind) error {
	return sqlerr.Unsupported("%s %s", verb, kind).WithHint("A savepoint can be created, shown and dropped.")
}

func (d *draft) explain(statement ast.Statement) (*Explanation, error) {
	if err := d.apply(statement); err != nil {
		return nil, err
	}
	if d.Fill != nil && d.Rewritten == nil {
		result, err := planner.OneOff(d.planning(), d.Fill.Rows)
		if err != nil {
			return nil, err
		}
		d.planned = result.Plan
	}
	if d.planned == nil {
		return nil, sqlerr.Unsupported("EXPLAIN of a statement that runs no query").
			WithHint("Explain a query, a write, or a statement that makes a job or a materialized view.")
	}
	return &Explanation{Plan: d.planned, Script: d.script, Relation: d.relation, Notices: d.Notices}, nil
}

func (d *draft) planning() *planner.Context {
	return &planner.Context{Relation: d.relation, Describe: d.Describe, Env: d.Bind.Env, Interrupted: d.Interrupted}
}

func (d *draft) relation(id catalog.ID) *catalog.Relation {
	if r := d.catalog.Relations[id]; r != nil || d.System == nil {
		return r
	}
	return d.System(id)
}

func (d *draft) notice(format string, args ...any) {
	d.Notices = append(d.Notices, sqlerr.Notice(format, args...))
}

func (d *draft) noticeAll(messages []string) {
	for _, message := range messages {
		d.notice("%s", message)
	}
}

// skip returns err, unless the statement says IF [NOT] EXISTS and err is about
// an object that exists or does not. That becomes a notice.
func (d *draft) skip(tolerant bool, err error) error {
	if err == nil || !tolerant {
		return err
	}
	e := sqlerr.From(err)
	switch e.Code {
	case sqlerr.DuplicateTable, sqlerr.DuplicateSchema, sqlerr.DuplicateObject, sqlerr.DuplicateColumn, sqlerr.DuplicateFunction:
		d.Notices = append(d.Notices, sqlerr.New(e.Code, "%s, skipping", e.Message))
	case sqlerr.UndefinedTable, sqlerr.InvalidSchemaName, sqlerr.UndefinedObject, sqlerr.UndefinedColumn, sqlerr.UndefinedFunction:
		d.notice("%s, skipping", e.Message)
	default:
		return err
	}
	return nil
}

// edit puts a copy of a relation into the draft, and returns it. Its lists are its own.
func (d *draft) edit(id catalog.ID) *catalog.Relation {
	r := *d.catalog.Relations[id]
	r.Columns, r.Indexes, r.Checks = slices.Clone(r.Columns), slices.Clone(r.Indexes), slices.Clone(r.Checks)
	if r.ForeignKeys = slices.Clone(r.ForeignKeys); r.Sequence != nil {
		r.Sequence = new(*r.Sequence)
	}
	d.catalog.Relations[id] = &r
	return &r
}

func (d *draft) editJob(id catalog.ID) *catalog.Job {
	job := *d.catalog.Jobs[id]
	d.catalog.Jobs[id] = &job
	return &job
}

func (d *draft) editFunction(id catalog.ID) *catalog.Function {
	f := *d.catalog.Functions[id]
	d.catalog.Functions[id] = &f
	return &f
}
