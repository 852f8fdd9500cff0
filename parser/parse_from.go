package parser

import "streamsql/parser/ast"

// fromList reads the items of FROM or USING. They count as a chain of joins.
func (p *parser) fromList() []ast.TableExpr {
	outer := p.descend()
	items := list(p, func(p *parser) ast.TableExpr {
		p.deepen()
		return p.tableExpr()
	})
	p.ascend(outer)
	return items
}

func (p *parser) tableExpr() ast.TableExpr {
	outer := p.descend()
	left := p.tablePrimary()
	for p.startsJoin() {
		left = p.join(left)
	}
	p.ascend(outer)
	return left
}

func (p *parser) startsJoin() bool {
	switch p.tok.key() {
	case "join", "inner", "left", "right", "full", "cross", "natural":
		return true
	}
	return false
}

var outerJoins = map[string]ast.JoinKind{"left": ast.LeftJoin, "right": ast.RightJoin, "full": ast.FullJoin}

func (p *parser) join(left ast.TableExpr) ast.TableExpr {
	p.deepen()
	j := &ast.Join{Pos: p.pos(), Left: left, Natural: p.accept("natural")}
	if kind, ok := outerJoins[p.tok.key()]; ok {
		p.next()
		p.accept("outer")
		j.Kind = kind
	} else if !j.Natural && p.accept("cross") {
		j.Kind = ast.CrossJoin
	} else {
		p.accept("inner")
	}
	p.expect("join")
	if j.Natural || j.Kind == ast.CrossJoin {
		j.Right = p.tablePrimary()
		return j
	}
	// The right side takes every join up to this one's condition.
	j.Right = p.tableExpr()
	if p.expectAny("on", "using") == "on" {
		j.On = p.expr()
		return j
	}
	j.Using = p.identList()
	if p.accept("as") {
		j.UsingAlias = p.ident()
	}
	return j
}

// tablePrimary reads a FROM item that is not a join, unless in parentheses.
func (p *parser) tablePrimary() ast.TableExpr {
	item := p.tableSource()
	if p.isSeq("match_recognize", "(") {
		item = p.matchRecognize(item)
	}
	if table, ok := item.(*ast.Table); ok && p.accept("tablesample") {
		table.Sample = &ast.Sample{Method: p.ident(), Percent: p.parenExpr()}
		if p.accept("repeatable") {
			table.Sample.Seed = p.parenExpr()
		}
	}
	return item
}

func (p *parser) tableSource() ast.TableExpr {
	at, lateral := p.pos(), p.accept("lateral")
	switch {
	case p.is("("):
		return p.parenTable(at, lateral)
	case p.acceptSeq("table", "("):
		if p.startsWindowTable() {
			w := p.windowTable()
			p.expect(")")
			w.Alias = p.alias()
			return w
		}
		function := ast.TableFunction{Call: p.tableCall()}
		p.expect(")")
		return p.functionTable(at, lateral, function)
	case p.startsWindowTable():
		w := p.windowTable()
		w.Alias = p.alias()
		return w
	case p.isSeq("json_table", "("):
		return p.jsonTable()
	case p.acceptSeq("rows", "from"):
		return p.functionTable(at, lateral, parenList(p, (*parser).rowsFromItem)...)
	case p.is("only") && !lateral:
		return p.namedTable(p.relation())
	case !p.tok.isName() || p.peek(1).is("("):
		return p.functionTable(at, lateral, ast.TableFunction{Call: p.tableCall()})
	}
	name := p.name()
	if lateral || p.is("(") {
		return p.functionTable(at, lateral, ast.TableFunction{Call: p.plainCall(name)})
	}
	p.accept("*")
	return p.namedTable(name)
}

func (p *parser) namedTable(name ast.Name) ast.TableExpr {
	return &ast.Table{Pos: name.Pos, Name: name, AsOf: p.systemTime(), Alias: p.alias()}
}

// systemTime reads FOR SYSTEM_TIME AS OF, if it is next.
func (p *parser) systemTime() ast.Expr {
	if !p.acceptSeq("for", "system_time") {
		return nil
	}
	p.expect("as", "of")
	return p.expr()
}

// parenTable reads a query or a join in parentheses. As in exprOrQuery, a query
// that has been read as a FROM item is taken up again if more of it follows.
func (p *parser) parenTable(at ast.Pos, lateral bool) ast.TableExpr {
	derived := &ast.DerivedTable{Pos: at, Lateral: lateral}
	if lateral || p.startsQuery(1) || p.peek(1).is("values") {
		derived.Query = p.parenQuery()
	} else {
		p.next()
		switch inner := p.tableExpr().(type) {
		case *ast.Join:
			p.expect(")")
			if alias := p.alias(); alias.Name.Name != "" {
				inner.Alias = alias
			}
			return inner
		case *ast.DerivedTable:
			if inner.Alias.Name.Name != "" || inner.Lateral || inner.AsOf != nil {
				p.unexpected()
			}
			derived.Query = p.queryFrom(inner.Query)
			p.expect(")")
		default:
			p.unexpected()
		}
	}
	derived.AsOf, derived.Alias = p.systemTime(), p.alias()
	return derived
}

// tableCall reads a function call that stands in FROM.
func (p *parser) tableCall() ast.Expr {
	switch p.tok.key() {
	case "null", "true", "false", "default", "case", "array", "map", "row", "exists":
	default:
		if p.tok.kind == tokenWord {
			if special := p.keywordExpr(); special != nil {
				return special
			}
		}
	}
	return p.plainCall(p.functionName())
}

func (p *parser) rowsFromItem() ast.TableFunction {
	function := ast.TableFunction{Call: p.tableCall()}
	if p.accept("as") {
		function.Columns = parenList(p, func(p *parser) ast.Field {
			return ast.Field{Name: p.ident(), Type: p.typeName()}
		})
	}
	return function
}

func (p *parser) functionTable(at ast.Pos, lateral bool, functions ...ast.TableFunction) ast.TableExpr {
	t := &ast.FunctionTable{Pos: at, Lateral: lateral, Functions: functions}
	t.Ordinality = p.acceptSeq("with", "ordinality")
	if p.isSeq("as", "(") {
		p.next()
	} else if t.Alias.Name = p.aliasName(); t.Alias.Name.Name == "" || !p.is("(") {
		return t
	}
	typed := t.Alias.Name.Name == "" || !p.peek(2).is(",") && !p.peek(2).is(")")
	t.Alias.Columns = parenList(p, func(p *parser) ast.Ident {
		column := p.ident()
		if typed {
			t.Alias.Types = append(t.Alias.Types, p.typeName())
		}
		return column
	})
	return t
}

// alias reads [AS] name [(columns)], if it is next.
func (p *parser) alias() ast.Alias {
	alias := ast.Alias{Name: p.aliasName()}
	if alias.Name.Name != "" {
		alias.Columns = p.optionalIdents()
	}
	return alias
}

func (p *parser) aliasName() ast.Ident {
	if p.accept("as") || p.tok.isName() && !p.startsAddedClause() {
		return p.ident()
	}
	return ast.Ident{}
}
