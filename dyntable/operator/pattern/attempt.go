package pattern

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// maxThreads bounds the ways of matching that an attempt follows at once.
const maxThreads = 10_000

var errTooAmbiguous = sqlerr.New(sqlerr.ProgramLimitExceeded, "pattern matches the same rows in more than %d different ways", maxThreads).
	WithHint("Make the conditions in DEFINE exclude one another, or add WITHIN.")

// thread is one way of matching the rows so far.
type thread struct {
	at int32
	// trail is the last of its steps, or -1.
	trail int32
	// registers has a span for each read that has a register.
	registers []byte
}

// step says which variable a row was given.
type step struct{ variable, previous int32 }

// generation is the threads between two rows, in order of preference.
type generation struct {
	threads []thread
	data    []byte
}

func (g *generation) reset() { g.threads, g.data = g.threads[:0], g.data[:0] }

func (g *generation) add(at, trail int32, registers []byte) {
	start := len(g.data)
	g.data = append(g.data, registers...)
	g.threads = append(g.threads, thread{at, trail, g.data[start:]})
}

// attempt is the search for the preferred match that begins at one row.
type attempt struct {
	// start is its first row, and position the next that it will look at.
	start, position int64
	now, next       generation
	// matchEnd is past the best match so far, or -1, and trail is that match's last step.
	matchEnd int64
	trail    int32
	steps    []step
	// resumed says that it was stored. Steps are not, so that storing costs the same for a
	// long attempt as for a short one; they are found again once there is a match.
	resumed bool
}

// searcher runs attempts.
type searcher struct {
	reader
	attempt
	program program
	entry   int32
	// conditions has an empty formula for a variable that any row meets.
	conditions []formula
	// registered are the reads that have registers.
	registered []*read

	// visited has the instructions and registers that the present row has reached.
	visited visits
	// doomed has the threads, with their positions, of attempts that found no match. Any
	// other that comes to be the same will find none either, which keeps a long run of
	// rows that ends badly from being searched again from each of them.
	doomed *state.Map
	// remember says that the present attempt adds to doomed.
	remember bool

	stack                    []int32
	extended, register, memo []byte
	parts                    [][]byte
}

func (s *searcher) begin(start int64) {
	s.start, s.position, s.matchEnd, s.trail, s.steps, s.resumed = start, start, -1, -1, s.steps[:0], false
	s.extended = s.extended[:0]
	for range s.registered {
		s.extended = changelog.AppendSpan(s.extended, nil)
	}
	s.now.reset()
	s.now.add(s.entry, -1, s.extended)
}

// advance moves the threads past the next row. If there is no row that they may take, it
// lets them end. A failure ends the attempt.
func (s *searcher) advance(hasRow bool) *sqlerr.Error {
	s.next.reset()
	s.visited.reset(len(s.program))
	var failure *sqlerr.Error
	for _, t := range s.now.threads {
		if s.isDoomed(t) {
			continue
		}
		var accepted bool
		if accepted, failure = s.follow(t, hasRow); accepted || failure != nil {
			break
		}
	}
	if len(s.next.threads) > maxThreads {
		failure = errTooAmbiguous
	}
	s.now, s.next = s.next, s.now
	s.position++
	return failure
}

// isDoomed leaves out an attempt's first row, at which most end.
func (s *searcher) isDoomed(t thread) bool {
	if s.position == s.start || !s.remember {
		return false
	}
	s.memo = binary.LittleEndian.AppendUint64(s.memo[:0], uint64(s.position))
	s.memo = append(binary.LittleEndian.AppendUint32(s.memo, uint32(t.at)), t.registers...)
	id, added := s.doomed.Add(state.Hash(0).WithBytes(s.memo), s.memo, 0)
	if added {
		*s.doomed.Tag(id) = int32(s.start)
	}
	return *s.doomed.Tag(id) != int32(s.start)
}

// follow takes a thread along every way to the next row, in order of preference, until one
// of them ends the match. All that are less preferred than that one are of no more use.
func (s *searcher) follow(t thread, hasRow bool) (accepted bool, failure *sqlerr.Error) {
	for s.stack = append(s.stack[:0], t.at); len(s.stack) > 0; {
		at := s.stack[len(s.stack)-1]
		s.stack = s.stack[:len(s.stack)-1]
		if !s.visited.add(at, t.registers) {
			continue
		}
		in, taken := s.program[at], false
		switch {
		case in.op == accept:
			s.matchEnd, s.trail = s.position, t.trail
			return true, nil
		case in.op == fork:
			s.stack = append(s.stack, in.other, in.next)
		case hasRow:
			if taken, failure = s.meets(in.variable, t.registers); failure != nil {
				return false, failure
			}
		}
		if taken {
			s.steps = append(s.steps, step{in.variable, t.trail})
			s.next.add(in.next, int32(len(s.steps)-1), s.extended)
		} else if in.op == takeElse {
			s.stack = append(s.stack, in.other)
		}
	}
	return false, nil
}

// meets tests the next row as a variable, and leaves in extended the registers that take it so.
func (s *searcher) meets(variable int32, registers []byte) (bool, *sqlerr.Error) {
	s.extended = s.extended[:0]
	for n, r := range s.registered {
		var register []byte
		if register, registers = changelog.ReadSpan(registers); r.counts(variable) {
			s.register = s.extend(r, append(s.register[:0], register...), s.position)
			register = s.register
		}
		s.extended = changelog.AppendSpan(s.extended, register)
		s.parts[n] = s.extended[len(s.extended)-len(register):]
	}
	condition := s.conditions[variable]
	if condition.Evaluator == nil {
		return true, nil
	}
	s.register = binary.LittleEndian.AppendUint64(s.register[:0], uint64(s.position))
	for _, n := range condition.reads {
		register := s.register
		if r := &s.reads[n]; !r.current(variable) {
			register = s.parts[r.register]
		}
		if failure := s.load(n, register, variable); failure != nil {
			return false, failure
		}
	}
	results, failure := s.evaluate(condition)
	return failure == nil && results[0].IsTrue(0), failure
}

func (a *attempt) appendTo(dst []byte) []byte {
	dst = changelog.AppendWord(changelog.AppendWord(changelog.AppendWord(dst, a.start), a.position), a.matchEnd)
	for _, t := range a.now.threads {
		dst = changelog.AppendSpan(changelog.AppendWord(dst, int64(t.at)), t.registers)
	}
	return dst
}

func (a *attempt) restore(src []byte) {
	a.start, src = changelog.ReadWord(src)
	a.position, src = changelog.ReadWord(src)
	a.matchEnd, src = changelog.ReadWord(src)
	a.trail, a.steps, a.resumed = -1, a.steps[:0], a.position > a.start
	for a.now.reset(); len(src) > 0; {
		at, rest := changelog.ReadWord(src)
		var registers []byte
		registers, src = changelog.ReadSpan(rest)
		a.now.add(int32(at), -1, registers)
	}
}

// visits is a set of instructions, each with registers. It hashes only when an instruction
// is reached with a second set of registers, which most patterns never do.
type visits struct {
	round  int64
	firsts []visit
	others map[string]struct{}
	key    []byte
}

type visit struct {
	round     int64
	registers []byte
}

func (v *visits) reset(instructions int) {
	if v.firsts == nil {
		v.firsts = make([]visit, instructions)
	}
	v.round, v.others = v.round+1, nil
}

// add reports whether the pair is new. The registers must last until reset.
func (v *visits) add(at int32, registers []byte) bool {
	switch first := &v.firsts[at]; {
	case first.round != v.round:
		*first = visit{v.round, registers}
		return true
	case string(first.registers) == string(registers):
		return false
	case v.others == nil:
		v.others = map[string]struct{}{}
	}
	v.key = append(binary.LittleEndian.AppendUint32(v.key[:0], uint32(at)), registers...)
	_, seen := v.others[string(v.key)]
	v.others[string(v.key)] = struct{}{}
	return !seen
}
