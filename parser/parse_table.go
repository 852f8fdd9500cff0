package parser

import (
	"slices"

	"streamsql/parser/ast"
)

func (p *parser) createTable(c creation) ast.Statement {
	s := &ast.CreateTable{Kind: c.kind, OrReplace: c.orReplace, Temporary: c.temporary, IfNotExists: c.ifNotExists}
	s.Name = p.name()
	declared := p.is("(")
	var untyped ast.Ident
	if declared && !p.acceptSeq("(", ")") {
		p.next()
		for more := true; more; more = p.accept(",") {
			if p.tok.isName() && (p.peek(1).is(",") || p.peek(1).is(")")) {
				untyped = p.ident()
				s.Columns = append(s.Columns, ast.ColumnDef{Name: untyped})
			} else {
				p.tableElement(s)
			}
		}
		p.expect(")")
	}
	for p.tableClause(s) {
	}
	switch {
	case p.isSeq("as", "execute"):
		p.refuse(p.pos(), "CREATE TABLE AS EXECUTE", "Write the query in place of EXECUTE.")
	case p.accept("as"):
		s.As, s.NoData = new(p.sourceQuery()), p.withNoData()
	case c.kind == ast.ObjectSink && p.accept("from"):
		from := p.name()
		s.As = &ast.SourceQuery{
			Query: &ast.Query{Pos: from.Pos, Body: selectAll(from)},
			Text:  "SELECT * FROM " + p.textFrom(from.Pos),
		}
	case untyped.Name != "":
		p.failAt(untyped.Pos, `column "%s" has no type`, untyped.Name)
	case !declared && s.Like == nil && !slices.ContainsFunc(s.Options, func(o ast.Option) bool { return o.Key == "connector" }):
		p.unexpected()
	}
	if s.As != nil && s.Options == nil {
		s.Options = p.withOptions()
	}
	return s
}

// tableClause reads one of the clauses that follow the column list, if one is next.
func (p *parser) tableClause(s *ast.CreateTable) bool {
	at := p.pos()
	switch {
	case p.accept("comment"):
		s.Comment = p.str()
	case p.is("partitioned"):
		p.once(s.PartitionedBy != nil, "PARTITIONED BY")
		p.expect("partitioned", "by")
		s.PartitionedBy = p.identList()
	case p.is("with"):
		p.once(s.Options != nil, "WITH")
		p.next()
		s.Options = p.options()
	case p.acceptSeq("without", "oids"):
	case p.acceptSeq("on", "commit"):
		switch p.expectAny("preserve", "delete", "drop") {
		case "preserve":
			p.expect("rows")
		case "delete":
			p.expect("rows")
			s.OnCommit = "DELETE ROWS"
		case "drop":
			s.OnCommit = "DROP"
		}
	case p.is("like"):
		p.like(s, true)
	case p.is("partition"):
		p.refuse(at, "declarative partitioning", "Stored tables need none. For files, write PARTITIONED BY (columns).")
	case p.is("inherits"), p.is("of"):
		p.refuse(at, "CREATE TABLE ... "+upper(p.tok.text), "Copy another table's columns with LIKE.")
	case p.is("tablespace"), p.is("using"), p.is("distributed"):
		p.refuse(at, "CREATE TABLE ... "+upper(p.tok.text), automaticHint)
	default:
		return false
	}
	return true
}

func (p *parser) tableElement(s *ast.CreateTable) {
	switch {
	case p.is("like"):
		p.like(s, false)
	case p.isSeq("watermark", "for"):
		p.once(s.Watermark != nil, "WATERMARK")
		s.Watermark = p.watermark()
	case p.isSeq("period", "for"):
		p.refuse(p.pos(), "PERIOD FOR", "A table with a primary key and a watermark is versioned.")
	case p.startsTableConstraint():
		s.Constraints = append(s.Constraints, p.tableConstraint())
	default:
		column, constraints := p.columnDef()
		s.Columns, s.Constraints = append(s.Columns, column), append(s.Constraints, constraints...)
	}
}

func (p *parser) like(s *ast.CreateTable, trailing bool) {
	like := ast.Like{Pos: p.pos(), Trailing: trailing}
	if !trailing {
		like.Before = len(s.Columns)
	}
	p.next()
	like.Table = p.name()
	wrapped := p.accept("(")
	for p.is("including") || p.is("excluding") || p.is("overwriting") {
		like.Options = append(like.Options, ast.LikeOption{
			Pos: p.pos(), Action: p.takeText(),
			What: p.expectAny("all", "comments", "compression", "constraints", "defaults", "generated", "identity",
				"indexes", "statistics", "storage", "options", "watermarks", "metadata", "partitions", "distribution"),
		})
		if wrapped {
			p.accept(",")
		}
	}
	if wrapped {
		p.expect(")")
	}
	s.Like = append(s.Like, like)
}

func (p *parser) watermark() *ast.Watermark {
	w := &ast.Watermark{Pos: p.pos()}
	p.expect("watermark", "for")
	if w.Column = p.ident(); p.is(".") {
		p.refuse(w.Column.Pos, "a watermark on a row's field", "Declare a computed column for the field, and use that.")
	}
	p.expect("as")
	w.Expr = *p.sourceExpr()
	return w
}

// columnDef reads a column, and the keys and checks that are written on it.
func (p *parser) columnDef() (column ast.ColumnDef, constraints []ast.Constraint) {
	column.Name = p.ident()
	if p.accept("as") {
		column.Computed = p.sourceExpr()
	} else {
		column.Type = p.typeName()
	}
	nullable := false
	for {
		at := p.pos()
		name := p.constraintName()
		switch {
		case p.acceptSeq("not", "null"):
			column.NotNull = true
		case p.accept("null"):
			nullable = true
		case p.is("primary"), p.is("unique"), p.is("check"), p.is("references"):
			constraints = append(constraints, p.constraint(at, name, []ast.Ident{column.Name}))
		case p.columnAttribute(&column):
		case name.Name != "":
			p.unexpected()
		default:
			return column, constraints
		}
		if nullable && column.NotNull {
			p.failAt(at, `conflicting NULL/NOT NULL declarations for column "%s"`, column.Name.Name)
		}
	}
}

// columnAttribute reads a clause of a column that is not a constraint, if one is next.
func (p *parser) columnAttribute(column *ast.ColumnDef) bool {
	at := p.pos()
	switch word := p.acceptAny("default", "generated", "metadata", "collate", "comment", "storage", "compression"); word {
	case "":
		return false
	case "default", "generated":
		if column.Default != nil || column.Computed != nil || column.Identity != "" {
			p.failAt(at, `more than one default, identity or generation expression for column "%s"`, column.Name.Name)
		}
		if word == "default" {
			column.Default = p.sourceExpr()
		} else {
			p.generated(column)
		}
	case "metadata":
		column.Metadata = &ast.Metadata{Pos: at, Key: column.Name.Name}
		if p.accept("from") {
			column.Metadata.Key = p.str()
		}
		column.Metadata.Virtual = p.accept("virtual")
	case "collate":
		column.Collation = new(p.name())
	case "comment":
		column.Comment = p.str()
	default:
		p.refuse(at, "a column's "+upper(word), automaticHint)
	}
	return true
}

// generated reads what follows GENERATED.
func (p *parser) generated(column *ast.ColumnDef) {
	when := p.generatedWhen()
	p.expect("as")
	if when == "ALWAYS" && p.accept("(") {
		column.Computed = p.sourceExpr()
		p.expect(")")
		column.Stored = p.acceptAny("stored", "virtual") == "stored"
		return
	}
	column.Identity, column.Sequence = when, p.identity()
}
