package ddl

import (
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// destination returns where RENAME TO or SET SCHEMA puts an object, and false for any other action.
func (d *draft) destination(from place, action ast.AlterAction) (to place, moves bool, err error) {
	switch a := action.(type) {
	case *ast.Rename:
		return place{from.schema, a.To.Name, from.temporary}, true, nil
	case *ast.SetSchema:
		if to, err = d.place(ast.Name{Schema: a.Schema.Name, Name: from.name}, false); err == nil && (from.temporary || to.temporary) {
			err = sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		}
		return to, true, err
	}
	return from, false, nil
}

func (d *draft) renameIndex(r *catalog.Relation, index catalog.ID, to string) error {
	if err := d.checkRelationName(r.Schema, to); err != nil {
		return err
	}
	if index == 0 {
		r.KeyName = to
	} else {
		indexOf(r, index).Name = to
	}
	return nil
}

func (d *draft) moveJob(job *catalog.Job, to place) error {
	if d.jobNamed(to.schema, to.name) == job {
		return nil
	}
	if err := d.checkJobName(to.schema, to.name); err != nil {
		return err
	}
	job = d.editJob(job.ID)
	job.Schema, job.Name = to.schema, to.name
	return nil
}

// moveRelation renames a relation or changes its schema, and does the same to a job that has its name.
func (d *draft) moveRelation(r *catalog.Relation, to place, action ast.AlterAction) error {
	names := []string{to.name}
	if _, renames := action.(*ast.Rename); !renames {
		if to.schema == r.Schema {
			return nil
		}
		if r.Sequence != nil && r.Sequence.Table != 0 && d.catalog.Relations[r.Sequence.Table].Schema != to.schema {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
		}
		for _, index := range r.Orders() {
			if !index.Implicit && index.Name != "" {
				names = append(names, index.Name)
			}
		}
	}
	for _, name := range names {
		if err := d.checkRelationName(to.schema, name); err != nil {
			return err
		}
	}
	if job := d.ownJob(r); job != nil && job.Schema == r.Schema && job.Name == r.Name {
		if err := d.moveJob(job, to); err != nil {
			return err
		}
	}
	r = d.edit(r.ID)
	r.Schema, r.Name, d.moved = to.schema, to.name, append(d.moved, r.ID)
	for _, sequence := range d.catalog.SequencesOf(r.ID) {
		if err := d.moveRelation(sequence, place{to.schema, sequence.Name, to.temporary}, &ast.SetSchema{}); err != nil {
			return err
		}
	}
	return nil
}
