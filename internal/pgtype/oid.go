// Package pgtype presents changelog types to PostgreSQL's clients: their OIDs,
// type modifiers and binary forms. The text forms are in changelog/pgtext.
//
// PostgreSQL has no map, and no array of arrays of different lengths, so both
// travel as text, holding their text form. So do regclass and its kin, which hold a name.
package pgtype

import (
	"slices"
	"strings"

	"streamsql/changelog"
)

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
	// Alias is set for a type of the catalogs that results carry.
	Alias changelog.Alias
}

// Type returns the type, without a modifier, that holds the values.
func (i Info) Type() changelog.Type {
	if i.Alias != changelog.NoAlias {
		return i.Alias.Type()
	}
	return i.Kind.Type()
}

// Types lists the types that a client may name, but for their arrays. The first
// of a kind and alias is the one that results carry; the others are accepted for it.
var Types = []Info{
	{705, 0, "unknown", changelog.Unknown, -2, 'X', 0},
	{16, 1000, "bool", changelog.Bool, 1, 'B', 0},
	{21, 1005, "int2", changelog.Int2, 2, 'N', 0},
	{23, 1007, "int4", changelog.Int4, 4, 'N', 0},
	{20, 1016, "int8", changelog.Int8, 8, 'N', 0},
	{700, 1021, "float4", changelog.Float4, 4, 'N', 0},
	{701, 1022, "float8", changelog.Float8, 8, 'N', 0},
	{1700, 1231, "numeric", changelog.Numeric, -1, 'N', 0},
	{25, 1009, "text", changelog.Text, -1, 'S', 0},
	{1043, 1015, "varchar", changelog.Varchar, -1, 'S', 0},
	{1042, 1014, "bpchar", changelog.Char, -1, 'S', 0},
	{17, 1001, "bytea", changelog.Bytea, -1, 'U', 0},
	{1082, 1182, "date", changelog.Date, 4, 'D', 0},
	{1083, 1183, "time", changelog.Time, 8, 'D', 0},
	{1114, 1115, "timestamp", changelog.Timestamp, 8, 'D', 0},
	{1184, 1185, "timestamptz", changelog.TimestampTZ, 8, 'D', 0},
	{1186, 1187, "interval", changelog.Interval, 16, 'T', 0},
	{2950, 2951, "uuid", changelog.UUID, 16, 'U', 0},
	{114, 199, "json", changelog.JSON, -1, 'U', 0},
	{3802, 3807, "jsonb", changelog.JSONB, -1, 'U', 0},
	{2249, 2287, "record", changelog.Row, -1, 'P', 0},
	{3904, 3905, "int4range", changelog.Int4Range, -1, 'R', 0},
	{3926, 3927, "int8range", changelog.Int8Range, -1, 'R', 0},
	{3906, 3907, "numrange", changelog.NumRange, -1, 'R', 0},
	{3912, 3913, "daterange", changelog.DateRange, -1, 'R', 0},
	{3908, 3909, "tsrange", changelog.TSRange, -1, 'R', 0},
	{3910, 3911, "tstzrange", changelog.TSTZRange, -1, 'R', 0},

	{18, 1002, "char", changelog.Text, 1, 'Z', changelog.Letter},
	{19, 1003, "name", changelog.Text, 64, 'S', changelog.Identifier},
	{26, 1028, "oid", changelog.Int4, 4, 'N', changelog.OID},
	{22, 1006, "int2vector", changelog.Array, -1, 'A', changelog.Int2Vector},
	{30, 1013, "oidvector", changelog.Array, -1, 'A', changelog.OIDVector},
	{2278, 0, "void", changelog.Text, 4, 'P', changelog.Void},
	{24, 1008, "regproc", changelog.Text, 4, 'N', changelog.RegProc},
	{2202, 2207, "regprocedure", changelog.Text, 4, 'N', changelog.RegProcedure},
	{2205, 2210, "regclass", changelog.Text, 4, 'N', changelog.RegClass},
	{2206, 2211, "regtype", changelog.Text, 4, 'N', changelog.RegType},
	{4089, 4090, "regnamespace", changelog.Text, 4, 'N', changelog.RegNamespace},
	{4096, 4097, "regrole", changelog.Text, 4, 'N', changelog.RegRole},

	{28, 1011, "xid", changelog.Int4, 4, 'U', 0},
	{194, 0, "pg_node_tree", changelog.Text, -1, 'Z', 0},
	{1033, 1034, "aclitem", changelog.Text, 16, 'U', 0},
}

// infoByKind has the first of Types for each kind.
var infoByKind = func() (infos [changelog.Kinds]Info) {
	for _, info := range Types {
		if infos[info.Kind].OID == 0 {
			infos[info.Kind] = info
		}
	}
	return infos
}()

// InfoOf returns what pg_type says of a type. Of a plain array only the Category is right, and of a map nothing.
func InfoOf(t changelog.Type) Info {
	if t.Alias.String() == "" {
		return infoByKind[t.Kind]
	}
	return Types[slices.IndexFunc(Types, func(info Info) bool { return info.Alias == t.Alias })]
}

func isArray(t changelog.Type) bool { return t.Kind == changelog.Array && !t.Alias.IsVector() }

// travelsAsText reports whether PostgreSQL has no type for values of t.
func travelsAsText(t changelog.Type) bool {
	return t.Kind == changelog.Unknown || t.Kind == changelog.Map || t.Alias.IsReference() || t.IsNestedArray()
}

// OID returns the type that clients see for t.
func OID(t changelog.Type) uint32 {
	switch {
	case travelsAsText(t):
		return infoByKind[changelog.Text].OID
	case !isArray(t):
		return InfoOf(t).OID
	case travelsAsText(t.Elem()) || t.Elem().Alias == changelog.Void:
		return infoByKind[changelog.Text].ArrayOID
	}
	return InfoOf(t.Elem()).ArrayOID
}

// Size returns the typlen of the type that clients see for t.
func Size(t changelog.Type) int16 {
	if t.Kind == changelog.Array || travelsAsText(t) {
		return -1
	}
	return InfoOf(t).Size
}

// Lookup returns the type, without a modifier, that an OID names.
func Lookup(oid uint32) (changelog.Type, bool) {
	for _, info := range Types {
		switch {
		case oid == info.OID:
			return info.Type(), true
		case oid == info.ArrayOID && oid != 0:
			return changelog.ArrayOf(info.Type()), true
		}
	}
	return changelog.Type{}, false
}

// Named returns the type that has a name in pg_type, such as "int4" or "_text".
func Named(name string) (changelog.Type, bool) {
	elem, array := strings.CutPrefix(name, "_")
	switch i := slices.IndexFunc(Types, func(info Info) bool { return info.Name == elem }); {
	case i < 0:
		return changelog.Type{}, false
	case array:
		return Lookup(Types[i].ArrayOID)
	default:
		return Types[i].Type(), true
	}
}

const (
	// modifierOffset is added to the modifiers of strings and numerics.
	modifierOffset = 4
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
		return intervalModifier(t)
	}
	return t.Precision
}

// WithModifier is the inverse of [Modifier]. A type that takes none is returned as it is.
func WithModifier(t changelog.Type, modifier int32) changelog.Type {
	switch {
	case modifier < 0:
		return t
	case isArray(t):
		return changelog.ArrayOf(WithModifier(t.Elem(), modifier))
	case t.Kind == changelog.Numeric && modifier >= modifierOffset:
		modifier -= modifierOffset
		t.Precision, t.Scale = modifier>>16, modifier<<(32-scaleBits)>>(32-scaleBits)
	case (t.Kind == changelog.Varchar || t.Kind == changelog.Char) && modifier >= modifierOffset:
		t.Precision = modifier - modifierOffset
	case t.Kind == changelog.Interval:
		return withIntervalModifier(t, modifier)
	case t.Kind == changelog.Time || t.Kind.IsTimestamp():
		t.Precision = modifier
	default:
		return t
	}
	t.Modified = true
	return t
}
