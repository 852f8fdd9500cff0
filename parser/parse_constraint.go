package parser

import (
	"strings"

	"streamsql/parser/ast"
)

func (p *parser) constraintName() ast.Ident {
	if !p.accept("constraint") {
		return ast.Ident{}
	}
	return p.ident()
}

func (p *parser) startsTableConstraint() bool {
	switch p.tok.key() {
	case "constraint", "primary", "unique", "check", "foreign":
		return true
	case "exclude":
		return p.peek(1).is("(") || p.peek(1).is("using")
	}
	return false
}

func (p *parser) tableConstraint() ast.Constraint {
	at, name := p.pos(), p.constraintName()
	if p.is("exclude") {
		p.refuse(at, "an exclusion constraint", "Use UNIQUE or CHECK.")
	}
	return p.constraint(at, name, nil)
}

// constraint reads a key or a check. Columns is nil unless it is written on a column.
func (p *parser) constraint(at ast.Pos, name ast.Ident, columns []ast.Ident) ast.Constraint {
	c := ast.Constraint{Pos: at, Name: name, Columns: columns}
	keyColumns := func() {
		if columns == nil && p.acceptSeq("using", "index") {
			c.Index = p.ident()
		} else if columns == nil {
			c.Columns = p.identList()
		}
	}
	switch {
	case p.accept("primary"):
		p.expect("key")
		keyColumns()
	case p.accept("unique"):
		c.Kind, c.NullsNotDistinct = ast.Unique, p.nullsNotDistinct()
		keyColumns()
	case p.accept("check"):
		p.expect("(")
		c.Kind, c.Check = ast.Check, p.sourceExpr()
		p.expect(")")
	default:
		if columns == nil {
			p.expect("foreign", "key")
		}
		keyColumns()
		p.expect("references")
		c.Kind, c.References, c.ReferencedColumns = ast.ForeignKey, p.name(), p.optionalIdents()
	}
	p.constraintAttributes(&c)
	return c
}

func (p *parser) constraintAttributes(c *ast.Constraint) {
	for {
		at := p.pos()
		switch {
		case p.acceptSeq("not", "enforced"):
			c.NotEnforced = true
		case p.accept("enforced"), p.acceptSeq("not", "deferrable"), p.acceptSeq("initially", "immediate"),
			p.acceptSeq("no", "inherit"):
		case c.Kind != ast.ForeignKey && (p.is("deferrable") || p.isSeq("initially", "deferred")):
			p.refuse(at, "a deferrable constraint other than a foreign key", "Leave it out. Keys are checked at the end of each statement.")
		case c.Kind <= ast.Unique && p.accept("include"):
			c.Include = p.identList()
		case c.Kind >= ast.Check && p.acceptSeq("not", "valid"):
			c.NotValid = true
		case c.Kind != ast.ForeignKey || !p.foreignKeyAttribute(c):
			return
		}
	}
}

// foreignKeyAttribute reads one, if one is next.
func (p *parser) foreignKeyAttribute(c *ast.Constraint) bool {
	at := p.pos()
	switch {
	case p.accept("deferrable"):
		c.Deferrable = true
	case p.acceptSeq("initially", "deferred"):
		c.Deferrable, c.Deferred = true, true
	case p.isSeq("match", "partial"):
		p.refuse(at, "MATCH PARTIAL", "Use MATCH SIMPLE or MATCH FULL.")
	case p.accept("match"):
		c.MatchFull = p.expectAny("simple", "full") == "full"
	case p.acceptSeq("on", "update"):
		c.OnUpdate = p.referentialAction()
	case p.acceptSeq("on", "delete"):
		if c.OnDelete = p.referentialAction(); strings.HasPrefix(c.OnDelete, "SET") {
			c.Cleared = p.optionalIdents()
		}
	default:
		return false
	}
	return true
}

func (p *parser) referentialAction() string {
	switch {
	case p.acceptSeq("no", "action"):
		return ""
	case p.accept("set"):
		return "SET " + upper(p.expectAny("null", "default"))
	}
	return upper(p.expectAny("restrict", "cascade"))
}
