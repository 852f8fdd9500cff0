package function

import (
	"math"

	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/precise"
	"streamsql/internal/sqlerr"
)

func init() {
	register(mathFamily, declarePowers)
	register(mathFamily, declareTrigonometry)
}

var errMathDomain = sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")

func declarePowers(f *family) {
	const sqrtDoc = "The square root."
	f.add("sqrt, |/", sqrtDoc, try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) {
		if x < 0 {
			return 0, decimal.ErrNegativeRoot
		}
		return math.Sqrt(x), nil
	}))
	f.add("sqrt", sqrtDoc, try1(tNumeric, tNumeric, decimal.Decimal.Sqrt))
	f.add("cbrt, ||/", "The cube root.", func1(tFloat8, tFloat8, math.Cbrt))
	f.add("power, pow, ^", "Raises a number to a power.",
		try2(tFloat8, tFloat8, tFloat8, floatPower), try2(tNumeric, tNumeric, tNumeric, decimal.Decimal.Pow))
	f.add("exp", "Raises e to a power.", try1(tNumeric, tNumeric, decimal.Decimal.Exp),
		try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) { return checkMagnitude(precise.Exp(x), !math.IsInf(x, 0)) }))
	f.add("ln", "The natural logarithm.", logarithm(precise.Log), try1(tNumeric, tNumeric, decimal.Decimal.Ln))
	f.add("log, log10", "The logarithm to base 10.", logarithm(precise.Log10),
		try1(tNumeric, tNumeric, func(d decimal.Decimal) (decimal.Decimal, *sqlerr.Error) { return d.Log(decimal.FromInt(10)) }))
	f.add("log", "The logarithm of the second number to the base of the first.",
		try2(tNumeric, tNumeric, tNumeric, func(base, d decimal.Decimal) (decimal.Decimal, *sqlerr.Error) { return d.Log(base) }),
		try2(tFloat8, tFloat8, tFloat8, floatLog).accepting(func(args types) bool { return args[0].Kind.IsFloat() || args[1].Kind.IsFloat() }))
	f.add("log2", "The logarithm to base 2.", logarithm(precise.Log2))
	f.add("e", "The base of the natural logarithm.", func0(tFloat8, func() float64 { return math.E }))
	f.add("erf", "The error function.", func1(tFloat8, tFloat8, math.Erf))
	f.add("erfc", "One minus the error function.", func1(tFloat8, tFloat8, math.Erfc))
	f.add("gamma", "The gamma function.", bounded(math.Gamma))
	f.add("lgamma", "The natural logarithm of the gamma function's magnitude.", bounded(func(x float64) float64 {
		y, _ := math.Lgamma(math.Max(x, -math.MaxFloat64))
		return y
	}))
}

// checkMagnitude refuses an infinity or a zero where the true result is ordinary.
func checkMagnitude(y float64, ordinary bool) (float64, *sqlerr.Error) {
	switch {
	case ordinary && math.IsInf(y, 0):
		return 0, expr.ErrFloatOverflow
	case ordinary && y == 0:
		return 0, expr.ErrFloatUnderflow
	}
	return y, nil
}

func floatPower(x, power float64) (float64, *sqlerr.Error) {
	switch {
	case x == 0 && power < 0:
		return 0, decimal.ErrZeroPower
	case x < 0 && math.Floor(power) < power:
		return 0, decimal.ErrComplexPower
	}
	return checkMagnitude(precise.Pow(x, power), x != 0 && !math.IsInf(x, 0) && !math.IsInf(power, 0))
}

func checkLogarithm(x float64) *sqlerr.Error {
	switch {
	case x == 0:
		return decimal.ErrLogOfZero
	case x < 0:
		return decimal.ErrLogOfNegative
	}
	return nil
}

func logarithm(log func(float64) float64) body {
	return try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) { return log(x), checkLogarithm(x) })
}

func floatLog(base, x float64) (float64, *sqlerr.Error) {
	if base == 1 {
		return 0, decimal.ErrDivisionByZero
	}
	return precise.Log(x) / precise.Log(base), checkLogarithm(min(base, x))
}

// partial lifts a function that gives NaN outside its domain.
func partial(fn func(float64) float64) body {
	return try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) {
		if y := fn(x); !math.IsNaN(y) || math.IsNaN(x) {
			return y, nil
		}
		return 0, errMathDomain
	})
}

// bounded lifts a function that must give a finite result for a finite argument.
func bounded(fn func(float64) float64) body {
	return try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) {
		if y := fn(x); math.Abs(y) <= math.MaxFloat64 || math.IsNaN(x) || math.IsInf(x, 0) {
			return y, nil
		}
		return 0, expr.ErrFloatOverflow
	})
}

func declareTrigonometry(f *family) {
	f.add("pi", "The ratio of a circle's circumference to its diameter.", func0(tFloat8, func() float64 { return math.Pi }))
	f.add("degrees", "Converts radians to degrees.", bounded(func(x float64) float64 { return x / precise.RadiansPerDegree }))
	f.add("radians", "Converts degrees to radians.", func1(tFloat8, tFloat8, func(x float64) float64 { return x * precise.RadiansPerDegree }))
	for _, c := range []struct {
		name, what       string
		radians, degrees func(float64) float64
	}{
		{"sin", "sine", precise.Sin, ofDegrees(func(sin, _ float64) float64 { return sin })},
		{"cos", "cosine", precise.Cos, ofDegrees(func(_, cos float64) float64 { return cos })},
		{"tan", "tangent", precise.Tan, ofDegrees(func(sin, cos float64) float64 { return sin/cos + 0 })},
		{"cot", "cotangent", func(x float64) float64 { return 1 / precise.Tan(x) }, ofDegrees(func(sin, cos float64) float64 { return cos/sin + 0 })},
		{"asin", "inverse sine", precise.Asin, precise.AsinDegrees},
		{"acos", "inverse cosine", precise.Acos, precise.AcosDegrees},
		{"atan", "inverse tangent", precise.Atan, func(x float64) float64 { return precise.Atan2Degrees(x, 1) }},
	} {
		f.add(c.name, "The "+c.what+", with the angle in radians.", partial(c.radians))
		f.add(c.name+"d", "The "+c.what+", with the angle in degrees.", partial(c.degrees))
	}
	f.add("atan2", "The inverse tangent of y/x, in radians.", func2(tFloat8, tFloat8, tFloat8, precise.Atan2))
	f.add("atan2d", "The inverse tangent of y/x, in degrees.", func2(tFloat8, tFloat8, tFloat8, precise.Atan2Degrees))
	f.add("sinh", "The hyperbolic sine.", func1(tFloat8, tFloat8, precise.Sinh))
	f.add("cosh", "The hyperbolic cosine.", func1(tFloat8, tFloat8, precise.Cosh))
	f.add("tanh", "The hyperbolic tangent.", func1(tFloat8, tFloat8, precise.Tanh))
	f.add("asinh", "The inverse hyperbolic sine.", func1(tFloat8, tFloat8, math.Asinh))
	f.add("acosh", "The inverse hyperbolic cosine.", partial(math.Acosh))
	f.add("atanh", "The inverse hyperbolic tangent.", partial(math.Atanh))
}

// ofDegrees makes a function of an angle from one of its sine and cosine.
func ofDegrees(fn func(sin, cos float64) float64) func(float64) float64 {
	return func(x float64) float64 { return fn(precise.SinCosDegrees(x)) }
}
