package parser

import (
	"strconv"
	"strings"

	"streamsql/parser/ast"
)

// label reads a name in a place where even a reserved word is one.
func (p *parser) label() ast.Ident {
	t := &p.tok
	if !t.isLabel() {
		p.unexpected()
	}
	id := ast.Ident{Pos: p.pos(), Name: clip(t.text), Spelling: t.text}
	switch written := p.src[t.start:t.end]; {
	case t.kind == tokenWord:
		id.Spelling = written
	case written[0] == '`':
		id.Spelling = strings.ReplaceAll(written[1:len(written)-1], "``", "`")
	}
	p.next()
	return id
}

// ident reads the name of a column, a table or the like.
func (p *parser) ident() ast.Ident {
	if !p.tok.isName() {
		p.unexpected()
	}
	return p.label()
}

func (p *parser) identList() []ast.Ident { return parenList(p, (*parser).ident) }

// optionalIdents reads a list of names in parentheses, if one follows.
func (p *parser) optionalIdents() []ast.Ident {
	if !p.is("(") {
		return nil
	}
	return p.identList()
}

// name reads the possibly qualified name of a relation.
func (p *parser) name() ast.Name { return p.qualify(p.ident()) }

// functionName reads the possibly qualified name of a function or a type.
func (p *parser) functionName() ast.Name {
	if p.tok.isFunctionName() {
		return p.qualify(p.label())
	}
	if !p.peek(1).is(".") {
		p.unexpected()
	}
	return p.name()
}

// qualify reads the rest of a name whose first part has been read.
func (p *parser) qualify(first ast.Ident) ast.Name {
	var space [3]ast.Ident
	return p.nameOf(p.dotted(append(space[:0], first)))
}

// dotted appends the names that follow dots.
func (p *parser) dotted(parts []ast.Ident) []ast.Ident {
	for p.accept(".") {
		parts = append(parts, p.label())
	}
	return parts
}

func (p *parser) nameOf(parts []ast.Ident) ast.Name {
	last := parts[len(parts)-1]
	name := ast.Name{Pos: parts[0].Pos, Name: last.Name, Spelling: last.Spelling}
	switch len(parts) {
	case 1:
	case 2:
		name.Schema = parts[0].Name
	case 3:
		name.Database, name.Schema = parts[0].Name, parts[1].Name
		// Flink's first catalog and database are this server's database and its schema public.
		if name.Database == "default_catalog" {
			if name.Database = ""; name.Schema == "default_database" {
				name.Schema = "public"
			}
		}
	default:
		p.failAt(name.Pos, "improper qualified name (too many dotted names): %s", clip(p.textFrom(name.Pos)))
	}
	return name
}

// relation reads a table's name with the marks of inheritance, which change
// nothing where no table has children.
func (p *parser) relation() ast.Name {
	if !p.accept("only") {
		name := p.name()
		p.accept("*")
		return name
	}
	if !p.accept("(") {
		return p.name()
	}
	name := p.name()
	p.expect(")")
	return name
}

// takeText consumes the current token and returns its text.
func (p *parser) takeText() string {
	text := p.tok.text
	p.next()
	return text
}

// str reads a string constant.
func (p *parser) str() string {
	if p.tok.kind != tokenString {
		p.unexpected()
	}
	return p.takeText()
}

func (p *parser) stringLiteral() *ast.Literal {
	at := p.pos()
	return p.literal(at, ast.String, p.str())
}

// integer reads an unsigned constant that fits in 32 bits.
func (p *parser) integer() int {
	n, err := strconv.ParseInt(p.tok.text, 10, 32)
	if p.tok.kind != tokenInteger || err != nil {
		p.unexpected()
	}
	p.next()
	return int(n)
}

func (p *parser) signedInteger() int {
	if p.acceptAny("-", "+") == "-" {
		return -p.integer()
	}
	return p.integer()
}

// signedNumber reads a number with any sign, as text.
func (p *parser) signedNumber() string {
	sign := strings.TrimPrefix(p.acceptAny("-", "+"), "+")
	if !p.tok.isNumber() {
		p.unexpected()
	}
	return sign + p.takeText()
}
