package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

type opcode uint8

const (
	opMatch   opcode = iota
	opLiteral        // the bytes of text
	opOne            // a character of class
	opRun            // as many of class as there are, and then fewer
	opAll            // as many of class as there are, where fewer could not help
	opTry            // go on, or if that fails go to arg
	opPrefer         // go to arg, or if that fails go on
	opJump           // go to arg
	opSave           // note the position in slot arg
	opAssert         // the syntax.EmptyOp arg holds
)

type instruction struct {
	op    opcode
	arg   int
	text  string
	class *class
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

type assembler struct{ program []instruction }

// assemble compiles a simplified expression.
func assemble(re *syntax.Regexp) []instruction {
	var a assembler
	a.compile(re)
	a.emit(instruction{op: opMatch})
	next := &a.program[len(a.program)-1]
	for pc := len(a.program) - 2; pc >= 0; pc-- {
		in := &a.program[pc]
		if in.op == opRun && (next.op == opMatch || next.op == opLiteral && in.class.excludes(next.text[0])) {
			in.op = opAll
		}
		if in.op != opSave {
			next = in
		}
	}
	return a.program
}

func (a *assembler) emit(in instruction) int {
	a.program = append(a.program, in)
	return len(a.program) - 1
}

// land makes the instruction at pc lead to the next one that is emitted.
func (a *assembler) land(pc int) { a.program[pc].arg = len(a.program) }

func (a *assembler) compile(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpNoMatch:
		a.emit(instruction{op: opOne, class: newClass(nil)})
	case syntax.OpLiteral:
		if text, ok := plainLiteral(re); ok {
			a.emit(instruction{op: opLiteral, text: text})
			return
		}
		for i := range re.Rune {
			a.emit(instruction{op: opOne, class: newClass(rangesOf(re, i))})
		}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		a.emit(instruction{op: opOne, class: newClass(rangesOf(re, 0))})
	case syntax.OpCapture:
		a.emit(instruction{op: opSave, arg: 2 * re.Cap})
		a.compile(re.Sub[0])
		a.emit(instruction{op: opSave, arg: 2*re.Cap + 1})
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			a.compile(sub)
		}
	case syntax.OpAlternate:
		a.alternatives(re.Sub)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		a.quantified(re)
	default:
		a.emit(instruction{op: opAssert, arg: int(assertions[re.Op])})
	}
}

func (a *assembler) alternatives(subs []*syntax.Regexp) {
	var exits []int
	for _, sub := range subs[:len(subs)-1] {
		try := a.emit(instruction{op: opTry})
		a.compile(sub)
		exits = append(exits, a.emit(instruction{op: opJump}))
		a.land(try)
	}
	a.compile(subs[len(subs)-1])
	for _, exit := range exits {
		a.land(exit)
	}
}

func (a *assembler) quantified(re *syntax.Regexp) {
	sub, enter, repeat := re.Sub[0], opTry, opPrefer
	if isReluctant(re) {
		enter, repeat = repeat, enter
	} else if re.Op != syntax.OpQuest && isOneCharacter(sub) {
		members := newClass(rangesOf(sub, 0))
		if re.Op == syntax.OpPlus {
			a.emit(instruction{op: opOne, class: members})
		}
		a.emit(instruction{op: opRun, class: members})
		return
	}
	if re.Op != syntax.OpPlus {
		defer a.land(a.emit(instruction{op: enter}))
	}
	body := len(a.program)
	a.compile(sub)
	if re.Op != syntax.OpQuest {
		a.emit(instruction{op: repeat, arg: body})
	}
}

func isOneCharacter(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpCharClass && re.Op <= syntax.OpAnyChar || re.Op == syntax.OpLiteral && len(re.Rune) == 1
}

// choice is a way to go on after a failure: from pc, at each position from at
// down to least. A negative pc instead restores slot ^pc to at.
type choice struct{ pc, at, least int }

// maxChoices bounds the stack. Beyond it the standard library takes over.
const maxChoices = 1 << 16

// run tries to match at one place, and leaves the result in r.found. It is meaningless if the budget runs out.
func (r *Regexp) run(s string, at int, longest bool) (matched bool) {
	slots := r.working
	for i := range slots {
		slots[i] = -1
	}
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
			if slots[1] = at; !matched || at > r.found[1] {
				copy(r.found, slots)
			}
			if matched, ok = true, false; !longest || at == len(s) {
				return true
			}
		}
		if !ok {
			pc, at, ok = r.backtrack(s)
		}
		if !ok || r.budget < 0 {
			return matched
		}
	}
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
