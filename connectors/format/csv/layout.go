package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// maxTitleRows is the number of rows that may stand above a header.
const maxTitleRows = 10

// otherDelimiters are tried when the default does not fit a file.
const otherDelimiters = ",;\t|"

// layout is how the records of one file are arranged.
type layout struct {
	syntax
	// positions has the cell of each column, among the width that a record has.
	positions []int
	width     int
	// first is the start of the first record of a file without a header, which may yet be one.
	first string
}

func (c *codec) plainLayout(s syntax) *layout {
	return &layout{syntax: s, positions: changelog.Positions(len(c.schema.Columns)), width: len(c.schema.Columns)}
}

func (c *codec) Begin(head []byte, whole bool) (format.Layout, int, *sqlerr.Error) {
	lines, start, _ := format.Lines{}.Begin(head, whole)
	if lines == nil {
		return nil, 0, nil
	}
	for range c.skip {
		line, _, found := bytes.Cut(head[start:], []byte{'\n'})
		if !found && !whole {
			return nil, 0, nil
		}
		start = min(start+len(line)+1, len(head))
	}

	delimiters := []byte{c.cells.delimiter}
	if !delimiter.IsSet(c.schema.Options) && len(c.schema.Columns) > 1 {
		delimiters = append(delimiters, strings.ReplaceAll(otherDelimiters, string(delimiters), "")...)
	}
	// Excel's way to name the delimiter.
	if line, _, found := bytes.Cut(head[start:], []byte{'\n'}); found && len(c.schema.Columns) > 1 {
		if named, ok := bytes.CutPrefix(bytes.TrimSuffix(line, []byte{'\r'}), []byte("sep=")); ok && len(named) == 1 && slices.Contains(delimiters, named[0]) {
			delimiters, start = named, start+len(line)+1
		}
	}

	padded := format.Block{Data: slices.Clip(head)}.Padded()
	var best survey
	for i, d := range delimiters {
		s := splitter{syntax: c.cells}
		if s.delimiter = d; d == s.quote || d == s.escape {
			continue
		}
		s.reset(padded)
		limit := len(head)
		if !whole {
			limit = start + s.Whole(head[start:])
		}
		if found := c.survey(&s, start, limit); i == 0 || found.verdict > best.verdict {
			best = found
		}
		if best.verdict == hasHeader {
			break
		}
	}
	switch {
	case best.verdict == undecided && !whole:
		return nil, 0, nil
	case best.err != nil:
		return nil, best.start, best.err
	}
	return best.layout, best.start, nil
}

// verdict is what the first rows of a file are under one delimiter. A greater one is better evidence.
type verdict uint8

const (
	undecided verdict = iota // there is no row, or only what may be titles
	misfit
	fitsColumns
	nearHeader
	hasHeader
)

type survey struct {
	verdict verdict
	layout  *layout
	// start is that of the records or, with err, of the faulty header.
	start int
	err   *sqlerr.Error
}

// survey looks for a header, below any titles, in the whole records from start to limit.
func (c *codec) survey(s *splitter, start, limit int) survey {
	result, width := survey{layout: c.plainLayout(s.syntax), start: start}, len(c.schema.Columns)
	mode, rows := header.Get(c.schema.Options), 0
	for p := start; p < limit; {
		at := p
		var end int
		if end, p = s.split(at, limit); s.problem == nil && s.filled(0) == 0 && (len(s.cells) < 2 || !c.keepsEmptyRows()) {
			continue
		}
		fits := s.problem == nil && s.fits(width)
		positions, err := c.matchHeader(s)
		missing := count(positions, -1)
		switch named := width - missing; {
		case mode == "false" || s.problem != nil:
		case missing == 0:
			if err != nil {
				return survey{verdict: nearHeader, start: at, err: err}
			}
			l := &layout{syntax: s.syntax, positions: positions, width: len(s.cells)}
			for l.width > 1 && s.filled(l.width-1) == 0 && !slices.Contains(positions, l.width-1) {
				l.width--
			}
			return survey{verdict: hasHeader, layout: l, start: min(p, limit)}
		case named >= 2 && named > missing:
			return survey{verdict: nearHeader, start: at, err: c.lacks(positions)}
		}
		if rows++; rows == 1 {
			result.layout.first = string(s.src[at:min(end, at+maxRemembered)])
			if mode == "true" {
				result.start, result.err = at, c.lacks(positions)
			} else if fits {
				result.verdict = fitsColumns
			}
		}
		isTitle := width > 1 && s.filled(0) < width && (!fits || s.filled(1) == 0)
		if !isTitle || mode == "false" || rows > maxTitleRows {
			result.verdict = max(result.verdict, misfit)
			break
		}
	}
	return result
}

// maxRemembered is how much of a first record is kept.
const maxRemembered = 64

func count(list []int, value int) (n int) {
	for _, x := range list {
		if x == value {
			n++
		}
	}
	return n
}

// matchHeader returns the cell of the latest record that names each column, or -1.
func (c *codec) matchHeader(s *splitter) (positions []int, err *sqlerr.Error) {
	positions = slices.Repeat([]int{-1}, len(c.schema.Columns))
	taken := map[int]bool{}
	asIs := func(name string) string { return name }
	for _, fold := range []func(string) string{asIs, strings.ToLower, lettersOf} {
		free := map[string][]int{}
		for i, cell := range s.cells {
			if name := fold(string(s.contents(cell))); name != "" && !taken[i] {
				free[name] = append(free[name], i)
			}
		}
		for i, column := range c.schema.Columns {
			name := fold(column.Label())
			if positions[i] >= 0 || len(free[name]) == 0 {
				continue
			}
			if len(free[name]) > 1 {
				err = sqlerr.New(sqlerr.AmbiguousColumn, "the header names column %q twice", column.Label()).
					WithHint("Rename one, or set '%s' = 'true' to read the cells in order.", ignoreFirstLine.Key())
			}
			positions[i], taken[free[name][0]], free[name] = free[name][0], true, free[name][1:]
		}
	}
	return positions, err
}

// lettersOf reduces "Order ID" and "order_id" to the same name.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (c *codec) lacks(positions []int) *sqlerr.Error {
	column := c.schema.Columns[max(0, slices.Index(positions, -1))]
	return sqlerr.New(sqlerr.UndefinedColumn, "the header does not name column %q", column.Label()).
		WithHint("To read the cells in order whatever the first line says, set '%s' = 'true'. If that line is data, set '%s' = 'false'.",
			ignoreFirstLine.Key(), header.Key())
}
