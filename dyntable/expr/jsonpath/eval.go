package jsonpath

import (
	"slices"

	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
)

// The SQLSTATEs of SQL/JSON.
const (
	codeSubscript      sqlerr.Code = "22033"
	codeArrayNotFound  sqlerr.Code = "22039"
	codeMemberNotFound sqlerr.Code = "2203A"
	codeNumberNotFound sqlerr.Code = "2203B"
	codeObjectNotFound sqlerr.Code = "2203C"
	codeNonNumeric     sqlerr.Code = "22036"
	// CodeSingleton says that exactly one item was needed.
	CodeSingleton sqlerr.Code = "22038"
)

// Suppressible reports whether an error of [Path.Query] comes from the document,
// so that a silent caller may ignore it.
func Suppressible(err *sqlerr.Error) bool { return err.Code[:2] == "22" }

// The work that one evaluation may do, in bytes of items visited: a fixed amount, and more for a large document.
const (
	baseBudget    = 64 << 20
	budgetPerByte = 4 * jsonb.MaxDepth
	itemCost      = 32
	baseItems     = 1 << 17
)

var errTooCostly = sqlerr.New(sqlerr.ProgramLimitExceeded, "jsonpath visits too many items").
	WithHint("Use fewer wildcards, or fewer filters that refer to $.")

// Query appends the items that the path finds in doc; they may be parts of it.
// The path's variables are the keys of vars, which may be nil. On an error it
// returns the items found before.
func (p *Path) Query(items []jsonb.Value, doc, vars jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	e := evaluation{root: doc, vars: vars, strict: p.strict, budget: baseBudget + budgetPerByte*len(doc), maxItems: baseItems + len(doc)}
	return e.eval(items, p.root, scope{})
}

type evaluation struct {
	root, vars jsonb.Value
	strict     bool
	budget     int
	// maxItems bounds the length of any list of items.
	maxItems int
}

// scope is what @ and last refer to.
type scope struct {
	current jsonb.Value
	last    int
}

// eval appends n's items to out.
func (e *evaluation) eval(out []jsonb.Value, n *node, s scope) ([]jsonb.Value, *sqlerr.Error) {
	switch n.op {
	case opRoot:
		return append(out, e.root), nil
	case opCurrent:
		return append(out, s.current), nil
	case opLast:
		return append(out, integer(s.last)), nil
	case opLiteral:
		return append(out, n.value), nil
	case opVariable:
		if value := e.vars.Get(n.name); value != nil {
			return append(out, value), nil
		}
		return out, sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.name)
	case opArithmetic:
		return e.arithmetic(out, n, s)
	}
	if n.isPredicate() {
		t, err := e.test(n, s)
		if err != nil {
			return out, err
		}
		return append(out, truthValues[t]), nil
	}
	// The inputs go on the end of out, and the results then move down over them.
	start := len(out)
	out, inputErr := e.operand(out, n.left, s, n.unwraps())
	end := len(out)
	var err *sqlerr.Error
	for i := start; i < end && err == nil; i++ {
		if e.budget -= itemCost + len(out[i]); e.budget < 0 || len(out) > e.maxItems {
			return out[:start], errTooCostly
		}
		out, err = e.apply(out, n, out[i], s)
	}
	if err == nil {
		err = inputErr
	}
	return slices.Delete(out, start, end), err
}

// unwraps reports whether in lax mode n applies to an array's elements.
func (n *node) unwraps() bool {
	return n.op == opMember || n.op == opAnyMember || n.op == opFilter || n.op == opSign ||
		n.op == opMethod && n.name != "type" && n.name != "size"
}

// operand is eval, but in lax mode it may replace arrays by their elements.
func (e *evaluation) operand(out []jsonb.Value, n *node, s scope, unwrap bool) ([]jsonb.Value, *sqlerr.Error) {
	start := len(out)
	out, err := e.eval(out, n, s)
	if !unwrap || e.strict || !slices.ContainsFunc(out[start:], func(v jsonb.Value) bool { return v.Kind() == jsonb.Array }) {
		return out, err
	}
	end := len(out)
	for _, item := range out[start:end] {
		if e.budget -= len(item); e.budget < 0 || len(out) > e.maxItems {
			return out[:start], errTooCostly
		}
		out = appendElements(out, item)
	}
	return slices.Delete(out, start, end), err
}

// appendElements appends an array's elements, or any other value itself.
func appendElements(out []jsonb.Value, v jsonb.Value) []jsonb.Value {
	if v.Kind() != jsonb.Array {
		return append(out, v)
	}
	return slices.AppendSeq(out, v.Elements())
}

// appendDescendants appends the values at some levels, given v's own. If both are lastLevel, it appends the scalars.
func appendDescendants(out []jsonb.Value, v jsonb.Value, depth int, levels [2]int) []jsonb.Value {
	if depth >= levels[0] && depth <= levels[1] || levels == [2]int{lastLevel, lastLevel} && depth > 0 && v.IsScalar() {
		out = append(out, v)
	}
	if depth >= levels[1] {
		return out
	}
	for element := range v.Elements() {
		out = appendDescendants(out, element, depth+1, levels)
	}
	for _, value := range v.Members() {
		out = appendDescendants(out, value, depth+1, levels)
	}
	return out
}

// misfit is the error of an accessor that does not fit an item, which only strict mode reports.
func (e *evaluation) misfit(n *node, code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	if !e.strict {
		return nil
	}
	for ; n != nil; n = n.left {
		if n.op == opDescendants {
			return nil
		}
	}
	return sqlerr.New(code, format, args...)
}

// apply appends what an accessor finds in one item.
func (e *evaluation) apply(out []jsonb.Value, n *node, item jsonb.Value, s scope) ([]jsonb.Value, *sqlerr.Error) {
	kind := item.Kind()
	switch n.op {
	case opMember:
		if kind != jsonb.Object {
			return out, e.misfit(n, codeMemberNotFound, "jsonpath member accessor can only be applied to an object")
		}
		if value := item.Get(n.name); value != nil {
			return append(out, value), nil
		}
		return out, e.misfit(n, codeMemberNotFound, `JSON object does not contain key "%s"`, n.name)
	case opAnyMember:
		if kind != jsonb.Object {
			return out, e.misfit(n, codeObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
		}
		for _, value := range item.Members() {
			out = append(out, value)
		}
		return out, nil
	case opDescendants:
		return appendDescendants(out, item, 0, n.levels), nil
	case opAnyElement, opElements:
		if kind != jsonb.Array && e.strict {
			return out, e.misfit(n, codeArrayNotFound, "jsonpath array accessor can only be applied to an array")
		}
		if n.op == opElements {
			return e.subscripts(out, n, appendElements(nil, item), s)
		}
		return appendElements(out, item), nil
	case opFilter:
		t, err := e.test(n.right, scope{current: item, last: s.last})
		if t == isTrue {
			out = append(out, item)
		}
		return out, err
	case opSign:
		return applySign(out, n.name, item)
	}
	return e.method(out, n, item)
}

func (e *evaluation) subscripts(out []jsonb.Value, n *node, elements []jsonb.Value, s scope) ([]jsonb.Value, *sqlerr.Error) {
	s.last = len(elements) - 1
	for _, bounds := range n.ranges {
		first, err := e.index(bounds[0], s)
		last := first
		if err == nil && bounds[1] != nil {
			last, err = e.index(bounds[1], s)
		}
		if err == nil && (first < 0 || first > last || last > s.last) {
			err = e.misfit(n, codeSubscript, "jsonpath array subscript is out of bounds")
		}
		if err == nil && len(out) > e.maxItems {
			err = errTooCostly
		}
		if err != nil {
			return out, err
		}
		if first, last = max(first, 0), min(last, s.last); first <= last {
			out = append(out, elements[first:last+1]...)
		}
	}
	return out, nil
}

func (e *evaluation) index(n *node, s scope) (int, *sqlerr.Error) {
	items, err := e.eval(nil, n, s)
	if err != nil {
		return 0, err
	}
	if len(items) != 1 || items[0].Kind() != jsonb.Number {
		return 0, sqlerr.New(codeSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, ok := items[0].Decimal().Trunc(0).Int64()
	if !ok || index != int64(int32(index)) {
		return 0, sqlerr.New(codeSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}
