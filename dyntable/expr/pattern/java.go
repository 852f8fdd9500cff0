package pattern

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"streamsql/internal/sqlerr"
)

// Compile reads a regular expression of Java's. Of the matches that start first, it
// finds the one that the pattern lists first. For MySQL's sake it also takes [[:alpha:]] and its kin.
func Compile(source string) (*Regexp, *sqlerr.Error) {
	if len(source) > maxLength {
		return nil, errTooComplex
	}
	p := parser{java: true, rest: withoutQuotations(source), options: options{stopAtNewline: true}, names: map[string]int{}}
	return p.compile(p.expression())
}

// withoutQuotations writes what stands between \Q and \E as escapes.
func withoutQuotations(source string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(source, '\\')
		if at < 0 || at == len(source)-1 {
			return out.String() + source
		}
		if source[at+1] != 'Q' {
			out.WriteString(source[:at+2])
			source = source[at+2:]
			continue
		}
		out.WriteString(source[:at])
		var quoted string
		quoted, source, _ = strings.Cut(source[at+2:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
}

var errPossessive = sqlerr.Unsupported("a possessive quantifier or an atomic group in a regular expression").WithHint("Use a plain one.")

var (
	javaAssertions = map[rune]assertion{'A': textStart, 'z': textEnd, 'Z': javaLastLineEnd, 'b': wordEdge, 'B': notWordEdge}

	javaClasses = map[string]runeSet{
		"alpha": setOf("a-zA-Z"), "alnum": setOf("a-zA-Z0-9"), "word": setOf("a-zA-Z0-9_"), "upper": setOf("A-Z"), "lower": setOf("a-z"),
		"space": setOf("\t-\r "), "blank": setOf(" \t"), "digit": setOf("0-9"), "xdigit": setOf("0-9a-fA-F"), "ascii": setOf("\x00-\x7f"),
		"punct": setOf("!-/:-@[-`{-~"), "cntrl": setOf("\x00-\x1f\x7f"), "graph": setOf("!-~"), "print": setOf(" -~"),
	}
	javaClassEscapes = withComplements(map[rune]runeSet{
		'd': javaClasses["digit"], 's': javaClasses["space"], 'w': javaClasses["word"],
		'h': union(setOf("\t\u180e"), setOfTables(unicode.Zs)), 'v': setOf(javaTerminators + "\v\f"),
	})
)

func (p *parser) javaAtom() *node {
	if a, ok := acceptEscape(p, javaAssertions); ok {
		return assertionOf(a)
	}
	if members, ok := p.javaClass(); ok {
		return classOf(members)
	}
	switch {
	case p.accept("(?<") || p.accept("(?P<"):
		p.names[p.until(">", errParentheses)] = len(p.closed) + 1
		return p.group()
	case p.accept("(?>"):
		p.fail(errPossessive)
	case p.accept("(?"):
		return p.javaFlags()
	case p.accept("("):
		return p.group()
	case p.stopAtNewline && p.accept("."):
		return classOf(setOf(javaTerminators).complement())
	case p.accept("."):
		return classOf(anyRune)
	case p.accept("^"):
		return p.anchor(textStart, javaLineStart)
	case p.accept("$"):
		return p.anchor(javaLastLineEnd, javaLineEnd)
	case p.accept(`\k<`):
		return p.javaReference(p.names[p.until(">", errReference)])
	case len(p.rest) > 1 && p.rest[1] >= '1' && p.rest[1] <= '9' && p.accept(`\`):
		group := p.number(10, 1, 1)
		for p.at(decimalDigits) && 10*group+int(p.rest[0]-'0') <= len(p.closed) {
			group = 10*group + p.number(10, 1, 1)
		}
		return p.javaReference(group)
	}
	return p.character(p.javaCharacter())
}

func (p *parser) javaReference(group int) *node {
	if group == 0 || group > len(p.closed) {
		p.fail(errReference)
	}
	return referenceTo(group, p.ignoreCase)
}

// javaFlags reads the rest of (?i-s), which holds to the end of the enclosing group, or of (?i-s:...).
func (p *parser) javaFlags() *node {
	outer := p.options
	for on := true; p.err == nil; {
		switch flag := p.next(); flag {
		case '-':
			on = false
		case 'i':
			p.ignoreCase = on
		case 'u':
			p.unicodeCase = on
		case 's':
			p.stopAtNewline = !on
		case 'm':
			p.anchorLines = on
		case 'x':
			p.expanded = on
		case 'd', 'U':
			p.fail(sqlerr.Unsupported(`the regular expression option "%c"`, flag).WithHint(`The options are i, m, s, u and x.`))
		case ':':
			n := p.enclosed()
			p.options = outer
			return n
		case ')':
			return joined(nil)
		default:
			p.fail(errOption)
		}
	}
	return joined(nil)
}

func (p *parser) javaCharacter() rune {
	if !p.at(`\`) {
		return p.next()
	}
	switch r := p.escapeLetter(); {
	case r == '0' && p.at("0123"):
		return rune(p.number(8, 1, 3))
	case r == '0':
		return rune(p.number(8, 1, 2))
	case r == 'c' && p.rest != "":
		return p.next() ^ 0x40
	case r == 'x' && p.accept("{"):
		if r = rune(p.number(16, 1, maxLength)); !p.accept("}") {
			p.fail(errEscape)
		}
		return r
	case r == 'x':
		return rune(p.number(16, 2, 2))
	case r == 'u':
		const firstLowSurrogate = 0xdc00
		if r = rune(p.number(16, 4, 4)); utf16.IsSurrogate(r) && r < firstLowSurrogate && p.accept(`\u`) {
			return utf16.DecodeRune(r, rune(p.number(16, 4, 4)))
		}
		return r
	default:
		return p.escapedCharacter(r)
	}
}

// javaClass reads a class, if one is next: in brackets, or as an escape.
func (p *parser) javaClass() (members runeSet, ok bool) {
	switch {
	case p.accept("["):
		return p.javaBrackets(), true
	case p.accept(`\p`):
		return p.javaProperty(), true
	case p.accept(`\P`):
		return p.javaProperty().complement(), true
	}
	return acceptEscape(p, javaClassEscapes)
}

// javaProperty reads what follows \p: a category, a script or one of POSIX's classes.
func (p *parser) javaProperty() runeSet {
	name := string(p.next())
	if name == "{" {
		name = p.until("}", errClass)
	}
	bare := strings.TrimPrefix(name, "Is")
	if p.ignoreCase && (bare == "Lu" || bare == "Ll" || bare == "Lt") {
		bare = "LC"
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts} {
		if table := tables[bare]; table != nil {
			return p.gather(nil, setOfTables(table))
		}
	}
	return p.javaNamedClass(strings.ToLower(name))
}

func (p *parser) javaNamedClass(name string) runeSet {
	if javaClasses[name] == nil {
		p.fail(errClass)
	}
	if p.ignoreCase && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	return javaClasses[name]
}

// javaBrackets reads what follows an opening bracket.
func (p *parser) javaBrackets() runeSet {
	if p.depth++; p.depth > maxDepth {
		p.fail(errTooComplex)
	}
	// Each operand of && excludes what it lacks.
	var ranges, excluded runeSet
	negated, listed := p.accept("^"), false
	for first := true; ; first = false {
		switch p.skip(); {
		case p.rest == "":
			p.fail(errBrackets)
			return nil
		case first || !p.at("]") && !strings.HasPrefix(p.rest, "&&"):
			ranges, listed = p.gather(ranges, p.javaMembers()), true
			continue
		case listed:
			ranges, listed, excluded = nil, false, p.gather(excluded, union(ranges).complement())
		}
		if !p.accept("&&") {
			break
		}
	}
	p.next()
	if p.depth--; negated {
		return union(excluded)
	}
	return union(excluded).complement()
}

// javaMembers reads a character, a range or a class within brackets.
func (p *parser) javaMembers() runeSet {
	const longestName = len("[:xdigit:]")
	if end := strings.Index(p.rest[:min(len(p.rest), longestName)], ":]"); end > 2 && p.accept("[:") {
		return p.javaNamedClass(p.until(":]", errBrackets))
	}
	if members, ok := p.javaClass(); ok {
		return members
	}
	first := p.javaCharacter()
	if !p.atRange() || p.rest[1] == '[' {
		return p.characters(first, first)
	}
	p.next()
	return p.characters(first, p.javaCharacter())
}
