package expr

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/unsafecast"
)

// expandIn spells IN as comparisons, for a list that differs from row to row.
func expandIn(e *Expr) *Expr {
	fixed, alternatives := []*Expr{e.Args[0]}, []*Expr{nil}
	for _, item := range e.Args[1:] {
		if readsRow(item) {
			alternatives = append(alternatives, predicate("=", e.Args[0], item))
		} else {
			fixed = append(fixed, item)
		}
	}
	if len(fixed) > 1 {
		alternatives[0] = e.WithArgs(fixed...)
	}
	return Or(alternatives...)
}

// inKernel tests whether Args[0] is in the list, or that it is not.
func inKernel(list *changelog.Vector, negated bool) Kernel {
	var words valueSet[int64]
	var strings valueSet[string]
	canonical, fixed, hasNull := list.Type.Canonical(), list.Type.Kind.Layout() == changelog.Fixed, false
	for i := range list.Len() {
		switch {
		case list.IsNull(i):
			hasNull = true
		case !canonical:
			strings.add(string(changelog.AppendSortKey(nil, list, i, false, false)))
		case fixed:
			words.add(list.Words[i])
		default:
			strings.add(list.Text(i))
		}
	}
	var key []byte
	return func(f *Frame) {
		out, v := f.Words(), f.Args[0]
		for i := range out {
			var found bool
			switch {
			case !canonical:
				key = changelog.AppendSortKey(key[:0], v, i, false, false)
				found = strings.has(unsafecast.String(key))
			case fixed:
				found = words.has(v.Words[i])
			default:
				found = strings.has(v.Text(i))
			}
			if out[i] = 0; found != negated {
				out[i] = 1
			}
			if !found && hasNull || v.IsNull(i) {
				f.Out.Nulls.Set(i)
			}
		}
	}
}

// valueSet is a list while it is short, and then a hash table.
type valueSet[T comparable] struct {
	few  []T
	many map[T]struct{}
}

func (s *valueSet[T]) add(x T) {
	const short = 8
	if len(s.few) < short {
		s.few = append(s.few, x)
		return
	}
	if s.many == nil {
		s.many = make(map[T]struct{})
		for _, x := range s.few {
			s.many[x] = struct{}{}
		}
	}
	s.many[x] = struct{}{}
}

func (s *valueSet[T]) has(x T) bool {
	if s.many == nil {
		return slices.Contains(s.few, x)
	}
	_, found := s.many[x]
	return found
}

// quantifiedKernel computes x operator ANY (array), or ALL.
func quantifiedKernel(op Op, operator *Function, site *Site) Kernel {
	elem := site.Args[1].Elem()
	elems := changelog.NewVector(elem)
	membership := op == OpAny && operator.Name == "=" || op == OpAll && operator.Name == "<>"
	if array, ok := site.Constant(1); ok && membership && len(array.Bytes(0)) > 0 {
		elems.ReadAll(array.Bytes(0))
		return inKernel(elems, op == OpAll)
	}
	test := operator.Kernel(&Site{Env: site.Env, Args: []changelog.Type{site.Args[0], elem}, Result: site.Result})
	q := &quantifier{test: newInner(test, site.Result), operands: changelog.NewVector(site.Args[0]), elems: elems}
	if op == OpAny {
		q.decisive = 1
	}
	return q.run
}

// quantifier pairs each operand with each element of its array, and tests a batch of pairs at a time.
type quantifier struct {
	test            *inner
	operands, elems *changelog.Vector
	// owners has the row of each pair.
	owners   []int32
	decisive int64
}

func (q *quantifier) run(f *Frame) {
	words, arrays := f.Words(), f.Args[1]
	f.Out.Nulls.Or(arrays.Nulls)
	for i := range words {
		if words[i] = q.decisive ^ 1; !f.Out.IsNull(i) {
			q.elems.ReadAll(arrays.Bytes(i))
		}
		for len(q.owners) < q.elems.Len() {
			q.owners = append(q.owners, int32(i))
		}
		if len(q.owners) >= changelog.BatchRows || i == len(words)-1 {
			q.flush(f)
		}
	}
}

func (q *quantifier) flush(f *Frame) {
	q.operands.Gather(f.Args[0], q.owners)
	results, errs := q.test.call(q.operands, q.elems)
	words := f.Out.Words
	for k, row := range q.owners {
		if results.Words[k] == q.decisive && !results.IsNull(k) {
			words[row] = q.decisive
		}
	}
	for _, e := range errs {
		if row := q.owners[e.Row]; words[row] != q.decisive {
			f.Fail(int(row), e.Err)
		}
	}
	for k, row := range q.owners {
		if results.IsNull(k) && words[row] != q.decisive {
			f.Out.Nulls.Set(int(row))
		}
	}
	q.elems.Reset()
	q.owners = q.owners[:0]
}
