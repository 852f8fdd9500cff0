package parser

import (
	"slices"

	"streamsql/parser/ast"
)

func (p *parser) script() []ast.Statement {
	var statements []ast.Statement
	for {
		for p.accept(";") {
		}
		if p.tok.kind == tokenEOF {
			return statements
		}
		p.sensitive = false
		statements = append(statements, p.nested((*parser).statement))
		if !p.atEnd() {
			p.unexpected()
		}
		if p.part.Last != nil && p.part.Last(statements[len(statements)-1]) {
			return statements
		}
	}
}

// nested applies a rule for a statement, and fills in the statement's Source.
func (p *parser) nested(rule func(*parser) ast.Statement) ast.Statement {
	outer := p.descend()
	start, enclosing := p.pos(), p.params
	p.params = 0
	s := rule(p)
	*s.Origin() = ast.Source{Pos: start, Text: p.textFrom(start), Params: p.params, Hints: p.hintsFrom(start)}
	p.params = max(p.params, enclosing)
	p.ascend(outer)
	return s
}

// hintsFrom returns the hints between start and the current token.
func (p *parser) hintsFrom(start ast.Pos) (texts []string) {
	i, _ := slices.BinarySearchFunc(p.hints, int(start), func(h hint, offset int) int { return h.offset - offset })
	for ; i < len(p.hints) && p.hints[i].offset < p.tok.start; i++ {
		texts = append(texts, p.hints[i].text)
	}
	return texts
}

func (p *parser) statement() ast.Statement {
	switch p.tok.key() {
	case "select", "with", "values", "table", "(", "insert", "update", "delete", "merge", "subscribe":
		return p.dataStatement()
	case "truncate":
		return p.truncate()
	case "copy":
		return p.copyStatement()
	case "explain":
		return p.explain()
	case "begin", "start":
		return p.begin()
	case "commit", "end", "rollback", "abort":
		return p.endTransaction()
	case "savepoint":
		p.next()
		return &ast.Savepoint{Name: p.ident()}
	case "release":
		p.next()
		return &ast.Release{Name: p.savepointName()}
	case "set":
		return p.set()
	case "use":
		return p.use()
	case "reset":
		return p.reset()
	case "show":
		return p.show()
	case "describe", "desc":
		return p.describe()
	case "prepare":
		return p.prepare()
	case "execute":
		return p.execute()
	case "deallocate":
		p.next()
		p.acceptNoise("prepare")
		return &ast.Deallocate{Name: p.identOr("all")}
	case "declare":
		return p.declare()
	case "fetch", "move":
		return p.fetch()
	case "close":
		p.next()
		return &ast.Close{Cursor: p.identOr("all")}
	case "unlisten":
		p.next()
		return &ast.Unlisten{Channel: p.identOr("*")}
	case "discard":
		return p.discard()
	case "vacuum", "analyze", "analyse":
		return p.maintain()
	case "checkpoint":
		p.next()
		return &ast.Checkpoint{}
	case "create":
		return p.create()
	case "alter":
		return p.alter()
	case "drop":
		return p.drop()
	case "grant", "revoke":
		return p.grant()
	case "reassign":
		return p.reassignOwned()
	case "comment":
		return p.comment()
	case "refresh":
		p.expect("refresh", "materialized", "view")
		p.accept("concurrently")
		return &ast.Refresh{Name: p.name(), NoData: p.withNoData()}
	}
	p.refuseAny("", refusedStatements)
	return nil
}

// identOr reads a name, or the token that stands for every name.
func (p *parser) identOr(every string) ast.Ident {
	if p.accept(every) {
		return ast.Ident{}
	}
	return p.ident()
}

// acceptNoise consumes an optional keyword, unless it is the last word of the
// statement and so has to be a name.
func (p *parser) acceptNoise(word string) {
	if p.is(word) && p.peek(1).isLabel() {
		p.next()
	}
}

// dataStatement reads a query, a subscription or a write.
func (p *parser) dataStatement() ast.Statement {
	if p.is("subscribe") {
		return p.subscribe()
	}
	at, with := p.pos(), p.with()
	switch p.tok.key() {
	case "insert":
		return p.insert(with)
	case "update":
		return p.update(with)
	case "delete":
		return p.delete(with)
	case "merge":
		return p.merge(with)
	}
	enclosing := p.into
	p.into = selectInto{allowedAt: p.pos()}
	q := p.queryAfter(at, with)
	p.streamClauses(q)
	into := p.into
	p.into = enclosing
	switch {
	case into.table != nil:
		text := p.src[at-1:into.start-1] + p.src[into.end:p.consumed]
		into.table.As = &ast.SourceQuery{Query: q, Text: text}
		return into.table
	case p.acceptSeq("emit", "changes"):
		return &ast.Subscribe{Query: q, Options: p.withOptions()}
	}
	return &ast.QueryStatement{Query: q}
}

func (p *parser) explain() ast.Statement {
	p.next()
	e := &ast.Explain{}
	if p.is("(") && !p.startsQuery(1) && !p.peek(1).is("(") {
		for _, option := range parenList(p, (*parser).utilityOption) {
			switch option.Key {
			case "analyze", "analyse":
				e.Analyze = p.truth(option)
			case "verbose":
				e.Verbose = p.truth(option)
			default:
				e.Options = append(e.Options, option)
			}
		}
	} else {
		e.Analyze = p.acceptAny("analyze", "analyse") != ""
		e.Verbose = p.accept("verbose")
		p.acceptSeq("plan", "for")
		e.Options = p.flags("changelog_mode", "estimated_cost", "json_execution_plan", "plan_advice")
	}
	switch p.tok.key() {
	case "statement":
		e.Statement = p.nested((*parser).statementSet)
	case "job", "sink", "materialized":
		e.Statement = p.nested((*parser).namedJob)
	case "create", "execute", "declare", "refresh":
		e.Statement = p.nested((*parser).statement)
	default:
		e.Statement = p.nested((*parser).dataStatement)
	}
	return e
}

func (p *parser) namedJob() ast.Statement {
	if p.acceptAny("job", "sink") == "" {
		p.expect("materialized", "view")
	}
	return &ast.NamedJob{Name: p.name()}
}

func (p *parser) maintain() ast.Statement {
	m := &ast.Maintain{Vacuum: p.takeText() == "vacuum"}
	switch {
	case p.is("("):
		m.Options = parenList(p, (*parser).utilityOption)
	case m.Vacuum:
		m.Options = p.flags("full", "freeze", "verbose", "analyze", "analyse")
	case p.accept("table"): // Flink's form
		m.Tables = []ast.Name{p.name()}
		p.expect("compute", "statistics")
		if p.acceptSeq("for", "columns") {
			list(p, (*parser).ident)
		} else {
			p.acceptSeq("for", "all", "columns")
		}
		return m
	default:
		m.Options = p.flags("verbose")
	}
	if !p.atEnd() {
		m.Tables = list(p, func(p *parser) ast.Name {
			table := p.relation()
			p.optionalIdents()
			return table
		})
	}
	return m
}
