package precise

import "math"

// maxExponent keeps e^x well within the normal floats.
const maxExponent = 700

// expParts returns e^x as a fraction near 1 and a power of two.
func expParts(x pair) (fraction pair, power int) {
	twos := math.Round(x.hi / math.Ln2)
	return series(x.sub(ln2.mul(exact(twos))), 0, 1), int(twos)
}

func exp(x pair) float64 {
	fraction, power := expParts(x)
	return math.Ldexp(fraction.hi, power)
}

// Exp returns e^x.
func Exp(x float64) float64 {
	if math.Abs(x) < maxExponent {
		return exp(exact(x))
	}
	return math.Exp(x)
}

// log improves Go's logarithm of a positive, finite x by a step of Newton's method.
func log(x float64) pair {
	guess := math.Log(x)
	fraction, power := expParts(exact(-guess))
	return exact(guess).add(fraction.mul(exact(math.Ldexp(x, power))).sub(exact(1)))
}

func logBase(x float64, base pair) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return log(x).div(base).hi
	}
	return math.Log(x)
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return logBase(x, exact(1)) }

// Log2 returns the logarithm of x to base 2.
func Log2(x float64) float64 { return logBase(x, ln2) }

// Log10 returns the logarithm of x to base 10. The C library does not round it
// correctly, so this takes the same steps: the fraction and the power of two apart.
func Log10(x float64) float64 {
	const high, low = 3.01029995663611771306e-01, 3.69423907715893078616e-13 // their sum is the logarithm of 2
	fraction, power := math.Frexp(x)
	if power > 0 {
		fraction, power = 2*fraction, power-1
	}
	twos := float64(power)
	return float64(twos*low) + float64(Log(fraction)*math.Log10E) + float64(twos*high)
}

// Pow returns x^y, with the special cases of [math.Pow].
func Pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	rough := math.Pow(x, y)
	if size := math.Abs(rough); size > 1e-300 && size < 1e300 && size != 1 && y != 0.5 {
		return math.Copysign(exp(log(math.Abs(x)).mul(exact(y))), rough)
	}
	return rough
}
