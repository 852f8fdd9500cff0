package pgcopy

import (
	"bytes"
	"strings"
)

// lineScan looks for the end of a row in data that arrives piece by piece.
type lineScan struct {
	// at is the first byte not yet looked at or, once found, the newline.
	at      int
	quoted  bool
	escaped bool
}

// find returns the row at the start of data, if all of it is there. The first row of
// r decides whether lines end in a lone carriage return.
func (s *lineScan) find(data []byte, r *Reader) (line []byte, found bool) {
	o, opener, first := &r.options, r.opener, r.line == 0
	if s.at == 0 && !first {
		if end := bytes.IndexByte(data, r.newline); end >= 0 && bytes.IndexByte(data[:end], opener) < 0 {
			s.at = end
			return bytes.TrimSuffix(data[:end], []byte{'\r'}), true
		}
	}
	for ; s.at < len(data); s.at++ {
		switch c := data[s.at]; {
		case s.escaped:
			s.escaped = false
		case c == opener && o.CSV:
			s.quoted = !s.quoted
		case c == opener || s.quoted && c == o.Escape:
			s.escaped = true
		case s.quoted:
		case c == '\r' && first && s.at+1 == len(data) && !r.drained:
			return nil, false
		case c == '\r' && first && !bytes.HasPrefix(data[s.at+1:], []byte{'\n'}):
			r.newline, r.stray = '\r', '\n'
			return data[:s.at], true
		case c == r.newline:
			return bytes.TrimSuffix(data[:s.at], []byte{'\r'}), true
		}
	}
	return nil, false
}

var strayNames = map[byte]string{'\r': "carriage return", '\n': "newline"}

type field struct {
	text []byte
	null bool
}

// split fills r.fields from one row.
func (r *Reader) split(line []byte) error {
	if err := r.checkEncoding(line); err != nil {
		return err
	}
	r.fields, r.decoded = r.fields[:0], r.decoded[:0]
	decode := r.textField
	if r.options.CSV {
		decode = r.csvField
	}
	plain := bytes.IndexByte(line, r.opener) < 0 && bytes.IndexByte(line, r.stray) < 0
	// One field too many is enough to refuse the row.
	for len(r.fields) <= len(r.columns) {
		size := bytes.IndexByte(line, r.options.Delimiter)
		if size < 0 {
			size = len(line)
		}
		text := line[:size]
		if !plain {
			start := len(r.decoded)
			var err error
			if size, err = decode(line); err != nil {
				return err
			}
			text = r.decoded[start:]
		}
		null := string(line[:size]) == r.options.Null
		if null {
			text = line[:size]
		} else if !plain && len(text) != size {
			if err := r.checkEncoding(text); err != nil {
				return err
			}
		}
		r.fields = append(r.fields, field{text, null})
		if size == len(line) {
			break
		}
		line = line[size+1:]
	}
	return nil
}

// csvField decodes the first field of line, and returns its length there.
func (r *Reader) csvField(line []byte) (int, error) {
	quote, escape, quoted := r.options.Quote, r.options.Escape, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == escape && i+1 < len(line) && (line[i+1] == quote || line[i+1] == escape):
			i++
			r.decoded = append(r.decoded, line[i])
		case c == quote:
			quoted = !quoted
		case !quoted && c == r.options.Delimiter:
			return i, nil
		case !quoted && c == r.stray:
			return 0, r.malformed("unquoted %s found in data", strayNames[c])
		default:
			r.decoded = append(r.decoded, c)
		}
	}
	if quoted {
		return 0, r.malformed("unterminated CSV quoted field")
	}
	return len(line), nil
}

// textField decodes the first field of line, and returns its length there.
func (r *Reader) textField(line []byte) (int, error) {
	for i := 0; i < len(line); {
		switch c := line[i]; {
		case c == r.options.Delimiter:
			return i, nil
		case c == r.stray:
			return 0, r.malformed("literal %s found in data", strayNames[c])
		case c != '\\':
			r.decoded = append(r.decoded, c)
			i++
		case i+1 == len(line):
			i++
		case line[i+1] == '.':
			return 0, r.malformed("end-of-copy marker is not alone on its line")
		default:
			value, size := unescape(line[i+1:])
			r.decoded = append(r.decoded, value)
			i += 1 + size
		}
	}
	return len(line), nil
}

// unescape reads what follows a backslash.
func unescape(text []byte) (value byte, size int) {
	if value, size = digits(text, 8, 3); size > 0 {
		return value, size
	}
	if text[0] == 'x' {
		if value, size = digits(text[1:], 16, 2); size > 0 {
			return value, 1 + size
		}
	}
	if i := strings.IndexByte(controlLetters, text[0]); i >= 0 {
		return controls[i], 1
	}
	return text[0], 1
}

// digits reads at most limit digits of a base.
func digits(text []byte, base, limit int) (value byte, size int) {
	for ; size < min(limit, len(text)); size++ {
		c := text[size]
		if 'A' <= c && c <= 'F' {
			c += 'a' - 'A'
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], c)
		if digit < 0 {
			break
		}
		value = value*byte(base) + byte(digit)
	}
	return value, size
}
