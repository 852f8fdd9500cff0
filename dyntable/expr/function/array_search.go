package function

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// arrayCall is one row of a function whose first argument is an array, with that array unpacked.
type arrayCall struct {
	out  *changelog.Vector
	args []*changelog.Vector
	row  int
	// elements is either flat or, for a function that works along the first of several dimensions, subarrays.
	elements, flat, subarrays *changelog.Vector
	scratch                   []byte
	// shift is the subscriptShift.
	shift int64
	// picked lists elements. It begins as all of them, in order.
	picked []int32
	// other has the elements of a second array, once loadOther has run, and otherStored is that array.
	other       *changelog.Vector
	otherSorted []int32
	otherStored []byte
}

// overElements declares a function that is NULL if its first argument, an array, is.
func overElements(params types, result changelog.Type, fn func(c *arrayCall) *sqlerr.Error) body {
	return rowwise(params, result, func(s *expr.Site) rowFunc {
		c := &arrayCall{shift: subscriptShift(s), subarrays: changelog.NewVector(s.Args[0])}
		c.flat, c.other = changelog.NewVector(s.Args[0].Elem()), changelog.NewVector(s.Args[0].Elem())
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			if args[0].IsNull(i) {
				return expr.ErrNull
			}
			c.out, c.args, c.row, c.elements = out, args, i, c.flat
			c.elements.Reset()
			c.elements.ReadAll(args[0].Bytes(i))
			c.picked = changelog.Sequence(c.picked, c.elements.Len())
			return fn(c)
		}
	})
}

// alongRows has fn take the rows of an array of several dimensions for its elements.
func alongRows(fn func(c *arrayCall) *sqlerr.Error) func(c *arrayCall) *sqlerr.Error {
	return func(c *arrayCall) *sqlerr.Error {
		if array := c.args[0].Bytes(c.row); changelog.IsMultidimensional(array) {
			c.elements = c.subarrays
			c.elements.Reset()
			c.elements.ReadSubarrays(array)
			c.picked = c.picked[:c.elements.Len()]
		}
		return fn(c)
	}
}

// inOneDimension refuses to do what fn does to arrays of several.
func inOneDimension(what string, fn func(c *arrayCall) *sqlerr.Error) func(c *arrayCall) *sqlerr.Error {
	return func(c *arrayCall) *sqlerr.Error {
		for _, arg := range c.args {
			if arg.Type.IsFlatArray() && !arg.IsNull(c.row) && changelog.IsMultidimensional(arg.Bytes(c.row)) && !c.args[0].Type.IsNestedArray() {
				return sqlerr.Unsupported("%s multidimensional arrays", what).WithHint("Use unnest, or an array of arrays such as ARRAY<ARRAY<INT>>.")
			}
		}
		return fn(c)
	}
}

// compareElements orders NULL last, and equal to itself.
func compareElements(a *changelog.Vector, i int32, b *changelog.Vector, j int32) int {
	if aNull, bNull := a.IsNull(int(i)), b.IsNull(int(j)); aNull || bNull {
		return int(bit(aNull) - bit(bNull))
	}
	return changelog.Compare(a, int(i), b, int(j))
}

func sortElements(v *changelog.Vector, order []int32) {
	slices.SortStableFunc(order, func(i, j int32) int { return compareElements(v, i, v, j) })
}

// isWanted reports whether an element is not distinct from the second argument.
func (c *arrayCall) isWanted(k int32) bool {
	return compareElements(c.elements, k, c.args[1], int32(c.row)) == 0
}

func (c *arrayCall) isNull(k int32) bool { return c.elements.IsNull(int(k)) }

// loadOther sorts the second array once for each run of rows that have the same.
func (c *arrayCall) loadOther() {
	array := c.args[1].Bytes(c.row)
	if bytes.Equal(array, c.otherStored) {
		return
	}
	c.otherStored = append(c.otherStored[:0], array...)
	c.other.Reset()
	c.other.ReadAll(array)
	c.otherSorted = changelog.Sequence(c.otherSorted, c.other.Len())
	sortElements(c.other, c.otherSorted)
}

// findInOther returns the place in otherSorted of the first element that is not distinct from element k.
func (c *arrayCall) findInOther(k int32) (int, bool) {
	return slices.BinarySearchFunc(c.otherSorted, k, func(j, k int32) int { return compareElements(c.other, j, c.elements, k) })
}

// equalsOther reports whether element k, which must not be NULL to count, is in the second array.
func (c *arrayCall) equalsOther(k int32) bool {
	_, found := c.findInOther(k)
	return found && !c.isNull(k)
}

// keepDistinct picks only the first of equal elements.
func (c *arrayCall) keepDistinct() {
	sortElements(c.elements, c.picked)
	c.picked = slices.CompactFunc(c.picked, func(i, j int32) bool { return compareElements(c.elements, i, c.elements, j) == 0 })
	slices.Sort(c.picked)
}

// emit makes the picked elements the result.
func (c *arrayCall) emit() *sqlerr.Error {
	start := len(c.out.Data)
	for _, k := range c.picked {
		c.out.Data = changelog.AppendValue(c.out.Data, c.elements, int(k))
	}
	if c.elements == c.subarrays {
		c.scratch = append(c.scratch[:0], c.out.Data[start:]...)
		c.out.Data, _ = changelog.AppendStacked(c.out.Data[:start], c.scratch) // They are of one shape.
	}
	c.out.EndSpan(start)
	return nil
}

func (c *arrayCall) answer(b bool) *sqlerr.Error {
	c.out.AppendBool(b)
	return nil
}

func declareArraySearches(f *family) {
	const searchingIn = "searching for elements in"
	array, elem, integer := expr.AnyArray, expr.AnyElement, tInt4.Type
	searches := func(params types, result changelog.Type, fn func(c *arrayCall) *sqlerr.Error) body {
		return overElements(params, result, fn).takesNulls().accepting(ordered)
	}
	f.add("array_position", "The subscript of a value's first occurrence, from a subscript on, or NULL.",
		searches(types{array, elem, integer}, integer, inOneDimension(searchingIn, arrayPosition)).defaults("0"))
	f.add("array_positions", "The subscripts of all of a value's occurrences.",
		searches(types{array, elem}, changelog.ArrayOf(integer), inOneDimension(searchingIn, func(c *arrayCall) *sqlerr.Error {
			start := len(c.out.Data)
			for _, k := range c.picked {
				if c.isWanted(k) {
					c.out.Data = changelog.AppendWord(c.out.Data, int64(k+1)-c.shift)
				}
			}
			c.out.EndSpan(start)
			return nil
		})))
	f.add("array_contains", "Whether a value, which may be NULL, occurs (Flink).", searches(types{array, elem}, tBool.Type,
		func(c *arrayCall) *sqlerr.Error { return c.answer(slices.ContainsFunc(c.picked, c.isWanted)) }).total())
	f.add("array_remove", "Without the elements that equal a value.", searches(types{array, elem}, array, inOneDimension("removing elements from", func(c *arrayCall) *sqlerr.Error {
		c.picked = slices.DeleteFunc(c.picked, c.isWanted)
		return c.emit()
	})))
	f.add("array_replace", "With the elements that equal a value replaced.", searches(types{array, elem, elem}, array, replaceElements))
	f.add("array_sort", "In order: ascending unless the second argument is true, and with NULL greatest unless the third says otherwise.",
		overElements(types{array, tBool.Type}, array, alongRows(sortArray)).named("array", "descending").defaults("false").accepting(ordered).total(),
		overElements(types{array, tBool.Type, tBool.Type}, array, alongRows(sortArray)).named("array", "descending", "nulls_first").accepting(ordered).total())
	f.add("array_reverse", "In reverse order.", overElements(types{array}, array, alongRows(func(c *arrayCall) *sqlerr.Error {
		slices.Reverse(c.picked)
		return c.emit()
	})).total())
	f.add("array_shuffle", "In random order.", overElements(types{array}, array, alongRows(sampleElements)).volatile())
	f.add("array_sample", "n elements, chosen at random.", overElements(types{array, integer}, array, alongRows(sampleElements)).volatile())
	f.add("array_min", "The least element that is not NULL (Flink).", extremeElement(slices.MinFunc[[]int32]))
	f.add("array_max", "The greatest element that is not NULL (Flink).", extremeElement(slices.MaxFunc[[]int32]))
}

func arrayPosition(c *arrayCall) *sqlerr.Error {
	if c.args[2].IsNull(c.row) {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
	}
	for k := max(c.args[2].Words[c.row]+c.shift, 1); k <= int64(len(c.picked)); k++ {
		if c.isWanted(int32(k - 1)) {
			c.out.AppendInt(k - c.shift)
			return nil
		}
	}
	return expr.ErrNull
}

func replaceElements(c *arrayCall) *sqlerr.Error {
	start := len(c.out.Data)
	header, _ := changelog.SplitArray(c.args[0].Bytes(c.row))
	c.out.Data = append(c.out.Data, header...)
	for _, k := range c.picked {
		switch {
		case len(c.out.Data)-start > changelog.MaxValueBytes:
			return changelog.ErrTooLarge
		case c.isWanted(k):
			c.out.Data = changelog.AppendValue(c.out.Data, c.args[2], c.row)
		default:
			c.out.Data = changelog.AppendValue(c.out.Data, c.elements, int(k))
		}
	}
	c.out.EndSpan(start)
	return nil
}

func sortArray(c *arrayCall) *sqlerr.Error {
	descending, nullsFirst := c.args[1].IsTrue(c.row), c.args[len(c.args)-1].IsTrue(c.row)
	slices.SortStableFunc(c.picked, func(i, j int32) int {
		reversed := descending
		if c.isNull(i) || c.isNull(j) {
			reversed = nullsFirst
		}
		if reversed {
			i, j = j, i
		}
		return compareElements(c.elements, i, c.elements, j)
	})
	return c.emit()
}

func sampleElements(c *arrayCall) *sqlerr.Error {
	rand.Shuffle(len(c.picked), func(i, j int) { c.picked[i], c.picked[j] = c.picked[j], c.picked[i] })
	if len(c.args) > 1 {
		n := c.args[1].Words[c.row]
		if n < 0 || n > int64(len(c.picked)) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "sample size must be between 0 and %d", len(c.picked))
		}
		c.picked = c.picked[:n]
	}
	return c.emit()
}

func extremeElement(choose func([]int32, func(i, j int32) int) int32) body {
	return overElements(types{expr.AnyArray}, expr.AnyElement, func(c *arrayCall) *sqlerr.Error {
		if c.picked = slices.DeleteFunc(c.picked, c.isNull); len(c.picked) == 0 {
			return expr.ErrNull
		}
		c.out.AppendFrom(c.elements, int(choose(c.picked, func(i, j int32) int { return compareElements(c.elements, i, c.elements, j) })))
		return nil
	}).accepting(ordered).total()
}

func declareArraySets(f *family) {
	array := expr.AnyArray
	ofTwo := func(result changelog.Type, fn func(c *arrayCall) *sqlerr.Error) body {
		return overElements(types{array, array}, result, func(c *arrayCall) *sqlerr.Error {
			c.loadOther()
			return fn(c)
		}).accepting(ordered).total()
	}
	combining := func(fn func(c *arrayCall) *sqlerr.Error) body {
		b := ofTwo(array, inOneDimension("a set operation on", fn))
		b.Total = false
		return b
	}
	contained := ofTwo(tBool.Type, func(c *arrayCall) *sqlerr.Error {
		return c.answer(!slices.ContainsFunc(c.picked, func(k int32) bool { return !c.equalsOther(k) }))
	})
	f.add("<@", "Whether each element of the first array is in the second.", contained)
	f.add("@>", "Whether each element of the second array is in the first.", withSwappedArguments(contained))
	f.add("&&", "Whether two arrays have an element in common.",
		ofTwo(tBool.Type, func(c *arrayCall) *sqlerr.Error { return c.answer(slices.ContainsFunc(c.picked, c.equalsOther)) }))
	f.add("array_distinct", "Without repeated elements (Flink).", overElements(types{array}, array, alongRows(func(c *arrayCall) *sqlerr.Error {
		c.keepDistinct()
		return c.emit()
	})).accepting(ordered).total())
	f.add("array_union", "The distinct elements of two arrays (Flink).", combining(func(c *arrayCall) *sqlerr.Error {
		c.elements.AppendAll(c.other)
		c.picked = changelog.Sequence(c.picked, c.elements.Len())
		c.keepDistinct()
		return c.emit()
	}))
	sifted := func(common bool) body {
		return combining(func(c *arrayCall) *sqlerr.Error {
			c.picked = slices.DeleteFunc(c.picked, func(k int32) bool {
				_, found := c.findInOther(k)
				return found != common
			})
			c.keepDistinct()
			return c.emit()
		})
	}
	f.add("array_intersect", "The distinct elements of the first array that are in the second (Flink).", sifted(true))
	f.add("array_except", "The distinct elements of the first array that are not in the second (Flink).", sifted(false))
}
