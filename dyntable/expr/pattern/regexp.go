// Package pattern matches text against regular expressions and LIKE patterns.
//
// The standard library's regexp is linear in the worst case but slow in the
// usual one. A [Regexp] first finds a literal that every match must hold, and
// then backtracks from the few places where a match could start. If that takes
// more than a number of steps for each byte, the standard library takes over, so
// a search stays linear. It cannot take over an expression with lookaround, a back
// reference or one of PostgreSQL's word boundaries: that search gives up instead,
// and [Regexp.Err] says so. All text must be valid UTF-8.
package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// maxLength is the size of the longest regular expression, in bytes.
const maxLength = 1 << 16

// These limits are well inside the standard library's, so it takes every expression that passed them.
const (
	maxDepth = 500
	maxSize  = 200_000
)

// maxSlots bounds the memory of lookarounds, each of which has a copy of the slots.
const maxSlots = 1 << 22

// Regexp is a compiled regular expression, for one goroutine.
type Regexp struct {
	source string
	prefer preference
	groups int
	// extended says that the standard library cannot match the expression.
	extended bool
	err      *sqlerr.Error

	// program is empty if only the standard library can match the expression.
	program []instruction
	starts  starts
	stack   []choice
	working []int
	found   []int
	budget  int
	// reach is where a lookbehind must end.
	reach int

	// standard matches at the start of a text. resumed begins with one more
	// character, which gives ^ and \b their context further on.
	standard, resumed *regexp.Regexp
}

// preference chooses among the matches that start first.
type preference uint8

const (
	firstListed preference = iota
	longest
	shortest
)

// compile makes a Regexp, by PostgreSQL's rules for choosing a match or by Java's.
func compile(source string, postgres bool) (*Regexp, *sqlerr.Error) {
	if len(source) > maxLength {
		return nil, errTooComplex
	}
	tree, err := syntax.Parse(disguise(source), syntax.Perl)
	if err != nil {
		return nil, explain(err)
	}
	if deeperThan(tree, maxDepth) {
		return nil, errTooComplex
	}
	length := size(tree)
	if length > maxSize {
		return nil, errTooComplex
	}
	v := revealer{postgres: postgres}
	if v.reveal(tree, false); v.err != nil {
		return nil, v.err
	}
	r := &Regexp{source: source, groups: v.groups, extended: contains(tree, isExtension)}
	if postgres {
		r.prefer = preferenceOf(tree)
	}
	slots := 2*r.groups + 2
	if tree = tree.Simplify(); r.extended || !contains(tree, loopsOnNothing) {
		r.program, r.starts = assemble(tree, r.prefer, false, &slots), analyse(tree)
	}
	if r.extended && length*slots > maxSlots {
		return nil, errTooComplex
	}
	r.working, r.found = make([]int, slots), make([]int, slots)
	return r, nil
}

var errTooComplex = invalid("regular expression is too complex")

func invalid(reason string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

func explain(err error) *sqlerr.Error {
	e, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return invalid(err.Error())
	}
	switch {
	case e.Code == syntax.ErrInvalidEscape && len(e.Expr) == 2 && e.Expr[1] >= '1' && e.Expr[1] <= '9':
		return sqlerr.Unsupported("a back reference past the ninth group").WithHint("Write the groups that you do not need as (?:...).")
	case e.Code == syntax.ErrInvalidRepeatOp && strings.HasSuffix(e.Expr, "+") || e.Expr == "(?>":
		return sqlerr.Unsupported("a possessive quantifier or an atomic group in a regular expression").WithHint("Use a plain one.")
	case e.Code == syntax.ErrMissingParen || e.Code == syntax.ErrUnexpectedParen:
		return invalid("parentheses () not balanced")
	case e.Code == syntax.ErrMissingBracket:
		return invalid("brackets [] not balanced")
	case e.Code == syntax.ErrLarge || e.Code == syntax.ErrNestingDepth:
		return errTooComplex
	}
	return invalid(string(e.Code) + ": " + e.Expr)
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return r.groups }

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
func (r *Regexp) Find(s string, from int) Match { return r.find(s, from, r.prefer) }

func (r *Regexp) find(s string, from int, prefer preference) Match {
	const stepsPerByte, baseSteps = 24, 400
	const extendedStepsPerByte, extendedBaseSteps = 256, 1 << 22
	if from > len(s) {
		return nil
	}
	if len(r.program) == 0 {
		return r.findSlowly(s, from)
	}
	if r.budget = baseSteps + stepsPerByte*(len(s)-from); r.extended {
		r.budget = extendedBaseSteps + extendedStepsPerByte*(len(s)-from)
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
				return r.findSlowly(s, from)
			} else if matched {
				return r.found[:2*r.groups+2]
			}
		}
	}
	return nil
}

var errGaveUp = sqlerr.New(sqlerr.ProgramLimitExceeded, "regular expression takes too many steps").
	WithHint("Simplify its quantifiers, or write it without lookaround, back references and word boundaries.")

// MayGiveUp reports whether [Regexp.Err] can ever return an error.
func (r *Regexp) MayGiveUp() bool { return r.extended }

// Err returns an error if a search since the last call gave up, and so found nothing.
func (r *Regexp) Err() (err *sqlerr.Error) {
	err, r.err = r.err, nil
	return err
}

func (r *Regexp) findSlowly(s string, from int) Match {
	if r.extended {
		r.err = errGaveUp
		return nil
	}
	if r.standard == nil {
		r.standard = r.compileStandard(r.source)
	}
	if from == 0 {
		return r.standard.FindStringSubmatchIndex(s)
	}
	if r.resumed == nil {
		tree, _ := syntax.Parse(r.source, syntax.Perl) // it has been parsed before
		r.resumed = r.compileStandard("(?s:.)(?:" + tree.String() + ")")
	}
	_, width := utf8.DecodeLastRuneInString(s[:from])
	base := from - width
	m := r.resumed.FindStringSubmatchIndex(s[base:])
	for i := range m {
		if m[i] >= 0 {
			m[i] += base
		}
	}
	if m != nil {
		_, width = utf8.DecodeRuneInString(s[m[0]:])
		m[0] += width
	}
	return m
}

func (r *Regexp) compileStandard(source string) *regexp.Regexp {
	compiled := regexp.MustCompile(source)
	if r.prefer == longest {
		compiled.Longest()
	}
	return compiled
}
