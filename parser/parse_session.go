package parser

import (
	"strconv"

	"streamsql/parser/ast"
)

func (p *parser) begin() ast.Statement {
	if p.acceptSeq("begin", "statement", "set") { // the form of Flink's SQL client
		p.accept(";")
		return &ast.StatementSet{Inserts: p.insertsToEnd()}
	}
	start := p.takeText() == "start"
	if start {
		p.expect("transaction")
	} else {
		p.acceptAny("work", "transaction")
	}
	if p.atEnd() {
		return &ast.Begin{Start: start}
	}
	return &ast.Begin{Start: start, Modes: p.transactionModes()}
}

func (p *parser) transactionModes() (modes ast.TransactionModes) {
	for more := true; more; more = p.accept(",") || !p.atEnd() {
		switch p.expectAny("isolation", "read", "deferrable", "not") {
		case "isolation":
			p.expect("level")
			modes.Isolation = p.isolation()
		case "read":
			modes.ReadOnly = p.expectAny("only", "write") == "only"
			modes.ReadWrite = !modes.ReadOnly
		case "deferrable":
			modes.Deferrable = true
		case "not":
			p.expect("deferrable")
			modes.Deferrable = false
		}
	}
	return modes
}

func (p *parser) isolation() ast.Isolation {
	switch p.expectAny("read", "repeatable", "serializable") {
	case "read":
		return ast.Isolation("read " + p.expectAny("committed", "uncommitted"))
	case "repeatable":
		p.expect("read")
		return ast.RepeatableRead
	}
	return ast.Serializable
}

func (p *parser) endTransaction() ast.Statement {
	at, verb := p.pos(), p.takeText()
	if p.is("prepared") {
		p.refuse(at, upper(verb)+" PREPARED", twoPhaseHint)
	}
	p.acceptAny("work", "transaction")
	if verb == "rollback" && p.accept("to") {
		return &ast.RollbackTo{Name: p.savepointName()}
	}
	chain := false
	if p.accept("and") {
		chain = !p.accept("no")
		p.expect("chain")
	}
	if verb == "commit" || verb == "end" {
		return &ast.Commit{Chain: chain}
	}
	return &ast.Rollback{Chain: chain}
}

func (p *parser) savepointName() ast.Ident {
	p.acceptNoise("savepoint")
	return p.ident()
}

func (p *parser) prepare() ast.Statement {
	at := p.pos()
	p.next()
	if p.is("transaction") && p.peek(1).kind == tokenString {
		p.refuse(at, "PREPARE TRANSACTION", twoPhaseHint)
	}
	s := &ast.Prepare{Name: p.ident()}
	if p.is("(") {
		s.Types = parenList(p, (*parser).typeName)
	}
	p.expect("as")
	s.Statement = p.nested((*parser).dataStatement)
	p.params = 0 // They are the inner statement's, to be given by EXECUTE.
	return s
}

func (p *parser) execute() ast.Statement {
	p.next()
	switch {
	case p.isSeq("statement", "set"):
		return p.statementSet()
	case p.isSeq("insert", "into"), p.is("select"): // Flink lets EXECUTE precede either.
		return p.dataStatement()
	}
	s := &ast.Execute{Name: p.ident()}
	if p.is("(") {
		s.Args = p.parenExprList()
	}
	return s
}

func (p *parser) declare() ast.Statement {
	p.next()
	s := &ast.Declare{Name: p.ident()}
	for !p.accept("cursor") {
		switch p.expectAny("binary", "scroll", "no", "insensitive", "asensitive") {
		case "binary":
			s.Binary = true
		case "scroll":
			s.Scroll = true
		case "no":
			p.expect("scroll")
		}
	}
	if word := p.acceptAny("with", "without"); word != "" {
		p.expect("hold")
		s.Hold = word == "with"
	}
	p.expect("for")
	switch s.Statement = p.nested((*parser).dataStatement); s.Statement.(type) {
	case *ast.QueryStatement, *ast.Subscribe:
	default:
		p.failAt(s.Statement.Origin().Pos, "a cursor must be declared for a query or a SUBSCRIBE")
	}
	return s
}

func (p *parser) fetch() ast.Statement {
	s := &ast.Fetch{Move: p.takeText() == "move", Count: 1}
	// A word that nothing follows is the cursor, whatever it spells.
	if next := p.peek(1); !p.tok.isName() || next.kind != tokenEOF && !next.is(";") && !next.is("with") {
		p.fetchDirection(s)
	}
	p.acceptAny("from", "in")
	s.Cursor, s.Options = p.ident(), p.withOptions()
	return s
}

func (p *parser) fetchDirection(s *ast.Fetch) {
	switch word := p.acceptAny("next", "prior", "first", "last", "absolute", "relative", "forward", "backward"); word {
	case "next":
	case "prior":
		s.Direction = ast.Backward
	case "first":
		s.Direction = ast.Absolute
	case "last":
		s.Direction, s.Count = ast.Absolute, -1
	case "absolute":
		s.Direction, s.Count = ast.Absolute, p.fetchCount()
	case "relative":
		s.Direction, s.Count = ast.Relative, p.fetchCount()
	default:
		if word == "backward" {
			s.Direction = ast.Backward
		}
		if p.accept("all") {
			s.All, s.Count = true, 0
		} else if p.tok.isNumber() || p.tok.kind == tokenOperator {
			s.Count = p.fetchCount()
		}
	}
}

func (p *parser) fetchCount() int64 {
	at := p.pos()
	n, err := strconv.ParseInt(p.signedNumber(), 10, 64)
	if err != nil {
		p.failAt(at, "the number of rows must be an integer of at most 64 bits")
	}
	return n
}

func (p *parser) discard() ast.Statement {
	p.next()
	if p.accept("temporary") {
		return &ast.Discard{What: "TEMP"}
	}
	return &ast.Discard{What: upper(p.expectAny("all", "plans", "sequences", "temp"))}
}
