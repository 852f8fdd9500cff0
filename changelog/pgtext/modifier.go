package pgtext

import (
	"bytes"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/internal/sqlerr"
)

// FitDecimal applies the modifier of numeric(p,s), if t has one.
func FitDecimal(d decimal.Decimal, t changelog.Type) (decimal.Decimal, *sqlerr.Error) {
	if !t.Modified {
		return d, nil
	}
	return d.Fit(int(t.Precision), int(t.Scale))
}

// FitText returns the prefix of text that a value of type t holds. More than
// spaces beyond the declared length is an error, unless the cast is explicit.
func FitText(text []byte, t changelog.Type, explicit bool) ([]byte, *sqlerr.Error) {
	if t.Modified && len(text) > int(t.Precision) {
		end := 0
		for range t.Precision {
			_, size := utf8.DecodeRune(text[end:])
			end += size
		}
		if !explicit && len(bytes.TrimLeft(text[end:], " ")) > 0 {
			return nil, sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t.String())
		}
		text = text[:end]
	}
	if t.Kind == changelog.Char && t.Alias != changelog.Padded {
		text = bytes.TrimRight(text, " ")
	}
	return text, nil
}

// FitTime applies the modifier of time(p), timestamp(p) or timestamptz(p), if t has one.
func FitTime(micros int64, t changelog.Type) int64 {
	switch {
	case !t.Modified:
		return micros
	case t.Kind == changelog.Time:
		return datetime.RoundMicros(micros, int(t.Precision))
	}
	return datetime.RoundTimestamp(micros, int(t.Precision))
}

// FitInterval applies the fields and the precision of t, if it has any.
func FitInterval(x datetime.Interval, t changelog.Type) datetime.Interval {
	if !t.Modified {
		return x
	}
	_, last := t.IntervalFields()
	return x.Restrict(last).Round(int(t.Precision))
}
