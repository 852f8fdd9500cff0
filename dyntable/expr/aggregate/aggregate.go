// Package aggregate holds the aggregate functions.
//
// A function takes one of two forms. A foldable one has an [Accumulator], whose
// state is small, and can be stored and merged. Any other is an [Ordered]
// function of all of a group's values, which the operator keeps sorted for it.
package aggregate

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// Call is one use of an aggregate function over input columns. It is stored in plans.
type Call struct {
	Name string
	// Args are input columns; count(*) has none. The direct arguments of an
	// ordered-set function are Direct, and its WITHIN GROUP values are Args.
	Args []int `json:",omitempty"`
	// Direct are constant expressions.
	Direct   []*expr.Expr `json:",omitempty"`
	Distinct bool         `json:",omitempty"`
	// Filter is a boolean input column.
	Filter  *int                `json:",omitempty"`
	OrderBy []changelog.SortKey `json:",omitempty"`
	Type    changelog.Type
}

// Accumulator folds rows into the states of many groups, which are numbered from
// 0. The operator applies DISTINCT and FILTER, by giving rows a weight of 0.
type Accumulator interface {
	// Resize keeps the first n groups, and adds empty ones to make n.
	Resize(n int)
	// Add folds row i of args into groups[i], weights[i] times. A negative weight
	// undoes an earlier Add exactly.
	Add(groups []int32, args []*changelog.Vector, weights []int64)
	// AppendState appends the stored form of a group's state.
	AppendState(dst []byte, group int32) []byte
	// Merge folds the stored state at the start of src into a group, and returns what follows it.
	Merge(group int32, src []byte) []byte
	// Result appends a group's value to out. If that cannot be computed, it appends
	// NULL and returns why.
	Result(group int32, out *changelog.Vector) *sqlerr.Error
}

// Ordered computes a function from a group's rows.
type Ordered interface {
	// Order is the order in which the function wants the rows, over input columns.
	// With none, they come in the order of their stored bytes.
	Order() []changelog.SortKey
	// SkipsNull says that rows whose first argument is NULL are to be left out.
	SkipsNull() bool
	// Result appends the value for rows to out, and fails as an Accumulator's does.
	Result(rows Rows, out *changelog.Vector) *sqlerr.Error
}

// WantsOnlyMode reports whether a function's result over the most frequent value alone, the
// first in order among equals, is its result over all rows.
func WantsOnlyMode(f Ordered) bool {
	_, ok := f.(*moder)
	return ok
}

// Rows are the sorted rows of one group. Each is the stored form of Call.Args,
// lent until the next is fetched.
type Rows interface {
	// Len counts the rows, with their copies.
	Len() int64
	// At returns the row at a position from 0, in logarithmic time.
	At(position int64) []byte
	// Each visits the rows in order, until visit returns false.
	Each(visit func(row []byte, copies int64) bool)
}

// Function is a compiled call. Exactly one field is set.
type Function struct {
	Accumulator Accumulator
	Ordered     Ordered
}
