package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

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
	// Altered says that an open transaction can still undo this definition. No rows expire meanwhile.
	Altered bool `json:",omitempty"`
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

// WrittenColumns returns the positions of the columns that an insert gives.
func (r *Relation) WrittenColumns() (positions []int) {
	for position, c := range r.Columns {
		if c.Writable() {
			positions = append(positions, position)
		}
	}
	return positions
}

// FirstID returns the ID with which a relation was created.
func (r *Relation) FirstID() ID { return cmp.Or(r.Origin, r.ID) }

// Position returns that of the column with a name, or -1.
func (r *Relation) Position(name string) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name && !c.Dropped })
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
