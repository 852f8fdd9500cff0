package function

import (
	"math/rand/v2"

	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(mathFamily, declareRandom)
	register(mathFamily, declareSeeded)
}

var errRandomBounds = sqlerr.New(sqlerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")

func declareRandom(f *family) {
	f.add("random, rand", "A random float that is at least 0 and less than 1.", func0(tFloat8, rand.Float64).volatile())
	f.add("random", "A random number between two bounds, which it may equal.",
		try2(tInt4, tInt4, tInt4, randomBetween).volatile(), try2(tInt8, tInt8, tInt8, randomBetween).volatile(),
		try2(tNumeric, tNumeric, tNumeric, randomNumeric).volatile())
	f.add("rand_integer", "A random integer that is at least 0 and less than a bound.",
		try1(tInt4, tInt4, func(bound int64) (int64, *sqlerr.Error) { return randomBetween(0, bound-1) }).volatile())
	f.add("random_normal", "A random float from a normal distribution.",
		func2(tFloat8, tFloat8, tFloat8, func(mean, deviation float64) float64 { return mean + deviation*rand.NormFloat64() }).
			named("mean", "stddev").defaults("0", "1").volatile())
}

func randomBetween(low, high int64) (int64, *sqlerr.Error) {
	if low > high {
		return 0, errRandomBounds
	}
	if size := uint64(high-low) + 1; size != 0 {
		return low + int64(rand.Uint64N(size)), nil
	}
	return int64(rand.Uint64()), nil
}

func randomNumeric(low, high decimal.Decimal) (decimal.Decimal, *sqlerr.Error) {
	switch width := high.Sub(low); {
	case !width.IsFinite():
		return width, sqlerr.New(sqlerr.InvalidParameterValue, "bounds must be finite")
	case width.Sign() < 0:
		return width, errRandomBounds
	default:
		return low.Add(width.Random()), nil
	}
}

func declareSeeded(f *family) {
	f.add("rand", "Like rand(), from Java's generator with a seed. A constant seed starts one sequence for each worker (Flink).",
		perSite(func(s *expr.Site) body {
			seeded := seeder(s)
			return func1(tInt4, tFloat8, func(seed int64) float64 { return seeded(seed).float() })
		}).volatile())
	f.add("rand_integer", "Like rand_integer(bound), after a seed as for rand (Flink).", perSite(func(s *expr.Site) body {
		seeded := seeder(s)
		return try2(tInt4, tInt4, tInt4, func(seed, bound int64) (int64, *sqlerr.Error) { return seeded(seed).below(bound) })
	}).volatile())
}

// javaRandom is the state of java.util.Random, whose algorithm is part of its specification.
type javaRandom uint64

const javaMultiplier = 0x5deece66d

// seeder returns the generator for a row: the same one if the call's seed is constant, or else a new one.
func seeder(s *expr.Site) func(seed int64) *javaRandom {
	var r javaRandom
	_, constant := s.Constant(0)
	started := false
	return func(seed int64) *javaRandom {
		if !constant || !started {
			r, started = javaRandom(seed^javaMultiplier), true
		}
		return &r
	}
}

func (r *javaRandom) next(bits int) int64 {
	*r = (*r*javaMultiplier + 11) & (1<<48 - 1)
	return int64(*r >> (48 - bits))
}

func (r *javaRandom) float() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }

func (r *javaRandom) below(bound int64) (int64, *sqlerr.Error) {
	if bound <= 0 {
		return 0, errRandomBounds
	}
	if bound&(bound-1) == 0 {
		return bound * r.next(31) >> 31, nil
	}
	for {
		if n := r.next(31); n-n%bound+bound <= 1<<31 {
			return n % bound, nil
		}
	}
}
