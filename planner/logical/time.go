package logical

import "streamsql/dyntable/plan"

// WindowKind is a window table function.
type WindowKind string

// The kinds. A COUNT_TUMBLE is a Count whose Slide is its Size.
const (
	Tumble   WindowKind = "tumble"
	Hop      WindowKind = "hop"
	Cumulate WindowKind = "cumulate"
	Session  WindowKind = "session"
	Count    WindowKind = "count"
)

// Window has each input row once for each of its windows.
//
// GROUP BY k, TUMBLE(…) is a Window below an Aggregate whose Keys are k and the
// three Columns, which TUMBLE_START and its kin then read. For SESSION(…) there,
// PartitionBy is k.
type Window struct {
	Kind WindowKind
	// Time is a timestamp column, for every kind but Count.
	Time        ID   `json:",omitempty"`
	PartitionBy []ID `json:",omitempty"`
	// Size and Slide are positive microseconds, or rows for Count. Slide is a cumulate's
	// step, and is unused by Tumble and Session. Size is a session's gap.
	Size   int64
	Slide  int64 `json:",omitempty"`
	Offset int64 `json:",omitempty"`
	// Columns are those that it adds: window_start, window_end and window_time, of
	// Time's kind, or for Count the bigint window_id.
	Columns []Column
	// Emit is set by rewriting, from the Emit node above.
	Emit *Emit `json:",omitempty"`
}

// Match is MATCH_RECOGNIZE. It has the columns PartitionBy, under the IDs that they
// have in its input, or with AllRows all input columns; and then Columns.
type Match struct {
	// Spec's PartitionBy, OrderBy and Reads name input columns by ID. Its Define and
	// Measures are over positions in Reads. The planner fills in its Time.
	Spec plan.Match
	// Columns has one column for each of Spec.Measures.
	Columns []Column
}

// Emit holds the clauses that end a continuous query. It has its input's rows and
// columns, and governs the nearest Aggregate below it, or else the nearest Window.
// The planner refuses the combinations that make no sense.
type Emit struct {
	// Trigger's When is a boolean column that the binder computes below that Aggregate.
	// The planner fills in KeepBy.
	Trigger plan.Emit
	// OnClose is an explicit EMIT ON WINDOW CLOSE.
	OnClose  bool  `json:",omitempty"`
	Lateness int64 `json:",omitempty"`
	// LateRows is LATE ROWS INTO. That table's columns are LateColumns: the
	// columns of the Window's input, as the user knows them.
	LateRows    *Name    `json:",omitempty"`
	LateColumns []Column `json:",omitempty"`
}

// Name is the name of a relation that is yet to be made.
type Name struct {
	// Schema is empty if the user gave none.
	Schema string `json:",omitempty"`
	Name   string
}
