package pgtext

import (
	"bytes"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// nestedParser reads what [nestedFormatter] writes.
type nestedParser struct {
	kind    changelog.Kind
	parts   []*changelog.Vector
	parsers []ParseFunc

	// text is the whole input, and rest what is unread.
	text, rest []byte
	item       []byte

	// shape is an array's. Measured says which of its lengths are known.
	shape    changelog.Shape
	measured [changelog.MaxDimensions]bool
}

func newNestedParser(t changelog.Type, zone *time.Location) *nestedParser {
	p := &nestedParser{kind: t.Kind, parts: changelog.NewParts(t)}
	for _, field := range t.Fields {
		p.parsers = append(p.parsers, Parser(field.Type, zone))
	}
	return p
}

func (p *nestedParser) parse(v *changelog.Vector, text []byte) *sqlerr.Error {
	for _, part := range p.parts {
		part.Reset()
	}
	p.text, p.rest = text, trim(text)
	p.shape, p.measured = changelog.Shape{}, [changelog.MaxDimensions]bool{}
	read := p.readArray
	switch p.kind {
	case changelog.Row:
		read = p.readRow
	case changelog.Map:
		read = p.readMap
	}
	switch err := read(); {
	case err != nil:
		return err
	case len(p.rest) > 0:
		return p.malformed("Junk after the end of the value.")
	case p.kind == changelog.Map:
		v.AppendMap(p.parts[0], p.parts[1])
	default:
		v.AppendShaped(p.shape, p.parts)
	}
	return nil
}

func (p *nestedParser) malformed(detail string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed %s literal: "%s"`, p.kind, excerpt(p.text)).
		WithDetail("%s", detail)
}

func (p *nestedParser) at(c byte) bool { return len(p.rest) > 0 && p.rest[0] == c }

func (p *nestedParser) accept(c byte) bool {
	found := p.at(c)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *nestedParser) skipSpace() { p.rest = bytes.TrimLeft(p.rest, spaces) }

func (p *nestedParser) readMap() *sqlerr.Error {
	if !p.accept('{') {
		return p.malformed(`The value must start with "{".`)
	}
	if p.skipSpace(); p.accept('}') {
		return nil
	}
	for more := true; more; more = p.accept(',') {
		if err := p.readItem(0, `{},"=`); err != nil {
			return err
		}
		if !p.accept('=') {
			return p.malformed(`Expected "=" after a key.`)
		}
		if err := p.readItem(1, `{},"`); err != nil {
			return err
		}
	}
	if !p.accept('}') {
		return p.malformed(`Expected "," or "}".`)
	}
	return nil
}

// readItem reads an array's element, or a map's key or value, and the space around it.
func (p *nestedParser) readItem(part int, stops string) *sqlerr.Error {
	v := p.parts[part]
	p.skipSpace()
	defer p.skipSpace()
	switch {
	case p.at('{') && !isBraced(v.Type):
		return p.malformed(`Unexpected "{" character.`)
	case p.at('{'):
		return p.parsers[part](v, p.cutBraced())
	case p.accept('"'):
		if p.scan(`"`); !p.accept('"') {
			return p.malformed("Unexpected end of input.")
		}
	default:
		escaped := p.scan(stops)
		if p.item = append(p.item[:escaped], bytes.TrimRight(p.item[escaped:], spaces)...); len(p.item) == 0 {
			return p.malformed("An element is missing.")
		}
		if escaped == 0 && isNullWord(p.item) {
			v.AppendNull()
			return nil
		}
	}
	return p.parsers[part](v, p.item)
}

// scan reads into item up to an unescaped byte of stops. It returns the length of item at its last escape.
func (p *nestedParser) scan(stops string) (escaped int) {
	for p.item = p.item[:0]; len(p.rest) > 0 && strings.IndexByte(stops, p.rest[0]) < 0; p.rest = p.rest[1:] {
		if len(p.rest) > 1 && p.accept('\\') {
			escaped = len(p.item) + 1
		}
		p.item = append(p.item, p.rest[0])
	}
	return escaped
}

// cutBraced passes and returns the text up to the brace that matches the next one.
func (p *nestedParser) cutBraced() []byte {
	depth, quoted, end := 0, false, 0
	for ; end < len(p.rest) && (depth > 0 || end == 0); end++ {
		switch c := p.rest[end]; {
		case c == '\\' && end+1 < len(p.rest):
			end++
		case c == '"':
			quoted = !quoted
		case c == '{' && !quoted:
			depth++
		case c == '}' && !quoted:
			depth--
		}
	}
	braced := p.rest[:end]
	p.rest = p.rest[end:]
	return braced
}

func (p *nestedParser) readRow() *sqlerr.Error {
	if !p.accept('(') {
		return p.malformed("Missing left parenthesis.")
	}
	for n, field := range p.parts {
		if n > 0 && !p.accept(',') {
			return p.malformed("Too few columns.")
		}
		if p.at(',') || p.at(')') {
			field.AppendNull()
		} else if !p.scanField(",)") {
			return p.malformed("Unexpected end of input.")
		} else if err := p.parsers[n](field, p.item); err != nil {
			return err
		}
	}
	if !p.accept(')') {
		return p.malformed("Too many columns.")
	}
	return nil
}

// scanField reads a row's field or a range's bound into item, and reports whether a byte of stops follows it.
func (p *nestedParser) scanField(stops string) bool {
	p.item = p.item[:0]
	for quoted := false; len(p.rest) > 0; {
		if !quoted && strings.IndexByte(stops, p.rest[0]) >= 0 {
			return true
		}
		if p.accept('"') && (!quoted || !p.at('"')) {
			quoted = !quoted
			continue
		}
		if p.accept('\\'); len(p.rest) > 0 {
			p.item, p.rest = append(p.item, p.rest[0]), p.rest[1:]
		}
	}
	return false
}
