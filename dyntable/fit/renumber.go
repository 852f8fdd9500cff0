package fit

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
)

// Scopes returns the numbers under which the new plan's nodes keep their state, and gives the
// conversion its own. Old has those of the old plan, or is nil if they are the nodes' IDs.
func (f *Fit) Scopes(old []int) (scopes []int) {
	for _, at := range f.Nodes {
		if at >= 0 && old != nil {
			at = old[at]
		}
		scopes = append(scopes, at)
	}
	if f.restates() {
		f.Conversion.Scope = scopes[slices.Index(f.Nodes, f.base)]
	}
	return scopes
}

// Frontiers returns those of the new plan's nodes and outputs, given those of the old.
func (f *Fit) Frontiers(old []dataflow.Frontier) (frontiers []dataflow.Frontier) {
	for id, at := range f.Nodes {
		frontier := dataflow.Frontier{Watermark: changelog.NoWatermark}
		if inputs := f.fresh.Nodes[id].Inputs; at >= 0 {
			frontier = old[at]
		} else if len(inputs) == 1 {
			frontier = frontiers[inputs[0]]
		}
		frontiers = append(frontiers, frontier)
	}
	for _, out := range f.fresh.Outputs {
		frontiers = append(frontiers, frontiers[out.Node])
	}
	return frontiers
}

// Renumber moves the values of a map from the old numbers to the new.
func Renumber[V any](counterparts []int, old map[int]V) map[int]V {
	moved := map[int]V{}
	for id, at := range counterparts {
		if value, ok := old[at]; ok {
			moved[id] = value
		}
	}
	return moved
}
