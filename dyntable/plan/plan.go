// Package plan is the physical plan: the plain data that the planner hands to
// the engine. A job's plan is stored as JSON beside its state, and recovery runs
// the stored plan, so a field's name and meaning must never change.
//
// Columns are referred to by position. Where a node has two inputs, its
// expressions see the left input's columns and then the right's. All times and
// durations are microseconds.
package plan

import (
	"streamsql/changelog"
	"streamsql/internal/catalog"
)

// Plan is a graph of operators.
type Plan struct {
	// Nodes are in dependency order. A node's position is its ID, under which its
	// state is stored. A node may feed several others.
	Nodes   []*Node
	Outputs []Output
	// Zone is the TimeZone in force when the query was created.
	Zone string
}

// Output is where the rows of a node go.
type Output struct {
	Node int
	// Target is the relation that a job fills, or 0 for the client. The node has a
	// column for each of the target's that is not computed, dropped or metadata.
	Target catalog.ID `json:",omitempty"`
	// Mode is how a sink or subscriber is given the changes. Changes with the same
	// Key of the node are paired into updates.
	Mode changelog.Mode `json:",omitempty"`
	// OrderBy, Offset and Limit apply to the result of a one-off query. Columns from
	// Visible on are only for sorting; the client's are Columns[:Visible].
	OrderBy []changelog.SortKey `json:",omitempty"`
	Offset  int64               `json:",omitempty"`
	Limit   *int64              `json:",omitempty"`
	Visible int                 `json:",omitempty"`
}

// Node is one operator. Exactly one of the pointer fields is set.
type Node struct {
	Inputs  []int `json:",omitempty"`
	Columns []changelog.Column
	// AppendOnly promises that the node never emits a negative weight. Operators use
	// cheaper state for such an input. In a one-off query every input ends within one
	// step, so an Aggregate, TopN or Over emits only once, and is append-only whatever it reads.
	AppendOnly bool `json:",omitempty"`
	// Keyed promises that no two rows agree on Key at the end of a step.
	Keyed bool  `json:",omitempty"`
	Key   []int `json:",omitempty"`

	Scan          *Scan          `json:",omitempty"`
	Values        *Values        `json:",omitempty"`
	Filter        *Filter        `json:",omitempty"`
	Project       *Project       `json:",omitempty"`
	TableFunction *TableFunction `json:",omitempty"`
	Union         *Union         `json:",omitempty"`
	Repeat        *Repeat        `json:",omitempty"`
	Recursion     *Recursion     `json:",omitempty"`
	Upsert        *Upsert        `json:",omitempty"`
	Aggregate     *Aggregate     `json:",omitempty"`
	Join          *Join          `json:",omitempty"`
	Lookup        *Lookup        `json:",omitempty"`
	TemporalJoin  *TemporalJoin  `json:",omitempty"`
	TopN          *TopN          `json:",omitempty"`
	Over          *Over          `json:",omitempty"`
	Match         *Match         `json:",omitempty"`
	Window        *Window        `json:",omitempty"`
	Slide         *Slide         `json:",omitempty"`
	Session       *Session       `json:",omitempty"`
	CountWindow   *CountWindow   `json:",omitempty"`
	Inserts       *Inserts       `json:",omitempty"`
	Late          *Late          `json:",omitempty"`
	Mark          *Mark          `json:",omitempty"`
	Expire        *Expire        `json:",omitempty"`
}
