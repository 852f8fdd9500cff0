package group

import (
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// CanRestate reports whether a node's state has all the rows that it has emitted and not retracted.
func CanRestate(n *plan.Node) bool {
	return n.Aggregate != nil && n.Aggregate.Close == nil && !n.Aggregate.Emit.Discarding
}

// Restate emits those rows of one instance again, between two steps. None of its state may be evicted.
func Restate(c *operator.Context) error {
	a := &aggregator{groups: c.State.Map(), out: operator.NewEmitter(c)}
	for id := range a.groups.All {
		_, shown, result, _ := a.read(id)
		if err := a.replace(id, shown, nil, result); err != nil {
			return err
		}
	}
	return a.out.Flush()
}
