package jsonb

import "bytes"

// Step returns an object's value for a key, or an array's element for an index that is given as text, or nil.
func (v Value) Step(step string) Value {
	if v.Kind() != Array {
		return v.Get(step)
	}
	if index, ok := parseIndex(step); ok {
		return v.Index(index)
	}
	return nil
}

// Depth returns how deeply arrays and objects nest in v, which is 0 for a scalar.
func (v Value) Depth() (deepest int) {
	for i, depth := 0, 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			i += stringSize(v[i:]) - 1
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth--
		}
	}
	return deepest
}

// Has reports whether text is a key of an object, a string in an array, or the string v.
func (v Value) Has(text string) bool {
	for element := range v.Elements() {
		if element.IsScalar() && element.Has(text) {
			return true
		}
	}
	return v.GetUnique(text) != nil || v.Kind() == String && v.is(text)
}

// HasUniqueKeys reports whether no object in v repeats a key.
func (v Value) HasUniqueKeys() bool {
	for element := range v.Elements() {
		if !element.HasUniqueKeys() {
			return false
		}
	}
	seen := map[string]bool{}
	for key, value := range v.Members() {
		if seen[string(key.Text())] || !value.HasUniqueKeys() {
			return false
		}
		seen[string(key.Text())] = true
	}
	return true
}

// Contains reports whether a canonical value has all the structure and contents of another.
func (v Value) Contains(part Value) bool {
	if v.Kind() == Array && part.IsScalar() {
		return v.hasElement(part)
	}
	return v.contains(part)
}

func (v Value) contains(part Value) bool {
	switch {
	case v.Kind() != part.Kind():
		return false
	case v.Kind() == Object:
		return v.containsMembers(part)
	case v.Kind() == Array:
		return v.containsElements(part)
	}
	return bytes.Equal(v, part) || v.Kind() == Number && v.Decimal().Cmp(part.Decimal()) == 0
}

// containsMembers merges two objects' keys, which are in order.
func (v Value) containsMembers(part Value) bool {
	rest := []byte(v[1:])
	for wanted, inner := range part.Members() {
		var key, value Value
		for order := -1; order != 0; order = compareKeys(key, wanted) {
			if key, rest = next(rest); key == nil || order > 0 {
				return false
			}
			value, rest = next(rest)
		}
		if !value.contains(inner) {
			return false
		}
	}
	return true
}

func (v Value) containsElements(part Value) bool {
	// A long list of scalars is looked up in a set, so that the cost is not the product of the lengths.
	const short = 256
	var scalars map[string]bool
	if len(part) > short {
		scalars = map[string]bool{}
		for element := range v.Elements() {
			if element.IsScalar() {
				scalars[string(element.appendSortKey(nil))] = true
			}
		}
	}
	for wanted := range part.Elements() {
		if scalars != nil && wanted.IsScalar() {
			if !scalars[string(wanted.appendSortKey(nil))] {
				return false
			}
		} else if !v.hasElement(wanted) {
			return false
		}
	}
	return true
}

func (v Value) hasElement(part Value) bool {
	for element := range v.Elements() {
		if element.contains(part) {
			return true
		}
	}
	return false
}
