package aggregate

import (
	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// spread is a member of the variance family.
type spread struct{ sample, root bool }

// divisor returns what the sum of the squared deviations of n values is divided by.
func (s spread) divisor(n int64) int64 {
	if s.sample {
		return n - 1
	}
	return n
}

// numericSpread computes a spread of integers or numerics.
type numericSpread struct {
	states[numericMoments]
	presence
	spread
}

type numericMoments struct{ sum, squares numericSum }

func (s *numericSpread) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])
	v := args[0]
	for i, g := range groups {
		state, weight := &s.of[g], weights[i]
		coefficient, scale := v.Words[i], 0
		switch {
		case weight == 0:
			continue
		case v.Type.Kind.IsInteger():
		case coefficient&1 == 0:
			coefficient, scale = changelog.SplitSmallNumeric(coefficient)
		default:
			d := v.Decimal(i)
			state.sum.add(d, weight)
			state.squares.add(times(d, d), weight)
			continue
		}
		weighted := product(coefficient, weight)
		state.sum.addWide(weighted, weight, scale)
		if weighted.isInt64() {
			state.squares.addWide(product(coefficient, int64(weighted.lo)), weight, 2*scale)
		} else {
			state.squares.add(product(coefficient, coefficient).decimal(2*scale), weight)
		}
	}
}

func (s *numericSpread) AppendState(dst []byte, group int32) []byte {
	return s.of[group].squares.appendTo(s.of[group].sum.appendTo(dst))
}

func (s *numericSpread) Merge(group int32, src []byte) []byte {
	return s.of[group].squares.merge(s.of[group].sum.merge(src))
}

func (s *numericSpread) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	sum, n := s.of[group].sum.total()
	if s.divisor(n) <= 0 {
		return null(out)
	}
	squares, _ := s.of[group].squares.total()
	result, err := s.compute(sum, squares, n)
	if err != nil {
		return fail(out, err)
	}
	out.AppendDecimal(result)
	return nil
}

// compute returns (n·Σx² − (Σx)²) / (n·divisor), or its root at the same scale.
func (s *numericSpread) compute(sum, squares decimal.Decimal, n int64) (decimal.Decimal, *sqlerr.Error) {
	if !sum.IsFinite() {
		return decimal.NaN(), nil
	}
	numerator := times(squares, decimal.FromInt(n)).Sub(times(sum, sum))
	if numerator.Sign() <= 0 {
		return decimal.Decimal{}, nil
	}
	variance, err := numerator.Div(product(n, s.divisor(n)).decimal(0))
	if err != nil || !s.root {
		return variance, err
	}
	return variance.SqrtScale(variance.Scale())
}
