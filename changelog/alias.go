package changelog

// Alias marks one of the types of PostgreSQL's catalogs, whose values are held as
// those of an ordinary kind. The numbers are stored: add aliases at the end.
type Alias uint8

// The aliases, each with its kind.
const (
	NoAlias    Alias = iota
	OID              // Int4
	Identifier       // Text: the type name
	Letter           // Text: the type "char"
	Void             // Text, always empty
	Int2Vector       // Array, counted from 0 and written with spaces
	OIDVector        // the same
	FromZero         // Array, counted from 0: a vector that was cast to an array

	// A reference is Text: an object's name as it is shown, or else its OID in digits.
	RegClass
	RegType
	RegProc
	RegProcedure
	RegNamespace
	RegRole

	// Padded is Char with no declared length, whose values keep the trailing spaces that they came with.
	Padded
)

var aliasNames = [...]string{
	OID: "oid", Identifier: "name", Letter: `"char"`, Void: "void", Int2Vector: "int2vector", OIDVector: "oidvector",
	RegClass: "regclass", RegType: "regtype", RegProc: "regproc", RegProcedure: "regprocedure",
	RegNamespace: "regnamespace", RegRole: "regrole", Padded: "",
}

// String is empty for an alias that is not a type of its own.
func (a Alias) String() string { return aliasNames[a] }

// IsReference reports whether a is regclass or one of its kin.
func (a Alias) IsReference() bool { return a >= RegClass && a <= RegRole }

// IsVector reports whether a is int2vector or oidvector.
func (a Alias) IsVector() bool { return a == Int2Vector || a == OIDVector }

// Type returns the type that a stands for. FromZero has none.
func (a Alias) Type() Type {
	t := Text.Type()
	switch a {
	case OID:
		t = Int4.Type()
	case Padded:
		t = Char.Type()
	case Int2Vector:
		t = ArrayOf(Int2.Type())
	case OIDVector:
		t = ArrayOf(OID.Type())
	default:
	}
	t.Alias = a
	return t
}

// FirstSubscript returns the subscript of an array's first element.
func (t Type) FirstSubscript() int64 {
	if t.Alias.IsVector() || t.Alias == FromZero {
		return 0
	}
	return 1
}
