package template

import (
	"strings"

	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// mark is what one item of a number's template shows.
type mark uint8

const (
	markLiteral mark = iota
	markDigit
	markPoint
	markGroup
	markMinus    // MI
	markPlus     // PL
	markSign     // SG
	markAnchored // S, which stays next to the digits
	markBrackets // PR
	markOrdinal
	markRoman
	markExponent
	markShift // V
	markTrim  // FM
)

type numberItem struct {
	mark    mark
	text    string
	letters letterCase
}

var numberKeywords = []numberItem{
	{mark: markDigit, text: "9"}, {mark: markDigit, text: "0"}, {mark: markPoint, text: "."}, {mark: markPoint, text: "D"},
	{mark: markGroup, text: ","}, {mark: markGroup, text: "G"}, {mark: markMinus, text: "MI"}, {mark: markPlus, text: "PL"},
	{mark: markSign, text: "SG"}, {mark: markAnchored, text: "S"}, {mark: markBrackets, text: "PR"}, {mark: markOrdinal, text: "TH"},
	{mark: markRoman, text: "RN"}, {mark: markExponent, text: "EEEE"}, {mark: markShift, text: "V"}, {mark: markTrim, text: "FM"},
}

// Number is a compiled template for numbers, in the C locale.
type Number struct {
	items []numberItem
	// marks has a bit for each mark that occurs.
	marks uint32
	// whole and places count the digits around the point, and shift those of whole that follow V.
	whole, places, shift int
	// firstZero and lastZero are the places, among all digits, of the first and last 0; or else -1.
	firstZero, lastZero int
	// signTrails says that S follows the digits.
	signTrails bool
}

func (t *Number) has(m mark) bool { return t.marks>>m&1 != 0 }

// ForNumbers compiles a template of to_char and to_number.
func ForNumbers(text string) (*Number, *sqlerr.Error) {
	t := Number{firstZero: -1, lastZero: -1}
	for text != "" {
		var it numberItem
		it, text = cutNumberItem(text)
		signs := t.marks & (1<<markMinus | 1<<markPlus | 1<<markSign | 1<<markBrackets | 1<<markAnchored)
		switch {
		case it.mark == markPoint && t.has(markPoint):
			return nil, sqlerr.New(sqlerr.SyntaxError, "multiple decimal points")
		case it.mark == markPoint && t.has(markShift) || it.mark == markShift && t.has(markPoint):
			return nil, sqlerr.New(sqlerr.SyntaxError, `cannot use "V" and decimal point together`)
		case (it.mark == markAnchored || it.mark == markBrackets) && signs != 0,
			it.mark >= markMinus && it.mark <= markSign && (t.has(markAnchored) || t.has(markBrackets)):
			return nil, sqlerr.New(sqlerr.SyntaxError, `cannot use "S" or "PR" together with another sign`)
		case it.mark == markDigit && (t.has(markBrackets) || t.has(markExponent)):
			return nil, sqlerr.New(sqlerr.SyntaxError, `"%s" must be ahead of "PR" and "EEEE"`, it.text)
		case it.mark == markDigit:
			t.addDigit(it.text == "0")
		case it.mark == markAnchored:
			t.signTrails = t.whole+t.places > 0
		}
		if t.whole+t.places > decimal.MaxPrecision {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "template has more than %d digits", decimal.MaxPrecision)
		}
		t.items, t.marks = append(t.items, it), t.marks|1<<it.mark
	}
	return &t, nil
}

func cutNumberItem(text string) (numberItem, string) {
	for _, it := range numberKeywords {
		if rest, letters, found := cutKeyword(text, it.text); found {
			it.letters = letters
			return it, rest
		}
	}
	if rest, _, found := cutKeyword(text, "L"); found {
		return numberItem{text: " "}, rest // the C locale has no currency symbol
	}
	if rest, _, found := cutKeyword(text, "B"); found {
		return numberItem{}, rest // PostgreSQL takes it, and does nothing
	}
	it, rest := cutLiteral(text)
	return numberItem{text: it.text}, rest
}

func (t *Number) addDigit(zero bool) {
	if zero {
		if t.lastZero = t.whole + t.places; t.firstZero < 0 {
			t.firstZero = t.lastZero
		}
	}
	if t.has(markPoint) {
		t.places++
	} else if t.whole++; t.has(markShift) {
		t.shift++
	}
}

// Parse reads a number. Text that is not a digit, a point or a sign is passed over.
func (t *Number) Parse(text string) (decimal.Decimal, *sqlerr.Error) {
	switch {
	case t.has(markExponent):
		return decimal.Decimal{}, sqlerr.New(sqlerr.FeatureNotSupported, `"EEEE" not supported for input`)
	case t.has(markRoman):
		return parseRoman(text)
	}
	digits, negative := []byte{' '}, false
	for _, it := range t.items {
		if it.mark == markDigit || it.mark == markPoint {
			text = strings.TrimPrefix(text, " ")
			if text != "" && len(digits) == 1 && strings.IndexByte("+-<", text[0]) >= 0 {
				negative, text = text[0] != '+', text[1:]
			}
		}
		if text == "" {
			break
		}
		switch c := text[0]; it.mark {
		case markDigit, markPoint:
			if isDigit(c) || c == '.' && t.has(markPoint) && !strings.Contains(string(digits), ".") {
				digits = append(digits, c)
			}
			negative, text = negative || c == '-' && t.marks&(1<<markAnchored|1<<markMinus) != 0, text[1:]
		case markGroup:
			text = strings.TrimPrefix(text, ",")
		case markMinus, markPlus, markSign, markAnchored:
			if c == '-' || c == '+' {
				negative, text = c == '-', text[1:]
			}
		case markLiteral:
			for n := len(it.text); n > 0 && text != "" && strings.IndexByte("0123456789.,+-", text[0]) < 0; n-- {
				text = text[1:]
			}
		}
	}
	d, err := decimal.Parse(digits)
	if d = d.Round(min(d.Scale(), t.places)); negative {
		d = d.Neg()
	}
	if t.shift > 0 && err == nil {
		return d.Mul(decimal.New(1, t.shift).Round(t.shift + 16))
	}
	return d, err
}
