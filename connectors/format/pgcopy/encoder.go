package pgcopy

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
)

// Encoder writes the data of COPY TO.
type Encoder struct {
	options Options
	columns []outputColumn
	// special marks the bytes that call for quotes or an escape.
	special [256]bool
	text    []byte
}

type outputColumn struct {
	name       string
	format     func([]byte, *changelog.Vector, int) []byte
	forceQuote bool
}

// NewEncoder returns an encoder of rows with the given columns.
func NewEncoder(columns []changelog.Column, options Options) *Encoder {
	e := &Encoder{options: options.withDefaults()}
	for i, c := range columns {
		e.columns = append(e.columns, outputColumn{c.Name, pgtext.Formatter(c.Type, e.options.Zone), slices.Contains(options.ForceQuote, i)})
	}
	special := []byte(controls + `\`)
	if options.CSV {
		special = []byte{'\r', '\n', options.Quote}
	}
	for _, c := range append(special, options.Delimiter) {
		e.special[c] = true
	}
	return e
}

// AppendHeader appends the line that names the columns, or nothing if the options ask for none.
func (e *Encoder) AppendHeader(dst []byte) []byte {
	if e.options.Header == NoHeader {
		return dst
	}
	for c, column := range e.columns {
		if c > 0 {
			dst = append(dst, e.options.Delimiter)
		}
		dst = e.appendField(dst, []byte(column.name), false)
	}
	return append(dst, '\n')
}

// AppendRow appends row i of cols, with its newline.
func (e *Encoder) AppendRow(dst []byte, cols []*changelog.Vector, i int) []byte {
	for c, column := range e.columns {
		if c > 0 {
			dst = append(dst, e.options.Delimiter)
		}
		if cols[c].IsNull(i) {
			dst = append(dst, e.options.Null...)
			continue
		}
		e.text = column.format(e.text[:0], cols[c], i)
		dst = e.appendField(dst, e.text, column.forceQuote)
	}
	return append(dst, '\n')
}

func (e *Encoder) appendField(dst, text []byte, quote bool) []byte {
	special := slices.ContainsFunc(text, func(c byte) bool { return e.special[c] })
	switch o := &e.options; {
	case o.CSV && (quote || special || string(text) == o.Null || len(e.columns) == 1 && string(text) == endMarker):
		dst = append(dst, o.Quote)
		for _, c := range text {
			if c == o.Quote || c == o.Escape {
				dst = append(dst, o.Escape)
			}
			dst = append(dst, c)
		}
		return append(dst, o.Quote)
	case !special:
		return append(dst, text...)
	}
	for _, c := range text {
		if e.special[c] {
			dst = append(dst, '\\')
			if i := strings.IndexByte(controls, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		dst = append(dst, c)
	}
	return dst
}
