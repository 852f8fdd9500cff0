package parser

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// prefixedQuote reads a constant or name that starts with a letter and a quote,
// such as E'..' or U&"..", and reports whether there was one.
func (l *lexer) prefixedQuote(t *token) bool {
	start := l.offset
	letter, next := l.src[start]|0x20, l.at(start+1)
	if letter == 'u' && next == '&' {
		switch l.at(start + 2) {
		case '\'':
			l.offset += 2
			t.kind, t.text = tokenString, l.unicodeEscapes(start, l.plainString())
			return true
		case '"':
			l.offset += 2
			t.kind, t.text = tokenQuoted, l.unicodeEscapes(start, l.quotedName())
			return true
		}
	}
	if next != '\'' || !strings.Contains("enxb", string(rune(letter))) {
		return false
	}
	l.offset++
	switch letter {
	case 'e':
		t.kind, t.text = tokenString, l.escapeString()
	case 'n':
		t.kind, t.text = tokenString, l.plainString()
	case 'x':
		t.kind, t.text = tokenHexString, l.plainString()
	case 'b':
		t.kind, t.text = tokenBitString, l.plainString()
	}
	return true
}

// delimited reads from the quote at the offset to its mate. A doubled quote
// stands for itself.
func (l *lexer) delimited(what string) string {
	start := l.offset
	quote, doubled := l.src[start], false
	for end := start + 1; ; end += 2 {
		n := strings.IndexByte(l.src[end:], quote)
		if n < 0 {
			l.reject(start, "unterminated quoted %s", what)
		}
		if end += n; l.at(end+1) == quote {
			doubled = true
			continue
		}
		l.offset = end + 1
		if doubled {
			return strings.ReplaceAll(l.src[start+1:end], string([]byte{quote, quote}), l.src[start:start+1])
		}
		return l.src[start+1 : end]
	}
}

func (l *lexer) quotedName() string {
	start := l.offset
	name := l.delimited("identifier")
	if name == "" {
		l.reject(start, "zero-length delimited identifier")
	}
	return name
}

func (l *lexer) plainString() string {
	first := l.delimited("string")
	if !l.continues() {
		return first
	}
	parts := []string{first, l.delimited("string")}
	for l.continues() {
		parts = append(parts, l.delimited("string"))
	}
	return strings.Join(parts, "")
}

// continues moves to the next quote if only blanks with a line break lie before
// it, which makes two string constants one.
func (l *lexer) continues() bool {
	for i, newline := l.offset, false; ; {
		switch c := l.at(i); {
		case isSpace(c):
			newline = newline || c == '\n' || c == '\r'
			i++
		case c == '-' && l.at(i+1) == '-':
			i = l.lineEnd(i)
		case c == '\'' && newline:
			l.offset = i
			return true
		default:
			return false
		}
	}
}

// dollar reads a parameter, a dollar-quoted string or the lone $ of a row pattern.
func (l *lexer) dollar() (tokenKind, string) {
	start := l.offset
	l.offset++
	if isDigit(l.at(l.offset)) {
		for isDigit(l.at(l.offset)) {
			l.offset++
		}
		l.rejectJunk(start, "parameter")
		return tokenParam, l.src[start+1 : l.offset]
	}
	end := l.offset
	for isWordStart(l.at(end)) || isDigit(l.at(end)) {
		end++
	}
	if l.at(end) != '$' {
		return tokenPunct, "$"
	}
	tag := l.src[start : end+1]
	body, _, closed := strings.Cut(l.src[end+1:], tag)
	if !closed {
		l.reject(start, "unterminated dollar-quoted string")
	}
	l.offset = start + len(body) + 2*len(tag)
	return tokenString, body
}

// escapeString reads a string in which backslashes escape.
func (l *lexer) escapeString() string {
	start := l.offset
	out := escapedText{lexer: l, start: start - 1}
	for l.offset++; ; {
		if l.offset >= len(l.src) {
			l.reject(out.start, "unterminated quoted string")
		}
		switch c := l.take(1)[0]; {
		case c == '\\' && l.offset < len(l.src):
			l.backslash(&out)
		case c != '\'':
			out.addByte(c)
		case l.at(l.offset) == '\'':
			out.addByte(c)
			l.offset++
		case l.continues():
			l.offset++
		default:
			return out.finish()
		}
	}
}

// backslash resolves the escape whose backslash has just been read.
func (l *lexer) backslash(out *escapedText) {
	c, rest := l.src[l.offset], l.src[l.offset+1:]
	switch {
	case digitValue(c) < 8:
		value, n := leadingDigits(l.src[l.offset:], 8, 3)
		out.addByte(byte(value))
		l.offset += n
	case c == 'x' && digitValue(l.at(l.offset+1)) < 16:
		value, n := leadingDigits(rest, 16, 2)
		out.addByte(byte(value))
		l.offset += 1 + n
	case c == 'u' || c == 'U':
		width := 4
		if c == 'U' {
			width = 8
		}
		value, n := leadingDigits(rest, 16, width)
		if n < width {
			abort(sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid Unicode escape").
				WithHint(`Unicode escapes must be \uXXXX or \UXXXXXXXX.`).At(l.offset))
		}
		out.addCodePoint(value)
		l.offset += 1 + n
	default:
		if i := strings.IndexByte("bfnrtv", c); i >= 0 {
			c = "\b\f\n\r\t\v"[i]
		}
		out.addByte(c)
		l.offset++
	}
}

// unicodeEscapes resolves the escapes in the content of U&'..' or U&"..", after
// reading any UESCAPE clause.
func (l *lexer) unicodeEscapes(start int, s string) string {
	escape := l.escapeCharacter()
	out := escapedText{lexer: l, start: start}
	for i := 0; i < len(s); i++ {
		if s[i] != escape {
			out.addByte(s[i])
			continue
		}
		width := 4
		switch {
		case i+1 < len(s) && s[i+1] == escape:
			out.addByte(escape)
			i++
			continue
		case i+1 < len(s) && s[i+1] == '+':
			width = 6
			i++
		}
		value, n := leadingDigits(s[i+1:], 16, width)
		if n < width {
			l.reject(start, "invalid Unicode escape")
		}
		out.addCodePoint(value)
		i += n
	}
	return out.finish()
}

func (l *lexer) escapeCharacter() byte {
	const keyword = "uescape"
	i := l.offset
	for isSpace(l.at(i)) {
		i++
	}
	end := i + len(keyword)
	if end > len(l.src) || fold(l.src[i:end]) != keyword || isWordPart(l.at(end)) {
		return '\\'
	}
	l.offset = end
	l.skipBlanks()
	start := l.offset
	if l.at(start) != '\'' {
		l.reject(start, "UESCAPE must be followed by a simple string literal")
	}
	s := l.plainString()
	if len(s) != 1 || digitValue(s[0]) < 16 || isSpace(s[0]) || strings.Contains(`+'"`, s) {
		l.reject(start, "invalid Unicode escape character")
	}
	return s[0]
}

// leadingDigits reads at most limit digits from the start of s.
func leadingDigits(s string, base, limit int) (value int64, n int) {
	for ; n < min(limit, len(s)) && digitValue(s[n]) < base; n++ {
		value = value*int64(base) + int64(digitValue(s[n]))
	}
	return value, n
}

// escapedText collects a constant's value, joining surrogate pairs.
type escapedText struct {
	lexer *lexer
	start int
	text  []byte
	// high is the first half of a surrogate pair, until the second comes.
	high rune
}

func (e *escapedText) addByte(c byte) {
	e.requireWholePair()
	e.text = append(e.text, c)
}

func (e *escapedText) addCodePoint(value int64) {
	if value == 0 || value > utf8.MaxRune {
		e.lexer.reject(e.start, "invalid Unicode escape value")
	}
	r := rune(value)
	switch {
	case e.high != 0:
		if r = utf16.DecodeRune(e.high, r); r != utf8.RuneError {
			e.high = 0
		}
		e.requireWholePair()
	case utf16.IsSurrogate(r):
		e.high = r
		return
	}
	e.text = utf8.AppendRune(e.text, r)
}

func (e *escapedText) requireWholePair() {
	if e.high != 0 {
		e.lexer.reject(e.start, "invalid Unicode surrogate pair")
	}
}

func (e *escapedText) finish() string {
	e.requireWholePair()
	s := string(e.text)
	if _, err := sqlerr.CheckText(s); err != nil {
		abort(err.At(e.start + 1))
	}
	return s
}
