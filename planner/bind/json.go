package bind

import (
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// jsonQuery binds JSON_VALUE, JSON_QUERY or JSON_EXISTS.
func (s *scope) jsonQuery(q *ast.JSONQuery) *expr.Expr {
	p := at(q)
	args := []*expr.Expr{settled(s.expr(q.Input)), s.expr(q.Path), s.jsonVariables(q.Passing, p)}
	call := func(name string, words ...string) *expr.Expr {
		all := append(make([]*expr.Expr, 0, len(args)+len(words)), args...)
		for _, word := range words {
			all = append(all, expr.Text(word))
		}
		if name == "json_query" {
			all = append(all, expr.Text([...]string{"without", "conditional", "unconditional"}[q.Wrapper]))
		}
		return p.call(name, all...)
	}
	if q.Name == "json_exists" {
		return call(q.Name, cmp.Or(q.OnError.Kind, "false"))
	}
	to := changelog.JSONB.Type()
	if q.Returning != nil {
		to = typeOf(q.Returning)
	} else if q.Name == "json_value" {
		to = changelog.Text.Type()
	}
	convert := func(e *expr.Expr) *expr.Expr {
		if q.OmitQuotes {
			e = p.call("json_unquote", s.cast(p, e, changelog.Text.Type(), expr.Explicit))
		} else if e.Type.Kind == changelog.JSONB && (to.Kind == changelog.Array || to.Kind == changelog.Row) {
			return populated(e, to, p)
		} else if !expr.CanCast(e.Type, to, expr.Explicit) {
			e = s.cast(p, e, changelog.Text.Type(), expr.Explicit)
		}
		if to.Kind.IsText() && to.Modified { // What is too long is an error, and is not cut off.
			return s.cast(p, s.cast(p, e, changelog.Text.Type(), expr.Explicit), to, expr.Assignment)
		}
		return s.cast(p, e, to, expr.Explicit)
	}
	onEmpty, onError := s.jsonFallback(q.OnEmpty, to, p), s.jsonFallback(q.OnError, to, p)
	if q.OnError.Kind == "error" && onEmpty == nil {
		return convert(call(q.Name, cmp.Or(q.OnEmpty.Kind, "null"), "error"))
	}
	result := convert(call(q.Name, "null", "null"))
	if q.OnError.Kind == "error" {
		result = convert(call(q.Name, "null", "error"))
	} else if result.Op != expr.OpCall || q.OmitQuotes {
		result = expr.Try(result)
	}
	if onEmpty == nil && onError == nil && q.OnEmpty.Kind != "error" {
		return result
	}
	// The functions know only NULL and ERROR, so any other behaviour needs a test of its own.
	const copies = 3
	s.repeat(result, copies)
	switch {
	case q.OnEmpty.Kind == "error":
		onEmpty = convert(call(q.Name, "error", "null"))
	case onEmpty == nil:
		onEmpty = expr.Null(to)
	}
	arms := []*expr.Expr{expr.Not(call("json_exists", "unknown")), onEmpty}
	if onError != nil {
		arms = append(arms, expr.IsNull(args[0]), expr.Null(to), failing(convert(call(q.Name, "null", "error"))), onError)
	}
	return p.must(expr.Case(append(arms, result)...))
}

// jsonVariables returns the object that a PASSING clause stands for.
func (s *scope) jsonVariables(passing []ast.SelectItem, p place) *expr.Expr {
	if len(passing) == 0 {
		return expr.Literal("{}")
	}
	var pairs []*expr.Expr
	for _, variable := range passing {
		pairs = append(pairs, expr.Text(variable.Alias.Name), s.expr(variable.Expr))
	}
	return p.call("jsonb_build_object", pairs...)
}

// populated reads a JSON array or object as a SQL array or row.
func populated(document *expr.Expr, to changelog.Type, p place) *expr.Expr {
	row := expr.Null(changelog.RowOf(changelog.Column{Name: "value", Type: to}))
	object := p.call("jsonb_build_object", expr.Text("value"), document)
	return expr.Field(p.call("jsonb_populate_record", row, object), 0)
}

// failing is whether e cannot be computed.
func failing(e *expr.Expr) *expr.Expr { return expr.IsNull(expr.Try(expr.IsNull(e))) }

// jsonFallback returns the value that ON EMPTY or ON ERROR gives, or nil for NULL and ERROR.
func (s *scope) jsonFallback(b ast.JSONBehavior, to changelog.Type, p place) *expr.Expr {
	switch b.Kind {
	case "", "null", "error":
	case "default":
		return s.cast(p, s.expr(b.Default), to, expr.Explicit)
	case "empty array":
		return s.cast(p, expr.Literal("[]"), to, expr.Explicit)
	case "empty object":
		return s.cast(p, expr.Literal("{}"), to, expr.Explicit)
	default:
		p.fail(sqlerr.SyntaxError, "invalid ON EMPTY or ON ERROR behavior")
	}
	return nil
}

// jsonConstructor binds JSON_OBJECT, JSON_ARRAY or one of their aggregates.
func (s *scope) jsonConstructor(c *ast.JSONConstructor) *expr.Expr {
	p, absent := at(c), expr.Bool(c.AbsentOnNull)
	var e *expr.Expr
	switch {
	case c.Query != nil:
		before := s.nestsArrays
		s.nestsArrays = true // JSON's arrays may differ in length.
		array := s.subquery(&ast.Subquery{Pos: c.Pos, Kind: ast.ArraySubquery, Query: c.Query})
		s.nestsArrays = before
		e = p.call("to_jsonb", p.call("array_remove", array, expr.Null(array.Type.Elem())))
		e = s.cast(p, e, changelog.JSON.Type(), expr.Explicit)
	case c.Name == "json_object":
		e = p.call(c.Name, append([]*expr.Expr{absent, expr.Bool(c.UniqueKeys)}, s.pairs(c.Keys, c.Values)...)...)
	case c.Name == "json_array":
		e = p.call(c.Name, append([]*expr.Expr{absent}, s.exprs(c.Values)...)...)
	default:
		e = s.call(jsonAggregate(c))
	}
	if c.Returning != nil {
		return s.cast(p, e, typeOf(c.Returning), expr.Explicit)
	}
	if e.Op == expr.OpCall && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Type.Kind == changelog.JSONB }) {
		return s.cast(p, e, changelog.JSONB.Type(), expr.Explicit)
	}
	return e
}

// jsonAggregate returns the call that JSON_ARRAYAGG or JSON_OBJECTAGG stands for.
func jsonAggregate(c *ast.JSONConstructor) *ast.Call {
	name, args := "json_agg", c.Values
	if c.Keys != nil {
		name, args = "json_object_agg", []ast.Expr{c.Keys[0], c.Values[0]}
	}
	if c.UniqueKeys {
		name += "_unique"
	}
	if c.AbsentOnNull {
		name += "_strict"
	}
	return &ast.Call{Pos: c.Pos, Name: ast.Name{Name: name}, Args: args, OrderBy: c.OrderBy, Filter: c.Filter, Over: c.Over}
}
