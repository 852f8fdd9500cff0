package parser

import (
	"strings"

	"streamsql/parser/ast"
)

// plainCall reads the parentheses that follow a function's name.
func (p *parser) plainCall(name ast.Name) *ast.Call {
	c := &ast.Call{Pos: name.Pos, Name: name}
	p.expect("(")
	switch {
	case p.accept("*"):
		c.Star = true
	case !p.is(")"):
		c.Distinct = p.acceptAny("distinct", "all") == "distinct"
		p.arguments(c)
		p.nullTreatment(c)
		c.OrderBy = p.orderBy()
	}
	p.expect(")")
	return c
}

// functionCall reads a plainCall, and the clauses of aggregates and window functions.
func (p *parser) functionCall(name ast.Name) *ast.Call {
	c := p.plainCall(name)
	if at := p.pos(); p.acceptSeq("within", "group") {
		if c.OrderBy != nil {
			p.failAt(at, "cannot use multiple ORDER BY clauses with WITHIN GROUP")
		}
		p.expect("(", "order", "by")
		c.WithinGroup, c.OrderBy = true, list(p, (*parser).orderItem)
		p.expect(")")
	}
	c.Filter = p.filter()
	p.nullTreatment(c)
	c.Over = p.over()
	return c
}

// arguments appends one or more arguments to c.
func (p *parser) arguments(c *ast.Call) {
	for {
		c.Variadic = p.accept("variadic")
		switch {
		case p.startsNamedArgument():
			if c.ArgNames == nil {
				c.ArgNames = make([]string, len(c.Args))
			}
			c.ArgNames = append(c.ArgNames, p.label().Name)
			p.next()
		case c.ArgNames != nil:
			p.failAt(p.pos(), "positional argument cannot follow named argument")
		}
		c.Args = append(c.Args, p.expr())
		if c.Variadic || !p.accept(",") {
			return
		}
	}
}

func (p *parser) startsNamedArgument() bool {
	return p.tok.isLabel() && (p.peek(1).is("=>") || p.peek(1).is(":="))
}

func (p *parser) nullTreatment(c *ast.Call) {
	if p.acceptSeq("ignore", "nulls") {
		c.IgnoreNulls = true
	} else {
		p.acceptSeq("respect", "nulls")
	}
}

func (p *parser) filter() ast.Expr {
	if !p.accept("filter") {
		return nil
	}
	p.expect("(", "where")
	condition := p.expr()
	p.expect(")")
	return condition
}

// specialForm reads a function whose arguments have a syntax of their own, or
// returns nil. The current token is a word, and the next a parenthesis.
func (p *parser) specialForm() ast.Expr {
	at, word := p.pos(), p.tok.text
	var arguments func(*parser, *ast.Call)
	switch word {
	case "cast", "try_cast":
		return p.indirection(p.cast())
	case "exists":
		p.next()
		return &ast.Subquery{Pos: at, Kind: ast.ExistsSubquery, Query: p.parenQuery()}
	case "row":
		p.next()
		return p.overlaps(&ast.Row{Pos: at, Fields: optionalList(p, (*parser).expr), Explicit: true})
	case "json_value", "json_query", "json_exists":
		return p.jsonQuery()
	case "json_object", "json_array", "json_objectagg", "json_arrayagg":
		return p.jsonConstructor()
	case "json", "json_scalar", "json_serialize":
		return p.jsonConversion()
	case "treat", "xmlconcat", "xmlelement", "xmlexists", "xmlforest", "xmlparse",
		"xmlpi", "xmlroot", "xmlserialize", "xmltable":
		p.refuse(at, upper(word), "Compute the value in the client.")
	case "merge_action":
		p.next()
		p.expect("(", ")")
		return &ast.Call{Pos: at, Name: ast.Name{Pos: at, Name: word}}
	case "coalesce", "greatest", "least", "grouping":
		arguments = func(p *parser, c *ast.Call) { c.Args = p.exprList() }
	case "nullif":
		arguments = (*parser).nullifArguments
	case "extract":
		arguments = (*parser).extractArguments
	case "substring":
		arguments = (*parser).substringArguments
	case "overlay":
		arguments = (*parser).overlayArguments
	case "position":
		arguments = (*parser).positionArguments
	case "trim":
		arguments = (*parser).trimArguments
	case "normalize":
		arguments = (*parser).normalizeArguments
	case "timestampadd", "timestampdiff":
		arguments = (*parser).unitFirstArguments
	case "floor", "ceil", "ceiling":
		arguments = (*parser).roundingArguments
	default:
		return nil
	}
	c := call(at, word)
	p.expect(word, "(")
	arguments(p, c)
	p.expect(")")
	return p.indirection(c)
}

func (p *parser) cast() ast.Expr {
	cast := &ast.Cast{Pos: p.pos(), Try: p.takeText() == "try_cast"}
	p.expect("(")
	cast.Expr = p.expr()
	p.expect("as")
	cast.Type = p.nullableType()
	p.expect(")")
	return cast
}

// moreArguments reads the rest of an ordinary argument list.
func (p *parser) moreArguments(c *ast.Call) {
	if p.accept(",") {
		p.arguments(c)
	}
}

func (p *parser) nullifArguments(c *ast.Call) {
	first := p.expr()
	p.expect(",")
	c.Args = []ast.Expr{first, p.expr()}
}

// timeUnit reads a unit, written as a word or a string, as a string constant.
func (p *parser) timeUnit() ast.Expr {
	if p.tok.kind == tokenString {
		return p.stringLiteral()
	}
	unit := p.ident()
	return p.literal(unit.Pos, ast.String, strings.TrimPrefix(unit.Name, "sql_tsi_"))
}

func (p *parser) extractArguments(c *ast.Call) {
	field := p.timeUnit()
	p.expect("from")
	c.Args = []ast.Expr{field, p.expr()}
}

func (p *parser) unitFirstArguments(c *ast.Call) {
	c.Args = []ast.Expr{p.timeUnit()}
	p.moreArguments(c)
}

func (p *parser) roundingArguments(c *ast.Call) {
	if p.is(")") {
		return
	}
	if p.arguments(c); c.ArgNames == nil && p.accept("to") {
		c.Args = append(c.Args, p.timeUnit())
	}
}

func (p *parser) substringArguments(c *ast.Call) {
	c.Args = []ast.Expr{p.expr()}
	switch at := p.pos(); {
	case p.accept("from"):
		c.Args = append(c.Args, p.expr())
		if p.accept("for") {
			c.Args = append(c.Args, p.expr())
		}
	case p.accept("for"):
		length := p.expr()
		start := p.exprAfter("from")
		if start == nil {
			// The cast keeps a string from choosing the form that takes a pattern.
			start = p.literal(at, ast.Integer, "1")
			length = &ast.Cast{Pos: at, Expr: length, Type: &ast.Type{Pos: at, Name: "int4"}}
		}
		c.Args = append(c.Args, start, length)
	case p.accept("similar"):
		pattern := p.expr()
		p.expect("escape")
		c.Args = append(c.Args, pattern, p.expr())
	default:
		p.moreArguments(c)
	}
}

func (p *parser) overlayArguments(c *ast.Call) {
	c.Args = []ast.Expr{p.expr()}
	if !p.accept("placing") {
		p.moreArguments(c)
		return
	}
	replacement := p.expr()
	p.expect("from")
	c.Args = append(c.Args, replacement, p.expr())
	if p.accept("for") {
		c.Args = append(c.Args, p.expr())
	}
}

func (p *parser) positionArguments(c *ast.Call) {
	sought := p.exprAbove(precPredicate)
	p.expect("in")
	c.Args = []ast.Expr{p.expr(), sought}
	if p.accept("from") { // Flink's starting place
		c.Args = append(c.Args, p.expr())
	}
}

func (p *parser) trimArguments(c *ast.Call) {
	name := "btrim"
	switch p.acceptAny("both", "leading", "trailing") {
	case "leading":
		name = "ltrim"
	case "trailing":
		name = "rtrim"
	}
	c.Name.Name, c.Name.Spelling = name, name
	if p.accept("from") {
		c.Args = p.exprList()
		return
	}
	if first := p.expr(); p.accept("from") {
		c.Args = append(p.exprList(), first)
	} else {
		c.Args = p.exprListFrom(first)
	}
}

func (p *parser) normalizeArguments(c *ast.Call) {
	c.Args = []ast.Expr{p.expr()}
	if p.accept(",") {
		c.Args = append(c.Args, p.normalForm())
	}
}
