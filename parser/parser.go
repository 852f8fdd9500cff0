package parser

import (
	"strings"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// MaxDepth is the greatest height of a tree. Each level of nesting counts, and so
// does each link of a chain of operators, joins, set operations or common tables.
// The operands of AND and OR, and the items of other lists, do not.
const MaxDepth = 2000

// Parse reads statements that are separated by semicolons. Text that holds only
// blanks, comments and semicolons gives none.
func Parse(text string) ([]ast.Statement, error) { return run(text, (*parser).script) }

// ParseExpr reads one expression.
func ParseExpr(text string) (ast.Expr, error) { return run(text, (*parser).expr) }

// ParseQuery reads one query.
func ParseQuery(text string) (*ast.Query, error) { return run(text, (*parser).continuousQuery) }

// ParseType reads the name of one type.
func ParseType(text string) (*ast.Type, error) { return run(text, (*parser).typeName) }

// ParseName reads one possibly qualified name, such as the input of a cast to regclass.
func ParseName(text string) (ast.Name, error) {
	return run(text, func(p *parser) ast.Name { return p.qualify(p.label()) })
}

// failure carries an error up to run. Unwinding spares every rule an error result.
type failure struct{ err *sqlerr.Error }

func abort(err *sqlerr.Error) { panic(failure{err}) }

// run applies a rule to the whole of text.
func run[T any](text string, rule func(*parser) T) (result T, err error) {
	if err := CheckEncoding(text); err != nil {
		return result, err
	}
	return apply(&parser{lexer: lexer{src: text}}, func(p *parser) T {
		parsed := rule(p)
		if p.tok.kind != tokenEOF {
			p.unexpected()
		}
		return parsed
	})
}

func apply[T any](p *parser, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	p.pending = p.pendingSpace[:0]
	p.next()
	return rule(p), nil
}

const maxLookahead = 3

type parser struct {
	lexer
	part Part
	// tok is the first token that has not been consumed; ahead[:peeked] follow it.
	tok    token
	ahead  [maxLookahead]token
	peeked int
	// consumed is the offset after the last consumed token.
	consumed int

	// depth is the level being parsed, and deepest the lowest level that anything
	// parsed since entering it has reached.
	depth, deepest int
	// params is the highest $n of the current statement.
	params int
	into   selectInto
	// inPattern is set within MATCH_RECOGNIZE, and inStatementSet before a set's END.
	inPattern, inStatementSet bool
	// sensitive keeps strings, which may be passwords, out of syntax errors.
	sensitive bool

	// pending stacks the items of the expression lists that are being read.
	pending      []ast.Expr
	pendingSpace [8]ast.Expr
	lists        slab[ast.Expr]
	literals     slab[ast.Literal]
	placeholders slab[ast.Param]
	columns      slab[ast.ColumnRef]
	idents       slab[ast.Ident]
	operators    slab[ast.Operator]
}

// slab hands out values from blocks of growing size, so that a long VALUES list
// takes one allocation for hundreds of nodes.
type slab[T any] struct {
	free  []T
	block int
}

func (s *slab[T]) take(n int) []T {
	if len(s.free) < n {
		s.block = min(2*s.block+2, 512)
		s.free = make([]T, max(n, s.block))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

func (s *slab[T]) add(v T) *T {
	slot := &s.take(1)[0]
	*slot = v
	return slot
}

// next consumes the current token.
func (p *parser) next() {
	p.consumed = p.tok.end
	if p.peeked == 0 {
		p.scan(&p.tok)
		return
	}
	p.tok = p.ahead[0]
	copy(p.ahead[:], p.ahead[1:p.peeked])
	p.peeked--
}

// peek returns the nth token after the current one. It is valid until next.
func (p *parser) peek(n int) *token {
	for ; p.peeked < n; p.peeked++ {
		p.scan(&p.ahead[p.peeked])
	}
	return &p.ahead[n-1]
}

// pos is the position of the current token.
func (p *parser) pos() ast.Pos { return ast.Pos(p.tok.start + 1) }

// textFrom returns the source from start to the end of the last consumed token.
func (p *parser) textFrom(start ast.Pos) string { return p.src[start-1 : p.consumed] }

func (p *parser) is(s string) bool { return p.tok.is(s) }

// isSeq reports whether the coming tokens are the given keywords and symbols.
func (p *parser) isSeq(first string, rest ...string) bool {
	if !p.is(first) {
		return false
	}
	for i, s := range rest {
		if !p.peek(i + 1).is(s) {
			return false
		}
	}
	return true
}

func (p *parser) accept(s string) bool {
	if !p.is(s) {
		return false
	}
	p.next()
	return true
}

// acceptSeq consumes all of the tokens, or none.
func (p *parser) acceptSeq(first string, rest ...string) bool {
	if !p.isSeq(first, rest...) {
		return false
	}
	for range len(rest) + 1 {
		p.next()
	}
	return true
}

// acceptAny consumes one of the choices and returns it, or returns "".
func (p *parser) acceptAny(choices ...string) string {
	for _, s := range choices {
		if p.accept(s) {
			return s
		}
	}
	return ""
}

// acceptSymbol consumes one character, even from the start of a longer operator:
// the lexer cannot know that >> closes two types, or that *? is two marks.
func (p *parser) acceptSymbol(c byte) bool {
	if p.tok.kind != tokenOperator || p.src[p.tok.start] != c {
		return false
	}
	if p.tok.end-p.tok.start == 1 {
		p.next()
		return true
	}
	p.tok.start++
	p.consumed = p.tok.start
	p.tok.text = p.src[p.tok.start:p.tok.end]
	return true
}

func (p *parser) expectSymbol(c byte) {
	if !p.acceptSymbol(c) {
		p.unexpected()
	}
}

// expect consumes the tokens in order.
func (p *parser) expect(tokens ...string) {
	for _, s := range tokens {
		if !p.accept(s) {
			p.unexpected()
		}
	}
}

func (p *parser) expectAny(choices ...string) string {
	s := p.acceptAny(choices...)
	if s == "" {
		p.unexpected()
	}
	return s
}

// atEnd reports whether the statement has no more tokens.
func (p *parser) atEnd() bool { return p.tok.kind == tokenEOF || p.is(";") }

// unexpected stops the parse at the current token.
func (p *parser) unexpected() {
	switch {
	case p.tok.kind == tokenEOF:
		p.failAt(p.pos(), "syntax error at end of input")
	case p.tok.kind == tokenString && p.sensitive:
		p.failAt(p.pos(), "syntax error at or near a string")
	}
	p.failAt(p.pos(), `syntax error at or near "%s"`, clip(p.src[p.tok.start:p.tok.end]))
}

// failAt stops the parse with a syntax error.
func (p *parser) failAt(at ast.Pos, format string, args ...any) {
	p.reject(int(at)-1, format, args...)
}

// refuse stops the parse at a feature that is not supported.
func (p *parser) refuse(at ast.Pos, feature, hint string) {
	abort(sqlerr.Unsupported("%s", feature).WithHint("%s", hint).At(int(at)))
}

// descend enters a level of the tree. Its result is for the matching ascend.
func (p *parser) descend() (outer int) {
	outer = p.deepest
	p.deepest = p.depth
	p.depth++
	p.deepen()
	return outer
}

func (p *parser) ascend(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// deepen notes that all that was parsed at this level becomes the child of a new
// node. A loop builds such chains without recursing, but later passes recurse.
func (p *parser) deepen() {
	if p.deepest++; p.deepest > MaxDepth {
		p.tooDeep()
	}
}

func (p *parser) tooDeep() {
	abort(sqlerr.New(sqlerr.StatementTooComplex, "statement is nested more than %d levels deep", MaxDepth).
		WithHint("Split the statement, or write a long chain as an IN or VALUES list.").At(int(p.pos())))
}

// list reads one or more items that are separated by commas.
func list[T any](p *parser, item func(*parser) T) []T {
	items := []T{item(p)}
	for p.accept(",") {
		items = append(items, item(p))
	}
	return items
}

// parenList reads a list in parentheses.
func parenList[T any](p *parser, item func(*parser) T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// optionalList reads a list in parentheses that may be empty. The result is not nil.
func optionalList[T any](p *parser, item func(*parser) T) []T {
	if p.acceptSeq("(", ")") {
		return []T{}
	}
	return parenList(p, item)
}

func upper(word string) string { return strings.ToUpper(word) }
