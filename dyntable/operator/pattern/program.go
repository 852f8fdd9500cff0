// Package pattern is the operator of a [plan.Match]: it finds matches among the rows of each partition.
//
// The pattern is compiled to a program, which is tried from one starting row at a time. An
// attempt runs all of its alternatives side by side, as threads in order of preference.
// Threads that stand at one instruction, and agree on all that a condition can read, are
// one. So the cost of a row is bounded by the size of the pattern times the number of
// different things that conditions see, and is never exponential by mere ambiguity.
//
// As in Flink, a greedy repetition of a single variable takes every row that it can, and
// gives none back. Groups and the quantifier ? give rows back as the standard says.
package pattern

import (
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
)

// maxInstructions bounds a pattern with its counted repetitions written out.
const maxInstructions = 100_000

var errTooLong = sqlerr.New(sqlerr.ProgramLimitExceeded, "pattern is too long once its quantifiers are written out").
	WithHint("Use smaller bounds, or * or + with a COUNT in DEFINE.")

type opcode uint8

const (
	accept opcode = iota
	// take goes to next with a row that meets the variable's condition.
	take
	// takeElse is take, but goes to other, without the row, if that does not.
	takeElse
	// fork goes to next, and with less preference to other.
	fork
)

type instruction struct {
	op                    opcode
	variable, next, other int32
}

// program has its accept at 0. It is built from the end, so that each part knows what follows it.
type program []instruction

func compile(pattern *plan.Pattern) (p program, entry int32, err error) {
	p = program{{op: accept}}
	if entry = p.repeated(pattern, 0); p.full() {
		return nil, 0, errTooLong
	}
	return p, entry, nil
}

func (p *program) full() bool { return len(*p) > maxInstructions }

func (p *program) add(i instruction) int32 {
	*p = append(*p, i)
	return int32(len(*p) - 1)
}

// repeated adds a pattern that goes on to next, and returns where it begins.
func (p *program) repeated(pattern *plan.Pattern, next int32) int32 {
	entry := next
	if pattern.Max < 0 {
		entry = p.add(instruction{})
		loop := p.optional(pattern, entry, next)
		(*p)[entry] = loop
	}
	for n := pattern.Min; n < pattern.Max && !p.full(); n++ {
		entry = p.add(p.optional(pattern, entry, next))
	}
	for n := 0; n < pattern.Min && !p.full(); n++ {
		after := entry
		if entry = p.once(pattern, after); entry == after {
			break // The pattern is empty, as A{0} is.
		}
	}
	return entry
}

// optional returns the instruction that either matches a pattern once and goes to again, or leaves.
func (p *program) optional(pattern *plan.Pattern, again, leave int32) instruction {
	switch {
	case pattern.Reluctant:
		return instruction{op: fork, next: leave, other: p.once(pattern, again)}
	case isVariable(pattern) && pattern.Max != 1:
		return instruction{op: takeElse, variable: int32(pattern.Variable), next: again, other: leave}
	}
	return instruction{op: fork, next: p.once(pattern, again), other: leave}
}

func isVariable(pattern *plan.Pattern) bool {
	return len(pattern.Sequence) == 0 && len(pattern.Alternatives) == 0
}

func (p *program) once(pattern *plan.Pattern, next int32) int32 {
	if isVariable(pattern) {
		return p.add(instruction{op: take, variable: int32(pattern.Variable), next: next})
	}
	if last := len(pattern.Alternatives) - 1; last >= 0 {
		entry := p.repeated(pattern.Alternatives[last], next)
		for i := last - 1; i >= 0; i-- {
			entry = p.add(instruction{op: fork, next: p.repeated(pattern.Alternatives[i], next), other: entry})
		}
		return entry
	}
	entry := next
	for i := len(pattern.Sequence) - 1; i >= 0; i-- {
		entry = p.repeated(pattern.Sequence[i], entry)
	}
	return entry
}

// accepts reports whether the most preferred way on from an instruction ends the match
// without looking at another row.
func (p program) accepts(at int32) bool {
	for range p {
		if p[at].op != fork {
			break
		}
		at = p[at].next
	}
	return p[at].op == accept
}
