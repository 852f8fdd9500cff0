package bind

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// columnRef resolves a dotted name. PostgreSQL's readings come first, and then those in which the last parts are fields.
func (s *scope) columnRef(ref *ast.ColumnRef) *expr.Expr {
	if s.pattern != nil {
		return s.patternColumn(ref)
	}
	if e := s.mysqlAlias(ref); e != nil {
		return e
	}
	p, parts := at(ref), ref.Parts
	for n := len(parts) - 1; n > 0; n-- {
		owner, it := s.findItem(parts[:n], p)
		if it == nil {
			continue
		}
		if c := it.find(parts[n].Name, p); c != nil {
			return fields(owner.read(c, p), parts[n+1:], p)
		}
		if r := it.relation; r != nil && r.Kind == catalog.SystemView && n == len(parts)-1 && parts[n].Name == "tableoid" {
			return p.must(expr.Cast(expr.Int(changelog.Int4, int64(r.ID)), changelog.OID.Type(), expr.Implicit))
		}
		if _, c := s.findColumn(parts[0].Name, p); c == nil || c.Type.Kind != changelog.Row {
			s.missingColumn(it.name+"."+parts[n].Name, parts[n].Name, p)
		}
	}
	if owner, c := s.findColumn(parts[0].Name, p); c != nil && (len(parts) == 1 || c.Type.Kind == changelog.Row) {
		return fields(owner.read(c, p), parts[1:], p)
	}
	if e := s.otherName(parts, p); e != nil {
		return e
	}
	if len(parts) == 1 {
		s.missingColumn(`"`+parts[0].Name+`"`, parts[0].Name, p)
	}
	s.missingItem(parts[len(parts)-2].Name, p)
	return nil
}

// otherName resolves a name that is no column: a whole row, an entry of the select
// list in QUALIFY, or a function's parameter. It returns nil for any other.
func (s *scope) otherName(parts []ast.Ident, p place) *expr.Expr {
	if owner, it := s.findItem(parts, p); it != nil && !s.mysql {
		return owner.wholeRow(it, p)
	}
	if len(parts) == 1 && s.clause == qualifyClause {
		if i := s.targetNamed(qualifyClause, parts[0]); i >= 0 {
			s.uses = append(s.uses, s.targets[i].uses...)
			return s.targets[i].expr
		}
	}
	if s.function == nil {
		return nil
	}
	if len(parts) > 1 && parts[0].Name == s.function.Name {
		parts = parts[1:]
	}
	if i := columnNamed(s.function.Parameters, parts[0].Name); i >= 0 {
		return fields(expr.Param(i, s.params[i]), parts[1:], p)
	}
	return nil
}

func columnNamed(columns []changelog.Column, name string) int {
	return slices.IndexFunc(columns, func(c changelog.Column) bool { return c.Name == name })
}

// findColumn returns the column that a bare name means, or nil, and its scope.
func (s *scope) findColumn(name string, p place) (*scope, *column) {
	for ; s != nil; s = s.parent {
		if c := s.ownColumn(name, p); c != nil {
			return s, c
		}
	}
	return nil, nil
}

func (s *scope) ownColumn(name string, p place) (found *column) {
	for _, it := range s.items {
		if it.qualifiedOnly {
			continue
		}
		if c := it.find(name, p); c != nil {
			if found != nil {
				p.fail(sqlerr.AmbiguousColumn, "column reference %q is ambiguous", name)
			}
			found = c
			it.checkUsable(p)
		}
	}
	return found
}

// findItem returns the item that [[database.]schema.]name means, or nil, and its scope.
func (s *scope) findItem(parts []ast.Ident, p place) (*scope, *item) {
	n := len(parts)
	if n > 3 || n == 3 && parts[0].Name != s.Database {
		return nil, nil
	}
	for ; s != nil; s = s.parent {
		var found *item
		for _, it := range s.items {
			if it.name != parts[n-1].Name || n > 1 && (it.relation == nil || it.aliased || it.relation.Schema != parts[n-2].Name) {
				continue
			}
			if found != nil {
				p.fail(ambiguousAlias, "table reference %q is ambiguous", it.name)
			}
			found = it
		}
		if found != nil {
			found.checkUsable(p)
			return s, found
		}
	}
	return nil, nil
}

const ambiguousAlias sqlerr.Code = "42P09"

func (it *item) checkUsable(p place) {
	if it.barred {
		p.check(sqlerr.New(sqlerr.InvalidColumnReference, "invalid reference to FROM-clause entry for table %q", it.name).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}
}

func (s *scope) missingItem(name string, p place) {
	invalid := sqlerr.New(sqlerr.UndefinedTable, "invalid reference to FROM-clause entry for table %q", name)
	for ; s != nil; s = s.parent {
		for _, it := range s.all {
			switch {
			case it.name == name:
				p.check(invalid.WithDetail("There is an entry for table %q, but it cannot be referenced from this part of the query.", name))
			case it.relation != nil && it.relation.Name == name:
				p.check(invalid.WithHint("Perhaps you meant to reference the table alias %q.", it.name))
			}
		}
	}
	p.fail(sqlerr.UndefinedTable, "missing FROM-clause entry for table %q", name)
}

func (s *scope) missingColumn(shown, name string, p place) {
	err := sqlerr.New(sqlerr.UndefinedColumn, "column %s does not exist", shown)
	var names, owners []string
	for ; s != nil; s = s.parent {
		for _, it := range s.items {
			for i := 0; it.name != "" && i < len(it.columns); i++ {
				names, owners = append(names, it.columns[i].Name), append(owners, it.name)
			}
		}
	}
	if nearest, near := option.Nearest(name, names); near {
		err = err.WithHint("Perhaps you meant to reference the column %q.", owners[slices.Index(names, nearest)]+"."+nearest)
	}
	p.check(err)
}

// fields selects each of the names in turn.
func fields(e *expr.Expr, names []ast.Ident, p place) *expr.Expr {
	for _, name := range names {
		if e.Type.Kind != changelog.Row {
			p.fail(sqlerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name.Name, e.Type.Base())
		}
		i := columnNamed(e.Type.Fields, name.Name)
		if i < 0 {
			p.fail(sqlerr.UndefinedColumn, "could not identify column %q in record data type", name.Name)
		}
		e = expr.Field(e, i)
	}
	return e
}

// resultName returns PostgreSQL's name for the column of an expression. A weak one gives way to that of a cast.
func (b *binder) resultName(e ast.Expr) (name changelog.Column, strong bool) {
	word := func(name string) changelog.Column { return changelog.Column{Name: name} }
	switch e := e.(type) {
	case *ast.ColumnRef:
		return Name(e.Parts[len(e.Parts)-1]), true
	case *ast.FieldRef:
		return Name(e.Field), true
	case *ast.Subscript:
		return b.resultName(e.Expr)
	case *ast.Collate:
		return b.resultName(e.Expr)
	case *ast.Call:
		return word(e.Name.Name), true
	case *ast.JSONQuery:
		return word(e.Name), true
	case *ast.JSONConstructor:
		return word(e.Name), true
	case *ast.Array:
		return word("array"), true
	case *ast.Map:
		return word("map"), true
	case *ast.Row:
		return word("row"), true
	case *ast.Subquery:
		return b.subqueryNames[e], true
	case *ast.Cast:
		if name, strong := b.resultName(e.Expr); strong {
			return name, true
		}
		t := e.Type
		for t.Name == ast.TypeArray {
			t = t.Elem
		}
		return word(t.Name), false
	case *ast.Case:
		if name, strong := b.resultName(e.Else); strong {
			return name, true
		}
		return word("case"), false
	}
	return word("?column?"), false
}
