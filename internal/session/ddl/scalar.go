package ddl

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/parser/mysql"
	"streamsql/planner/bind"
)

// stored returns the form in which a table keeps an expression.
func stored(s *bind.Scalar) *catalog.Bound {
	bound := s.Bound
	for _, use := range s.DependsOn {
		bound.Calls = append(bound.Calls, use.ID)
	}
	return &bound
}

// scalar is an expression of a table, and the part of the table that has it.
type scalar struct {
	part  object
	bound catalog.Bound
}

func scalarsOf(r *catalog.Relation) (list []scalar) {
	for i, c := range r.Columns {
		if c.Default != nil {
			list = append(list, scalar{object{class: defaultClass, id: r.ID, position: i}, *c.Default})
		}
		if c.Computed != nil {
			list = append(list, scalar{object{class: columnClass, id: r.ID, position: i}, *c.Computed})
		}
	}
	for _, check := range r.Checks {
		list = append(list, scalar{object{class: checkClass, id: r.ID, name: check.Name}, check.Expr})
	}
	if r.Watermark != nil {
		list = append(list, scalar{object{class: watermarkClass, id: r.ID}, r.Watermark.Expr})
	}
	return list
}

// put makes s the expression of its part of r, which is being edited.
func (s scalar) put(r *catalog.Relation) {
	switch s.part.class {
	case defaultClass:
		r.Columns[s.part.position].Default = &s.bound
	case columnClass:
		r.Columns[s.part.position].Computed = &s.bound
	case checkClass:
		r.Checks[checkIndex(r, s.part.name)].Expr = s.bound
	default:
		r.Watermark = &catalog.Watermark{Column: r.Watermark.Column, Expr: s.bound}
	}
}

// reads reports whether the expression, or the watermark that it is, needs a column.
func (s scalar) reads(r *catalog.Relation, position int) bool {
	if s.part.class == watermarkClass && r.Watermark.Column == position {
		return true
	}
	e, err := bind.LoadScalar(&s.bound)
	return err != nil || slices.Contains(expr.Columns(e), position)
}

// reparse returns the source of a stored expression, which may be nil.
func reparse(bound *catalog.Bound) (*ast.SourceExpr, error) {
	if bound == nil {
		return nil, nil
	}
	parse := parser.ParseExpr
	if bound.MySQL {
		parse = mysql.ParseExpr
	}
	e, err := parse(bound.SQL)
	return &ast.SourceExpr{Expr: e, Text: bound.SQL, MySQL: bound.MySQL}, err
}

// renameIn returns the text of an expression of a table with a column's new name.
func renameIn(bound catalog.Bound, table, from, to string) string {
	text := bound.SQL
	if bound.MySQL {
		return mysql.RenameColumn(text, from, to)
	}
	e, err := parser.ParseExpr(text)
	if err != nil {
		return text
	}
	var found []ast.Ident
	ast.Walk(e, func(e ast.Expr) bool {
		if ref, ok := e.(*ast.ColumnRef); ok {
			part := ref.Parts[0]
			if len(ref.Parts) > 1 && part.Name == table && ref.Parts[1].Name == from {
				part = ref.Parts[1]
			}
			if part.Name == from {
				found = append(found, part)
			}
		}
		return true
	})
	slices.SortFunc(found, func(a, b ast.Ident) int { return b.Position() - a.Position() })
	for _, name := range slices.Compact(found) {
		start := name.Position() - 1
		text = text[:start] + keyword.QuoteIdent(to) + text[identEnd(text, start, name):]
	}
	return text
}

// identEnd returns the offset after the identifier that starts at an offset.
func identEnd(text string, start int, name ast.Ident) int {
	quote := text[start]
	if quote != '"' && quote != '`' {
		return min(start+len(name.Spelling), len(text))
	}
	for i := start + 1; i < len(text); i++ {
		if text[i] == quote {
			if i++; i == len(text) || text[i] != quote {
				return i
			}
		}
	}
	return len(text)
}

// settle derives the fields of a table that follow from the others.
func settle(r *catalog.Relation) {
	var calls []catalog.Dependency
	for _, s := range scalarsOf(r) {
		for _, id := range s.bound.Calls {
			calls = append(calls, catalog.Dependency{ID: id})
		}
	}
	r.DependsOn = mergeUses(calls)
	r.AppendOnly = r.Kind == catalog.StoredTable && timeColumn(r) >= 0 && !r.Keyed
}
