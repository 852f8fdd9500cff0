// Package operator holds the operators that plans are made of.
//
// An operator is synchronous, and knows nothing of goroutines, checkpoints or
// eviction. The runtime makes one instance of a node for each worker, deals the
// rows of a keyed node out by [Shape.Partition], and drives each instance in rounds:
// any number of Push calls, and then Advance. A step is some rounds and then Flush.
// Whatever an operator must remember past Flush is in its [state.Scope].
//
// An operator emits a retraction only after the row that it retracts.
package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// Operator takes the changes of its inputs. An error ends the whole run; a row that
// cannot be computed goes to [Output.Fail] instead.
type Operator interface {
	// Push takes a batch, which is lent until it returns.
	Push(input int, b *changelog.Batch) error
}

// Advancer is a keyed operator that acts on time.
type Advancer interface {
	// Advance emits what [Context.Reached] now closes, and frees it. It is called
	// once in every round, after the round's rows, whether or not time has moved.
	Advance() error
}

// Flusher is a keyed operator that gathers the changes of a step.
type Flusher interface {
	// Flush emits the step's net changes.
	Flush() error
}

// Holder is an operator that gathers much outside its state until it is flushed.
type Holder interface {
	// Held returns about how many bytes that is.
	Held() int64
}

// Output takes what an operator produces.
type Output interface {
	// Emit lends a batch to the next operators.
	Emit(b *changelog.Batch) error
	// Fail adds weight copies of an error, or takes them back if it is negative. The
	// row that caused it is the given row of cols, which may be nil.
	Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int)
	// Late counts a row that came too late.
	Late(b *changelog.Batch, row int)
	// WakeAt asks for a step no later than a time of the server's clock. The request
	// lasts until the next round, so Advance repeats it.
	WakeAt(time int64)
}

// Progress is how far a node's inputs have come. During Push it is as the last
// round left it; during Advance and Flush it includes this round.
type Progress struct {
	// Watermark is that of all inputs together.
	Watermark int64
	// Watermarks has that of each input by itself.
	Watermarks []int64
	// Ended says, for each input, that it will bring nothing more.
	Ended []bool
}

// Context is what an instance of an operator works with.
type Context struct {
	Node   *plan.Node
	Inputs []*plan.Node
	// Env.Now is the time of the round. It never goes back.
	Env *expr.Env
	// State is nil unless the node is keyed.
	State    *state.Scope
	Progress *Progress
	Out      Output
	// OneOff says that this is a plain query: its only Flush comes after its inputs have ended.
	OneOff bool
	// Versions says that a temporal join may read the output, so that changes to a
	// key must not be collapsed.
	Versions bool
	// TTL is how long a key that no row touches is kept, or 0 for ever.
	TTL int64
	// Finder opens the outside table of a lookup.
	Finder func(*plan.Lookup) (*Finder, error)
}

// Ended reports whether all inputs have ended.
func (c *Context) Ended() bool {
	for _, ended := range c.Progress.Ended {
		if !ended {
			return false
		}
	}
	return true
}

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

// wakeFor asks for a step when the first of some timers on the server's clock is due.
func (c *Context) wakeFor(timers *state.Timers) {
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

// appendOrder appends bytes that sort as row i of b does under an ordering.
func appendOrder(dst []byte, order []changelog.SortKey, b *changelog.Batch, i int) []byte {
	for _, key := range order {
		dst = changelog.AppendSortKey(dst, b.Cols[key.Column], i, key.Descending, key.NullsFirst)
	}
	return dst
}
