// Package pattern matches text against regular expressions and LIKE patterns. All text must be valid UTF-8.
//
// PostgreSQL's syntax and Java's are parsed into one tree. A [Regexp] first finds a literal that every
// match must hold, and then backtracks from the few places where a match could start. If that takes more
// than a number of steps for each byte, a simulator takes over, which is slower but linear. It cannot take over
// an expression with lookaround or a back reference: that search gives up instead, and [Regexp.Err] says so.
// The simulator's cost for a byte grows with the expression, so with a large one it can give up as well.
//
// Both find the groups of the match that the expression lists first. Where PostgreSQL's rules
// could divide the match in another way, a dissector then applies them. It can give up too.
//
// Package regexp would not serve: it has no lookaround, back references or shortest match, cannot resume within
// a text, and divides a match by other rules. Where it does apply, it is some 30 times slower in BenchmarkFind.
package pattern

import (
	"math"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// Each thread and each lookaround has a copy of the slots. MaxSlots bounds their memory, and an expression is large beyond fewSlots.
const fewSlots, maxSlots = 1 << 11, 1 << 24

// Regexp is a compiled regular expression, for one goroutine.
type Regexp struct {
	backtracker
	starts starts
	prefer preference
	// extended says that only the backtracker can search, and dissects that the groups which it finds may not be PostgreSQL's.
	extended, dissects, large bool
	err                       *sqlerr.Error

	tree *node
	// slow is made when it is first needed.
	slow *dissector
}

// compile makes a Regexp of what p has read.
func (p *parser) compile(tree *node) (*Regexp, *sqlerr.Error) {
	if tree.size > maxSize {
		p.fail(errTooComplex)
	}
	if p.err != nil {
		return nil, p.err
	}
	r := &Regexp{tree: tree, starts: startsOf(tree), extended: tree.looks || tree.refers}
	if !p.java {
		r.prefer, r.dissects = tree.prefer, !tree.refers && !listsInOrder(tree)
		r.seeksTies = r.dissects && !r.extended && !keepsOldGroups(tree, false)
	}
	slots := 2*len(p.closed) + 2
	r.captured = slots
	if r.program = assemble(tree, r.prefer, false, &slots); tree.size*slots > maxSlots {
		return nil, errTooComplex
	}
	r.working, r.found, r.large = make([]int, slots), make([]int, slots), tree.size*slots > fewSlots
	return r, nil
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return r.captured/2 - 1 }

// Match is the start and end of a match and then of each group, or -1 twice for
// a group that took no part. It is valid until the next search.
type Match []int

// Group returns the part of s that a group matched. Group 0 is the whole match.
func (m Match) Group(s string, group int) (text string, ok bool) {
	if group < 0 || 2*group >= len(m) || m[2*group] < 0 {
		return "", false
	}
	return s[m[2*group]:m[2*group+1]], true
}

// Resume returns where the search for the next match begins, which is past the end of s if there can be none.
func (m Match) Resume(s string) int {
	if m[1] > m[0] {
		return m[1]
	}
	_, size := utf8.DecodeRuneInString(s[m[1]:])
	return m[1] + max(size, 1)
}

// Matches reports whether any part of s matches.
func (r *Regexp) Matches(s string) bool { return r.find(s, 0, firstListed) != nil }

// Find returns the first match that starts at or after the given byte, or nil.
func (r *Regexp) Find(s string, from int) Match {
	m := r.find(s, from, r.prefer)
	// A match that only one path leads to can be divided in only one way.
	if r.dissects && m != nil && (r.tied || !r.seeksTies) {
		return r.dissect(s, m)
	}
	return m
}

// The budget of a search that nothing can take over, and the base of that of a large expression.
const lastStepsPerByte, lastBaseSteps, largeBaseSteps = 256, 1 << 22, 1 << 29

func (r *Regexp) find(s string, from int, prefer preference) Match {
	const stepsPerByte, baseSteps = 24, 400
	if from > len(s) {
		return nil
	}
	if r.budget = baseSteps + (stepsPerByte+len(r.program))*(len(s)-from); r.extended {
		r.budget = lastBaseSteps + lastStepsPerByte*(len(s)-from)
	} else if r.large {
		r.budget = min(r.budget, largeBaseSteps+lastStepsPerByte*(len(s)-from))
	}
	for at := from; at <= len(s); {
		first, last := r.starts.next(s, at)
		for at = first; at <= last; at++ {
			if at < len(s) && !r.starts.bytes[s[at]] {
				continue
			}
			for i := range r.working {
				r.working[i] = -1
			}
			if matched := r.run(s, at, prefer); r.budget < 0 {
				return r.findSlowly(s, from, prefer)
			} else if matched {
				return r.found[:r.captured]
			}
		}
	}
	return nil
}

var errGaveUp = sqlerr.New(sqlerr.ProgramLimitExceeded, "regular expression takes too many steps").
	WithHint("Simplify its quantifiers, or write it without lookaround and back references.")

// MayGiveUp reports whether [Regexp.Err] can ever return an error.
func (r *Regexp) MayGiveUp() bool { return r.extended || r.dissects || r.large }

// Err returns an error if a search since the last call gave up, and so found nothing.
func (r *Regexp) Err() (err *sqlerr.Error) {
	err, r.err = r.err, nil
	return err
}

func (r *Regexp) findSlowly(s string, from int, prefer preference) Match {
	if r.budget, r.tied = math.MaxInt, true; r.large {
		r.budget = largeBaseSteps + lastStepsPerByte*(len(s)-from)
	}
	m := r.found[:r.captured]
	if !r.extended && r.slowOn(s).search(r.tree, from, prefer, m, r.working[:r.captured]) {
		return m
	}
	if r.extended || r.budget < 0 {
		r.err = errGaveUp
	}
	return nil
}

func (r *Regexp) dissect(s string, m Match) Match {
	d := r.slowOn(s)
	for i := 2; i < len(m); i++ {
		m[i] = -1
	}
	d.used, r.budget = 0, lastBaseSteps+lastStepsPerByte*(m[1]-m[0])
	if d.dissect(r.tree, m[0], m[1]); r.budget < 0 {
		r.err = errGaveUp
		return nil
	}
	return m
}

func (r *Regexp) slowOn(s string) *dissector {
	if r.slow == nil {
		programs := [...][]instruction{assembleStepwise(r.tree, forward), assembleStepwise(r.tree, backward)}
		r.slow = &dissector{simulator{owner: &r.backtracker, programs: programs, seen: make([]int, len(programs[0])+1)}, r.found, nil, 0}
	}
	r.slow.text = s
	return r.slow
}
