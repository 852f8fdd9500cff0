package function

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// Every comparison is "equal" or "less", with its operands perhaps swapped and its result perhaps negated.
type comparison struct{ less, swapped, negated bool }

func init() {
	register("Comparisons", func(f *family) {
		f.add("=", "Equal.", comparable2(comparison{}.body)...)
		f.add("<>", "Not equal.", comparable2(comparison{negated: true}.body)...)
		f.add("<", "Less than. Text compares by its bytes.", comparable2(comparison{less: true}.body)...)
		f.add(">", "Greater than.", comparable2(comparison{less: true, swapped: true}.body)...)
		f.add(">=", "Greater than or equal.", comparable2(comparison{less: true, negated: true}.body)...)
		f.add("<=", "Less than or equal.", comparable2(comparison{less: true, swapped: true, negated: true}.body)...)
		f.add("is distinct from", "Not equal, with NULL as an ordinary value.", comparable2(comparison{negated: true}.nullSafe)...)
		f.add("is not distinct from", "Equal, with NULL as an ordinary value.", comparable2(comparison{}.nullSafe)...)

		f.add("not", "Negation.", vectorized(types{tBool.Type}, tBool.Type, always(func(f *expr.Frame) {
			words := f.Words()
			for i, word := range f.Args[0].Words[:len(words)] {
				words[i] = word ^ 1
			}
		})).total().cheap())
		f.add("is null", "Whether a value is NULL, or a row has only NULLs.", nullTest(expr.AnyType, true))
		f.add("is not null", "Whether a value is not NULL, or a row has no NULL.", nullTest(expr.AnyType, false))
		f.add("is unknown", "Whether a boolean is NULL.", nullTest(tBool.Type, true))
		f.add("is not unknown", "Whether a boolean is not NULL.", nullTest(tBool.Type, false))
		f.add("is true", "Whether a boolean is true. Never NULL.", truthTest(1, 0))
		f.add("is not true", "Whether a boolean is false or NULL.", truthTest(1, 1))
		f.add("is false", "Whether a boolean is false. Never NULL.", truthTest(0, 0))
		f.add("is not false", "Whether a boolean is true or NULL.", truthTest(0, 1))
	})
}

// comparable2 makes an overload for each pair of types that can be compared.
func comparable2(overload func(params types) body) []body {
	var overloads []body
	for _, kind := range []changelog.Kind{
		changelog.Int4, changelog.Int8, changelog.Text, changelog.Numeric, changelog.Timestamp, changelog.TimestampTZ,
		changelog.Date, changelog.Bool, changelog.Int2, changelog.Char, changelog.Bytea, changelog.Time,
		changelog.Interval, changelog.UUID, changelog.JSONB,
	} {
		overloads = append(overloads, overload(types{kind.Type(), kind.Type()}))
	}
	for _, kind := range changelog.RangeKinds {
		overloads = append(overloads, overload(types{kind.Type(), kind.Type()}))
	}
	for _, params := range floatPairs {
		overloads = append(overloads, overload(params))
	}
	return append(overloads, overload(types{expr.AnyElement, expr.AnyElement}).accepting(func(args types) bool {
		return slices.ContainsFunc(args, isComposite) && !slices.ContainsFunc(args, hasJSON)
	}))
}

func isComposite(t changelog.Type) bool { return len(t.Fields) > 0 || t.Kind == changelog.Row }

func hasJSON(t changelog.Type) bool {
	return t.Kind == changelog.JSON || slices.ContainsFunc(changelog.TypesOf(t.Fields), hasJSON)
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (c comparison) body(params types) body {
	kind := params[0].Kind
	loop := c.others
	switch {
	case kind.IsFloat():
		loop = c.floats
	case kind.Layout() == changelog.Fixed:
		loop = c.words
	case kind == changelog.Numeric:
		loop = c.numerics
	case kind.IsText() || kind == changelog.Bytea || kind == changelog.UUID:
		loop = c.spans
	}
	b := vectorized(params, tBool.Type, always(func(f *expr.Frame) {
		if c.swapped {
			loop(f.Words(), f.Args[1], f.Args[0])
		} else {
			loop(f.Words(), f.Args[0], f.Args[1])
		}
	})).total()
	b.Cheap = kind < changelog.JSON
	return b
}

func (c comparison) words(dst []int64, left, right *changelog.Vector) {
	a, b, flip := left.Words[:len(dst)], right.Words[:len(dst)], bit(c.negated)
	if c.less {
		for i := range dst {
			dst[i] = bit(a[i] < b[i]) ^ flip
		}
		return
	}
	for i := range dst {
		dst[i] = bit(a[i] == b[i]) ^ flip
	}
}

// floats takes NaN as equal to itself and greater than all else.
func (c comparison) floats(dst []int64, left, right *changelog.Vector) {
	a, b, flip := left.Floats()[:len(dst)], right.Floats()[:len(dst)], bit(c.negated)
	for i := range dst {
		switch {
		case math.IsNaN(b[i]):
			dst[i] = bit(math.IsNaN(a[i]) != c.less) ^ flip
		case c.less:
			dst[i] = bit(a[i] < b[i]) ^ flip
		default:
			dst[i] = bit(a[i] == b[i]) ^ flip
		}
	}
}

func (c comparison) numerics(dst []int64, left, right *changelog.Vector) {
	a, b, flip := left.Words[:len(dst)], right.Words[:len(dst)], bit(c.negated)
	for i := range dst {
		x, y := a[i], b[i] // small words of one scale compare as their values do
		if byte(x^y)|byte(x&1) != 0 {
			var ok bool
			if x, y, _, ok = alignWords(x, y); !ok {
				x, y = int64(left.Decimal(i).Cmp(right.Decimal(i))), 0
			}
		}
		if c.less {
			dst[i] = bit(x < y) ^ flip
		} else {
			dst[i] = bit(x == y) ^ flip
		}
	}
}

func (c comparison) spans(dst []int64, left, right *changelog.Vector) {
	a, b, flip := left.Words[:len(dst)], right.Words[:len(dst)], bit(c.negated)
	if c.less {
		for i := range dst {
			dst[i] = bit(left.Text(i) < right.Text(i)) ^ flip
		}
		return
	}
	for i := range dst {
		if dst[i] = flip; uint32(a[i]^b[i])>>1 == 0 { // the lengths are equal
			dst[i] = bit(left.Text(i) == right.Text(i)) ^ flip
		}
	}
}

func (c comparison) others(dst []int64, left, right *changelog.Vector) {
	for i := range dst {
		if dst[i] = 0; !left.IsNull(i) && !right.IsNull(i) {
			order := changelog.Compare(left, i, right, i)
			dst[i] = bit((c.less && order < 0 || !c.less && order == 0) != c.negated)
		}
	}
}

func (c comparison) nullSafe(params types) body {
	b := c.body(params).takesNulls()
	compare := b.Kernel(nil)
	b.Kernel = always(func(f *expr.Frame) {
		compare(f)
		left, right := f.Args[0], f.Args[1]
		for i := range min(f.Len, 64*max(len(left.Nulls), len(right.Nulls))) {
			if left.IsNull(i) || right.IsNull(i) {
				f.Out.Words[i] = bit((left.IsNull(i) == right.IsNull(i)) != c.negated)
			}
		}
	})
	return b
}

func nullTest(param changelog.Type, null bool) body {
	return vectorized(types{param}, tBool.Type, always(func(f *expr.Frame) {
		words, v := f.Words(), f.Args[0]
		for i := range words {
			words[i] = bit(v.IsNull(i) == null)
		}
		if v.Type.Kind != changelog.Row {
			return
		}
		for i := range words {
			if !v.IsNull(i) {
				words[i] = bit(allFields(v.Bytes(i), null))
			}
		}
	})).takesNulls().total().cheap()
}

// allFields reports whether all fields of a row are NULL, or all are not.
func allFields(row []byte, null bool) bool {
	for len(row) > 0 {
		if changelog.StartsWithNull(row) != null {
			return false
		}
		_, row = changelog.SplitValue(row)
	}
	return true
}

func truthTest(truth, flip int64) body {
	return vectorized(types{tBool.Type}, tBool.Type, always(func(f *expr.Frame) {
		words, v := f.Words(), f.Args[0]
		for i := range words {
			words[i] = bit(v.Words[i] == truth && !v.IsNull(i)) ^ flip
		}
	})).takesNulls().total().cheap()
}
