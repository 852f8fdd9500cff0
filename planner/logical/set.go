package logical

import (
	"math/bits"
	"slices"

	"streamsql/dyntable/expr"
)

// Set is a set of IDs. The zero value is empty.
type Set []uint64

// SetOf returns the set of ids.
func SetOf(ids ...ID) Set {
	var s Set
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

// IDSet returns the set of the IDs of columns.
func IDSet(columns []Column) Set {
	var s Set
	for _, c := range columns {
		s.Add(c.ID)
	}
	return s
}

// ColumnsOf returns the columns that the expressions read.
func ColumnsOf(exprs ...*expr.Expr) Set {
	var s Set
	for _, e := range exprs {
		EachColumn(e, s.Add)
	}
	return s
}

// Add puts id into the set.
func (s *Set) Add(id ID) {
	if missing := id/64 + 1 - len(*s); missing > 0 {
		*s = append(*s, make(Set, missing)...)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

// Has reports whether id is in the set.
func (s Set) Has(id ID) bool { return s.word(id/64)>>(id%64)&1 != 0 }

// Empty reports whether the set has no member.
func (s Set) Empty() bool { return s.Within(nil) }

// Within reports whether every member of s is in o.
func (s Set) Within(o Set) bool {
	for i, word := range s {
		if word&^o.word(i) != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets have a member in common.
func (s Set) Meets(o Set) bool {
	for i, word := range s {
		if word&o.word(i) != 0 {
			return true
		}
	}
	return false
}

// Union returns a new set of the members of either.
func (s Set) Union(o Set) Set {
	union := make(Set, max(len(s), len(o)))
	for i := range union {
		union[i] = s.word(i) | o.word(i)
	}
	return union
}

// Without returns a new set of the members of s that are not in o.
func (s Set) Without(o Set) Set {
	rest := slices.Clone(s)
	for i := range rest {
		rest[i] &^= o.word(i)
	}
	return rest
}

// Intersect returns a new set of the members of both.
func (s Set) Intersect(o Set) Set { return s.Without(s.Without(o)) }

// IDs returns the members in order.
func (s Set) IDs() []ID {
	var ids []ID
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, i*64+bits.TrailingZeros64(word))
		}
	}
	return ids
}

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// OutputSet returns the IDs of [Node.Output].
func (n *Node) OutputSet() Set { return IDSet(n.Output()) }

// ReadSet returns the columns that n itself reads.
func (n *Node) ReadSet() Set {
	var s Set
	n.Reads(s.Add)
	return s
}

// Free returns the columns that the tree reads and does not define.
func (n *Node) Free() Set {
	var read, defined Set
	n.Walk(func(n *Node) {
		n.Reads(read.Add)
		n.Visit(Visitor{Define: func(c *Column) { defined.Add(c.ID) }})
	})
	return read.Without(defined)
}

// HasExpr reports whether test holds for one of n's own expressions.
func (n *Node) HasExpr(test func(*expr.Expr) bool) bool {
	found := false
	n.Visit(Visitor{Expr: func(e **expr.Expr) { found = found || test(*e) }})
	return found
}

// Contains reports whether test holds for a node of the tree.
func (n *Node) Contains(test func(*Node) bool) bool {
	found := false
	n.Walk(func(n *Node) { found = found || test(n) })
	return found
}
