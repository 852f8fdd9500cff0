package plan

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
)

// Match is MATCH_RECOGNIZE, over an append-only input. It emits PartitionBy and
// then Measures, or with AllRows each matched input row and then Measures.
//
// Define and Measures are over the values of Reads, not over input columns.
type Match struct {
	PartitionBy []int `json:",omitempty"`
	// OrderBy begins with Time, ascending.
	OrderBy []changelog.SortKey
	Time    Time
	// Variables are the names of the pattern variables. Define has a condition for
	// each, or nil for one that any row meets.
	Variables []string
	Define    []*expr.Expr
	Pattern   *Pattern
	Reads     []MatchRead  `json:",omitempty"`
	Measures  []*expr.Expr `json:",omitempty"`
	AllRows   bool         `json:",omitempty"`
	Within    int64        `json:",omitempty"`
	// Skip is "past last row", "next row", "first" or "last"; the last two are of SkipTo.
	Skip   string
	SkipTo int `json:",omitempty"`
}

// Lag is how long after its last row a match may be found. That is bounded, and not 0, if
// the pattern has a WITHIN and might have gone on.
func (m *Match) Lag() int64 {
	if m.Pattern.endsOpen() {
		return m.Within
	}
	return 0
}

// endsOpen reports whether the pattern may end where it could take a further row.
func (p *Pattern) endsOpen() bool {
	if n := len(p.Sequence); p.Min != p.Max || n > 0 && p.Sequence[n-1].endsOpen() {
		return true
	}
	return slices.ContainsFunc(p.Alternatives, func(a *Pattern) bool { return len(a.Sequence) > 0 || a.Max != 1 || a.endsOpen() })
}

// Pattern is a row pattern: a Sequence, Alternatives, or else one Variable,
// repeated from Min to Max times. Max is -1 for no limit.
type Pattern struct {
	Variable     int        `json:",omitempty"`
	Sequence     []*Pattern `json:",omitempty"`
	Alternatives []*Pattern `json:",omitempty"`
	Min, Max     int
	Reluctant    bool `json:",omitempty"`
}

// MatchRead is one value that is read from the rows matched so far, which in a
// Define include the row being tested.
type MatchRead struct {
	// Function is "first", "last", "aggregate", "classifier" or "match_number".
	Function string
	// Variables are those whose rows count; none means all.
	Variables []int `json:",omitempty"`
	// Column is the input column that first and last read, Offset rows in from their
	// end. Shift then moves by input rows: back for PREV, and it is never positive in a Define.
	Column int `json:",omitempty"`
	Offset int `json:",omitempty"`
	Shift  int `json:",omitempty"`
	// Final reads the whole match when AllRows is set.
	Final     bool            `json:",omitempty"`
	Aggregate *aggregate.Call `json:",omitempty"`
	Type      changelog.Type
}
