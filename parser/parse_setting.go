package parser

import (
	"streamsql/internal/keyword"
	"streamsql/parser/ast"
)

func (p *parser) set() ast.Statement {
	at := p.pos()
	p.next()
	if p.atEnd() {
		return &ast.Show{}
	}
	s := &ast.Set{}
	if next := p.peek(1); (next.isLabel() && !next.is("to") || next.kind == tokenString) &&
		!next.is("authorization") && !next.is("characteristics") {
		s.Local = p.acceptAny("local", "session") == "local"
	}
	assigned := p.peek(1).is("=") || p.peek(1).is("to") || p.peek(1).is(".")
	switch {
	case assigned:
	case p.acceptSeq("session", "characteristics"):
		p.expect("as", "transaction")
		return &ast.SetTransaction{Session: true, Modes: p.transactionModes()}
	case p.isSeq("transaction", "snapshot"):
		p.refuse(at, "SET TRANSACTION SNAPSHOT", "Read everything in one REPEATABLE READ READ ONLY transaction.")
	case p.accept("transaction"):
		return &ast.SetTransaction{Modes: p.transactionModes()}
	case p.accept("constraints"):
		c := &ast.SetConstraints{}
		if !p.accept("all") {
			c.Names = list(p, (*parser).name)
		}
		c.Deferred = p.expectAny("deferred", "immediate") == "deferred"
		return c
	case p.acceptSeq("time", "zone"):
		s.Name, s.Values = "timezone", p.timeZoneValue()
		return s
	case p.acceptSeq("session", "authorization"):
		s.Name, s.Values = "session_authorization", p.settingValues()
		return s
	case p.is("names"), p.is("schema"), p.is("role"):
		s.Name = map[string]string{"names": "client_encoding", "schema": "search_path", "role": "role"}[p.takeText()]
		if s.Name != "client_encoding" || !p.atEnd() {
			s.Values = p.settingValues()
		}
		return s
	}
	s.Quoted = p.tok.kind == tokenString
	s.Name = fold(p.optionKey())
	p.sensitive = true
	p.expectAny("=", "to")
	s.Values = p.settingValues()
	p.sensitive = false
	return s
}

func (p *parser) settingValues() []string {
	if p.accept("default") {
		return nil
	}
	return list(p, func(p *parser) string {
		switch {
		case p.tok.kind == tokenString:
			return p.takeText()
		case p.tok.isLabel() && (p.tok.class&keyword.Reserved == 0 || p.is("true") || p.is("false") || p.is("on")):
			return p.label().Name
		}
		return p.signedNumber()
	})
}

// timeZoneValue reads the value of SET TIME ZONE. An interval is an offset east of
// Greenwich, and becomes the POSIX form, whose sign is the opposite.
func (p *parser) timeZoneValue() []string {
	if p.accept("local") {
		return nil
	}
	if !p.accept("interval") {
		return p.settingValues()
	}
	at := p.pos()
	offset, unit := p.str(), &ast.Type{}
	p.intervalQualifier(unit, false)
	east, west := "+", "-"
	if offset != "" && (offset[0] == '-' || offset[0] == '+') {
		if offset[0] == '-' {
			east, west = west, east
		}
		offset = offset[1:]
	}
	if !isClockOffset(offset, unit.From) {
		p.refuse(at, "this interval as a time zone", "Write the offset as INTERVAL '+05:30' HOUR TO MINUTE.")
	}
	return []string{"<" + east + offset + ">" + west + offset}
}

// isClockOffset reports whether s is hours and minutes, or hours if that is its unit.
func isClockOffset(s, unit string) bool {
	_, hours := leadingDigits(s, 10, 2)
	if hours == 0 || unit != "" && unit != "hour" {
		return false
	}
	if hours == len(s) {
		return unit == "hour"
	}
	_, minutes := leadingDigits(s[hours+1:], 10, 2)
	return s[hours] == ':' && minutes == 2 && len(s) == hours+3
}

// use reads Flink's USE, whose databases are our schemas.
func (p *parser) use() ast.Statement {
	at := p.pos()
	p.next()
	// Flink's first catalog and database are this server's database and its schema public.
	schema := "default_database"
	if !p.acceptSeq("catalog", "default_catalog") {
		if (p.is("catalog") || p.is("modules")) && p.peek(1).isLabel() {
			p.refuse(at, "USE "+upper(p.tok.text), "There is one catalog. Choose a schema with SET search_path.")
		}
		schema = p.name().Name
	}
	if schema == "default_database" {
		return &ast.Set{Name: "search_path", Values: []string{schema, "public"}}
	}
	return &ast.Set{Name: "search_path", Values: []string{schema}}
}

func (p *parser) reset() ast.Statement {
	p.next()
	if p.atEnd() {
		return &ast.Reset{}
	}
	return &ast.Reset{Name: p.settingName()}
}

// settingName reads the operand of SHOW or RESET. It returns "" for ALL.
func (p *parser) settingName() string {
	switch {
	case p.accept("all"):
		return ""
	case p.acceptSeq("time", "zone"):
		return "timezone"
	case p.acceptSeq("transaction", "isolation", "level"):
		return "transaction_isolation"
	case p.acceptSeq("session", "authorization"):
		return "session_authorization"
	}
	return fold(p.optionKey())
}

func (p *parser) show() ast.Statement {
	p.next()
	switch {
	case p.accept("create"):
		s := &ast.ShowCreate{}
		if p.peek(1).isLabel() {
			s.Kind = p.objectKind("SHOW CREATE")
		}
		s.Name = p.name()
		return s
	case p.acceptSeq("columns", "from"), p.acceptSeq("columns", "in"):
		return &ast.Describe{Name: p.name()}
	case p.acceptSeq("materialized", "views"), p.acceptSeq("materialized", "tables"):
		return p.showObjects("materialized views")
	case p.acceptSeq("user", "functions"):
		return p.showObjects("functions")
	case p.acceptSeq("current", "database"):
		return &ast.Show{Name: "search_path"}
	}
	switch p.tok.key() {
	case "tables", "views", "sources", "sinks", "jobs", "watermarks", "savepoints", "checkpoints",
		"secrets", "indexes", "functions", "schemas", "databases", "catalogs":
		if !p.peek(1).is(".") {
			return p.showObjects(p.takeText())
		}
	}
	return &ast.Show{Name: p.settingName()}
}

func (p *parser) showObjects(what string) ast.Statement {
	s := &ast.ShowObjects{What: what}
	if p.acceptAny("from", "in") != "" {
		s.From = new(p.name())
	}
	if !p.atEnd() {
		not := p.accept("not")
		s.LikeOperator, s.Like = likeOperator(p.expectAny("like", "ilike"), not), p.stringLiteral()
	}
	return s
}

func (p *parser) describe() ast.Statement {
	p.next()
	p.acceptNoise("extended")
	if !p.acceptSeq("materialized", "view") && p.peek(1).isLabel() {
		p.acceptAny("table", "view", "source", "sink")
	}
	return &ast.Describe{Name: p.name()}
}
