package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// Reached returns the watermark of a clock. For processing time it trails Env.Now
// by a millisecond, so that no row is ever at or behind it.
func (c *Context) Reached(clock plan.Clock) int64 {
	switch {
	case c.Ended():
		return changelog.EndWatermark
	case clock == plan.EventTime:
		return c.Progress.Watermark
	case clock == plan.ProcessingTime:
		return c.Env.Now - plan.Millisecond
	}
	return changelog.NoWatermark
}

// Mark returns the watermark by which a row is judged: the one just before it.
func (c *Context) Mark(clock plan.Clock, b *changelog.Batch, row int) int64 {
	switch {
	case clock != plan.EventTime:
		return changelog.NoWatermark
	case len(b.Marks) > 0:
		return max(b.Marks[row], c.Progress.Watermark)
	}
	return c.Progress.Watermark
}

// Fire fires the timers that a clock has reached, and sees to it that the next
// one on processing time gets its step.
func (c *Context) Fire(clock plan.Clock, timers *state.Timers, fire func(time int64, h state.Hash, payload []byte) error) error {
	err := timers.Fire(c.Reached(clock), fire)
	if clock == plan.ProcessingTime && timers.Earliest() != state.Never {
		c.Out.WakeAt(Shift(timers.Earliest(), plan.Millisecond))
	}
	return err
}

// WakeFor asks for a step when the first of some timers on the server's clock is due.
func (c *Context) WakeFor(timers *state.Timers) {
	if timers.Earliest() != state.Never {
		c.Out.WakeAt(timers.Earliest())
	}
}

// Shift adds a duration to a time. It saturates, and leaves the infinities as they are.
func Shift(time, duration int64) int64 {
	sum := time + duration
	switch {
	case time == changelog.NoWatermark || time == changelog.EndWatermark:
		return time
	case duration > 0 && sum < time:
		return changelog.EndWatermark
	case duration < 0 && sum > time:
		return changelog.NoWatermark
	}
	return sum
}

// OpenRows returns the rows whose window has not closed for good.
func (c *Context) OpenRows(dst []int32, window plan.Close, b *changelog.Batch) []int32 {
	dst = dst[:0]
	for i, end := range b.Cols[window.End].Words {
		if end > Shift(c.Mark(window.Clock, b, i), plan.Millisecond-window.Lateness) {
			dst = append(dst, int32(i))
		}
	}
	return dst
}

// InRange leaves out the infinities, and times so far out that bounds could overflow.
func InRange(t int64) bool { return t > -1<<61 && t < 1<<61 }
