package aggregate

import (
	"math"
	"math/big"

	"streamsql/changelog"
)

// nonFinite counts the values that no sum can hold.
type nonFinite struct{ nan, above, below int64 }

func (n *nonFinite) add(x float64, weight int64) {
	switch {
	case x > 0:
		n.above += weight
	case x < 0:
		n.below += weight
	default:
		n.nan += weight
	}
}

// value returns the sum of the counted values, which is 0 if there are none.
func (n *nonFinite) value() float64 {
	switch {
	case n.nan != 0 || n.above != 0 && n.below != 0:
		return math.NaN()
	case n.above != 0:
		return math.Inf(1)
	case n.below != 0:
		return math.Inf(-1)
	}
	return 0
}

func (n *nonFinite) appendTo(dst []byte) []byte {
	return changelog.AppendWord(changelog.AppendWord(changelog.AppendWord(dst, n.nan), n.above), n.below)
}

func (n *nonFinite) merge(src []byte) []byte {
	return addWord(&n.below, addWord(&n.above, addWord(&n.nan, src)))
}

func isFinite(x float64) bool { return x-x == 0 }

// dyadic is the exact number mantissa × 2^exponent.
type dyadic struct {
	mantissa big.Int
	exponent int
}

// dyadicOf converts a finite float.
func dyadicOf(x float64) *dyadic {
	fraction, exponent := math.Frexp(x)
	d := &dyadic{exponent: exponent - 53}
	d.mantissa.SetInt64(int64(fraction * (1 << 53)))
	return d
}

func dyadicInt(n int64) *dyadic {
	d := new(dyadic)
	d.mantissa.SetInt64(n)
	return d
}

func (d *dyadic) times(x *dyadic) *dyadic {
	p := &dyadic{exponent: d.exponent + x.exponent}
	p.mantissa.Mul(&d.mantissa, &x.mantissa)
	return p
}

// add adds x to d, and keeps d's mantissa as short as it can be.
func (d *dyadic) add(x *dyadic) {
	if d.exponent > x.exponent {
		d.mantissa.Lsh(&d.mantissa, uint(d.exponent-x.exponent))
		d.exponent = x.exponent
	}
	d.mantissa.Add(&d.mantissa, new(big.Int).Lsh(&x.mantissa, uint(x.exponent-d.exponent)))
	zeros := d.mantissa.TrailingZeroBits()
	d.mantissa.Rsh(&d.mantissa, zeros)
	d.exponent += int(zeros)
}

// over returns the float nearest to d/n.
func (d *dyadic) over(n int64) float64 {
	exact := new(big.Float).SetInt(&d.mantissa)
	x, _ := new(big.Float).SetPrec(53).Quo(exact.SetMantExp(exact, d.exponent), new(big.Float).SetInt64(n)).Float64()
	return x
}

// floatSum is an exact sum of floats: hi + lo + rest. Adding to hi and adding its
// rounding error to lo lose nothing while the sum spans about 100 bits, so most
// sums never have a rest.
type floatSum struct {
	hi, lo float64
	rest   *floatRest
}

type floatRest struct {
	nonFinite
	finite dyadic
}

// twoSum returns a+b rounded, and exactly what the rounding lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// tryAdd adds x, unless hi and lo cannot hold the result. An overflow, infinity or
// NaN makes the loss NaN, so one test finds them all.
func (s *floatSum) tryAdd(x float64) bool {
	hi, carry := twoSum(s.hi, x)
	lo, lost := twoSum(s.lo, carry)
	if lost != 0 {
		return false
	}
	s.hi, s.lo = hi, lo
	return true
}

func (s *floatSum) spill() *floatRest {
	if s.rest == nil {
		s.rest = new(floatRest)
	}
	return s.rest
}

// add adds x, weight times.
func (s *floatSum) add(x float64, weight int64) {
	switch {
	case weight == 0:
	case !isFinite(x):
		s.spill().add(x, weight)
	case weight == 1 || weight == -1:
		s.addFinite(float64(weight) * x)
	default:
		s.addProduct(x, 1, weight)
	}
}

func (s *floatSum) addFinite(x float64) {
	if s.tryAdd(x) {
		return
	}
	rest := &s.spill().finite
	rest.add(dyadicOf(s.hi))
	rest.add(dyadicOf(s.lo))
	s.hi, s.lo = x, 0
}

// addProduct adds x*y, weight times, for finite x and y.
func (s *floatSum) addProduct(x, y float64, weight int64) {
	// Within these bounds the error of a product is itself a float.
	const smallest, largest, exactWeight = 0x1p-900, 0x1p900, 1 << 53
	if y == 1 && -exactWeight < weight && weight < exactWeight {
		y, weight = float64(weight), 1
	}
	switch p := float64(x * y); {
	case x == 0 || y == 0:
	case (weight == 1 || weight == -1) && smallest < math.Abs(p) && math.Abs(p) < largest:
		s.addFinite(float64(weight) * p)
		s.addFinite(float64(weight) * math.FMA(x, y, -p))
	default:
		s.spill().finite.add(dyadicOf(x).times(dyadicOf(y)).times(dyadicInt(weight)))
	}
}

// special returns the sum if it is NaN or infinite because a value is, and otherwise 0.
func (s *floatSum) special() float64 {
	if s.rest == nil {
		return 0
	}
	return s.rest.value()
}

// exact returns the sum of the finite values.
func (s *floatSum) exact() *dyadic {
	d := dyadicOf(s.hi)
	d.add(dyadicOf(s.lo))
	if s.rest != nil {
		d.add(&s.rest.finite)
	}
	return d
}

// rounded returns the float nearest to the sum of the finite values.
func (s *floatSum) rounded() float64 {
	if s.rest == nil {
		return s.hi + s.lo
	}
	return s.exact().over(1)
}

// settle drops the rest if the values that needed it are gone.
func (s *floatSum) settle() {
	if s.rest.nonFinite != (nonFinite{}) {
		return
	}
	left := s.exact()
	var parts [2]float64
	for i := range parts {
		if parts[i] = left.over(1); !isFinite(parts[i]) {
			return
		}
		left.add(dyadicOf(-parts[i]))
	}
	if left.mantissa.Sign() == 0 {
		*s = floatSum{hi: parts[0], lo: parts[1]}
	}
}

func (s *floatSum) appendTo(dst []byte) []byte {
	if s.rest != nil {
		s.settle()
	}
	dst = appendFloat(appendFloat(dst, s.hi), s.lo)
	if s.rest == nil {
		return changelog.AppendNull(dst)
	}
	dst = changelog.AppendWord(s.rest.appendTo(dst), int64(s.rest.finite.exponent))
	return appendBig(dst, &s.rest.finite.mantissa)
}

func (s *floatSum) merge(src []byte) []byte {
	for range 2 {
		var bits int64
		bits, src = changelog.ReadWord(src)
		s.addFinite(math.Float64frombits(uint64(bits)))
	}
	if changelog.StartsWithNull(src) {
		return src[1:]
	}
	exponent, src := changelog.ReadWord(s.spill().merge(src))
	mantissa, src := readBig(src)
	s.rest.finite.add(&dyadic{mantissa: *mantissa, exponent: int(exponent)})
	return src
}

func appendFloat(dst []byte, x float64) []byte {
	return changelog.AppendWord(dst, int64(math.Float64bits(x)))
}
