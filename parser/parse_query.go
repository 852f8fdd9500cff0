package parser

import (
	"streamsql/parser/ast"
)

// startsQuery reports whether the token n places ahead is a query's first keyword.
func (p *parser) startsQuery(n int) bool {
	t := &p.tok
	if n > 0 {
		t = p.peek(n)
	}
	switch t.key() {
	case "select", "with":
		return true
	case "values":
		return p.peek(n+1).is("(") || p.peek(n+1).is("row")
	case "table":
		return !p.peek(n + 1).is("(")
	}
	return false
}

// continuesQuery reports whether the current token can follow a query in
// parentheses, within another pair, as part of a query.
func (p *parser) continuesQuery() bool {
	switch p.tok.key() {
	case ")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for":
		return true
	}
	return false
}

func (p *parser) query() *ast.Query {
	at := p.pos()
	return p.queryAfter(at, p.with())
}

// queryAfter reads a query whose WITH clause, if any, has been read.
func (p *parser) queryAfter(at ast.Pos, with *ast.With) *ast.Query {
	outer := p.descend()
	q := p.queryClauses(at, p.setOperations(p.queryOperand(), precUnion))
	if with != nil {
		if q.With != nil {
			p.failAt(q.With.Pos, "multiple WITH clauses not allowed")
		}
		q.Pos, q.With = at, with
	}
	p.ascend(outer)
	return q
}

// queryFrom reads the rest of a query that began with first, in parentheses.
func (p *parser) queryFrom(first *ast.Query) *ast.Query {
	return p.queryClauses(first.Pos, p.setOperations(first, precUnion))
}

func (p *parser) parenQuery() *ast.Query {
	p.expect("(")
	q := p.query()
	p.streamClauses(q)
	p.expect(")")
	return q
}

// The precedence levels of set operators.
const (
	precUnion = iota + 1
	precIntersect
)

// setOperations reads the operators of at least the given level that follow left.
func (p *parser) setOperations(left ast.QueryBody, floor int) ast.QueryBody {
	for {
		op := ast.Intersect
		switch {
		case p.is("intersect"):
		case p.is("union") && floor == precUnion:
			op = ast.Union
		case p.is("except") && floor == precUnion:
			op = ast.Except
		default:
			return left
		}
		p.deepen()
		set := &ast.SetOperation{Pos: p.pos(), Operator: op, Left: unwrap(left)}
		p.next()
		set.All = p.acceptAny("all", "distinct") == "all"
		outer := p.descend()
		right := p.queryOperand()
		if op != ast.Intersect {
			right = p.setOperations(right, precIntersect)
		}
		p.ascend(outer)
		set.Right, left = unwrap(right), set
	}
}

// unwrap drops the Query around a body if it adds nothing.
func unwrap(body ast.QueryBody) ast.QueryBody {
	if q, ok := body.(*ast.Query); ok && !hasClauses(q) {
		return q.Body
	}
	return body
}

func hasClauses(q *ast.Query) bool {
	return q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil || q.Locking != nil || q.Stream != nil
}

func (p *parser) queryOperand() ast.QueryBody {
	at := p.pos()
	switch {
	case p.is("select"):
		return p.selectBody()
	case p.accept("values"):
		return &ast.Values{Pos: at, Rows: list(p, (*parser).valuesRow)}
	case p.accept("table"):
		return selectAll(p.relation())
	}
	return p.parenQuery()
}

// valuesRow reads (a, b), or Flink's ROW(a, b) or lone constant.
func (p *parser) valuesRow() []ast.Expr {
	if p.tok.isNumber() || p.tok.kind == tokenString {
		return []ast.Expr{p.expr()}
	}
	p.accept("row")
	return p.parenExprList()
}

func selectAll(name ast.Name) *ast.Select {
	return &ast.Select{
		Pos:   name.Pos,
		Items: []ast.SelectItem{{Expr: &ast.Star{Pos: name.Pos}}},
		From:  []ast.TableExpr{&ast.Table{Pos: name.Pos, Name: name}},
	}
}

// queryClauses reads ORDER BY, LIMIT and locking clauses. As in PostgreSQL they
// join those of a body that is a query in parentheses.
func (p *parser) queryClauses(at ast.Pos, body ast.QueryBody) *ast.Query {
	q, ok := body.(*ast.Query)
	if !ok {
		q = &ast.Query{Pos: at, Body: body}
	}
	if p.is("order") {
		p.once(q.OrderBy != nil, "ORDER BY")
		q.OrderBy = p.orderBy()
	}
	for {
		switch {
		case p.is("limit"):
			p.once(q.Limit != nil, "LIMIT")
			p.limit(q)
		case p.is("fetch"):
			p.once(q.Limit != nil, "LIMIT")
			p.fetchFirst(q)
		case p.is("offset"):
			p.once(q.Offset != nil, "OFFSET")
			q.Offset = p.exprAfter("offset")
			p.acceptAny("row", "rows")
		case p.acceptSeq("for", "read", "only"):
		case p.is("for"):
			q.Locking = append(q.Locking, p.locking())
		default:
			return q
		}
	}
}

// once refuses the clause at the current token if it has been seen.
func (p *parser) once(seen bool, clause string) {
	if seen {
		p.failAt(p.pos(), "multiple %s clauses not allowed", clause)
	}
}

func (p *parser) limit(q *ast.Query) {
	at := p.pos()
	p.next()
	if p.accept("all") {
		q.Limit = p.literal(at, ast.Null, "")
		return
	}
	if q.Limit = p.expr(); p.is(",") {
		p.failAt(at, "LIMIT #,# syntax is not supported")
	}
}

func (p *parser) fetchFirst(q *ast.Query) {
	at := p.pos()
	p.next()
	p.expectAny("first", "next")
	if p.is("row") || p.is("rows") {
		q.Limit = p.literal(at, ast.Integer, "1")
	} else {
		q.Limit = p.expr()
	}
	p.expectAny("row", "rows")
	if p.accept("only") {
		return
	}
	p.expect("with", "ties")
	if q.WithTies = true; q.OrderBy == nil {
		p.failAt(at, "WITH TIES cannot be specified without ORDER BY clause")
	}
}

func (p *parser) locking() ast.Locking {
	lock := ast.Locking{Pos: p.pos()}
	p.next()
	switch lock.Strength = upper(p.expectAny("update", "share", "no", "key")); lock.Strength {
	case "NO":
		p.expect("key", "update")
		lock.Strength = "NO KEY UPDATE"
	case "KEY":
		p.expect("share")
		lock.Strength = "KEY SHARE"
	}
	if p.accept("of") {
		lock.Of = list(p, (*parser).name)
	}
	lock.NoWait = p.accept("nowait")
	lock.SkipLocked = !lock.NoWait && p.acceptSeq("skip", "locked")
	return lock
}
