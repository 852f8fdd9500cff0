// Package pattern matches text against regular expressions and LIKE patterns.
//
// The standard library's regexp is linear in the worst case but slow in the
// usual one. A [Regexp] first finds a literal that every match must hold, and
// then backtracks from the few places where a match could start. If that takes
// more than a number of steps for each byte, the standard library takes over, so
// a search stays linear. All text must be valid UTF-8.
package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// MaxLength is the size of the longest regular expression, in bytes.
const MaxLength = 1 << 16

// These limits are well inside the standard library's, so it takes every expression that passed them.
const (
	maxDepth = 500
	maxSize  = 200_000
)

// Regexp is a compiled regular expression, for one goroutine.
type Regexp struct {
	source  string
	longest bool
	groups  int

	// program is empty if only the standard library can match the expression.
	program []instruction
	starts  starts
	stack   []choice
	working []int
	found   []int
	budget  int

	// standard matches at the start of a text. resumed begins with one more
	// character, which gives ^ and \b their context further on.
	standard, resumed *regexp.Regexp
}

// Compile reads the syntax of the standard library, which is close to Java's. Of
// the matches that start first, it finds the one that the pattern lists first.
func Compile(source string) (*Regexp, *sqlerr.Error) { return compile(source, false) }

// compile makes a Regexp. If longest is set, and no quantifier is reluctant, it finds the longest match.
func compile(source string, longest bool) (*Regexp, *sqlerr.Error) {
	if len(source) > MaxLength {
		return nil, errTooComplex
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, explain(err)
	}
	if deeperThan(tree, maxDepth) || size(tree) > maxSize {
		return nil, errTooComplex
	}
	r := &Regexp{source: source, groups: tree.MaxCap(), longest: longest && !contains(tree, isReluctant)}
	r.working, r.found = make([]int, 2*r.groups+2), make([]int, 2*r.groups+2)
	if tree = tree.Simplify(); !contains(tree, loopsOnNothing) {
		r.program, r.starts = assemble(tree), analyse(tree)
	}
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
	for _, prefix := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(e.Expr, prefix) {
			return sqlerr.Unsupported("lookahead or lookbehind in a regular expression").
				WithHint("Match the context too, and take the part that you need from a group.")
		}
	}
	switch {
	case e.Code == syntax.ErrInvalidEscape && len(e.Expr) == 2 && e.Expr[1] >= '1' && e.Expr[1] <= '9':
		return sqlerr.Unsupported("a back reference in a regular expression").WithHint("Extract the groups and compare them.")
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
func (r *Regexp) Matches(s string) bool { return r.find(s, 0, false) != nil }

// Find returns the first match that starts at or after the given byte, or nil.
func (r *Regexp) Find(s string, from int) Match { return r.find(s, from, r.longest) }

func (r *Regexp) find(s string, from int, longest bool) Match {
	const stepsPerByte, baseSteps = 24, 400
	if from > len(s) {
		return nil
	}
	if len(r.program) == 0 {
		return r.findSlowly(s, from)
	}
	r.budget = baseSteps + stepsPerByte*(len(s)-from)
	for at := from; at <= len(s); {
		first, last := r.starts.next(s, at)
		for at = first; at <= last; at++ {
			if at < len(s) && !r.starts.bytes[s[at]] {
				continue
			}
			if matched := r.run(s, at, longest); r.budget < 0 {
				return r.findSlowly(s, from)
			} else if matched {
				return r.found
			}
		}
	}
	return nil
}

func (r *Regexp) findSlowly(s string, from int) Match {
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
	if r.longest {
		compiled.Longest()
	}
	return compiled
}
