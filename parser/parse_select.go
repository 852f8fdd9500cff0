package parser

import (
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (p *parser) selectBody() *ast.Select {
	s := &ast.Select{Pos: p.pos()}
	p.next()
	distinct := p.acceptAny("distinct", "all") == "distinct"
	if distinct && p.accept("on") {
		s.DistinctOn = p.parenExprList()
	} else {
		s.Distinct = distinct
	}
	if distinct || !p.endsSelectList() {
		s.Items = list(p, (*parser).selectItem)
	}
	if p.is("into") {
		p.selectInto(s)
	}
	if p.accept("from") {
		s.From = p.fromList()
	}
	s.Where = p.exprAfter("where")
	if p.accept("group") {
		p.expect("by")
		s.GroupDistinct = p.acceptAny("distinct", "all") == "distinct"
		s.GroupBy = list(p, (*parser).groupingItem)
	}
	s.Having = p.exprAfter("having")
	if p.accept("window") {
		s.Windows = list(p, (*parser).namedWindow)
	}
	s.Qualify = p.exprAfter("qualify")
	return s
}

// endsSelectList reports whether the current token follows an empty select list.
func (p *parser) endsSelectList() bool {
	switch p.tok.key() {
	case "from", "into", "where", "group", "having", "window":
		return true
	}
	return p.atEnd() || p.continuesQuery()
}

func (p *parser) selectItem() ast.SelectItem {
	if at := p.pos(); p.accept("*") {
		return ast.SelectItem{Expr: &ast.Star{Pos: at}}
	}
	item := ast.SelectItem{Expr: p.expr()}
	if p.accept("as") || p.tok.isLabel() && p.tok.class&keyword.NeedsAS == 0 && !p.startsAddedClause() {
		item.Alias = p.label()
	}
	return item
}

func (p *parser) groupingItem() ast.Expr {
	set := &ast.GroupingSet{Pos: p.pos()}
	switch {
	case p.acceptSeq("(", ")"):
	case p.isSeq("rollup", "("):
		p.next()
		set.Kind, set.Items = ast.Rollup, p.parenExprList()
	case p.isSeq("cube", "("):
		p.next()
		set.Kind, set.Items = ast.Cube, p.parenExprList()
	case p.acceptSeq("grouping", "sets"):
		outer := p.descend()
		set.Kind, set.Items = ast.GroupingSets, parenList(p, (*parser).groupingItem)
		p.ascend(outer)
	default:
		return p.expr()
	}
	return set
}

// selectInto is the state of an INTO clause, which turns its whole statement into
// CREATE TABLE AS.
type selectInto struct {
	// allowedAt is the position of the one SELECT that may have the clause.
	allowedAt ast.Pos
	table     *ast.CreateTable
	// The clause's text runs from the position start to the offset end.
	start ast.Pos
	end   int
}

func (p *parser) selectInto(s *ast.Select) {
	if s.Pos != p.into.allowedAt {
		p.failAt(p.pos(), "SELECT ... INTO is not allowed here")
	}
	p.into.start = p.pos()
	p.next()
	table := &ast.CreateTable{Kind: ast.ObjectTable}
	if next := p.peek(1); next.isName() || next.is("table") {
		table.Temporary = p.persistence()
	}
	p.accept("table")
	table.Name = p.name()
	p.into.table, p.into.end = table, p.consumed
}

// orderBy reads an ORDER BY clause, if one is next.
func (p *parser) orderBy() []ast.OrderItem {
	if !p.accept("order") {
		return nil
	}
	p.expect("by")
	return list(p, (*parser).orderItem)
}

func (p *parser) orderItem() ast.OrderItem { return p.ordering(p.expr()) }

// ordering reads the direction that follows a sort key.
func (p *parser) ordering(key ast.Expr) ast.OrderItem {
	item := ast.OrderItem{Expr: key}
	switch p.acceptAny("asc", "desc", "using") {
	case "desc":
		item.Descending = true
	case "using":
		at, name := p.pos(), p.operatorName()
		if name != "<" && name != ">" {
			abort(sqlerr.New(sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", name).At(int(at)))
		}
		item.Descending = name == ">"
	}
	switch {
	case p.acceptSeq("nulls", "first"):
		item.Nulls = ast.NullsFirst
	case p.acceptSeq("nulls", "last"):
		item.Nulls = ast.NullsLast
	}
	return item
}
