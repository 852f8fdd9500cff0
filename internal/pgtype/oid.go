// Package pgtype presents changelog types to PostgreSQL's clients: their OIDs,
// type modifiers and binary forms. The text forms are in changelog/pgtext.
//
// PostgreSQL has no map, and its arrays of arrays must be rectangular, so both
// travel as text, holding their text form.
package pgtype

import "streamsql/changelog"

// Info is what pg_type says of a type.
type Info struct {
	OID uint32
	// ArrayOID is the type of arrays of this type, or 0 if there is none.
	ArrayOID uint32
	// Name is typname. That of the array type is the same after an underscore.
	Name string
	// Kind is what holds the type's values here.
	Kind changelog.Kind
	// Size is typlen: a number of bytes, or negative where that varies.
	Size int16
	// Category is typcategory.
	Category byte
}

// Types lists the types that a client may name, but for their arrays. The first
// of a kind is the one that results carry; the others are accepted for it.
var Types = []Info{
	{705, 0, "unknown", changelog.Unknown, -2, 'X'},
	{16, 1000, "bool", changelog.Bool, 1, 'B'},
	{21, 1005, "int2", changelog.Int2, 2, 'N'},
	{23, 1007, "int4", changelog.Int4, 4, 'N'},
	{20, 1016, "int8", changelog.Int8, 8, 'N'},
	{700, 1021, "float4", changelog.Float4, 4, 'N'},
	{701, 1022, "float8", changelog.Float8, 8, 'N'},
	{1700, 1231, "numeric", changelog.Numeric, -1, 'N'},
	{25, 1009, "text", changelog.Text, -1, 'S'},
	{1043, 1015, "varchar", changelog.Varchar, -1, 'S'},
	{1042, 1014, "bpchar", changelog.Char, -1, 'S'},
	{17, 1001, "bytea", changelog.Bytea, -1, 'U'},
	{1082, 1182, "date", changelog.Date, 4, 'D'},
	{1083, 1183, "time", changelog.Time, 8, 'D'},
	{1114, 1115, "timestamp", changelog.Timestamp, 8, 'D'},
	{1184, 1185, "timestamptz", changelog.TimestampTZ, 8, 'D'},
	{1186, 1187, "interval", changelog.Interval, 16, 'T'},
	{2950, 2951, "uuid", changelog.UUID, 16, 'U'},
	{114, 199, "json", changelog.JSON, -1, 'U'},
	{3802, 3807, "jsonb", changelog.JSONB, -1, 'U'},
	{2249, 2287, "record", changelog.Row, -1, 'P'},

	{18, 1002, "char", changelog.Text, 1, 'Z'},
	{19, 1003, "name", changelog.Text, 64, 'S'},
	{26, 1028, "oid", changelog.Int4, 4, 'N'},
}

// infoByKind has the first of Types for each kind.
var infoByKind = func() (infos [changelog.Map + 1]Info) {
	for _, info := range Types {
		if infos[info.Kind].OID == 0 {
			infos[info.Kind] = info
		}
	}
	return infos
}()

// travelsAsText reports whether PostgreSQL has no type for values of t.
func travelsAsText(t changelog.Type) bool {
	return t.Kind == changelog.Unknown || t.Kind == changelog.Map ||
		t.Kind == changelog.Array && t.Elem().Kind == changelog.Array
}

// OID returns the type that clients see for t.
func OID(t changelog.Type) uint32 {
	switch {
	case travelsAsText(t):
		return infoByKind[changelog.Text].OID
	case t.Kind != changelog.Array:
		return infoByKind[t.Kind].OID
	case travelsAsText(t.Elem()):
		return infoByKind[changelog.Text].ArrayOID
	}
	return infoByKind[t.Elem().Kind].ArrayOID
}

// Size returns the typlen of the type that clients see for t.
func Size(t changelog.Type) int16 {
	if t.Kind == changelog.Array || travelsAsText(t) {
		return -1
	}
	return infoByKind[t.Kind].Size
}

// Lookup returns the type, without a modifier, that an OID names.
func Lookup(oid uint32) (changelog.Type, bool) {
	for _, info := range Types {
		switch {
		case oid == info.OID:
			return info.Kind.Type(), true
		case oid == info.ArrayOID && oid != 0:
			return changelog.ArrayOf(info.Kind.Type()), true
		}
	}
	return changelog.Type{}, false
}

const (
	// modifierOffset is added to the modifiers of strings and numerics.
	modifierOffset = 4
	// allIntervalFields is the upper half of the modifier of an interval that names no fields.
	allIntervalFields = 0x7fff << 16
	// scaleBits is the width of the signed scale in a numeric's modifier.
	scaleBits = 11
)

// Modifier returns the atttypmod of t, which is -1 if it has none.
func Modifier(t changelog.Type) int32 {
	switch {
	case t.Kind == changelog.Array && !travelsAsText(t):
		return Modifier(t.Elem())
	case !t.Modified:
		return -1
	case t.Kind == changelog.Numeric:
		return (t.Precision<<16 | t.Scale&(1<<scaleBits-1)) + modifierOffset
	case t.Kind.IsText():
		return t.Precision + modifierOffset
	case t.Kind == changelog.Interval:
		return allIntervalFields | t.Precision
	}
	return t.Precision
}

// WithModifier is the inverse of [Modifier]. A type that takes none is returned as it is.
func WithModifier(t changelog.Type, modifier int32) changelog.Type {
	switch {
	case modifier < 0:
		return t
	case t.Kind == changelog.Array:
		return changelog.ArrayOf(WithModifier(t.Elem(), modifier))
	case t.Kind == changelog.Numeric && modifier >= modifierOffset:
		modifier -= modifierOffset
		t.Precision, t.Scale = modifier>>16, modifier<<(32-scaleBits)>>(32-scaleBits)
	case (t.Kind == changelog.Varchar || t.Kind == changelog.Char) && modifier >= modifierOffset:
		t.Precision = modifier - modifierOffset
	case t.Kind == changelog.Time || t.Kind.IsTimestamp() || t.Kind == changelog.Interval:
		t.Precision = modifier & 0xffff
	default:
		return t
	}
	t.Modified = true
	return t
}
