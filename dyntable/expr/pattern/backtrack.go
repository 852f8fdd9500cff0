package pattern

import (
	"strings"
	"unicode/utf8"
)

// backtracker runs a program by trying each choice in turn.
type backtracker struct {
	program []instruction
	stack   []choice
	// working and found have two slots for the match and for each group, up to captured, and then one for each loop that needs it.
	working, found []int
	captured       int
	// budget is the number of steps that are left.
	budget int
	// reach is where a lookbehind must end.
	reach int
	// tied says that a second path led to the end of the match. It is exact only with seeksTies.
	tied, seeksTies bool
}

// choice is a way to go on after a failure: from pc, at each position from at
// down to least. A negative pc instead restores slot ^pc to at.
type choice struct{ pc, at, least int }

// maxChoices bounds the stack. Beyond it the budget counts as spent.
const maxChoices = 1 << 16

// run tries to match at one place, with the groups in r.working, and leaves the
// result in r.found. It is meaningless if the budget runs out.
func (r *backtracker) run(s string, at int, prefer preference) (matched bool) {
	slots := r.working
	slots[0], r.stack = at, r.stack[:0]
	for pc := 0; ; {
		in, ok := &r.program[pc], true
		pc++
		r.budget--
		switch in.op {
		case opLiteral:
			ok = strings.HasPrefix(s[at:], in.text)
			at += len(in.text)
			r.budget -= len(in.text) / 16
		case opOne:
			size := in.class.take(s, at)
			at, ok = at+size, size > 0
		case opRun, opAll:
			end := in.class.span(s, at)
			if in.op == opRun && end > at {
				r.stack = append(r.stack, choice{pc, end - 1, at})
			}
			r.budget -= end - at
			at = end
		case opTry:
			if r.stack = append(r.stack, choice{in.arg, at, at}); len(r.stack) > maxChoices {
				r.budget = -1
			}
		case opPrefer:
			r.stack, pc = append(r.stack, choice{pc, at, at}), in.arg
			if len(r.stack) > maxChoices {
				r.budget = -1
			}
		case opJump:
			pc = in.arg
		case opSave:
			if len(r.stack) > 0 {
				r.stack = append(r.stack, choice{pc: ^in.arg, at: slots[in.arg]})
			}
			slots[in.arg] = at
		case opAssert:
			ok = assertion(in.arg).holds(s, at)
		case opMatch:
			if slots[1] = at; !matched || prefer == shortest && at < r.found[1] || prefer == longest && at > r.found[1] {
				copy(r.found, slots)
				r.tied = false
			} else if at == r.found[1] {
				r.tied = true
			}
			if matched, ok = true, false; prefer == firstListed || prefer == longest && at == len(s) && (r.tied || !r.seeksTies) {
				return true
			}
		default:
			pc, at, ok = r.step(in, s, pc, at)
		}
		if matched && prefer == shortest && at > r.found[1] {
			ok = false
		}
		if !ok {
			pc, at, ok = r.backtrack(s)
		}
		if !ok || r.budget < 0 {
			return matched
		}
	}
}

// step carries out one of the rarer instructions.
func (r *backtracker) step(in *instruction, s string, pc, at int) (nextPC, nextAt int, ok bool) {
	switch in.op {
	case opLook:
		ok = r.look(in.look, s, at)
	case opRepeat, opRepeatFolded:
		at, ok = r.repeated(in.arg, in.op == opRepeatFolded, s, at)
	case opMoved:
		if ok = true; at == r.working[in.arg] {
			pc++
		}
	default:
		ok = at == r.reach
	}
	return pc, at, ok
}

// backtrack returns the latest choice that is left.
func (r *backtracker) backtrack(s string) (pc, at int, ok bool) {
	for top := len(r.stack) - 1; top >= 0; top-- {
		c := &r.stack[top]
		if c.pc < 0 {
			r.working[^c.pc] = c.at
			continue
		}
		for at = c.at; at > c.least && !utf8.RuneStart(s[at]); {
			at--
		}
		if c.at, r.stack = at-1, r.stack[:top+1]; at == c.least {
			r.stack = r.stack[:top]
		}
		return c.pc, at, true
	}
	return 0, 0, false
}

// lookaround is a program that must match, or must not, just after or just before a place.
type lookaround struct {
	backtracker
	*node
}

// look reports whether l holds at a place. The groups within it keep what they matched.
func (r *backtracker) look(l *lookaround, s string, at int) bool {
	if l.working == nil {
		l.working, l.found, l.captured = make([]int, len(r.working)), make([]int, len(r.working)), r.captured
	}
	first, last := at, at
	if body := l.subs[0]; l.behind {
		if first, last = at-body.least, max(0, at-body.most); body.most >= unbounded {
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
	for slot := 2; matched && slot < r.captured; slot++ {
		if l.found[slot] != r.working[slot] {
			r.stack, r.working[slot] = append(r.stack, choice{pc: ^slot, at: r.working[slot]}), l.found[slot]
		}
	}
	return matched != l.negated
}

// repeated returns the end of a second copy of a group's text, if one starts at the given place.
func (r *backtracker) repeated(group int, ignoreCase bool, s string, at int) (end int, ok bool) {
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
