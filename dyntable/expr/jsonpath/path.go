// Package jsonpath evaluates SQL/JSON path expressions as PostgreSQL does.
//
// It has lax and strict mode, all accessors, filters, arithmetic, variables, and
// the item methods that have no argument, other than decimal, time and time_tz.
// Flink's ['key'], .['key'], ["key"] and .a-key are accepted for ."key", and .length() for .size().
package jsonpath

import (
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr/pattern"
)

// Path is a compiled path, for one goroutine.
type Path struct {
	root   *node
	strict bool
}

type op uint8

// The operations. Those from opAnd on are predicates.
const (
	opRoot op = iota
	opCurrent
	opLast
	opVariable
	opLiteral
	opArithmetic
	opSign
	// The accessors, which apply to each item of left.
	opMember
	opAnyMember
	opDescendants
	opElements
	opAnyElement
	opFilter
	opMethod

	opAnd
	opOr
	opNot
	opIsUnknown
	opExists
	opCompare
	opStartsWith
	opLikeRegex
)

type node struct {
	op op
	// name is a key, a variable, a method or an operator.
	name        string
	value       jsonb.Value
	left, right *node
	// ranges has the first and last index of each subscript.
	ranges [][2]*node
	// levels has the first and last level that .** visits.
	levels  [2]int
	pattern *pattern.Regexp
}

func (n *node) isPredicate() bool { return n.op >= opAnd }
