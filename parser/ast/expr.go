package ast

// Expr is a value expression. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// SourceExpr is an expression whose text the catalog keeps.
type SourceExpr struct {
	Expr Expr
	Text string
	// MySQL says that Text is in that dialect.
	MySQL bool
}

// LiteralKind is the lexical class of a constant.
type LiteralKind uint8

// The kinds of Literal, with what each holds in Value.
const (
	Null      LiteralKind = iota
	Boolean               // "true" or "false"
	Integer               // decimal digits of any length, perhaps after "-"
	Numeric               // digits with a point or an exponent, perhaps after "-"
	String                // the content, with escapes resolved
	HexString             // the digits of X'...'
	BitString             // the digits of B'...'
)

// Literal is a constant. A minus sign before a number is part of it; underscores
// and other bases are gone. A typed literal such as DATE '...' is a Cast.
type Literal struct {
	Pos
	Kind  LiteralKind
	Value string
}

// Param is $n, counted from 1.
type Param struct {
	Pos
	Number int
}

// ColumnRef is a dotted name: c, t.c, s.t.c, or Flink's r.field and t.r.field.
type ColumnRef struct {
	Pos
	Parts []Ident
}

// Star is *, t.* (Qualifier) or (row).* (Of).
type Star struct {
	Pos
	Qualifier []Ident
	Of        Expr
}

// FieldRef is (expr).field or a[1].field.
type FieldRef struct {
	Pos
	Expr  Expr
	Field Ident
}

// Subscript is Expr[Index], or Expr[Index:Upper] with either bound optional.
// Further brackets nest to the left.
type Subscript struct {
	Pos
	Expr         Expr
	Index, Upper Expr
	Slice        bool
	// Continues says that Expr is a Subscript with no parentheses around it.
	Continues bool
}

// Default is the word DEFAULT where a value is expected.
type Default struct{ Pos }

// Operator applies a symbol, and is placed at it. Left is nil for a prefix
// operator. != arrives as "<>". LIKE, NOT LIKE, ILIKE and NOT ILIKE arrive as
// "~~", "!~~", "~~*" and "!~~*", with ESCAPE as like_escape(pattern, escape);
// [NOT] SIMILAR TO as "~" or "!~" on similar_to_escape(pattern[, escape]).
type Operator struct {
	Pos
	Name        string
	Left, Right Expr
}

// And holds two or more conjuncts.
type And struct {
	Pos
	Args []Expr
}

// Or holds two or more disjuncts.
type Or struct {
	Pos
	Args []Expr
}

// Not is logical negation.
type Not struct {
	Pos
	Expr Expr
}

// IsTest is what an Is tests for, in lower-case SQL.
type IsTest string

// The tests. Those for JSON check the text's form, and its top-level kind.
const (
	IsNull       IsTest = "null"
	IsTrue       IsTest = "true"
	IsFalse      IsTest = "false"
	IsUnknown    IsTest = "unknown"
	IsJSON       IsTest = "json"
	IsJSONScalar IsTest = "json scalar"
	IsJSONArray  IsTest = "json array"
	IsJSONObject IsTest = "json object"
)

// Is is Expr IS [NOT] Test.
type Is struct {
	Pos
	Expr Expr
	Test IsTest
	Not  bool
	// UniqueKeys is IS JSON ... WITH UNIQUE KEYS.
	UniqueKeys bool
}

// IsDistinct is Left IS [NOT] DISTINCT FROM Right.
type IsDistinct struct {
	Pos
	Left, Right Expr
	Not         bool
}

// Between is Expr [NOT] BETWEEN [SYMMETRIC] Low AND High.
type Between struct {
	Pos
	Expr, Low, High Expr
	Not, Symmetric  bool
}

// In is Expr [NOT] IN, with either a List or a Query.
type In struct {
	Pos
	Expr  Expr
	List  []Expr
	Query *Query
	Not   bool
}

// Quantified is Left Operator ANY or ALL, over either an Array or a Query.
type Quantified struct {
	Pos
	Operator string
	All      bool
	Left     Expr
	Array    Expr
	Query    *Query
	// MySQL has the operands converted as in that dialect.
	MySQL bool
}

// SubqueryKind says what a Subquery makes of its rows.
type SubqueryKind uint8

// The kinds of Subquery.
const (
	ScalarSubquery SubqueryKind = iota // (query)
	ExistsSubquery                     // EXISTS (query)
	ArraySubquery                      // ARRAY (query)
)

// Subquery is a query used as a value.
type Subquery struct {
	Pos
	Kind  SubqueryKind
	Query *Query
}

// Case is a CASE expression. Operand is nil in the searched form.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one arm of a Case.
type When struct {
	Pos
	Condition, Result Expr
}

// Cast is CAST, TRY_CAST, :: or a typed literal. INTERVAL '1' DAY is a cast of
// '1' to an interval Type whose From and To are "day". Flink's units that
// PostgreSQL's qualifiers lack move into the text: INTERVAL '2' WEEK is '2 week'.
type Cast struct {
	Pos
	Expr Expr
	Type *Type
	Try  bool
}

// Collate is Expr COLLATE Collation.
type Collate struct {
	Pos
	Expr      Expr
	Collation Name
}

// Array is ARRAY[...]. Inner brackets are Arrays too.
type Array struct {
	Pos
	Elems []Expr
}

// Map is MAP[key, value, ...].
type Map struct {
	Pos
	Keys, Values []Expr
}

// Row is ROW(...), or two or more expressions in parentheses.
type Row struct {
	Pos
	Fields []Expr
	// Explicit is set if the word ROW was written.
	Explicit bool
}

// GroupingKind tells the GROUP BY constructs apart.
type GroupingKind uint8

// The kinds of GroupingSet.
const (
	EmptySet     GroupingKind = iota // ()
	Rollup                           // ROLLUP (...)
	Cube                             // CUBE (...)
	GroupingSets                     // GROUPING SETS (...)
)

// GroupingSet appears only in Select.GroupBy and within GROUPING SETS. An item
// that is a Row but not Explicit is a list of keys, there and in GroupBy itself.
type GroupingSet struct {
	Pos
	Kind  GroupingKind
	Items []Expr
}

func (*Literal) expr()     {}
func (*Param) expr()       {}
func (*ColumnRef) expr()   {}
func (*Star) expr()        {}
func (*FieldRef) expr()    {}
func (*Subscript) expr()   {}
func (*Default) expr()     {}
func (*Operator) expr()    {}
func (*And) expr()         {}
func (*Or) expr()          {}
func (*Not) expr()         {}
func (*Is) expr()          {}
func (*IsDistinct) expr()  {}
func (*Between) expr()     {}
func (*In) expr()          {}
func (*Quantified) expr()  {}
func (*Subquery) expr()    {}
func (*Case) expr()        {}
func (*Cast) expr()        {}
func (*Collate) expr()     {}
func (*Array) expr()       {}
func (*Map) expr()         {}
func (*Row) expr()         {}
func (*GroupingSet) expr() {}
