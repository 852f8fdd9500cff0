package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Insert binds an INSERT into a stored or an outside table.
func (c *Context) Insert(statement *ast.Insert) (*Insert, error) {
	return run(c, func(b *binder) *Insert { return b.scope().insert(statement) })
}

func (s *scope) insert(statement *ast.Insert) *Insert {
	t := s.target(statement.Table, statement.Alias, "insert into")
	t.mysql, t.overriding = statement.MySQL, statement.Overriding
	r := t.relation
	if r.Kind == catalog.OutsideTable && (statement.OnConflict != nil || len(statement.Returning) > 0) {
		at(statement.Table).refuse("ON CONFLICT or RETURNING on an outside table", "Its rows cannot be read back as they are written.")
	}
	s = s.with(statement.With)
	insert := &Insert{}
	insert.Rows = s.stepQuery(s.newRows(t, statement, insert))
	if statement.OnConflict != nil {
		if insert.Conflict = s.conflict(t, statement.OnConflict); insert.Conflict.Update != nil {
			s.permit(r.ID, catalog.MayUpdate|catalog.MaySelect)
		}
	}
	insert.Write = t.write(true, insert.Conflict != nil && insert.Conflict.Replace)
	if c := insert.Conflict; c != nil && c.InOrder && !c.Replace {
		insert.refuseActions("ON DUPLICATE KEY UPDATE of a key")
	}
	if len(statement.Returning) > 0 {
		s.permit(r.ID, catalog.MaySelect)
		width, h := len(r.Columns), s.rowsInHand(t, insert.Versions())
		var old []logical.Column
		if len(h.columns) > width {
			old = h.columns[width:]
		}
		h.items = withVersions([]*item{t.version(t.name, h.columns)}, t.version("new", h.columns), t.version("old", old))
		var values []*expr.Expr
		insert.Returns, values = h.returning(clause{"RETURNING", subqueries}, statement.Returning)
		insert.Returning = h.project(values...)
	}
	insert.Summary = Summary{Params: s.params, DependsOn: insert.Rows.DependsOn}
	return insert
}

// leftOut returns a row of defaults, with nil at the given positions. It leaves those from sequences to insert.Numbered.
func (t *table) leftOut(given []int, insert *Insert) []*expr.Expr {
	row := t.defaultRow(given)
	for position, e := range row {
		if e == nil || !drawsNumber(e) {
			continue
		}
		if insert.Numbered == nil {
			insert.Numbered = t.sameRow()
		}
		insert.Numbered[position], row[position] = e, expr.Null(e.Type)
	}
	return row
}

// queriedColumns returns the columns that an INSERT's query fills, or nil for all.
func (t *table) queriedColumns(statement *ast.Insert) []ast.Ident {
	names := statement.Columns
	if names != nil || statement.Partition == nil {
		return names
	}
	for _, c := range t.relation.Columns {
		if c.Writable() && !slices.ContainsFunc(statement.Partition, func(a ast.Assignment) bool { return a.Columns[0].Name == c.Name }) {
			names = append(names, ast.Ident{Pos: statement.Table.Pos, Name: c.Name})
		}
	}
	return names
}

// otherValues is [table.leftOut], with the values of the statement's PARTITION.
func (s *scope) otherValues(t *table, statement *ast.Insert, given []int, insert *Insert) []*expr.Expr {
	given = slices.Clip(given)
	for _, a := range statement.Partition {
		position := t.position(a.Columns[0])
		if slices.Contains(given, position) {
			at(a.Columns[0]).fail(sqlerr.DuplicateColumn, "column %q specified more than once", a.Columns[0].Name)
		}
		given = append(given, position)
	}
	row := t.leftOut(given, insert)
	for _, a := range statement.Partition {
		constant, position := s.child(), t.position(a.Columns[0])
		constant.clause = clause{name: "PARTITION"}
		row[position] = t.assigned(position, constant.expr(a.Value), start(a.Value))
	}
	return row
}

// newRows returns the rows that an INSERT adds.
func (s *scope) newRows(t *table, statement *ast.Insert, insert *Insert) relation {
	q := statement.Query
	if q == nil {
		return s.insertValues(t, nil, s.otherValues(t, statement, nil, insert), [][]ast.Expr{nil})
	}
	names := t.queriedColumns(statement)
	if values, ok := q.Body.(*ast.Values); ok && q.With == nil && len(q.OrderBy) == 0 && q.Limit == nil && q.Offset == nil &&
		q.Stream == nil && len(q.Locking) == 0 {
		checkRowLengths(values)
		positions := t.insertedInto(names, values.Rows[0])
		return s.insertValues(t, positions, s.otherValues(t, statement, positions, insert), values.Rows)
	}
	r := s.query(q, true)
	sources := selected(q, len(r.columns))
	positions := t.insertedInto(names, sources)
	row := s.otherValues(t, statement, positions, insert)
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

func (s *scope) conflict(t *table, c *ast.OnConflict) *Conflict {
	conflict := &Conflict{Arbiters: s.arbiters(t, c), InOrder: t.mysql && (c.Replace || len(c.Set) > 0), Replace: c.Replace}
	h := s.rowsInHand(t, 2)
	h.items = []*item{t.version(t.name, h.columns)}
	if len(c.Set) == 0 {
		return conflict
	}
	h.items, h.clause = combined(h.items, []*item{t.version("excluded", h.columns[len(t.relation.Columns):])}), clause{"UPDATE", subqueries}
	h.items[1].qualifiedOnly = t.mysql
	row := t.updated(h.scope, c.Set)
	for position, e := range row {
		if e == nil {
			row[position] = h.columns[position].Expr()
		}
	}
	if conflict.Update = h.project(row...); c.Where != nil {
		conflict.Where = h.project(h.condition(whereClause, c.Where))
	}
	return conflict
}
