// Package scalar is how the text formats spell single values. It has quick ways
// for the commonest spellings, and leaves the rest to PostgreSQL's rules, but for
// those that would guess: the order of day and month, and the unit of a number
// that stands for a time, come from options.
package scalar

import (
	"cmp"
	"time"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/option"
)

// Options are those that all text formats have.
type Options struct {
	IgnoreParseErrors *option.Option[bool]

	standard, dateOrder, unit *option.Option[string]
}

// NewOptions declares the options of the format of that name.
func NewOptions(name string) *Options {
	return &Options{
		IgnoreParseErrors: format.IgnoreParseErrors(name),
		standard: option.Enum(name+".timestamp-format.standard",
			"Whether a space or a `T` is written between date and time. Both are always read.", "SQL", "ISO-8601").Default("SQL"),
		dateOrder: option.Enum(name+".date-order",
			"How to read a date such as `01/02/2024`. Without it, such a date is an error.", "MDY", "DMY", "YMD"),
		unit: option.Enum(name+".timestamp-unit",
			"What a number counts when it is read as a timestamp (since 1970) or time. Without it, such a number is an error.",
			"seconds", "milliseconds", "microseconds", "nanoseconds"),
	}
}

// Set lists the options.
func (o *Options) Set() option.Set {
	return option.Set{o.IgnoreParseErrors, o.standard, o.dateOrder, o.unit}
}

// Dialect is how one table spells its values.
type Dialect struct {
	// DecimalComma says that a comma stands for the decimal point.
	DecimalComma bool
	// EpochDays says that a number read as a date counts days since 1970.
	EpochDays bool

	options         *Options
	zone            *time.Location
	iso             bool
	dateOrder, unit string
}

// Dialect returns what a table's options choose.
func (o *Options) Dialect(s format.Schema) *Dialect {
	return &Dialect{
		options: o, zone: cmp.Or(s.Zone, time.UTC), iso: o.standard.Get(s.Options) == "ISO-8601",
		dateOrder: o.dateOrder.Get(s.Options), unit: o.unit.Get(s.Options),
	}
}

// IsNested reports whether values of the kind are made of other values.
func IsNested(k changelog.Kind) bool {
	return k == changelog.Array || k == changelog.Row || k == changelog.Map
}
