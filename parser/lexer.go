package parser

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
)

const (
	// maxNameBytes is where PostgreSQL cuts identifiers, and its longest operator.
	maxNameBytes = 63
	// maxRadixDigits bounds a hexadecimal, octal or binary constant, whose
	// conversion to decimal is not linear.
	maxRadixDigits = 1000
)

// lexer cuts text into tokens on demand. Token texts are slices of the source
// wherever no escape has to be resolved.
type lexer struct {
	src string
	// folded is src with ASCII letters in lower case, made at the first capital.
	folded string
	// partial says that only a part of src is read, so that folding all of it would be wasted.
	partial bool
	offset  int
	hints   []hint
}

// hint is the content of a /*+ ... */ comment.
type hint struct {
	offset int
	text   string
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isWordStart(c byte) bool {
	return 'a' <= c && c <= 'z' || isUpper(c) || c == '_' || c >= utf8.RuneSelf
}

func isWordPart(c byte) bool { return isWordStart(c) || isDigit(c) || c == '$' }

func isOperatorPart(c byte) bool {
	switch c {
	case '+', '-', '*', '/', '<', '>', '=', '~', '!', '@', '#', '%', '^', '&', '|', '?':
		return true
	}
	return false
}

// digitValue returns the value of a hexadecimal digit, and 16 for any other byte.
func digitValue(c byte) int {
	switch lower := c | 0x20; {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= lower && lower <= 'f':
		return int(lower-'a') + 10
	}
	return 16
}

// fold lowers ASCII letters only, as PostgreSQL does in UTF-8, so offsets are kept.
func fold(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		c := s[i]
		if isUpper(c) {
			c |= 0x20
		}
		b.WriteByte(c)
	}
	return b.String()
}

// at returns the byte at offset i, or 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

// reject stops the parse with a syntax error at a 0-based offset.
func (l *lexer) reject(offset int, format string, args ...any) {
	abort(sqlerr.New(sqlerr.SyntaxError, format, args...).At(offset + 1))
}

// scan reads the next token into t.
func (l *lexer) scan(t *token) {
	l.skipBlanks()
	start := l.offset
	t.start, t.class = start, 0
	switch c := l.at(start); {
	case start == len(l.src):
		t.kind, t.text = tokenEOF, ""
	case c == ',' || c == '(' || c == ')':
		t.kind, t.text = tokenPunct, l.take(1)
	case isDigit(c) || c == '.' && isDigit(l.at(start+1)):
		t.kind, t.text = l.number()
	case c == '\'':
		t.kind, t.text = tokenString, l.plainString()
	case isWordStart(c):
		if !l.prefixedQuote(t) {
			t.kind, t.text = tokenWord, l.word()
			t.class = keyword.ClassOf(t.text)
		}
	case c == '"':
		t.kind, t.text = tokenQuoted, l.quotedName()
	case c == '`':
		t.kind, t.text = tokenQuoted, fold(l.quotedName())
	case c == '$':
		t.kind, t.text = l.dollar()
	case c == ':' && (l.at(start+1) == ':' || l.at(start+1) == '='):
		t.kind, t.text = tokenPunct, l.take(2)
	case isOperatorPart(c):
		t.kind, t.text = l.operator()
	default:
		t.kind, t.text = tokenPunct, l.take(1)
	}
	t.end = l.offset
}

func (l *lexer) take(n int) string {
	l.offset += n
	return l.src[l.offset-n : l.offset]
}

func (l *lexer) skipBlanks() {
	for {
		switch c := l.at(l.offset); {
		case isSpace(c):
			l.offset++
		case c == '-' && l.at(l.offset+1) == '-':
			l.offset = l.lineEnd(l.offset)
		case c == '/' && l.at(l.offset+1) == '*':
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) lineEnd(from int) int {
	if n := strings.IndexAny(l.src[from:], "\r\n"); n >= 0 {
		return from + n
	}
	return len(l.src)
}

// skipComment passes a block comment, which may nest, and keeps it if it is a hint.
func (l *lexer) skipComment() {
	start := l.offset
	l.offset += 2
	for open := 1; open > 0; {
		switch rest := l.src[l.offset:]; {
		case rest == "":
			l.reject(start, "unterminated /* comment")
		case strings.HasPrefix(rest, "/*"):
			open++
			l.offset += 2
		case strings.HasPrefix(rest, "*/"):
			open--
			l.offset += 2
		default:
			l.offset++
		}
	}
	if text, ok := strings.CutPrefix(l.src[start+2:l.offset-2], "+"); ok {
		l.hints = append(l.hints, hint{start, strings.TrimSpace(text)})
	}
}

func (l *lexer) word() string {
	start, end, capitals := l.offset, l.offset, false
	for ; end < len(l.src) && isWordPart(l.src[end]); end++ {
		capitals = capitals || isUpper(l.src[end])
	}
	l.offset = end
	if !capitals {
		return l.src[start:end]
	}
	if l.partial {
		return fold(l.src[start:end])
	}
	if l.folded == "" {
		l.folded = fold(l.src)
	}
	return l.folded[start:end]
}

// operator reads the longest operator by PostgreSQL's rules: a comment ends it,
// and it ends in + or - only if it has a character that standard SQL does not use.
func (l *lexer) operator() (tokenKind, string) {
	start, end := l.offset, l.offset+1
	for isOperatorPart(l.at(end)) && !strings.HasPrefix(l.src[end:], "--") && !strings.HasPrefix(l.src[end:], "/*") {
		if end++; end-start > maxNameBytes {
			l.reject(start, "operator too long")
		}
	}
	if end-start > 1 && !strings.ContainsAny(l.src[start:end], "~!@#%^&|?") {
		end = start + max(1, len(strings.TrimRight(l.src[start:end], "+-")))
	}
	switch text := l.take(end - start); text {
	case "=>":
		return tokenPunct, text
	case "!=":
		return tokenOperator, "<>"
	default:
		return tokenOperator, text
	}
}

// digits passes digits of a base, with single underscores between them, and
// reports whether there was an underscore.
func (l *lexer) digits(base int) (grouped bool) {
	for {
		switch c := l.at(l.offset); {
		case digitValue(c) < base:
			l.offset++
		case c == '_' && l.src[l.offset-1] != '.' && digitValue(l.at(l.offset+1)) < base:
			l.offset++
			grouped = true
		default:
			return grouped
		}
	}
}

func (l *lexer) number() (tokenKind, string) {
	start := l.offset
	if l.src[start] == '0' {
		switch l.at(start+1) | 0x20 {
		case 'x':
			return tokenInteger, l.radixInteger(16)
		case 'o':
			return tokenInteger, l.radixInteger(8)
		case 'b':
			return tokenInteger, l.radixInteger(2)
		}
	}
	kind, grouped := tokenInteger, l.digits(10)
	if l.at(l.offset) == '.' && l.at(l.offset+1) != '.' {
		l.offset++
		kind, grouped = tokenNumeric, l.digits(10) || grouped
	}
	if l.at(l.offset)|0x20 == 'e' {
		exponent := l.offset + 1
		if c := l.at(exponent); c == '+' || c == '-' {
			exponent++
		}
		if isDigit(l.at(exponent)) {
			l.offset = exponent
			kind, grouped = tokenNumeric, l.digits(10) || grouped
		}
	}
	l.rejectJunk(start, "numeric literal")
	if grouped {
		return kind, strings.ReplaceAll(l.src[start:l.offset], "_", "")
	}
	return kind, l.src[start:l.offset]
}

// radixInteger reads a constant such as 0xFF and returns it in decimal.
func (l *lexer) radixInteger(base int) string {
	start := l.offset
	l.offset += 2
	l.digits(base)
	l.rejectJunk(start, "numeric literal")
	if l.offset-start > maxRadixDigits {
		abort(sqlerr.New(sqlerr.ProgramLimitExceeded, "integer constant has more than %d digits", maxRadixDigits).At(start + 1))
	}
	n, ok := new(big.Int).SetString(l.src[start:l.offset], 0)
	if !ok {
		l.reject(start, `invalid integer at or near "%s"`, l.src[start:l.offset])
	}
	return n.String()
}

// rejectJunk refuses a word that touches the number before it.
func (l *lexer) rejectJunk(start int, what string) {
	if isWordStart(l.at(l.offset)) {
		l.word()
		l.reject(start, `trailing junk after %s at or near "%s"`, what, clip(l.src[start:l.offset]))
	}
}

// clip cuts s to the length of a name, at a character boundary.
func clip(s string) string {
	if len(s) <= maxNameBytes {
		return s
	}
	end := maxNameBytes
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}
