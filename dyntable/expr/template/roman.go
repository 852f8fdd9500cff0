package template

import (
	"slices"
	"strings"

	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

const (
	maxRoman   = 3999
	romanWidth = 15
)

var romanDigits = []struct {
	value int64
	text  string
}{
	{1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"}, {40, "XL"},
	{10, "X"}, {9, "IX"}, {5, "V"}, {4, "IV"}, {1, "I"},
}

func roman(n int64) string {
	if n < 1 || n > maxRoman {
		return strings.Repeat("#", romanWidth)
	}
	var text strings.Builder
	for _, digit := range romanDigits {
		for ; n >= digit.value; n -= digit.value {
			text.WriteString(digit.text)
		}
	}
	return text.String()
}

func (t *Number) appendRoman(dst []byte, d decimal.Decimal) []byte {
	n, ok := d.Int64()
	if !ok {
		n = 0
	}
	text := roman(n)
	if !t.has(markTrim) {
		dst = appendSpaces(dst, romanWidth-len(text))
	}
	at := slices.IndexFunc(t.items, func(it numberItem) bool { return it.mark == markRoman })
	return appendCased(dst, text, t.items[at].letters)
}

func parseRoman(text string) (decimal.Decimal, *sqlerr.Error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	var n int64
	rest := text
	for _, digit := range romanDigits {
		for ; strings.HasPrefix(rest, digit.text); rest = rest[len(digit.text):] {
			n += digit.value
		}
	}
	if n == 0 || n > maxRoman || roman(n) != text {
		return decimal.Decimal{}, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid Roman numeral")
	}
	return decimal.FromInt(n), nil
}
