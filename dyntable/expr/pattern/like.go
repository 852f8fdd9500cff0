package pattern

import (
	"strings"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// Like is a compiled LIKE pattern.
type Like struct {
	// segments are what the percent signs separate. Each matches a fixed number of
	// characters, so the earliest place for one is always the best.
	segments []segment
}

type segment struct {
	// literals are what the underscores separate.
	literals   []string
	characters int
	first      needle
}

// CompileLike reads a pattern whose escape character is the backslash.
func CompileLike(source string) (*Like, *sqlerr.Error) {
	var l Like
	var current segment
	var literal []byte
	escaped := false
	for _, r := range source {
		switch {
		case !escaped && r == '\\':
			escaped = true
		case escaped || r != '%' && r != '_':
			literal, escaped = utf8.AppendRune(literal, r), false
			current.characters++
		case r == '_':
			current.literals, literal = append(current.literals, string(literal)), literal[:0]
			current.characters++
		default:
			current.literals, literal = append(current.literals, string(literal)), literal[:0]
			current.first = newNeedle(current.literals[0])
			l.segments, current = append(l.segments, current), segment{}
		}
	}
	if escaped {
		return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	}
	current.literals = append(current.literals, string(literal))
	l.segments = append(l.segments, current)
	return &l, nil
}

// Matches reports whether all of s matches.
func (l *Like) Matches(s string) bool {
	s, ok := l.segments[0].cutPrefix(s)
	last := len(l.segments) - 1
	if last == 0 {
		return ok && s == ""
	}
	for i := 1; i < last && ok; i++ {
		s, ok = l.segments[i].cutThrough(s)
	}
	return ok && l.segments[last].ends(s)
}

func (g *segment) cutPrefix(s string) (rest string, ok bool) {
	for i, literal := range g.literals {
		if i > 0 {
			_, size := utf8.DecodeRuneInString(s)
			if s = s[size:]; size == 0 {
				return "", false
			}
		}
		if s, ok = strings.CutPrefix(s, literal); !ok {
			return "", false
		}
	}
	return s, true
}

// cutThrough returns what follows the segment's first match.
func (g *segment) cutThrough(s string) (rest string, ok bool) {
	for len(s) >= g.characters {
		at := g.first.index(s)
		if at < 0 {
			break
		}
		if rest, ok = g.cutPrefix(s[at:]); ok {
			return rest, true
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
	return "", false
}

func (g *segment) ends(s string) bool {
	if len(g.literals) == 1 {
		return strings.HasSuffix(s, g.literals[0])
	}
	start := len(s)
	for range g.characters {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	_, ok := g.cutPrefix(s[start:])
	return ok
}

// escapeRune returns the character of an ESCAPE clause, or -1 if it is empty.
func escapeRune(escape string) (rune, *sqlerr.Error) {
	switch r, size := utf8.DecodeRuneInString(escape); {
	case escape == "":
		return -1, nil
	case size == len(escape):
		return r, nil
	}
	return 0, sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
}

// AppendLike appends a LIKE pattern with the backslash in place of another escape character.
func AppendLike(dst []byte, like, escape string) ([]byte, *sqlerr.Error) {
	escaper, err := escapeRune(escape)
	escaped := false
	for _, r := range like {
		switch {
		case escaped:
			dst, escaped = utf8.AppendRune(dst, r), false
		case r == escaper:
			dst, escaped = append(dst, '\\'), true
		case r == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, err
}
