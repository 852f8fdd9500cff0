// Package factory says how each node of a plan is run: by which operator, and on which workers.
package factory

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/group"
	"streamsql/dyntable/operator/join"
	"streamsql/dyntable/operator/over"
	"streamsql/dyntable/operator/pattern"
	"streamsql/dyntable/operator/rowwise"
	"streamsql/dyntable/operator/topn"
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
		return keyed(plan.NoClock, changelog.Positions(len(inputs[0].Columns)))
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
		return keyed(plan.NoClock, n.Lookup.Keys, join.LookupKeys(n.Lookup))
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
		return keyed(plan.ProcessingTime, changelog.Positions(len(inputs[0].Columns)))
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

// New makes an instance of a node that is not a source.
func New(c *operator.Context) (operator.Operator, error) {
	switch n := c.Node; {
	case n.Filter != nil:
		return rowwise.NewFilter(c)
	case n.Project != nil && n.Project.Remember:
		return rowwise.Remember(c, changelog.Positions(len(c.Inputs[0].Columns)), rowwise.NewProject)
	case n.Project != nil:
		return rowwise.NewProject(c)
	case n.TableFunction != nil:
		return rowwise.NewTableFunction(c)
	case n.Union != nil:
		return rowwise.NewUnion(c), nil
	case n.Repeat != nil:
		return rowwise.NewRepeat(c), nil
	case n.Inserts != nil:
		return rowwise.NewInserts(c), nil
	case n.Upsert != nil:
		return topn.NewUpsert(c), nil
	case n.Aggregate != nil:
		return group.NewAggregate(c)
	case n.Join != nil:
		return join.New(c)
	case n.Lookup != nil && !c.Inputs[0].AppendOnly && !c.OneOff:
		return rowwise.Remember(c, n.Lookup.Keys, join.NewLookup)
	case n.Lookup != nil:
		return join.NewLookup(c)
	case n.TemporalJoin != nil:
		return join.NewTemporal(c)
	case n.TopN != nil:
		return topn.New(c), nil
	case n.Over != nil:
		return over.New(c)
	case n.Match != nil:
		return pattern.New(c)
	case n.Window != nil:
		return group.NewWindow(c), nil
	case n.Slide != nil:
		return group.NewSlide(c)
	case n.Late != nil:
		return group.NewLate(c), nil
	case n.Mark != nil:
		return rowwise.NewMark(c), nil
	case n.Session != nil:
		return group.NewSession(c)
	case n.CountWindow != nil:
		return group.NewCountWindow(c), nil
	case n.Expire != nil:
		return rowwise.NewExpire(c), nil
	}
	return nil, sqlerr.New(sqlerr.InternalError, "the plan has a node of no known kind")
}
