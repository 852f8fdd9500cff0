package precise

import "math"

// The functions of degrees scale those of radians as PostgreSQL does, which makes
// them exact at the multiples of 30 or 45 degrees and gives them its last digits.

// RadiansPerDegree converts between the two.
const RadiansPerDegree = math.Pi / 180

// sinCosAcute is for an angle from 0 to 90 degrees.
func sinCosAcute(x float64) (sin, cos float64) {
	const sin30, versine60 = 0.49999999999999994, 0.4999999999999999 // as they are computed from radians
	lowSin := func(x float64) float64 { return Sin(x*RadiansPerDegree) / sin30 / 2 }
	lowCos := func(x float64) float64 { return 1 - (1-Cos(x*RadiansPerDegree))/versine60/2 }
	switch {
	case x <= 30:
		return lowSin(x), lowCos(x)
	case x <= 60:
		return lowCos(90 - x), lowCos(x)
	}
	return lowCos(90 - x), lowSin(90 - x)
}

// SinCosDegrees returns the sine and the cosine of x degrees.
func SinCosDegrees(x float64) (sin, cos float64) {
	sinSign, cosSign := 1.0, 1.0
	if x = math.Mod(x, 360); x < 0 {
		x, sinSign = -x, -sinSign
	}
	if x > 180 {
		x, sinSign = 360-x, -sinSign
	}
	if x > 90 {
		x, cosSign = 180-x, -cosSign
	}
	sin, cos = sinCosAcute(x)
	return sinSign * sin, cosSign * cos
}

// acuteAngles returns the inverse sine and cosine, in degrees, of an x that is not negative.
func acuteAngles(x float64) (asin, acos float64) {
	const asinHalf, acosHalf = 0.5235987755982989, 1.0471975511965979
	if x <= 0.5 {
		asin = float64(Asin(x) / asinHalf * 30)
		return asin, 90 - asin
	}
	acos = float64(Acos(x) / acosHalf * 60)
	return 90 - acos, acos
}

// AsinDegrees returns the inverse sine of x.
func AsinDegrees(x float64) float64 {
	asin, _ := acuteAngles(math.Abs(x))
	return math.Copysign(asin, x)
}

// AcosDegrees returns the inverse cosine of x.
func AcosDegrees(x float64) float64 {
	asin, acos := acuteAngles(math.Abs(x))
	if x < 0 {
		return 90 + asin
	}
	return acos
}

// Atan2Degrees returns the angle of the point (x, y).
func Atan2Degrees(y, x float64) float64 { return Atan2(y, x) / (math.Pi / 4) * 45 }
