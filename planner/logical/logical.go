// Package logical is a query after its names have been resolved and before it is
// optimised: a tree of plain data, which is how a view is stored.
//
// A column is known by an [ID] that is unique in its query and is defined by
// exactly one node. An expression names it by an OpColumn whose Index is that ID,
// and so do the column fields of the types borrowed from other packages
// (SortKey, aggregate.Call, plan.OverCall, plan.Match). Hence:
//
//   - Order and width do not matter. Most nodes pass on all of their input's
//     columns and add some; nothing needs to narrow a row, since the planner
//     drops the columns that nobody reads.
//   - Correlation needs no marking. A subquery, or the right input of a join,
//     simply reads a column that is defined outside it.
//
// The binder types every expression, spells out every cast, and puts a [Compute]
// below any node that wants a column where the user wrote an expression. The
// planner does all the rest.
package logical

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
)

// ID names a column, or a common table expression. The first is 1.
type ID = int

// IDs gives out the IDs of one query.
type IDs struct {
	Last ID
}

// New returns an unused ID.
func (ids *IDs) New() ID {
	ids.Last++
	return ids.Last
}

// Column returns a new column.
func (ids *IDs) Column(name string, t changelog.Type) Column {
	return Column{ID: ids.New(), Column: changelog.Column{Name: name, Type: t}}
}

// Column is the definition of a column. Inside a tree its name is only for EXPLAIN.
type Column struct {
	ID ID
	changelog.Column
}

// Expr returns the expression that reads c.
func (c Column) Expr() *expr.Expr {
	return &expr.Expr{Op: expr.OpColumn, Index: c.ID, Type: c.Type}
}

// Binding defines a column by an expression.
type Binding struct {
	Column
	Expr *expr.Expr
}

// Query is a whole statement's query, or a view's.
type Query struct {
	Root *Node
	// Columns are the result, under the names that the client sees. Each ID is a
	// column of Root, and may appear more than once. A [Sort] at the root, or below
	// only Compute and Filter nodes, orders the result of a one-off query.
	Columns []Column
	// IDs has given out every ID in Root.
	IDs IDs
	// DependsOn lists the views and functions that the binder has inlined. The
	// planner adds the relations that Root scans, with the columns that it reads.
	DependsOn []catalog.Dependency `json:",omitempty"`
}

// Node is one step of a query. Exactly one of the pointer fields is set.
type Node struct {
	Inputs []*Node `json:",omitempty"`
	// Subqueries define the columns that stand for subqueries in the expressions of a
	// Filter, Compute, Join or Values. Such a column is seen by that node alone: by
	// its expressions, and by the Subqueries after its own.
	Subqueries []Subquery `json:",omitempty"`

	Scan          *Scan          `json:",omitempty"`
	Values        *Values        `json:",omitempty"`
	Filter        *Filter        `json:",omitempty"`
	Compute       *Compute       `json:",omitempty"`
	Join          *Join          `json:",omitempty"`
	Aggregate     *Aggregate     `json:",omitempty"`
	Distinct      *Distinct      `json:",omitempty"`
	SetOperation  *SetOperation  `json:",omitempty"`
	Over          *Over          `json:",omitempty"`
	Sort          *Sort          `json:",omitempty"`
	TableFunction *TableFunction `json:",omitempty"`
	With          *With          `json:",omitempty"`
	Ref           *Ref           `json:",omitempty"`
	Recursion     *Recursion     `json:",omitempty"`
	Window        *Window        `json:",omitempty"`
	Match         *Match         `json:",omitempty"`
	Emit          *Emit          `json:",omitempty"`

	// The binder makes none of these; rewriting does.
	TopN   *TopN   `json:",omitempty"`
	Repeat *Repeat `json:",omitempty"`
}

// SubqueryKind is the way in which a subquery's rows become one value.
type SubqueryKind string

// The kinds. NOT IN is the negation of Any, and so is x op ALL (…), whose Test is
// NOT (x op y).
const (
	// Scalar is Value in the only row, NULL with no row, and error 21000 with several.
	Scalar SubqueryKind = "scalar"
	// Exists is whether there is a row.
	Exists SubqueryKind = "exists"
	// Any is true if Test is true of some row, else NULL if it is NULL of some, else false.
	Any SubqueryKind = "any"
	// Array is the array of Value, in the order of a Sort at the top of Root; empty with no row.
	Array SubqueryKind = "array"
)

// Subquery is a query inside an expression, where its Column stands for it. The
// binder need not care where in the expression that is: the planner finds the
// CASE, COALESCE, AND and OR around it, and raises its errors only for the rows
// that reach it.
type Subquery struct {
	Column
	Kind SubqueryKind
	Root *Node
	// Value is a column of Root, for Scalar and Array.
	Value ID `json:",omitempty"`
	// Test reads columns of Root and of the enclosing queries, for Any.
	Test *expr.Expr `json:",omitempty"`
}

// Unit returns the input of a SELECT without FROM: one row of no columns.
func Unit() *Node {
	return &Node{Values: &Values{Rows: [][]*expr.Expr{{}}}}
}

// NewFilter keeps the rows of input for which condition is true.
func NewFilter(input *Node, condition *expr.Expr) *Node {
	return &Node{Inputs: []*Node{input}, Filter: &Filter{Condition: condition}}
}

// NewCompute adds columns to input. With none, it returns input.
func NewCompute(input *Node, bindings ...Binding) *Node {
	if len(bindings) == 0 {
		return input
	}
	return &Node{Inputs: []*Node{input}, Compute: &Compute{Bindings: bindings}}
}

// NewJoin joins two inputs. A nil condition is true.
func NewJoin(kind JoinKind, left, right *Node, condition *expr.Expr) *Node {
	return &Node{Inputs: []*Node{left, right}, Join: &Join{Kind: kind, Condition: condition}}
}
