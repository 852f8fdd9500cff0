package aggregate

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
)

// numericSum is an exact sum of numerics. It has a term for each scale in use, so that
// the last value of a scale takes that scale with it when it is retracted. One term is
// held here in 128 bits, and all else in rest.
type numericSum struct {
	sum   wide
	count int64
	scale int
	rest  *numericRest
}

type numericRest struct {
	nonFinite
	terms []term // by scale
}

// term is the sum of the count values that have one scale.
type term struct {
	sum   decimal.Decimal
	count int64
}

func (r *numericRest) find(scale int) (int, bool) {
	return slices.BinarySearchFunc(r.terms, scale, func(t term, scale int) int { return t.sum.Scale() - scale })
}

func (s *numericSum) vacant() bool { return s.count == 0 && s.sum == wide{} }

func (s *numericSum) spill() *numericRest {
	if s.rest == nil {
		s.rest = new(numericRest)
	}
	return s.rest
}

// addWide adds count values whose sum is sum / 10^scale.
func (s *numericSum) addWide(sum wide, count int64, scale int) {
	if total, fits := s.sum.checkedPlus(sum); fits && (scale == s.scale || s.vacant()) {
		s.sum, s.count, s.scale = total, s.count+count, scale
	} else {
		s.addTerm(sum.decimal(scale), count)
	}
}

func (s *numericSum) addTerm(sum decimal.Decimal, count int64) {
	rest := s.spill()
	at, found := rest.find(sum.Scale())
	if !found {
		rest.terms = slices.Insert(rest.terms, at, term{})
	}
	t := &rest.terms[at]
	if *t = (term{t.sum.Add(sum), t.count + count}); t.count == 0 && t.sum.IsZero() {
		rest.terms = slices.Delete(rest.terms, at, at+1)
	}
}

// add adds d, weight times.
func (s *numericSum) add(d decimal.Decimal, weight int64) {
	if d.IsFinite() {
		s.addTerm(times(d, decimal.FromInt(weight)), weight)
	} else {
		s.spill().add(d.Float64(), weight)
	}
}

// times multiplies without a limit on the digits, so that what is added can be taken away.
func times(a, b decimal.Decimal) decimal.Decimal {
	if product, err := a.Mul(b); err == nil {
		return product
	}
	coefficient := a.Coefficient()
	return decimal.FromBig(coefficient.Mul(coefficient, b.Coefficient()), a.Scale()+b.Scale())
}

// settle leaves one term for each scale, and drops the rest if it is not needed.
func (s *numericSum) settle() {
	rest := s.rest
	if rest == nil {
		return
	}
	if _, found := rest.find(s.scale); found {
		s.addTerm(s.sum.decimal(s.scale), s.count)
		*s = numericSum{rest: rest}
	}
	if last := len(rest.terms) - 1; last >= 0 && s.vacant() {
		t := rest.terms[last]
		if coefficient, small := t.sum.Small(); small {
			s.sum, s.count, s.scale, rest.terms = widen(coefficient), t.count, t.sum.Scale(), rest.terms[:last]
		}
	}
	if len(rest.terms) == 0 && rest.nonFinite == (nonFinite{}) {
		s.rest = nil
	}
}

// total returns the sum, at the greatest scale among the values, and their number.
func (s *numericSum) total() (sum decimal.Decimal, count int64) {
	s.settle()
	if !s.vacant() {
		sum, count = s.sum.decimal(s.scale), s.count
	}
	if s.rest == nil {
		return sum, count
	}
	for _, t := range s.rest.terms {
		sum, count = sum.Add(t.sum), count+t.count
	}
	if special := s.rest.value(); special != 0 {
		sum = decimal.FromFloat(special, 64)
	}
	return sum, count + s.rest.nan + s.rest.above + s.rest.below
}

func (s *numericSum) appendTo(dst []byte) []byte {
	s.settle()
	dst = changelog.AppendWord(changelog.AppendWord(s.sum.appendTo(dst), s.count), int64(s.scale))
	if s.rest == nil {
		return changelog.AppendNull(dst)
	}
	dst = changelog.AppendWord(s.rest.appendTo(dst), int64(len(s.rest.terms)))
	var buffer [32]byte
	for _, t := range s.rest.terms {
		dst = changelog.AppendWord(changelog.AppendSpan(dst, t.sum.AppendStored(buffer[:0])), t.count)
	}
	return dst
}

func (s *numericSum) merge(src []byte) []byte {
	sum, src := readWide(src)
	count, src := changelog.ReadWord(src)
	scale, src := changelog.ReadWord(src)
	if count != 0 || sum != (wide{}) {
		s.addWide(sum, count, int(scale))
	}
	if changelog.StartsWithNull(src) {
		return src[1:]
	}
	terms, src := changelog.ReadWord(s.spill().merge(src))
	for range terms {
		var stored []byte
		stored, src = changelog.ReadSpan(src)
		count, src = changelog.ReadWord(src)
		s.addTerm(decimal.FromStored(stored), count)
	}
	return src
}
