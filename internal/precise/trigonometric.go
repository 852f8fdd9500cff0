package precise

import "math"

// maxAngle is where a pair's π no longer reduces an angle well.
const maxAngle = 1 << 20

// sinCos returns the sine and cosine of x plus some right angles, for an x of at most half of one.
func sinCos(x pair, rightAngles int) (sin, cos pair) {
	square := x.mul(x).neg()
	sin, cos = series(square, 1, 2).mul(x), series(square, 0, 2)
	for range rightAngles & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

func sinCosRadians(x float64) (sin, cos pair) {
	if x == 0 || math.IsNaN(x) || math.Abs(x) > maxAngle {
		return exact(math.Sin(x)), exact(math.Cos(x))
	}
	rightAngles := math.Round(x / halfPi.hi)
	rest := exact(x).sub(exact(halfPi.hi).mul(exact(rightAngles))).sub(exact(halfPi.lo).mul(exact(rightAngles)))
	return sinCos(rest, int(rightAngles))
}

// Sin returns the sine of x radians.
func Sin(x float64) float64 {
	sin, _ := sinCosRadians(x)
	return sin.hi
}

// Cos returns the cosine of x radians.
func Cos(x float64) float64 {
	_, cos := sinCosRadians(x)
	return cos.hi
}

// Tan returns the tangent of x radians.
func Tan(x float64) float64 {
	sin, cos := sinCosRadians(x)
	return sin.div(cos).hi
}

// angle improves Go's angle of the point (x, y) by a step of Newton's method.
func angle(y, x pair) float64 {
	guess := math.Atan2(y.hi, x.hi)
	sin, cos := sinCosRadians(guess)
	step := y.mul(cos).sub(x.mul(sin)).hi / (x.hi*cos.hi + y.hi*sin.hi)
	if math.IsNaN(step) || step == 0 {
		return guess
	}
	return guess + step
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return angle(exact(y), exact(x)) }

// Atan returns the inverse tangent of x.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Asin returns the inverse sine of x.
func Asin(x float64) float64 { return angle(exact(x), otherLeg(x)) }

// Acos returns the inverse cosine of x.
func Acos(x float64) float64 { return angle(otherLeg(x), exact(x)) }

// otherLeg returns the square root of 1 - x².
func otherLeg(x float64) pair {
	square := exact(1).sub(exact(x).mul(exact(x)))
	root := exact(math.Sqrt(square.hi))
	if root.hi == 0 {
		return root
	}
	return normalized(root.hi, square.sub(root.mul(root)).hi/(2*root.hi))
}
