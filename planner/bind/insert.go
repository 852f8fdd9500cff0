package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Insert binds an INSERT into a stored or an outside table.
func (c *Context) Insert(statement *ast.Insert) (*Insert, error) {
	return run(c, func(b *binder) *Insert {
		t := b.target(statement.Table, statement.Alias, "insert into")
		t.mysql = statement.MySQL
		r := t.relation
		if r.Kind == catalog.OutsideTable && (statement.OnConflict != nil || len(statement.Returning) > 0) {
			at(statement.Table).refuse("ON CONFLICT or RETURNING on an outside table", "Its rows cannot be read back as they are written.")
		}
		s := b.scope().with(statement.With)
		rows := s.newRows(t, statement)
		rows.root = s.defineTables(rows.root)
		insert := &Insert{Write: t.write()}
		if statement.OnConflict != nil {
			if insert.Conflict = b.conflict(t, statement.OnConflict); insert.Conflict.Update != nil {
				b.permit(r.ID, catalog.MayUpdate|catalog.MaySelect)
			}
		}
		if len(statement.Returning) > 0 {
			b.permit(r.ID, catalog.MaySelect)
			s = b.scope()
			s.items = withVersions([]*item{t.storedRow(t.name, 0)}, t.storedRow("new", 0))
			if insert.Conflict == nil || insert.Conflict.Update == nil {
				s.items = withVersions(s.items, t.version("old", nil))
			}
			insert.Returns, insert.Returning = s.returning(clause{name: "the RETURNING of INSERT"}, statement.Returning)
		}
		insert.Rows = b.tree(rows)
		insert.Summary = Summary{Params: b.params, DependsOn: insert.Rows.DependsOn}
		return insert
	})
}

// newRows returns the rows that an INSERT adds.
func (s *scope) newRows(t *table, statement *ast.Insert) relation {
	q := statement.Query
	if q == nil {
		return s.insertValues(t, nil, [][]ast.Expr{nil})
	}
	if values, ok := q.Body.(*ast.Values); ok && q.With == nil && len(q.OrderBy) == 0 && q.Limit == nil && q.Offset == nil &&
		q.Stream == nil && len(q.Locking) == 0 {
		checkRowLengths(values)
		first := values.Rows[0]
		return s.insertValues(t, t.insertedInto(statement.Columns, first), values.Rows)
	}
	r := s.query(q, true)
	sources := selected(q, len(r.columns))
	positions := t.insertedInto(statement.Columns, sources)
	row := t.defaultRow(positions)
	for i, position := range positions {
		row[position] = t.assigned(position, r.value(i), start(sources[i]))
	}
	var computed computer
	columns := make([]logical.Column, len(row))
	for position, e := range row {
		columns[position] = computed.named(s, t.relation.Columns[position].Column, e)
	}
	return relation{root: computed.above(s, r.root), columns: columns}
}

// insertedInto returns the position for each value. Without names, the columns that cannot be written
// are passed over, as in Flink, unless there are values for those too or the first of them is given DEFAULT.
func (t *table) insertedInto(names []ast.Ident, values []ast.Expr) []int {
	positions, n := t.positions(names, catalog.Column.Writable), len(values)
	if len(names) == 0 && len(positions) < len(t.relation.Columns) {
		all := t.positions(nil, func(c catalog.Column) bool { return !c.Dropped })
		first := slices.IndexFunc(all, func(position int) bool { return !t.relation.Columns[position].Writable() })
		if n > len(positions) || first >= 0 && first < n && isDefault(values[first]) {
			positions = all
		}
	}
	if n > len(positions) {
		start(values[len(positions)]).fail(sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	}
	t.checkValueCount(values, len(positions))
	if n < len(names) {
		at(names[n]).fail(sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
	return positions[:n]
}

func (b *binder) conflict(t *table, c *ast.OnConflict) *Conflict {
	conflict := &Conflict{Arbiters: t.arbiters(c), InOrder: t.mysql && (c.Replace || len(c.Set) > 0), Replace: c.Replace}
	s := b.scope()
	s.items = []*item{t.storedRow(t.name, 0)}
	// No index is partial, so every one fits the predicate.
	s.condition(clause{name: "index predicates"}, c.TargetWhere)
	if len(c.Set) == 0 {
		return conflict
	}
	if len(c.Columns) == 0 && c.Constraint.Name == "" && !t.mysql {
		at(c).check(sqlerr.New(sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			WithHint("For example, ON CONFLICT (column_name)."))
	}
	s.items, s.clause = combined(s.items, []*item{t.storedRow("excluded", len(t.relation.Columns))}), clause{name: "ON CONFLICT DO UPDATE"}
	s.items[1].qualifiedOnly = t.mysql
	conflict.Update = t.updated(s, c.Set)
	for position, e := range conflict.Update {
		if e == nil {
			conflict.Update[position] = expr.Column(position, t.relation.Columns[position].Type)
		}
	}
	conflict.Where = s.condition(clause{name: "WHERE"}, c.Where)
	return conflict
}

// arbiters returns the unique indexes that an ON CONFLICT names, or all if it names none.
func (t *table) arbiters(c *ast.OnConflict) (ids []catalog.ID) {
	r := t.relation
	var named logical.Set
	for _, name := range c.Columns {
		position := positionOf(r, name.Name)
		if position < 0 {
			at(name).fail(sqlerr.UndefinedColumn, "column %q does not exist", name.Name)
		}
		named.Add(position)
	}
	primary := catalog.Index{Name: r.Name + "_pkey", Columns: r.Key, Unique: len(r.Key) > 0}
	for _, index := range append([]catalog.Index{primary}, r.Indexes...) {
		columns := logical.SetOf(index.Columns...)
		if index.Unique && (c.Constraint.Name == "" || c.Constraint.Name == index.Name) && (named == nil || named.Within(columns) && columns.Within(named)) {
			ids = append(ids, index.ID)
		}
	}
	switch {
	case len(ids) > 0:
	case c.Constraint.Name != "":
		at(c.Constraint).fail(sqlerr.UndefinedObject, "constraint %q for table %q does not exist", c.Constraint.Name, r.Name)
	case named != nil:
		nowhere.fail(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	return ids
}

// Load binds COPY FROM, whose data is rows to add, or else changes.
func (c *Context) Load(statement *ast.Copy, changes bool) (*Load, error) {
	return run(c, func(b *binder) *Load {
		t := b.target(statement.Table, ast.Ident{}, "copy to")
		positions := t.positions(statement.Columns, catalog.Column.Writable)
		load := &Load{Write: t.write(), Row: t.defaultRow(positions), Fields: make([]changelog.Column, len(positions))}
		for i, position := range positions {
			load.Fields[i] = t.relation.Columns[position].Column
			load.Row[position] = t.assigned(position, expr.Column(i, load.Fields[i].Type), nowhere)
		}
		s := b.scope()
		s.items = []*item{t.storedRow(t.name, 0)}
		if statement.Where != nil {
			load.Where = s.boolean("WHERE", statement.Where, s.in(clause{name: "COPY FROM WHERE conditions"}, statement.Where))
		}
		if changes {
			load.Changes = t.byPrimaryKey(statement, positions)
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
		b.permit(t.relation.ID, catalog.MaySelect)
		it := b.scan(t.relation)
		r := relation{root: it.node}
		for _, position := range t.positions(statement.Columns, func(c catalog.Column) bool { return !c.Dropped && c.Computed == nil }) {
			r.columns = append(r.columns, it.at(position).Column)
		}
		return b.result(r)
	})
}
