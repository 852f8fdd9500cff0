package bind

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// nestingFor has arrays of arrays built as in Flink, if t holds one, until the returned function is called.
func (b *binder) nestingFor(t changelog.Type) (restore func()) {
	before := b.nestsArrays
	b.nestsArrays = before || t.HoldsNestedArray()
	return func() { b.nestsArrays = before }
}

// collected returns the type of an array that is made of values of elem.
func (b *binder) collected(elem changelog.Type) changelog.Type {
	if elem.IsFlatArray() && !b.nestsArrays {
		elem = elem.Elem()
	}
	return changelog.ArrayOf(elem)
}

func (s *scope) array(a *ast.Array) *expr.Expr {
	if len(a.Elems) == 0 {
		at(a).check(sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	}
	e := at(a).must(expr.Array(s.exprs(a.Elems)...))
	if s.nestsArrays {
		return e
	}
	return expr.Stacked(e)
}

// castArray casts each element of a constructor, so that they need no common type of their own.
func (s *scope) castArray(array *ast.Array, to changelog.Type) *expr.Expr {
	inner := to
	if to.IsNestedArray() {
		inner = to.Elem()
	}
	elems, elemType := make([]*expr.Expr, len(array.Elems)), to.Elem()
	for i, elem := range array.Elems {
		if nested, ok := elem.(*ast.Array); ok {
			elems[i] = s.castArray(nested, inner)
		} else {
			elems[i] = s.expr(elem)
		}
		if elems[i].Type.Kind == changelog.Array {
			elemType = inner
		}
	}
	for i, e := range elems {
		elems[i] = s.cast(at(array.Elems[i]), e, elemType, expr.Explicit)
	}
	e := &expr.Expr{Op: expr.OpArray, Type: changelog.ArrayOf(elemType), Args: elems}
	if to.IsNestedArray() {
		return e
	}
	return expr.Stacked(e)
}

// subscript binds a run of subscripts. Those of an array of several dimensions apply together.
func (s *scope) subscript(last *ast.Subscript) *expr.Expr {
	run := []*ast.Subscript{last}
	for sub := last; sub.Continues; run = append(run, sub) {
		sub = sub.Expr.(*ast.Subscript)
	}
	slices.Reverse(run)
	e := s.expr(run[0].Expr)
	for i, sub := range run {
		switch p, kind := at(sub), e.Type.Kind; {
		case e.Type.IsFlatArray() && e.Type.Elem().Kind != changelog.Map:
			return s.arrayPart(e, run[i:])
		case kind == changelog.Array:
			e = s.arrayPart(e, run[i:i+1])
		case kind != changelog.Map && kind != changelog.JSONB:
			start(sub).fail(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type.Base())
		case sub.Slice:
			p.fail(sqlerr.DatatypeMismatch, "%s subscript does not support slices", kind)
		case kind == changelog.Map:
			e = p.call("subscript", e, s.expr(sub.Index))
		default:
			step := s.cast(p, s.expr(sub.Index), changelog.Text.Type(), expr.Assignment)
			e = p.call("#>", e, p.must(expr.Array(step)))
		}
	}
	return e
}

// index binds a subscript of an array, for which absent stands if it is left out.
func (s *scope) index(index ast.Expr, absent int64) *expr.Expr {
	if index == nil {
		return expr.Int(changelog.Int4, absent)
	}
	bound := s.expr(index)
	if !expr.CanCast(bound.Type, changelog.Int4.Type(), expr.Assignment) {
		at(index).fail(sqlerr.DatatypeMismatch, "array subscript must have type integer")
	}
	return s.cast(at(index), bound, changelog.Int4.Type(), expr.Assignment)
}

// arrayPart is an element, or a slice if any subscript is one. There [n] stands for [1:n].
func (s *scope) arrayPart(array *expr.Expr, run []*ast.Subscript) *expr.Expr {
	p, name, args := at(run[0]), "subscript", []*expr.Expr{array}
	if len(run) > changelog.MaxDimensions {
		p.check(changelog.ErrDimensions)
	}
	if slices.ContainsFunc(run, func(sub *ast.Subscript) bool { return sub.Slice }) {
		name = "slice"
	}
	for _, sub := range run {
		switch {
		case sub.Slice:
			args = append(args, s.index(sub.Index, array.Type.FirstSubscript()), s.index(sub.Upper, math.MaxInt32))
		case name == "slice":
			args = append(args, s.index(nil, 1), s.index(sub.Index, 1))
		default:
			args = append(args, s.index(sub.Index, 1))
		}
	}
	return p.call(name, args...)
}

// withElement binds SET column[subscripts] = value. Array is what earlier assignments made of the column, or nil.
func (t *table) withElement(s *scope, position int, array *expr.Expr, a ast.Assignment) *expr.Expr {
	column, p := t.relation.Columns[position].Column, at(a.Columns[0])
	switch kind := column.Type.Kind; {
	case kind == changelog.JSONB:
		p.refuse("assignment to a part of a jsonb column", "Assign the whole column, with jsonb_set.")
	case kind == changelog.Map, column.Type.IsNestedArray() && len(a.Subscripts) > 1:
		p.refuse("assignment to a part of a map or of an inner array", "Assign the whole column.")
	case kind != changelog.Array:
		p.fail(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", column.Type.Base())
	case isDefault(a.Value):
		at(a.Value).refuse("setting an array element to DEFAULT", "Give the value.")
	}
	if array == nil {
		array = s.items[0].at(position).expr()
	}
	column.Type = column.Type.Elem()
	args := []*expr.Expr{array, t.assign(column, s.expr(a.Value), "expression", at(a.Value))}
	for _, subscript := range a.Subscripts {
		args = append(args, s.index(subscript, 0))
	}
	return t.assigned(position, p.call("with_element", args...), p)
}
