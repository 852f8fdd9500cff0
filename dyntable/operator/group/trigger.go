package group

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// trigger decides when a group's result is emitted before its window closes.
type trigger struct {
	plan.Emit
}

func newTrigger(emit plan.Emit, windowed bool) trigger {
	if !windowed && emit.Every == 0 && emit.EveryRows == 0 && emit.When == nil {
		emit.OnUpdate = true
	}
	return trigger{Emit: emit}
}

// byRow reports whether a single row can fire the trigger.
func (t *trigger) byRow() bool { return t.EveryRows > 0 || t.When != nil || t.eachRow() }

// eachRow reports whether every row gives a result. Results that replace one another can wait for the
// end of the step, but those that are appended would then depend on where steps end.
func (t *trigger) eachRow() bool { return t.OnUpdate && t.Discarding }

// fires reports whether row i, which makes pending rows since the last result, fires the trigger.
func (t *trigger) fires(b *changelog.Batch, i int, pending int64) bool {
	return t.eachRow() || t.EveryRows > 0 && pending >= t.EveryRows || t.When != nil && b.Cols[*t.When].IsTrue(i)
}

func (t *trigger) evicts() bool { return t.KeepRows > 0 || t.KeepTime > 0 }

// surplus returns the first of some rows that are ordered by time, and whether EVICT removes it.
func (t *trigger) surplus(rows state.Set) (oldest state.Item, ok bool) {
	oldest, ok = rows.First()
	if ok && t.KeepTime > 0 {
		newest, _ := rows.Last()
		return oldest, state.ReadTime(oldest.Key) <= operator.Shift(state.ReadTime(newest.Key), -t.KeepTime)
	}
	return oldest, t.KeepRows > 0 && rows.Len() > t.KeepRows
}

// nextTick returns the next multiple of the trigger's period after now.
func (t *trigger) nextTick(now int64) int64 { return floorTo(now, t.Every) + t.Every }
