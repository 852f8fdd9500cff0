package function

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("Ranges", func(f *family) {
		for _, kind := range changelog.RangeKinds {
			r := ranges{kind: kind, codec: spanCodec(kind.Type())}
			r.declareBounds(f)
			r.declareTests(f)
			r.declareCombinations(f)
		}
	})
}

// ranges declares the functions of one kind of range.
type ranges struct {
	kind  changelog.Kind
	codec codec[string]
}

// extent is the bounds of a range that is not empty.
type extent struct{ lower, upper changelog.Bound }

func extentOf(span string) (e extent) {
	e.lower, e.upper = changelog.Bounds(unsafecast.Bytes(span))
	return e
}

func (r ranges) less(a, b changelog.Bound) bool { return changelog.CompareBounds(r.kind, a, b) < 0 }

func (r ranges) least(a, b changelog.Bound) changelog.Bound {
	if r.less(a, b) {
		return a
	}
	return b
}

func (r ranges) greatest(a, b changelog.Bound) changelog.Bound {
	if r.less(b, a) {
		return a
	}
	return b
}

func (r ranges) contains(a, b extent) bool {
	return !r.less(b.lower, a.lower) && !r.less(a.upper, b.upper)
}
func (r ranges) precedes(a, b extent) bool { return r.less(a.upper, b.lower) }
func (r ranges) overlaps(a, b extent) bool { return !r.precedes(a, b) && !r.precedes(b, a) }

func (r ranges) adjacent(a, b extent) bool {
	meet := func(upper, lower changelog.Bound) bool {
		return !upper.IsAbsent() && changelog.CompareBounds(r.kind, upper.Facing(), lower) == 0
	}
	return meet(a.upper, b.lower) || meet(b.upper, a.lower)
}

func (r ranges) declareBounds(f *family) {
	subtype := r.kind.Subtype().Type()
	f.add(r.kind.String(), "The range between two bounds, of which NULL is none. Brackets say which are included.",
		rowwise(types{subtype, subtype, tText.Type}, r.codec.Type, r.construct).takesNulls().defaults("[)"))
	f.add("isempty", "Whether a range is empty.", func1(r.codec, tBool, func(span string) bool { return span == "" }))
	for name, pick := range map[string]func(extent) changelog.Bound{
		"lower": func(e extent) changelog.Bound { return e.lower }, "upper": func(e extent) changelog.Bound { return e.upper },
	} {
		f.add(name, "The "+name+" bound, or NULL if there is none.",
			rowwise(types{r.codec.Type}, subtype, eachRow(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
				if args[0].Text(i) == "" {
					return expr.ErrNull
				}
				out.ReadValue(pick(extentOf(args[0].Text(i))).Value)
				return nil
			})).total())
		f.add(name+"_inc", "Whether a range includes its "+name+" bound.",
			func1(r.codec, tBool, func(span string) bool { return span != "" && pick(extentOf(span)).Inclusive }))
		f.add(name+"_inf", "Whether a range that is not empty has no "+name+" bound.",
			func1(r.codec, tBool, func(span string) bool { return span != "" && pick(extentOf(span)).IsAbsent() }))
	}
}

func (r ranges) construct(*expr.Site) rowFunc {
	lower, upper := changelog.Bound{}, changelog.Bound{Upper: true}
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		brackets := args[2].Text(i)
		switch {
		case args[2].IsNull(i):
			return sqlerr.New(sqlerr.DataException, "range constructor flags argument must not be null")
		case brackets != "[)" && brackets != "[]" && brackets != "(]" && brackets != "()":
			return sqlerr.New(sqlerr.SyntaxError, "invalid range bound flags").WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
		}
		lower.Value, lower.Inclusive = changelog.AppendValue(lower.Value[:0], args[0], i), brackets[0] == '['
		upper.Value, upper.Inclusive = changelog.AppendValue(upper.Value[:0], args[1], i), brackets[1] == ']'
		return out.AppendGrown(changelog.AppendRange(out.Data, r.kind, lower, upper))
	}
}

func (r ranges) declareTests(f *family) {
	test := func(holds func(a, b extent) bool) body {
		return func2(r.codec, r.codec, tBool, func(a, b string) bool { return a != "" && b != "" && holds(extentOf(a), extentOf(b)) })
	}
	contains := func2(r.codec, r.codec, tBool, func(a, b string) bool { return b == "" || a != "" && r.contains(extentOf(a), extentOf(b)) })
	f.add("@>", "Whether a range contains a range or a value.", contains, r.containsValue(0))
	f.add("<@", "Whether a range or a value is within a range.", withSwappedArguments(contains), r.containsValue(1))
	f.add("&&", "Whether two ranges have a value in common.", test(r.overlaps))
	f.add("<<", "Whether the first range is wholly below the second.", test(r.precedes))
	f.add(">>", "Whether the first range is wholly above the second.", withSwappedArguments(test(r.precedes)))
	f.add("&<", "Whether the first range goes no higher than the second.", test(func(a, b extent) bool { return !r.less(b.upper, a.upper) }))
	f.add("&>", "Whether the first range goes no lower than the second.", test(func(a, b extent) bool { return !r.less(a.lower, b.lower) }))
	f.add("-|-", "Whether one range begins just where the other ends.", test(r.adjacent))
}

// containsValue takes the range as the argument at the given position, and the value as the other.
func (r ranges) containsValue(position int) body {
	params := types{r.kind.Subtype().Type(), r.kind.Subtype().Type()}
	params[position] = r.codec.Type
	return vectorized(params, tBool.Type, func(*expr.Site) expr.Kernel {
		point := changelog.Bound{Inclusive: true}
		return func(f *expr.Frame) {
			words, spans, values := f.Words(), f.Args[position], f.Args[1-position]
			for i := range words {
				if words[i] = 0; !f.Out.IsNull(i) && spans.Text(i) != "" {
					point.Value = changelog.AppendValue(point.Value[:0], values, i)
					words[i] = bit(r.contains(extentOf(spans.Text(i)), extent{point, point}))
				}
			}
		}
	}).total().accepting(func(args types) bool { return args[position].Kind == r.kind })
}

func (r ranges) declareCombinations(f *family) {
	union := func(bridges bool) body {
		return append2(r.codec, r.codec, r.codec, func(dst []byte, first, second string) ([]byte, *sqlerr.Error) {
			if first == "" || second == "" {
				return append(append(dst, first...), second...), nil
			}
			a, b := extentOf(first), extentOf(second)
			if !bridges && !r.overlaps(a, b) && !r.adjacent(a, b) {
				return nil, sqlerr.New(sqlerr.DataException, "result of range union would not be contiguous")
			}
			return changelog.AppendRange(dst, r.kind, r.least(a.lower, b.lower), r.greatest(a.upper, b.upper))
		})
	}
	f.add("+", "The union of two ranges, which must overlap or be adjacent.", union(false))
	f.add("range_merge", "The least range that contains two others.", union(true).total())
	f.add("*", "The intersection of two ranges.", append2(r.codec, r.codec, r.codec, r.appendIntersection).total())
	f.add("-", "The first range without the second, which must not cut it in two.", append2(r.codec, r.codec, r.codec, r.appendDifference))
}

func (r ranges) appendIntersection(dst []byte, first, second string) ([]byte, *sqlerr.Error) {
	if first == "" || second == "" || !r.overlaps(extentOf(first), extentOf(second)) {
		return dst, nil
	}
	a, b := extentOf(first), extentOf(second)
	return changelog.AppendRange(dst, r.kind, r.greatest(b.lower, a.lower), r.least(b.upper, a.upper))
}

func (r ranges) appendDifference(dst []byte, first, second string) ([]byte, *sqlerr.Error) {
	if first == "" || second == "" || !r.overlaps(extentOf(first), extentOf(second)) {
		return append(dst, first...), nil
	}
	a, b := extentOf(first), extentOf(second)
	switch below, above := r.less(a.lower, b.lower), r.less(b.upper, a.upper); {
	case below && above:
		return nil, sqlerr.New(sqlerr.DataException, "result of range difference would not be contiguous")
	case below:
		return changelog.AppendRange(dst, r.kind, a.lower, b.lower.Facing())
	case above:
		return changelog.AppendRange(dst, r.kind, b.upper.Facing(), a.upper)
	}
	return dst, nil
}
