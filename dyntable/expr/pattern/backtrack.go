package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// choice is a way to go on after a failure: from pc, at each position from at
// down to least. A negative pc instead restores slot ^pc to at.
type choice struct{ pc, at, least int }

// maxChoices bounds the stack. Beyond it the standard library takes over.
const maxChoices = 1 << 16

// run tries to match at one place, with the groups in r.working, and leaves the
// result in r.found. It is meaningless if the budget runs out.
func (r *Regexp) run(s string, at int, prefer preference) (matched bool) {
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
			r.stack = append(r.stack, choice{in.arg, at, at})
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
			ok = holds(syntax.EmptyOp(in.arg), s, at)
		case opMatch:
			if slots[1] = at; !matched || prefer == shortest && at < r.found[1] || prefer == longest && at > r.found[1] {
				copy(r.found, slots)
			}
			if matched, ok = true, false; prefer == firstListed || prefer == longest && at == len(s) {
				return true
			}
		default:
			pc, at, ok = r.step(in, s, pc, at)
		}
		if matched && prefer == shortest && at >= r.found[1] {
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

// step carries out an instruction that only extended expressions have.
func (r *Regexp) step(in *instruction, s string, pc, at int) (nextPC, nextAt int, ok bool) {
	switch in.op {
	case opWord:
		ok = atWordBoundary(syntax.Op(in.arg), s, at)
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
func (r *Regexp) backtrack(s string) (pc, at int, ok bool) {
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

func holds(assertion syntax.EmptyOp, s string, at int) bool {
	if assertion == syntax.EmptyBeginText {
		return at == 0
	}
	before, after := rune(-1), rune(-1) // only ASCII characters matter, so bytes will do
	if at > 0 {
		before = rune(s[at-1])
	}
	if at < len(s) {
		after = rune(s[at])
	}
	return syntax.EmptyOpContext(before, after)&assertion != 0
}
