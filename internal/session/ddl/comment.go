package ddl

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) comment(s *ast.Comment) error {
	d.Tag = "COMMENT"
	text, err := d.commentOf(s)
	if err == nil {
		*text = s.Comment
	}
	return err
}

// commentOf returns where the draft keeps the comment on an object.
func (d *draft) commentOf(s *ast.Comment) (*string, error) {
	switch s.Kind {
	case ast.ObjectSavepoint:
		return nil, unsupportedKind("COMMENT ON", s.Kind)
	case ast.ObjectSchema, ast.ObjectDatabase, ast.ObjectSecret:
		return nil, sqlerr.Unsupported("COMMENT ON %s", s.Kind).WithHint("Comment on its tables, views, jobs and functions.")
	case ast.ObjectFunction:
		f, err := d.findFunction(s.Object)
		if err != nil {
			return nil, err
		}
		return &d.editFunction(f.ID).Comment, nil
	case ast.ObjectJob:
		job, err := d.findJob(s.Object.Name)
		if err != nil {
			return nil, err
		}
		return &d.editJob(job.ID).Comment, nil
	case ast.ObjectIndex:
		r, index, err := d.findIndex(s.Object.Name)
		if err != nil {
			return nil, err
		}
		if index == 0 {
			return nil, sqlerr.Unsupported("a comment on the index of a primary key").WithHint("Comment on its table or its columns.")
		}
		return &indexOf(d.edit(r.ID), index).Comment, nil
	}
	r, err := d.findRelation("relation", s.Object.Name)
	if err != nil {
		return nil, err
	}
	if s.Kind == ast.ObjectColumn {
		position, err := findColumn(r, s.Column)
		if err != nil {
			return nil, err
		}
		return &d.edit(r.ID).Columns[position].Comment, nil
	}
	if err := checkKind(r, s.Kind); err != nil {
		return nil, err
	}
	return &d.edit(r.ID).Comment, nil
}
