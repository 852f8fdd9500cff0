package ddl

import (
	"slices"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) alter(s *ast.Alter) error {
	d.Tag = "ALTER " + string(s.Kind)
	apply, err := d.alterer(s)
	if err != nil {
		return d.skip(s.IfExists, err)
	}
	i := slices.IndexFunc(s.Actions, func(action ast.AlterAction) bool {
		_, ok := action.(*ast.SetOwner)
		return ok
	})
	switch {
	case i < 0:
		return apply()
	case len(s.Actions) > 1:
		return sqlerr.Unsupported("OWNER TO together with other actions").WithHint("Give it a statement of its own.").At(s.Actions[i].Position())
	case s.Kind == ast.ObjectIndex || s.Kind == ast.ObjectSecret:
		return unsuitable(s.Actions[i], nounOf(s.Kind), s.Object.Name.Name)
	}
	id, err := d.findOwned(s.Kind, s.Object)
	if err != nil {
		return err
	}
	return d.setOwner(id, s.Actions[i].(*ast.SetOwner).Owner)
}

// alterer finds the object of an ALTER, and returns what makes the changes.
func (d *draft) alterer(s *ast.Alter) (func() error, error) {
	each := func(apply func(ast.AlterAction) error) func() error {
		return func() error {
			for _, action := range s.Actions {
				if err := apply(action); err != nil {
					return err
				}
			}
			return nil
		}
	}
	name := s.Object.Name
	switch s.Kind {
	case ast.ObjectSecret:
		secret, err := d.findSecret(name.String())
		return each(func(action ast.AlterAction) error { return d.alterSecret(secret, action) }), err
	case ast.ObjectSavepoint:
		return nil, unsupportedKind("ALTER", s.Kind)
	case ast.ObjectSchema:
		return each(func(action ast.AlterAction) error {
			if rename, ok := action.(*ast.Rename); ok && len(s.Actions) == 1 {
				if err := d.checkDatabase(catalog.MayCreate); err != nil {
					return err
				}
				return d.renameSchema(name.Name, rename.To.Name)
			}
			return unsuitable(action, "schema", name.Name)
		}), d.checkUserSchema(name.Name)
	case ast.ObjectIndex:
		r, index, err := d.findIndex(name)
		return each(func(action ast.AlterAction) error {
			if rename, ok := action.(*ast.Rename); ok {
				return d.renameIndex(d.edit(r.ID), index, rename.To.Name)
			}
			return unsuitable(action, "index", name.Name)
		}), err
	case ast.ObjectFunction:
		f, err := d.findFunction(s.Object)
		return each(func(action ast.AlterAction) error { return d.alterFunction(d.editFunction(f.ID), action) }), err
	case ast.ObjectJob:
		job, err := d.findJob(name)
		return each(func(action ast.AlterAction) error { return d.alterJob(job.ID, action) }), err
	}
	r, err := d.findRelation("relation", name)
	if err != nil {
		return nil, err
	}
	if err := checkKind(r, s.Kind); err != nil && s.Kind != ast.ObjectTable {
		return nil, err
	}
	return func() error {
		if err := each(func(action ast.AlterAction) error { return d.alterRelation(r.ID, action) })(); err != nil {
			return err
		}
		return d.finishAlter(r)
	}, nil
}

func unsuitable(action ast.AlterAction, noun, name string) error {
	return sqlerr.New(sqlerr.WrongObjectType, "ALTER action %s cannot be performed on %s %q", actionName(action), noun, name).At(action.Position())
}

func actionName(action ast.AlterAction) string {
	switch action.(type) {
	case *ast.AddColumn:
		return "ADD COLUMN"
	case *ast.DropColumn:
		return "DROP COLUMN"
	case *ast.RenameColumn:
		return "RENAME COLUMN"
	case *ast.AddConstraint:
		return "ADD CONSTRAINT"
	case *ast.DropConstraint:
		return "DROP CONSTRAINT"
	case *ast.RenameConstraint:
		return "RENAME CONSTRAINT"
	case *ast.ValidateConstraint:
		return "VALIDATE CONSTRAINT"
	case *ast.SetWatermark:
		return "WATERMARK"
	case *ast.Rename:
		return "RENAME TO"
	case *ast.SetSchema:
		return "SET SCHEMA"
	case *ast.SetOptions:
		return "SET"
	case *ast.ResetOptions:
		return "RESET"
	case *ast.SetOwner:
		return "OWNER TO"
	case *ast.Pause:
		return "PAUSE"
	case *ast.Resume:
		return "RESUME"
	case *ast.Resnapshot:
		return "RESNAPSHOT"
	}
	return "ALTER COLUMN"
}

func (d *draft) alterFunction(f *catalog.Function, action ast.AlterAction) error {
	to, moves, err := d.destination(place{f.Schema, f.Name, f.Temporary}, action)
	switch {
	case err != nil:
		return err
	case !moves:
		return unsuitable(action, "function", f.Name)
	}
	if f.Schema, f.Name = to.schema, to.name; d.overloadOf(f) != nil {
		return sqlerr.New(sqlerr.DuplicateFunction, "function %s already exists in schema %q", f.Signature(), f.Schema)
	}
	return nil
}

func (d *draft) alterJob(id catalog.ID, action ast.AlterAction) error {
	job, view := d.catalog.Jobs[id], d.catalog.Relations[id]
	switch action.(type) {
	case *ast.Pause:
		d.editJob(id).Paused, d.Resume = true, 0
		return nil
	case *ast.Resume:
		d.editJob(id).Paused, d.Resume = false, id
		// A view can be computed again, but a job would write its sink twice.
		if err := d.overrun(id); err != nil && view == nil {
			return err
		} else if err != nil {
			d.Plans[id] = d.planOf(id)
		}
		return d.checkEntitled(job)
	case *ast.SetOptions, *ast.ResetOptions:
		if job.Replicates {
			return unsuitable(action, "job", job.Name)
		}
		options := job.Options
		if view != nil {
			options, view = joinOptions(options, view.Options), d.edit(id)
		}
		options, err := d.changeOptions(options, action)
		if err != nil {
			return err
		}
		if err := setJobOptions(d.editJob(id), view, options); err != nil || dyntable.OnFlink(options) == (job.Remote != nil) {
			return err
		}
		return errMoved("changing the engine of a job")
	}
	to, moves, err := d.destination(place{job.Schema, job.Name, job.Temporary}, action)
	switch {
	case err != nil:
		return err
	case !moves:
		return unsuitable(action, "job", job.Name)
	case view != nil:
		return d.moveRelation(view, to, action)
	}
	return d.moveJob(job, to)
}

// ownJob returns the job that was created with a relation, or nil.
func (d *draft) ownJob(r *catalog.Relation) *catalog.Job {
	for _, job := range d.catalog.Jobs {
		if job.ID == r.ID || job.Table == r.ID {
			return job
		}
	}
	return nil
}

func (d *draft) alterRelation(id catalog.ID, action ast.AlterAction) error {
	r := d.catalog.Relations[id]
	switch to, moves, err := d.destination(place{r.Schema, r.Name, r.Temporary}, action); {
	case err != nil:
		return err
	case moves:
		return d.moveRelation(r, to, action)
	}
	if a, ok := action.(*ast.SetSequence); ok && a.Options.Name != nil {
		return errSequenceName
	} else if ok {
		return d.setSequence(d.edit(id), a.Options)
	} else if r.Sequence != nil {
		return unsuitable(action, "relation", r.Name)
	}
	switch a := action.(type) {
	case *ast.RenameColumn:
		return d.renameColumn(d.edit(id), a)
	case *ast.Resnapshot:
		return d.resnapshot(r, action)
	case *ast.Pause, *ast.Resume:
		if job := d.ownJob(r); job != nil {
			if err := d.checkOwns(job.ID); err != nil {
				return err
			}
			return d.alterJob(job.ID, action)
		}
	case *ast.SetOptions, *ast.ResetOptions:
		if r.Kind == catalog.MaterializedView {
			return d.alterJob(id, action)
		}
		if r.Kind != catalog.View {
			return d.alterOptions(d.edit(id), action)
		}
	default:
		if isTable(r) {
			return d.alterTable(d.edit(id), action)
		}
	}
	return unsuitable(action, "relation", r.Name)
}

func isTable(r *catalog.Relation) bool {
	return r.Kind == catalog.StoredTable || r.Kind == catalog.OutsideTable
}
