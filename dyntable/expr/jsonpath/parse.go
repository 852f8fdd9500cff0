package jsonpath

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"streamsql/changelog/decimal"
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr/pattern"
	"streamsql/internal/sqlerr"
)

// maxTokens bounds a path's length, and so the depth of parsing and evaluating it.
const maxTokens = 2000

// Parse compiles a path.
func Parse(text string) (*Path, *sqlerr.Error) {
	p := parser{rest: text}
	p.advance()
	path := Path{strict: !p.accept("lax") && p.accept("strict")}
	if path.root = p.or(); p.token != "" {
		p.unexpected()
	}
	if p.err != nil {
		return nil, p.err
	}
	return &path, nil
}

// parser keeps its first error, after which the input seems to have ended.
type parser struct {
	token, rest         string
	tokens              int
	filters, subscripts int
	err                 *sqlerr.Error
}

func (p *parser) fail(err *sqlerr.Error) {
	if p.err == nil {
		p.err, p.token, p.rest = err, "", ""
	}
}

func (p *parser) unexpected() {
	if p.token == "" {
		p.fail(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	}
	p.fail(sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%.40s" of jsonpath input`, p.token))
}

var tokenPattern = regexp.MustCompile(`^(?s:` +
	`\$?"(?:[^"\\]|\\.)*"|'[^']*'|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|\$?[\pL\pN_]+|[=!<>]=|<>|&&|\|\||\*\*|.|)`)

// advance moves on, and returns the token that it passed.
func (p *parser) advance() string {
	passed := p.token
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	p.token = tokenPattern.FindString(p.rest)
	p.rest = p.rest[len(p.token):]
	if p.tokens++; p.tokens > maxTokens {
		p.fail(sqlerr.New(sqlerr.StatementTooComplex, "jsonpath has more than %d tokens", maxTokens))
	}
	return passed
}

func (p *parser) accept(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected()
	}
}

// operands checks that the nodes are all predicates, or all values.
func (p *parser) operands(predicates bool, nodes ...*node) {
	for _, n := range nodes {
		if n.isPredicate() != predicates {
			p.unexpected()
		}
	}
}

// binary parses a run of left-associative operators.
func (p *parser) binary(kind op, operand func() *node, operators ...string) *node {
	left := operand()
	for i := 0; i < len(operators); i++ {
		if p.accept(operators[i]) {
			left, i = &node{op: kind, name: operators[i], left: left, right: operand()}, -1
			p.operands(kind != opArithmetic, left.left, left.right)
		}
	}
	return left
}

func (p *parser) or() *node      { return p.binary(opOr, p.and, "||") }
func (p *parser) and() *node     { return p.binary(opAnd, p.comparison, "&&") }
func (p *parser) sum() *node     { return p.binary(opArithmetic, p.product, "+", "-") }
func (p *parser) product() *node { return p.binary(opArithmetic, p.signed, "*", "/", "%") }

func (p *parser) comparison() *node {
	if p.accept("!") {
		n := &node{op: opNot, left: p.comparison()}
		p.operands(true, n.left)
		return n
	}
	left := p.sum()
	switch strings.ToLower(p.token) {
	case "==", "!=", "<>", "<", "<=", ">", ">=":
		return &node{op: opCompare, name: p.advance(), left: left, right: p.sum()}
	case "starts":
		p.advance()
		p.expect("with")
		return &node{op: opStartsWith, left: left, right: p.primary()}
	case "like_regex":
		p.advance()
		return &node{op: opLikeRegex, left: left, pattern: p.regex()}
	case "is":
		p.operands(true, left)
		p.advance()
		p.expect("unknown")
		return &node{op: opIsUnknown, left: left}
	}
	return left
}

func (p *parser) regex() *pattern.Regexp {
	source, flags := p.quoted(), ""
	if p.accept("flag") {
		flags = p.quoted()
	}
	// XQuery's s and m together choose one of PostgreSQL's four ways to treat a newline.
	var translated []rune
	newline := 0
	for _, flag := range flags {
		switch flag {
		case 'i', 'q':
			translated = append(translated, flag)
		case 's':
			newline |= 1
		case 'm':
			newline |= 2
		case 'x':
			p.fail(sqlerr.Unsupported(`the like_regex flag "x"`).WithHint("The flags are i, s, m and q."))
		default:
			p.fail(sqlerr.New(sqlerr.SyntaxError, `unrecognized flag "%c" of like_regex`, flag))
		}
	}
	compiled, err := pattern.CompilePostgres(source, string(translated)+"psnw"[newline:newline+1])
	if err != nil {
		p.fail(err)
	}
	return compiled
}

// quoted reads a string literal.
func (p *parser) quoted() string {
	text := []byte(strings.TrimPrefix(p.token, "$"))
	if jsonb.Value(text).Kind() != jsonb.String || jsonb.Validate(text) != nil {
		p.unexpected()
		return ""
	}
	p.advance()
	return string(jsonb.Value(text).Text())
}

func (p *parser) signed() *node {
	if p.token == "+" || p.token == "-" {
		return &node{op: opSign, name: p.advance(), left: p.signed()}
	}
	n := p.primary()
	for {
		switch {
		case p.accept("."):
			n = p.member(n)
		case p.accept("["):
			n = p.subscript(n)
		case p.accept("?"):
			p.filters++
			n = &node{op: opFilter, left: n, right: p.parenthesized()}
			p.operands(true, n.right)
			p.filters--
		default:
			return n
		}
	}
}

func (p *parser) parenthesized() *node {
	p.expect("(")
	n := p.or()
	p.expect(")")
	return n
}

func (p *parser) primary() *node {
	switch token := p.token; {
	case token == "":
	case token == "(":
		return p.parenthesized()
	case p.accept("$"):
		return &node{op: opRoot}
	case p.filters > 0 && p.accept("@"):
		return &node{op: opCurrent}
	case p.subscripts > 0 && p.accept("last"):
		return &node{op: opLast}
	case p.accept("exists"):
		return &node{op: opExists, left: p.parenthesized()}
	case token == "true" || token == "false" || token == "null":
		return &node{op: opLiteral, value: jsonb.Value(p.advance())}
	case token[0] == '"':
		return &node{op: opLiteral, value: jsonb.AppendString(nil, []byte(p.quoted()))}
	case strings.HasPrefix(token, `$"`):
		return &node{op: opVariable, name: p.quoted()}
	case token[0] == '$':
		return &node{op: opVariable, name: p.advance()[1:]}
	case token[0]-'0' <= 9 || token[0] == '.' && len(token) > 1:
		d, err := decimal.ParseString(p.advance())
		if err != nil {
			p.fail(err)
		}
		return &node{op: opLiteral, value: d.Append(nil)}
	}
	p.unexpected()
	return &node{}
}

// hyphenatedRest is what follows the first word of a key. As a subtraction it would be a syntax error.
var hyphenatedRest = regexp.MustCompile(`^(?:-\pL[\pL\pN_]*)+`)

// member parses what follows a dot.
func (p *parser) member(left *node) *node {
	switch {
	case p.accept("*"):
		return &node{op: opAnyMember, left: left}
	case p.accept("["):
		return p.subscript(left)
	case p.accept("**"):
		return &node{op: opDescendants, left: left, levels: p.levels()}
	case strings.HasPrefix(p.token, `"`):
		return &node{op: opMember, name: p.quoted(), left: left}
	case strings.IndexFunc(p.token, func(r rune) bool { return unicode.IsLetter(r) || r == '_' }) != 0:
		p.unexpected()
	}
	hyphenated := hyphenatedRest.FindString(p.rest)
	p.rest = p.rest[len(hyphenated):]
	name := p.advance() + hyphenated
	if !p.accept("(") {
		return &node{op: opMember, name: name, left: left}
	}
	if name == "length" {
		name = "size"
	}
	n := &node{op: opMethod, name: strings.ToLower(name), left: left}
	if !n.isMoment() && !slices.Contains([]string{"type", "size", "keyvalue"}, n.name) && scalarMethods[n.name] == nil || p.token != ")" && p.token != "" {
		p.fail(sqlerr.Unsupported("this use of the jsonpath method .%s()", n.name).WithHint("Take the value out and convert it in SQL."))
	}
	p.expect(")")
	return n
}

const lastLevel = math.MaxInt

// levels parses what may follow .**
func (p *parser) levels() [2]int {
	if !p.accept("{") {
		return [2]int{0, lastLevel}
	}
	level := func() int {
		if p.accept("last") {
			return lastLevel
		}
		n, err := strconv.Atoi(p.token)
		if err != nil {
			p.unexpected()
		}
		p.advance()
		return n
	}
	first := level()
	last := first
	if p.accept("to") {
		last = level()
	}
	p.expect("}")
	return [2]int{first, last}
}

// subscript parses what follows an opening bracket.
func (p *parser) subscript(left *node) *node {
	defer p.expect("]")
	if p.accept("*") {
		return &node{op: opAnyElement, left: left}
	}
	if len(p.token) >= 2 && p.token[0] == '\'' {
		return &node{op: opMember, name: strings.Trim(p.advance(), "'"), left: left}
	}
	if strings.HasPrefix(p.token, `"`) && strings.HasPrefix(p.rest, "]") {
		return &node{op: opMember, name: p.quoted(), left: left}
	}
	n := &node{op: opElements, left: left}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		bounds := [2]*node{p.sum()}
		if p.accept("to") {
			bounds[1] = p.sum()
		}
		n.ranges = append(n.ranges, bounds)
	}
	p.subscripts--
	return n
}
