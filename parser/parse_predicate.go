package parser

import "streamsql/parser/ast"

func (p *parser) startsQuantifier() bool { return p.is("any") || p.is("some") || p.is("all") }

func (p *parser) quantified(at ast.Pos, operator string, left ast.Expr) ast.Expr {
	q := &ast.Quantified{Pos: at, Operator: operator, Left: left, All: p.takeText() == "all"}
	p.expect("(")
	q.Array, q.Query = p.exprOrQuery()
	p.expect(")")
	return q
}

func (p *parser) isTest(left ast.Expr) ast.Expr {
	test := &ast.Is{Pos: p.pos(), Expr: left, Test: ast.IsNull}
	if word := p.takeText(); word != "is" {
		test.Not = word == "notnull"
		return test
	}
	test.Not = p.accept("not")
	switch word := p.tok.key(); word {
	case "null", "true", "false", "unknown":
		p.next()
		test.Test = ast.IsTest(word)
	case "distinct":
		p.expect("distinct", "from")
		return &ast.IsDistinct{Pos: test.Pos, Left: left, Right: p.exprAbove(precIs), Not: test.Not}
	case "json":
		p.next()
		test.Test = ast.IsJSON
		if kind := p.acceptAny("value", "scalar", "array", "object"); kind != "" && kind != "value" {
			test.Test += ast.IsTest(" " + kind)
		}
		test.UniqueKeys = p.uniqueKeys()
	case "normalized", "nfc", "nfd", "nfkc", "nfkd":
		check := call(test.Pos, "is_normalized", left)
		if word != "normalized" {
			check.Args = append(check.Args, p.normalForm())
		}
		p.expect("normalized")
		if test.Not {
			return &ast.Not{Pos: test.Pos, Expr: check}
		}
		return check
	default:
		p.unexpected()
	}
	return test
}

func (p *parser) normalForm() ast.Expr {
	at := p.pos()
	return p.literal(at, ast.String, upper(p.expectAny("nfc", "nfd", "nfkc", "nfkd")))
}

func (p *parser) predicate(left ast.Expr) ast.Expr {
	at, not := p.pos(), p.accept("not")
	switch word := p.takeText(); word {
	case "between":
		between := &ast.Between{Pos: at, Expr: left, Not: not}
		between.Symmetric = p.acceptAny("symmetric", "asymmetric") == "symmetric"
		between.Low = p.exprAbove(precNot)
		p.expect("and")
		between.High = p.rightOperand(precPredicate)
		return between
	case "in":
		in := &ast.In{Pos: at, Expr: left, Not: not}
		p.expect("(")
		var first ast.Expr
		if first, in.Query = p.exprOrQuery(); in.Query == nil {
			in.List = p.exprListFrom(first)
		}
		p.expect(")")
		return in
	case "similar":
		p.expect("to")
		pattern := call(at, "similar_to_escape", p.rightOperand(precPredicate))
		if p.accept("escape") {
			pattern.Args = append(pattern.Args, p.rightOperand(precPredicate))
		}
		return p.operator(at, negated("~", not), left, pattern)
	default:
		name := likeOperator(word, not)
		if p.startsQuantifier() {
			return p.quantified(at, name, left)
		}
		pattern := p.rightOperand(precPredicate)
		if p.accept("escape") {
			pattern = call(at, "like_escape", pattern, p.rightOperand(precPredicate))
		}
		return p.operator(at, name, left, pattern)
	}
}

// likeOperator returns the symbol of [NOT] LIKE or ILIKE.
func likeOperator(word string, not bool) string {
	if word == "ilike" {
		return negated("~~*", not)
	}
	return negated("~~", not)
}

func negated(match string, not bool) string {
	if not {
		return "!" + match
	}
	return match
}
