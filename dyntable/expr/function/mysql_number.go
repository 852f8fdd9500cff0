package function

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// mysqlFamily holds what the MySQL dialect's constructs become where no other function fits.
const mysqlFamily = "Parts of the MySQL dialect"

const mysqlDigits = 65

func init() {
	register(mysqlFamily, func(f *family) {
		f.add("mysql_scale", "A decimal with exactly that many places.",
			try2(tNumeric, tInt4, tNumeric, func(d decimal.Decimal, scale int64) (decimal.Decimal, *sqlerr.Error) {
				return d.Fit(mysqlDigits, int(min(max(scale, 0), mysqlDigits)))
			}).returning(mysqlScaled))
		f.add("mysql_divide", "A quotient with four more places than the dividend if rounded, and else MySQL's spare digits. NULL for a zero divisor.",
			try3(tNumeric, tNumeric, tBool, tNumeric, mysqlDivide))
		f.add("mysql_mod", "A remainder, or NULL for a zero divisor.",
			try2(tInt8, tInt8, tInt8, func(a, b int64) (int64, *sqlerr.Error) {
				if b == 0 {
					return 0, expr.ErrNull
				}
				return a % b, nil
			}).total(),
			try2(tNumeric, tNumeric, tNumeric, func(a, b decimal.Decimal) (decimal.Decimal, *sqlerr.Error) {
				if b.IsZero() {
					return b, expr.ErrNull
				}
				return a.Mod(b)
			}),
			try2(tFloat8, tFloat8, tFloat8, func(a, b float64) (float64, *sqlerr.Error) { return orNull(math.Mod(a, b), b != 0) }).total())
		for name, fn := range map[string]func(float64) float64{"sqrt": math.Sqrt, "asin": math.Asin, "acos": math.Acos} {
			f.add("mysql_"+name, "The function of that name, or NULL outside its domain.",
				try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) {
					x = fn(x)
					return orNull(x, !math.IsNaN(x))
				}).total())
		}
		f.add("mysql_positive", "A number if it is above zero, or else NULL.",
			try1(tFloat8, tFloat8, func(x float64) (float64, *sqlerr.Error) { return orNull(x, x > 0) }).total())
		f.add("mysql_round", "Rounds a double to some places, halves to even.", mysqlPlaces(math.RoundToEven))
		f.add("mysql_truncate", "Rounds a double to some places, toward zero.", mysqlPlaces(math.Trunc))
		for name, sign := range map[string]int{"mysql_greatest": 1, "mysql_least": -1} {
			strict := extreme(sign)
			strict.TakesNulls = false
			f.add(name, "The greatest or least argument, or NULL if any is NULL.", strict)
		}
		declareMySQLBits(f)
		declareMySQLConversions(f)
	})
}

func mysqlScaled(args []*expr.Expr) changelog.Type {
	scale, ok := args[1].Word()
	if !ok {
		return tNumeric.Type
	}
	scale = min(max(scale, 0), mysqlDigits)
	return changelog.Type{Kind: changelog.Numeric, Modified: true, Precision: mysqlDigits, Scale: int32(scale)}
}

// mysqlDivide keeps as many places as MySQL does, which computes in words of nine digits.
func mysqlDivide(a, b decimal.Decimal, rounded bool) (decimal.Decimal, *sqlerr.Error) {
	const word, increment, most = 9, 4, 72
	if b.IsZero() {
		return b, expr.ErrNull
	}
	if rounded {
		return a.DivScale(b, min(a.Scale()+increment, most))
	}
	words := func(digits int) int { return (digits + word - 1) / word }
	places := min(word*max(words(a.Scale())+words(b.Scale()), words(a.Scale()+b.Scale()+increment)), most)
	return a.DivTruncScale(b, places)
}

func mysqlPlaces(round func(float64) float64) body {
	return func2(tFloat8, tInt4, tFloat8, func(x float64, places int64) float64 {
		switch unit := math.Pow10(int(max(places, -places))); {
		case places < 0 && math.IsInf(unit, 0):
			return 0
		case places < 0:
			return round(x/unit) * unit
		case math.IsInf(x*unit, 0) || math.IsInf(unit, 0):
			return x
		default:
			return round(x*unit) / unit
		}
	})
}

func declareMySQLBits(f *family) {
	const shifts = "Shifts 64 bits, filling with zeros."
	f.add("mysql_shift_left", shifts, func2(tInt8, tInt8, tInt8, func(a, n int64) int64 { return a << uint64(n) }))
	f.add("mysql_shift_right", shifts, func2(tInt8, tInt8, tInt8, func(a, n int64) int64 { return int64(uint64(a) >> uint64(n)) }))
	f.add("mysql_unsigned", "The unsigned number that 64 bits spell.",
		func1(tInt8, tNumeric, func(n int64) decimal.Decimal { return decimal.FromInt128(0, uint64(n), 0) }).
			returning(func([]*expr.Expr) changelog.Type {
				return changelog.Type{Kind: changelog.Numeric, Modified: true, Precision: int32(len("18446744073709551615"))}
			}))
	wrap := decimal.FromInt128(1, 0, 0)
	f.add("mysql_signed", "The 64 bits of a signed or unsigned number.", try1(tNumeric, tInt8, func(d decimal.Decimal) (int64, *sqlerr.Error) {
		if n, ok := d.Int64(); ok {
			return n, nil
		}
		if n, ok := d.Sub(wrap).Int64(); ok && n < 0 {
			return n, nil
		}
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "BIGINT UNSIGNED value is out of range")
	}))
}

func declareMySQLConversions(f *family) {
	const leading = "The number at the start of a string, or 0."
	f.add("mysql_double", leading, func1(tText, tFloat8, func(s string) float64 {
		number, _ := leadingNumber(s)
		x, _ := strconv.ParseFloat(number, 64)
		return min(max(x, -math.MaxFloat64), math.MaxFloat64)
	}))
	f.add("mysql_integer", leading, func1(tText, tInt8, func(s string) int64 {
		number, _ := leadingNumber(s)
		if i := strings.IndexAny(number, ".eE"); i >= 0 {
			number = number[:i]
		}
		if !strings.HasPrefix(number, "-") { // Past the greatest bigint it is the bits of an unsigned one.
			n, _ := strconv.ParseUint(strings.TrimPrefix(number, "+"), 10, 64)
			return int64(n)
		}
		n, _ := strconv.ParseInt(number, 10, 64)
		return n
	}))
	f.add("mysql_decimal", leading+" If strict, anything else in the string is an error.",
		try2(tText, tBool, tNumeric, func(s string, strict bool) (decimal.Decimal, *sqlerr.Error) {
			number, whole := leadingNumber(s)
			if strict && !whole {
				return decimal.Decimal{}, sqlerr.New(sqlerr.InvalidTextRepresentation, "incorrect number: %q", s)
			}
			return decimal.ParseString(number)
		}))
	f.add("mysql_count", "A number brought into the range of integer.",
		func1(tInt8, tInt4, func(n int64) int64 { return min(max(n, -math.MaxInt32), math.MaxInt32) }))
	f.add("mysql_length", "A number, or NULL if it is negative.",
		try1(tInt4, tInt4, func(n int64) (int64, *sqlerr.Error) { return orNull(n, n >= 0) }).total())
	const float4Digits = 5
	f.add("mysql_text", "A float as MySQL writes it.",
		append1(tFloat8, tText, func(dst []byte, x float64) ([]byte, *sqlerr.Error) { return appendMySQLFloat(dst, x), nil }).total(),
		append1(tFloat4, tText, func(dst []byte, x float64) ([]byte, *sqlerr.Error) {
			var digits [16]byte
			x, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], x, 'e', float4Digits, 64)), 64)
			return appendMySQLFloat(dst, x), nil
		}).total())
}

// leadingNumber returns the number that a string starts with, or "0", and whether that is all there is.
func leadingNumber(s string) (number string, whole bool) {
	s = strings.TrimLeft(s, " \t\n\r")
	signed := func(i int) int {
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			return i + 1
		}
		return i
	}
	digits := func(i int) int { return len(s) - len(strings.TrimLeft(s[i:], "0123456789")) }
	start := signed(0)
	end := digits(start)
	if end < len(s) && s[end] == '.' {
		end = digits(end + 1)
	}
	if end == start || s[start:end] == "." {
		return "0", false
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if exponent := signed(end + 1); digits(exponent) > exponent {
			end = digits(exponent)
		}
	}
	return s[:end], strings.TrimRight(s[end:], " ") == ""
}

func appendMySQLFloat(dst []byte, x float64) []byte {
	if size := math.Abs(x); size == 0 || size >= 1e-15 && size < 1e15 {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, x, 'e', -1, 64)
	if plus := bytes.IndexByte(dst[start:], '+'); plus >= 0 {
		dst = append(dst[:start+plus], dst[start+plus+1:]...)
	}
	return dst
}
