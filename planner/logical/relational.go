package logical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// Scan reads a relation that is not a plain view. It has no input.
type Scan struct {
	Relation catalog.ID
	// Columns are the relation's columns that are neither computed nor dropped, and
	// Positions their places in the relation's Columns.
	Columns   []Column
	Positions []int
	// Computed are its computed columns. Each may read Columns and the Computed before it.
	Computed []Binding `json:",omitempty"`
	// Time is the column of WATERMARK FOR, in Columns or Computed, and Watermark its
	// expression over those. Ingestion time and a materialized view's time columns
	// need neither: the planner finds them in the catalog.
	Time      ID         `json:",omitempty"`
	Watermark *expr.Expr `json:",omitempty"`
}

// At returns the column at a position in the relation, if the scan reads that.
func (s *Scan) At(position int) (Column, bool) {
	if i := slices.Index(s.Positions, position); i >= 0 {
		return s.Columns[i], true
	}
	return Column{}, false
}

// IDsAt returns the columns at some positions in the relation, leaving out those that the scan does not read.
func (s *Scan) IDsAt(positions []int) (ids []ID) {
	for _, position := range positions {
		if c, ok := s.At(position); ok {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Values is a list of rows, each expression of its column's type. It has no input.
type Values struct {
	Columns []Column `json:",omitempty"`
	Rows    [][]*expr.Expr
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Condition *expr.Expr
	// Fence is set by rewriting. No condition from above that may fail is moved below the node.
	Fence bool `json:",omitempty"`
}

// Compute adds columns to those of its input. A binding cannot read another of the
// same node. One that is just the call proctime() is a processing-time column.
type Compute struct {
	Bindings []Binding
}

// JoinKind says which rows a join has.
type JoinKind = plan.JoinKind

// Join has the columns of both inputs, or for Semi and Anti those of the left. The
// right input of any kind but Right and Full may read columns of the left: that is
// LATERAL. The merged columns of USING are a Compute above it.
type Join struct {
	Kind JoinKind
	// Condition is nil for a cross join.
	Condition *expr.Expr `json:",omitempty"`
	// AsOf is FOR SYSTEM_TIME AS OF on the right input: a column of the left, or proctime().
	AsOf *expr.Expr `json:",omitempty"`
}

// Aggregate has the Keys columns, under the IDs that they have in its input, and
// then those of Calls and Groupings. With no Keys and no Sets it is one row.
type Aggregate struct {
	Keys  []ID            `json:",omitempty"`
	Calls []AggregateCall `json:",omitempty"`
	// Dependent are those of Keys that the others determine, by a primary key.
	Dependent []ID `json:",omitempty"`
	// Sets are the grouping sets, each a subset of Keys, with ROLLUP and CUBE spelled
	// out. Above the node, a key is NULL in the rows of a set that lacks it.
	Sets      [][]ID     `json:",omitempty"`
	Groupings []Grouping `json:",omitempty"`
	// Emit is set by rewriting, from the Emit node above.
	Emit *Emit `json:",omitempty"`
	// SetOf is set by rewriting, to one ID for all the aggregates that it makes of a query's grouping sets.
	SetOf ID `json:",omitempty"`
}

// AggregateCall defines a column by an aggregate. Call's Args, Filter and OrderBy are input columns.
type AggregateCall struct {
	Column
	Call aggregate.Call
}

// Grouping defines an integer column as GROUPING(Args), which are among the keys.
type Grouping struct {
	Column
	Args []ID
}

// Distinct keeps one row for each value of On.
type Distinct struct {
	On []ID
	// First is DISTINCT ON: the node keeps all input columns, of the first row by
	// OrderBy (the query's whole ORDER BY, which still needs its own Sort above).
	// Otherwise it has only the columns On, under the same IDs.
	First   bool                `json:",omitempty"`
	OrderBy []changelog.SortKey `json:",omitempty"`
}

// SetOperator is a way to combine two queries.
type SetOperator string

// The operators.
const (
	Union     SetOperator = "union"
	Intersect SetOperator = "intersect"
	Except    SetOperator = "except"
)

// SetOperation combines two inputs, or for Union any number, and has only its own Columns.
type SetOperation struct {
	Operator SetOperator
	All      bool `json:",omitempty"`
	Columns  []Column
	// From lists, for each input, its column for each of Columns, already of that type.
	From [][]ID
}

// Over adds a column for each window function of one partitioning and order; a query
// with several windows has a stack of them. The binder spells out default frames,
// and for a RANGE offset computes the column of [plan.Bound.Value] below the node.
type Over struct {
	PartitionBy []ID                `json:",omitempty"`
	OrderBy     []changelog.SortKey `json:",omitempty"`
	Calls       []OverCall
}

// OverCall defines a column by a window function.
type OverCall struct {
	Column
	Call plan.OverCall
	// Offsets has those of the frame's start and end that read a parameter. The planner checks
	// them, and for ROWS and GROUPS multiplies the bound's Offset, which is 1 or -1, by them.
	Offsets [2]*expr.Expr `json:",omitzero"`
}

// Sort is ORDER BY, OFFSET and LIMIT, any of which may be absent.
type Sort struct {
	OrderBy []changelog.SortKey `json:",omitempty"`
	// Offset and Limit are bigint expressions of constants and parameters. The planner
	// computes them, takes NULL for absent and refuses a negative one.
	Offset   *expr.Expr `json:",omitempty"`
	Limit    *expr.Expr `json:",omitempty"`
	WithTies bool       `json:",omitempty"`
}

// TableFunction joins each input row to the rows that set-returning functions make
// of it, as [plan.TableFunction] does. In a select list its input is the query's
// rows. In FROM its input is [Unit], and it is joined like any other item.
type TableFunction struct {
	Calls []*expr.Expr
	// Columns are those that the node adds: each call's, and last the ordinality if asked.
	Columns    []Column
	Ordinality bool `json:",omitempty"`
	Outer      bool `json:",omitempty"`
}

// With names its first input, for the [Ref] nodes in its second, whose rows and
// columns it has. The planner decides whether to share or to copy the first.
type With struct {
	Name ID
	// Columns are those of the first input that a Ref sees.
	Columns []ID
	// Materialized says that its readers' conditions must not fail for a row that it does not have.
	Materialized bool `json:",omitempty"`
}

// Ref reads an enclosing With, or the working table of an enclosing Recursion. It has no input.
type Ref struct {
	Name ID
	// Columns are new, one for each of the With's or Recursion's.
	Columns []Column
}

// Recursion is the body of a recursive query: first input UNION [ALL] second input,
// in which a Ref to Name reads the rows last added. It goes under a With of another name.
type Recursion struct {
	Name    ID
	All     bool `json:",omitempty"`
	Columns []Column
	// From is as for a SetOperation.
	From [][]ID
}

// TopN keeps the rows of each partition whose rank is above Offset and at most Last.
type TopN struct {
	PartitionBy []ID                `json:",omitempty"`
	OrderBy     []changelog.SortKey `json:",omitempty"`
	Ranking     plan.Ranking
	Offset      int64 `json:",omitempty"`
	Last        int64
	// Rank is the column that it adds, if any.
	Rank *Column `json:",omitempty"`
}

// Repeat has each row as many times as its column Count says, without that column.
type Repeat struct {
	Count ID
}
