package template

import (
	"math"
	"strconv"
	"strings"

	"streamsql/changelog/decimal"
)

// AppendFloat appends a float of 32 or 64 bits. It shows no more places than the float has digits for.
func (t *Number) AppendFloat(dst []byte, x float64, bitSize int) []byte {
	if t.has(markRoman) {
		x = math.RoundToEven(x)
	}
	if t.has(markRoman) || t.has(markExponent) || math.IsNaN(x) || math.IsInf(x, 0) {
		return t.Append(dst, decimal.FromFloat(x, bitSize))
	}
	significant := 15
	if bitSize == 32 {
		significant = 6
	}
	var buf [40]byte
	shown := *t
	shown.places = max(0, min(t.places, significant-len(strconv.AppendFloat(buf[:0], math.Abs(x), 'f', 0, 64))))
	d, _ := decimal.Parse(strconv.AppendFloat(buf[:0], x, 'f', shown.places+t.shift, 64)) // it is a finite number
	return shown.Append(dst, d)
}

// Append appends a number. One that does not fit is shown as # signs.
func (t *Number) Append(dst []byte, d decimal.Decimal) []byte {
	switch {
	case t.has(markRoman):
		return t.appendRoman(dst, d)
	case t.has(markExponent):
		return t.appendScientific(dst, d)
	case d.IsFinite():
		d = decimal.FromBig(d.Coefficient(), d.Scale()-t.shift).Round(t.places)
	}
	w := numberWriter{Number: t, dst: dst, negative: d.Sign() < 0, trim: t.has(markTrim)}
	whole, fraction, _ := strings.Cut(d.Abs().String(), ".")
	if whole == "0" && t.has(markPoint) {
		whole = ""
	}
	if len(whole) > t.whole || d.IsInf() {
		whole, fraction = strings.Repeat("#", t.whole), strings.Repeat("#", t.places)
	} else if w.trim {
		kept := max(len(strings.TrimRight(fraction, "0")), t.lastZero+1-t.whole)
		if fraction = fraction[:min(kept, len(fraction))]; whole == "" && fraction == "" && t.whole > 0 {
			whole = "0"
		}
	}
	w.digits, w.first = strings.Repeat("0", t.whole-len(whole))+whole+fraction, t.whole-len(whole)
	if t.firstZero >= 0 {
		w.first = min(w.first, t.firstZero)
	}
	for _, it := range t.items {
		w.write(it)
	}
	return w.dst
}

// numberWriter lays one number's digits over a template.
type numberWriter struct {
	*Number
	dst            []byte
	negative, trim bool
	// digits has zeros up to the template's width. Those before first are blank, and at is the next to write.
	digits    string
	first, at int
	started   bool
}

// pad appends c, unless it is a space that FM leaves out.
func (w *numberWriter) pad(c byte) {
	if c != ' ' || !w.trim {
		w.dst = append(w.dst, c)
	}
}

// signed appends the first of two bytes for a negative number, and else the second.
func (w *numberWriter) signed(pair string) {
	if w.negative {
		w.pad(pair[0])
	} else {
		w.pad(pair[1])
	}
}

// start appends the sign that goes before the first digit.
func (w *numberWriter) start() {
	switch {
	case w.started || w.signTrails || w.has(markMinus) || w.has(markSign):
	case w.has(markAnchored):
		w.signed("-+")
	case w.has(markBrackets):
		w.signed("< ")
	default:
		w.signed("- ")
	}
	w.started = true
}

func (w *numberWriter) write(it numberItem) {
	switch it.mark {
	case markDigit:
		if w.at < w.first {
			w.pad(' ')
		} else if w.start(); w.at < len(w.digits) {
			w.pad(w.digits[w.at])
		}
		if w.at++; w.at == w.whole+w.places && w.signTrails {
			w.signed("-+")
		} else if w.at == w.whole+w.places && w.has(markBrackets) {
			w.signed("> ")
		}
	case markPoint:
		if w.start(); len(w.digits) > w.whole || w.trim && w.places > 0 {
			w.pad('.')
		}
	case markGroup:
		if w.started {
			w.pad(',')
		} else {
			w.pad(' ')
		}
	case markMinus:
		w.signed("- ")
	case markPlus:
		w.signed(" +")
	case markSign:
		w.signed("-+")
	case markOrdinal:
		if n, err := strconv.Atoi(w.digits[max(len(w.digits)-2, 0):]); err == nil && !w.negative && !w.has(markPoint) {
			w.dst = appendCased(w.dst, ordinalSuffix(n), it.letters)
		}
	case markLiteral:
		w.dst = append(w.dst, it.text...)
	}
}

func (t *Number) appendScientific(dst []byte, d decimal.Decimal) []byte {
	if !d.IsFinite() {
		return append(dst, " "+strings.Repeat("#", t.whole)+"."+strings.Repeat("#", t.places+4)...)
	}
	if d.Sign() >= 0 {
		dst = append(dst, ' ')
	}
	exponent, sign := 0, "e+"
	if !d.IsZero() {
		exponent = d.Digits() - d.Scale() - 1
	}
	dst = decimal.FromBig(d.Coefficient(), d.Scale()+exponent).Round(t.places).Append(dst)
	if exponent < 0 {
		exponent, sign = -exponent, "e-"
	}
	return (&item{width: 2}).appendNumber(append(dst, sign...), exponent)
}
