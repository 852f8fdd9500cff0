package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// A stored table cannot change the order of its rows or the form of its values, and an append-only one
// cannot lose rows. So such a change makes a new table, which takes the place of the old one at COMMIT.

// rewriting is why an ALTER TABLE needs a new table.
type rewriting struct {
	reason string
	// changed are the columns whose values change, with their USING or nil.
	changed map[int]ast.Expr
}

func (d *draft) needRewrite(reason string) {
	if d.rewriting == nil {
		d.rewriting = &rewriting{reason: reason, changed: map[int]ast.Expr{}}
	}
}

// renew puts a copy of a table, with a new ID, into the draft, and hands it all that knew the table. The old one is left.
func (d *draft) renew(id catalog.ID, reason string) (*catalog.Relation, error) {
	for _, u := range d.usage()[id] {
		switch job := d.catalog.Jobs[u.user.id]; {
		case job == nil:
		case isIncidental(job):
			if err := d.makeWay(u.user); err != nil {
				return nil, err
			}
		default:
			return nil, sqlerr.Unsupported("%s %q while %s depends on it", reason, d.catalog.Relations[id].Name, d.describe(u.user)).
				WithDetail("That replaces the table's rows without a change that could be followed.").WithHint(recreateHint)
		}
	}
	old := d.catalog.Relations[id]
	r := d.edit(id)
	r.ID, r.Origin = d.catalog.NewID(), old.FirstID()
	d.catalog.Relations[id], d.catalog.Relations[r.ID] = old, r
	for i := range r.Columns {
		r.Columns[i].Missing = nil
	}
	grants, _ := d.catalog.GrantsOn(id)
	d.catalog.Access[r.ID] = &catalog.Access{Owner: d.catalog.OwnerOf(id), Grants: grants}
	err := d.repoint(id, r.ID)
	return d.catalog.Relations[r.ID], err
}

func (d *draft) repoint(from, to catalog.ID) (err error) {
	views := slices.DeleteFunc(catalog.InOrder(d.catalog.Relations), func(r *catalog.Relation) bool {
		return r.Kind != catalog.View || !d.reaches(r.DependsOn, from)
	})
	functions := slices.DeleteFunc(catalog.InOrder(d.catalog.Functions), func(f *catalog.Function) bool { return !d.reaches(f.DependsOn, from) })
	for _, view := range views {
		query, err := bind.RepointView(*view.Query, from, to)
		if err != nil {
			return err
		}
		view = d.edit(view.ID)
		view.Query, view.DependsOn = &query, bind.RepointUses(view.DependsOn, from, to)
	}
	for _, f := range functions {
		f = d.editFunction(f.ID)
		if f.Body, err = bind.RepointFunction(f.Body, from, to); err != nil {
			return err
		}
		f.DependsOn = bind.RepointUses(f.DependsOn, from, to)
	}
	for _, sequence := range d.catalog.SequencesOf(from) {
		d.edit(sequence.ID).Sequence.Table = to
	}
	for id, r := range d.catalog.Relations {
		for i, key := range r.ForeignKeys {
			if key.Table == from && id != from {
				d.edit(id).ForeignKeys[i].Table = to
			}
		}
	}
	return nil
}

// rewrite makes a new table of one that has been altered, and has the rows copied.
func (d *draft) rewrite(old *catalog.Relation) error {
	if old.Replicated || slices.ContainsFunc(old.Columns, func(c catalog.Column) bool { return c.Metadata != "" }) {
		return sqlerr.Unsupported("%s %q, which is replicated or has a metadata column", d.rewriting.reason, old.Name).WithHint(copyHint)
	}
	r, err := d.renew(old.ID, d.rewriting.reason)
	if err != nil {
		return err
	}
	rows := &ast.Select{From: []ast.TableExpr{&ast.Table{Name: nameOf(old)}}}
	insert := &ast.Insert{Query: &ast.Query{Body: rows}, Overriding: "system"}
	for position, c := range old.Columns {
		if !r.Columns[position].Writable() {
			continue
		}
		value := d.rewriting.changed[position]
		if value == nil {
			value = &ast.ColumnRef{Parts: []ast.Ident{{Name: c.Name}}}
		}
		insert.Columns, rows.Items = append(insert.Columns, identsOf(r, position)...), append(rows.Items, ast.SelectItem{Expr: value})
	}
	schema := r.Schema
	r.Schema, d.catalog.Relations[old.ID] = hiddenSchema, old
	insert.Table = nameOf(r)
	d.Fill, err = d.Bind.Insert(insert)
	if r.Schema, d.Rewritten = schema, old; err != nil {
		return err
	}
	delete(d.catalog.Relations, old.ID)
	// Its own foreign keys are verified like those of others, at once and only if they are said to be valid.
	d.Fill.Parents = nil
	for _, link := range slices.Concat(d.catalog.LinksFrom(r), d.catalog.LinksTo(r)) {
		if !link.NotValid {
			if err := d.verifyLink(link); err != nil {
				return err
			}
		}
	}
	return nil
}

// truncate restarts sequences and empties append-only tables. The caller checks privileges, and deletes the rows of the others.
func (d *draft) truncate(s *ast.Truncate) error {
	d.Tag = "TRUNCATE TABLE"
	for _, name := range s.Tables {
		r, err := d.findRelation("relation", name)
		if err != nil {
			return err
		}
		for _, sequence := range d.catalog.SequencesOf(r.ID) {
			if !s.RestartIdentity {
				break
			}
			if err := d.checkOwns(sequence.ID); err != nil {
				return err
			}
			if err := d.setSequence(d.edit(sequence.ID), ast.SequenceOptions{Restarts: true}); err != nil {
				return err
			}
		}
		if r.Kind == catalog.StoredTable && r.AppendOnly {
			if _, err := d.renew(r.ID, "truncating the append-only table"); err != nil {
				return err
			}
			delete(d.catalog.Relations, r.ID)
		}
	}
	return nil
}
