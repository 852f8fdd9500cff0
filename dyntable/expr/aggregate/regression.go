package aggregate

import (
	"math"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// moments are exact sums of pairs of floats. A function of one argument uses only x.
type moments struct {
	count            int64
	x, xx, y, yy, xy floatSum
}

// statistic computes a function of at least one row, or reports that it is NULL.
type statistic func(s *summary) (float64, bool)

// floatStatistic computes a statistic of x, or of y and x.
type floatStatistic struct {
	states[moments]
	presence
	statistic statistic
	pairs     bool
}

func (f *floatStatistic) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = f.mask(weights, args...)
	ys, xs := args[0].Floats(), args[len(args)-1].Floats()
	for i, g := range groups {
		m, x, y, weight := &f.of[g], xs[i], ys[i], weights[i]
		if weight == 0 {
			continue
		}
		m.count += weight
		m.x.add(x, weight)
		addIfFinite(&m.xx, x, x, weight)
		if f.pairs {
			m.y.add(y, weight)
			addIfFinite(&m.yy, y, y, weight)
			addIfFinite(&m.xy, x, y, weight)
		}
	}
}

// addIfFinite leaves the counting of NaNs and infinities to the plain sums.
func addIfFinite(s *floatSum, a, b float64, weight int64) {
	if isFinite(a) && isFinite(b) {
		s.addProduct(a, b, weight)
	}
}

// sums returns the sums of a group that are in use.
func (f *floatStatistic) sums(group int32) (all [5]*floatSum, used int) {
	m := &f.of[group]
	all = [...]*floatSum{&m.x, &m.xx, &m.y, &m.yy, &m.xy}
	if f.pairs {
		return all, len(all)
	}
	return all, 2
}

func (f *floatStatistic) AppendState(dst []byte, group int32) []byte {
	all, used := f.sums(group)
	for _, s := range all[:used] {
		dst = s.appendTo(dst)
	}
	return changelog.AppendWord(dst, f.of[group].count)
}

func (f *floatStatistic) Merge(group int32, src []byte) []byte {
	all, used := f.sums(group)
	for _, s := range all[:used] {
		src = s.merge(src)
	}
	return addWord(&f.of[group].count, src)
}

func (f *floatStatistic) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	s := summary{moments: &f.of[group]}
	if s.count <= 0 {
		return null(out)
	}
	result, ok := f.statistic(&s)
	switch {
	case s.overflowed:
		return fail(out, expr.ErrFloatOverflow)
	case !ok:
		return null(out)
	}
	out.AppendFloat(result)
	return nil
}

// summary rounds a group's moments, once each, to the quantities in the textbook formulas.
type summary struct {
	*moments
	overflowed bool
}

func (s *summary) checked(x float64) float64 {
	s.overflowed = s.overflowed || !isFinite(x)
	return x
}

func (s *summary) total(of *floatSum) float64 {
	if special := of.special(); special != 0 {
		return special
	}
	return s.checked(of.rounded())
}

// deviations returns Σ(a−ā)(b−b̄), which is (n·Σab − Σa·Σb) / n.
func (s *summary) deviations(a, b, ab *floatSum) float64 {
	if a.special() != 0 || b.special() != 0 {
		return math.NaN()
	}
	difference := a.exact().times(b.exact())
	difference.mantissa.Neg(&difference.mantissa)
	difference.add(ab.exact().times(dyadicInt(s.count)))
	return s.checked(difference.over(s.count))
}

func (s *summary) sxx() float64 { return s.deviations(&s.x, &s.x, &s.xx) }
func (s *summary) syy() float64 { return s.deviations(&s.y, &s.y, &s.yy) }
func (s *summary) sxy() float64 { return s.deviations(&s.x, &s.y, &s.xy) }

func (s *summary) meanX() float64 { return s.total(&s.x) / float64(s.count) }
func (s *summary) meanY() float64 { return s.total(&s.y) / float64(s.count) }

// always makes a statistic that is never NULL.
func always(of func(*summary) float64) statistic {
	return func(s *summary) (float64, bool) { return of(s), true }
}

// statistic gives the variance of one argument, or the covariance of two.
func (p spread) statistic(deviations func(*summary) float64) statistic {
	return func(s *summary) (float64, bool) {
		divisor := p.divisor(s.count)
		result := deviations(s) / float64(divisor)
		if p.root {
			result = math.Sqrt(result)
		}
		return result, divisor > 0
	}
}

func (s *summary) correlation() (float64, bool) {
	sxx, syy := s.sxx(), s.syy()
	norm := math.Sqrt(sxx * syy)
	if norm == 0 || math.IsInf(norm, 0) {
		norm = math.Sqrt(sxx) * math.Sqrt(syy)
	}
	return max(-1, min(1, s.sxy()/norm)), sxx != 0 && syy != 0
}

func (s *summary) determination() (float64, bool) {
	sxx, syy, sxy := s.sxx(), s.syy(), s.sxy()
	if syy == 0 {
		return 1, sxx != 0
	}
	return sxy * sxy / (sxx * syy), sxx != 0
}

func (s *summary) slope() (float64, bool) {
	sxx := s.sxx()
	return s.sxy() / sxx, sxx != 0
}

func (s *summary) intercept() (float64, bool) {
	sxx := s.sxx()
	return (s.total(&s.y) - s.total(&s.x)*s.sxy()/sxx) / float64(s.count), sxx != 0
}
