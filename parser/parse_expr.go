package parser

import "streamsql/parser/ast"

// precedence is how tightly an operator binds. The levels are PostgreSQL's.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs         // IS, ISNULL, NOTNULL
	precComparison // < > = <= >= <>
	precPredicate  // BETWEEN, IN, LIKE, ILIKE, SIMILAR TO
	precOther      // any other operator
	precAdditive
	precMultiplicative
	precExponent
	precTimeZone
	precCollate
	precSign
	precCast
)

func (p *parser) expr() ast.Expr { return p.exprAbove(precNone) }

func (p *parser) sourceExpr() *ast.SourceExpr {
	start := p.pos()
	return &ast.SourceExpr{Expr: p.expr(), Text: p.textFrom(start)}
}

func (p *parser) parenExpr() ast.Expr {
	p.expect("(")
	e := p.expr()
	p.expect(")")
	return e
}

// exprAfter reads an expression if the keyword comes first, else returns nil.
func (p *parser) exprAfter(keyword string) ast.Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) exprList() []ast.Expr { return p.exprListFrom(p.expr()) }

// exprListFrom reads the rest of a list whose first item has been read.
func (p *parser) exprListFrom(first ast.Expr) []ast.Expr {
	base := len(p.pending)
	p.pending = append(p.pending, first)
	for p.accept(",") {
		e := p.expr()
		p.pending = append(p.pending, e)
	}
	items := p.lists.take(len(p.pending) - base)
	copy(items, p.pending[base:])
	p.pending = p.pending[:base]
	return items
}

func (p *parser) parenExprList() []ast.Expr {
	p.expect("(")
	items := p.exprList()
	p.expect(")")
	return items
}

// exprAbove reads an expression whose operators bind tighter than floor.
func (p *parser) exprAbove(floor precedence) ast.Expr {
	outer := p.descend()
	left := p.prefixExpr()
	for level := p.infixLevel(); level > floor; level = p.infixLevel() {
		left = p.infixExpr(left, level)
	}
	p.ascend(outer)
	return left
}

func (p *parser) prefixExpr() ast.Expr {
	at := p.pos()
	switch {
	case p.tok.kind == tokenOperator:
		if p.is("-") || p.is("+") {
			return p.signedExpr()
		}
		if operatorLevel(p.tok.text) != precOther {
			p.unexpected()
		}
	case p.tok.kind != tokenWord:
		return p.primary()
	case p.accept("not"):
		return &ast.Not{Pos: at, Expr: p.exprAbove(precNot)}
	case !p.isSeq("operator", "("):
		return p.primary()
	}
	return p.operator(at, p.operatorName(), nil, p.exprAbove(precOther))
}

// signedExpr folds a minus sign into a number, so that the least integer of a
// type has that type.
func (p *parser) signedExpr() ast.Expr {
	at, sign := p.pos(), p.takeText()
	operand := p.exprAbove(precSign)
	number, ok := operand.(*ast.Literal)
	if !ok || sign == "+" || number.Kind != ast.Integer && number.Kind != ast.Numeric {
		return p.operator(at, sign, nil, operand)
	}
	switch written := p.textFrom(at); {
	case number.Value[0] == '-':
		number.Value = number.Value[1:]
	case written[1:] == number.Value:
		number.Value = written
	default:
		number.Value = "-" + number.Value
	}
	number.Pos = at
	return number
}

func operatorLevel(symbol string) precedence {
	switch symbol {
	case "=", "<", ">", "<=", ">=", "<>":
		return precComparison
	case "+", "-":
		return precAdditive
	case "*", "/", "%":
		return precMultiplicative
	case "^":
		return precExponent
	}
	return precOther
}

// infixLevel returns the precedence of the current token as an infix or postfix
// operator, or precNone.
func (p *parser) infixLevel() precedence {
	switch p.tok.kind {
	case tokenOperator:
		return operatorLevel(p.tok.text)
	case tokenPunct:
		if p.is("::") {
			return precCast
		}
	case tokenWord:
		return p.keywordLevel()
	}
	return precNone
}

func (p *parser) keywordLevel() precedence {
	switch p.tok.text {
	case "or":
		return precOr
	case "and":
		return precAnd
	case "is", "isnull", "notnull":
		return precIs
	case "between", "in", "like", "ilike":
		return precPredicate
	case "similar":
		if p.peek(1).is("to") {
			return precPredicate
		}
	case "not":
		switch p.peek(1).key() {
		case "between", "in", "like", "ilike", "similar":
			return precPredicate
		}
	case "operator":
		if p.peek(1).is("(") {
			return precOther
		}
	case "at":
		if p.peek(1).is("time") || p.peek(1).is("local") {
			return precTimeZone
		}
	case "collate":
		return precCollate
	}
	return precNone
}

func (p *parser) infixExpr(left ast.Expr, level precedence) ast.Expr {
	if level == precOr || level == precAnd {
		return p.connective(left, level)
	}
	p.deepen()
	at := p.pos()
	switch level {
	case precIs:
		return p.isTest(left)
	case precPredicate:
		return p.predicate(left)
	case precTimeZone:
		if p.acceptSeq("at", "local") {
			return call(at, "timezone", left)
		}
		p.expect("at", "time", "zone")
		return call(at, "timezone", p.exprAbove(level), left)
	case precCollate:
		p.next()
		return &ast.Collate{Pos: at, Expr: left, Collation: p.name()}
	case precCast:
		p.next()
		return &ast.Cast{Pos: at, Expr: left, Type: p.typeName()}
	}
	name := p.operatorName()
	if p.startsQuantifier() {
		return p.quantified(at, name, left)
	}
	return p.operator(at, name, left, p.rightOperand(level))
}

// rightOperand reads the last operand of an operator. Comparisons and predicates
// do not associate: a < b < c is an error.
func (p *parser) rightOperand(level precedence) ast.Expr {
	right := p.exprAbove(level)
	if (level == precComparison || level == precPredicate) && p.infixLevel() == level {
		p.unexpected()
	}
	return right
}

// connective reads a whole run of AND or of OR into one node.
func (p *parser) connective(first ast.Expr, level precedence) ast.Expr {
	p.deepen()
	at, word := p.pos(), p.tok.text
	args := append(make([]ast.Expr, 0, 2), first)
	for p.accept(word) {
		args = append(args, p.exprAbove(level))
	}
	if level == precAnd {
		return &ast.And{Pos: at, Args: args}
	}
	return &ast.Or{Pos: at, Args: args}
}

// operatorName reads a symbol, or OPERATOR(schema.symbol).
func (p *parser) operatorName() string {
	wrapped := p.acceptSeq("operator", "(")
	if wrapped && p.tok.isLabel() {
		if schema := p.label(); schema.Name != "pg_catalog" {
			p.refuse(schema.Pos, "an operator outside pg_catalog", "Write the operator without a schema.")
		}
		p.expect(".")
	}
	if p.tok.kind != tokenOperator {
		p.unexpected()
	}
	name := p.takeText()
	if wrapped {
		p.expect(")")
	}
	return name
}

func (p *parser) operator(at ast.Pos, name string, left, right ast.Expr) ast.Expr {
	return p.operators.add(ast.Operator{Pos: at, Name: name, Left: left, Right: right})
}

func (p *parser) literal(at ast.Pos, kind ast.LiteralKind, value string) *ast.Literal {
	return p.literals.add(ast.Literal{Pos: at, Kind: kind, Value: value})
}

// call builds the call that a special form stands for.
func call(at ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: at, Name: ast.Name{Pos: at, Name: name, Spelling: name}, Args: args}
}
