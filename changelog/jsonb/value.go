// Package jsonb reads, normalizes and queries JSON text as PostgreSQL does.
//
// A jsonb value is stored as the text that PostgreSQL prints for it: one space
// after each comma and colon, numbers as numerics, strings with only the needed
// escapes, and each key once, shorter keys first. [AppendCanonical] makes that
// text and [Validate] only checks it. A [Value] is a view of text that has
// passed one of them, so its methods cannot fail, and they copy nothing.
package jsonb

import (
	"bytes"
	"iter"

	"streamsql/changelog/decimal"
)

// Value is the valid text of one JSON value, with no space around it. Nil stands for no value.
type Value []byte

// Kind is the type of a value. Kinds are in the order in which they sort.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Bool
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// Of returns the value in valid text, which may have space around it.
func Of(text []byte) Value { return bytes.Trim(text, " \t\n\r") }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Null
	}
	switch v[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Bool
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// IsScalar reports whether v is neither an array nor an object.
func (v Value) IsScalar() bool { return v.Kind() < Array }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return len(v) > 0 && v[0] == 't' }

// Decimal returns the number v, which is NaN if it is beyond the range of a numeric.
func (v Value) Decimal() decimal.Decimal {
	d, err := decimal.Parse(v)
	if err != nil {
		return decimal.NaN()
	}
	return d
}

// Text returns the characters of a string, and the JSON text of any other value.
// It allocates only for a string that has escapes.
func (v Value) Text() []byte {
	if v.Kind() != String {
		return v
	}
	if body := v[1 : len(v)-1]; bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	return appendUnescaped(make([]byte, 0, len(v)), v[1:len(v)-1])
}

// Elements yields the elements of an array, and nothing for any other value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		element, rest := next(v[1:])
		for element != nil && yield(element) {
			element, rest = next(rest)
		}
	}
}

// Members yields the keys, which are strings, and the values of an object, and nothing for any other value.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != Object {
			return
		}
		for key, rest := next(v[1:]); key != nil; key, rest = next(rest) {
			var value Value
			if value, rest = next(rest); !yield(key, value) {
				return
			}
		}
	}
}

// Len returns the number of elements or members.
func (v Value) Len() int {
	n := 0
	for range v.Elements() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Get returns the value of an object's key, the last if it is repeated, or nil.
func (v Value) Get(key string) (found Value) {
	for k, value := range v.Members() {
		if k.is(key) {
			found = value
		}
	}
	return found
}

// GetUnique is [Value.Get] for a canonical value, where the search can stop at the first match.
func (v Value) GetUnique(key string) Value {
	for k, value := range v.Members() {
		if k.is(key) {
			return value
		}
	}
	return nil
}

// is reports whether the string v has the given characters.
func (v Value) is(text string) bool { return len(v) >= len(text)+len(`""`) && string(v.Text()) == text }

// Index returns an array's element, or nil. It counts from 0, or from the end if i is negative.
func (v Value) Index(i int) Value {
	if i < 0 {
		i += v.Len()
	}
	for element := range v.Elements() {
		if i == 0 {
			return element
		}
		i--
	}
	return nil
}

// next returns the next value or key inside a container, or nil at its end, and what follows.
func next(b []byte) (Value, []byte) {
	for i, c := range b {
		switch c {
		case ' ', '\t', '\n', '\r', ',', ':':
		case ']', '}':
			return nil, b[i+1:]
		default:
			end := i + valueSize(b[i:])
			return b[i:end:end], b[end:]
		}
	}
	return nil, nil
}

// valueSize returns the length of the value that begins b.
func valueSize(b []byte) int {
	depth := 0
	for i := 0; i < len(b); i++ {
		switch b[i] {
		case '"':
			if i += stringSize(b[i:]) - 1; depth == 0 {
				return i + 1
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth <= 0 {
				return i + 1 + depth
			}
		case ',', ' ', '\t', '\n', '\r':
			if depth == 0 {
				return i
			}
		}
	}
	return len(b)
}

// stringSize returns the length, with its quotes, of the string that begins b.
func stringSize(b []byte) int {
	for i := 1; i < len(b); i++ {
		switch b[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(b)
}
