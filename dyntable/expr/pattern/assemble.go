package pattern

import "slices"

type opcode uint8

const (
	opMatch        opcode = iota
	opLiteral             // the bytes of text
	opOne                 // a character of class
	opRun                 // as many of class as there are, and then fewer
	opAll                 // as many of class as there are, where fewer could not help
	opTry                 // go on, or if that fails go to arg
	opPrefer              // go to arg, or if that fails go on
	opJump                // go to arg
	opSave                // note the position in slot arg
	opAssert              // the assertion arg holds
	opLook                // look holds
	opRepeat              // the text of group arg again
	opRepeatFolded        // the same, in any case
	opMoved               // skip an instruction if the position is still the one in slot arg
	opReach               // the position is backtracker.reach
)

type instruction struct {
	op    opcode
	arg   int
	text  string
	class *class
	look  *lookaround
}

// direction is the way in which a program reads the text.
type direction uint8

const (
	forward direction = iota
	backward
)

type assembler struct {
	program []instruction
	// slots counts those that are in use. It is nil for the simulator, whose instructions take one character at most.
	slots     *int
	direction direction
}

// assemble makes the backtracker's program for an expression, or for the body of a lookaround. It adds to slots those that its loops need.
func assemble(n *node, prefer preference, behind bool, slots *int) []instruction {
	a := assembler{slots: slots}
	if a.compile(n); behind {
		a.emit(instruction{op: opReach})
	}
	a.emit(instruction{op: opMatch})
	next := &a.program[len(a.program)-1]
	for pc := len(a.program) - 2; pc >= 0; pc-- {
		in := &a.program[pc]
		ends := next.op == opMatch && prefer != shortest || next.op == opAssert && assertion(next.arg) == textEnd
		if in.op == opRun && (ends || next.op == opLiteral && in.class.excludes(next.text[0])) {
			in.op = opAll
		}
		if in.op != opSave {
			next = in
		}
	}
	return a.program
}

// assembleStepwise makes a program for the simulator, and notes in each node where one copy of it is.
func assembleStepwise(n *node, d direction) []instruction {
	a := assembler{direction: d}
	a.compile(n)
	return a.program
}

func (a *assembler) stepwise() bool { return a.slots == nil }

func (a *assembler) emit(in instruction) int {
	a.program = append(a.program, in)
	return len(a.program) - 1
}

// land makes the instructions at pcs lead to the next one that is emitted.
func (a *assembler) land(pcs ...int) {
	for _, pc := range pcs {
		a.program[pc].arg = len(a.program)
	}
}

func (a *assembler) compile(n *node) {
	entry := len(a.program)
	switch n.kind {
	case kindLiteral:
		a.literal(n.text)
	case kindClass:
		a.emit(instruction{op: opOne, class: n.class})
	case kindGroup:
		a.emit(instruction{op: opSave, arg: 2 * n.arg})
		a.compile(n.subs[0])
		a.emit(instruction{op: opSave, arg: 2*n.arg + 1})
	case kindSequence:
		for i := range n.subs {
			if a.direction == backward {
				i = len(n.subs) - 1 - i
			}
			a.compile(n.subs[i])
		}
	case kindAlternation:
		a.alternatives(n.subs)
	case kindRepeat:
		a.repeat(n)
	case kindAssertion:
		a.emit(instruction{op: opAssert, arg: n.arg})
	case kindLookaround:
		if n.look == nil {
			n.look = &lookaround{backtracker{program: assemble(n.subs[0], firstListed, n.behind, a.slots)}, n}
		}
		a.emit(instruction{op: opLook, look: n.look})
	case kindReference:
		if pc := a.emit(instruction{op: opRepeat, arg: n.arg}); n.ignoreCase {
			a.program[pc].op = opRepeatFolded
		}
	}
	if a.stepwise() {
		n.code[a.direction].entry, n.code[a.direction].exit = entry, len(a.program)
	}
}

func (a *assembler) literal(text string) {
	if !a.stepwise() {
		a.emit(instruction{op: opLiteral, text: text})
		return
	}
	entry := len(a.program)
	for _, r := range text {
		a.emit(instruction{op: opLiteral, text: string(r)})
	}
	if a.direction == backward {
		slices.Reverse(a.program[entry:])
	}
}

func (a *assembler) alternatives(subs []*node) {
	var exits []int
	for _, sub := range subs[:len(subs)-1] {
		try := a.emit(instruction{op: opTry})
		a.compile(sub)
		exits = append(exits, a.emit(instruction{op: opJump}))
		a.land(try)
	}
	a.compile(subs[len(subs)-1])
	a.land(exits...)
}

func (a *assembler) repeat(n *node) {
	sub, enter, again := n.subs[0], opTry, opPrefer
	if n.reluctant {
		enter, again = again, enter
	}
	isRun := n.max == endless && !n.reluctant && sub.isCharacter() && !a.stepwise()
	copies := n.min
	if n.max == endless && !isRun {
		copies-- // the loop is one
	}
	for range copies {
		a.compile(sub)
	}
	var exits []int
	switch {
	case isRun && sub.kind == kindLiteral:
		a.emit(instruction{op: opRun, class: newClass(setOf(sub.text))})
	case isRun:
		a.emit(instruction{op: opRun, class: sub.class})
	case n.max == endless:
		if n.min == 0 {
			exits = append(exits, a.emit(instruction{op: enter}))
		}
		a.loop(sub, again)
	default:
		for range n.max - n.min {
			exits = append(exits, a.emit(instruction{op: enter}))
			a.compile(sub)
		}
	}
	a.land(exits...)
}

// loop emits one or more copies of body. One that matches nothing ends the loop, which the backtracker would otherwise never leave.
func (a *assembler) loop(body *node, again opcode) {
	entry := len(a.program)
	if body.least == 0 && !a.stepwise() {
		slot := *a.slots
		*a.slots++
		a.emit(instruction{op: opSave, arg: slot})
		a.compile(body)
		a.emit(instruction{op: opMoved, arg: slot})
	} else {
		a.compile(body)
	}
	a.emit(instruction{op: again, arg: entry})
}
