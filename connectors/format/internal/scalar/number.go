package scalar

import (
	"bytes"
	"math"
	"strconv"
)

// isNumeral reports whether text is digits, with an optional minus and point.
func isNumeral(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte{'-'})
	points := 0
	for _, c := range text {
		if c == '.' {
			points++
		} else if !isDigit(c) {
			return false
		}
	}
	return points <= 1 && len(text) > points
}

func isDigit(c byte) bool { return c-'0' < 10 }

// scaled returns a decimal number times 10^shift, to the nearest whole number,
// and whether that is exact. It is not ok unless text is a number and the result fits.
func scaled(text []byte, shift int) (n int64, exact, ok bool) {
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(string(text[e+1:]), 10, 16)
		if err != nil {
			return 0, false, false
		}
		text, shift = text[:e], shift+int(exponent)
	}
	if !isNumeral(text) {
		return 0, false, false
	}
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	// places counts the digits still to come before the shifted point.
	places := len(text) + shift
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		places = point + shift
	}
	exact = true
	for i := 0; i < len(text) || places > 0 && n != 0; i++ {
		var digit int64
		if i < len(text) {
			if text[i] == '.' {
				continue
			}
			digit = int64(text[i] - '0')
		}
		if n > (math.MaxInt64-digit)/10 && places > 0 {
			return 0, false, false
		}
		if places > 0 {
			n = n*10 + digit
		} else if exact = exact && digit == 0; places == 0 && digit >= 5 && n < math.MaxInt64 {
			n++
		}
		places--
	}
	if negative {
		n = -n
	}
	return n, exact, true
}
