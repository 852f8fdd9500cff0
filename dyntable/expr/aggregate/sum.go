package aggregate

import (
	"cmp"
	"math"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// newSummer returns the accumulator of sum, or of avg if mean is set.
func newSummer(kind changelog.Kind, mean bool) Accumulator {
	switch {
	case kind.IsInteger():
		return &intSummer{mean: mean}
	case kind.IsFloat():
		return &floatSummer{mean: mean}
	case kind == changelog.Numeric:
		return &numericSummer{mean: mean}
	}
	return &intervalSummer{mean: mean}
}

type intSummer struct {
	states[intSum]
	presence
	mean bool
}

type intSum struct {
	sum   wide
	count int64
}

func (s *intSummer) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])[:len(groups)]
	sums, words := s.of, args[0].Words[:len(groups)]
	for i, g := range groups {
		state, weight := &sums[g], weights[i]
		state.sum, state.count = state.sum.plus(product(words[i], weight)), state.count+weight
	}
}

func (s *intSummer) AppendState(dst []byte, group int32) []byte {
	return changelog.AppendWord(s.of[group].sum.appendTo(dst), s.of[group].count)
}

func (s *intSummer) Merge(group int32, src []byte) []byte {
	state := &s.of[group]
	sum, src := readWide(src)
	state.sum = state.sum.plus(sum)
	return addWord(&state.count, src)
}

func (s *intSummer) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	switch state := s.of[group]; {
	case state.count == 0:
		return null(out)
	case s.mean || out.Type.Kind == changelog.Numeric:
		return appendTotal(out, state.sum.decimal(0), state.count, s.mean)
	case !state.sum.isInt64():
		return fail(out, expr.RangeOf(changelog.Int8).Err)
	default:
		out.AppendInt(int64(state.sum.lo))
		return nil
	}
}

// appendTotal appends the sum of count values, or their mean.
func appendTotal(out *changelog.Vector, sum decimal.Decimal, count int64, mean bool) (err *sqlerr.Error) {
	if mean {
		if sum, err = sum.Div(decimal.FromInt(count)); err != nil {
			return fail(out, err)
		}
	}
	out.AppendDecimal(sum)
	return nil
}

type numericSummer struct {
	states[numericSum]
	presence
	mean bool
}

func (s *numericSummer) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])[:len(groups)]
	sums, words := s.of, args[0].Words[:len(groups)]
	for i, g := range groups {
		switch word, weight := words[i], weights[i]; {
		case weight == 0:
		case word&1 == 0:
			coefficient, scale := changelog.SplitSmallNumeric(word)
			sums[g].addWide(product(coefficient, weight), weight, scale)
		default:
			sums[g].add(args[0].Decimal(i), weight)
		}
	}
}

func (s *numericSummer) AppendState(dst []byte, group int32) []byte { return s.of[group].appendTo(dst) }

func (s *numericSummer) Merge(group int32, src []byte) []byte { return s.of[group].merge(src) }

func (s *numericSummer) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	sum, count := s.of[group].total()
	if count == 0 {
		return null(out)
	}
	return appendTotal(out, sum, count, s.mean)
}

type floatSummer struct {
	states[countedFloatSum]
	presence
	mean bool
}

type countedFloatSum struct {
	floatSum
	count int64
}

func (s *floatSummer) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])[:len(groups)]
	sums, values := s.of, args[0].Floats()[:len(groups)]
	for i, g := range groups {
		state, weight := &sums[g], weights[i]
		state.count += weight
		if weight != 1 || !state.tryAdd(values[i]) {
			state.add(values[i], weight)
		}
	}
}

func (s *floatSummer) AppendState(dst []byte, group int32) []byte {
	return changelog.AppendWord(s.of[group].appendTo(dst), s.of[group].count)
}

func (s *floatSummer) Merge(group int32, src []byte) []byte {
	return addWord(&s.of[group].count, s.of[group].merge(src))
}

func (s *floatSummer) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	state := &s.of[group]
	if state.count == 0 {
		return null(out)
	}
	result := state.special()
	if result == 0 {
		result = state.rounded()
		if s.mean {
			result /= float64(state.count)
		} else if out.Type.Kind == changelog.Float4 {
			result = float64(float32(result))
		}
		if !isFinite(result) {
			return fail(out, expr.ErrFloatOverflow)
		}
	}
	out.AppendFloat(result)
	return nil
}

type intervalSummer struct {
	states[intervalSum]
	presence
	mean bool
}

type intervalSum struct {
	months, days, count int64
	micros              wide
	infinite            nonFinite
}

func (s *intervalSummer) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])
	for i, g := range groups {
		weight := weights[i]
		if weight == 0 {
			continue
		}
		state, value := &s.of[g], args[0].Interval(i)
		state.count += weight
		if value.IsInfinite() {
			state.infinite.add(float64(value.Sign()), weight)
			continue
		}
		state.months += int64(value.Months) * weight
		state.days += int64(value.Days) * weight
		state.micros = state.micros.plus(product(value.Micros, weight))
	}
}

func (s *intervalSummer) AppendState(dst []byte, group int32) []byte {
	state := &s.of[group]
	dst = changelog.AppendWord(changelog.AppendWord(state.micros.appendTo(dst), state.months), state.days)
	return state.infinite.appendTo(changelog.AppendWord(dst, state.count))
}

func (s *intervalSummer) Merge(group int32, src []byte) []byte {
	state := &s.of[group]
	micros, src := readWide(src)
	state.micros = state.micros.plus(micros)
	return state.infinite.merge(addWord(&state.count, addWord(&state.days, addWord(&state.months, src))))
}

func (s *intervalSummer) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	state := &s.of[group]
	if state.count == 0 {
		return null(out)
	}
	sum, err := state.total()
	if err == nil && s.mean {
		sum, err = sum.Div(float64(state.count))
	}
	if err != nil {
		return fail(out, err)
	}
	out.AppendInterval(sum)
	return nil
}

func (s *intervalSum) total() (datetime.Interval, *sqlerr.Error) {
	switch special := s.infinite.value(); {
	case math.IsInf(special, 0):
		return datetime.InfiniteInterval(cmp.Compare(special, 0)), nil
	case math.IsNaN(special) || !s.micros.isInt64():
		return datetime.Interval{}, datetime.ErrIntervalRange
	}
	return datetime.MakeInterval(s.months, s.days, int64(s.micros.lo))
}
