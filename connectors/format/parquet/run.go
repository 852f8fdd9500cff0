package parquet

import (
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// Run is some rows of a file. Runs may be decoded at the same time, while reading goes on.
type Run struct {
	// First is the number of its first row, counted from 0.
	First int64
	Rows  int
	// Last says that the file has no more.
	Last bool

	file *File
	// pieces has the slots of each leaf.
	pieces [][]piece
}

// Fault is a value that cannot be read, and stands as a NULL.
type Fault struct {
	// Row counts within the run.
	Row    int
	Column string
	Err    *sqlerr.Error
}

// Decode fills an empty vector for each selected column, and returns the first fault of each row that has one, in order.
// If the data is too damaged for that, it returns only that fault, and ok is false.
func (r *Run) Decode(cols []*changelog.Vector) (faults []Fault, ok bool) {
	// Runs that share pages begin at different columns, so that they seldom wait for each other.
	for i := range r.pieces {
		pieces := r.pieces[(i+int(r.First/changelog.BatchRows))%len(r.pieces)]
		row := -1
		for _, p := range pieces {
			if err := p.decode(); err != nil {
				return []Fault{{Column: p.path, Err: err}}, false
			}
		}
		if slices.ContainsFunc(pieces, func(p piece) bool { return p.faults != nil }) {
			for _, p := range pieces {
				for slot := p.from; slot < p.to; slot++ {
					if p.reps[slot] == 0 {
						row++
					}
					if err := p.faults[p.index[slot]]; err != nil {
						faults = append(faults, Fault{max(row, 0), p.path, err})
					}
				}
			}
		}
	}
	for i, n := range r.file.columns {
		switch {
		case n == nil:
			for range r.Rows {
				cols[i].AppendNull()
			}
		case n.children == nil:
			gather(cols[i], r.pieces[n.leaves[0]])
		case !r.assemble(cols[i], n):
			return []Fault{{Column: n.Name, Err: malformed("the levels of nested values do not agree")}}, false
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Or(a.Row-b.Row, cmp.Compare(a.Column, b.Column)) })
	return slices.CompactFunc(faults, func(a, b Fault) bool { return a.Row == b.Row }), true
}

// gather copies bytes only if they are in several pages, and not in one dictionary.
func gather(v *changelog.Vector, pieces []piece) {
	if first := pieces[0]; !slices.ContainsFunc(pieces, func(p piece) bool { return p.vector != first.vector }) {
		index := slices.Clip(first.index[first.from:first.to])
		for _, p := range pieces[1:] {
			index = append(index, p.index[p.from:p.to]...)
		}
		v.Gather(first.vector, index)
		return
	}
	for _, p := range pieces {
		v.AppendRows(p.vector, p.index[p.from:p.to])
	}
}

// slots are those of one leaf in a run, with the place of the next.
type slots struct {
	values     *changelog.Vector
	defs, reps []uint8
	at         int
}

// assembler puts nested values together from the slots of their leaves.
type assembler struct {
	*node
	// all has the slots of every leaf, and first those that tell this node's shape.
	all      []slots
	first    *slots
	children []*assembler
	parts    []*changelog.Vector
	order    []int32
}

func newAssembler(n *node, all []slots) *assembler {
	if n == nil {
		return nil
	}
	a := &assembler{node: n, all: all, first: &all[n.leaves[0]], parts: changelog.NewParts(n.Type)}
	for _, child := range n.children {
		a.children = append(a.children, newAssembler(child, all))
	}
	return a
}

func (r *Run) assemble(v *changelog.Vector, n *node) bool {
	all := make([]slots, len(r.pieces))
	for _, i := range n.leaves {
		s := &all[i]
		s.values = changelog.NewVector(r.file.leaves[i].to)
		gather(s.values, r.pieces[i])
		for _, p := range r.pieces[i] {
			s.defs, s.reps = append(s.defs, p.defs[p.from:p.to]...), append(s.reps, p.reps[p.from:p.to]...)
		}
	}
	a := newAssembler(n, all)
	for range r.Rows {
		if !a.next(v) {
			return false
		}
	}
	return !slices.ContainsFunc(all, func(s slots) bool { return s.at != len(s.defs) })
}

// next adds the next value to v, and reports whether there was one.
func (a *assembler) next(v *changelog.Vector) bool {
	s := a.first
	if s.at >= len(s.defs) {
		return false
	}
	if a.children == nil {
		v.AppendFrom(s.values, s.at)
		s.at++
		return true
	}
	for _, part := range a.parts {
		part.Reset()
	}
	def, isRow := s.defs[s.at], a.Type.Kind == changelog.Row
	more := def > a.def || def == a.def && isRow
	if !more {
		for _, i := range a.leaves {
			a.all[i].at++
		}
	}
	for ; more; more = !isRow && s.at < len(s.reps) && s.reps[s.at] >= a.rep {
		for i, child := range a.children {
			if child == nil {
				a.parts[i].AppendNull()
			} else if !child.next(a.parts[i]) {
				return false
			}
		}
	}
	if def < a.def {
		v.AppendNull()
	} else {
		a.order = format.AppendNested(v, a.parts, a.order)
	}
	return true
}
