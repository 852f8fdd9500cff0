package precise

import "math"

// The hyperbolic functions use the C library's formulas, and so round as it does.

// oneSided is where e^-x no longer counts beside e^x.
const oneSided = 22

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	size, half := math.Abs(x), math.Copysign(0.5, x)
	switch t := math.Expm1(size); {
	case size < 1:
		return half * (2*t - t*t/(t+1))
	case size < oneSided:
		return half * (t + t/(t+1))
	}
	return math.Copysign(Cosh(x), x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	const overflow = 709.78
	switch x = math.Abs(x); {
	case x < math.Ln2/2:
		t := math.Expm1(x)
		return 1 + t*t/(2*(1+t))
	case x < overflow:
		t := Exp(x)
		return t/2 + 0.5/t
	}
	root := Exp(x / 2)
	return root / 2 * root
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	size := math.Abs(x)
	if size >= 1 {
		return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
	}
	t := math.Expm1(-2 * size)
	return math.Copysign(t/(t+2), x)
}
