// Package pgcopy reads and writes the text, CSV and binary formats of PostgreSQL's COPY.
//
// It follows PostgreSQL to the letter, where the csv format of outside tables
// follows Flink and forgives what spreadsheets do to a file.
package pgcopy

import (
	"strings"
	"time"

	"streamsql/internal/sqlerr"
)

// Header says what the first line is.
type Header uint8

// The values of the HEADER option.
const (
	NoHeader    Header = iota
	HasHeader          // written on output, passed over on input
	MatchHeader        // on input, it must name the columns in order
)

// Options are those of a COPY statement. Start from [Text] or [CSV].
type Options struct {
	CSV       bool
	Header    Header
	Null      string
	Delimiter byte
	// Quote and Escape are for CSV only. An Escape of 0 is the Quote.
	Quote, Escape byte
	// ForceQuote, ForceNotNull and ForceNull are positions among the columns.
	ForceQuote, ForceNotNull, ForceNull []int
	// Zone is the session's time zone; nil is UTC.
	Zone *time.Location
}

// Text returns the defaults of FORMAT text.
func Text() Options { return Options{Delimiter: '\t', Null: `\N`} }

// CSV returns the defaults of FORMAT csv.
func CSV() Options { return Options{CSV: true, Delimiter: ',', Quote: '"'} }

// Check refuses options under which data could not be read back.
func (o Options) Check() error {
	invalid := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	switch {
	case o.Delimiter == '\n' || o.Delimiter == '\r':
		return invalid("COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(o.Null, "\r\n"):
		return invalid("COPY null representation cannot use newline or carriage return")
	case strings.IndexByte(o.Null, o.Delimiter) >= 0:
		return invalid("COPY delimiter character must not appear in the NULL specification")
	case o.CSV && o.Delimiter == o.Quote:
		return invalid("COPY delimiter and quote must be different")
	case o.CSV && strings.IndexByte(o.Null, o.Quote) >= 0:
		return invalid("CSV quote character must not appear in the NULL specification")
	case o.CSV:
		return nil
	case strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.Delimiter) >= 0:
		return invalid("COPY delimiter cannot be %q", string(o.Delimiter))
	case o.Quote != 0 || o.Escape != 0 || len(o.ForceQuote)+len(o.ForceNotNull)+len(o.ForceNull) > 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY QUOTE, ESCAPE and the FORCE options require CSV mode")
	}
	return nil
}

func (o Options) withDefaults() Options {
	if o.Escape == 0 {
		o.Escape = o.Quote
	}
	if o.Zone == nil {
		o.Zone = time.UTC
	}
	return o
}

// endMarker, alone on a line of the text format, ends the data.
const endMarker = `\.`

// The control characters that the text format spells with a backslash, and their letters.
const (
	controls       = "\b\f\n\r\t\v"
	controlLetters = "bfnrtv"
)
