package parser

import (
	"strconv"

	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// maxParams is the most parameters that the wire protocol can bind.
const maxParams = 65535

// primary reads an operand: anything but an operator's application.
func (p *parser) primary() ast.Expr {
	at := p.pos()
	switch p.tok.kind {
	case tokenInteger:
		return p.literal(at, ast.Integer, p.takeText())
	case tokenNumeric:
		return p.literal(at, ast.Numeric, p.takeText())
	case tokenString:
		return p.literal(at, ast.String, p.takeText())
	case tokenHexString:
		return p.literal(at, ast.HexString, p.takeText())
	case tokenBitString:
		return p.literal(at, ast.BitString, p.takeText())
	case tokenParam:
		return p.indirection(p.param())
	case tokenWord:
		if e := p.keywordExpr(); e != nil {
			return e
		}
		return p.namedExpr()
	case tokenQuoted:
		return p.namedExpr()
	}
	return p.parenthesized()
}

func (p *parser) param() ast.Expr {
	at := p.pos()
	n, err := strconv.Atoi(p.tok.text)
	if err != nil || n < 1 || n > maxParams {
		abort(sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%s", clip(p.tok.text)).At(int(at)))
	}
	p.next()
	p.params = max(p.params, n)
	return p.placeholders.add(ast.Param{Pos: at, Number: n})
}

// keywordExpr reads an operand that a keyword begins, or returns nil.
func (p *parser) keywordExpr() ast.Expr {
	at := p.pos()
	switch p.tok.text {
	case "null":
		p.next()
		return p.literal(at, ast.Null, "")
	case "true", "false":
		return p.literal(at, ast.Boolean, p.takeText())
	case "default":
		p.next()
		return &ast.Default{Pos: at}
	case "case":
		return p.caseExpr()
	case "array":
		p.next()
		if p.is("(") {
			return &ast.Subquery{Pos: at, Kind: ast.ArraySubquery, Query: p.parenQuery()}
		}
		return p.subscripts(p.arrayElements(at))
	case "map":
		if p.peek(1).is("[") && !p.peek(2).is(":") {
			return p.mapOrSubscript()
		}
	case "current_time", "current_timestamp", "localtime", "localtimestamp":
		clock := call(at, p.takeText())
		if !p.acceptSeq("(", ")") && p.accept("(") {
			clock.Args = []ast.Expr{p.literal(p.pos(), ast.Integer, strconv.Itoa(p.integer()))}
			p.expect(")")
		}
		return clock
	case "current_date", "current_schema":
		value := call(at, p.takeText())
		p.acceptSeq("(", ")")
		return value
	case "current_user", "current_role", "session_user", "system_user", "user", "current_catalog":
		return call(at, p.takeText())
	case "collation":
		if p.acceptSeq("collation", "for") {
			return call(at, "pg_collation_for", p.parenExpr())
		}
	case "running", "final":
		if p.inPattern && p.peek(1).isFunctionName() && p.peek(2).is("(") {
			final := p.takeText() == "final"
			c := p.functionCall(p.functionName())
			c.Final = final
			return c
		}
	}
	if p.peek(1).is("(") {
		return p.specialForm()
	}
	return nil
}

// namedExpr reads what starts with a name: a column, a call or a typed literal.
func (p *parser) namedExpr() ast.Expr {
	if p.startsTypedLiteral() {
		return p.typedLiteral()
	}
	if p.peek(1).is("(") && p.tok.isFunctionName() {
		return p.callOrLiteral(p.functionName())
	}
	if p.tok.class&keyword.FunctionOnly != 0 {
		p.next() // The word is fine; what is missing is its parenthesis.
		p.unexpected()
	}
	at := p.pos()
	var space [4]ast.Ident
	read := append(space[:0], p.ident())
	star := false
	for !star && p.accept(".") {
		if star = p.accept("*"); !star {
			read = append(read, p.label())
			p.deepen() // A part may turn out to be a row's field.
		}
	}
	if !star && len(read) > 1 && (p.is("(") || p.tok.kind == tokenString) {
		return p.callOrLiteral(p.nameOf(read))
	}
	parts := p.idents.take(len(read))
	copy(parts, read)
	if star {
		return &ast.Star{Pos: at, Qualifier: parts}
	}
	return p.indirection(p.columns.add(ast.ColumnRef{Pos: at, Parts: parts}))
}

// callOrLiteral reads what follows the name in f(args), type 'text' or
// type(modifiers) 'text'.
func (p *parser) callOrLiteral(name ast.Name) ast.Expr {
	var modifiers []int
	if p.is("(") {
		c := p.functionCall(name)
		if p.tok.kind != tokenString {
			return p.indirection(c)
		}
		for _, arg := range c.Args {
			modifiers = append(modifiers, p.modifierOf(arg))
		}
		if modifiers == nil {
			p.unexpected()
		}
	}
	t := &ast.Type{Pos: name.Pos, Schema: name.Schema, Name: name.Name, Modifiers: modifiers}
	return &ast.Cast{Pos: name.Pos, Expr: p.stringLiteral(), Type: t}
}

func (p *parser) modifierOf(e ast.Expr) int {
	if number, ok := e.(*ast.Literal); ok {
		if n, err := strconv.Atoi(number.Value); err == nil {
			return n
		}
	}
	p.unexpected()
	return 0
}

// indirection reads the subscripts and field selections that follow e.
func (p *parser) indirection(e ast.Expr) ast.Expr {
	for first := e; p.tok.kind == tokenPunct; {
		at := ast.Pos(e.Position())
		switch {
		case p.accept("["):
			var index ast.Expr
			if !p.is(":") {
				index = p.expr()
			}
			_, follows := e.(*ast.Subscript)
			sub := p.subscriptFrom(e, index)
			sub.Continues, e = follows && e != first, sub
		case p.acceptSeq(".", "*"):
			return &ast.Star{Pos: at, Of: e}
		case p.accept("."):
			e = &ast.FieldRef{Pos: at, Expr: e, Field: p.label()}
		default:
			return e
		}
		p.deepen()
	}
	return e
}

// subscripts is indirection that must start with a bracket, as in Flink's ARRAY[1, 2][1].
func (p *parser) subscripts(e ast.Expr) ast.Expr {
	if p.is("[") {
		return p.indirection(e)
	}
	return e
}

// subscriptFrom reads the rest of a subscript whose first bound has been read.
func (p *parser) subscriptFrom(e, index ast.Expr) *ast.Subscript {
	s := &ast.Subscript{Pos: ast.Pos(e.Position()), Expr: e, Index: index, Slice: p.accept(":")}
	if s.Slice && !p.is("]") {
		s.Upper = p.expr()
	}
	p.expect("]")
	return s
}

// mapOrSubscript tells Flink's MAP[k, v] from an element of a column named map.
func (p *parser) mapOrSubscript() ast.Expr {
	name := p.label()
	p.expect("[")
	m := &ast.Map{Pos: name.Pos}
	if p.accept("]") {
		return m
	}
	first := p.expr()
	if !p.is(",") {
		return p.indirection(p.subscriptFrom(&ast.ColumnRef{Pos: name.Pos, Parts: []ast.Ident{name}}, first))
	}
	items := p.exprListFrom(first)
	if len(items)%2 != 0 {
		p.failAt(name.Pos, "MAP needs a value for each key")
	}
	p.expect("]")
	for i := 0; i < len(items); i += 2 {
		m.Keys, m.Values = append(m.Keys, items[i]), append(m.Values, items[i+1])
	}
	return p.subscripts(m)
}

func (p *parser) arrayElements(at ast.Pos) ast.Expr {
	outer := p.descend()
	array := &ast.Array{Pos: at}
	p.expect("[")
	switch {
	case p.is("["):
		array.Elems = list(p, func(p *parser) ast.Expr { return p.arrayElements(p.pos()) })
	case !p.is("]"):
		array.Elems = p.exprList()
	}
	p.expect("]")
	p.ascend(outer)
	return array
}

func (p *parser) caseExpr() ast.Expr {
	c := &ast.Case{Pos: p.pos()}
	p.next()
	if !p.is("when") {
		c.Operand = p.expr()
	}
	searched := false
	for len(c.Whens) == 0 || p.is("when") {
		at := p.pos()
		p.expect("when")
		condition := p.expr()
		if c.Operand != nil && p.is(",") {
			if _, ok := c.Operand.(*ast.ColumnRef); !ok {
				p.refuse(p.pos(), "WHEN with several values for a computed operand", "Write CASE WHEN x IN (...) THEN.")
			}
			condition, searched = &ast.In{Pos: at, Expr: c.Operand, List: p.exprListFrom(condition)}, true
		}
		p.expect("then")
		c.Whens = append(c.Whens, ast.When{Pos: at, Condition: condition, Result: p.expr()})
	}
	c.Else = p.exprAfter("else")
	p.expect("end")
	if searched {
		p.makeSearched(c)
	}
	return c
}

// makeSearched moves the operand of a CASE into its arms. Those of Flink's form
// WHEN 1, 2 have it already.
func (p *parser) makeSearched(c *ast.Case) {
	for i, when := range c.Whens {
		if in, ok := when.Condition.(*ast.In); !ok || in.Expr != c.Operand {
			c.Whens[i].Condition = p.operator(when.Pos, "=", c.Operand, when.Condition)
		}
	}
	c.Operand = nil
	p.deepen()
}

// parenthesized reads (expr), (a, b) or (query).
func (p *parser) parenthesized() ast.Expr {
	at := p.pos()
	p.expect("(")
	e, query := p.exprOrQuery()
	if query != nil {
		e = &ast.Subquery{Pos: at, Query: query}
	} else if p.is(",") {
		row := &ast.Row{Pos: at, Fields: p.exprListFrom(e)}
		p.expect(")")
		return p.overlaps(row)
	}
	p.expect(")")
	return p.indirection(e)
}

// exprOrQuery reads what follows an opening parenthesis, and returns one of the
// two. Further parentheses hide which it is, so a subquery that has been read as
// a value is taken up again if a query's clause follows it.
func (p *parser) exprOrQuery() (ast.Expr, *ast.Query) {
	if p.startsQuery(0) {
		return nil, p.query()
	}
	e := p.expr()
	if sub, ok := e.(*ast.Subquery); ok && sub.Kind == ast.ScalarSubquery && p.continuesQuery() {
		return nil, p.queryFrom(sub.Query)
	}
	return e, nil
}

// overlaps reads OVERLAPS after a row, if it is there.
func (p *parser) overlaps(left *ast.Row) ast.Expr {
	at := p.pos()
	if !p.accept("overlaps") {
		return p.indirection(left)
	}
	if len(left.Fields) != 2 {
		p.failAt(left.Pos, "wrong number of parameters on left side of OVERLAPS expression")
	}
	rightAt := p.pos()
	p.accept("row")
	right := p.parenExprList()
	if len(right) != 2 {
		p.failAt(rightAt, "wrong number of parameters on right side of OVERLAPS expression")
	}
	return call(at, "overlaps", left.Fields[0], left.Fields[1], right[0], right[1])
}
