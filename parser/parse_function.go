package parser

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

const sqlFunctionHint = "Write CREATE FUNCTION f(...) RETURNS type LANGUAGE sql RETURN expression."

func (p *parser) createFunction(c creation) ast.Statement {
	s := &ast.CreateFunction{OrReplace: c.orReplace, Temporary: c.temporary, IfNotExists: c.ifNotExists}
	if s.Name = p.functionName(); p.is("as") {
		p.refuse(p.pos(), "a function in Java, Scala or Python", sqlFunctionHint)
	}
	s.Parameters = optionalList(p, (*parser).parameter)
	if !p.isSeq("returns", "null") && p.accept("returns") {
		if p.is("table") {
			p.refuse(p.pos(), "RETURNS TABLE", "A function returns one value. Use a view for a set of rows.")
		}
		s.Returns = p.typeName()
	}
	// The language may follow the body, and decides whether the body is ours to read.
	var quoted *ast.Literal
	for !p.atEnd() {
		switch at := p.pos(); {
		case p.functionAttribute(s):
		case quoted != nil || s.Body.Expr != nil:
			p.unexpected()
		case p.accept("as"):
			quoted = p.stringLiteral()
		case p.is("return"):
			s.Body = p.functionBody()
		case p.acceptSeq("begin", "atomic"):
			s.Body = p.functionBody()
			p.expect(";")
			p.requireBodyEnd(at, p.accept("end"))
		default:
			p.unexpected()
		}
	}
	if quoted != nil {
		s.Body, s.BodyQuoted = quotedBody(quoted), true
	}
	switch {
	case s.Body.Expr == nil:
		abort(sqlerr.New(sqlerr.InvalidFunctionDefinition, "no function body specified").At(int(s.Name.Pos)))
	case s.Returns == nil:
		abort(sqlerr.New(sqlerr.InvalidFunctionDefinition, "function result type must be specified").At(int(s.Name.Pos)))
	}
	p.params = 0 // In a body, $n is the function's argument.
	return s
}

func (p *parser) parameter() (parameter ast.Parameter) {
	p.parameterMode()
	if p.startsParameterName() {
		parameter.Name = p.label()
		p.parameterMode()
	}
	parameter.Type = p.typeName()
	if p.acceptAny("default", "=") != "" {
		parameter.Default = p.sourceExpr()
	}
	return parameter
}

func (p *parser) parameterMode() {
	p.accept("in")
	if p.is("out") || p.is("inout") || p.is("variadic") {
		p.refuse(p.pos(), "the parameter mode "+upper(p.tok.text), sqlFunctionHint)
	}
}

// startsParameterName reports whether the current word is a name before a type,
// and not the type itself.
func (p *parser) startsParameterName() bool {
	next := p.peek(1)
	if !p.tok.isFunctionName() || !next.isLabel() || p.isSeq("double", "precision") {
		return false
	}
	return !next.is("default") && (!next.is("array") || p.peek(2).is("<"))
}

// functionAttribute reads one attribute, if one is next. Those that only advise
// PostgreSQL's planner change nothing.
func (p *parser) functionAttribute(s *ast.CreateFunction) bool {
	at := p.pos()
	switch {
	case p.accept("language"):
		if p.tok.kind != tokenString && !p.tok.isLabel() {
			p.unexpected()
		}
		if language := fold(p.takeText()); language != "sql" {
			p.refuse(at, "LANGUAGE "+clip(language), sqlFunctionHint)
		}
	case p.is("immutable"), p.is("stable"), p.is("volatile"):
		s.Volatility = p.takeText()
	case p.accept("strict"):
		s.Strict = true
	case p.acceptSeq("returns", "null"):
		p.expect("on", "null", "input")
		s.Strict = true
	case p.accept("called"):
		p.expect("on", "null", "input")
	case p.accept("parallel"):
		p.expectAny("safe", "restricted", "unsafe")
	case p.accept("cost"):
		p.signedNumber()
	case p.accept("security"), p.acceptSeq("external", "security"):
		s.Definer = p.expectAny("invoker", "definer") == "definer"
	case p.accept("leakproof"), p.acceptSeq("not", "leakproof"):
	case p.is("set"), p.is("window"), p.is("support"), p.is("transform"):
		p.refuse(at, "CREATE FUNCTION ... "+upper(p.tok.text), sqlFunctionHint)
	default:
		return false
	}
	return true
}

// quotedBody parses a body that was given as a string, and places any error at it.
func quotedBody(text *ast.Literal) ast.SourceExpr {
	body, err := run(text.Value, func(p *parser) ast.SourceExpr {
		body := p.functionBody()
		if p.accept(";") {
			p.requireBodyEnd(p.pos(), p.tok.kind == tokenEOF)
		}
		return body
	})
	if err != nil {
		placed := *sqlerr.From(err)
		placed.Position = int(text.Pos)
		abort(&placed)
	}
	return body
}

func (p *parser) requireBodyEnd(at ast.Pos, ended bool) {
	if !ended {
		p.refuse(at, "a function of several statements", sqlFunctionHint)
	}
}

// functionBody reads RETURN expression, or a query.
func (p *parser) functionBody() ast.SourceExpr {
	if p.accept("return") {
		return *p.sourceExpr()
	}
	at := p.pos()
	if p.is("insert") || p.is("update") || p.is("delete") {
		p.refuse(at, "a function that writes", sqlFunctionHint)
	}
	q := p.query()
	text := p.textFrom(at)
	if value := loneValue(q); value != nil {
		// Reading the text again is the simplest way to learn where the value ends.
		written, err := run(text, func(p *parser) string {
			p.expect("select")
			written := p.sourceExpr().Text
			for p.tok.kind != tokenEOF {
				p.next()
			}
			return written
		})
		if err == nil {
			return ast.SourceExpr{Expr: value, Text: written}
		}
	}
	return ast.SourceExpr{Expr: &ast.Subquery{Pos: at, Query: q}, Text: "(" + text + ")"}
}

// loneValue returns the expression of a query that is only SELECT expr, or nil.
func loneValue(q *ast.Query) ast.Expr {
	s, ok := q.Body.(*ast.Select)
	if !ok || hasClauses(q) || len(s.Items) != 1 || s.Distinct || s.DistinctOn != nil || s.From != nil ||
		s.Where != nil || s.GroupBy != nil || s.Having != nil || s.Windows != nil || s.Qualify != nil {
		return nil
	}
	return s.Items[0].Expr
}
