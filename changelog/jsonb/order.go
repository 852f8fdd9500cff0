package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// compareKeys is the order of an object's keys: shorter first, then by bytes.
func compareKeys(a, b Value) int {
	x, y := a.Text(), b.Text()
	return cmp.Or(cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
}

// sortObject puts in order the members of the object that is out[start:], and
// keeps the last of each key. The values must be canonical.
func sortObject(out []byte, start int) []byte {
	type member struct{ key, value Value }
	var buf [16]member
	members := buf[:0]
	for key, value := range Value(out[start:]).Members() {
		members = append(members, member{key, value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return compareKeys(a.key, b.key) })
	end := len(out)
	out = append(out, '{')
	for i, m := range members {
		if i+1 == len(members) || !bytes.Equal(m.key, members[i+1].key) {
			out = append(appendKey(out, m.key), m.value...)
		}
	}
	return append(append(out[:start], out[end:]...), '}')
}

// appendComma begins an item of the container that dst has left open.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ", "...)
}

// appendKey begins a member of the object that dst has left open.
func appendKey(dst []byte, key Value) []byte {
	return append(append(appendComma(dst), key...), ": "...)
}

// AppendSortKey appends bytes that compare as canonical values do: by kind, then
// by size, then by contents. Equal numbers have equal keys, and no key is a prefix of another.
func (v Value) AppendSortKey(dst []byte) []byte {
	if string(v) == "[]" {
		return append(dst, 0) // PostgreSQL puts it before the scalars, but only at the top
	}
	return v.appendSortKey(dst)
}

func (v Value) appendSortKey(dst []byte) []byte {
	dst = append(dst, byte(v.Kind())+1)
	switch v.Kind() {
	case String:
		return append(append(dst, v.Text()...), 0)
	case Number:
		return v.Decimal().AppendSortKey(dst)
	case Bool:
		return append(dst, v[0])
	case Array, Object:
		dst = binary.BigEndian.AppendUint32(dst, uint32(v.Len()))
		for item, rest := next(v[1:]); item != nil; item, rest = next(rest) {
			dst = item.appendSortKey(dst)
		}
	}
	return dst
}
