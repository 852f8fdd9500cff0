package parser

import "streamsql/parser/ast"

func (p *parser) matchRecognize(input ast.TableExpr) ast.TableExpr {
	p.deepen()
	m := &ast.MatchRecognize{Pos: p.pos(), Input: input}
	p.expect("match_recognize", "(")
	m.PartitionBy = p.partitionBy()
	m.OrderBy = p.orderBy()
	enclosing := p.inPattern
	p.inPattern = true
	if p.accept("measures") {
		m.Measures = list(p, (*parser).measure)
	}
	m.AllRows = p.rowsPerMatch()
	if p.accept("after") {
		p.expect("match", "skip")
		p.skipStrategy(m)
	}
	p.expect("pattern")
	m.Pattern = p.patternGroup()
	m.Within = p.exprAfter("within")
	if p.accept("subset") {
		m.Subsets = list(p, func(p *parser) ast.Subset {
			name := p.ident()
			p.expect("=")
			return ast.Subset{Name: name, Variables: p.identList()}
		})
	}
	if p.accept("define") {
		m.Define = list(p, func(p *parser) ast.Definition {
			variable := p.ident()
			p.expect("as")
			return ast.Definition{Variable: variable, Condition: p.expr()}
		})
	}
	p.inPattern = enclosing
	p.expect(")")
	m.Alias = p.alias()
	return m
}

func (p *parser) measure() ast.SelectItem {
	value := p.expr()
	p.accept("as")
	return ast.SelectItem{Expr: value, Alias: p.label()}
}

// rowsPerMatch reads {ONE ROW | ALL ROWS} PER MATCH, and reports whether it is ALL.
func (p *parser) rowsPerMatch() bool {
	switch p.acceptAny("one", "all") {
	case "one":
		p.expect("row", "per", "match")
	case "all":
		p.expect("rows", "per", "match")
		if p.is("omit") || p.is("with") {
			p.refuse(p.pos(), "OMIT EMPTY MATCHES or WITH UNMATCHED ROWS", "Write ALL ROWS PER MATCH alone.")
		}
		p.acceptSeq("show", "empty", "matches")
		return true
	}
	return false
}

func (p *parser) skipStrategy(m *ast.MatchRecognize) {
	if p.accept("past") {
		p.expect("last", "row")
		m.Skip = ast.SkipPastLastRow
		return
	}
	p.expect("to")
	if p.acceptSeq("next", "row") {
		m.Skip = ast.SkipToNextRow
		return
	}
	m.Skip = ast.SkipToLast
	if !p.peek(1).is("pattern") && p.acceptAny("first", "last") == "first" {
		m.Skip = ast.SkipToFirst
	}
	m.SkipTo = p.ident()
}

func (p *parser) patternGroup() *ast.Pattern {
	p.expect("(")
	pattern := p.pattern()
	p.expect(")")
	return pattern
}

// pattern reads sequences that are separated by |.
func (p *parser) pattern() *ast.Pattern {
	outer := p.descend()
	choice := &ast.Pattern{Pos: p.pos(), Kind: ast.PatternAlternation}
	for more := true; more; more = p.acceptSymbol('|') {
		sequence := &ast.Pattern{Pos: p.pos(), Kind: ast.PatternSequence}
		for term := p.patternTerm(); term != nil; term = p.patternTerm() {
			sequence.Items = append(sequence.Items, p.quantifier(term))
		}
		choice.Items = append(choice.Items, simplify(sequence))
	}
	p.ascend(outer)
	return simplify(choice)
}

// simplify replaces a sequence or an alternation of one item with that item.
func simplify(pattern *ast.Pattern) *ast.Pattern {
	if len(pattern.Items) == 1 {
		return pattern.Items[0]
	}
	return pattern
}

// patternTerm reads what a quantifier can follow, or returns nil.
func (p *parser) patternTerm() *ast.Pattern {
	term := &ast.Pattern{Pos: p.pos()}
	switch {
	case p.is("("):
		return p.patternGroup()
	case p.isSeq("permute", "("):
		p.next()
		term.Kind, term.Items = ast.PatternPermute, parenList(p, (*parser).pattern)
	case p.tok.isName():
		term.Variable = p.ident()
	case p.acceptSymbol('^'):
		term.Kind = ast.PatternStart
	case p.accept("$"):
		term.Kind = ast.PatternEnd
	case p.accept("{"):
		p.expectSymbol('-')
		term.Kind, term.Items = ast.PatternExclude, []*ast.Pattern{p.pattern()}
		p.expect("-", "}")
	default:
		return nil
	}
	return term
}

// quantifier reads the quantifier of a term, if it has one.
func (p *parser) quantifier(term *ast.Pattern) *ast.Pattern {
	at := p.pos()
	least, most := 0, ast.Unbounded
	switch {
	case p.acceptSymbol('*'):
	case p.acceptSymbol('+'):
		least = 1
	case p.acceptSymbol('?'):
		most = 1
	case p.is("{") && p.peek(1).kind != tokenOperator:
		least, most = p.repetitions()
	default:
		return term
	}
	return &ast.Pattern{
		Pos: at, Kind: ast.PatternRepeat, Items: []*ast.Pattern{term},
		Min: least, Max: most, Reluctant: p.acceptSymbol('?'),
	}
}

// repetitions reads {n}, {n,}, {,m} or {n,m}.
func (p *parser) repetitions() (least, most int) {
	at := p.pos()
	p.next()
	if !p.is(",") {
		least = p.integer()
	}
	switch {
	case !p.accept(","):
		most = least
	case p.is("}"):
		most = ast.Unbounded
	default:
		if most = p.integer(); most < least {
			p.failAt(at, "quantifier {%d,%d} has its bounds in the wrong order", least, most)
		}
	}
	p.expect("}")
	return least, most
}
