package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

func rowOf(columns []changelog.Column, values []*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpRow, Type: changelog.RowOf(columns...), Args: values}
}

// wholeRow returns a row of one of s's items as a value.
func (s *scope) wholeRow(it *item, p place) *expr.Expr {
	if it.scalar {
		return s.read(&it.columns[0], p)
	}
	names, values := make([]changelog.Column, len(it.columns)), make([]*expr.Expr, len(it.columns))
	for i := range it.columns {
		names[i], values[i] = it.columns[i].Column.Column, s.read(&it.columns[i], p)
	}
	row := rowOf(names, values)
	if s.repeat(row, 1); !it.nullable {
		return row
	}
	// Made below the outer join, the row is NULL where that pads, and not a row of NULLs.
	if it.row == nil {
		it.row = new(s.ids.Column("*", row.Type))
		s.lifted.Add(it.row.ID)
		*it.node = *logical.NewCompute(new(*it.node), logical.Binding{Column: *it.row, Expr: row})
	}
	return s.read(&column{Column: *it.row}, p)
}

// expandStar calls add for each column that a star stands for.
func (s *scope) expandStar(star *ast.Star, add func(name changelog.Column, e *expr.Expr)) {
	p := at(star)
	addAll := func(owner *scope, it *item) {
		for i := range it.columns {
			if !it.columns[i].unlisted {
				add(it.columns[i].Column.Column, owner.read(&it.columns[i], p))
			}
		}
	}
	var row *expr.Expr
	switch {
	case star.Of != nil:
		row = s.expr(star.Of)
	case len(star.Qualifier) == 0:
		if len(s.items) == 0 {
			p.fail(sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
		}
		for _, it := range s.items {
			if !it.qualifiedOnly {
				addAll(s, it)
			}
		}
		return
	default:
		if owner, it := s.findItem(star.Qualifier, p); it != nil {
			addAll(owner, it)
			return
		}
		if _, c := s.findColumn(star.Qualifier[0].Name, p); c == nil && len(star.Qualifier) == 1 {
			s.missingItem(star.Qualifier[0].Name, p)
		}
		row = s.columnRef(&ast.ColumnRef{Pos: star.Pos, Parts: star.Qualifier})
	}
	if row.Type.Kind != changelog.Row {
		p.fail(sqlerr.WrongObjectType, "type %s is not composite", row.Type.Base())
	}
	if row.Op != expr.OpRow {
		s.repeat(row, len(row.Type.Fields)-1)
	}
	for i, field := range row.Type.Fields {
		add(field, expr.Field(row, i))
	}
}

// starValue binds t.* where one value is wanted.
func (s *scope) starValue(star *ast.Star) *expr.Expr {
	if star.Of != nil {
		return s.expr(star.Of)
	}
	if len(star.Qualifier) == 0 || s.pattern != nil {
		at(star).fail(sqlerr.SyntaxError, `syntax error at or near "*"`)
	}
	owner, it := s.findItem(star.Qualifier, at(star))
	if it == nil {
		s.missingItem(star.Qualifier[len(star.Qualifier)-1].Name, at(star))
	}
	return owner.wholeRow(it, at(star))
}
