package ddl

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
	"streamsql/planner/bind"
	"streamsql/planner/logical"
)

func (d *draft) createJob(s *ast.CreateJob) error {
	d.Tag = "CREATE JOB"
	inserts, uses, err := d.bindInserts(s.Inserts)
	if err != nil {
		return err
	}
	at, err := d.placeFor("job", s.Name, false, uses)
	if err != nil {
		return err
	}
	options, err := optionValues(nil, s.Options)
	if err != nil {
		return err
	}
	job := &catalog.Job{Declared: true}
	switch old := d.jobNamed(at.schema, at.name); {
	case old == nil:
	case !s.OrReplace || s.IfNotExists:
		return d.skip(s.IfNotExists, d.checkJobName(at.schema, at.name))
	case old.Replicates:
		return sqlerr.New(sqlerr.WrongObjectType, "job %q replicates a table, and cannot be replaced", old.Name)
	case d.catalog.Relations[old.ID] != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "%q is a materialized view", old.Name).WithHint("Use CREATE OR REPLACE MATERIALIZED VIEW.")
	case !d.rights.Owns(old.ID):
		return d.checkOwns(old.ID)
	default:
		job.ID, job.Comment, job.Paused = old.ID, old.Comment, old.Paused
		d.Resume = old.ID // It may have failed, and keep its plan.
	}
	return d.startJob(job, at, options, inserts)
}

// createUnnamedJob makes the job of an INSERT or a statement set.
func (d *draft) createUnnamedJob(statements []*ast.Insert) error {
	d.Tag, d.Counted = insertTag, true
	inserts, uses, err := d.bindInserts(statements)
	if err != nil {
		return err
	}
	d.forgetFinished()
	first := inserts[0].Table
	at := place{schema: first.Schema, temporary: first.Temporary}
	if d.anyTemporary(uses) {
		if at, err = d.place(ast.Name{}, true); err != nil {
			return err
		}
	}
	stem := d.JobName
	if stem == "" {
		stem = "insert_into_" + first.Name
	}
	taken := map[string]bool{}
	for _, job := range d.catalog.Jobs {
		taken[job.Name] = true
	}
	if at.name = chooseName(stem, "", func(string) bool { return false }); taken[at.name] {
		at.name = chooseName(stem, "_", func(name string) bool { return taken[name] || strings.HasSuffix(name, "_") })
	}
	job := &catalog.Job{}
	if err := d.startJob(job, at, nil, inserts); err != nil || job.Bounded {
		return err
	}
	started := sqlerr.Notice("started job %q", job.Name)
	if job.Temporary {
		started = started.WithDetail("It uses a temporary object, so it ends with this session.")
	}
	d.Notices = append(d.Notices, started.WithHint("Stop it with DROP JOB %s.", d.shownName(job.Schema, job.Name)))
	return nil
}

const insertTag = "INSERT 0"

// keptFinished is how many finished jobs that were never named stay on record.
const keptFinished = 100

// forgetFinished makes room for the record of one more insert, so that
// a client that writes an outside table row by row does not fill the catalog.
func (d *draft) forgetFinished() {
	if d.Finished == nil || len(d.catalog.Jobs) < keptFinished {
		return
	}
	kept := slices.DeleteFunc(catalog.InOrder(d.catalog.Jobs), func(job *catalog.Job) bool {
		return !isIncidental(job) || job.Table != 0 || !d.Finished(job.ID)
	})
	old, owners := kept[:max(len(kept)+1-keptFinished, 0)], map[catalog.ID]bool{}
	for _, r := range d.catalog.Relations {
		owners[r.Owner] = true
	}
	for _, job := range old {
		if !owners[job.ID] {
			delete(d.catalog.Jobs, job.ID)
		}
	}
}

// bindInserts binds the inserts of a job, and returns all that they read and write.
func (d *draft) bindInserts(statements []*ast.Insert) (inserts []*bind.Insert, uses []catalog.Dependency, err error) {
	if len(statements) == 0 {
		return nil, nil, sqlerr.New(sqlerr.SyntaxError, "a statement set needs at least one INSERT")
	}
	for _, s := range statements {
		switch {
		case s.OnConflict != nil:
			return nil, nil, sqlerr.Unsupported("ON CONFLICT in a job").
				WithHint("Leave it out: a job keeps the latest row of each primary key.").At(s.OnConflict.Position())
		case len(s.Returning) > 0:
			return nil, nil, sqlerr.Unsupported("RETURNING in a job").WithHint("Follow the rows with SUBSCRIBE.").At(s.Position())
		}
		insert, err := d.Bind.Insert(s)
		if err != nil {
			return nil, nil, err
		}
		inserts = append(inserts, insert)
		uses = append(append(uses, insert.DependsOn...), catalog.Dependency{ID: insert.Table.ID})
	}
	return inserts, uses, nil
}

// startJob plans a job of inserts and puts it into the draft. If it has no ID it is given one.
func (d *draft) startJob(job *catalog.Job, at place, options map[string]string, inserts []*bind.Insert) error {
	if job.Schema, job.Name, job.Temporary, job.SQL = at.schema, at.name, at.temporary, d.text; job.ID == 0 {
		job.ID = d.catalog.NewID()
	}
	if err := setJobOptions(job, nil, joinOptions(d.JobOptions, options)); err != nil {
		return err
	}
	targets := make([]planner.Target, len(inserts))
	var named []catalog.Dependency
	for i, insert := range inserts {
		var err error
		if targets[i], err = d.target(insert); err != nil {
			return err
		}
		if !slices.Contains(job.Targets, insert.Table.ID) {
			job.Targets = append(job.Targets, insert.Table.ID)
		}
		// What the insert reads of its own table, if anything, is in the plan.
		named = append(named, slices.DeleteFunc(slices.Clone(insert.DependsOn), func(use catalog.Dependency) bool { return use.ID == insert.Table.ID })...)
	}
	result, err := planner.Continuous(d.planning(), targets...)
	if err != nil {
		return err
	}
	job.Bounded = result.Bounded || !slices.ContainsFunc(result.Plan.Nodes, func(n *plan.Node) bool { return n.Scan != nil || n.Lookup != nil })
	if err := d.chooseEngine(job, targets); err != nil {
		return err
	}
	if err := d.putJob(job, result, named); err != nil {
		return err
	}
	if job.Bounded && !job.Paused {
		d.Tag, d.Counted, d.Await = insertTag, true, job.ID
	}
	return nil
}

func (d *draft) target(insert *bind.Insert) (planner.Target, error) {
	r := insert.Table
	feed, err := insert.Feed()
	if err != nil {
		return planner.Target{}, err
	}
	t := planner.Target{Kind: planner.StoredTable, Query: withValues(feed, d.Bind.Env.Params), ID: r.ID, Name: r.Name}
	for _, position := range r.Key {
		t.Key = append(t.Key, len(slices.DeleteFunc(slices.Clone(r.Columns[:position]), func(c catalog.Column) bool { return !c.Writable() })))
	}
	if err := d.permit(r.ID, r.PrivilegesToFill()); err != nil {
		return t, err
	}
	switch {
	case r.ReadOnly:
		return t, sqlerr.New(sqlerr.WrongObjectType, "cannot insert into source %q", r.Name).WithHint("Declare it with CREATE TABLE to write it too.")
	case insert.Numbered != nil:
		return t, sqlerr.Unsupported("a job that leaves a column of %q to a sequence", r.Name).
			WithHint("Select a value for the column. A job must be able to find its rows again, and to repeat them after a crash.")
	case r.Kind == catalog.OutsideTable:
		traits, err := d.Describe(r)
		t.Kind, t.Writes, t.Changelog = planner.Sink, traits.Writes, changelog.Mode(strings.ToLower(r.Options[changelogOption]))
		return t, err
	case len(insert.Parents)+len(d.catalog.LinksTo(r)) > 0:
		return t, errFilledByJob(r)
	case r.AppendOnly:
		t.Changelog = changelog.Append
	}
	return t, nil
}

// withValues returns a query with constants in place of its parameters, since a job outlives its statement.
func withValues(q *logical.Query, params []*changelog.Vector) *logical.Query {
	if len(params) == 0 {
		return q
	}
	constant := func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpParam && e.Index < len(params) {
			return expr.Constant(params[e.Index], 0)
		}
		return e
	}
	filled := *q
	filled.Root = q.Root.Clone()
	filled.Root.Walk(func(n *logical.Node) {
		n.Visit(logical.Visitor{Expr: func(e **expr.Expr) { *e = expr.Rewrite(*e, constant) }})
	})
	return &filled
}
