package plan

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/internal/catalog"
)

// Scan reads a relation that is not a plain view.
type Scan struct {
	Relation catalog.ID
	// Columns are positions in the relation's Columns, none of them computed.
	Columns []int `json:",omitempty"`
	// EventTime and Watermark are over the scan's own columns. They are set in a
	// continuous query on a table that declares a watermark. A materialized view
	// passes on the watermark of its own query instead.
	EventTime *expr.Expr `json:",omitempty"`
	Watermark *expr.Expr `json:",omitempty"`
	// Ranges narrow a one-off read of a stored table or materialized view to the
	// union of some disjoint ranges of the primary key, or of Index if that is set.
	// They may let more rows through, so the plan keeps its filter.
	Index  catalog.ID `json:",omitempty"`
	Ranges []Range    `json:",omitempty"`
	// Exact says that the filter asks no more than that the primary key be in the one range.
	Exact bool `json:",omitempty"`
	// Filters narrow the read of an outside table, in the same way.
	Filters []ColumnFilter `json:",omitempty"`
}

// ColumnFilter is a [connectors.Filter] of the column at a position in the relation.
// Its values are as those of a Range.
type ColumnFilter struct {
	Column int
	Test   string
	Values []*expr.Expr `json:",omitempty"`
}

// Range holds the rows whose first key columns are Equal, and whose next one lies
// from Low to High, inclusive. A nil bound is open. The expressions read no column,
// and have the kind of their key column, or any integer kind for an integer column.
type Range struct {
	Equal     []*expr.Expr `json:",omitempty"`
	Low, High *expr.Expr   `json:",omitempty"`
}

// Values emits its rows once. The expressions read no column.
type Values struct {
	Rows [][]*expr.Expr
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Condition *expr.Expr
}

// Project computes a row from each row.
type Project struct {
	Exprs []*expr.Expr
	// Remember keeps each result, so that a retraction equals the row that was
	// emitted. It is for volatile expressions and now() over an updating input.
	Remember bool `json:",omitempty"`
}

// TableFunction joins each row to the rows that set-returning functions make of
// it. Several calls run side by side, and the shorter are padded with NULLs. The
// output is the input's columns, each call's, and the bigint ordinality if asked.
type TableFunction struct {
	Calls      []*expr.Expr
	Ordinality bool `json:",omitempty"`
	// Outer pads a row for which the calls make nothing.
	Outer bool `json:",omitempty"`
}

// Union emits the rows of all of its inputs.
type Union struct{}

// Repeat multiplies each row's weight by its last column, a bigint that is not
// negative, and drops that column.
type Repeat struct{}

// Recursion is WITH RECURSIVE, in a one-off query. It emits its input, and then
// runs Step on the rows last emitted until there are none. Step reads those rows by
// a Scan of relation 0, and nothing of the enclosing plan.
type Recursion struct {
	Step     *Plan
	Distinct bool `json:",omitempty"`
}

// Upsert makes the node's Key a true key of a changelog that may break it.
type Upsert struct {
	// Replace is for a keyed source: an insert replaces the key's row, and a
	// retraction removes it whatever its other columns. Otherwise, for a sink, all
	// live rows of a key are kept and the latest is shown.
	Replace bool `json:",omitempty"`
}

// Aggregate emits the Keys columns and then a value for each call. With no Keys it
// is always exactly one row.
type Aggregate struct {
	Keys  []int            `json:",omitempty"`
	Calls []aggregate.Call `json:",omitempty"`
	// Close makes each group belong to a window. Close.End is one of Keys.
	Close *Close `json:",omitempty"`
	Emit  Emit
	// Partial emits one bytea column of states in place of the calls' values, for a [Slide].
	Partial bool `json:",omitempty"`
}

// JoinKind says which rows a join emits.
type JoinKind string

// The kinds. Semi and Anti emit only left columns.
const (
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	Right JoinKind = "right"
	Full  JoinKind = "full"
	Semi  JoinKind = "semi"
	Anti  JoinKind = "anti"
)

// Join pairs the rows that agree on the keys and meet Condition.
type Join struct {
	Kind JoinKind
	// Keys are the key columns of each input. A pair has one kind, or two integer
	// kinds, or two text kinds.
	Keys [2][]int
	// NullsMatch is empty, or says for each pair whether NULL equals NULL.
	NullsMatch []bool     `json:",omitempty"`
	Condition  *expr.Expr `json:",omitempty"`
	// Output picks the node's columns from those of both inputs.
	Output []int
	// Interval makes it an interval join, of append-only inputs. Its output is append-only.
	Interval *Interval `json:",omitempty"`
	// Close makes it a window join, of append-only inputs whose window ends are a pair
	// of Keys. It emits a window when that closes, so its output is append-only.
	Close *[2]Close `json:",omitempty"`
	// Threshold stands in place of Condition, in an inner, semi or anti join whose Output comes only from the left input.
	Threshold *Threshold `json:",omitempty"`
	Spent     *Spent     `json:",omitempty"`
	Band      *Band      `json:",omitempty"`
}

// Band is what a join's Condition implies: that each input's Low is at most the other's High.
// Each expression is over the columns of its own input, and all have one kind, as for Keys. One
// of the two pairs may be nil.
type Band struct {
	Low, High [2]*expr.Expr
}

// Spent says of an inner join of append-only inputs that a row of one Input can match no further
// row, once the other's watermark is Reach past its time in Column.
type Spent struct {
	Input, Column int
	Reach         int64
}

// Threshold is the condition that a left column is above a right one, or else below it.
type Threshold struct {
	// Columns are of each input, and a pair as in Keys.
	Columns        [2]int
	Below, OrEqual bool `json:",omitempty"`
}

// Lookup joins each row to the rows that a table or materialized view holds
// when the row arrives. The output is the input's columns and then Columns.
type Lookup struct {
	Relation catalog.ID
	// Index is the index to search, or 0 for the primary key.
	Index catalog.ID `json:",omitempty"`
	// By is set for an outside table, in place of Index: the positions of the columns to search.
	By []int `json:",omitempty"`
	// Keys are input columns that must equal the first columns of that key. With
	// none, every row of the relation is tried.
	Keys      []int      `json:",omitempty"`
	Columns   []int      `json:",omitempty"`
	Condition *expr.Expr `json:",omitempty"`
	Outer     bool       `json:",omitempty"`
}

// Ranking is how ties are numbered.
type Ranking string

// The rankings.
const (
	RowNumber Ranking = "row_number"
	Rank      Ranking = "rank"
	DenseRank Ranking = "dense_rank"
)

// TopN keeps the rows of each partition whose rank is above Offset and at most Last.
// Over an append-only input, the earlier of two tied rows comes first.
type TopN struct {
	PartitionBy []int               `json:",omitempty"`
	OrderBy     []changelog.SortKey `json:",omitempty"`
	Ranking     Ranking
	Offset      int64 `json:",omitempty"`
	Last        int64
	// WithRank adds the rank as a last bigint column.
	WithRank bool `json:",omitempty"`
	// LatestWins puts the later of two tied rows first, as keep-last deduplication does.
	LatestWins bool `json:",omitempty"`
	// Close makes it a window top-N, of an append-only input. Close.End is one of
	// PartitionBy. It emits a window when that closes, so its output is append-only.
	Close *Close `json:",omitempty"`
	// First makes it keep-first deduplication of an append-only input on that time: a
	// key's earliest row is emitted once, when the time is reached.
	First *Time `json:",omitempty"`
}

// TakesFirst reports whether the node is a LIMIT with no order. Over an append-only input in a
// one-off query, it then passes its rows on as they come.
func (t *TopN) TakesFirst() bool {
	return len(t.PartitionBy)+len(t.OrderBy) == 0 && t.Ranking == RowNumber && !t.WithRank
}

// Over adds a column for each window function. All share one partitioning and order.
type Over struct {
	PartitionBy []int               `json:",omitempty"`
	OrderBy     []changelog.SortKey `json:",omitempty"`
	Calls       []OverCall
	// Time is set when the input is append-only, the first of OrderBy is that time,
	// ascending, and no call looks ahead. Each row is then emitted once, when its time is reached.
	Time *Time `json:",omitempty"`
}

// OverCall is an aggregate over a frame, or one of row_number, rank, dense_rank,
// percent_rank, cume_dist, ntile, lag, lead, first_value, last_value and nth_value.
type OverCall struct {
	aggregate.Call
	IgnoreNulls bool `json:",omitempty"`
	Frame       Frame
}

// Frame is the rows that a window function sees.
type Frame struct {
	// Unit is "rows", "range" or "groups".
	Unit       string
	Start, End Bound
	// Exclude is "", "current row", "group" or "ties".
	Exclude string `json:",omitempty"`
}

// Bound is one end of a frame. With no field set it is CURRENT ROW.
type Bound struct {
	Unbounded bool `json:",omitempty"`
	// Offset counts rows or groups; it is negative for PRECEDING.
	Offset int64 `json:",omitempty"`
	// Value is, for RANGE with an offset, the input column that holds the row's sort
	// value moved by that offset. It has the sort column's kind.
	Value *int `json:",omitempty"`
	// Following says that Value lies after the row.
	Following bool `json:",omitempty"`
}
