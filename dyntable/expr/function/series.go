package function

import (
	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register("Sets", func(f *family) {
		series := func(t changelog.Type, prepare func(*expr.Site) expr.Generator) body {
			return generated(types{t, t, t}, t, prepare).defaults("1")
		}
		f.add("generate_series", "The numbers from a start to a stop, by a step.",
			series(tInt4.Type, integerSeries), series(tInt8.Type, integerSeries), series(tNumeric.Type, numericSeries))
		f.add("generate_subscripts", "The subscripts of a dimension of an array, in reverse if the third argument is true.",
			generated(types{expr.AnyArray, tInt4.Type, tBool.Type}, tInt4.Type, subscriptSeries).defaults("false"))
		f.add("unnest", "The elements of an array, in all dimensions.", generated(types{expr.AnyArray}, expr.AnyElement, unnest))
		f.add("unnest", "The keys and values of a map.", generated(types{expr.AnyMap}, entryType, unnest))
		f.add("unnest_multiset", "Each key, as many times as its value says. It is what `unnest` does with a multiset.",
			generated(types{changelog.MultisetOf(expr.AnyKey)}, expr.AnyKey, unnestMultiset))
	})
}

var errSeriesStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

// counter yields integers up or down to a stop.
type counter struct {
	at, stop, step int64
	overflowed     bool
}

func (c *counter) next(out []*changelog.Vector) bool {
	if c.overflowed || c.step > 0 && c.at > c.stop || c.step < 0 && c.at < c.stop {
		return false
	}
	out[0].AppendInt(c.at)
	c.at, c.overflowed = c.at+c.step, c.at+c.step < c.at != (c.step < 0)
	return true
}

func integerSeries(*expr.Site) expr.Generator {
	var c counter
	return expr.Generator{Next: c.next, Open: func(args []*changelog.Vector, i int) *sqlerr.Error {
		if c = (counter{at: args[0].Words[i], stop: args[1].Words[i], step: args[2].Words[i]}); c.step == 0 {
			return errSeriesStep
		}
		return nil
	}}
}

func subscriptSeries(s *expr.Site) expr.Generator {
	shift := subscriptShift(s)
	var c counter
	var lengths []int64
	return expr.Generator{Next: c.next, Open: func(args []*changelog.Vector, i int) *sqlerr.Error {
		lengths = dimensions(lengths[:0], args[0].Type, args[0].Bytes(i))
		switch dimension := args[1].Words[i]; {
		case dimension < 1 || dimension > int64(len(lengths)):
			return expr.ErrNull
		case args[2].IsTrue(i):
			c = counter{at: lengths[dimension-1] - shift, stop: 1 - shift, step: -1}
		default:
			c = counter{at: 1 - shift, stop: lengths[dimension-1] - shift, step: 1}
		}
		return nil
	}}
}

func numericSeries(*expr.Site) expr.Generator {
	var at, stop, step decimal.Decimal
	return expr.Generator{
		Open: func(args []*changelog.Vector, i int) *sqlerr.Error {
			switch at, stop, step = args[0].Decimal(i), args[1].Decimal(i), args[2].Decimal(i); {
			case !at.IsFinite() || !stop.IsFinite() || !step.IsFinite():
				return sqlerr.New(sqlerr.InvalidParameterValue, "the start, stop and step of a series must be finite")
			case step.IsZero():
				return errSeriesStep
			}
			return nil
		},
		Next: func(out []*changelog.Vector) bool {
			if at.Cmp(stop) == step.Sign() {
				return false
			}
			out[0].AppendDecimal(at)
			at = at.Add(step)
			return true
		},
	}
}

// unnest reads stored values into the output columns. An element that is a row is spread over them.
func unnest(s *expr.Site) expr.Generator {
	spread := s.Args[0].Kind == changelog.Array && s.Result.Kind == changelog.Row
	var rest []byte
	return expr.Generator{
		Open: func(args []*changelog.Vector, i int) *sqlerr.Error {
			rest = changelog.Elements(args[0].Bytes(i))
			return nil
		},
		Next: func(out []*changelog.Vector) bool {
			if len(rest) == 0 {
				return false
			}
			rest = readElement(out, rest, spread)
			return true
		},
	}
}

func readElement(out []*changelog.Vector, src []byte, spread bool) (rest []byte) {
	switch {
	case !spread:
		return changelog.ReadRow(out, src)
	case changelog.StartsWithNull(src):
		for _, column := range out {
			column.AppendNull()
		}
		_, rest = changelog.SplitValue(src)
		return rest
	}
	row, rest := changelog.ReadSpan(src)
	changelog.ReadRow(out, row)
	return rest
}

func unnestMultiset(s *expr.Site) expr.Generator {
	var element, rest []byte
	var copies int64
	return expr.Generator{
		Open: func(args []*changelog.Vector, i int) *sqlerr.Error {
			rest, copies = args[0].Bytes(i), 0
			return nil
		},
		Next: func(out []*changelog.Vector) bool {
			for copies <= 0 {
				if len(rest) == 0 {
					return false
				}
				if element, rest = changelog.SplitValue(rest); changelog.StartsWithNull(rest) {
					_, rest = changelog.SplitValue(rest)
				} else {
					copies, rest = changelog.ReadWord(rest)
				}
			}
			readElement(out, element, s.Result.Kind == changelog.Row)
			copies--
			return true
		},
	}
}
