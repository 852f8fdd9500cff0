package pattern

import (
	"strings"
	"unicode/utf8"
)

type kind uint8

const (
	kindSequence kind = iota
	kindAlternation
	kindLiteral
	kindClass
	kindRepeat
	kindGroup
	kindAssertion
	kindLookaround
	kindReference
)

// preference chooses among the matches that start at one place. As a set of bits, it lists several.
type preference uint8

const (
	firstListed preference = iota
	longest
	shortest
	mixed = longest | shortest
)

// unbounded is any width at which knowing it is of no use.
const unbounded = 1 << 10

// endless is the max of a repeat that has none.
const endless = -1

// node is a part of a regular expression. The constructors work out its traits from those of its subs.
type node struct {
	kind kind
	subs []*node

	text     string
	class    *class
	min, max int
	// reluctant says that a repeat tries the fewest copies first.
	reluctant bool
	// arg is the number of a group or of the group referred to, or an assertion.
	arg                         int
	ignoreCase, behind, negated bool

	traits
	// look is the compiled form of a lookaround.
	look *lookaround
	// code has where the node is in the simulator's program for each direction.
	code [2]struct{ entry, exit int }
}

type traits struct {
	// prefer is PostgreSQL's preference: that of the first quantifier or alternation. Prefers has them all.
	prefer, prefers preference
	// These say that the node holds a group, lookaround or a back reference.
	captures, looks, refers bool
	// least and most bound the bytes in a match, and first has those that can begin it.
	least, most int
	first       byteSet
	// size estimates the length of the program.
	size int
}

// parent returns a node that holds what its subs do.
func parent(k kind, subs ...*node) *node {
	n := &node{kind: k, subs: subs, traits: traits{size: 1}}
	for _, sub := range subs {
		if n.prefer == firstListed {
			n.prefer = sub.prefer
		}
		n.prefers |= sub.prefers
		n.captures, n.looks, n.refers = n.captures || sub.captures, n.looks || sub.looks, n.refers || sub.refers
		if n.least == 0 || k == kindAlternation {
			n.first = n.first.or(sub.first)
		}
		n.least, n.most, n.size = n.least+sub.least, n.most+sub.most, n.size+sub.size
	}
	return n
}

func literalOf(text string) *node {
	n := &node{kind: kindLiteral, text: text, traits: traits{least: len(text), most: len(text), size: len(text)}}
	n.first.add(text[0])
	return n
}

func classOf(members runeSet) *node {
	if len(members) == 1 && members[0].first == members[0].last && utf8.ValidRune(members[0].first) {
		return literalOf(string(members[0].first))
	}
	n := &node{kind: kindClass, class: newClass(members), traits: traits{least: 1, most: 1, size: 1}}
	wide := len(members) > 0 && members[len(members)-1].last >= utf8.RuneSelf
	for b, member := range n.class.bytes {
		if b < utf8.RuneSelf && member || wide && b >= utf8.RuneSelf && utf8.RuneStart(byte(b)) {
			n.first.add(byte(b))
		}
	}
	if wide {
		n.most = utf8.UTFMax
	}
	return n
}

// anyCharacter is only to be read or copied.
var anyCharacter = classOf(anyRune)

// sequenceOf joins atoms. Its subs are the parts that PostgreSQL measures one after the other:
// each atom that captures or that goes against the preference before it, and each run between those.
func sequenceOf(atoms []*node) *node {
	if len(atoms) == 1 && atoms[0].isOneCopy() && atoms[0].captures && atoms[0].subs[0].prefers == firstListed {
		return atoms[0].subs[0] // PostgreSQL drops such a quantifier, and its preference with it
	}
	var parts []*node
	start, prefers := 0, firstListed
	for i, atom := range atoms {
		if prefers |= atom.prefers; atom.captures || prefers == mixed {
			parts = append(appendRun(parts, atoms[start:i]), atom)
			start, prefers = i+1, firstListed
		}
	}
	return joined(appendRun(parts, atoms[start:]))
}

// appendRun appends atoms as one node, in which each run of literals is one.
func appendRun(parts, atoms []*node) []*node {
	if len(atoms) == 0 {
		return parts
	}
	var run []*node
	var text strings.Builder
	for i, atom := range atoms {
		if text.WriteString(atom.text); atom.kind != kindLiteral {
			run = append(run, atom)
		} else if i+1 == len(atoms) || atoms[i+1].kind != kindLiteral {
			run = append(run, literalOf(text.String()))
			text.Reset()
		}
	}
	return append(parts, joined(run))
}

func joined(subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	return parent(kindSequence, subs...)
}

func alternationOf(subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	if members := charactersOf(subs); len(members) > 1 || len(members) == 1 && members[0].first < members[0].last {
		n := classOf(members)
		n.prefer, n.prefers = longest, longest
		return n
	}
	n := parent(kindAlternation, subs...)
	n.prefer, n.prefers, n.most = longest, n.prefers|longest, 0
	for _, sub := range subs {
		n.least, n.most = min(n.least, sub.least), max(n.most, sub.most)
	}
	return n
}

// charactersOf returns the characters that alternatives are, or nil unless each is a literal one.
func charactersOf(alternatives []*node) (members runeSet) {
	for _, n := range alternatives {
		if n.kind != kindLiteral || !n.isCharacter() {
			return nil
		}
		members = append(members, setOf(n.text)...)
	}
	return union(members)
}

// repeatOf returns from least to most copies of sub. A single count, such as {2}, has no preference of its own.
func repeatOf(sub *node, least, most int, reluctant, singleCount bool) *node {
	if most == 0 {
		return joined(nil)
	}
	n := parent(kindRepeat, sub)
	n.min, n.max, n.reluctant = least, most, reluctant
	if !singleCount {
		if n.prefer = longest; reluctant {
			n.prefer = shortest
		}
		n.prefers |= n.prefer
	}
	if n.least, n.most, n.size = least*sub.least, most*sub.most, max(least, most, 1)*n.size; most == endless {
		n.most = n.least + unbounded
	}
	return n
}

func groupOf(sub *node, number int) *node {
	n := parent(kindGroup, sub)
	n.arg, n.captures = number, true
	return n
}

func assertionOf(a assertion) *node {
	return &node{kind: kindAssertion, arg: int(a), traits: traits{size: 1}}
}

func lookaroundOf(sub *node, behind, negated bool) *node {
	return &node{
		kind: kindLookaround, subs: []*node{sub}, behind: behind, negated: negated,
		traits: traits{looks: true, size: sub.size + 1},
	}
}

func referenceTo(group int, ignoreCase bool) *node {
	return &node{
		kind: kindReference, arg: group, ignoreCase: ignoreCase,
		traits: traits{refers: true, most: unbounded, first: anyCharacter.first, size: 1},
	}
}

// flatten appends the parts that every match of n passes through, in order.
func flatten(parts []*node, n *node) []*node {
	if n.kind != kindSequence && n.kind != kindGroup && !n.isOneCopy() {
		return append(parts, n)
	}
	for _, sub := range n.subs {
		parts = flatten(parts, sub)
	}
	return parts
}

func (n *node) isOneCopy() bool { return n.kind == kindRepeat && n.min == 1 && n.max == 1 }

// isCharacter reports whether n matches exactly one character.
func (n *node) isCharacter() bool {
	return n.kind == kindClass || n.kind == kindLiteral && utf8.RuneCountInString(n.text) == 1
}
