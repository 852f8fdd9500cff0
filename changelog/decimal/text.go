package decimal

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"

	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// Parse reads PostgreSQL's input forms: 1.50, -2e3, 1_000, 0x1F, NaN and Infinity.
func Parse(text []byte) (Decimal, *sqlerr.Error) {
	if d, ok := parsePlain(text); ok {
		return d, nil
	}
	s, neg := cutSign(bytes.Trim(text, " \t\n\r\v\f"))
	var d Decimal
	var err *sqlerr.Error
	ok := true
	switch word := unsafecast.String(s); {
	case strings.EqualFold(word, "nan"):
		d, ok = NaN(), !bytes.ContainsAny(text, "+-")
	case strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity"):
		d = Inf(1)
	case len(s) > 2 && s[0] == '0' && strings.IndexByte("xXoObB", s[1]) >= 0:
		d, ok, err = parsePrefixed(word)
	default:
		d, ok, err = parseScientific(s)
	}
	if !ok {
		return Decimal{}, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, string(text))
	}
	if neg {
		d = d.Neg()
	}
	return d, err
}

// ParseString is [Parse] for a string.
func ParseString(text string) (Decimal, *sqlerr.Error) { return Parse(unsafecast.Bytes(text)) }

func cutSign(s []byte) (rest []byte, neg bool) {
	if len(s) > 0 && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// parsePlain reads the common case: a few digits and at most one point.
func parsePlain(text []byte) (Decimal, bool) {
	s, neg := cutSign(text)
	if len(s) == 0 || len(s) > wordDigits {
		return Decimal{}, false
	}
	var mag uint64
	scale := -1
	for i, c := range s {
		switch {
		case isDigit(c):
			mag = mag*10 + uint64(c-'0')
		case c == '.' && scale < 0 && len(s) > 1:
			scale = len(s) - i - 1
		default:
			return Decimal{}, false
		}
	}
	return narrow(uint128{lo: mag}, neg, max(scale, 0)), true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func parsePrefixed(s string) (d Decimal, ok bool, err *sqlerr.Error) {
	if len(s) > MaxIntegerDigits {
		return d, true, ErrOverflow
	}
	n, ok := new(big.Int).SetString(strings.Clone(s), 0)
	if ok {
		d, err = own(n, 0).checked()
	}
	return d, ok, err
}

// cutDigits appends the digits that begin s, which single underscores may separate.
func cutDigits(dst, s []byte) (digits, rest []byte) {
	for i, c := range s {
		if isDigit(c) {
			dst = append(dst, c)
		} else if c != '_' || i == 0 || i+1 == len(s) || !isDigit(s[i+1]) {
			return dst, s[i:]
		}
	}
	return dst, nil
}

func parseScientific(s []byte) (d Decimal, ok bool, err *sqlerr.Error) {
	var buf [48]byte
	digits, s := cutDigits(buf[:0], s)
	scale := 0
	if len(s) > 0 && s[0] == '.' {
		whole := len(digits)
		digits, s = cutDigits(digits, s[1:])
		scale = len(digits) - whole
	}
	if len(s) > 0 && s[0]|0x20 == 'e' {
		var exponent int
		if exponent, ok = parseExponent(s[1:]); !ok {
			return d, false, nil
		}
		scale, s = scale-exponent, nil
	}
	if len(digits) == 0 || len(s) > 0 {
		return d, false, nil
	}
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	if len(digits) == 0 {
		scale = max(scale, 0)
	}
	if scale > MaxScale || len(digits)-scale > MaxIntegerDigits {
		return d, true, ErrOverflow
	}
	if len(digits)-min(scale, 0) >= len(pow10) {
		n, _ := new(big.Int).SetString("0"+string(digits), 10)
		return own(n, scale), true, nil
	}
	var mag uint128
	for _, c := range digits {
		mag, _ = mag.mul(pow10[1])
		mag, _ = mag.add(uint128{lo: uint64(c - '0')})
	}
	mag, _ = mag.mulPow10(max(-scale, 0))
	return narrow(mag, false, max(scale, 0)), true, nil
}

func parseExponent(s []byte) (exponent int, ok bool) {
	s, neg := cutSign(s)
	var buf [16]byte
	digits, rest := cutDigits(buf[:0], s)
	for _, c := range digits {
		exponent = min(exponent*10+int(c-'0'), math.MaxInt32)
	}
	if neg {
		exponent = -exponent
	}
	return exponent, len(digits) > 0 && len(rest) == 0
}

// appendDigits appends the magnitude of the coefficient.
func (d Decimal) appendDigits(dst []byte) []byte {
	if d.wide != nil {
		return append(dst, d.wide.Text(10)...)
	}
	return d.mag.appendDigits(dst)
}

// Append appends d as PostgreSQL shows it: with all its places, and no exponent.
func (d Decimal) Append(dst []byte) []byte {
	if d.neg {
		dst = append(dst, '-')
	}
	switch {
	case d.IsNaN():
		return append(dst, "NaN"...)
	case d.IsInf():
		return append(dst, "Infinity"...)
	case d.scale == 0:
		return d.appendDigits(dst)
	}
	var buf [40]byte
	digits := d.appendDigits(buf[:0])
	whole := len(digits) - d.Scale()
	if whole <= 0 {
		return append(appendZeros(append(dst, "0."...), -whole), digits...)
	}
	return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// Float64 returns the nearest float, which is an infinity or zero if d is out of range.
func (d Decimal) Float64() float64 {
	// Both operands of this division are exact, so it rounds once.
	if c, ok := d.Small(); ok && d.mag.lo < 1<<53 && d.scale <= wordDigits {
		return float64(c) / float64(pow10[d.scale].lo)
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(unsafecast.String(d.Append(buf[:0])), 64)
	return f
}

// FromFloat converts as PostgreSQL's casts do: it keeps 15 significant digits
// if bitSize is 64, and 6 if it is 32.
func FromFloat(f float64, bitSize int) Decimal {
	digits := 15
	if bitSize == 32 {
		digits = 6
	}
	var buf [32]byte
	d, _ := Parse(strconv.AppendFloat(buf[:0], f, 'g', digits, 64))
	return d
}
