package jsonb

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// The limits of a value.
const (
	// MaxDepth is how deeply arrays and objects may nest.
	MaxDepth = 256
	// MaxSize bounds the canonical text.
	MaxSize = 256 << 20
	// That text has numbers such as 1e9999 written out. It may be maxGrowth times as long as its source, plus freeGrowth.
	maxGrowth  = 64
	freeGrowth = 1 << 20
)

// ErrTooDeep is the error for nesting beyond MaxDepth.
var ErrTooDeep = sqlerr.New(sqlerr.StatementTooComplex, "JSON value is nested more than %d levels deep", MaxDepth)

// Validate checks that text, which is UTF-8, is one JSON value.
func Validate(text []byte) *sqlerr.Error {
	p := parser{text: text}
	return p.document()
}

// AppendCanonical appends the jsonb form of JSON text, which is UTF-8. On an error it returns dst as it was.
func AppendCanonical(dst, text []byte) ([]byte, *sqlerr.Error) {
	p := parser{text: text, out: dst, writes: true, limit: len(dst) + min(MaxSize, maxGrowth*len(text)+freeGrowth)}
	if err := p.document(); err != nil {
		return dst, err
	}
	return p.out, nil
}

type parser struct {
	text []byte
	pos  int
	// writes says that the canonical text is wanted in out, whose length may not pass limit.
	writes bool
	out    []byte
	limit  int
}

func invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(format, args...)
}

// unexpected describes the token at the parser's position.
func (p *parser) unexpected(wanted string) *sqlerr.Error {
	if p.pos >= len(p.text) {
		return invalid("The input string ended unexpectedly.")
	}
	rest := p.text[p.pos:]
	size := max(wordSize(rest), 1)
	if rest[0] == '"' {
		size = stringSize(rest)
	}
	return invalid(`Expected %s, but found "%.40s".`, wanted, string(rest[:size]))
}

// peek passes any space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c != ' ' && c != '\t' && c != '\n' && c != '\r' {
			return c
		}
	}
	return 0
}

// accept passes the next byte if it is c, and writes it.
func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	if p.pos++; p.writes {
		if p.out = append(p.out, c); c == ',' || c == ':' {
			p.out = append(p.out, ' ')
		}
	}
	return true
}

func (p *parser) document() *sqlerr.Error {
	if err := p.value(0); err != nil {
		return err
	}
	if p.peek(); p.pos < len(p.text) {
		return p.unexpected("end of input")
	}
	return nil
}

func (p *parser) value(depth int) *sqlerr.Error {
	switch c := p.peek(); {
	case len(p.out) > p.limit:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "jsonb value is too large").
			WithDetail("With its numbers written out, it may have %d MB, and be %d times as long as its input.", MaxSize>>20, maxGrowth)
	case c == '"':
		return p.string()
	case c != '[' && c != '{':
		return p.word()
	case depth == MaxDepth:
		return ErrTooDeep
	case c == '[':
		return p.array(depth + 1)
	}
	return p.object(depth + 1)
}

func (p *parser) array(depth int) *sqlerr.Error {
	if p.accept('['); p.accept(']') {
		return nil
	}
	for more := true; more; more = p.accept(',') {
		if err := p.value(depth); err != nil {
			return err
		}
	}
	if !p.accept(']') {
		return p.unexpected(`"," or "]"`)
	}
	return nil
}

func (p *parser) object(depth int) *sqlerr.Error {
	start := len(p.out)
	if p.accept('{'); p.accept('}') {
		return nil
	}
	var previous Value
	ordered := true
	for more := true; more; more = p.accept(',') {
		if p.peek() != '"' {
			return p.unexpected("string")
		}
		keyStart := len(p.out)
		if err := p.string(); err != nil {
			return err
		}
		if key := Value(p.out[keyStart:]); p.writes && ordered {
			ordered, previous = previous == nil || compareKeys(previous, key) < 0, key
		}
		if !p.accept(':') {
			return p.unexpected(`":"`)
		}
		if err := p.value(depth); err != nil {
			return err
		}
	}
	if !p.accept('}') {
		return p.unexpected(`"," or "}"`)
	}
	if !ordered {
		p.out = sortObject(p.out, start)
	}
	return nil
}

func (p *parser) string() *sqlerr.Error {
	start, escaped := p.pos, false
	for i := start + 1; i < len(p.text); i++ {
		switch c := p.text[i]; {
		case c == '"':
			if p.pos = i + 1; p.writes && escaped {
				p.out = AppendString(p.out, Value(p.text[start:p.pos]).Text())
			} else if p.writes {
				p.out = append(p.out, p.text[start:p.pos]...)
			}
			return nil
		case c < ' ':
			return invalid("Character with value 0x%02x must be escaped.", c)
		case c == '\\':
			r, size := readEscape(p.text[i:])
			if err := p.checkEscape(r, size); err != nil {
				return err
			}
			i, escaped = i+size-1, true
		}
	}
	p.pos = len(p.text)
	return p.unexpected(`"`)
}

func (p *parser) checkEscape(r rune, size int) *sqlerr.Error {
	switch {
	case size == 0:
		return invalid("A string has an invalid escape sequence.")
	case p.writes && r == 0:
		return sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`)
	case p.writes && utf16.IsSurrogate(r):
		return invalid("Unicode surrogates must come in pairs, high then low.")
	}
	return nil
}

// wordSize returns the length of the run of letters, digits and signs that begins b.
func wordSize(b []byte) int {
	for i, c := range b {
		if !isDigit(c) && c|0x20-'a' >= 26 && c != '-' && c != '+' && c != '.' && c < utf8.RuneSelf {
			return i
		}
	}
	return len(b)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// word reads a number, true, false or null.
func (p *parser) word() *sqlerr.Error {
	word := p.text[p.pos:]
	word = word[:wordSize(word)]
	number := isNumber(word)
	switch {
	case len(word) == 0:
		return p.unexpected("JSON value")
	case !number && string(word) != "true" && string(word) != "false" && string(word) != "null":
		return invalid(`Token "%.40s" is invalid.`, string(word))
	case p.writes && number:
		d, err := decimal.Parse(word)
		if err != nil {
			return err
		}
		p.out = d.Append(p.out)
	case p.writes:
		p.out = append(p.out, word...)
	}
	p.pos += len(word)
	return nil
}

func isNumber(b []byte) bool {
	digits := func() int {
		n := 0
		for n < len(b) && isDigit(b[n]) {
			n++
		}
		b = b[n:]
		return n
	}
	accept := func(set string) bool {
		found := len(b) > 0 && bytes.IndexByte([]byte(set), b[0]) >= 0
		if found {
			b = b[1:]
		}
		return found
	}
	if accept("-"); !accept("0") && digits() == 0 || accept(".") && digits() == 0 {
		return false
	}
	if accept("eE") {
		if accept("+-"); digits() == 0 {
			return false
		}
	}
	return len(b) == 0
}
