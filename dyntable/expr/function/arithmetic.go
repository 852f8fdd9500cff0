package function

import (
	"math"
	"math/bits"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

var integerCodecs = []codec[int64]{tInt2, tInt4, tInt8}

func init() {
	register("Operators", func(f *family) {
		f.add("+", "Sum.", arithmetic(addIntegers, '+', sumNumerics(1))...)
		f.add("-", "Difference.", arithmetic(subtractIntegers, '-', sumNumerics(-1))...)
		f.add("*", "Product.", arithmetic(multiplyIntegers, '*', binaryOperator(tNumeric.Type, multiplyNumerics).cheap())...)
		f.add("/", "Quotient. That of integers is truncated toward zero.",
			byNonZero(arithmetic(divideIntegers, '/', try2(tNumeric, tNumeric, tNumeric, decimal.Decimal.Div)))...)
		f.add("%", "Remainder, with the sign of the dividend.",
			byNonZero(arithmetic(remainIntegers, '%', try2(tNumeric, tNumeric, tNumeric, decimal.Decimal.Mod)))...)
		declareSigns(f)
		declareBitwise(f)
	})
}

func declareSigns(f *family) {
	const negation = "Negation."
	for _, t := range integerCodecs {
		r := expr.RangeOf(t.Kind)
		f.add("-", negation, try1(t, t, func(n int64) (int64, *sqlerr.Error) {
			if n == math.MinInt64 {
				return 0, r.Err
			}
			return r.Check(-n)
		}).cheap())
	}
	negate := func(x float64) float64 { return -x }
	f.add("-", negation, func1(tFloat4, tFloat4, negate).cheap(), func1(tFloat8, tFloat8, negate).cheap(),
		func1(tNumeric, tNumeric, decimal.Decimal.Neg))
	for kind := changelog.Int2; kind.IsNumber(); kind++ {
		f.add("+", "The number itself.", inlined(types{kind.Type()}, kind.Type(), firstArgument))
	}
}

func firstArgument(args []*expr.Expr) (*expr.Expr, error) { return args[0], nil }

func declareBitwise(f *family) {
	for _, t := range integerCodecs {
		r := expr.RangeOf(t.Kind)
		count := int64(max(r.Bits, 32) - 1)
		f.add("&, bitand", "Bitwise AND.", func2(t, t, t, func(a, b int64) int64 { return a & b }).cheap())
		f.add("|, bitor", "Bitwise OR.", func2(t, t, t, func(a, b int64) int64 { return a | b }).cheap())
		f.add("#, bitxor", "Bitwise exclusive OR.", func2(t, t, t, func(a, b int64) int64 { return a ^ b }).cheap())
		f.add("~, bitnot", "Bitwise NOT.", func1(t, t, func(a int64) int64 { return ^a }).cheap())
		f.add("<<", "Shift left.", func2(t, tInt4, t, func(a, n int64) int64 { return r.Wrap(a << (n & count)) }).cheap())
		f.add(">>", "Shift right, keeping the sign.", func2(t, tInt4, t, func(a, n int64) int64 { return a >> (n & count) }).cheap())
	}
}

type integerLoop func(f *expr.Frame, r expr.IntegerRange, dst, a, b []int64)

// arithmetic declares an operator for every kind of number.
func arithmetic(integers integerLoop, floats floatOperator, numerics body) []body {
	overloads := []body{numerics}
	for _, t := range integerCodecs {
		r := expr.RangeOf(t.Kind)
		overloads = append(overloads, binaryOperator(t.Type, func(f *expr.Frame) {
			integers(f, r, f.Words(), f.Args[0].Words, f.Args[1].Words)
		}).cheap())
	}
	if floats == '%' {
		return overloads
	}
	for _, params := range floatPairs {
		result := max(params[0].Kind, params[1].Kind)
		overloads = append(overloads, vectorized(params, result.Type(), always(floats.apply)).cheap())
	}
	return overloads
}

// floatPairs has the mixed pairs too, so that a real meets any other number as double precision.
var floatPairs = []types{
	{tFloat4.Type, tFloat4.Type}, {tFloat4.Type, tFloat8.Type}, {tFloat8.Type, tFloat4.Type}, {tFloat8.Type, tFloat8.Type},
}

func binaryOperator(t changelog.Type, kernel expr.Kernel) body {
	return vectorized(types{t, t}, t, always(kernel))
}

// byNonZero notes that integer division by a positive constant cannot fail.
func byNonZero(overloads []body) []body {
	for i := range overloads {
		overloads[i].TotalFor = func(args []*expr.Expr) bool {
			divisor, ok := args[1].Word()
			return ok && args[1].Type.Kind.IsInteger() && divisor > 0
		}
	}
	return overloads
}

func addIntegers(f *expr.Frame, r expr.IntegerRange, dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		sum := a[i] + b[i]
		if dst[i] = r.Wrap(sum); dst[i] != sum || (a[i]^sum)&(b[i]^sum) < 0 {
			f.Fail(i, r.Err)
		}
	}
}

func subtractIntegers(f *expr.Frame, r expr.IntegerRange, dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		difference := a[i] - b[i]
		if dst[i] = r.Wrap(difference); dst[i] != difference || (a[i]^b[i])&(a[i]^difference) < 0 {
			f.Fail(i, r.Err)
		}
	}
}

// multiplyWords returns a*b, and whether that did not overflow.
func multiplyWords(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
}

func multiplyIntegers(f *expr.Frame, r expr.IntegerRange, dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		product, ok := multiplyWords(a[i], b[i])
		if dst[i] = r.Wrap(product); dst[i] != product || !ok {
			f.Fail(i, r.Err)
		}
	}
}

func divideIntegers(f *expr.Frame, r expr.IntegerRange, dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	least := int64(-1) << (r.Bits - 1)
	for i := range dst {
		switch dst[i] = 0; {
		case b[i] == 0:
			f.Fail(i, decimal.ErrDivisionByZero)
		case b[i] == -1 && a[i] == least:
			f.Fail(i, r.Err)
		default:
			dst[i] = a[i] / b[i]
		}
	}
}

func remainIntegers(f *expr.Frame, _ expr.IntegerRange, dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		if b[i] != 0 {
			dst[i] = a[i] % b[i]
		} else {
			dst[i] = 0
			f.Fail(i, decimal.ErrDivisionByZero)
		}
	}
}

// floatOperator is one of '+', '-', '*' and '/'.
type floatOperator byte

func (op floatOperator) apply(f *expr.Frame) {
	f.Words()
	dst := f.Out.Floats()
	a, b := f.Args[0].Floats()[:len(dst)], f.Args[1].Floats()[:len(dst)]
	narrow := f.Out.Type.Kind == changelog.Float4
	for i := range dst {
		var x float64
		switch op {
		case '+':
			x = a[i] + b[i]
		case '-':
			x = a[i] - b[i]
		case '*':
			x = a[i] * b[i]
		default:
			x = a[i] / b[i]
		}
		if narrow {
			x = float64(float32(x))
		}
		if size := math.Abs(x); !(size > 0 && size <= math.MaxFloat64) {
			var err *sqlerr.Error
			if x, err = op.examine(a[i], b[i], x); err != nil {
				f.Fail(i, err)
			}
		}
		dst[i] = x
	}
}

// examine judges a result that is zero or not finite.
func (op floatOperator) examine(a, b, x float64) (float64, *sqlerr.Error) {
	switch {
	case op == '/' && b == 0 && !math.IsNaN(a):
		return 0, decimal.ErrDivisionByZero
	case math.IsNaN(x):
		return math.NaN(), nil // always the same bits
	case math.IsInf(a, 0) || math.IsInf(b, 0):
	case x != 0:
		return 0, expr.ErrFloatOverflow
	case (op == '*' || op == '/') && a != 0 && b != 0:
		return 0, expr.ErrFloatUnderflow
	}
	return x, nil
}

// isSmall reports whether a numeric's word can hold the coefficient.
func isSmall(coefficient int64) bool {
	return uint64(coefficient+changelog.MaxSmallCoefficient) <= 2*changelog.MaxSmallCoefficient
}

var scaleFactors = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// alignWords returns the coefficients of two numerics at the greater of their scales, if both stay small.
func alignWords(a, b int64) (x, y int64, scale int, ok bool) {
	x, scale = changelog.SplitSmallNumeric(a)
	y, other := changelog.SplitSmallNumeric(b)
	switch {
	case (a|b)&1 != 0 || max(scale-other, other-scale) >= len(scaleFactors):
		return 0, 0, 0, false
	case scale < other:
		x, ok = multiplyWords(x, scaleFactors[other-scale])
		return x, y, other, ok && isSmall(x)
	}
	y, ok = multiplyWords(y, scaleFactors[scale-other])
	return x, y, scale, ok && isSmall(y)
}

// sumNumerics adds, or with a sign of -1 subtracts.
func sumNumerics(sign int64) body {
	return binaryOperator(tNumeric.Type, func(f *expr.Frame) {
		dst, a, b := f.Words(), f.Args[0], f.Args[1]
		for i := range dst {
			switch x, y, scale, ok := alignWords(a.Words[i], b.Words[i]); {
			case ok && isSmall(x+sign*y):
				dst[i] = changelog.SmallNumeric(x+sign*y, scale)
			case sign > 0:
				dst[i] = f.Out.DecimalWord(a.Decimal(i).Add(b.Decimal(i)))
			default:
				dst[i] = f.Out.DecimalWord(a.Decimal(i).Sub(b.Decimal(i)))
			}
		}
	}).total().cheap()
}

func multiplyNumerics(f *expr.Frame) {
	dst := f.Words()
	a, b := f.Args[0].Words[:len(dst)], f.Args[1].Words[:len(dst)]
	for i := range dst {
		x, xScale := changelog.SplitSmallNumeric(a[i])
		y, yScale := changelog.SplitSmallNumeric(b[i])
		product, ok := multiplyWords(x, y)
		if scale := xScale + yScale; ok && (a[i]|b[i])&1 == 0 && isSmall(product) && scale <= changelog.MaxSmallScale {
			dst[i] = changelog.SmallNumeric(product, scale)
			continue
		}
		d, err := f.Args[0].Decimal(i).Mul(f.Args[1].Decimal(i))
		if dst[i] = f.Out.DecimalWord(d); err != nil {
			f.Fail(i, err)
		}
	}
}
