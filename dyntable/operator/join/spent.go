package join

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// spending drops the rows of one input of a join as [plan.Spent] says. Each key has one timer, at
// which its list is written anew without the rows that are spent. The next is for when the rest
// will be, so a row is copied at most about once.
type spending struct {
	timers *state.Timers
	// place is that of the time among the stored columns, and grain what timers are rounded up to.
	place int
	grain int64
	kept  []byte
	ends  []int
}

// newSpending returns nil if there is nothing to drop by.
func newSpending(p *pairer) *spending {
	spent := p.spec.Spent
	if spent == nil || !slices.Contains(p.sides[spent.Input].stored, spent.Column) {
		return nil
	}
	return &spending{
		timers: p.ctx.State.Timers(), place: slices.Index(p.sides[spent.Input].stored, spent.Column),
		grain: max(spent.Reach/8, -spent.Reach/8, plan.Millisecond),
	}
}

func (j *join) setSpentTimer(time int64, h state.Hash, key []byte) {
	due := operator.Shift(time, j.spec.Spent.Reach)
	j.spending.timers.Set(operator.Shift(due, j.spending.grain-datetime.FloorMod(due, j.spending.grain)), h, key)
}

func (j *join) Advance() error {
	s, spent := j.spending, j.spec.Spent
	if s == nil || j.ctx.Ended() {
		return nil
	}
	reached := min(j.ctx.Progress.Watermarks[1-spent.Input], changelog.EndWatermark-2)
	lists := j.stores[spent.Input].lists
	return s.timers.Fire(reached, func(_ int64, h state.Hash, key []byte) error {
		latest := changelog.NoWatermark
		s.kept, s.ends = s.kept[:0], s.ends[:0]
		_ = j.each(spent.Input, h, key, func(row []byte, copies int64) error { // It cannot fail.
			value := row
			for range s.place {
				_, value = changelog.SplitValue(value)
			}
			if changelog.StartsWithNull(value) {
				return nil
			}
			if time, _ := changelog.ReadWord(value); operator.Shift(time, spent.Reach) > reached {
				s.kept = append(changelog.AppendWord(s.kept, copies), row...)
				s.ends, latest = append(s.ends, len(s.kept)), max(latest, time)
			}
			return nil
		})
		lists.Open(h, key).Clear()
		start := 0
		for _, end := range s.ends {
			copies, _ := changelog.ReadWord(s.kept[start:])
			lists.Append(h, key, s.kept[start:end], copies)
			start = end
		}
		if len(s.ends) > 0 {
			j.setSpentTimer(latest, h, key)
		}
		return nil
	})
}
