package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// maxRanges bounds the product of the IN lists on a key's columns.
const maxRanges = 10_000

// restriction is what some conditions say of one column.
type restriction struct {
	// oneOf is a list of values, or the array of = ANY.
	oneOf     []*expr.Expr
	array     *expr.Expr
	low, high *expr.Expr
}

// ranges returns the index, or 0 for the primary key, that the conditions narrow most, and its ranges.
func (b *Builder) ranges(r *catalog.Relation, scan *logical.Scan, conditions []*expr.Expr) (best catalog.ID, ranges []plan.Range) {
	if len(conditions) == 0 {
		return 0, nil
	}
	restrict := func(position int) restriction {
		if c, ok := scan.At(position); ok {
			return restrictionOf(c, conditions)
		}
		return restriction{}
	}
	bestScore := 0
	for _, index := range append([]catalog.Index{{Columns: r.Key, Unique: true}}, r.Indexes...) {
		found := b.rangesOf(index.Columns, restrict)
		score := 3 * len(found[0].Equal)
		for _, bound := range []*expr.Expr{found[0].Low, found[0].High} {
			if bound != nil {
				score++
			}
		}
		if score > 0 && index.Unique && len(found[0].Equal) == len(index.Columns) {
			return index.ID, found
		}
		if score > bestScore {
			best, ranges, bestScore = index.ID, found, score
		}
	}
	return best, ranges
}

// saysAll reports whether some conditions are just the equalities that one range was made of.
func saysAll(ranges []plan.Range, conditions []*expr.Expr) bool {
	return len(ranges) == 1 && len(ranges[0].Equal) == len(conditions) && !slices.ContainsFunc(conditions, func(e *expr.Expr) bool {
		test, ok := scalar.AsColumnTest(e)
		return !ok || test.Op != "="
	})
}

func (b *Builder) rangesOf(key []int, restrict func(position int) restriction) []plan.Range {
	ranges := []plan.Range{{}}
	for _, position := range key {
		r := restrict(position)
		values := b.distinctValues(r)
		if len(values) == 0 || len(values)*len(ranges) > maxRanges {
			for i := range ranges {
				ranges[i].Low, ranges[i].High = r.low, r.high
			}
			break
		}
		longer := make([]plan.Range, 0, len(values)*len(ranges))
		for _, prefix := range ranges {
			for _, value := range values {
				longer = append(longer, plan.Range{Equal: append(slices.Clip(prefix.Equal), value)})
			}
		}
		ranges = longer
	}
	return ranges
}

func restrictionOf(c logical.Column, conditions []*expr.Expr) (r restriction) {
	is := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == c.ID }
	for _, e := range conditions {
		var values []*expr.Expr
		switch test, ok := scalar.AsColumnTest(e); {
		case ok && is(test.Left):
			switch value := asKey(test.Right, c.Type); {
			case value == nil:
			case test.Op == "=":
				values = append(values, value)
			case test.Op[0] == '>':
				r.low = value
			case test.Op != "<>":
				r.high = value
			}
		case e.Op == expr.OpIn && is(scalar.Unwidened(e.Args[0])):
			for _, item := range e.Args[1:] {
				values = append(values, asKey(item, c.Type))
			}
		case e.Op == expr.OpOr:
			for _, branch := range e.Args {
				one := restrictionOf(c, expr.Conjuncts(branch)).oneOf
				if values = append(values, one...); len(one) == 0 {
					values = nil
					break
				}
			}
		case e.Op == expr.OpAny && e.Name == "=" && is(scalar.Unwidened(e.Args[0])) && scalar.IsUniform(e.Args[1]):
			if elem := expr.Null(e.Args[1].Type.Elem()); asKey(elem, c.Type) == elem {
				r.array = e.Args[1]
			}
		}
		if len(values) > 0 && !slices.Contains(values, nil) && (r.oneOf == nil || len(values) < len(r.oneOf)) {
			r.oneOf = values
		}
	}
	return r
}

// asKey returns a value as a key column of the given type can be searched for it, or nil.
func asKey(e *expr.Expr, key changelog.Type) *expr.Expr {
	switch kind := e.Type.Kind; {
	case !scalar.IsUniform(e):
		return nil
	case kind == key.Kind && len(key.Fields) == 0, kind.IsInteger() && key.Kind.IsInteger():
		return e
	case kind.IsText() && key.Kind.IsText() && key.Kind != changelog.Char:
		if cast, err := expr.Cast(e, key.Base(), expr.Explicit); err == nil {
			return cast
		}
	}
	return nil
}

// distinctValues returns the values that a column may have, each once, since ranges must
// not overlap. It returns none if they cannot be computed now.
func (b *Builder) distinctValues(r restriction) []*expr.Expr {
	if len(r.oneOf) == 1 {
		return r.oneOf
	}
	var values []*expr.Expr
	seen := map[string]bool{}
	add := func(v *changelog.Vector, i int) {
		if key := string(changelog.AppendSortKey(nil, v, i, false, false)); !v.IsNull(i) && !seen[key] {
			seen[key], values = true, append(values, expr.Constant(v, i))
		}
	}
	for _, e := range r.oneOf {
		v := b.value(e)
		if v == nil {
			return nil
		}
		add(v, 0)
	}
	if r.oneOf == nil && r.array != nil {
		if array := b.value(r.array); array != nil && !array.IsNull(0) {
			elems := changelog.NewVector(array.Type.Elem())
			for rest := array.Bytes(0); len(rest) > 0; {
				rest = elems.ReadValue(rest)
				add(elems, elems.Len()-1)
			}
		}
	}
	return values
}

// value computes a uniform expression while planning. It returns nil if that fails,
// and leaves the error to the filter.
func (b *Builder) value(e *expr.Expr) *changelog.Vector {
	b.UsedParams = b.UsedParams || !scalar.IsFixed(e)
	if expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpParam && e.Index >= len(b.Env.Params) }) {
		return nil
	}
	v, err := expr.Value(e, b.Env)
	if err != nil {
		return nil
	}
	return v
}
