package bind

import (
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// table is the relation that a statement writes.
type table struct {
	*binder
	relation *catalog.Relation
	// name is its alias, if it has one.
	name string
	// defaults has those that have been loaded, by position.
	defaults []*expr.Expr
	// mysql says that the statement is in that dialect.
	mysql bool
	// overriding is as in [ast.Insert], or overridingNothing in a SET clause.
	overriding string
	// setsKey says that a SET clause has named a column of a unique key.
	setsKey bool
}

const overridingNothing = "nothing"

func (b *binder) open(name ast.Name, alias ast.Ident) *table {
	r, err := b.Relation(name)
	at(name).check(err)
	return b.tableOf(r, alias.Name)
}

func (b *binder) tableOf(r *catalog.Relation, alias string) *table {
	return &table{binder: b, relation: r, name: cmp.Or(alias, r.Name), defaults: make([]*expr.Expr, len(r.Columns))}
}

// target opens a table to which the verb can be done.
func (b *binder) target(name ast.Name, alias ast.Ident, verb string) *table {
	t := b.open(name, alias)
	t.checkWritable(at(name), verb)
	return t
}

func (t *table) checkWritable(p place, verb string) {
	b, r := t.binder, t.relation
	b.nestsArrays = b.nestsArrays || slices.ContainsFunc(r.Columns, func(c catalog.Column) bool { return c.Type.HoldsNestedArray() })
	adds := verb == "insert into" || verb == "copy to"
	switch {
	case adds:
		b.permit(r.ID, catalog.MayInsert)
	case verb == "update":
		b.permit(r.ID, catalog.MayUpdate)
	default:
		b.permit(r.ID, catalog.MayDelete)
	}
	switch {
	case r.Kind == catalog.MaterializedView, r.Kind == catalog.SequenceKind:
		p.fail(sqlerr.WrongObjectType, "cannot change %s %q", r.Kind, r.Name)
	case r.Kind == catalog.View:
		p.check(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot %s view %q", verb, r.Name).WithHint("Write to the table that it reads."))
	case r.ReadOnly:
		p.fail(sqlerr.WrongObjectType, "cannot %s source %q, which can only be read", verb, r.Name)
	case r.Kind == catalog.OutsideTable && verb != "insert into":
		p.check(sqlerr.New(sqlerr.FeatureNotSupported, "cannot %s outside table %q", verb, r.Name).
			WithHint("Change a stored table, and feed this one from it with INSERT INTO … SELECT."))
	case r.Kind != catalog.StoredTable && r.Kind != catalog.OutsideTable:
		p.fail(sqlerr.WrongObjectType, "cannot %s %q, which the server fills", verb, r.Name)
	case r.AppendOnly && !adds:
		p.check(sqlerr.New(sqlerr.FeatureNotSupported, "cannot %s append-only table %q", verb, r.Name).
			WithDetail("A table with a watermark and no primary key is append-only.").WithHint("Give it a primary key."))
	}
}

// write describes a statement that adds or changes rows, deletes some, or both. Its SET clauses must have been bound.
func (t *table) write(adds, deletes bool) Write {
	w := Write{Table: t.relation, RemovesKeys: deletes || t.setsKey}
	if w.RemovesKeys {
		w.Referrers = t.referrers(t.relation)
	}
	if !adds {
		return w
	}
	w.Parents = t.Catalog.LinksFrom(t.relation)
	for _, check := range t.relation.Checks {
		w.Checks = append(w.Checks, Check{Name: check.Name, Expr: t.spelledOut(t.relation, load[expr.Expr](&check.Expr), 0)})
	}
	if r := t.relation; r.Kind == catalog.StoredTable && r.Watermark != nil && r.Columns[r.Watermark.Column].Computed != nil {
		column := r.Columns[r.Watermark.Column]
		time := t.spelledOut(r, expr.Column(r.Watermark.Column, column.Type), 0)
		w.Checks = append(w.Checks, Check{Name: column.Name, Expr: expr.IsNotNull(time), EventTime: true})
	}
	return w
}

func (t *table) position(name ast.Ident) int {
	position := t.relation.Position(name.Name)
	if position < 0 {
		at(name).fail(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", name.Name, t.relation.Name)
	}
	return position
}

// positions returns those of the named columns or, with no names, of the columns that are implied.
func (t *table) positions(names []ast.Ident, implied func(catalog.Column) bool) []int {
	positions := make([]int, 0, len(t.relation.Columns))
	for _, name := range names {
		position := t.position(name)
		if slices.Contains(positions, position) {
			at(name).fail(sqlerr.DuplicateColumn, "column %q specified more than once", name.Name)
		}
		positions = append(positions, position)
	}
	for position := 0; len(names) == 0 && position < len(t.relation.Columns); position++ {
		if implied(t.relation.Columns[position]) {
			positions = append(positions, position)
		}
	}
	return positions
}

func (t *table) defaultOf(position int) *expr.Expr {
	if t.defaults[position] == nil {
		if c := &t.relation.Columns[position]; c.Default != nil && !c.Dropped {
			t.defaults[position] = load[expr.Expr](c.Default)
		} else {
			t.defaults[position] = expr.Null(c.Type)
		}
	}
	return t.defaults[position]
}

// defaultRow returns a row of defaults, with nil at the given positions.
func (t *table) defaultRow(given []int) []*expr.Expr {
	row := make([]*expr.Expr, len(t.relation.Columns))
	for position := range row {
		if !slices.Contains(given, position) {
			row[position] = t.defaultOf(position)
		}
	}
	return row
}

func isDefault(e ast.Expr) bool {
	_, ok := e.(*ast.Default)
	return ok
}

// value binds what is written to a column, which may be DEFAULT.
func (t *table) value(s *scope, position int, e ast.Expr) *expr.Expr {
	if isDefault(e) {
		return t.defaultOf(position)
	}
	return t.assigned(position, s.expr(e), at(e))
}

func (t *table) assigned(position int, e *expr.Expr, p place) *expr.Expr {
	c := &t.relation.Columns[position]
	if c.Computed != nil {
		p.check(sqlerr.New(sqlerr.GeneratedAlways, "cannot insert a non-DEFAULT value into column %q", c.Name).
			WithDetail("Column %q is a generated column.", c.Name))
	}
	switch {
	case c.Identity != "" && t.overriding == "user":
		return t.defaultOf(position)
	case c.Identity != "ALWAYS" || t.overriding == "system":
	case t.overriding == overridingNothing:
		nowhere.check(errIdentity("column %q can only be updated to DEFAULT", c.Name))
	default:
		nowhere.check(errIdentity("cannot insert a non-DEFAULT value into column %q", c.Name).WithHint("Use OVERRIDING SYSTEM VALUE to override."))
	}
	if c.Metadata != "" && !c.Persisted {
		p.refuse(`writing the metadata column "`+c.Name+`"`, "Leave it out of the statement.")
	}
	return t.assign(c.Column, stored(t.mysql, c.Type, e, p), "expression", p)
}

func errIdentity(format, column string) *sqlerr.Error {
	return sqlerr.New(sqlerr.GeneratedAlways, format, column).WithDetail("Column %q is an identity column defined as GENERATED ALWAYS.", column)
}

// updated binds a SET clause, and returns the new row, with nil for a column that is not set.
func (t *table) updated(s *scope, assignments []ast.Assignment) []*expr.Expr {
	row := make([]*expr.Expr, len(t.relation.Columns))
	var inParts logical.Set
	t.overriding = overridingNothing
	for _, a := range assignments {
		var values []*expr.Expr
		if sub, ok := a.Value.(*ast.Subquery); ok && len(a.Columns) > 1 {
			values = s.rowSubquery(sub, len(a.Columns), func(has, wanted int) {
				if has != wanted {
					at(sub).fail(sqlerr.SyntaxError, "number of columns does not match number of values")
				}
			})
		}
		for i, name := range a.Columns {
			position := t.position(name)
			t.setsKey = t.setsKey || t.inUniqueKey(position)
			switch {
			case t.mysql:
				row[position] = t.assignInOrder(s, position, t.value(s, position, a.Value), at(a.Value))
			case a.Subscripts != nil && (row[position] == nil || inParts.Has(position)):
				inParts.Add(position)
				row[position] = t.withElement(s, position, row[position], a)
			case row[position] != nil:
				at(name).fail(sqlerr.SyntaxError, "multiple assignments to same column %q", name.Name)
			case values != nil:
				row[position] = t.assigned(position, values[i], at(a.Value))
			default:
				row[position] = t.value(s, position, a.Value)
			}
		}
	}
	return row
}

// rowItem returns an item for a row of the table, whose stored columns read gives.
func (t *table) rowItem(name string, read func(position int) *expr.Expr) *item {
	it := &item{name: name, relation: t.relation, aliased: name != t.relation.Name}
	for position, c := range t.relation.Columns {
		if !c.Dropped {
			value := t.overRow(t.relation, expr.Column(position, c.Type), read)
			it.columns = append(it.columns, column{Column: logical.Column{Column: c.Column}, value: value, position: position})
		}
	}
	return it
}

// storedRow returns an item for a stored row.
func (t *table) storedRow() *item {
	return t.rowItem(t.name, func(position int) *expr.Expr { return expr.Column(position, t.relation.Columns[position].Type) })
}

// at returns the column of a relation's item that has the position.
func (it *item) at(position int) *column {
	i, _ := slices.BinarySearchFunc(it.columns, position, func(c column, position int) int { return c.position - position })
	return &it.columns[i]
}

// returning binds a RETURNING list.
func (s *scope) returning(c clause, items []ast.SelectItem) (names []changelog.Column, values []*expr.Expr) {
	s.selection = &selection{}
	s.selectList(c, items)
	for _, t := range s.targets {
		e := settled(t.expr)
		names, values = append(names, typed(t.name, e.Type)), append(values, e)
	}
	return names, values
}
