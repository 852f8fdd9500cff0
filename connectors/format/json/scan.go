package json

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/changelog/jsonb"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

func (d *decoder) skipSpace(p int) int {
	for {
		if c := d.src[p]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && (c != '\n' || p >= d.messageEnd) {
			return p
		}
		p++
	}
}

func (d *decoder) isNull(p int) bool { return string(d.src[p:p+4]) == "null" }

// skipValue checks the value at p, which lies within depth others.
func (d *decoder) skipValue(p, depth int) int {
	switch c := d.src[p]; c {
	case '"':
		end, _ := d.skipString(p)
		return end
	case '{', '[':
		if depth == maxDepth {
			return d.fail(sqlerr.New(sqlerr.ProgramLimitExceeded, "JSON is nested more than %d deep", maxDepth))
		}
		closer := c + ('}' - '{')
		p, more := d.enter(p, closer)
		for more {
			if c == '{' {
				if _, p = d.skipKey(p); p == failed {
					break
				}
			}
			p, more = d.advance(d.skipValue(p, depth+1), closer)
		}
		return p
	case 't', 'n':
		if d.isNull(p) || string(d.src[p:p+4]) == "true" {
			return p + 4
		}
	case 'f':
		if string(d.src[p:p+5]) == "false" {
			return p + 5
		}
	}
	return d.skipNumber(p)
}

// enter steps into the array or object at p, and reports whether it has an item.
func (d *decoder) enter(p int, closer byte) (next int, more bool) {
	if p = d.skipSpace(p + 1); d.src[p] == closer {
		return p + 1, false
	}
	return p, true
}

// advance steps from the end of an item to the next one, or out of their array or object.
func (d *decoder) advance(p int, closer byte) (next int, more bool) {
	if p == failed {
		return failed, false
	}
	switch p = d.skipSpace(p); d.src[p] {
	case ',':
		return d.skipSpace(p + 1), true
	case closer:
		return p + 1, false
	}
	return d.malformed(p, "',' or '"+string(closer)+"'"), false
}

// eachElement calls read for each element of the array at p.
func (d *decoder) eachElement(p int, read func(p int) int) int {
	p, more := d.enter(p, ']')
	for more {
		p, more = d.advance(read(p), ']')
	}
	return p
}

// skipKey checks the key and colon at p. It returns the end of the key and the start of its value.
func (d *decoder) skipKey(p int) (end, value int) {
	if d.src[p] != '"' {
		return failed, d.malformed(p, "a key in double quotes")
	}
	if end, _ = d.skipString(p); end == failed {
		return failed, failed
	}
	if p = d.skipSpace(end); d.src[p] != ':' {
		return failed, d.malformed(p, "':'")
	}
	return end, d.skipSpace(p + 1)
}

func (d *decoder) skipNumber(p int) int {
	src, expected := d.src, "a value"
	if src[p] == '-' {
		p, expected = p+1, "a digit"
	}
	if src[p] == '0' {
		p++
	} else if p = d.skipDigits(p, expected); p == failed {
		return failed
	}
	if src[p] == '.' {
		if p = d.skipDigits(p+1, "a digit"); p == failed {
			return failed
		}
	}
	if src[p]|0x20 != 'e' {
		return p
	}
	if p++; src[p] == '+' || src[p] == '-' {
		p++
	}
	return d.skipDigits(p, "a digit")
}

func (d *decoder) skipDigits(p int, expected string) int {
	start := p
	for n := 8; n == 8; p += n {
		n = swar.CountDigits(swar.Load(d.src, p))
	}
	if p == start {
		return d.malformed(p, expected)
	}
	return p
}

// skipString checks the string at p, and reports whether it has escapes.
func (d *decoder) skipString(p int) (end int, escaped bool) {
	src, start := d.src, p
	var seen uint64
	for p++; ; {
		w := swar.Load(src, p)
		marks := swar.Special(w, ' ', swar.Repeat('"'), swar.Repeat('\\'))
		if seen |= w; marks == 0 {
			p += 8
			continue
		}
		switch p += swar.First(marks); {
		case src[p] == '"':
			if seen&swar.Repeat(utf8.RuneSelf) != 0 && !utf8.Valid(src[start:p]) {
				return d.malformed(start, "UTF-8"), false
			}
			return p + 1, escaped
		case src[p] != '\\':
			return d.malformed(p, `'"'`), false
		case src[p+1] == 'u' && hexRune(src[p+2:]) >= 0:
			p, escaped = p+6, true
		case unescapes[src[p+1]] != 0:
			p, escaped = p+2, true
		default:
			return d.malformed(p+1, "an escape sequence"), false
		}
	}
}

var unescapes = func() (table [256]byte) {
	for i := range len(jsonb.EscapeLetters) {
		table[jsonb.EscapeLetters[i]] = jsonb.EscapedBytes[i]
	}
	return table
}()

// hexRune returns the number that four hex digits spell, or -1.
func hexRune(text []byte) (r rune) {
	for _, c := range text[:4] {
		switch {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// readString returns where in d.text the contents of the string at p are.
func (d *decoder) readString(p int) (from, to, end int) {
	end, escaped := d.skipString(p)
	if !escaped {
		return p + 1, end - 1, end
	}
	from = len(d.text)
	var err *sqlerr.Error
	if d.text, err = unescape(d.text, d.src[p+1:end-1]); err != nil {
		end = d.fail(err)
	}
	return from, len(d.text), end
}

// unescape appends the contents of a string that has been checked.
func unescape(dst, text []byte) ([]byte, *sqlerr.Error) {
	for {
		n := bytes.IndexByte(text, '\\')
		if n < 0 {
			return append(dst, text...), nil
		}
		dst, text = append(dst, text[:n]...), text[n:]
		if text[1] != 'u' {
			dst, text = append(dst, unescapes[text[1]]), text[2:]
			continue
		}
		r, size := hexRune(text[2:]), 6
		if utf16.IsSurrogate(r) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(text[8:])); pair != utf8.RuneError {
				r, size = pair, 12
			}
		}
		if r == 0 || utf16.IsSurrogate(r) {
			return dst, sqlerr.New(sqlerr.UntranslatableCharacter, "Unicode escape %s cannot be converted to text", text[:6])
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
}
