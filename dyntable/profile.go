package dyntable

import (
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/plan"
)

// Profile is the work that the nodes of a plan have done.
type Profile struct {
	Plan      *plan.Plan
	Operators []OperatorStatus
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

func operatorStatuses(stats []dataflow.Stats) []OperatorStatus {
	statuses := make([]OperatorStatus, len(stats))
	for id, s := range stats {
		statuses[id] = OperatorStatus{Node: id, RowsIn: s.RowsIn, RowsOut: s.RowsOut, StateBytes: s.StateBytes, Entries: s.Entries, Busy: s.Busy}
	}
	return statuses
}

// busyClock adds up the time in which a job works. It can be read in the middle
// of a step, so a job that is stuck in its sink shows as busy.
type busyClock struct {
	mu    sync.Mutex
	total time.Duration
	since time.Time
}

func (c *busyClock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Now()
}

func (c *busyClock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total, c.since = c.total+time.Since(c.since), time.Time{}
}

func (c *busyClock) read() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.total
	}
	return c.total + time.Since(c.since)
}
