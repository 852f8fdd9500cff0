package pattern

import "regexp/syntax"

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
	opAssert              // the syntax.EmptyOp arg holds
	opWord                // the word boundary whose syntax.Op is arg holds
	opLook                // look holds
	opRepeat              // the text of group arg again
	opRepeatFolded        // the same, in any case
	opMoved               // skip an instruction if the position is still the one in slot arg
	opReach               // the position is Regexp.reach
)

type instruction struct {
	op    opcode
	arg   int
	text  string
	class *class
	look  *lookaround
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

type assembler struct {
	program []instruction
	slots   *int
}

// assemble compiles a simplified expression, or the body of a lookbehind. It adds to slots those that its loops need.
func assemble(re *syntax.Regexp, prefer preference, behind bool, slots *int) []instruction {
	a := assembler{slots: slots}
	if a.compile(re); behind {
		a.emit(instruction{op: opReach})
	}
	a.emit(instruction{op: opMatch})
	next := &a.program[len(a.program)-1]
	for pc := len(a.program) - 2; pc >= 0; pc-- {
		in := &a.program[pc]
		if in.op == opRun && (next.op == opMatch && prefer != shortest || next.op == opLiteral && in.class.excludes(next.text[0])) {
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
	case nodeAhead, nodeNotAhead, nodeBehind, nodeNotBehind:
		a.emit(instruction{op: opLook, look: newLookaround(re, a.slots)})
	case nodeReference:
		if pc := a.emit(instruction{op: opRepeat, arg: re.Cap}); re.Flags&syntax.FoldCase != 0 {
			a.program[pc].op = opRepeatFolded
		}
	case nodeWordStart, nodeWordEnd, nodeWordEdge, nodeNotWordEdge:
		a.emit(instruction{op: opWord, arg: int(re.Op)})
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
	if loopsOnNothing(re) {
		slot := *a.slots
		*a.slots++
		a.emit(instruction{op: opSave, arg: slot})
		a.compile(sub)
		a.emit(instruction{op: opMoved, arg: slot})
	} else {
		a.compile(sub)
	}
	if re.Op != syntax.OpQuest {
		a.emit(instruction{op: repeat, arg: body})
	}
}

func isOneCharacter(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpCharClass && re.Op <= syntax.OpAnyChar || re.Op == syntax.OpLiteral && len(re.Rune) == 1
}
