package csv

import (
	"bytes"
	"strings"

	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

// none is the quote or escape of a syntax that has none.
const none = 0

// maxCells is the number of cells in the widest record that is read.
const maxCells = 1 << 20

// The letters that stand for control characters after the escape.
const (
	escapeLetters = "nrt"
	escapedBytes  = "\n\r\t"
)

// syntax is how records are divided into cells. A quote counts only at the start of a cell.
type syntax struct {
	delimiter, quote, escape byte
	trim, comments           bool
	null                     string
}

func (s *syntax) isPadding(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t') && c != s.delimiter && s.trim
}

// Whole returns the length of the complete records that data begins with. It
// agrees with splitter, but only looks at quotes and escapes.
//
// A line begins either a record or within quotes. If one near the end leads to the same
// answer both ways, what comes before it need not be looked at.
func (s *syntax) Whole(data []byte) int {
	const tail = 2 << 10
	newline := bytes.LastIndexByte(data[:max(len(data)-tail, 0)], '\n')
	if whole, certain := s.wholeAfter(data, newline); certain {
		return whole
	}
	return s.wholeFrom(data, 0, 0)
}

func (s *syntax) wholeAfter(data []byte, newline int) (whole int, certain bool) {
	if newline < 0 || s.escape != none {
		return 0, false
	}
	closing, _ := s.closingQuote(data, newline+1)
	whole = s.wholeFrom(data, newline+1, newline+1)
	return whole, whole == s.wholeFrom(data, newline, closing+1)
}

// wholeFrom goes on from p, which is outside quotes, in the record that begins at whole.
func (s *syntax) wholeFrom(data []byte, whole, p int) int {
	for p < len(data) {
		q := s.nextMark(data, p)
		if n := bytes.LastIndexByte(data[p:q], '\n'); n >= 0 {
			whole = p + n + 1
			p = whole
		}
		if q == len(data) {
			break
		}
		before := q
		for before > p && s.isPadding(data[before-1]) {
			before--
		}
		switch {
		case s.comments && data[whole] == '#':
			n := bytes.IndexByte(data[q:], '\n')
			if n < 0 {
				return whole
			}
			p = q + n
		case data[q] == s.escape:
			p = q + 2
		case before == whole || before > p && data[before-1] == s.delimiter:
			p, _ = s.closingQuote(data, q+1)
			p++
		default:
			p = q + 1
		}
	}
	return whole
}

// nextMark returns the position of the first quote or escape from p on, or len(data).
func (s *syntax) nextMark(data []byte, p int) int {
	if s.escape != none {
		for p < len(data) && data[p] != s.escape && (data[p] != s.quote || s.quote == none) {
			p++
		}
		return p
	}
	if s.quote != none {
		if n := bytes.IndexByte(data[p:], s.quote); n >= 0 {
			return p + n
		}
	}
	return len(data)
}

// closingQuote returns the position of the quote that ends a cell whose text starts at p, or len(data).
func (s *syntax) closingQuote(data []byte, p int) (end int, escaped bool) {
	for ; p < len(data); p, escaped = p+2, true {
		if p = s.nextMark(data, p); p == len(data) || data[p] == s.quote && (p+1 == len(data) || data[p+1] != s.quote) {
			return p, escaped
		}
	}
	return len(data), escaped
}

// cell is the place of a cell's contents in its splitter's text.
type cell struct {
	from, to int
	// bare says that the cell had neither quotes nor escapes.
	bare bool
}

// splitter divides records into cells.
type splitter struct {
	syntax
	// src is padded, and text is src followed by the cells that were unescaped.
	src, text []byte
	cells     []cell
	// problem is what is wrong with the latest record.
	problem *sqlerr.Error
}

func (s *splitter) reset(padded []byte) { s.src, s.text = padded, padded }

func (s *splitter) contents(c cell) []byte { return s.text[c.from:c.to] }

func (s *splitter) isNull(c cell) bool { return c.bare && string(s.contents(c)) == s.null }

// split reads the record at p; a newline stands at limit. It returns where the
// record ends, and where the next one starts. A comment has no cells.
func (s *splitter) split(p, limit int) (end, next int) {
	src := s.src
	s.cells, s.problem = s.cells[:0], nil
	if s.comments && src[p] == '#' {
		end = p + bytes.IndexByte(src[p:], '\n')
		return end, end + 1
	}
	delimiters, escapes := swar.Repeat(s.delimiter), swar.Repeat(s.escape)
	for ; ; p++ {
		for s.isPadding(src[p]) {
			p++
		}
		c := cell{from: p, bare: true}
		if src[p] == s.quote && s.quote != none {
			c, p = s.quoted(p, limit)
		} else {
			for {
				low, high := swar.LoadTwo(src, p)
				low, high = swar.Special(low, '\r'+1, delimiters, escapes), swar.Special(high, '\r'+1, delimiters, escapes)
				if low|high != 0 {
					p += swar.FirstOfTwo(low, high)
					break
				}
				p += 16
			}
			if c.to = p; !s.endsCell(p) || p > c.from && s.isPadding(src[p-1]) {
				c, p = s.unquoted(c.from, limit)
			}
		}
		if len(s.cells) < maxCells {
			s.cells = append(s.cells, c)
		} else if s.problem == nil {
			s.problem = sqlerr.New(sqlerr.ProgramLimitExceeded, "record has more than %d cells", maxCells)
		}
		if src[p] == '\r' {
			return p, p + 2
		}
		if src[p] == '\n' {
			return p, p + 1
		}
	}
}

func (s *splitter) endsCell(p int) bool {
	c := s.src[p]
	return c == s.delimiter || c == '\n' || c == '\r' && s.src[p+1] == '\n'
}

// unquoted reads a cell that may have padding, escapes or control characters.
func (s *splitter) unquoted(p, limit int) (cell, int) {
	c := cell{from: p, to: p, bare: true}
	for ; !s.endsCell(p); p++ {
		if s.src[p] == s.escape && s.escape != none && p+1 < limit {
			p++
			c.bare = false
		} else if s.isPadding(s.src[p]) {
			continue
		} else if s.src[p] == '\r' && s.problem == nil {
			s.problem = sqlerr.New(sqlerr.BadCopyFileFormat, "a carriage return stands alone, outside quotes").
				WithHint("Lines must end in LF or CRLF. Save the file with one of those.")
		}
		c.to = p + 1
	}
	// The spellings of NULL may themselves hold the escape.
	if raw := s.contents(c); c.bare || string(raw) == s.null || s.null == "" && string(raw) == nullRow {
		c.bare = true
		return c, p
	}
	return s.unescape(c, none), p
}

// quoted reads the cell whose opening quote is at p.
func (s *splitter) quoted(p, limit int) (cell, int) {
	end, escaped := s.closingQuote(s.src[:limit], p+1)
	if end == limit {
		s.problem = sqlerr.New(sqlerr.BadCopyFileFormat, "the quote that opens cell %d is never closed", len(s.cells)+1).
			WithHint("If quotes are plain text in this file, set '%s' = 'true'.", disableQuote.Key())
		return cell{}, limit
	}
	c := cell{from: p + 1, to: end}
	if escaped {
		c = s.unescape(c, s.quote)
	}
	for p = end + 1; s.isPadding(s.src[p]); {
		p++
	}
	if !s.endsCell(p) {
		if s.problem == nil {
			s.problem = sqlerr.New(sqlerr.BadCopyFileFormat, "text follows the closing quote of cell %d", len(s.cells)+1).
				WithHint("Double a quote within a cell, or set '%s' or '%s'.", escape.Key(), delimiter.Key())
		}
		_, p = s.unquoted(p, limit)
	}
	return c, p
}

// unescape adds a cell's contents to text, without its escapes and with each doubled quote as one.
func (s *splitter) unescape(c cell, quote byte) cell {
	raw, from := s.contents(c), len(s.text)
	for i := 0; i < len(raw); i++ {
		b := raw[i]
		if (b == quote || b == s.escape) && b != none && i+1 < len(raw) {
			i++
			if n := strings.IndexByte(escapeLetters, raw[i]); n >= 0 && b == s.escape {
				b = escapedBytes[n]
			} else {
				b = raw[i]
			}
		}
		s.text = append(s.text, b)
	}
	return cell{from: from, to: len(s.text)}
}

// filled counts the cells from the given one on that have anything in them, if only quotes.
func (s *splitter) filled(from int) (n int) {
	for _, c := range s.cells[min(from, len(s.cells)):] {
		if c.from != c.to || !c.bare {
			n++
		}
	}
	return n
}

// fits reports whether the latest record has width cells, not counting empty ones after those.
func (s *splitter) fits(width int) bool {
	return len(s.cells) == width || len(s.cells) > width && s.filled(width) == 0
}

// isNullRow reports whether the latest record is the spelling of only NULLs.
func (s *splitter) isNullRow() bool {
	c := s.cells[0]
	return c.bare && string(s.contents(c)) == nullRow && s.null == "" && s.filled(1) == 0
}
