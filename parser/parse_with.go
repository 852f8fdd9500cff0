package parser

import "streamsql/parser/ast"

// with reads a WITH clause, if one is next.
func (p *parser) with() *ast.With {
	if !p.is("with") {
		return nil
	}
	w := &ast.With{Pos: p.pos()}
	p.next()
	w.Recursive = !p.peek(1).is("as") && p.accept("recursive")
	outer := p.descend()
	w.Tables = list(p, (*parser).commonTable)
	p.ascend(outer)
	return w
}

func (p *parser) commonTable() ast.CommonTable {
	p.deepen() // Each may read the one before.
	t := ast.CommonTable{Name: p.ident(), Columns: p.optionalIdents()}
	p.expect("as")
	t.NotMaterialized = p.acceptSeq("not", "materialized")
	t.Materialized = !t.NotMaterialized && p.accept("materialized")
	p.expect("(")
	if p.startsQuery(0) && !p.is("with") {
		t.Query = p.query()
	} else if s := p.nested((*parser).dataStatement); isWrite(s) {
		t.Write = s
	} else if q, ok := s.(*ast.QueryStatement); ok {
		t.Query = q.Query
	} else {
		p.failAt(ast.Pos(s.Position()), "a WITH query must be a SELECT, INSERT, UPDATE or DELETE")
	}
	p.expect(")")
	if p.accept("search") {
		t.Search = &ast.Search{Breadth: p.expectAny("depth", "breadth") == "breadth"}
		p.expect("first", "by")
		t.Search.By = list(p, (*parser).ident)
		p.expect("set")
		t.Search.Set = p.ident()
	}
	if p.accept("cycle") {
		t.Cycle = p.cycle()
	}
	return t
}

func (p *parser) cycle() *ast.Cycle {
	c := &ast.Cycle{Columns: list(p, (*parser).ident)}
	p.expect("set")
	if c.Set = p.ident(); p.accept("to") {
		c.To = p.expr()
		p.expect("default")
		c.Default = p.expr()
	}
	p.expect("using")
	c.Using = p.ident()
	return c
}

func isWrite(s ast.Statement) bool {
	switch s.(type) {
	case *ast.Insert, *ast.Update, *ast.Delete, *ast.Merge:
		return true
	}
	return false
}
