package ast

// Call is a call of a scalar, aggregate, window or set-returning function.
//
// Special forms arrive as plain calls, named as PostgreSQL names the result's
// column. Words that are part of the syntax become lower-case String literals.
//
//	COALESCE, NULLIF, GREATEST, LEAST, GROUPING   under those names
//	EXTRACT(f FROM x)                   extract('f', x)
//	SUBSTRING(s FROM a FOR b)           substring(s, a, b)
//	SUBSTRING(s SIMILAR p ESCAPE e)     substring(s, p, e)
//	TRIM([BOTH|LEADING|TRAILING] c FROM s)   btrim, ltrim or rtrim(s, c)
//	OVERLAY(s PLACING t FROM a FOR b)   overlay(s, t, a, b)
//	POSITION(t IN s)                    position(s, t)
//	x AT TIME ZONE z, x AT LOCAL        timezone(z, x), timezone(x)
//	(a, b) OVERLAPS (c, d)              overlaps(a, b, c, d)
//	NORMALIZE(s, NFC), s IS NFC NORMALIZED   normalize, is_normalized(s, 'NFC')
//	CURRENT_DATE, CURRENT_TIME, CURRENT_TIMESTAMP, LOCALTIME, LOCALTIMESTAMP,
//	CURRENT_USER, CURRENT_ROLE, SESSION_USER, SYSTEM_USER, USER, CURRENT_CATALOG,
//	CURRENT_SCHEMA                      under those names, with any precision as argument
//	TIMESTAMPADD(DAY, n, t)             timestampadd('day', n, t)
//	TIMESTAMPDIFF(DAY, a, b)            timestampdiff('day', a, b)
//	FLOOR(t TO DAY), CEIL(t TO DAY)     floor(t, 'day'), ceil(t, 'day')
type Call struct {
	Pos
	Name Name
	Args []Expr
	// ArgNames is nil, or as long as Args with "" for a positional argument.
	ArgNames []string
	// Star is f(*).
	Star     bool
	Distinct bool
	// Variadic marks the last argument.
	Variadic bool
	// WithinGroup says that OrderBy was written in WITHIN GROUP (...).
	WithinGroup bool
	IgnoreNulls bool
	// Final is the FINAL prefix in MEASURES. RUNNING is the default.
	Final   bool
	OrderBy []OrderItem
	Filter  Expr
	Over    *Window
	// MySQL says that the name, which may be an operator's, has its meaning in that dialect.
	MySQL bool
}

// NullsOrder is NULLS FIRST or NULLS LAST.
type NullsOrder uint8

// The places of NULLs in an order.
const (
	NullsDefault NullsOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one sort key. USING < and USING > arrive as ASC and DESC.
type OrderItem struct {
	Expr       Expr
	Descending bool
	Nulls      NullsOrder
}

// NullsComeFirst applies PostgreSQL's default, in which NULL is the greatest value.
func (o OrderItem) NullsComeFirst() bool {
	return o.Nulls == NullsFirst || o.Nulls == NullsDefault && o.Descending
}

// Window is what follows OVER, or AS in a WINDOW clause.
type Window struct {
	Pos
	// Base names a window of the WINDOW clause.
	Base Ident
	// Reference is set for OVER w, which unlike OVER (w) takes w's frame too.
	Reference   bool
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units of a frame.
const (
	FrameRange FrameUnit = iota
	FrameRows
	FrameGroups
)

// BoundKind is the form of a frame's start or end. The kinds are in row order.
type BoundKind uint8

// The forms of a bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// What a frame leaves out.
const (
	ExcludeNoOthers Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Frame is a window frame. The parser has checked the order of the bounds' kinds,
// and made an omitted End CURRENT ROW.
type Frame struct {
	Pos
	Unit       FrameUnit
	Start, End Bound
	Exclude    Exclusion
}

// Bound is one end of a Frame. Offset is set for Preceding and Following.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// JSONQuery is JSON_VALUE, JSON_QUERY or JSON_EXISTS.
type JSONQuery struct {
	Pos
	// Name is "json_value", "json_query" or "json_exists".
	Name        string
	Input, Path Expr
	// Passing holds the path's variables, each named by its Alias.
	Passing          []SelectItem
	Returning        *Type
	Wrapper          JSONWrapper
	OmitQuotes       bool
	OnEmpty, OnError JSONBehavior
}

// JSONWrapper is JSON_QUERY's WRAPPER clause.
type JSONWrapper uint8

// When JSON_QUERY wraps its result in an array.
const (
	WithoutWrapper JSONWrapper = iota
	ConditionalWrapper
	UnconditionalWrapper
)

// JSONBehavior is what precedes ON EMPTY or ON ERROR.
type JSONBehavior struct {
	// Kind is "" if the clause is absent, else "error", "null", "true", "false",
	// "unknown", "empty array", "empty object" or "default".
	Kind    string
	Default Expr
}

// JSONConstructor is JSON_OBJECT, JSON_ARRAY, JSON_OBJECTAGG or JSON_ARRAYAGG.
// The older json_object(text[]) is a Call.
type JSONConstructor struct {
	Pos
	// Name is the function's, in lower case.
	Name string
	// Keys is as long as Values for an object, and nil for an array.
	Keys, Values []Expr
	// Query replaces Values in JSON_ARRAY(query).
	Query *Query
	// AbsentOnNull has the default applied: set for arrays, clear for objects.
	AbsentOnNull bool
	UniqueKeys   bool
	Returning    *Type
	// OrderBy, Filter and Over belong to the aggregates.
	OrderBy []OrderItem
	Filter  Expr
	Over    *Window
}

func (*Call) expr()            {}
func (*JSONQuery) expr()       {}
func (*JSONConstructor) expr() {}
