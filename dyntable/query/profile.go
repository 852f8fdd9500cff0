package query

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/plan"
)

// Profile is the work that the nodes of a plan have done.
type Profile struct {
	Plan      *plan.Plan
	Operators []dataflow.Stats
}

// Note describes the work of a node, for EXPLAIN ANALYZE.
func (p *Profile) Note(node int) string {
	if node >= len(p.Operators) {
		return "(never executed)"
	}
	o := p.Operators[node]
	note := fmt.Sprintf("rows out=%d, time=%.3f ms", o.RowsOut, 1000*o.Busy.Seconds())
	if len(p.Plan.Nodes[node].Inputs) > 0 {
		note = fmt.Sprintf("rows in=%d, %s", o.RowsIn, note)
	}
	if o.Entries > 0 {
		note += fmt.Sprintf(", state=%d entries in %s", o.Entries, humanize.IBytes(uint64(o.StateBytes)))
	}
	return "(" + note + ")"
}
