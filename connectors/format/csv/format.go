// Package csv is the csv format: Flink's options, and files as spreadsheets save them.
//
// An unquoted empty cell is NULL and a quoted one is the empty string. Rows with
// nothing in them are passed over, so a row of only NULLs is written with \N first.
package csv

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Format is the csv format.
var Format format.Format = csvFormat{}

// nullRow is the first cell of a row of NULLs that would otherwise be empty.
const nullRow = `\N`

var (
	delimiter = character("csv.field-delimiter",
		"Between cells; `\\t` is a tab. Unless it is set, a file whose first row only fits with `;`, a tab or `|` is read with that.").Default(",")
	quote            = character("csv.quote-character", "Encloses a cell. Within one, it is doubled.").Default(`"`)
	disableQuote     = option.Bool("csv.disable-quote-character", "No character is a quote.").Default("false")
	escape           = character("csv.escape-character", "Makes the next character plain text, or `n`, `r` and `t` the control characters.")
	elementDelimiter = character("csv.array-element-delimiter", "Between the parts of an `ARRAY` or `ROW`.").Default(";")
	nullLiteral      = option.String("csv.null-literal", "The unquoted cell that is NULL.").Default("")
	allowComments    = option.Bool("csv.allow-comments", "Pass over lines that begin with `#`.").Default("false")
	trimSpaces       = option.Bool("csv.trim-spaces", "Drop spaces and tabs around a cell, outside its quotes.").Default("true")
	header           = option.Enum("csv.header",
		"Whether a file has a row of column names. `auto` reads one if it is there; `true` demands and writes one.", "auto", "true", "false").Default("auto")
	ignoreFirstLine = option.Bool("csv.ignore-first-line", "Pass over the first line of each file, whatever it says.").Default("false")
	skipLines       = option.Int("csv.skip-lines", "Pass over this many more lines at the start of each file.", 0, math.MaxInt16).Default("0")
	decimalMark     = option.Enum("csv.decimal-separator", "What comes before the fraction of a number. A comma makes `;` the default delimiter.", ".", ",").Default(".")
	scalars         = scalar.NewOptions("csv")

	options = slices.Concat(
		option.Set{
			delimiter, quote, disableQuote, escape, elementDelimiter, nullLiteral, allowComments, trimSpaces,
			header, ignoreFirstLine, skipLines, decimalMark, option.NoEffect("csv.write-bigdecimal-in-scientific-notation"),
		},
		scalars.Set())
)

func character(key, doc string) *option.Option[byte] {
	return option.New(key, "character", doc, func(text string) (byte, error) {
		if unquoted, err := strconv.Unquote(`"` + text + `"`); err == nil {
			text = unquoted
		}
		if len(text) != 1 || text[0] >= utf8.RuneSelf || strings.Contains("\x00\r\n", text) {
			return 0, errors.New("expected one ASCII character that does not end a line")
		}
		return text[0], nil
	})
}

type csvFormat struct{}

func (csvFormat) Options() option.Set { return options }

type codec struct {
	schema format.Schema
	values *scalar.Dialect
	// cells is the syntax of a record, and parts that of a nested value within a cell.
	cells, parts syntax
	// skip is the number of lines before anything is read.
	skip int
}

func (csvFormat) Codec(s format.Schema) (format.Codec, error) {
	for _, c := range s.Columns {
		isNested := func(f changelog.Column) bool { return scalar.IsNested(f.Type.Kind) }
		if c.Type.Kind == changelog.Map || slices.ContainsFunc(c.Type.Fields, isNested) {
			return nil, sqlerr.Unsupported("type %s of column %q in CSV", c.Type, c.Name).
				WithHint("CSV carries arrays and rows of simple values only. Use 'format' = 'json'.")
		}
	}
	o := s.Options
	cells := syntax{
		delimiter: delimiter.Get(o), quote: quote.Get(o), escape: escape.Get(o), null: nullLiteral.Get(o),
		trim: trimSpaces.Get(o), comments: allowComments.Get(o),
	}
	decimalComma := decimalMark.Get(o) == ","
	if decimalComma && !delimiter.IsSet(o) {
		cells.delimiter = ';'
	}
	if disableQuote.Get(o) {
		if quote.IsSet(o) {
			return nil, quote.Invalid("%q is also set", disableQuote.Key())
		}
		cells.quote = none
	}
	if cells.escape == cells.quote {
		cells.escape = none
	}
	parts := syntax{delimiter: elementDelimiter.Get(o), quote: '"', null: cells.null}
	switch {
	case cells.delimiter == cells.quote || cells.delimiter == cells.escape:
		return nil, delimiter.Invalid("it is also the quote or escape character")
	case parts.delimiter == parts.quote:
		return nil, elementDelimiter.Invalid("it is the quote of an element")
	case strings.ContainsAny(cells.null, "\r\n"+string([]byte{cells.delimiter, cells.quote})):
		return nil, nullLiteral.Invalid("it contains the delimiter, the quote or a line break")
	case cells.trim && strings.TrimSpace(cells.null) != cells.null:
		return nil, nullLiteral.Invalid("it begins or ends with a space, which %q drops", trimSpaces.Key())
	}
	c := &codec{schema: s, values: scalars.Dialect(s), cells: cells, parts: parts, skip: int(skipLines.Get(o))}
	c.values.DecimalComma = decimalComma
	if ignoreFirstLine.Get(o) {
		c.skip++
	}
	return c, nil
}

func (c *codec) Traits() format.Traits {
	return format.Traits{
		SkipsBadRecords: scalars.IgnoreParseErrors.Get(c.schema.Options), Writes: []changelog.Mode{changelog.Append}, Extension: "csv",
	}
}

// keepsEmptyRows reports whether the user has said that empty cells are NULLs, so
// that a row of only delimiters is data.
func (c *codec) keepsEmptyRows() bool {
	return nullLiteral.IsSet(c.schema.Options) && c.cells.null == "" && len(c.schema.Columns) > 1
}
