package ast

// Statement is one SQL statement. Every implementation is a pointer to a struct
// that embeds Source.
type Statement interface {
	Node
	// Origin returns the statement's text, and what the parser noted about it.
	Origin() *Source
}

// Source is where a statement came from. A statement within another has its own.
type Source struct {
	Pos
	// Text runs from the statement's first token to its last, without a semicolon.
	Text string
	// Params is the highest n of any $n in the statement.
	Params int
	// Hints are the contents of its /*+ ... */ comments.
	Hints []string
}

// Origin implements Statement.
func (s *Source) Origin() *Source { return s }

// QueryStatement runs a query. SELECT INTO arrives as a CreateTable.
type QueryStatement struct {
	Source
	Query *Query
}

// Subscribe is SUBSCRIBE, or a query that ends with EMIT CHANGES.
type Subscribe struct {
	Source
	// Query is always set: SUBSCRIBE name has SELECT * FROM name.
	Query *Query
	// Name is set too if a relation was named.
	Name    *Name
	Options []Option
}

// Insert is INSERT INTO.
type Insert struct {
	Source
	With  *With
	Table Name
	Alias Ident
	// Partition has the columns to which Flink's PARTITION (c = value) gives one value in every row.
	Partition []Assignment
	Columns   []Ident
	// Query is nil for DEFAULT VALUES. Its VALUES rows may hold *Default.
	Query *Query
	// Overriding is "system" or "user" after OVERRIDING ... VALUE.
	Overriding string
	OnConflict *OnConflict
	Returning  []SelectItem
	// MySQL has values converted, and conflicts handled row after row, as in that dialect.
	MySQL bool
}

// OnConflict is ON CONFLICT. It is DO NOTHING if Set is empty.
type OnConflict struct {
	Pos
	// Columns and Exprs, or Constraint, if any, are the conflict target.
	Columns    []Ident
	Exprs      []Expr
	Constraint Ident
	// TargetWhere is the index predicate after Columns.
	TargetWhere Expr
	Set         []Assignment
	Where       Expr
	// Replace is MySQL's REPLACE, which deletes the rows that are in the way.
	Replace bool
}

// Assignment is one entry of SET. (a, b) = (1, 2) arrives as two entries, so
// there are several Columns only when Value is a scalar *Subquery, to be read as
// a row.
type Assignment struct {
	Columns []Ident
	// Subscripts pick the element of the one column that is set, if it is not set whole.
	Subscripts []Expr
	// Value may be a *Default.
	Value Expr
}

// Update is UPDATE.
type Update struct {
	Source
	With      *With
	Table     Name
	Alias     Ident
	Set       []Assignment
	From      []TableExpr
	Where     Expr
	Returning []SelectItem
	// MySQL has values converted, and assigned from left to right, as in that dialect.
	MySQL bool
}

// Delete is DELETE FROM.
type Delete struct {
	Source
	With      *With
	Table     Name
	Alias     Ident
	Using     []TableExpr
	Where     Expr
	Returning []SelectItem
}

// Merge is MERGE INTO.
type Merge struct {
	Source
	With      *With
	Table     Name
	Alias     Ident
	Using     TableExpr
	On        Expr
	Whens     []MergeWhen
	Returning []SelectItem
}

// MergeMatch says which rows of the join a WHEN clause is for.
type MergeMatch uint8

// The kinds of MergeMatch.
const (
	Matched MergeMatch = iota
	NotMatchedByTarget
	NotMatchedBySource
)

// MergeWhen is one WHEN clause of a Merge.
type MergeWhen struct {
	Pos
	Match     MergeMatch
	Condition Expr
	// Action is "INSERT", "UPDATE", "DELETE", or "" for DO NOTHING.
	Action string
	Set    []Assignment
	// Columns, Overriding and Values are an INSERT's. Values is nil for DEFAULT VALUES.
	Columns    []Ident
	Overriding string
	Values     []Expr
}

// SetConstraints is SET CONSTRAINTS. Names is nil for ALL.
type SetConstraints struct {
	Source
	Names    []Name
	Deferred bool
}

// Truncate is TRUNCATE.
type Truncate struct {
	Source
	Tables          []Name
	RestartIdentity bool
	Cascade         bool
}

// Copy is COPY. The old option syntax arrives as the new: CSV HEADER is the
// options format = csv and header.
type Copy struct {
	Source
	Table   Name
	Columns []Ident
	// Statement replaces Table in COPY (...) TO. It is a *QueryStatement, a
	// *Subscribe, or an *Insert, *Update or *Delete.
	Statement Statement
	// From is set for COPY FROM, and clear for COPY TO.
	From bool
	// File is nil for STDIN and STDOUT.
	File    *Literal
	Options []Option
	Where   Expr
}

// StatementSet is EXECUTE STATEMENT SET BEGIN ... END.
type StatementSet struct {
	Source
	Inserts []*Insert
}

// NamedJob is JOB name or MATERIALIZED VIEW name, as the statement of an [Explain].
type NamedJob struct {
	Source
	Name Name
}

// Explain is EXPLAIN.
type Explain struct {
	Source
	Analyze, Verbose bool
	// Options are the rest, such as format and costs, and Flink's changelog_mode.
	Options   []Option
	Statement Statement
}
