package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"streamsql/changelog"
)

// ID names an object for its whole life. It is never used again.
type ID uint32

// Kind is what a relation is. The names are stored.
type Kind string

// The kinds.
const (
	StoredTable      Kind = "table"
	OutsideTable     Kind = "outside table"
	View             Kind = "view"
	MaterializedView Kind = "materialized view"
	// LateRows is the table that LATE ROWS INTO makes. Owner's job fills it.
	LateRows Kind = "late rows"
	// SequenceKind is a counter, which the Sequence field describes.
	SequenceKind Kind = "sequence"
	// SystemView is a table whose rows the server supplies when it is read.
	SystemView Kind = "system view"
)

// Relation is anything that can be named in FROM.
type Relation struct {
	ID     ID
	Schema string
	Name   string
	Kind   Kind
	// Temporary relations are gone after a restart.
	Temporary bool `json:",omitempty"`
	// Columns keep their positions for good: a dropped one is only marked.
	Columns []Column
	// Key is the primary key or, for a view, the key that its query guarantees. Keyed
	// with no Key means at most one row.
	Keyed bool  `json:",omitempty"`
	Key   []int `json:",omitempty"`
	// KeyName is the name of a table's primary key.
	KeyName string `json:",omitempty"`
	// AppendOnly relations never retract a row. Stored ones keep arrival order.
	AppendOnly  bool         `json:",omitempty"`
	Watermark   *Watermark   `json:",omitempty"`
	Indexes     []Index      `json:",omitempty"`
	Checks      []Check      `json:",omitempty"`
	ForeignKeys []ForeignKey `json:",omitempty"`
	// OnCommit is "DROP" or "DELETE ROWS" for a temporary table that has that clause.
	OnCommit string `json:",omitempty"`
	// Origin is set once a stored table has been rewritten, which gives it a new ID. It is the first that it had.
	Origin   ID        `json:",omitempty"`
	Sequence *Sequence `json:",omitempty"`

	// Options are the WITH options, 'connector' among them.
	Options       map[string]string `json:",omitempty"`
	PartitionedBy []int             `json:",omitempty"`
	// ReadOnly marks an outside table made by CREATE SOURCE, and Sink one made by CREATE SINK.
	ReadOnly bool `json:",omitempty"`
	Sink     bool `json:",omitempty"`
	// Replicated marks a stored table that its connector keeps equal to one in a database. It is
	// ReadOnly. Resnapshots counts the times that it was asked to be copied again.
	Replicated  bool `json:",omitempty"`
	Resnapshots int  `json:",omitempty"`
	// Dir is the server's working directory when the table was created.
	Dir string `json:",omitempty"`

	// Query defines a view of either kind.
	Query *Bound `json:",omitempty"`
	// Derived is what the planner knows of a materialized view's rows beyond the
	// fields above, such as which columns are times and windows.
	Derived json.RawMessage `json:",omitempty"`
	// Owner is the job that fills a materialized view or a table of late rows.
	Owner     ID           `json:",omitempty"`
	DependsOn []Dependency `json:",omitempty"`
	Comment   string       `json:",omitempty"`
}

// HoldsRows reports whether the engine keeps the relation's rows.
func (r *Relation) HoldsRows() bool {
	return r.Kind == StoredTable || r.Kind == MaterializedView || r.Kind == LateRows
}

// Stored returns those vectors of a row of the relation that hold values.
func (r *Relation) Stored(cols []*changelog.Vector) (stored []*changelog.Vector) {
	for i, c := range r.Columns {
		if !c.Dropped && c.Computed == nil {
			stored = append(stored, cols[i])
		}
	}
	return stored
}

// Column is a column of a relation. Only a column that is not Computed has a
// value in stored rows and in records.
type Column struct {
	changelog.Column
	NotNull  bool   `json:",omitempty"`
	Default  *Bound `json:",omitempty"`
	Computed *Bound `json:",omitempty"`
	// Identity is "ALWAYS" or "BY DEFAULT" for an identity column, whose Default reads its sequence.
	Identity string `json:",omitempty"`
	// Metadata is the key of METADATA FROM.
	Metadata string `json:",omitempty"`
	Virtual  bool   `json:",omitempty"`
	// Persisted marks metadata that is not Virtual, and that the table's connector can write.
	Persisted bool `json:",omitempty"`
	Dropped   bool `json:",omitempty"`
	// Missing is the value, in stored form, for rows that were written before the
	// column was added. Nil means NULL.
	Missing []byte `json:",omitempty"`
	Comment string `json:",omitempty"`
}

// Drop returns the column as a dropped one, of which only the type remains.
func (c Column) Drop() Column {
	return Column{Column: changelog.Column{Name: "........dropped........", Type: c.Type}, Dropped: true}
}

// Writable reports whether a job that fills the relation supplies the column's values.
func (c Column) Writable() bool {
	return !c.Dropped && c.Computed == nil && (c.Metadata == "" || c.Persisted)
}

// IngestionTime is the metadata key of the time at which the server took a row in.
const IngestionTime = "ingestion-time"

// Bound is an expression or a query whose names have been resolved, so that a
// later rename or search_path does not change its meaning.
type Bound struct {
	// SQL is the text as the user wrote it, for display.
	SQL string
	// MySQL says that SQL is in that dialect.
	MySQL bool `json:",omitempty"`
	// Tree is the planner's stored form.
	Tree json.RawMessage
	// Calls are the SQL functions that an expression of a table has inlined, and the sequences that it names.
	Calls []ID `json:",omitempty"`
}

// Watermark is WATERMARK FOR Column AS Expr.
type Watermark struct {
	Column int
	Expr   Bound
}

// Index is a second order of a stored table or materialized view.
type Index struct {
	ID      ID
	Name    string
	Columns []int
	Unique  bool `json:",omitempty"`
	// Constraint marks the index of a UNIQUE constraint. Primary marks that of a primary
	// key which was added after the table's rows had been given their order.
	Constraint bool `json:",omitempty"`
	Primary    bool `json:",omitempty"`
	// Derived is set for one with expressions, a predicate or NULLS NOT DISTINCT. Columns, by which reads can
	// use it, are then the plain ones that it begins with or, if it is unique, none.
	Derived *Derived `json:",omitempty"`
	// Implicit marks one that only finds the rows of a foreign key. Users do not see it.
	Implicit bool   `json:",omitempty"`
	Comment  string `json:",omitempty"`
}

// Derived is the definition of an index that is more than a list of columns. Its expressions are over a stored row.
type Derived struct {
	Keys []Bound
	// Positions has the column of each key that is just one, and otherwise -1. Reads has all that the index names.
	Positions, Reads []int
	Where            *Bound `json:",omitempty"`
	NullsNotDistinct bool   `json:",omitempty"`
}

// Positions returns the column of each key, or -1 for an expression.
func (i Index) Positions() []int {
	if i.Derived != nil {
		return i.Derived.Positions
	}
	return i.Columns
}

// Reads reports whether the index needs a column.
func (i Index) Reads(position int) bool {
	return slices.Contains(i.Columns, position) || i.Derived != nil && slices.Contains(i.Derived.Reads, position)
}

// Check is a CHECK constraint.
type Check struct {
	ID   ID `json:",omitempty"`
	Name string
	Expr Bound
	// NotValid says that the rows from before it have not been checked.
	NotValid bool `json:",omitempty"`
}

// Dependency is the use of a relation, and of some of its columns, or of a function.
type Dependency struct {
	ID      ID
	Columns []int `json:",omitempty"`
}

// Job is a continuous query. A materialized view's job has the view's ID and name.
type Job struct {
	ID     ID
	Schema string
	Name   string
	SQL    string
	// Options are on_error, state_ttl, max_latency, delivery and engine.
	Options   map[string]string `json:",omitempty"`
	Paused    bool              `json:",omitempty"`
	Temporary bool              `json:",omitempty"`
	DependsOn []Dependency      `json:",omitempty"`
	// Named are the relations and functions that its statement reads by name, on which its owner needs privileges.
	Named []Dependency `json:",omitempty"`
	// Targets are the tables that its inserts write. A materialized view's job has none.
	Targets []ID `json:",omitempty"`
	// Table is the table that was created with the job, by CREATE SINK or CREATE TABLE AS.
	Table ID `json:",omitempty"`
	// Replicates says that Table is a replicated one. Such a job has no plan.
	Replicates bool `json:",omitempty"`
	// Remote is set if it runs on a Flink cluster. Such a job has no plan either.
	Remote *Remote `json:",omitempty"`
	// Bounded says that the job ends by itself, and Declared that CREATE JOB made it.
	Bounded  bool   `json:",omitempty"`
	Declared bool   `json:",omitempty"`
	Comment  string `json:",omitempty"`
}

// Function is a scalar SQL function.
type Function struct {
	ID         ID
	Schema     string
	Name       string
	Parameters []changelog.Column
	Returns    changelog.Type
	Strict     bool `json:",omitempty"`
	Temporary  bool `json:",omitempty"`
	Body       Bound
	DependsOn  []Dependency `json:",omitempty"`
	Comment    string       `json:",omitempty"`
}

// Signature returns the name and the parameters' types, as in f(integer,text).
func (f *Function) Signature() string {
	types := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		types[i] = p.Type.Base().String()
	}
	return fmt.Sprintf("%s(%s)", f.Name, strings.Join(types, ","))
}

// Remote is what a Flink cluster is given of a job.
type Remote struct {
	// Token tells the job from all others, on any server.
	Token string
	// Script is from package flinksql, and Zone the time zone in which it runs.
	Script []string
	Zone   string
}

// WrittenColumns returns the positions of the columns that an insert gives.
func (r *Relation) WrittenColumns() (positions []int) {
	for position, c := range r.Columns {
		if c.Writable() {
			positions = append(positions, position)
		}
	}
	return positions
}
