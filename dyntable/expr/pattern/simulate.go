package pattern

import "unicode/utf8"

// simulator runs all the choices of a program in step, and so reads each character once.
type simulator struct {
	// owner has the budget, and runs lookaround.
	owner    *backtracker
	programs [2][]instruction

	text    string
	program []instruction
	exit    int
	// next has the threads at the place that was reached last, in the order that the expression lists them.
	current, next threads
	// seen has, for each instruction, the last round in which a thread came to it. Each place has a round.
	seen  []int
	round int
}

// threads are places in a program, each with the same number of slots.
type threads struct{ pcs, slots []int }

// begin prepares to run the code of n.
func (m *simulator) begin(n *node, d direction) (entry int) {
	m.program, m.exit = m.programs[d], n.code[d].exit
	m.turn()
	return n.code[d].entry
}

// turn starts a round, in which the threads that were next are current.
func (m *simulator) turn() {
	m.current, m.next = m.next, threads{m.current.pcs[:0], m.current.slots[:0]}
	m.round++
}

// follow adds the threads that pc leads to without taking a character.
func (m *simulator) follow(pc, at int, slots []int) {
	for m.seen[pc] != m.round {
		m.seen[pc] = m.round
		m.owner.budget--
		if pc == m.exit || m.program[pc].op == opLiteral || m.program[pc].op == opOne {
			m.next.pcs, m.next.slots = append(m.next.pcs, pc), append(m.next.slots, slots...)
			m.owner.budget -= len(slots) / 8
			return
		}
		in := &m.program[pc]
		switch pc++; {
		case in.op == opJump:
			pc = in.arg
		case in.op == opTry:
			m.follow(pc, at, slots)
			pc = in.arg
		case in.op == opPrefer:
			m.follow(in.arg, at, slots)
		case in.op == opSave && len(slots) > 0:
			old := slots[in.arg]
			slots[in.arg] = at
			m.follow(pc, at, slots)
			slots[in.arg] = old
			return
		case in.op == opAssert && !assertion(in.arg).holds(m.text, at), in.op == opLook && !m.owner.look(in.look, m.text, at):
			return
		}
	}
}

// takes reports whether a thread goes on past a character, which is empty at the end of the text.
func (m *simulator) takes(pc int, character string) bool {
	if pc == m.exit {
		return false
	}
	if in := &m.program[pc]; in.op == opOne {
		return in.class.take(character, 0) > 0
	}
	return m.program[pc].text == character
}

// search finds the match that the backtracker would, and leaves it in found. Blank has as many slots, to work in.
// It finds none if the budget runs out.
func (m *simulator) search(tree *node, from int, prefer preference, found, blank []int) (matched bool) {
	entry := m.begin(tree, forward)
	for i := range blank {
		blank[i] = -1
	}
	for at := from; m.owner.budget >= 0; {
		if blank[0] = at; !matched {
			m.follow(entry, at, blank)
		}
		_, size := utf8.DecodeRuneInString(m.text[at:])
		m.turn()
		for i, pc := range m.current.pcs {
			slots := m.current.slots[i*len(blank):][:len(blank)]
			if matched && (slots[0] > found[0] || prefer == shortest && slots[0] == found[0]) {
				break
			}
			if m.takes(pc, m.text[at:at+size]) {
				m.follow(pc+1, at+size, slots)
			} else if pc == m.exit {
				copy(found, slots)
				if found[1], matched = at, true; prefer == firstListed {
					break
				}
			}
		}
		if at += size; size == 0 || matched && len(m.next.pcs) == 0 {
			return matched
		}
	}
	return false
}

// sweep runs n from one place towards another, and calls reached wherever a match of it ends, until that returns false.
// Matches begin at from, or at each of seeds if that is set. When looping, they begin too where one ends.
func (m *simulator) sweep(n *node, d direction, from, to int, seeds *places, looping bool, reached func(at int) bool) {
	entry := m.begin(n, d)
	for at := from; m.owner.budget >= 0; m.owner.budget-- {
		if seeds == nil && at == from || seeds != nil && seeds.has(at) || looping && m.seen[m.exit] == m.round {
			m.follow(entry, at, nil)
		}
		if m.seen[m.exit] == m.round && !reached(at) || at == to || seeds == nil && len(m.next.pcs) == 0 {
			return
		}
		var character string
		if d == forward {
			_, size := utf8.DecodeRuneInString(m.text[at:])
			character, at = m.text[at:at+size], at+size
		} else {
			_, size := utf8.DecodeLastRuneInString(m.text[:at])
			character, at = m.text[at-size:at], at-size
		}
		m.turn()
		for _, pc := range m.current.pcs {
			if m.takes(pc, character) {
				m.follow(pc+1, at, nil)
			}
		}
	}
}
