package ast

// Pos is a 1-based byte offset in the parsed text. Every node embeds one.
type Pos int

// Position returns the offset in the form that errors carry.
func (p Pos) Position() int { return int(p) }

// Node is any part of the tree that has a place in the text.
type Node interface {
	Position() int
}

// Ident is one identifier. The zero Ident stands for an absent one.
type Ident struct {
	Pos
	// Name is what the identifier means: folded to lower case unless it was in
	// double quotes.
	Name string
	// Spelling is the identifier as written, without its quotes.
	Spelling string
}

// Name is the possibly qualified name of a relation, function, type or other
// object. All parts but Spelling are folded.
type Name struct {
	Pos
	Database string
	Schema   string
	Name     string
	// Spelling is the last part as written.
	Spelling string
}

// String joins the parts with dots and without quotes, for messages.
func (n Name) String() string {
	switch {
	case n.Database != "":
		return n.Database + "." + n.Schema + "." + n.Name
	case n.Schema != "":
		return n.Schema + "." + n.Name
	}
	return n.Name
}

// Type is the name of a data type.
//
// Types that the grammar spells with keywords arrive under PostgreSQL's internal
// names: bool, int2, int4, int8, float4, float8, numeric, varchar, bpchar, bit,
// varbit, time, timetz, timestamp, timestamptz, interval. So do Flink's DOUBLE
// (float8), STRING (text), BYTES, BINARY and VARBINARY (bytea), TIMESTAMP_LTZ and
// TIMESTAMP WITH LOCAL TIME ZONE (timestamptz). Any other name, such as tinyint,
// date or "char", arrives as written.
type Type struct {
	Pos
	Schema string
	// Name is TypeArray, TypeMap, TypeMultiset or TypeRow for a composed type.
	Name string
	// Modifiers are the numbers in parentheses: length, or precision and scale.
	// A bare CHAR has the length 1, except in a typed literal.
	Modifiers []int
	// Elem is the element of an array or multiset, or the value of a map. As in
	// PostgreSQL, int[][] is the same as int[]; ARRAY<ARRAY<INT>> nests.
	Elem *Type
	// Key is the key of a map.
	Key *Type
	// Fields are those of a row.
	Fields []Field
	// From and To are an interval's qualifier in the singular, such as "day" and
	// "second". They are equal for a single field and empty for none.
	From, To string
	// NotNull is Flink's NOT NULL on an element, key, value or field.
	NotNull bool
}

// The names of the composed types.
const (
	TypeArray    = "array"
	TypeMap      = "map"
	TypeMultiset = "multiset"
	TypeRow      = "row"
)

// Field is a name with a type.
type Field struct {
	Name Ident
	Type *Type
}

// Option is one entry of a WITH (...), SET (...), COPY or EXPLAIN list.
type Option struct {
	Pos
	// Key is as written if it was a string, else folded; dots and dashes are kept.
	Key string
	// Value is a string's content, a number's digits or a folded word. For
	// OptionSecret it is the secret's name.
	Value    string
	ValuePos Pos
	Kind     OptionKind
	// List holds the names of an OptionList.
	List []Ident
}

// OptionKind says how an option's value was written.
type OptionKind uint8

// The forms of an option's value.
const (
	OptionBare   OptionKind = iota // the key stands alone
	OptionString                   // 'text'
	OptionNumber                   // 10, -1.5
	OptionWord                     // true, csv, or *
	OptionSecret                   // SECRET name
	OptionList                     // (a, b)
)
