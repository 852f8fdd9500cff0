package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"

	_ "streamsql/dyntable/expr/function" // Plans name these functions.
)

// Shape is what the runtime must know to run a node.
type Shape struct {
	// Partition is nil for a node that keeps no state, and runs on whichever worker has
	// the rows. Otherwise it has, for each input, the columns whose hash picks the worker;
	// the operator keeps its state under that hash.
	Partition [][]int
	// Lag is how far the node's watermark trails that of its inputs.
	Lag int64
	// Clock is the clock that the node acts on.
	Clock plan.Clock
}

// ShapeOf returns the shape of a node that is not a source.
func ShapeOf(n *plan.Node, inputs []*plan.Node) Shape {
	keyed := func(clock plan.Clock, columns ...[]int) Shape { return Shape{Partition: columns, Clock: clock} }
	switch {
	case n.Project != nil && n.Project.Remember:
		return keyed(plan.NoClock, allColumns(inputs[0]))
	case n.Upsert != nil:
		return keyed(plan.NoClock, n.Key)
	case n.Aggregate != nil && n.Aggregate.Close != nil && n.Aggregate.Close.Window != nil:
		return keyed(plan.NoClock, n.Aggregate.Close.Window)
	case n.Aggregate != nil:
		return keyed(closeClock(n.Aggregate.Close), n.Aggregate.Keys)
	case n.Join != nil:
		return joinShape(n.Join)
	case n.Lookup != nil && n.Lookup.By != nil:
		return keyed(plan.NoClock, n.Lookup.Keys)
	case n.Lookup != nil:
		return keyed(plan.NoClock, n.Lookup.Keys, lookupKeys(n.Lookup))
	case n.TemporalJoin != nil:
		return keyed(plan.EventTime, n.TemporalJoin.Keys[:]...)
	case n.TopN != nil && n.TopN.First != nil:
		return keyed(n.TopN.First.Clock, n.TopN.PartitionBy)
	case n.TopN != nil:
		return keyed(closeClock(n.TopN.Close), n.TopN.PartitionBy)
	case n.Over != nil && n.Over.Time != nil:
		return keyed(n.Over.Time.Clock, n.Over.PartitionBy)
	case n.Over != nil:
		return keyed(plan.NoClock, n.Over.PartitionBy)
	case n.Match != nil:
		return Shape{Partition: [][]int{n.Match.PartitionBy}, Clock: n.Match.Time.Clock, Lag: n.Match.Lag()}
	case n.Slide != nil:
		return keyed(n.Slide.Window.Time.Clock, n.Slide.Keys)
	case n.Session != nil:
		return keyed(n.Session.Time.Clock, n.Session.PartitionBy)
	case n.CountWindow != nil:
		return keyed(plan.NoClock, n.CountWindow.PartitionBy)
	case n.Expire != nil:
		return keyed(plan.ProcessingTime, allColumns(inputs[0]))
	case n.Late != nil || n.Mark != nil:
		return Shape{Clock: plan.EventTime}
	}
	return Shape{}
}

func joinShape(j *plan.Join) Shape {
	switch {
	case j.Interval != nil:
		return Shape{Partition: j.Keys[:], Clock: j.Interval.Clock, Lag: j.Interval.Lag()}
	case j.Close != nil:
		return Shape{Partition: j.Keys[:], Clock: j.Close[0].Clock}
	}
	return Shape{Partition: j.Keys[:]}
}

func closeClock(c *plan.Close) plan.Clock {
	if c == nil {
		return plan.NoClock
	}
	return c.Clock
}

func allColumns(n *plan.Node) []int { return changelog.Positions(len(n.Columns)) }

func typesOf(n *plan.Node) []changelog.Type { return changelog.TypesOf(n.Columns) }

// New makes an instance of a node that is not a source.
func New(c *Context) (Operator, error) {
	switch n := c.Node; {
	case n.Filter != nil:
		return newFilter(c)
	case n.Project != nil && n.Project.Remember:
		return newRemembering(c, allColumns(c.Inputs[0]), newProject)
	case n.Project != nil:
		return newProject(c)
	case n.TableFunction != nil:
		return newTableFunction(c)
	case n.Union != nil:
		return union{c.Out}, nil
	case n.Repeat != nil:
		return newRepeat(c), nil
	case n.Inserts != nil:
		return newInserts(c), nil
	case n.Upsert != nil:
		return newUpsert(c), nil
	case n.Aggregate != nil:
		return newAggregator(c)
	case n.Join != nil && n.Join.Interval != nil:
		return newIntervalJoin(c)
	case n.Join != nil && n.Join.Close != nil:
		return newWindowJoin(c)
	case n.Join != nil && n.Join.Threshold != nil:
		return newThresholdJoin(c), nil
	case n.Join != nil:
		return newJoin(c, n.Join)
	case n.Lookup != nil && !c.Inputs[0].AppendOnly && !c.OneOff:
		return newRemembering(c, n.Lookup.Keys, newLookup)
	case n.Lookup != nil:
		return newLookup(c)
	case n.TemporalJoin != nil:
		return newTemporalJoin(c)
	case n.TopN != nil && n.TopN.First != nil:
		return newKeepFirst(c), nil
	case n.TopN != nil && n.TopN.TakesFirst() && c.OneOff && c.Inputs[0].AppendOnly:
		return &limit{subset: newSubset(c), spec: n.TopN}, nil
	case n.TopN != nil:
		return newTopN(c), nil
	case n.Over != nil:
		return newOver(c)
	case n.Match != nil:
		return newMatch(c)
	case n.Window != nil:
		return newWindow(c), nil
	case n.Slide != nil:
		return newSlide(c)
	case n.Late != nil:
		return newLate(c), nil
	case n.Mark != nil:
		return newMarker(c), nil
	case n.Session != nil:
		return newSession(c)
	case n.CountWindow != nil:
		return newCountWindow(c), nil
	case n.Expire != nil:
		return newExpire(c), nil
	}
	return nil, sqlerr.New(sqlerr.InternalError, "the plan has a node of no known kind")
}
