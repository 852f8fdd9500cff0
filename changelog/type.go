package changelog

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a family of SQL types. The numbers are stored: add kinds at the end.
type Kind uint8

// The kinds, each with what a vector's word holds for it.
const (
	Unknown     Kind = iota // span: an untyped literal or NULL
	Bool                    // 0 or 1
	Int2                    // the value
	Int4                    // the value
	Int8                    // the value
	Float4                  // float64 bits of a value that float32 can hold
	Float8                  // float64 bits
	Numeric                 // see [SmallNumeric]
	Text                    // span: UTF-8 without NUL
	Varchar                 // span, as Text
	Char                    // span, as Text, without the trailing spaces that output adds
	Bytea                   // span
	Date                    // days since 1970-01-01; the extremes of int64 are the infinities
	Time                    // microseconds since midnight
	Timestamp               // microseconds since 1970-01-01; infinities as for Date
	TimestampTZ             // the same, in UTC
	Interval                // span of 16 bytes
	UUID                    // span of 16 bytes
	JSON                    // span: the text as given
	JSONB                   // span: the canonical text
	Array                   // span: each element's [AppendValue], after a header if there are several dimensions; see [Shape]
	Row                     // span: each field's [AppendValue]
	Map                     // span: keys and values in turn, in key order

	// The ranges, whose spans [AppendRange] makes.
	Int4Range
	Int8Range
	NumRange
	DateRange
	TSRange
	TSTZRange

	// Kinds is the number of kinds.
	Kinds
)

var kindNames = [...]string{
	Unknown: "unknown", Bool: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint", Float4: "real",
	Float8: "double precision", Numeric: "numeric", Text: "text", Varchar: "character varying", Char: "character",
	Bytea: "bytea", Date: "date", Time: "time without time zone", Timestamp: "timestamp without time zone",
	TimestampTZ: "timestamp with time zone", Interval: "interval", UUID: "uuid", JSON: "json", JSONB: "jsonb",
	Array: "array", Row: "record", Map: "map", Int4Range: "int4range", Int8Range: "int8range", NumRange: "numrange",
	DateRange: "daterange", TSRange: "tsrange", TSTZRange: "tstzrange",
}

func (k Kind) String() string { return kindNames[k] }

// Type returns the kind's type with no modifier.
func (k Kind) Type() Type { return Type{Kind: k} }

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k >= Int2 && k <= Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsNumber reports whether k is an integer, a float or numeric.
func (k Kind) IsNumber() bool { return k >= Int2 && k <= Numeric }

// IsText reports whether k is text, varchar or char.
func (k Kind) IsText() bool { return k >= Text && k <= Char }

// IsTimestamp reports whether k is a timestamp, with or without a zone.
func (k Kind) IsTimestamp() bool { return k == Timestamp || k == TimestampTZ }

// Layout says how a vector's word holds a value.
type Layout uint8

// The layouts.
const (
	Fixed Layout = iota // the word is the value
	Span                // the word locates bytes in the vector's Data
	Mixed               // a span if the word is odd, else the value
)

// Layout returns how vectors hold values of the kind.
func (k Kind) Layout() Layout {
	const fixed = 1<<Bool | 1<<Int2 | 1<<Int4 | 1<<Int8 | 1<<Float4 | 1<<Float8 |
		1<<Date | 1<<Time | 1<<Timestamp | 1<<TimestampTZ
	switch {
	case uint64(fixed)>>k&1 != 0:
		return Fixed
	case k == Numeric:
		return Mixed
	}
	return Span
}

// Type is a SQL type.
type Type struct {
	Kind  Kind
	Alias Alias `json:",omitempty"`
	// Modified says that Precision and Scale were declared.
	Modified bool `json:",omitempty"`
	// Precision is a numeric's digits, a string's length, or a time's fraction digits.
	Precision int32 `json:",omitempty"`
	// Scale is a numeric's, or holds an interval's fields.
	Scale int32 `json:",omitempty"`
	// Fields are a row's fields, an array's element, or a map's key and value.
	Fields []Column `json:",omitempty"`
}

// Column is a named, typed column or field.
type Column struct {
	// Name is what SQL matches: folded to lower case unless it was quoted.
	Name string `json:",omitempty"`
	// Spelling is the name as it was declared, where that differs. Formats write it.
	Spelling string `json:",omitempty"`
	Type     Type
	// Origin is set only in a result for a client.
	Origin Origin `json:"-"`
}

// Origin is the column of a relation that a result shows unchanged, or zero if there is none.
type Origin struct {
	Relation uint32
	// Number counts from 1.
	Number uint16
}

// Label returns the name as it was declared.
func (c Column) Label() string {
	if c.Spelling != "" {
		return c.Spelling
	}
	return c.Name
}

// TypesOf returns the columns' types.
func TypesOf(columns []Column) []Type {
	types := make([]Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	return types
}

// ArrayOf returns the type of arrays of elem.
func ArrayOf(elem Type) Type { return Type{Kind: Array, Fields: []Column{{Type: elem}}} }

// MapOf returns the type of maps from key to value.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Column{{Type: key}, {Type: value}}}
}

// copiesField names the value of a map that is a multiset.
const copiesField = "copies"

// MultisetOf returns the type of multisets, which are maps from an element to the number of its copies.
func MultisetOf(elem Type) Type {
	return Type{Kind: Map, Fields: []Column{{Type: elem}, {Name: copiesField, Type: Int4.Type()}}}
}

// IsMultiset reports whether t is a map that was declared or collected as a multiset.
func (t Type) IsMultiset() bool { return t.Kind == Map && t.Fields[1].Name == copiesField }

// RowOf returns the type of rows with the given fields.
func RowOf(fields ...Column) Type { return Type{Kind: Row, Fields: fields} }

// IsPlainText reports whether t holds any text as it is.
func (t Type) IsPlainText() bool {
	return t.Kind == Text || t.Kind == Unknown || t.Kind == Varchar && !t.Modified
}

// Elem returns an array's element type or a map's value type.
func (t Type) Elem() Type { return t.Fields[len(t.Fields)-1].Type }

// Base returns t without its own modifier.
func (t Type) Base() Type { return Type{Kind: t.Kind, Alias: t.Alias, Fields: t.Fields} }

// Equal reports whether the types are the same, modifiers included and field names aside.
func (t Type) Equal(o Type) bool {
	return t.Kind == o.Kind && t.Alias == o.Alias && t.Modified == o.Modified && t.Precision == o.Precision && t.Scale == o.Scale &&
		slices.EqualFunc(t.Fields, o.Fields, func(a, b Column) bool { return a.Type.Equal(b.Type) })
}

// Canonical reports whether equal values of the type always have equal bytes.
// That is not so for 1.0 and 1.00, 0 and -0, 1 day and 24 hours, or text that is [Padded].
func (t Type) Canonical() bool {
	switch t.Kind {
	case Numeric, Float4, Float8, Interval, JSONB, NumRange:
		return false
	case Char:
		return t.Alias != Padded
	default:
		return !slices.ContainsFunc(t.Fields, func(f Column) bool { return !f.Type.Canonical() })
	}
}

// String spells the type as PostgreSQL's format_type does.
func (t Type) String() string {
	switch {
	case t.Alias.String() != "":
		return t.Alias.String()
	case t.Kind == Array:
		return t.Elem().String() + "[]"
	case t.IsMultiset():
		return fmt.Sprintf("multiset<%s>", t.Fields[0].Type)
	case t.Kind == Map:
		return fmt.Sprintf("map<%s, %s>", t.Fields[0].Type, t.Elem())
	case !t.Modified:
		return t.Kind.String()
	case t.Kind == Numeric:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Interval && t.Scale != 0:
		return t.qualifiedName()
	}
	if name, zone, found := strings.Cut(t.Kind.String(), " with"); found {
		return fmt.Sprintf("%s(%d) with%s", name, t.Precision, zone)
	}
	return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
}
