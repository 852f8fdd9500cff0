package ddl

import (
	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

var errIdentityType = sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")

// number gives a serial or identity column its sequence, and the default that draws from it.
func (d *draft) number(r *catalog.Relation, position int, o ast.SequenceOptions) error {
	c := &r.Columns[position]
	bits := sequenceBits[c.Type.Kind]
	switch {
	case r.Kind != catalog.StoredTable || r.Replicated:
		return sqlerr.Unsupported("the serial or identity column %q in a table with a connector", c.Name).WithHint("Declare it as INT or BIGINT.")
	case bits == 0 || c.Type.Alias != changelog.NoAlias:
		return errIdentityType
	case o.Type != nil || o.OwnedBy != nil || o.Disowned:
		return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")
	}
	at := place{schema: r.Schema, temporary: r.Temporary}
	if o.Name == nil {
		at.name = namePart(r, []string{c.Name}, "_seq", func(name string) bool { return d.checkRelationName(r.Schema, name) != nil })
	} else if at.name = o.Name.Name; o.Name.Schema != "" && o.Name.Schema != r.Schema {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	} else if err := d.checkRelationName(at.schema, at.name); err != nil {
		return err
	}
	sequence, err := d.newSequence(at, bits, o)
	if err != nil {
		return err
	}
	sequence.Sequence.Table, sequence.Sequence.Column, sequence.Sequence.Identity = r.ID, position, c.Identity != ""
	if owner := d.catalog.OwnerOf(r.ID); r.ID <= d.lastOldID && owner != d.Role {
		d.catalog.Access[sequence.ID] = &catalog.Access{Owner: owner}
	}
	return d.setDefault(r, position, nextValue(sequence))
}

// identityOf returns the sequence of an identity column.
func (d *draft) identityOf(r *catalog.Relation, position int) (*catalog.Relation, error) {
	if c := r.Columns[position]; c.Identity == "" {
		return nil, errColumnState(r, position, "is not an identity column")
	}
	return d.catalog.SequenceOf(r.ID, position), nil
}

func errColumnState(r *catalog.Relation, position int, state string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "column %q of relation %q %s", r.Columns[position].Name, r.Name, state)
}

func errIsIdentity(r *catalog.Relation, position int) error {
	return sqlerr.New(sqlerr.SyntaxError, "column %q of relation %q is an identity column", r.Columns[position].Name, r.Name)
}

func (d *draft) setIdentity(r *catalog.Relation, a *ast.SetIdentity) error {
	position, err := findOrdinary(r, a.Column)
	if err != nil {
		return err
	}
	switch c := &r.Columns[position]; {
	case !a.Add:
	case !c.NotNull:
		return errColumnState(r, position, "must be declared NOT NULL before identity can be added")
	case c.Identity != "":
		return errColumnState(r, position, "is already an identity column")
	case c.Default != nil:
		return errColumnState(r, position, "already has a default value")
	default:
		c.Identity = a.Identity
		return d.number(r, position, a.Options)
	}
	sequence, err := d.identityOf(r, position)
	if err != nil {
		return err
	}
	if a.Identity != "" {
		r.Columns[position].Identity = a.Identity
	}
	return d.setSequence(d.edit(sequence.ID), a.Options)
}

func (d *draft) dropIdentity(r *catalog.Relation, a *ast.DropIdentity) error {
	position, err := findColumn(r, a.Column)
	if err != nil {
		return err
	}
	sequence, err := d.identityOf(r, position)
	if err != nil && a.IfExists {
		d.notice("%s, skipping", sqlerr.From(err).Message)
		return nil
	} else if err != nil {
		return err
	}
	r.Columns[position].Identity, r.Columns[position].Default = "", nil
	return d.dropObjects([]object{{class: relationClass, id: sequence.ID}}, false)
}

// retypeIdentity has the sequence of a column, if that is an identity column, follow its new type.
func (d *draft) retypeIdentity(r *catalog.Relation, position int) error {
	c := r.Columns[position]
	if c.Identity == "" {
		return nil
	}
	if sequenceBits[c.Type.Kind] == 0 {
		return errIdentityType
	}
	sequence := d.edit(d.catalog.SequenceOf(r.ID, position).ID)
	resize(sequence.Sequence, sequenceBits[c.Type.Kind])
	return d.setSequence(sequence, ast.SequenceOptions{})
}

// identityOptions returns those that make a sequence like s.
func identityOptions(s catalog.Sequence) *ast.SequenceOptions {
	return &ast.SequenceOptions{Increment: &s.Increment, Min: &s.Min, Max: &s.Max, Start: &s.Start, Cache: &s.Cache, Cycle: &s.Cycle}
}
