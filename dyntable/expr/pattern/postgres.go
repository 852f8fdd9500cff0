package pattern

import (
	"strings"
	"sync"
	"unicode"

	"streamsql/internal/sqlerr"
)

// CompilePostgres reads one of PostgreSQL's advanced regular expressions. Of the matches that start
// first it finds the longest, or the shortest if its first quantifier is reluctant and follows no alternation.
// The flag g is left to the caller.
func CompilePostgres(source, flags string) (*Regexp, *sqlerr.Error) {
	if len(source) > maxLength {
		return nil, errTooComplex
	}
	p := parser{rest: source, options: options{unicodeCase: true}}
	literal, err := p.setPostgresFlags(flags)
	if err != nil {
		return nil, err
	}
	if !literal && !p.readDirectives() {
		return p.compile(p.expression())
	}
	var atoms []*node
	for _, r := range p.rest {
		atoms = append(atoms, p.character(r))
	}
	return p.compile(sequenceOf(atoms))
}

// setPostgresFlags reports whether the flags make the expression a literal.
func (o *options) setPostgresFlags(flags string) (literal bool, err *sqlerr.Error) {
	for _, flag := range flags {
		switch flag {
		case 'g':
		case 'c', 'i':
			o.ignoreCase = flag == 'i'
		case 't', 'x':
			o.expanded = flag == 'x'
		case 'q':
			literal = true
		case 's', 'm', 'n', 'p', 'w':
			o.stopAtNewline, o.anchorLines = flag != 's' && flag != 'w', flag != 's' && flag != 'p'
		case 'b', 'e':
			return false, sqlerr.Unsupported(`the regular expression option "%c"`, flag).WithHint("Use the default syntax.")
		default:
			return false, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	return literal, nil
}

// readDirectives reads what may begin an expression, and reports whether the rest is a literal.
func (p *parser) readDirectives() (literal bool) {
	if p.accept("***=") {
		return true
	}
	p.accept("***:")
	if len(p.rest) > 2 && unicode.IsLetter(rune(p.rest[2])) && p.accept("(?") {
		var err *sqlerr.Error
		if literal, err = p.setPostgresFlags(p.until(")", errOption)); err != nil {
			p.fail(errOption)
		}
	}
	return literal
}

// postgresClasses are the named classes, as in the locale C.UTF-8.
var postgresClasses = sync.OnceValue(func() map[string]runeSet {
	upper, lower := setOfTables(unicode.Lu, unicode.Other_Uppercase), setOfTables(unicode.Ll, unicode.Other_Lowercase)
	alpha, space := union(upper, lower, setOfTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)), setOfTables(unicode.White_Space)
	graph := setOfTables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)
	return map[string]runeSet{
		"alpha": alpha, "alnum": union(alpha, setOf("0-9")), "word": union(alpha, setOf("0-9_")), "upper": upper, "lower": lower,
		"space": space, "blank": setOf(" \t"), "digit": setOf("0-9"), "xdigit": setOf("0-9a-fA-F"), "ascii": setOf("\x00-\x7f"),
		"punct": setOfTables(unicode.P, unicode.S).without(alpha), "cntrl": setOfTables(unicode.Cc),
		"graph": graph, "print": union(graph, setOfTables(unicode.Zs)),
	}
})

var postgresClassEscapes = sync.OnceValue(func() map[rune]runeSet {
	classes := postgresClasses()
	return withComplements(map[rune]runeSet{'d': classes["digit"], 's': classes["space"], 'w': classes["word"]})
})

var postgresAssertions = map[rune]assertion{'A': textStart, 'Z': textEnd, 'm': wordStart, 'M': wordEnd, 'y': wordEdge, 'Y': notWordEdge}

func (p *parser) postgresAtom() *node {
	if a, ok := acceptEscape(p, postgresAssertions); ok {
		return assertionOf(a)
	}
	if members, ok := acceptEscape(p, postgresClassEscapes()); ok {
		return classOf(members)
	}
	if group := p.postgresReference(); group > 0 {
		return referenceTo(group, p.ignoreCase)
	}
	switch {
	case p.lookarounds > 0 && p.accept("("):
		return p.enclosed()
	case p.accept("("):
		return p.group()
	case p.accept("[[:<:]]"):
		return assertionOf(wordStart)
	case p.accept("[[:>:]]"):
		return assertionOf(wordEnd)
	case p.accept("["):
		return classOf(p.postgresBrackets())
	case p.accept("."):
		return classOf(p.allBut(nil))
	case p.accept("^"):
		return p.anchor(textStart, lineStart)
	case p.accept("$"):
		return p.anchor(textEnd, lineEnd)
	}
	return p.character(p.postgresCharacter())
}

func (p *parser) allBut(members runeSet) runeSet {
	if p.stopAtNewline {
		members = union(members, setOf("\n"))
	}
	return members.complement()
}

// postgresReference reads a back reference, or returns 0. Several digits that name no group are an octal escape.
func (p *parser) postgresReference() int {
	start := p.rest
	if p.accept(`\`) && p.at(decimalDigits[1:]) {
		if group := p.number(10, 1, maxLength); group < 10 || group <= len(p.closed) {
			if group > len(p.closed) || !p.closed[group-1] || p.lookarounds > 0 {
				p.fail(errReference)
			}
			return group
		}
	}
	p.rest = start
	return 0
}

func (p *parser) postgresCharacter() rune {
	if !p.at(`\`) {
		return p.next()
	}
	digits := p.rest[1:]
	switch r := p.escapeLetter(); {
	case strings.ContainsRune("bBv", r):
		return rune("\b\\\v"[strings.IndexRune("bBv", r)])
	case r == 'c' && p.rest != "":
		return p.next() & 0x1f
	case r == 'u':
		return rune(p.number(16, 4, 4))
	case r == 'U':
		return rune(p.number(16, 8, 8))
	case r == 'x':
		return rune(p.number(16, 1, maxLength))
	case r == '0' || r >= '1' && r <= '3' && p.at(decimalDigits):
		p.rest = digits
		return rune(p.number(8, 1, 3))
	case r >= '4' && r <= '7' && p.at(decimalDigits):
		p.rest = digits
		return rune(p.number(8, 1, 2))
	default:
		return p.escapedCharacter(r)
	}
}

// postgresBrackets reads what follows an opening bracket.
func (p *parser) postgresBrackets() runeSet {
	var ranges runeSet
	negated := p.accept("^")
	for first := true; first || !p.accept("]"); first = false {
		if p.rest == "" {
			p.fail(errBrackets)
			return nil
		}
		if !first && p.atRange() {
			p.fail(errRange)
		}
		ranges = p.gather(ranges, p.postgresMembers())
	}
	if negated {
		return p.allBut(union(ranges))
	}
	return union(ranges)
}

// postgresMembers reads a character, a range or a class within brackets.
func (p *parser) postgresMembers() runeSet {
	if members, ok := acceptEscape(p, postgresClassEscapes()); ok {
		return members
	}
	if p.accept("[.") || p.accept("[=") {
		p.fail(sqlerr.Unsupported("a collating element in a regular expression").WithHint("Write the character itself."))
	}
	if p.accept("[:") {
		name := p.until(":]", errBrackets)
		if p.ignoreCase && (name == "upper" || name == "lower") {
			name = "alpha"
		}
		if postgresClasses()[name] == nil {
			p.fail(errClass)
		}
		return postgresClasses()[name]
	}
	first := p.postgresCharacter()
	if !p.atRange() {
		return p.characters(first, first)
	}
	p.next()
	return p.characters(first, p.postgresCharacter())
}
