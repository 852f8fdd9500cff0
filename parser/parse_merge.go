package parser

import "streamsql/parser/ast"

func (p *parser) merge(with *ast.With) ast.Statement {
	p.expect("merge", "into")
	s := &ast.Merge{With: with, Table: p.relation(), Alias: p.aliasName()}
	p.expect("using")
	from := p.fromList()
	if s.Using = from[0]; len(from) > 1 {
		p.failAt(ast.Pos(from[1].Position()), "MERGE takes one source")
	}
	p.expect("on")
	s.On = p.expr()
	var ended [3]bool
	for more := true; more; more = p.is("when") {
		when := p.mergeWhen()
		if ended[when.Match] {
			p.failAt(when.Pos, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		ended[when.Match], s.Whens = when.Condition == nil, append(s.Whens, when)
	}
	s.Returning = p.returning()
	return s
}

func (p *parser) mergeWhen() ast.MergeWhen {
	when := ast.MergeWhen{Pos: p.pos()}
	p.expect("when")
	if p.accept("not") {
		when.Match = ast.NotMatchedByTarget
	}
	p.expect("matched")
	if when.Match != ast.Matched && p.accept("by") && p.expectAny("source", "target") == "source" {
		when.Match = ast.NotMatchedBySource
	}
	when.Condition = p.exprAfter("and")
	p.expect("then")
	switch {
	case p.acceptSeq("do", "nothing"):
	case when.Match != ast.NotMatchedByTarget:
		if when.Action = upper(p.expectAny("update", "delete")); when.Action == "UPDATE" {
			when.Set = p.assignments()
		}
	default:
		p.expect("insert")
		if when.Action = "INSERT"; p.acceptSeq("default", "values") {
			break
		}
		if p.is("(") {
			when.Columns = parenList(p, (*parser).targetColumn)
		}
		when.Overriding = p.overriding()
		p.expect("values")
		when.Values = parenList(p, (*parser).expr)
	}
	return when
}
