package pattern

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// assertion is a condition on a place in the text.
type assertion uint8

const (
	textStart assertion = iota
	textEnd
	lineStart
	lineEnd
	wordStart
	wordEnd
	wordEdge
	notWordEdge
	javaLineStart
	javaLineEnd
	javaLastLineEnd
)

// javaTerminators end a line in Java, as \r\n does.
const javaTerminators = "\n\r\u0085\u2028\u2029"

var wordClass = sync.OnceValue(func() *class { return newClass(postgresClasses()["word"]) })

func (a assertion) holds(s string, at int) bool {
	switch a {
	case textStart:
		return at == 0
	case textEnd:
		return at == len(s)
	case lineStart:
		return at == 0 || s[at-1] == '\n'
	case lineEnd:
		return at == len(s) || s[at] == '\n'
	case javaLineStart:
		previous, size := utf8.DecodeLastRuneInString(s[:at])
		return at < len(s) && (at == 0 || strings.ContainsRune(javaTerminators, previous) && terminatorSize(s, at-size) <= size)
	case javaLineEnd:
		return at == len(s) || terminatorSize(s, at) > 0
	case javaLastLineEnd:
		return at == len(s) || len(s)-at < utf8.UTFMax && at+terminatorSize(s, at) == len(s)
	}
	_, size := utf8.DecodeLastRuneInString(s[:at])
	word := wordClass()
	before, after := size > 0 && word.take(s, at-size) > 0, word.take(s, at) > 0
	switch a {
	case wordStart:
		return !before && after
	case wordEnd:
		return before && !after
	}
	return (before != after) == (a == wordEdge)
}

// terminatorSize returns the size of Java's line terminator that starts at s[at], or 0.
func terminatorSize(s string, at int) int {
	switch r, size := utf8.DecodeRuneInString(s[at:]); {
	case strings.HasPrefix(s[at:], "\r\n"):
		return 2
	case !strings.ContainsRune(javaTerminators, r) || r == '\n' && at > 0 && s[at-1] == '\r':
		return 0
	default:
		return size
	}
}
