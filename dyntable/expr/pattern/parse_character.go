package pattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// characters returns the set that a range stands for under the options.
func (p *parser) characters(first, last rune) runeSet {
	switch r := (runeRange{first, last}); {
	case last > unicode.MaxRune:
		p.fail(errEscape)
	case last < first:
		p.fail(errRange)
	case !p.ignoreCase:
		return runeSet{r}
	case p.unicodeCase:
		return r.inEitherCase(unicode.MaxRune)
	default:
		return r.inEitherCase(unicode.MaxASCII)
	}
	return nil
}

func (p *parser) character(r rune) *node { return classOf(p.characters(r, r)) }

// gather adds members to the unordered ranges of a bracketed class.
func (p *parser) gather(ranges, members runeSet) runeSet {
	if p.ranges += len(members); p.ranges > maxRanges {
		p.fail(errTooComplex)
	}
	return append(ranges, members...)
}

// atRange reports whether a hyphen is next that does not end its class.
func (p *parser) atRange() bool { return p.at("-") && len(p.rest) > 1 && p.rest[1] != ']' }

// acceptEscape passes a backslash and a letter, if that has a meaning among the given ones.
func acceptEscape[T any](p *parser, meanings map[rune]T) (meaning T, ok bool) {
	if len(p.rest) > 1 && p.rest[0] == '\\' {
		if meaning, ok = meanings[rune(p.rest[1])]; ok {
			p.rest = p.rest[2:]
		}
	}
	return meaning, ok
}

// withComplements adds to classes, under each letter in upper case, the complement.
func withComplements(classes map[rune]runeSet) map[rune]runeSet {
	all := map[rune]runeSet{}
	for letter, members := range classes {
		all[letter], all[unicode.ToUpper(letter)] = members, members.complement()
	}
	return all
}

// escapedCharacter finishes an escape that both syntaxes have, given the character after its backslash.
func (p *parser) escapedCharacter(r rune) rune {
	if i := strings.IndexRune("aefnrt", r); i >= 0 {
		return rune("\a\x1b\f\n\r\t"[i])
	}
	if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		p.fail(errEscape)
	}
	return r
}

// escapeLetter passes a backslash and returns the character after it.
func (p *parser) escapeLetter() rune {
	if p.next(); p.rest == "" {
		p.fail(errEscape)
	}
	return p.next()
}

// anchor returns what ^ or $ stands for.
func (p *parser) anchor(ofText, ofLine assertion) *node {
	if p.anchorLines {
		return assertionOf(ofLine)
	}
	return assertionOf(ofText)
}
