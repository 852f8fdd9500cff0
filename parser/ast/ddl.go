package ast

// ObjectKind is a class of catalog object, spelled as in command tags.
type ObjectKind string

// The kinds of object.
const (
	ObjectTable            ObjectKind = "TABLE"
	ObjectView             ObjectKind = "VIEW"
	ObjectMaterializedView ObjectKind = "MATERIALIZED VIEW"
	ObjectSource           ObjectKind = "SOURCE"
	ObjectSink             ObjectKind = "SINK"
	ObjectJob              ObjectKind = "JOB"
	ObjectIndex            ObjectKind = "INDEX"
	ObjectSchema           ObjectKind = "SCHEMA"
	ObjectFunction         ObjectKind = "FUNCTION"
	ObjectSecret           ObjectKind = "SECRET"
	ObjectSavepoint        ObjectKind = "SAVEPOINT"
	ObjectSequence         ObjectKind = "SEQUENCE"
	// ObjectColumn and ObjectDatabase appear only in Comment and Grant.
	ObjectColumn   ObjectKind = "COLUMN"
	ObjectDatabase ObjectKind = "DATABASE"
)

// CreateSchema is CREATE SCHEMA.
type CreateSchema struct {
	Source
	Name        Ident
	IfNotExists bool
	// Owner is the role after AUTHORIZATION.
	Owner Ident
}

// CreateTable is CREATE TABLE, CREATE SOURCE, CREATE SINK or SELECT INTO.
type CreateTable struct {
	Source
	// Kind is ObjectTable, ObjectSource or ObjectSink.
	Kind                              ObjectKind
	Name                              Name
	OrReplace, Temporary, IfNotExists bool
	// Columns have only names in CREATE TABLE t (a, b) AS query.
	Columns []ColumnDef
	// Constraints are all the keys and checks, those written on a column included.
	Constraints []Constraint
	// Indexes are MySQL's plain keys. Their Table is not set.
	Indexes       []*CreateIndex
	Watermark     *Watermark
	Like          []Like
	PartitionedBy []Ident
	Options       []Option
	Comment       string
	// OnCommit is "", "DELETE ROWS" or "DROP".
	OnCommit string
	// As is the query of CREATE ... AS, and nil otherwise.
	As *SourceQuery
	// NoData is WITH NO DATA.
	NoData bool
}

// ColumnDef declares a column.
type ColumnDef struct {
	Name Ident
	// Type is nil for Flink's computed column, name AS expr.
	Type    *Type
	NotNull bool
	Default *SourceExpr
	// Computed is from name AS expr, or from GENERATED ALWAYS AS (expr).
	Computed *SourceExpr
	// Stored is GENERATED ALWAYS AS (expr) STORED.
	Stored bool
	// Identity is "", "ALWAYS" or "BY DEFAULT".
	Identity string
	// Sequence has the options of an identity column.
	Sequence  SequenceOptions
	Metadata  *Metadata
	Collation *Name
	Comment   string
}

// Metadata marks a column that the connector fills.
type Metadata struct {
	Pos
	// Key is the FROM string, or else the column's name.
	Key     string
	Virtual bool
}

// ConstraintKind is the form of a Constraint.
type ConstraintKind uint8

// The kinds of Constraint.
const (
	PrimaryKey ConstraintKind = iota
	Unique
	Check
	ForeignKey
)

// Constraint is a key or a check.
type Constraint struct {
	Pos
	Kind ConstraintKind
	Name Ident
	// Columns are the key's. A check that was written on a column has that column.
	Columns          []Ident
	Check            *SourceExpr
	NotEnforced      bool
	NullsNotDistinct bool
	// Index is the one of USING INDEX, and Include the columns of INCLUDE.
	Index   Ident
	Include []Ident
	// References and ReferencedColumns are a foreign key's target.
	References        Name
	ReferencedColumns []Ident
	// OnDelete and OnUpdate are a foreign key's actions, such as "SET NULL". NO ACTION is "".
	OnDelete, OnUpdate string
	// Cleared are the columns that ON DELETE SET names.
	Cleared                                   []Ident
	MatchFull, Deferrable, Deferred, NotValid bool
}

// Watermark is WATERMARK FOR Column AS Expr.
type Watermark struct {
	Pos
	Column Ident
	Expr   SourceExpr
}

// Like copies another table's definition.
type Like struct {
	Pos
	Table Name
	// Before is how many of the statement's own Columns precede the copied ones.
	Before int
	// Trailing is Flink's form after the options, which includes all by default.
	Trailing bool
	Options  []LikeOption
}

// LikeOption is a pair such as INCLUDING DEFAULTS, in lower case.
type LikeOption struct {
	Pos
	// Action is "including", "excluding" or "overwriting".
	Action string
	// What is "all", "defaults", "constraints", "indexes", "generated", "options",
	// "watermarks", "metadata", "partitions" or another of PostgreSQL's words.
	What string
}

// CreateView is CREATE VIEW or CREATE MATERIALIZED VIEW.
type CreateView struct {
	Source
	Name                              Name
	Materialized                      bool
	OrReplace, Temporary, IfNotExists bool
	Columns                           []Ident
	Options                           []Option
	Comment                           string
	As                                SourceQuery
	// NoData is WITH NO DATA.
	NoData bool
}

// CreateJob is CREATE JOB name AS an insert or a statement set.
type CreateJob struct {
	Source
	Name                   Name
	OrReplace, IfNotExists bool
	Options                []Option
	Inserts                []*Insert
}

// CreateIndex is CREATE INDEX. Name is empty if none was given.
type CreateIndex struct {
	Source
	Name                Ident
	Table               Name
	Unique, IfNotExists bool
	// Method is the word after USING.
	Method           Ident
	Keys             []IndexKey
	Include          []Ident
	NullsNotDistinct bool
	Options          []Option
	Where            *SourceExpr
}

// IndexKey is one key of an index. Expr is a *ColumnRef for a plain column.
type IndexKey struct {
	OrderItem
	Text string
}

// CreateFunction is CREATE FUNCTION in the SQL language.
type CreateFunction struct {
	Source
	Name                              Name
	OrReplace, Temporary, IfNotExists bool
	Parameters                        []Parameter
	Returns                           *Type
	// Volatility is "", "immutable", "stable" or "volatile".
	Volatility string
	Strict     bool
	// Definer is SECURITY DEFINER.
	Definer bool
	// Body is the value of RETURN expr or of a lone SELECT expr; any other query is
	// a scalar *Subquery. Its Text is what parser.ParseExpr reads back. Nodes from a
	// body that was a string are placed within that string's content.
	Body SourceExpr
	// BodyQuoted is set if the body was a string.
	BodyQuoted bool
}

// Parameter is a function's parameter. Name may be empty.
type Parameter struct {
	Name    Ident
	Type    *Type
	Default *SourceExpr
}

// CreateSecret is CREATE SECRET. Its Source.Text holds the value too.
type CreateSecret struct {
	Source
	Name                   Name
	OrReplace, IfNotExists bool
	Value                  string
}

// CreateSavepoint is CREATE SAVEPOINT name [TO 'location' [WITH (option, ...)]].
type CreateSavepoint struct {
	Source
	Name     Ident
	Location string
	Options  []Option
}

// Drop drops objects of one kind.
type Drop struct {
	Source
	Kind                         ObjectKind
	Objects                      []Object
	Temporary, IfExists, Cascade bool
}

// Object names an existing object.
type Object struct {
	Name Name
	// Signature holds a function's parameter types. It is nil without parentheses.
	Signature []*Type
}

// Comment is COMMENT ON. For a column, Object is its relation.
type Comment struct {
	Source
	Kind   ObjectKind
	Object Object
	Column Ident
	// Comment is empty for IS NULL.
	Comment string
}

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct {
	Source
	Name   Name
	NoData bool
}
