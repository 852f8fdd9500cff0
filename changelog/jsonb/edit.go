package jsonb

import (
	"slices"
	"strconv"
	"strings"

	"streamsql/internal/sqlerr"
)

// The functions here append a changed copy of a canonical value, which is canonical too.

func errInvalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// AppendConcat appends the union of two objects, in which b's keys win. Any other
// values are joined as arrays, of one element if they are not arrays.
func AppendConcat(dst []byte, a, b Value) []byte {
	start := len(dst)
	if a.Kind() == Object && b.Kind() == Object {
		dst = appendItems(appendItems(append(dst, '{'), a), b)
		return sortObject(append(dst, '}'), start)
	}
	dst = append(dst, '[')
	for _, v := range [...]Value{a, b} {
		if v.Kind() == Array {
			dst = appendItems(dst, v)
		} else {
			dst = append(appendComma(dst), v...)
		}
	}
	return append(dst, ']')
}

// appendItems adds the contents of a container to the one that dst has left open.
func appendItems(dst []byte, v Value) []byte {
	if len(v) <= len("[]") {
		return dst
	}
	return append(appendComma(dst), v[1:len(v)-1]...)
}

// AppendWithout appends v without the keys of an object, or the strings of an array, that drop picks.
func AppendWithout(dst []byte, v Value, drop func(text []byte) bool) ([]byte, *sqlerr.Error) {
	if v.IsScalar() {
		return dst, errInvalid("cannot delete from scalar")
	}
	dst = append(dst, v[0])
	for element := range v.Elements() {
		if element.Kind() != String || !drop(element.Text()) {
			dst = append(appendComma(dst), element...)
		}
	}
	for key, value := range v.Members() {
		if !drop(key.Text()) {
			dst = append(appendKey(dst, key), value...)
		}
	}
	return append(dst, v[len(v)-1]), nil
}

// AppendWithoutIndex appends an array without one element, counted as by [Value.Index].
func AppendWithoutIndex(dst []byte, v Value, index int) ([]byte, *sqlerr.Error) {
	switch {
	case v.IsScalar():
		return dst, errInvalid("cannot delete from scalar")
	case v.Kind() == Object:
		return dst, errInvalid("cannot delete from object using integer index")
	}
	return Edit{Path: []string{strconv.Itoa(index)}, Action: Delete}.Append(dst, v)
}

// Action is what an [Edit] does at the end of its path.
type Action uint8

// The actions.
const (
	Replace      Action = iota // only a value that is there
	Set                        // replace or add
	InsertBefore               // an element; or add a key that is not there
	InsertAfter
	Delete
)

// Edit is a change at a path of keys and array indexes. If a step before the last is missing, nothing changes.
type Edit struct {
	Path   []string
	Action Action
	Value  Value
}

// Append appends v with the change made.
func (e Edit) Append(dst []byte, v Value) ([]byte, *sqlerr.Error) {
	switch {
	case v.IsScalar() && e.Action == Delete:
		return dst, errInvalid("cannot delete path in scalar")
	case v.IsScalar():
		return dst, errInvalid("cannot set path in scalar")
	case len(e.Path)+e.Value.Depth() > MaxDepth:
		return dst, ErrTooDeep
	}
	return e.appendAt(dst, v, 0)
}

func (e Edit) appendAt(dst []byte, v Value, level int) ([]byte, *sqlerr.Error) {
	switch {
	case level == len(e.Path) || v.IsScalar():
		return append(dst, v...), nil
	case v.Kind() == Array:
		return e.appendArray(dst, v, level)
	}
	return e.appendObject(dst, v, level)
}

func (e Edit) adds(level int) bool {
	return level == len(e.Path)-1 && e.Action != Replace && e.Action != Delete
}

func (e Edit) appendObject(dst []byte, v Value, level int) (_ []byte, err *sqlerr.Error) {
	start, found := len(dst), false
	dst = append(dst, '{')
	for key, value := range v.Members() {
		matches := string(key.Text()) == e.Path[level]
		switch found = found || matches; {
		case !matches:
			dst = append(appendKey(dst, key), value...)
		case level < len(e.Path)-1:
			dst, err = e.appendAt(appendKey(dst, key), value, level+1)
		case e.Action == InsertBefore || e.Action == InsertAfter:
			err = errInvalid("cannot replace existing key").WithHint("Try using the function jsonb_set to replace key value.")
		case e.Action != Delete:
			dst = append(appendKey(dst, key), e.Value...)
		}
	}
	if found || !e.adds(level) {
		return append(dst, '}'), err
	}
	dst = append(appendKey(dst, AppendString(nil, []byte(e.Path[level]))), e.Value...)
	return sortObject(append(dst, '}'), start), nil
}

func (e Edit) appendArray(dst []byte, v Value, level int) (_ []byte, err *sqlerr.Error) {
	index, ok := parseIndex(e.Path[level])
	if !ok {
		return dst, sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, e.Path[level])
	}
	elements := slices.Collect(v.Elements())
	if index < 0 {
		index += len(elements)
	}
	switch inside := index >= 0 && index < len(elements); {
	case inside && level < len(e.Path)-1:
		elements[index], err = e.appendAt(nil, elements[index], level+1)
	case inside && e.Action == Delete:
		elements = slices.Delete(elements, index, index+1)
	case inside && e.Action <= Set:
		elements[index] = e.Value
	case inside && e.Action == InsertAfter:
		elements = slices.Insert(elements, index+1, e.Value)
	case e.adds(level):
		elements = slices.Insert(elements, min(max(index, 0), len(elements)), e.Value)
	}
	return AppendArray(dst, elements), err
}

// AppendArray appends the array of the given elements.
func AppendArray(dst []byte, elements []Value) []byte {
	dst = append(dst, '[')
	for _, element := range elements {
		dst = append(appendComma(dst), element...)
	}
	return append(dst, ']')
}

func parseIndex(step string) (index int, ok bool) {
	n, err := strconv.ParseInt(strings.TrimLeft(step, " "), 10, 32)
	return int(n), err == nil
}

// AppendStripped appends valid text, without any space, and without the keys whose
// value is null. With inArrays it drops null elements too.
func AppendStripped(dst []byte, v Value, inArrays bool) []byte {
	if v.IsScalar() {
		return append(dst, v...)
	}
	dst = append(dst, v[0])
	start := len(dst)
	for element := range v.Elements() {
		if element.Kind() != Null || !inArrays {
			dst = append(AppendStripped(dst, element, inArrays), ',')
		}
	}
	for key, value := range v.Members() {
		if value.Kind() != Null {
			dst = append(AppendStripped(append(append(dst, key...), ':'), value, inArrays), ',')
		}
	}
	return append(dst[:max(start, len(dst)-1)], v[len(v)-1])
}

// AppendIndented appends v with one item on each line.
func AppendIndented(dst []byte, v Value) []byte { return appendIndented(dst, v, 0) }

func appendIndented(dst []byte, v Value, depth int) []byte {
	if v.IsScalar() || len(dst) > 2*MaxSize {
		return append(dst, v...)
	}
	dst = append(dst, v[0])
	start := len(dst)
	for element := range v.Elements() {
		dst = append(appendIndented(appendLine(dst, depth+1), element, depth+1), ',')
	}
	for key, value := range v.Members() {
		dst = append(append(appendLine(dst, depth+1), key...), ": "...)
		dst = append(appendIndented(dst, value, depth+1), ',')
	}
	return append(appendLine(dst[:max(start, len(dst)-1)], depth), v[len(v)-1])
}

func appendLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}
