package dataflow

import "time"

// origin makes a reading of the monotonic clock alone, which costs half as much as time.Now.
var origin = time.Now()

// stopwatch divides a worker's time among the nodes, a batch at a time.
type stopwatch struct {
	// spent is by node, and nil if the flow is not timed.
	spent   []time.Duration
	current *node
	since   time.Duration
}

// charge counts the time from now on for n, which may be nil, and returns the node that it counted for.
func (s *stopwatch) charge(n *node) (previous *node) {
	if s.spent == nil {
		return nil
	}
	now := time.Since(origin)
	if previous = s.current; previous != nil {
		s.spent[previous.id] += now - s.since
	}
	s.current, s.since = n, now
	return previous
}
