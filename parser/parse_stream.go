package parser

import (
	"slices"

	"streamsql/parser/ast"
)

// startsAddedClause reports whether the current word begins a clause that
// PostgreSQL does not have, and so is not an alias.
func (p *parser) startsAddedClause() bool {
	switch p.tok.key() {
	case "emit":
		switch p.peek(1).key() {
		case "every", "when", "changes":
			return true
		}
		return p.isSeq("emit", "on", "window") || p.isSeq("emit", "on", "update")
	case "evict":
		return p.peek(1).is("keep")
	case "allow":
		return p.peek(1).is("lateness")
	case "late":
		return p.peek(1).is("rows")
	case "match_recognize":
		return p.peek(1).is("(")
	case "qualify":
		next := p.peek(1)
		return next.isName() && !next.is("set") || next.isNumber() || next.is("not") || next.is("case") || next.is("(")
	case "insert": // The next insert of a statement set needs no semicolon.
		return p.peek(1).is("into")
	case "end":
		return p.inStatementSet
	}
	return false
}

// continuousQuery reads a query with any streaming clauses.
func (p *parser) continuousQuery() *ast.Query {
	q := p.query()
	p.streamClauses(q)
	return q
}

func (p *parser) sourceQuery() ast.SourceQuery {
	if p.part.Query != nil {
		return p.foreignQuery()
	}
	start := p.pos()
	return ast.SourceQuery{Query: p.continuousQuery(), Text: p.textFrom(start)}
}

// streamClauses reads the clauses that end a continuous query, in any order.
func (p *parser) streamClauses(q *ast.Query) {
	for p.is("emit") && !p.peek(1).is("changes") || p.is("evict") || p.is("allow") || p.is("late") {
		if q.Stream == nil {
			q.Stream = &ast.StreamClauses{Pos: p.pos()}
		}
		switch s := q.Stream; p.tok.text {
		case "emit":
			p.once(s.Emit != nil, "EMIT")
			s.Emit = p.emit()
		case "evict":
			p.once(s.Evict != nil, "EVICT")
			s.Evict = p.evict()
		case "allow":
			p.once(s.AllowLateness != nil, "ALLOW LATENESS")
			p.expect("allow", "lateness")
			s.AllowLateness = p.expr()
		case "late":
			p.once(s.LateRowsInto != nil, "LATE ROWS INTO")
			p.expect("late", "rows", "into")
			s.LateRowsInto = new(p.name())
		}
	}
}

func (p *parser) emit() *ast.Emit {
	emit := &ast.Emit{Pos: p.pos()}
	p.next()
	switch p.expectAny("on", "every", "when") {
	case "on":
		if p.accept("update") {
			emit.Kind = ast.EmitOnUpdate
		} else {
			p.expect("window", "close")
		}
	case "every":
		emit.Kind, emit.Expr = ast.EmitEveryInterval, p.expr()
		if p.acceptAny("rows", "row") != "" {
			emit.Kind = ast.EmitEveryRows
		}
	case "when":
		emit.Kind, emit.Expr = ast.EmitWhen, p.expr()
	}
	emit.Discarding = p.accept("discarding")
	return emit
}

func (p *parser) evict() *ast.Evict {
	at := p.pos()
	p.expect("evict", "keep", "last")
	amount := p.expr()
	if p.acceptAny("rows", "row") != "" {
		return &ast.Evict{Pos: at, Rows: amount}
	}
	return &ast.Evict{Pos: at, Interval: amount}
}

func (p *parser) subscribe() ast.Statement {
	p.next()
	p.accept("to")
	s := &ast.Subscribe{}
	if p.is("(") {
		s.Query = p.parenQuery()
		p.streamClauses(s.Query)
	} else {
		s.Name = new(p.name())
		s.Query = &ast.Query{Pos: s.Name.Pos, Body: selectAll(*s.Name)}
	}
	s.Options = p.withOptions()
	return s
}

// windowParameters lists each window table function's parameters, by Flink's
// names. Only offset may be left out.
var windowParameters = map[ast.WindowKind][]string{
	ast.Tumble:      {"data", "timecol", "size", "offset"},
	ast.Hop:         {"data", "timecol", "slide", "size", "offset"},
	ast.Cumulate:    {"data", "timecol", "step", "size", "offset"},
	ast.Session:     {"data", "timecol", "gap"},
	ast.CountTumble: {"data", "size"},
	ast.CountHop:    {"data", "slide", "size"},
}

func (p *parser) startsWindowTable() bool {
	return windowParameters[ast.WindowKind(p.tok.key())] != nil && p.peek(1).is("(")
}

func (p *parser) windowTable() *ast.WindowTable {
	outer := p.descend()
	w := &ast.WindowTable{Pos: p.pos(), Kind: ast.WindowKind(p.takeText())}
	function := upper(string(w.Kind))
	missing := slices.Clone(windowParameters[w.Kind])
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		at, i := p.pos(), 0
		if p.startsNamedArgument() {
			name := p.label().Name
			p.next()
			if i = slices.Index(missing, name); i < 0 {
				p.failAt(at, `%s has no parameter "%s", or it is given twice`, function, name)
			}
		} else if len(missing) == 0 {
			p.failAt(at, "too many arguments for %s", function)
		}
		p.windowArgument(w, missing[i])
		missing = slices.Delete(missing, i, i+1)
		if w.Time.Name != "" {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == "timecol" })
		}
	}
	if len(missing) > 0 && missing[0] != "offset" && p.is(")") {
		p.failAt(p.pos(), "%s needs its %s argument", function, upper(missing[0]))
	}
	p.expect(")")
	p.ascend(outer)
	return w
}

func (p *parser) windowArgument(w *ast.WindowTable, parameter string) {
	switch parameter {
	case "data":
		w.Input = p.windowInput()
		if p.acceptSeq("partition", "by") {
			p.windowPartition(w)
		}
	case "timecol":
		described := p.acceptSeq("descriptor", "(")
		parts := p.dotted([]ast.Ident{p.ident()})
		w.Time = parts[len(parts)-1]
		if described {
			p.expect(")")
		}
	case "size", "gap":
		w.Size = p.expr()
	case "slide", "step":
		w.Slide = p.expr()
	case "offset":
		w.Offset = p.expr()
	}
}

func (p *parser) windowInput() ast.TableExpr {
	at := p.pos()
	p.accept("table")
	switch {
	case p.startsWindowTable():
		return p.windowTable()
	case p.is("(") && windowParameters[ast.WindowKind(p.peek(1).key())] != nil:
		p.next()
		inner := p.windowTable()
		p.expect(")")
		return inner
	case p.is("("):
		return &ast.DerivedTable{Pos: at, Query: p.parenQuery()}
	}
	name := p.name()
	return &ast.Table{Pos: name.Pos, Name: name}
}

// windowPartition reads the keys after PARTITION BY. Without parentheses they run
// up to the first argument that is not a plain column; if a time column is due and
// no DESCRIPTOR follows, the last of them is that column.
func (p *parser) windowPartition(w *ast.WindowTable) {
	if p.is("(") {
		w.PartitionBy = p.parenExprList()
		return
	}
	w.PartitionBy = []ast.Expr{p.expr()}
	var last ast.Ident
	for p.is(",") && p.peek(1).isName() && p.peek(2).is(",") {
		p.next()
		last = p.ident()
		w.PartitionBy = append(w.PartitionBy, &ast.ColumnRef{Pos: last.Pos, Parts: []ast.Ident{last}})
	}
	timed := slices.Contains(windowParameters[w.Kind], "timecol")
	if timed && last.Name != "" && w.Time.Name == "" && !p.peek(1).is("descriptor") && !p.peek(2).is("=>") {
		w.Time, w.PartitionBy = last, w.PartitionBy[:len(w.PartitionBy)-1]
	}
}
