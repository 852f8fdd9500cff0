package plan

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
)

// Millisecond is the grain of watermarks, and of the time that a job gives to the changes
// in a log. Like every time in a plan, it is in microseconds.
const Millisecond = 1000

// Clock is what moves a time column on.
type Clock string

// The clocks.
const (
	// EventTime follows the watermark of the node's input.
	EventTime Clock = "event"
	// ProcessingTime follows the server's clock. No row is late.
	ProcessingTime Clock = "processing"
	// NoClock never moves before the input ends. No row is late.
	NoClock Clock = ""
)

// Time is an input column that a clock follows.
type Time struct {
	Column int
	Clock  Clock `json:",omitempty"`
}

// Close ties an operator's state to windows. A window is emitted when the clock
// reaches its last millisecond, and its state is dropped Lateness after that. Late
// rows must have been removed, by Window or Late.
type Close struct {
	// End is the input column of window_end. For a count window it is the column of
	// closing flags instead, and is not among the keys.
	End      int
	Clock    Clock `json:",omitempty"`
	Lateness int64 `json:",omitempty"`
	Count    bool  `json:",omitempty"`
	// Window are the keys that name a count window, if there are others too. Passed is a
	// boolean input column: a row for which it is not true only closes its window.
	Window []int `json:",omitempty"`
	Passed *int  `json:",omitempty"`
}

// Emit says when an aggregate gives early results. With no field set, a window is
// emitted when it closes and any other group on every update.
type Emit struct {
	OnUpdate  bool  `json:",omitempty"`
	Every     int64 `json:",omitempty"`
	EveryRows int64 `json:",omitempty"`
	// When is a boolean input column.
	When       *int `json:",omitempty"`
	Discarding bool `json:",omitempty"`
	// KeepRows and KeepTime are EVICT KEEP LAST, by the input column KeepBy if it is
	// set, and otherwise by arrival.
	KeepRows int64 `json:",omitempty"`
	KeepTime int64 `json:",omitempty"`
	KeepBy   *int  `json:",omitempty"`
}

// Window emits each row once for each of its windows, with window_start,
// window_end and window_time added. It keeps no state.
type Window struct {
	Time Time
	// Windows begin every Slide and last Size; a tumble has them equal. If Cumulate,
	// they begin every Size and end every Slide.
	Size, Slide int64
	Offset      int64 `json:",omitempty"`
	Cumulate    bool  `json:",omitempty"`
	// Slices gives each row just its slice: the longest period that no window bound cuts.
	Slices bool `json:",omitempty"`
}

// Slide merges slices into windows, and emits for each, when it closes, the Keys, the three window
// columns and a value for each call. A hop or cumulate aggregate is Window (Slices) → Aggregate
// (Partial) → Slide when [aggregate.Mergeable] holds for all of its calls but the Counts, so that
// a row is folded once, whatever the number of its windows.
type Slide struct {
	// Window.Time is the column of the slices' ends, and States that of their states.
	Window Window
	States int
	Keys   []int `json:",omitempty"`
	// Inputs are the types of the partial aggregate's input columns, to which Calls refer.
	Calls  []aggregate.Call `json:",omitempty"`
	Inputs []changelog.Type `json:",omitempty"`
	// Counts are calls of count(DISTINCT), whose values follow those of Calls. They read this
	// node's own input: the partial aggregate has their columns among its keys.
	Counts []aggregate.Call `json:",omitempty"`
}

// Mark adds a column of the watermark as it stood just before each row, which is NULL until there is one.
type Mark struct{}

// Late counts and removes the rows that are too late for an event-time operator
// with a Close. With Window it judges a row by the windows that its time falls in,
// and lies before the Window node; a row that is late for only some is counted and
// passed on. Otherwise End is a column of window_end.
//
// An operator with a Close also ignores, without counting them, rows of windows that
// have closed for good.
type Late struct {
	Window   *Window `json:",omitempty"`
	End      int     `json:",omitempty"`
	Lateness int64   `json:",omitempty"`
	// Invert emits the rows that would be counted, and only those: LATE ROWS INTO.
	Invert bool `json:",omitempty"`
	// Uncounted says that another node counts the same rows.
	Uncounted bool `json:",omitempty"`
}

// Session adds window_start, window_end and window_time to each row. With a Clock
// its input is append-only, it drops and counts late rows, and it emits a session's
// rows when that closes. With NoClock, OnUpdate or Lateness it retracts and emits
// them again as their session changes.
type Session struct {
	PartitionBy []int `json:",omitempty"`
	Time        Time
	Gap         int64
	Lateness    int64 `json:",omitempty"`
	OnUpdate    bool  `json:",omitempty"`
	// Fold makes the node emit one row for each session in place of its rows:
	// PartitionBy, the three window columns, and a value for each of Calls. It needs
	// an append-only input. With EVICT, or a call that is not [aggregate.Mergeable], it keeps the rows.
	Fold  bool             `json:",omitempty"`
	Calls []aggregate.Call `json:",omitempty"`
	// Emit is as for an Aggregate, and needs Fold.
	Emit Emit
	// Invert emits the late rows, as they came, and nothing else: LATE ROWS INTO.
	Invert bool `json:",omitempty"`
}

// CountWindow emits each row of an append-only input once for each of its windows,
// with a bigint window_id and a boolean added; that is true for a window's last row.
type CountWindow struct {
	PartitionBy []int `json:",omitempty"`
	Size, Slide int64
}

// Inserts passes on the rows of a table that is only expected to grow. A retraction is a row that cannot be computed.
type Inserts struct {
	// For names the operator that needs an append-only input.
	For string
}

// Interval bounds a join: Low <= right time - left time <= High. The join's
// Condition need not repeat it.
type Interval struct {
	Times     [2]int
	Clock     Clock
	Low, High int64
}

// Lag is how far the watermark must trail for a joined row's times to lie after it.
func (i *Interval) Lag() int64 { return max(i.High, -i.Low, 0) + 1 }

// TemporalJoin joins each row of an append-only left input to the version of the
// right input's row, by its key, that held at the left row's event time. The output
// has the columns of both.
type TemporalJoin struct {
	Keys      [2][]int
	Times     [2]int
	Condition *expr.Expr `json:",omitempty"`
	Outer     bool       `json:",omitempty"`
}

// Expire passes a row on while From <= now() < Until, and retracts it afterwards.
// Both are timestamptz input columns. A nil one is open; a NULL in one never holds.
type Expire struct {
	From, Until *int `json:",omitempty"`
}
