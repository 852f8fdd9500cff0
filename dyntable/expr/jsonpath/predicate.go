package jsonpath

import (
	"bytes"
	"strings"

	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// truth is three-valued, and ordered so that AND is the least and OR the greatest.
type truth uint8

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

var truthValues = [...]jsonb.Value{isFalse: jsonb.Value("false"), isUnknown: jsonb.Value("null"), isTrue: jsonb.Value("true")}

func truthOf(b bool) truth {
	if b {
		return isTrue
	}
	return isFalse
}

// unknownUnlessFatal is the result of a predicate whose operand failed.
func unknownUnlessFatal(err *sqlerr.Error) (truth, *sqlerr.Error) {
	if Suppressible(err) {
		err = nil
	}
	return isUnknown, err
}

func (e *evaluation) test(n *node, s scope) (truth, *sqlerr.Error) {
	switch n.op {
	case opExists:
		items, err := e.eval(nil, n.left, s)
		if err != nil && (e.strict || len(items) == 0) {
			return unknownUnlessFatal(err)
		}
		return truthOf(len(items) > 0), nil
	case opCompare, opStartsWith, opLikeRegex:
		return e.testPairs(n, s)
	}
	left, err := e.test(n.left, s)
	switch {
	case n.op == opNot:
		return isTrue - left, err
	case n.op == opIsUnknown:
		return truthOf(left == isUnknown), err
	case err != nil || n.op == opAnd && left == isFalse || n.op == opOr && left == isTrue:
		return left, err
	}
	right, err := e.test(n.right, s)
	if n.op == opAnd {
		return min(left, right), err
	}
	return max(left, right), err
}

// testPairs is true if any pair of the operands' items passes. In strict mode one unknown pair makes it unknown.
func (e *evaluation) testPairs(n *node, s scope) (truth, *sqlerr.Error) {
	lefts, err := e.operand(nil, n.left, s, true)
	rights := truthValues[:1] // a regular expression has no second operand
	if err == nil && n.right != nil {
		rights, err = e.operand(nil, n.right, s, n.op == opCompare)
	}
	if err != nil {
		return unknownUnlessFatal(err)
	}
	if e.budget -= len(lefts) * len(rights) * itemCost; e.budget < 0 {
		return isUnknown, errTooCostly
	}
	result := isFalse
	for _, left := range lefts {
		for _, right := range rights {
			t, err := n.testPair(left, right)
			if err != nil || t == isUnknown && e.strict || t == isTrue && !e.strict {
				return t, err
			}
			result = max(result, t)
		}
	}
	return result, nil
}

func (n *node) testPair(left, right jsonb.Value) (truth, *sqlerr.Error) {
	switch {
	case n.op == opCompare && (n.left.isMoment() || n.right.isMoment()):
		return compareMoments(n.name, left, right)
	case n.op == opCompare:
		return compare(n.name, left, right), nil
	case left.Kind() != jsonb.String:
		return isUnknown, nil
	case n.op == opLikeRegex:
		matched := n.pattern.Matches(unsafecast.String(left.Text()))
		return truthOf(matched), n.pattern.Err()
	case right.Kind() != jsonb.String:
		return isUnknown, nil
	}
	return truthOf(bytes.HasPrefix(left.Text(), right.Text())), nil
}

func compare(operator string, left, right jsonb.Value) truth {
	var order int
	switch kind := left.Kind(); {
	case kind != right.Kind() && (kind == jsonb.Null || right.Kind() == jsonb.Null):
		return truthOf(isUnequal(operator))
	case kind != right.Kind() || !left.IsScalar():
		return isUnknown
	case kind == jsonb.Number:
		order = left.Decimal().Cmp(right.Decimal())
	default:
		order = bytes.Compare(left.Text(), right.Text())
	}
	return satisfies(operator, order)
}

func isUnequal(operator string) bool { return operator == "!=" || operator == "<>" }

func satisfies(operator string, order int) truth {
	if isUnequal(operator) {
		return truthOf(order != 0)
	}
	return truthOf(strings.IndexByte(operator, "<=>"[order+1]) >= 0)
}
