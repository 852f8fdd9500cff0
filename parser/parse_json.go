package parser

import (
	"strings"

	"streamsql/parser/ast"
)

// jsonQuery reads JSON_VALUE, JSON_QUERY or JSON_EXISTS.
func (p *parser) jsonQuery() ast.Expr {
	q := &ast.JSONQuery{Pos: p.pos(), Name: p.takeText()}
	p.expect("(")
	q.Input = p.jsonValue()
	p.expect(",")
	q.Path = p.expr()
	q.Passing = p.jsonPassing()
	if q.Name != "json_exists" {
		q.Returning = p.jsonReturning()
	}
	if q.Name == "json_query" {
		p.jsonWrapping(q)
	}
	p.jsonBehaviors(q)
	p.expect(")")
	return q
}

func (p *parser) jsonPassing() []ast.SelectItem {
	if !p.accept("passing") {
		return nil
	}
	return list(p, func(p *parser) ast.SelectItem {
		value := p.jsonValue()
		p.expect("as")
		return ast.SelectItem{Expr: value, Alias: p.label()}
	})
}

// jsonWrapping reads the WRAPPER and QUOTES clauses, if they are next.
func (p *parser) jsonWrapping(q *ast.JSONQuery) {
	q.Wrapper = p.jsonWrapper()
	if word := p.acceptAny("keep", "omit"); word != "" {
		p.expect("quotes")
		p.acceptSeq("on", "scalar", "string")
		q.OmitQuotes = word == "omit"
	}
}

// jsonBehaviors reads the ON EMPTY and ON ERROR clauses, if they are next.
func (p *parser) jsonBehaviors(q *ast.JSONQuery) {
	for !p.is(")") && !p.is(",") {
		behavior := p.jsonBehavior()
		p.expect("on")
		if q.Name != "json_exists" && q.OnEmpty.Kind == "" && p.accept("empty") {
			q.OnEmpty = behavior
			continue
		}
		p.expect("error")
		q.OnError = behavior
		break
	}
}

// jsonValue reads an expression. With FORMAT JSON its text is JSON, not a string.
func (p *parser) jsonValue() ast.Expr { return p.jsonFormatted(p.expr()) }

func (p *parser) jsonFormatted(e ast.Expr) ast.Expr {
	if at := p.pos(); p.jsonFormat() {
		return jsonCast(at, e, "json")
	}
	return e
}

func jsonCast(at ast.Pos, e ast.Expr, to string) ast.Expr {
	return &ast.Cast{Pos: at, Expr: e, Type: &ast.Type{Pos: at, Name: to}}
}

func (p *parser) jsonFormat() bool {
	if !p.acceptSeq("format", "json") {
		return false
	}
	if p.accept("encoding") {
		p.expect("utf8")
	}
	return true
}

func (p *parser) jsonReturning() *ast.Type {
	if !p.accept("returning") {
		return nil
	}
	t := p.typeName()
	p.jsonFormat()
	return t
}

func (p *parser) jsonWrapper() ast.JSONWrapper {
	wrapper := ast.WithoutWrapper
	switch p.acceptAny("with", "without") {
	case "":
		return wrapper
	case "with":
		wrapper = ast.UnconditionalWrapper
		if p.acceptAny("conditional", "unconditional") == "conditional" {
			wrapper = ast.ConditionalWrapper
		}
	}
	p.accept("array")
	p.expect("wrapper")
	return wrapper
}

func (p *parser) jsonBehavior() ast.JSONBehavior {
	behavior := ast.JSONBehavior{Kind: p.expectAny("error", "null", "true", "false", "unknown", "empty", "default")}
	switch behavior.Kind {
	case "default":
		behavior.Default = p.expr()
	case "empty":
		behavior.Kind = "empty array"
		if p.acceptAny("array", "object") == "object" {
			behavior.Kind = "empty object"
		}
	}
	return behavior
}

// uniqueKeys reads {WITH | WITHOUT} UNIQUE [KEYS], if it is next.
func (p *parser) uniqueKeys() bool {
	unique := p.acceptSeq("with", "unique")
	if unique || p.acceptSeq("without", "unique") {
		p.accept("keys")
	}
	return unique
}

// jsonConstructor reads JSON_OBJECT, JSON_ARRAY or one of their aggregates.
func (p *parser) jsonConstructor() ast.Expr {
	c := &ast.JSONConstructor{Pos: p.pos(), Name: p.takeText()}
	object, aggregate := strings.HasPrefix(c.Name, "json_object"), strings.HasSuffix(c.Name, "agg")
	p.expect("(")
	switch {
	case !aggregate && (p.is(")") || p.is("returning") || p.isSeq("null", "on") || p.isSeq("absent", "on")):
	case object:
		if legacy := p.jsonMembers(c, aggregate); legacy != nil {
			return legacy
		}
	case aggregate:
		c.Values = []ast.Expr{p.jsonValue()}
		c.OrderBy = p.orderBy()
	case p.startsQuery(0):
		c.Query = p.query()
	default:
		c.Values = list(p, (*parser).jsonValue)
	}
	c.AbsentOnNull = !object
	if word := p.acceptAny("null", "absent"); word != "" {
		p.expect("on", "null")
		c.AbsentOnNull = word == "absent"
	}
	c.UniqueKeys = object && p.uniqueKeys()
	c.Returning = p.jsonReturning()
	p.expect(")")
	if aggregate {
		c.Filter, c.Over = p.filter(), p.over()
	}
	return c
}

// jsonMembers reads pairs of keys and values. If it finds the plain arguments of
// the older json_object function instead, it returns that whole call.
func (p *parser) jsonMembers(c *ast.JSONConstructor, single bool) (legacy *ast.Call) {
	for {
		if p.startsKeyMarker() {
			p.next()
		}
		key := p.expr()
		if !single && c.Keys == nil && (p.is(",") || p.is(")")) {
			legacy = call(c.Pos, c.Name, p.exprListFrom(key)...)
			p.expect(")")
			return legacy
		}
		p.expectAny(":", "value")
		c.Keys, c.Values = append(c.Keys, key), append(c.Values, p.jsonValue())
		if single || !p.accept(",") {
			return nil
		}
	}
}

// startsKeyMarker tells the word KEY before a member from a column named key.
func (p *parser) startsKeyMarker() bool {
	next := p.peek(1)
	return p.is("key") && (next.kind == tokenString || next.is("cast") || next.isName() && !next.is("value"))
}

// jsonConversion reads JSON(), JSON_SCALAR() or JSON_SERIALIZE() as the cast or
// call that does the same.
func (p *parser) jsonConversion() ast.Expr {
	at, name := p.pos(), p.takeText()
	p.expect("(")
	e := p.jsonValue()
	switch name {
	case "json":
		if keysAt := p.pos(); p.uniqueKeys() {
			p.refuse(keysAt, "JSON(... WITH UNIQUE KEYS)", "Test the text with IS JSON WITH UNIQUE KEYS.")
		}
		e = jsonCast(at, e, "json")
	case "json_scalar":
		e = call(at, name, e)
	default:
		e = call(at, name, jsonCast(at, e, "json"))
		if t := p.jsonReturning(); t != nil {
			e = &ast.Cast{Pos: at, Expr: e, Type: t}
		}
	}
	p.expect(")")
	return e
}
