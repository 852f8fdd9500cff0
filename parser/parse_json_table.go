package parser

import (
	"streamsql/changelog/jsonb"
	"streamsql/parser/ast"
)

// jsonTable reads JSON_TABLE.
func (p *parser) jsonTable() ast.TableExpr {
	t := &ast.JSONTable{Pos: p.pos()}
	p.expect("json_table", "(")
	t.Input = p.jsonValue()
	p.expect(",")
	t.Rows = p.jsonRowPath()
	t.Passing = p.jsonPassing()
	t.Rows.Columns = p.jsonColumns()
	if word := p.acceptAny("error", "empty"); word != "" {
		if t.Fails = word == "error"; !t.Fails {
			p.accept("array")
		}
		p.expect("on", "error")
	}
	p.expect(")")
	t.Alias = p.alias()
	return t
}

func (p *parser) jsonRowPath() ast.JSONRows {
	if p.tok.kind != tokenString {
		p.refuse(p.pos(), "a path of JSON_TABLE that is not a string constant", "Give the path its values with PASSING.")
	}
	rows := ast.JSONRows{Path: p.literal(p.pos(), ast.String, p.takeText())}
	if p.accept("as") {
		rows.Name = p.ident()
	}
	return rows
}

func (p *parser) jsonColumns() []ast.JSONColumn {
	outer := p.descend()
	p.expect("columns")
	columns := parenList(p, (*parser).jsonColumn)
	p.ascend(outer)
	return columns
}

func (p *parser) jsonColumn() ast.JSONColumn {
	if p.is("nested") && (p.peek(1).is("path") || p.peek(1).kind == tokenString) {
		p.next()
		p.accept("path")
		rows := p.jsonRowPath()
		rows.Columns = p.jsonColumns()
		return ast.JSONColumn{Nested: &rows}
	}
	at, name := p.pos(), p.ident()
	if p.acceptSeq("for", "ordinality") {
		return ast.JSONColumn{Name: name}
	}
	q := &ast.JSONQuery{Pos: at, Name: "json_value", Returning: p.typeName()}
	if p.accept("exists") {
		q.Name = "json_exists"
	} else if p.jsonFormat() {
		q.Name = "json_query"
	}
	if p.accept("path") {
		q.Path = p.stringLiteral()
	} else {
		q.Path = p.literal(at, ast.String, string(jsonb.AppendString([]byte("$."), []byte(name.Name))))
	}
	if before := p.pos(); q.Name != "json_exists" {
		if p.jsonWrapping(q); p.pos() != before {
			q.Name = "json_query"
		}
	}
	p.jsonBehaviors(q)
	return ast.JSONColumn{Name: name, Value: q}
}
