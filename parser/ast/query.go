package ast

// Query is a whole query expression: a body, and the clauses around it.
type Query struct {
	Pos
	With    *With
	Body    QueryBody
	OrderBy []OrderItem
	// Limit is nil when absent, and a NULL literal for LIMIT ALL.
	Limit, Offset Expr
	WithTies      bool
	Locking       []Locking
	// Stream is nil unless the query ends with one of the streaming clauses.
	Stream *StreamClauses
}

// SourceQuery is a query whose text the catalog keeps.
type SourceQuery struct {
	Query *Query
	// Text includes the streaming clauses, and parses on its own.
	Text string
	// MySQL says that Text is in that dialect.
	MySQL bool
}

// QueryBody is a *Select, *Values, *SetOperation, or a *Query that was in
// parentheses and has clauses of its own. TABLE t arrives as SELECT * FROM t.
type QueryBody interface {
	Node
	queryBody()
}

// With is a WITH clause.
type With struct {
	Pos
	Recursive bool
	Tables    []CommonTable
}

// CommonTable is one entry of a WITH clause. It has either a Query or a Write.
type CommonTable struct {
	Name    Ident
	Columns []Ident
	Query   *Query
	// Write is an *Insert, *Update, *Delete or *Merge.
	Write Statement
	// Materialized and NotMaterialized are the hints of those names.
	Materialized, NotMaterialized bool
	Search                        *Search
	Cycle                         *Cycle
}

// Search is SEARCH {DEPTH | BREADTH} FIRST BY columns SET column.
type Search struct {
	Breadth bool
	By      []Ident
	Set     Ident
}

// Cycle is CYCLE columns SET column [TO value DEFAULT value] USING column.
type Cycle struct {
	Columns     []Ident
	Set, Using  Ident
	To, Default Expr
}

// Select is a SELECT up to its WINDOW and QUALIFY clauses.
type Select struct {
	Pos
	// Distinct is plain DISTINCT. It is clear when DistinctOn is given.
	Distinct   bool
	DistinctOn []Expr
	Items      []SelectItem
	From       []TableExpr
	Where      Expr
	// GroupBy holds expressions and *GroupingSet nodes.
	GroupBy []Expr
	// GroupDistinct is GROUP BY DISTINCT, which drops repeated grouping sets.
	GroupDistinct bool
	Having        Expr
	Windows       []NamedWindow
	// Qualify is Flink's filter on the results of window functions.
	Qualify Expr
	// MySQL gives the aliases and the results' types their meaning in that dialect.
	MySQL bool
}

// SelectItem is an entry of a select list or RETURNING. Expr may be a *Star.
type SelectItem struct {
	Expr  Expr
	Alias Ident
}

// NamedWindow is an entry of a WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// Values is a VALUES list. The rows' lengths have not been compared.
type Values struct {
	Pos
	Rows [][]Expr
}

// SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator string

// The set operators.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// SetOperation combines two queries, and is placed at its operator.
type SetOperation struct {
	Pos
	Operator    SetOperator
	All         bool
	Left, Right QueryBody
	// MySQL has the columns converted as in that dialect.
	MySQL bool
}

// Locking is a FOR UPDATE clause or one of its kin.
type Locking struct {
	Pos
	// Strength is "UPDATE", "NO KEY UPDATE", "SHARE" or "KEY SHARE".
	Strength           string
	Of                 []Name
	NoWait, SkipLocked bool
}

// StreamClauses are the clauses that end a continuous query.
type StreamClauses struct {
	Pos
	Emit          *Emit
	Evict         *Evict
	AllowLateness Expr
	LateRowsInto  *Name
}

// EmitKind is the trigger of an EMIT clause.
type EmitKind uint8

// The triggers. EMIT CHANGES is not one: it makes the statement a Subscribe.
const (
	EmitOnWindowClose EmitKind = iota
	EmitOnUpdate
	EmitEveryInterval
	EmitEveryRows
	EmitWhen
)

// Emit is an EMIT clause.
type Emit struct {
	Pos
	Kind EmitKind
	// Expr is the interval, the number of rows or the condition.
	Expr       Expr
	Discarding bool
}

// Evict is EVICT KEEP LAST, with either a number of Rows or an Interval.
type Evict struct {
	Pos
	Rows, Interval Expr
}

func (*Query) queryBody()        {}
func (*Select) queryBody()       {}
func (*Values) queryBody()       {}
func (*SetOperation) queryBody() {}
