package function

import (
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register("Mathematics", func(f *family) {
		f.add("rand", "Like rand(), from Java's generator with a seed. A constant seed starts one sequence for each worker (Flink).",
			perSite(func(s *expr.Site) body {
				seeded := seeder(s)
				return func1(tInt4, tFloat8, func(seed int64) float64 { return seeded(seed).float() })
			}).volatile())
		f.add("rand_integer", "Like rand_integer(bound), after a seed as for rand (Flink).", perSite(func(s *expr.Site) body {
			seeded := seeder(s)
			return try2(tInt4, tInt4, tInt4, func(seed, bound int64) (int64, *sqlerr.Error) { return seeded(seed).below(bound) })
		}).volatile())
	})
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
