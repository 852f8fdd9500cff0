package operator

import (
	"math"

	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// maxCompared is the last rank up to which a top-N compares all that a partition showed with all that it shows.
const maxCompared = 128

// shifts reports whether a top-N finds its changes at the two ends of its range. That needs
// rows whose output does not change when they move within it.
func shifts(c *Context) bool {
	spec := c.Node.TopN
	return !c.OneOff && spec.Close == nil && spec.Ranking == plan.RowNumber && !spec.WithRank && spec.Last > maxCompared
}

// shift adds copies of the row in t.order and t.row, or removes them, and notes in t.shifted the rows that this shows and hides.
func (t *topN) shift(rows state.Set, weight int64) {
	if weight > 0 {
		rows.Add(t.order, t.row, weight)
	} else {
		weight = max(weight, -rows.Count(t.order, t.row))
	}
	t.shown = append(append(t.shown[:0], t.order...), t.row...)
	position, copies := rows.Rank(t.shown), max(weight, -weight)
	if copies == 0 {
		return
	}
	t.shiftEnd(rows, t.spec.Last, position, copies, weight/copies)
	t.shiftEnd(rows, t.spec.Offset, position, copies, -weight/copies)
	if weight < 0 {
		rows.Add(t.order, t.row, weight)
	}
}

// shiftEnd notes, with a sign, how the rows before end differ from what they would be without the copies at position.
func (t *topN) shiftEnd(rows state.Set, end, position, copies, sign int64) {
	if position >= end {
		return
	}
	t.shifted.AddRow(t.row, sign*min(copies, end-position))
	for at := max(end, position+copies); end < math.MaxInt64-copies && at < end+copies; {
		item, nth, ok := rows.At(at)
		if !ok {
			return
		}
		displaced := min(item.Count-nth, end+copies-at)
		t.shifted.AddRow(item.Value, -sign*displaced)
		at += displaced
	}
}
