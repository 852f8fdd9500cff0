// Package typed converts between columns and the single values of formats that have a schema.
// No conversion guesses: a number is a time only if the schema gives its unit.
package typed

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/internal/sqlerr"
)

// Class is what a format's value means.
type Class uint8

// The classes, each with how it is passed.
const (
	Bool     Class = iota + 1 // integer
	Int                       // integer
	Unsigned                  // integer, whose top bit is no sign
	Date                      // integer: days since 1970
	Time                      // integer: units since midnight
	Instant                   // integer: units since 1970 in UTC
	Local                     // integer: units since 1970 on a wall clock
	Float                     // float
	Text                      // bytes
	Bytes                     // bytes
	Decimal                   // bytes: a big-endian coefficient in two's complement
	UUID                      // bytes: sixteen
)

// Meaning is a class with its details.
type Meaning struct {
	Class Class
	// PerSecond is the number of units of a time in a second.
	PerSecond int64
	// Precision and Scale are those of a decimal.
	Precision, Scale int
}

func (m Meaning) fits(k changelog.Kind) bool {
	switch m.Class {
	case Bool:
		return k == changelog.Bool
	case Int, Unsigned:
		return k.IsNumber()
	case Date:
		return k == changelog.Date || k.IsInteger()
	case Time:
		return k == changelog.Time || k.IsInteger()
	case Instant, Local:
		return k.IsTimestamp() || k == changelog.Int8
	case Float:
		return k.IsFloat() || k == changelog.Numeric
	case Text:
		return !scalar.IsNested(k)
	case Bytes:
		return k == changelog.Bytea || k.IsText()
	case Decimal:
		return k == changelog.Numeric || k.IsFloat()
	}
	return m.Class == UUID && (k == changelog.UUID || k == changelog.Bytea)
}

// Conversion is between one meaning and one type. It is for one goroutine.
type Conversion struct {
	Meaning
	to   changelog.Type
	zone *time.Location
	// verbatim says that bytes are the value as they are.
	verbatim  bool
	parser    *scalar.Parser
	formatter *scalar.Formatter
	scratch   []byte
}

var spelling = scalar.NewOptions("")

// New returns the conversion, or nil if the type cannot hold such values.
func New(m Meaning, to changelog.Type, zone *time.Location) *Conversion {
	if !m.fits(to.Kind) {
		return nil
	}
	c := &Conversion{Meaning: m, to: to, zone: cmp.Or(zone, time.UTC), verbatim: to.Kind == changelog.Bytea || m.Class == UUID || to.IsPlainText()}
	if (m.Class == Text || m.Class == Bytes) && !c.verbatim {
		dialect := spelling.Dialect(format.Schema{Zone: zone})
		c.parser, c.formatter = scalar.NewParser(to, dialect), scalar.NewFormatter(to, dialect)
	}
	return c
}

// Match returns, for each column, the place of the name that stands for it, or -1.
// A name in the declared case wins over one in another.
func Match(columns []changelog.Column, names []string) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = slices.Index(names, c.Label())
	}
	for i, c := range columns {
		for place := 0; place < len(names) && places[i] < 0; place++ {
			if strings.EqualFold(names[place], c.Label()) && !slices.Contains(places, place) {
				places[i] = place
			}
		}
	}
	return places
}

// Fault is an error within a value. It is nil if there is none.
type Fault struct {
	// Path names the column or nested field.
	Path string
	Err  *sqlerr.Error
}

// Failed returns the fault of an error, which may be nil.
func Failed(err *sqlerr.Error) *Fault {
	if err == nil {
		return nil
	}
	return &Fault{Err: err}
}

// In places a fault, which may be nil, within the column or field of that name.
func (f *Fault) In(name string) *Fault {
	if f == nil || name == "" {
		return f
	}
	return &Fault{strings.TrimSuffix(name+"."+f.Path, "."), f.Err}
}

// At returns the fault of a record.
func (f *Fault) At(record format.Span) format.Fault {
	return format.Fault{Record: record, Column: f.Path, Err: f.Err}
}

// AsError returns the fault, which may be nil, with its column in its message.
func (f *Fault) AsError() error {
	switch {
	case f == nil:
		return nil
	case f.Path == "":
		return f.Err
	}
	return format.Placed(f.Err, `column "`+f.Path+`"`, "")
}
