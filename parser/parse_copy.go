package parser

import "streamsql/parser/ast"

func (p *parser) copyStatement() ast.Statement {
	p.next()
	c := &ast.Copy{}
	if p.accept("(") {
		c.Statement = p.nested((*parser).dataStatement)
		if _, into := c.Statement.(*ast.CreateTable); into {
			p.refuse(c.Statement.Origin().Pos, "COPY (SELECT INTO)", "Leave out INTO.")
		}
		p.expect(")", "to")
	} else {
		if p.is("binary") {
			c.Options = append(c.Options, p.oldCopyOption())
		}
		c.Table, c.Columns = p.name(), p.optionalIdents()
		c.From = p.expectAny("from", "to") == "from"
	}
	if p.is("program") {
		p.refuse(p.pos(), "COPY with PROGRAM", `Run the program in the client, as with psql's \copy.`)
	}
	if p.acceptAny("stdin", "stdout") == "" {
		c.File = p.stringLiteral()
	}
	if p.is("using") || p.is("delimiters") {
		p.accept("using")
		c.Options = append(c.Options, p.oldCopyOption())
	}
	p.accept("with")
	if p.is("(") {
		c.Options = append(c.Options, parenList(p, (*parser).utilityOption)...)
	} else {
		for !p.atEnd() && !p.is("where") {
			c.Options = append(c.Options, p.oldCopyOption())
		}
	}
	if p.is("where") && !c.From {
		p.failAt(p.pos(), "WHERE clause not allowed with COPY TO")
	}
	c.Where = p.exprAfter("where")
	return c
}

// oldCopyOption reads an option of the syntax without parentheses, and returns
// its newer form.
func (p *parser) oldCopyOption() ast.Option {
	at := p.pos()
	word := p.expectAny("binary", "csv", "header", "freeze", "force",
		"delimiter", "delimiters", "null", "quote", "escape", "encoding")
	option := ast.Option{Pos: at, Key: word}
	switch word {
	case "header", "freeze":
	case "binary", "csv":
		option.Key, option.Kind, option.Value, option.ValuePos = "format", ast.OptionWord, word, at
	case "force":
		if p.acceptSeq("not", "null") {
			option.Key = "force_not_null"
		} else {
			option.Key = "force_" + p.expectAny("quote", "null")
		}
		if p.is("*") {
			p.optionValue(&option)
		} else {
			option.Kind, option.ValuePos, option.List = ast.OptionList, p.pos(), list(p, (*parser).ident)
		}
	default:
		if word == "delimiters" {
			option.Key = "delimiter"
		}
		p.accept("as")
		option.Kind, option.ValuePos, option.Value = ast.OptionString, p.pos(), p.str()
	}
	return option
}
