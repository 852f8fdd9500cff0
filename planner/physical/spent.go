package physical

import (
	"math"

	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// findSpent looks for a time of one input of an inner join that the conditions keep near the end of
// a window of the other. No row comes for a window that has closed, so the first input's rows are of
// no use once the windows near them have. Its Column is the time's ID.
func (j *joining) findSpent(n *logical.Node) *plan.Spent {
	if j.kind != plan.Inner || !j.inputs[0].appendOnly() || !j.inputs[1].appendOnly() {
		return nil
	}
	for side := range j.inputs {
		fits := func(pair [2]column) bool {
			return pair[1-side].timing == timing{plan.EventTime, punctualEnd} && pair[side].ID != 0 && clausesBelow(n.Inputs[1-side]).Lateness == 0
		}
		for _, e := range j.rest {
			bound, ok := j.asBound(e, fits)
			reach := [2]int64{bound.high, -bound.low}[side]
			if ok && reach != math.MaxInt64 && reach != math.MinInt64 {
				// An eighth more allows for a day of 25 hours.
				return &plan.Spent{Input: side, Column: bound.times[side], Reach: reach + max(reach, -reach)/8}
			}
		}
	}
	return nil
}
