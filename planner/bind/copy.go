package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// Load binds COPY FROM, whose data is rows to add, or else changes.
func (c *Context) Load(statement *ast.Copy, changes bool) (*Load, error) {
	return run(c, func(b *binder) *Load {
		t := b.target(statement.Table, ast.Ident{}, "copy to")
		t.overriding = "system"
		positions := t.positions(statement.Columns, catalog.Column.Writable)
		load := &Load{Write: t.write(true, changes), Row: t.defaultRow(positions), Fields: make([]changelog.Column, len(positions))}
		for i, position := range positions {
			load.Fields[i] = t.relation.Columns[position].Column
			load.Row[position] = t.assigned(position, expr.Column(i, load.Fields[i].Type), nowhere)
		}
		s := b.scope()
		s.items = []*item{t.storedRow()}
		if statement.Where != nil {
			load.Where = s.boolean("WHERE", statement.Where, s.in(clause{name: "COPY FROM WHERE conditions"}, statement.Where))
		}
		if changes {
			load.Changes = t.byPrimaryKey(statement, positions)
			load.refuseActions("a COPY of changes")
		}
		load.Summary = b.summary()
		return load
	})
}

// byPrimaryKey checks that a COPY of some columns can change the rows of a table.
func (t *table) byPrimaryKey(statement *ast.Copy, positions []int) *Conflict {
	r, p := t.relation, at(statement.Table)
	t.permit(r.ID, catalog.MayUpdate)
	t.permit(r.ID, catalog.MayDelete)
	if !r.Keyed {
		p.check(sqlerr.New(sqlerr.WrongObjectType, "cannot copy changes to table %q, which has no primary key", r.Name).
			WithHint("A change finds its row by the key."))
	}
	if statement.Where != nil {
		at(statement.Where).check(sqlerr.Unsupported("WHERE in a COPY of changes"))
	}
	for _, position := range r.Key {
		if !slices.Contains(positions, position) {
			p.fail(sqlerr.InvalidColumnReference, "changes must carry column %q of the primary key", r.Columns[position].Name)
		}
	}
	return &Conflict{Arbiters: []catalog.ID{0}, InOrder: true, Replace: true}
}

// Unload binds COPY table [(columns)] TO.
func (c *Context) Unload(statement *ast.Copy) (*Query, error) {
	return run(c, func(b *binder) *Query {
		t := b.open(statement.Table, ast.Ident{})
		if b.permit(t.relation.ID, catalog.MaySelect); t.relation.Kind == catalog.SequenceKind {
			at(statement.Table).fail(sqlerr.WrongObjectType, "cannot copy from sequence %q", t.relation.Name)
		}
		it := b.scan(t.relation)
		r := relation{root: it.node}
		for _, position := range t.positions(statement.Columns, func(c catalog.Column) bool { return !c.Dropped && c.Computed == nil }) {
			r.columns = append(r.columns, it.at(position).Column)
		}
		return b.result(r)
	})
}
