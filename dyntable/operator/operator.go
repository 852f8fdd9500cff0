// Package operator says what an operator is, and holds the parts that operators share.
// The operators themselves are in rowwise, join, group, topn, over and pattern, and factory
// picks the one for a node of a plan.
//
// An operator is synchronous, and knows nothing of goroutines, checkpoints or
// eviction. The runtime makes one instance of a node for each worker, deals the
// rows of a keyed node out by their keys, and drives each instance in rounds:
// any number of Push calls, and then Advance. A step is some rounds and then Flush.
// Whatever an operator must remember past Flush is in its [state.Scope].
//
// An operator emits a retraction only after the row that it retracts.
package operator

import (
	"time"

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

// Types returns those of the node's columns.
func (c *Context) Types() []changelog.Type { return changelog.TypesOf(c.Node.Columns) }

// InputTypes returns those of an input's columns.
func (c *Context) InputTypes(input int) []changelog.Type {
	return changelog.TypesOf(c.Inputs[input].Columns)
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

// AppendOrder appends bytes that sort as row i of b does under an ordering.
func AppendOrder(dst []byte, order []changelog.SortKey, b *changelog.Batch, i int) []byte {
	for _, key := range order {
		dst = changelog.AppendSortKey(dst, b.Cols[key.Column], i, key.Descending, key.NullsFirst)
	}
	return dst
}

// Finder is one instance's way into the outside table of a lookup.
type Finder struct {
	// Find adds to out the rows that have some keys, and perhaps others. Out has Columns:
	// those of the lookup, and then the key.
	Find    func(keys, out *changelog.Batch) error
	Columns []changelog.Column
	// CacheRows is how many rows the instance may cache, each for CacheFor. A key that
	// has none counts as one, and is cached only with CacheMissing.
	CacheRows    int64
	CacheFor     time.Duration
	CacheMissing bool
}
