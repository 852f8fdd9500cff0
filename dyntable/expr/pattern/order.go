package pattern

import (
	"slices"
	"strings"
)

// Dissecting is slow, and most expressions do not need it. The tests here find those.

// listsInOrder reports whether, between any two places, the match of n that is listed first has the groups that dissecting finds.
func listsInOrder(n *node) bool {
	if !n.captures {
		return true
	}
	switch n.kind {
	case kindRepeat:
		// A group that only some copies pass through would keep the text of an earlier one.
		body := n.subs[0]
		plain := n.max == 1 || body.kind == kindGroup && !body.subs[0].captures && (isRigid(body) || isForced(n, byteSet{}))
		if !plain || body.least == 0 && n.min == 0 {
			return false
		}
	case kindSequence:
		var follow byteSet
		matters := false
		for i, sub := range slices.Backward(n.subs) {
			if matters = matters || sub.captures; matters && i < len(n.subs)-1 && !endsInOrder(sub, follow) {
				return false
			}
			follow = sub.firstBefore(follow)
		}
	}
	return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !listsInOrder(sub) })
}

// keepsOldGroups reports whether n has a group that a later copy of a repeat can pass by, which PostgreSQL then leaves unset.
func keepsOldGroups(n *node, repeated bool) bool {
	if n.captures && repeated && (n.kind == kindAlternation || n.kind == kindRepeat && n.min == 0) {
		return true
	}
	repeated = repeated || n.kind == kindRepeat && n.max != 1
	return slices.ContainsFunc(n.subs, func(sub *node) bool { return keepsOldGroups(sub, repeated) })
}

// firstBefore returns the bytes that can begin n and what follows it, given those that can begin the latter.
func (n *node) firstBefore(follow byteSet) byteSet {
	if n.least > 0 {
		return n.first
	}
	return n.first.or(follow)
}

// isRigid reports whether all matches of n have one length, in characters or else in bytes.
func isRigid(n *node) bool {
	return n.prefers == firstListed || n.least == n.most && n.most < unbounded
}

// isForced reports whether the next byte decides each choice that bears on where n ends.
func isForced(n *node, follow byteSet) bool {
	if isRigid(n) {
		return true
	}
	switch n.kind {
	case kindAlternation:
		var taken byteSet
		empty := false
		for _, sub := range n.subs {
			first := sub.firstBefore(follow)
			if first.meets(taken) || empty && sub.least == 0 || !isForced(sub, follow) {
				return false
			}
			taken, empty = taken.or(first), empty || sub.least == 0
		}
		return true
	case kindRepeat:
		if n.subs[0].least == 0 || n.first.meets(follow) {
			return false
		}
		return isForced(n.subs[0], follow.or(n.first))
	}
	return firstChoice(n.subs, follow) == len(n.subs)
}

// firstChoice returns the index of the first of some parts that is not forced, or else their number.
func firstChoice(parts []*node, follow byteSet) int {
	first := len(parts)
	for i, part := range slices.Backward(parts) {
		if !isForced(part, follow) {
			first = i
		}
		follow = part.firstBefore(follow)
	}
	return first
}

// endsInOrder reports whether the first match of n that is listed, among those that let the rest match, ends where n prefers.
// That is so if its first real choice tries lengths in that order, and all later ones are among runs of single characters:
// with those, a later start never rules out an end that an earlier one can reach beyond it.
func endsInOrder(n *node, follow byteSet) bool {
	parts := flatten(nil, n)
	for i, part := range parts[firstChoice(parts, follow):] {
		runs := part.kind == kindRepeat && part.prefer == n.prefer && part.reluctant == (n.prefer == shortest)
		switch {
		case isRigid(part), runs && part.subs[0].isCharacter():
		case i == 0 && runs && isRigid(part.subs[0]) && part.subs[0].least > 0:
		case i == 0 && part.kind == kindAlternation && n.prefer == longest && listsLongestFirst(part.subs):
		default:
			return false
		}
	}
	return true
}

// listsLongestFirst reports whether alternatives are literals, of which none begins a later one.
func listsLongestFirst(alternatives []*node) bool {
	const few = 256
	for i, a := range alternatives {
		begins := func(later *node) bool { return strings.HasPrefix(later.text, a.text) }
		if a.kind != kindLiteral || len(alternatives) > few || slices.ContainsFunc(alternatives[i+1:], begins) {
			return false
		}
	}
	return true
}
