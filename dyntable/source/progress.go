package source

import (
	"slices"

	"streamsql/connectors"
)

// Acknowledge tells the input's source that a record of it is durable. Unlike
// the other methods, it may be called while the input is being read.
func (in *Input) Acknowledge(record *Record) {
	if in.outside == nil {
		return
	}
	source, ok := in.outside.Source.(connectors.Acknowledged)
	if !ok {
		return
	}
	positions := map[string][]byte{}
	for _, p := range record.Partitions {
		if p.Done || p.Position != nil {
			positions[p.Name] = p.Position
		}
	}
	source.Durable(positions)
}

// Behind reports whether an unbounded input may still hold some of what it had when it was opened.
func (s *Set) Behind() bool {
	return slices.ContainsFunc(s.Inputs, func(in *Input) bool {
		if in.outside == nil || in.outside.Bounded {
			return false
		}
		source, knows := in.outside.Source.(connectors.Backlogged)
		return !knows || slices.ContainsFunc(in.live, func(p *Partition) bool { return source.Behind(p.Name, p.Position) })
	})
}
