package parser

import (
	"errors"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (p *parser) insert(with *ast.With) ast.Statement {
	at := p.pos()
	p.expect("insert")
	if p.is("overwrite") {
		p.refuse(at, "INSERT OVERWRITE", "Empty the table, then use INSERT INTO.")
	}
	p.expect("into")
	s := &ast.Insert{With: with, Table: p.name()}
	if p.accept("as") {
		s.Alias = p.ident()
	}
	if p.isSeq("partition", "(") {
		p.next()
		s.Partition = parenList(p, (*parser).partitionValue)
	}
	if p.is("(") && !p.startsQuery(1) && !p.peek(1).is("(") {
		s.Columns = parenList(p, (*parser).targetColumn)
	}
	s.Overriding = p.overriding()
	if s.Columns != nil || !p.acceptSeq("default", "values") {
		s.Query = p.continuousQuery()
	}
	if p.is("on") {
		s.OnConflict = p.onConflict()
	}
	s.Returning = p.returning()
	return s
}

func (p *parser) partitionValue() ast.Assignment {
	column := p.ident()
	p.expect("=")
	return ast.Assignment{Columns: []ast.Ident{column}, Value: p.expr()}
}

func (p *parser) overriding() (whose string) {
	if p.accept("overriding") {
		whose = p.expectAny("system", "user")
		p.expect("value")
	}
	return whose
}

// targetColumn reads a column that is to be written.
func (p *parser) targetColumn() ast.Ident { return p.wholeColumn(p.ident()) }

func (p *parser) wholeColumn(column ast.Ident) ast.Ident {
	if p.is("[") || p.is(".") {
		abort(sqlerr.Unsupported("assignment to a part of a column").
			WithHint("Assign the whole column, and do not qualify it with the table's name.").At(int(column.Pos)))
	}
	return column
}

func (p *parser) onConflict() *ast.OnConflict {
	c := &ast.OnConflict{Pos: p.pos()}
	p.expect("on", "conflict")
	switch {
	case p.is("("):
		for _, key := range parenList(p, (*parser).indexKey) {
			if column, ok := key.Expr.(*ast.ColumnRef); ok && len(column.Parts) == 1 {
				c.Columns = append(c.Columns, column.Parts[0])
			} else {
				c.Exprs = append(c.Exprs, key.Expr)
			}
		}
		c.TargetWhere = p.exprAfter("where")
	case p.accept("on"):
		p.expect("constraint")
		c.Constraint = p.ident()
	}
	p.expect("do")
	if p.accept("nothing") {
		return c
	}
	p.expect("update")
	c.Set, c.Where = p.assignments(), p.exprAfter("where")
	if c.Columns == nil && c.Exprs == nil && c.Constraint.Name == "" {
		p.failAt(c.Pos, "ON CONFLICT DO UPDATE requires inference specification or constraint name")
	}
	return c
}

func (p *parser) assignments() (set []ast.Assignment) {
	p.expect("set")
	for more := true; more; more = p.accept(",") {
		if p.is("(") {
			set = append(set, p.rowAssignment()...)
			continue
		}
		a := ast.Assignment{Columns: []ast.Ident{p.ident()}}
		for p.accept("[") {
			if !p.is(":") {
				a.Subscripts = append(a.Subscripts, p.expr())
			}
			if p.is(":") {
				p.refuse(p.pos(), "assignment to a slice", "Join the parts with ||, and assign the whole column.")
			}
			p.expect("]")
		}
		p.wholeColumn(a.Columns[0])
		p.expect("=")
		a.Value = p.expr()
		set = append(set, a)
	}
	return set
}

// rowAssignment reads (a, b) = row or subquery.
func (p *parser) rowAssignment() (set []ast.Assignment) {
	columns := parenList(p, (*parser).targetColumn)
	p.expect("=")
	at, value := p.pos(), p.expr()
	if sub, ok := value.(*ast.Subquery); ok && sub.Kind == ast.ScalarSubquery {
		return []ast.Assignment{{Columns: columns, Value: sub}}
	}
	row, ok := value.(*ast.Row)
	if !ok {
		abort(sqlerr.New(sqlerr.FeatureNotSupported,
			"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression").At(int(at)))
	}
	if len(row.Fields) != len(columns) {
		p.failAt(at, "number of columns does not match number of values")
	}
	for i, field := range row.Fields {
		set = append(set, ast.Assignment{Columns: columns[i : i+1 : i+1], Value: field})
	}
	return set
}

func (p *parser) returning() []ast.SelectItem {
	if !p.accept("returning") {
		return nil
	}
	if p.is("with") {
		p.refuse(p.pos(), "RETURNING WITH", "Refer to the rows as old and new.")
	}
	return list(p, (*parser).selectItem)
}

func (p *parser) update(with *ast.With) ast.Statement {
	p.next()
	s := &ast.Update{With: with, Table: p.relation()}
	if !p.is("set") {
		s.Alias = p.aliasName()
	}
	s.Set = p.assignments()
	if p.accept("from") {
		s.From = p.fromList()
	}
	s.Where, s.Returning = p.writeFilter(), p.returning()
	return s
}

func (p *parser) delete(with *ast.With) ast.Statement {
	p.expect("delete", "from")
	s := &ast.Delete{With: with, Table: p.relation(), Alias: p.aliasName()}
	if p.accept("using") {
		s.Using = p.fromList()
	}
	s.Where, s.Returning = p.writeFilter(), p.returning()
	return s
}

func (p *parser) writeFilter() ast.Expr {
	if p.isSeq("where", "current", "of") {
		p.refuse(p.pos(), "WHERE CURRENT OF", "Find the row by its key.")
	}
	return p.exprAfter("where")
}

func (p *parser) truncate() ast.Statement {
	p.next()
	p.accept("table")
	s := &ast.Truncate{Tables: list(p, (*parser).relation)}
	if word := p.acceptAny("restart", "continue"); word != "" {
		p.expect("identity")
		s.RestartIdentity = word == "restart"
	}
	s.Cascade = p.cascade()
	return s
}

// statementSet reads STATEMENT SET BEGIN ... END.
func (p *parser) statementSet() ast.Statement {
	p.expect("statement", "set", "begin")
	return &ast.StatementSet{Inserts: p.insertsToEnd()}
}

var errNoEnd = errors.New("statement set has no END")

// OpensStatementSet reports whether text is the beginning of a statement set, up to the end of an insert.
func OpensStatementSet(text string) bool {
	_, err := run(text, func(p *parser) ast.Statement { return p.nested((*parser).statement) })
	return errors.Is(err, errNoEnd)
}

// insertsToEnd reads the inserts of a statement set. The semicolons between them are optional.
func (p *parser) insertsToEnd() (inserts []*ast.Insert) {
	p.inStatementSet = true
	for len(inserts) == 0 || !p.accept("end") {
		if p.tok.kind == tokenEOF {
			abort(sqlerr.New(sqlerr.SyntaxError, "%w", errNoEnd).At(int(p.pos())))
		}
		inserts = append(inserts, p.jobInsert())
		p.accept(";")
	}
	p.inStatementSet = false
	return inserts
}

func (p *parser) jobInsert() *ast.Insert {
	return p.nested(func(p *parser) ast.Statement { return p.insert(p.with()) }).(*ast.Insert)
}
