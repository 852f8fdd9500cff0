package expr

import (
	"slices"

	"streamsql/changelog"
)

// program is the Evaluator: a list of nodes, each of which fills one vector.
//
// A row that fails is NULL from then on, so no later kernel looks at it, and its
// error travels beside the vector until a result reports it or a branch that the
// row did not take drops it.
type program struct {
	root    scope
	results []*node
	values  []*changelog.Vector
	errs    []RowError
}

func (p *program) Eval(b *changelog.Batch) ([]*changelog.Vector, []RowError) {
	p.root.input = b
	p.root.run(b.Len())
	p.errs = p.errs[:0]
	for i, n := range p.results {
		p.values[i] = n.value
		p.errs = append(p.errs, n.errs...)
	}
	if len(p.errs) == 0 {
		return p.values, nil
	}
	return p.values, tidyErrors(p.errs)
}

// scope is a set of rows and the nodes that are computed for them, in order:
// the batch itself, or those rows of the parent that take a branch.
type scope struct {
	nodes  []*node
	input  *changelog.Batch
	parent *scope
	rows   []int32
}

func (s *scope) run(rows int) {
	for _, n := range s.nodes {
		n.run(rows)
	}
}

// node computes one term.
type node struct {
	scope *scope
	run   func(rows int)
	// value and errs are the last run's result. value is usually &out.
	value *changelog.Vector
	errs  []RowError
	out   changelog.Vector
	// constant is the value of every row, if that is known when compiling.
	constant *changelog.Vector
}

// setConstant repeats value 0 of v. Words are written only when a batch is the longest yet.
func (n *node) setConstant(v *changelog.Vector) {
	n.constant, n.value, n.errs = v, &n.out, nil
	n.out = changelog.Vector{Type: n.out.Type, Data: v.Data}
	words, null := v.Words[:1:1], v.IsNull(0)
	n.run = func(rows int) {
		if len(words) < rows {
			words = slices.Repeat(words[:1], max(rows, min(2*len(words), changelog.BatchRows)))
		}
		n.out.Words = words[:rows]
		if null {
			n.out.Nulls = n.out.Nulls[:0]
			for range (rows + 63) / 64 {
				n.out.Nulls = append(n.out.Nulls, ^uint64(0))
			}
			n.out.Nulls.Truncate(rows)
		}
	}
}

// precompute turns a node with constant arguments into a constant, unless it fails.
func (n *node) precompute(args []*node) {
	for _, arg := range args {
		arg.run(1)
	}
	if n.run(1); len(n.errs) == 0 {
		result := *n.value
		n.setConstant(&result)
	}
}

// relabel gives arg's values the node's type.
func (n *node) relabel(arg *node) {
	t := n.out.Type
	n.run = func(int) {
		n.out, n.errs = *arg.value, arg.errs
		n.out.Type = t
	}
}

// importFrom picks this scope's rows out of a node of the parent scope.
func (n *node) importFrom(source *node) {
	if source.constant != nil {
		n.setConstant(source.constant)
		return
	}
	n.run = func(rows int) {
		n.value, n.errs = source.value, n.errs[:0]
		if rows < source.value.Len() {
			n.out.Gather(source.value, n.scope.rows)
			n.value = &n.out
		}
		for _, e := range source.errs {
			if at, found := slices.BinarySearch(n.scope.rows, e.Row); found {
				n.errs = append(n.errs, RowError{Row: int32(at), Err: e.Err})
			}
		}
	}
}

// apply runs a kernel on the arguments.
func (n *node) apply(kernel Kernel, args []*node, strict bool) {
	f := &Frame{Out: &n.out, Args: make([]*changelog.Vector, len(args))}
	n.run = func(rows int) {
		f.begin(rows)
		for i, arg := range args {
			f.Args[i] = arg.value
			if strict {
				n.out.Nulls.Or(arg.value.Nulls)
			}
			for _, e := range arg.errs {
				f.errs = append(f.errs, e)
				n.out.Nulls.Set(int(e.Row))
			}
		}
		kernel(f)
		n.errs = tidyErrors(f.errs)
	}
}

func (f *Frame) begin(rows int) {
	f.Len, f.errs = rows, f.errs[:0]
	f.Out.Reset()
}

// inner is a strict kernel that another kernel calls.
type inner struct {
	Frame
	kernel Kernel
}

func newInner(kernel Kernel, result changelog.Type) *inner {
	return &inner{Frame: Frame{Out: changelog.NewVector(result)}, kernel: kernel}
}

func (k *inner) call(args ...*changelog.Vector) (*changelog.Vector, []RowError) {
	k.begin(args[0].Len())
	k.Args = append(k.Args[:0], args...)
	for _, arg := range args {
		k.Out.Nulls.Or(arg.Nulls)
	}
	k.kernel(&k.Frame)
	return k.Out, k.errs
}
