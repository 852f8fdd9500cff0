package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
	"streamsql/planner/bind"
)

var errNoData = sqlerr.Unsupported("WITH NO DATA on a materialized view").
	WithHint("A materialized view is always up to date. Stop its work with ALTER JOB ... PAUSE.")

func (d *draft) createView(s *ast.CreateView) error {
	kind := catalog.View
	if s.Materialized {
		kind = catalog.MaterializedView
	}
	r := &catalog.Relation{Kind: kind, Comment: s.Comment}
	d.Tag = "CREATE " + string(pgcatalog.KindOf(r))
	switch {
	case s.NoData:
		return errNoData
	case !s.Materialized && len(s.Options) > 0:
		return sqlerr.Unsupported("the option %q of a view", s.Options[0].Key).
			WithHint("Only a materialized view has options.").At(s.Options[0].Position())
	}
	query, bound, err := d.Bind.View(s.As, s.Columns)
	if err != nil {
		return err
	}
	at, err := d.placeFor(string(kind), s.Name, s.Temporary, query.DependsOn)
	if err != nil {
		return err
	}
	r.Schema, r.Name, r.Temporary = at.schema, at.name, at.temporary
	r.Query, r.Columns, r.DependsOn = bound, columnsOf(query.Columns()), query.DependsOn
	if len(r.Columns) > maxColumns {
		return errTooManyColumns
	}
	old := d.catalog.Relation(at.schema, at.name)
	if old != nil && s.OrReplace && !s.IfNotExists {
		if err := d.succeed(r, old); err != nil {
			return err
		}
	} else if err := d.checkRelationName(at.schema, at.name); err != nil {
		return d.skip(s.IfNotExists, err)
	} else {
		r.ID = d.catalog.NewID()
	}
	if s.Materialized {
		return d.createMaterialized(r, query, s.Options)
	}
	if d.catalog.Relations[r.ID] = r; old == nil {
		return nil
	}
	if err := checkReplacedColumns(r, old); err != nil {
		return err
	}
	return d.replanUsers(r.ID)
}

// succeed makes r the successor of the view that it replaces.
func (d *draft) succeed(r, old *catalog.Relation) error {
	if err := checkKind(old, pgcatalog.KindOf(r)); err != nil {
		return err
	}
	if err := d.checkOwns(old.ID); err != nil {
		return err
	}
	if d.reaches(r.DependsOn, old.ID) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation %q", r.Name)
	}
	if r.ID = old.ID; r.Comment == "" {
		r.Comment = old.Comment
	}
	for i, c := range r.Columns {
		if was := old.Position(c.Name); was >= 0 {
			r.Columns[i].Comment = old.Columns[was].Comment
		}
	}
	return nil
}

// checkReplacedColumns applies PostgreSQL's rule, that a view may only gain columns.
func checkReplacedColumns(r, old *catalog.Relation) error {
	if len(r.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch c := r.Columns[i]; {
		case c.Name != was.Name:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change name of view column %q to %q", was.Name, c.Name).
				WithHint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.")
		case !c.Type.Equal(was.Type):
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s", c.Name, was.Type, c.Type)
		}
	}
	return nil
}

func (d *draft) createMaterialized(r *catalog.Relation, query *bind.Query, given []ast.Option) error {
	options, err := optionValues(d.JobOptions, given)
	if err != nil {
		return err
	}
	job := &catalog.Job{ID: r.ID, Schema: r.Schema, Name: r.Name, Temporary: r.Temporary, SQL: d.text}
	if old := d.catalog.Jobs[r.ID]; old != nil {
		job.Paused, job.Comment = old.Paused, old.Comment
		d.Resume = old.ID // It may have failed, and keep its plan.
	} else if err := d.checkJobName(r.Schema, r.Name); err != nil {
		return err
	}
	if !job.Paused {
		d.Await = job.ID
	}
	return d.materialize(d.planning(), r, job, query, options)
}

// materialize plans a view's job, and puts both into the draft, in place of any that have their ID.
func (d *draft) materialize(c *planner.Context, r *catalog.Relation, job *catalog.Job, query *bind.Query, options map[string]string) error {
	result, err := planner.Continuous(c, planner.Target{Kind: planner.MaterializedView, Query: query.Tree, ID: r.ID, Name: r.Name})
	if err != nil {
		return err
	}
	shape, old := result.Shapes[0], d.catalog.Relations[r.ID]
	r.Owner, r.Keyed, r.Key, r.AppendOnly, r.Derived = job.ID, shape.Keyed, shape.Key, shape.AppendOnly, shape.Derived
	if err := setJobOptions(job, r, options); err != nil {
		return err
	}
	d.catalog.Relations[r.ID], job.Bounded = r, result.Bounded
	if err := d.putJob(job, result, query.DependsOn); err != nil || old == nil {
		return err
	}
	if err := d.checkReaders(r, old); err != nil {
		return err
	}
	return d.keepIndexes(r, old)
}

// checkReaders refuses a replacement of a materialized view that takes away a column
// which something reads. The engine decides whether the jobs that read it can follow.
func (d *draft) checkReaders(r, old *catalog.Relation) error {
	for _, use := range d.usage()[r.ID] {
		for _, position := range use.columns {
			if was := old.Columns[position]; position >= len(r.Columns) || !sameColumn(r.Columns[position], was) {
				return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace materialized view %q because %s depends on it", r.Name, d.describe(use.user)).
					WithDetail("Column %d must remain %q, of type %s.", position+1, was.Name, was.Type).WithHint(recreateHint)
			}
		}
	}
	return nil
}

const recreateHint = "Drop that first, and create it again afterwards."

// keepIndexes gives a view those indexes of its predecessor that still fit.
func (d *draft) keepIndexes(r, old *catalog.Relation) error {
	r.Indexes = slices.Clone(old.Indexes)
	for _, index := range old.Indexes {
		moved := false
		for position, was := range old.Columns {
			moved = moved || index.Reads(position) && (position >= len(r.Columns) || !sameColumn(r.Columns[position], was))
		}
		if moved || index.Unique && !coversKey(r, index.Columns) {
			d.notice("index %q no longer fits, and is dropped", index.Name)
			if err := d.makeWay(object{class: indexClass, id: r.ID, index: index.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) refresh(s *ast.Refresh) error {
	d.Tag = "REFRESH MATERIALIZED VIEW"
	r, err := d.findRelation("relation", s.Name)
	switch {
	case err != nil:
		return err
	case r.Kind != catalog.MaterializedView:
		return sqlerr.New(sqlerr.FeatureNotSupported, "%q is not a materialized view", r.Name)
	case s.NoData:
		return errNoData
	case d.catalog.Jobs[r.Owner].Paused:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "materialized view %q is paused", r.Name).
			WithHint("Run ALTER JOB %s RESUME.", d.shownName(r.Schema, r.Name))
	}
	d.Await = r.Owner
	d.notice("materialized view %q is kept up to date, and needs no refresh", r.Name)
	return nil
}
