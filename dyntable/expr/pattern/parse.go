package pattern

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// The limits of an expression.
const (
	maxLength = 1 << 16
	maxDepth  = 500
	maxSize   = 400_000
	// maxRanges bounds the ranges of characters that go into its bracketed classes.
	maxRanges = 1 << 20
)

func invalid(reason string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var (
	errTooComplex  = invalid("regular expression is too complex")
	errEscape      = invalid(`invalid escape \ sequence`)
	errReference   = invalid("invalid backreference number")
	errOperand     = invalid("quantifier operand invalid")
	errCount       = invalid("invalid repetition count(s)")
	errParentheses = invalid("parentheses () not balanced")
	errBrackets    = invalid("brackets [] not balanced")
	errRange       = invalid("invalid character range")
	errClass       = invalid("invalid character class")
	errOption      = invalid("invalid embedded option")
)

// options are what flag letters choose.
type options struct {
	ignoreCase, unicodeCase, expanded bool
	// stopAtNewline keeps . within a line, and anchorLines lets ^ and $ match at its ends.
	stopAtNewline, anchorLines bool
}

// parser reads the syntax that PostgreSQL and Java share. It keeps its first error, after which the input seems to have ended.
type parser struct {
	options
	java bool
	rest string
	err  *sqlerr.Error

	// closed says for each group whether it has ended.
	closed                     []bool
	names                      map[string]int
	depth, lookarounds, ranges int
}

func (p *parser) fail(err *sqlerr.Error) {
	if p.rest = ""; p.err == nil {
		p.err = err
	}
}

func (p *parser) at(set string) bool { return p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0 }

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// until returns the text before end, and passes both.
func (p *parser) until(end string, missing *sqlerr.Error) string {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found {
		p.fail(missing)
	}
	return text
}

const decimalDigits = "0123456789"

// number reads from least to most digits. A number beyond all characters and counts is cut down, to another such.
func (p *parser) number(base, least, most int) int {
	size := min(most, len(p.rest)-len(strings.TrimLeft(p.rest, (decimalDigits + "abcdefABCDEF")[:base+max(0, base-10)])))
	n, _ := strconv.ParseInt(p.rest[:size], base, 32)
	if p.rest = p.rest[size:]; size < least {
		p.fail(errEscape)
	}
	return int(n)
}

// skip passes comments, and space in the expanded syntax.
func (p *parser) skip() {
	for {
		switch r, _ := utf8.DecodeRuneInString(p.rest); {
		case !p.java && p.accept("(?#"):
			_, p.rest, _ = strings.Cut(p.rest, ")")
		case p.expanded && r == '#':
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case p.expanded && unicode.IsSpace(r):
			p.next()
		default:
			return
		}
	}
}

func (p *parser) expression() *node {
	n := p.alternation()
	if p.rest != "" {
		p.fail(errParentheses)
	}
	return n
}

func (p *parser) alternation() *node {
	var branches []*node
	for more := true; more; more = p.accept("|") {
		var atoms []*node
		for p.skip(); p.rest != "" && !p.at("|)"); p.skip() {
			parenthesized := p.at("(") && !p.atLookaround()
			atom := p.atom()
			// PostgreSQL lets no quantifier follow a bare constraint.
			if p.java || parenthesized || atom.kind != kindAssertion && atom.kind != kindLookaround {
				atom = p.quantified(atom)
			}
			atoms = append(atoms, atom)
		}
		branches = append(branches, sequenceOf(atoms))
	}
	return alternationOf(branches)
}

func (p *parser) atLookaround() bool {
	rest, found := strings.CutPrefix(p.rest, "(?")
	rest = strings.TrimPrefix(rest, "<")
	return found && rest != "" && (rest[0] == '=' || rest[0] == '!')
}

// atCount reports whether a quantifier in braces is next. Any other brace stands for itself.
func (p *parser) atCount() bool {
	ahead := *p
	if !ahead.accept("{") {
		return false
	}
	ahead.skip()
	return ahead.at(decimalDigits)
}

func (p *parser) quantified(atom *node) *node {
	least, most, singleCount := 0, endless, false
	switch p.skip(); {
	case p.accept("*"):
	case p.accept("+"):
		least = 1
	case p.accept("?"):
		most = 1
	case p.atCount():
		least, most, singleCount = p.counts()
	default:
		return atom
	}
	if p.java && p.at("+") {
		p.fail(errPossessive)
	}
	n := repeatOf(atom, least, most, p.accept("?"), singleCount)
	if n.size > maxSize {
		p.fail(errTooComplex)
		return atom
	}
	return n
}

func (p *parser) counts() (least, most int, single bool) {
	const postgresMaxCount = 255
	count := func() int {
		n := p.number(10, 0, maxLength)
		p.skip()
		return n
	}
	p.accept("{")
	p.skip()
	least = count()
	if most, single = least, !p.accept(","); !single {
		if p.skip(); p.at(decimalDigits) {
			most = count()
		} else {
			most = endless
		}
	}
	if p.rest == "" {
		p.fail(invalid("braces {} not balanced"))
	}
	if !p.accept("}") || most != endless && most < least || !p.java && max(least, most) > postgresMaxCount {
		p.fail(errCount)
	}
	return least, most, single
}

func (p *parser) atom() *node {
	switch {
	case p.atLookaround():
		p.accept("(?")
		behind := p.accept("<")
		negated := p.next() == '!'
		p.lookarounds++
		body := p.enclosed()
		p.lookarounds--
		return lookaroundOf(body, behind, negated)
	case p.accept("(?:"):
		return p.enclosed()
	case p.at("*+?") || p.atCount():
		p.fail(errOperand)
		return joined(nil)
	case p.java:
		return p.javaAtom()
	}
	return p.postgresAtom()
}

// enclosed reads what follows an opening parenthesis. Options that are set in there end with it.
func (p *parser) enclosed() *node {
	outer := p.options
	if p.depth++; p.depth > maxDepth {
		p.fail(errTooComplex)
	}
	n := p.alternation()
	if p.depth--; !p.accept(")") {
		p.fail(errParentheses)
	}
	p.options = outer
	return n
}

// group reads what follows the opening parenthesis of a group that captures.
func (p *parser) group() *node {
	p.closed = append(p.closed, false)
	number := len(p.closed)
	n := groupOf(p.enclosed(), number)
	p.closed[number-1] = true
	return n
}
