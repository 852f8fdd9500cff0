package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// The standard library's parser has no lookaround, back references or Unicode word
// boundaries. They pass through it as groups with reserved names, and then become
// nodes with these operators.
const (
	nodeAhead syntax.Op = 64 + iota
	nodeNotAhead
	nodeBehind
	nodeNotBehind
	nodeReference // to the group Cap
	nodeWordStart
	nodeWordEnd
	nodeWordEdge
	nodeNotWordEdge
)

var reservedNames = map[string]syntax.Op{
	"_ahead": nodeAhead, "_notahead": nodeNotAhead, "_behind": nodeBehind, "_notbehind": nodeNotBehind,
	"_m": nodeWordStart, "_M": nodeWordEnd, "_y": nodeWordEdge, "_Y": nodeNotWordEdge,
	"_1": nodeReference, "_2": nodeReference, "_3": nodeReference, "_4": nodeReference, "_5": nodeReference,
	"_6": nodeReference, "_7": nodeReference, "_8": nodeReference, "_9": nodeReference,
}

func isExtension(re *syntax.Regexp) bool { return re.Op >= nodeAhead }

func isLookaround(re *syntax.Regexp) bool { return re.Op >= nodeAhead && re.Op <= nodeNotBehind }

var lookarounds = [...][2]string{{"(?=", "(?P<_ahead>"}, {"(?!", "(?P<_notahead>"}, {"(?<=", "(?P<_behind>"}, {"(?<!", "(?P<_notbehind>"}}

// disguise spells lookaround and back references as groups with reserved names.
func disguise(source string) string {
	var out strings.Builder
	for rest := source; rest != ""; {
		size, spelling := nextToken(rest)
		if spelling == "" {
			spelling = rest[:size]
		}
		out.WriteString(spelling)
		rest = rest[size:]
	}
	return out.String()
}

// nextToken returns the size of the token that starts s, and its new spelling if it needs one.
func nextToken(s string) (size int, spelling string) {
	switch {
	case s[0] == '[':
		return bracketSize(s), ""
	case s[0] == '(':
		for _, l := range lookarounds {
			if strings.HasPrefix(s, l[0]) {
				return len(l[0]), l[1]
			}
		}
	case s[0] != '\\' || len(s) == 1:
	case s[1] == 'Q':
		_, after, _ := strings.Cut(s, `\E`)
		return len(s) - len(after), ""
	case s[1]-'1' < 9 && (len(s) == 2 || s[2]-'0' > 9):
		return 2, "(?P<_" + s[1:2] + ">)"
	default:
		return 2, ""
	}
	return 1, ""
}

// bracketSize returns the size of the class that starts s.
func bracketSize(s string) int {
	first := len(s) - len(strings.TrimPrefix(s[1:], "^"))
	for at := first; at < len(s); at++ {
		switch {
		case s[at] == ']' && at > first:
			return at + 1
		case s[at] == '\\':
			at++
		case strings.HasPrefix(s[at:], "[:"):
			const longestName = len("[:^xdigit:]")
			at += strings.Index(s[at:min(len(s), at+longestName)], ":]") + 1
		}
	}
	return len(s)
}

// revealer undoes [disguise] in a tree, and numbers the groups that are left.
type revealer struct {
	// postgres says that groups within lookaround do not capture.
	postgres bool
	groups   int
	err      *sqlerr.Error
}

func (v *revealer) reveal(re *syntax.Regexp, inLookaround bool) {
	switch op, reserved := reservedNames[re.Name]; {
	case op == nodeReference:
		if re.Op, re.Cap = op, int(re.Name[1]-'0'); re.Cap > v.groups || v.postgres && inLookaround {
			v.err = invalid("invalid backreference number")
		}
	case reserved:
		re.Op = op
	case re.Op == syntax.OpCapture && v.postgres && inLookaround:
		re.Op = syntax.OpConcat
	case re.Op == syntax.OpCapture:
		v.groups++
		re.Cap = v.groups
	}
	for _, sub := range re.Sub {
		v.reveal(sub, inLookaround || isLookaround(re))
	}
	if isLookaround(re) {
		re.Sub[0] = re.Sub[0].Simplify() // Simplify does not enter nodes that it does not know.
	}
}

// lookaround is a program that must match, or must not, just after or just before a place.
type lookaround struct {
	Regexp
	behind, negated bool
	// least and most bound the bytes that it matches.
	least, most int
}

func newLookaround(re *syntax.Regexp, slots *int) *lookaround {
	l := &lookaround{behind: re.Op >= nodeBehind, negated: re.Op == nodeNotAhead || re.Op == nodeNotBehind}
	body := re.Sub[0]
	l.least, l.most = width(body)
	l.program = assemble(body, firstListed, l.behind, slots)
	return l
}

// look reports whether l holds at a place. The groups within it keep what they matched.
func (r *Regexp) look(l *lookaround, s string, at int) bool {
	if l.working == nil {
		l.working, l.found = make([]int, len(r.working)), make([]int, len(r.working))
	}
	first, last := at, at
	if l.behind {
		if first, last = at-l.least, max(0, at-l.most); l.most >= unbounded {
			last = 0
		}
	}
	matched := false
	l.budget, l.reach = r.budget, at
	for start := first; start >= last && !matched && l.budget >= 0; start-- {
		if start == len(s) || utf8.RuneStart(s[start]) {
			copy(l.working, r.working)
			l.budget -= len(r.working) / 8
			matched = l.run(s, start, firstListed)
		}
	}
	r.budget = l.budget
	for slot := 2; matched && slot < len(r.working); slot++ {
		if l.found[slot] != r.working[slot] {
			r.stack, r.working[slot] = append(r.stack, choice{pc: ^slot, at: r.working[slot]}), l.found[slot]
		}
	}
	return matched != l.negated
}

// repeated returns the end of a second copy of a group's text, if one starts at the given place.
func (r *Regexp) repeated(group int, ignoreCase bool, s string, at int) (end int, ok bool) {
	from, to := r.working[2*group], r.working[2*group+1]
	if end = at + to - from; from < 0 || to < from || end > len(s) {
		return at, false
	}
	if ignoreCase {
		r.budget -= to - from
		return end, strings.EqualFold(s[from:to], s[at:end])
	}
	r.budget -= (to - from) / 16
	return end, s[from:to] == s[at:end]
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || r == '_' || r >= '0' && r <= '9' }

func atWordBoundary(op syntax.Op, s string, at int) bool {
	previous, _ := utf8.DecodeLastRuneInString(s[:at])
	next, _ := utf8.DecodeRuneInString(s[at:])
	before, after := isWordCharacter(previous), isWordCharacter(next)
	switch op {
	case nodeWordStart:
		return !before && after
	case nodeWordEnd:
		return before && !after
	default:
		return (before != after) == (op == nodeWordEdge)
	}
}
