package function

import (
	"math"
	"strconv"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

const mathFamily = "Mathematics"

func init() {
	register(mathFamily, declareRounding)
	register(mathFamily, declareIntegerMath)
}

func declareRounding(f *family) {
	f.add("floor", "The greatest integer that is not above a number.",
		func1(tFloat8, tFloat8, math.Floor), func1(tNumeric, tNumeric, decimal.Decimal.Floor))
	f.add("ceil, ceiling", "The least integer that is not below a number.",
		func1(tFloat8, tFloat8, math.Ceil), func1(tNumeric, tNumeric, decimal.Decimal.Ceil))
	f.add("round", "Rounds to an integer or to some places: a numeric's halves away from zero, a float's to even.",
		func1(tFloat8, tFloat8, math.RoundToEven), toPlaces(decimal.Decimal.Round))
	f.add("trunc, truncate", "Rounds toward zero, to an integer or to some places.",
		func1(tFloat8, tFloat8, math.Trunc), toPlaces(decimal.Decimal.Trunc))
	f.add("truncate", "Rounds a float toward zero, to some places.", func2(tFloat8, tInt4, tFloat8, func(x float64, places int64) float64 {
		var shortest [32]byte
		d, _ := decimal.Parse(strconv.AppendFloat(shortest[:0], x, 'g', -1, 64))
		return d.Trunc(int(places)).Float64()
	}))
	f.add("scale", "The number of places that a numeric shows.", try1(tNumeric, tInt4, scaleOf))
	f.add("min_scale", "The number of places that a numeric needs.",
		try1(tNumeric, tInt4, func(d decimal.Decimal) (int64, *sqlerr.Error) { return scaleOf(d.TrimScale()) }))
	f.add("trim_scale", "A numeric without the zeros that end its fraction.", func1(tNumeric, tNumeric, decimal.Decimal.TrimScale))
	f.add("sign", "-1, 0 or 1, as a number is negative, zero or positive.",
		func1(tFloat8, tFloat8, func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return 0
			}
			return math.Copysign(1, x)
		}),
		func1(tNumeric, tNumeric, func(d decimal.Decimal) decimal.Decimal {
			if d.IsNaN() {
				return d
			}
			return decimal.FromInt(int64(d.Sign()))
		}))
	f.add("width_bucket", "Which of some equal buckets between two bounds a number is in, from 1.",
		try4(tFloat8, tFloat8, tFloat8, tInt4, tInt4, floatBucket), try4(tNumeric, tNumeric, tNumeric, tInt4, tInt4, numericBucket))
	f.add("width_bucket", "How many of an array's ordered thresholds a value has reached.",
		rowwise(types{expr.AnyElement, expr.AnyArray}, tInt4.Type, thresholdBucket))
}

func toPlaces(round func(decimal.Decimal, int) decimal.Decimal) body {
	return func2(tNumeric, tInt4, tNumeric, func(d decimal.Decimal, places int64) decimal.Decimal {
		return round(d, int(places))
	}).defaults("0")
}

func scaleOf(d decimal.Decimal) (int64, *sqlerr.Error) {
	if !d.IsFinite() {
		return 0, expr.ErrNull
	}
	return int64(d.Scale()), nil
}

func declareIntegerMath(f *family) {
	const (
		absDoc = "A number without its sign."
		modDoc = "The remainder of a division, with the dividend's sign."
		gcdDoc = "The greatest common divisor."
		lcmDoc = "The least common multiple."
	)
	for _, t := range integerCodecs {
		f.add("abs, @", absDoc, try1(t, t, func(n int64) (int64, *sqlerr.Error) { return fitMagnitude(max(n, -n), t.Kind) }))
		f.add("mod", modDoc, castingArgs("%", types{t.Type, t.Type}, nil, t.Type))
	}
	f.add("abs, @", absDoc, func1(tFloat4, tFloat4, math.Abs), func1(tFloat8, tFloat8, math.Abs),
		func1(tNumeric, tNumeric, decimal.Decimal.Abs))
	f.add("mod", modDoc, castingArgs("%", types{tNumeric.Type, tNumeric.Type}, nil, tNumeric.Type))
	for _, t := range []codec[int64]{tInt4, tInt8} {
		f.add("gcd", gcdDoc, try2(t, t, t, func(a, b int64) (int64, *sqlerr.Error) { return fitMagnitude(integerGCD(a, b), t.Kind) }))
		f.add("lcm", lcmDoc, try2(t, t, t, func(a, b int64) (int64, *sqlerr.Error) {
			multiple, _ := numericLCM(decimal.FromInt(a), decimal.FromInt(b))
			if n, fits := multiple.Int64(); fits {
				return expr.RangeOf(t.Kind).Check(n)
			}
			return 0, expr.RangeOf(t.Kind).Err
		}))
	}
	f.add("gcd", gcdDoc, func2(tNumeric, tNumeric, tNumeric, decimal.Decimal.GCD))
	f.add("lcm", lcmDoc, try2(tNumeric, tNumeric, tNumeric, numericLCM))
	f.add("div", "The integer part of a quotient.", try2(tNumeric, tNumeric, tNumeric, decimal.Decimal.DivTrunc))
	f.add("factorial", "The product of the integers from 1 to n.", try1(tInt8, tNumeric, decimal.Factorial))
}

// fitMagnitude checks the range of a value that is negative only if negating it overflowed.
func fitMagnitude(n int64, kind changelog.Kind) (int64, *sqlerr.Error) {
	if n < 0 {
		return 0, expr.RangeOf(kind).Err
	}
	return expr.RangeOf(kind).Check(n)
}

func integerGCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

func numericLCM(a, b decimal.Decimal) (decimal.Decimal, *sqlerr.Error) {
	divisor := a.GCD(b)
	if divisor.IsZero() {
		return divisor, nil
	}
	quotient, err := a.DivTrunc(divisor)
	if err != nil {
		return quotient, err
	}
	multiple, err := quotient.Mul(b)
	return multiple.Abs().Round(divisor.Scale()), err
}

func checkBuckets(count int64, anyNaN, infiniteBound, equalBounds bool) *sqlerr.Error {
	var problem string
	switch {
	case count <= 0:
		problem = "count must be greater than zero"
	case anyNaN:
		problem = "operand, lower bound, and upper bound cannot be NaN"
	case infiniteBound:
		problem = "lower and upper bounds must be finite"
	case equalBounds:
		problem = "lower bound cannot equal upper bound"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "%s", problem)
}

func floatBucket(x, low, high float64, count int64) (int64, *sqlerr.Error) {
	anyNaN := math.IsNaN(x) || math.IsNaN(low) || math.IsNaN(high)
	if err := checkBuckets(count, anyNaN, math.IsInf(low, 0) || math.IsInf(high, 0), low == high); err != nil {
		return 0, err
	}
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case x < low:
		return 0, nil
	case x >= high:
		return expr.RangeOf(changelog.Int4).Check(count + 1)
	case math.IsInf(high-low, 0):
		x, low, high = x/2, low/2, high/2
	}
	return min(int64(float64(count)*((x-low)/(high-low)))+1, count), nil
}

func numericBucket(x, low, high decimal.Decimal, count int64) (int64, *sqlerr.Error) {
	if err := checkBuckets(count, x.IsNaN() || low.IsNaN() || high.IsNaN(), low.IsInf() || high.IsInf(), low.Cmp(high) == 0); err != nil {
		return 0, err
	}
	if low.Cmp(high) > 0 {
		x, low, high = x.Neg(), low.Neg(), high.Neg()
	}
	switch {
	case x.Cmp(low) < 0:
		return 0, nil
	case x.Cmp(high) >= 0:
		return expr.RangeOf(changelog.Int4).Check(count + 1)
	}
	scaled, err := x.Sub(low).Mul(decimal.FromInt(count))
	if err == nil {
		scaled, err = scaled.DivTrunc(high.Sub(low))
	}
	bucket, _ := scaled.Int64()
	return bucket + 1, err
}

func thresholdBucket(s *expr.Site) rowFunc {
	thresholds := changelog.NewParts(s.Args[1])
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if changelog.IsMultidimensional(args[1].Bytes(i)) {
			return sqlerr.New(sqlerr.ArraySubscriptError, "thresholds must be one-dimensional array")
		}
		args[1].Unpack(i, thresholds)
		var reached int64
		for n := range thresholds[0].Len() {
			if thresholds[0].IsNull(n) {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
			}
			if changelog.Compare(args[0], i, thresholds[0], n) >= 0 {
				reached++
			}
		}
		out.AppendInt(reached)
		return nil
	}
}
