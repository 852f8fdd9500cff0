package ddl

import (
	"strings"

	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) createSchema(s *ast.CreateSchema) error {
	d.Tag = "CREATE SCHEMA"
	name := s.Name.Name
	if name == "" {
		owner, err := d.findRole(s.Owner)
		if err != nil {
			return err
		}
		name = owner.Name
	}
	if err := d.checkSchemaName(name); err != nil {
		return d.skip(s.IfNotExists, err)
	}
	id := d.catalog.NewID()
	if d.catalog.Schemas[name] = id; s.Owner.Name == "" {
		return nil
	}
	d.giveTo(id, d.Role)
	return d.setOwner(id, s.Owner)
}

func (d *draft) checkSchemaName(name string) error {
	switch {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name %q", name).
			WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	case d.hasSchema(name):
		return sqlerr.New(sqlerr.DuplicateSchema, "schema %q already exists", name)
	}
	return nil
}

// checkUserSchema fails unless a schema exists and is the user's to change.
func (d *draft) checkUserSchema(name string) error {
	switch {
	case pgcatalog.IsSystemSchema(name):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for schema %s", name).
			WithDetail("The schema belongs to the server.")
	case !d.hasSchema(name):
		return noSchema(name)
	}
	return nil
}

func (d *draft) renameSchema(from, to string) error {
	if err := d.checkSchemaName(to); err != nil {
		return err
	}
	d.catalog.Schemas[to] = d.catalog.Schemas[from]
	delete(d.catalog.Schemas, from)
	for _, o := range d.contents(from) {
		switch o.class {
		case relationClass:
			d.edit(o.id).Schema, d.moved = to, append(d.moved, o.id)
			if d.catalog.Jobs[o.id] != nil {
				d.editJob(o.id).Schema = to
			}
		case jobClass:
			d.editJob(o.id).Schema = to
		default:
			d.editFunction(o.id).Schema = to
		}
	}
	return nil
}
