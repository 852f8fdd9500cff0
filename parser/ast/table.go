package ast

// TableExpr is an item of a FROM clause.
type TableExpr interface {
	Node
	tableExpr()
}

// Alias renames a FROM item and its columns. Name.Name is empty if there is none.
type Alias struct {
	Name    Ident
	Columns []Ident
	// Types is nil, or as long as Columns: f() AS t(a int, b text).
	Types []*Type
}

// Table reads a relation or a common table by name.
type Table struct {
	Pos
	Name  Name
	Alias Alias
	// AsOf is the time in FOR SYSTEM_TIME AS OF.
	AsOf   Expr
	Sample *Sample
}

// Sample is TABLESAMPLE method (percent) [REPEATABLE (seed)].
type Sample struct {
	Method        Ident
	Percent, Seed Expr
}

// DerivedTable is a query in FROM.
type DerivedTable struct {
	Pos
	Lateral bool
	Query   *Query
	Alias   Alias
	// AsOf is the time in FOR SYSTEM_TIME AS OF.
	AsOf Expr
}

// FunctionTable is f(...), TABLE(f(...)) or ROWS FROM (f(...), ...) in FROM.
type FunctionTable struct {
	Pos
	Lateral bool
	// Functions has one entry, except in ROWS FROM.
	Functions  []TableFunction
	Ordinality bool
	Alias      Alias
}

// TableFunction is one call of a FunctionTable.
type TableFunction struct {
	// Call is a *Call, or another form that looks like one, such as a *Cast.
	Call Expr
	// Columns is the AS (name type, ...) list within ROWS FROM.
	Columns []Field
}

// WindowKind names a window table function.
type WindowKind string

// The window table functions.
const (
	Tumble      WindowKind = "tumble"
	Hop         WindowKind = "hop"
	Cumulate    WindowKind = "cumulate"
	Session     WindowKind = "session"
	CountTumble WindowKind = "count_tumble"
	CountHop    WindowKind = "count_hop"
)

// WindowTable is a window table function in any of its spellings. The parser has
// matched the arguments to the parameters, and checked that none is missing.
type WindowTable struct {
	Pos
	Kind WindowKind
	// Input is a *Table, a *DerivedTable or another *WindowTable.
	Input       TableExpr
	PartitionBy []Expr
	// Time is the DESCRIPTOR's column. Count windows have none.
	Time Ident
	// Size is the window's size, or a session's gap.
	Size Expr
	// Slide is a hop's slide or a cumulating window's step.
	Slide  Expr
	Offset Expr
	Alias  Alias
}

// JoinKind says which unmatched rows a join keeps.
type JoinKind uint8

// The kinds of Join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
)

// Join is an explicit join, placed at its first keyword.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right TableExpr
	Natural     bool
	On          Expr
	Using       []Ident
	// UsingAlias is the name in USING (...) AS name.
	UsingAlias Ident
	// Alias follows a join in parentheses.
	Alias Alias
}

// MatchRecognize is Input MATCH_RECOGNIZE (...). In its expressions a pattern
// variable's column is a two-part ColumnRef, and FIRST, LAST, PREV, NEXT,
// CLASSIFIER, MATCH_ROWTIME and the like are Calls.
type MatchRecognize struct {
	Pos
	Input       TableExpr
	PartitionBy []Expr
	OrderBy     []OrderItem
	Measures    []SelectItem
	// AllRows is ALL ROWS PER MATCH.
	AllRows bool
	Skip    SkipKind
	// SkipTo is the variable of SkipToFirst and SkipToLast.
	SkipTo  Ident
	Pattern *Pattern
	Within  Expr
	Subsets []Subset
	Define  []Definition
	Alias   Alias
}

// SkipKind is the AFTER MATCH strategy.
type SkipKind uint8

// The strategies. Without the clause the standard skips past the last row, and
// Flink to the next row.
const (
	SkipDefault SkipKind = iota
	SkipPastLastRow
	SkipToNextRow
	SkipToFirst
	SkipToLast
)

// Subset names a union of pattern variables.
type Subset struct {
	Name      Ident
	Variables []Ident
}

// Definition is the condition of a pattern variable.
type Definition struct {
	Variable  Ident
	Condition Expr
}

// PatternKind is the form of a Pattern.
type PatternKind uint8

// The forms of a Pattern.
const (
	PatternVariable    PatternKind = iota // Variable
	PatternSequence                       // Items, one after another; none for ()
	PatternAlternation                    // Items, by order of preference
	PatternRepeat                         // Items[0], from Min to Max times
	PatternPermute                        // PERMUTE (Items)
	PatternExclude                        // {- Items[0] -}
	PatternStart                          // ^
	PatternEnd                            // $
)

// Unbounded is the Max of a repetition without an upper limit.
const Unbounded = -1

// Pattern is a row pattern.
type Pattern struct {
	Pos
	Kind      PatternKind
	Variable  Ident
	Items     []*Pattern
	Min, Max  int
	Reluctant bool
}

func (*Table) tableExpr()          {}
func (*DerivedTable) tableExpr()   {}
func (*FunctionTable) tableExpr()  {}
func (*WindowTable) tableExpr()    {}
func (*Join) tableExpr()           {}
func (*MatchRecognize) tableExpr() {}
