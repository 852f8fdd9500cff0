// Package template writes and reads dates, times and numbers by a template:
// PostgreSQL's, as in to_char, or Java's, as in Flink's DATE_FORMAT.
//
// A template is compiled once, is never changed, and can be shared.
package template

import (
	"strings"
	"unicode/utf8"

	"streamsql/changelog/datetime"
	"streamsql/internal/sqlerr"
)

// field is what one item of a template shows.
type field uint8

// The fields. Those before dateFields need a real date, and those from clockFields on vary within a day.
const (
	isoYear field = iota
	isoYearEnd
	isoWeek
	isoDayOfYear
	isoWeekday
	weekday
	dayName
	dayAbbreviation
	monthName
	monthAbbreviation
	era
	julianDay
	dateFields

	literal
	year
	yearEnd // the year's last digits
	yearWithComma
	century
	quarter
	month
	romanMonth
	weekOfYear
	weekOfMonth
	dayOfYear
	day

	clockFields
	meridiem
	hour24
	hour12
	hourFrom1 // 1 to 24
	hourFrom0 // 0 to 11
	minute
	second
	secondOfDay
	fraction

	zoneFields
	zoneName
	zoneHour
	zoneMinute
	offset        // +01
	offsetISO     // +01:00
	offsetCompact // +0100
)

type letterCase uint8

const (
	titleCase letterCase = iota
	upperCase
	lowerCase
)

type item struct {
	field field
	// text is a literal, or the item's spelling in the template.
	text  string
	width int
	// trim leaves out the padding to width.
	trim    bool
	letters letterCase
	dotted  bool
	// ordinal adds st, nd, rd or th, in upper or lower case.
	ordinal letterCase
	// zulu writes an offset of zero as Z.
	zulu bool
	// quoted marks a literal whose input is passed over, whatever it is.
	quoted bool
}

// Time is a compiled template for dates and times.
type Time struct {
	items []item
	java  bool
}

// Resolution returns a length of time such that all wall clock times within one multiple of it have one text.
func (t *Time) Resolution() int64 {
	finest := clockFields
	for _, it := range t.items {
		finest = max(finest, it.field)
	}
	switch {
	case finest >= fraction:
		return 1
	case finest >= second:
		return datetime.Second
	case finest == minute:
		return datetime.Minute
	case finest > clockFields:
		return datetime.Hour
	}
	return datetime.Day
}

// keywords are PostgreSQL's, each before any that is a prefix of it.
var keywords = []item{
	{text: "A.D.", field: era, dotted: true}, {text: "B.C.", field: era, dotted: true},
	{text: "AD", field: era}, {text: "BC", field: era},
	{text: "A.M.", field: meridiem, dotted: true}, {text: "P.M.", field: meridiem, dotted: true},
	{text: "AM", field: meridiem}, {text: "PM", field: meridiem},
	{text: "CC", field: century, width: 2},
	{text: "DAY", field: dayName, width: 9}, {text: "DY", field: dayAbbreviation},
	{text: "DDD", field: dayOfYear, width: 3}, {text: "DD", field: day, width: 2}, {text: "D", field: weekday, width: 1},
	{text: "FF1", field: fraction, width: 1}, {text: "FF2", field: fraction, width: 2}, {text: "FF3", field: fraction, width: 3},
	{text: "FF4", field: fraction, width: 4}, {text: "FF5", field: fraction, width: 5}, {text: "FF6", field: fraction, width: 6},
	{text: "HH24", field: hour24, width: 2}, {text: "HH12", field: hour12, width: 2}, {text: "HH", field: hour12, width: 2},
	{text: "IDDD", field: isoDayOfYear, width: 3}, {text: "ID", field: isoWeekday, width: 1}, {text: "IW", field: isoWeek, width: 2},
	{text: "IYYY", field: isoYear, width: 4}, {text: "IYY", field: isoYearEnd, width: 3},
	{text: "IY", field: isoYearEnd, width: 2}, {text: "I", field: isoYearEnd, width: 1},
	{text: "J", field: julianDay},
	{text: "MI", field: minute, width: 2}, {text: "MM", field: month, width: 2}, {text: "MS", field: fraction, width: 3},
	{text: "MONTH", field: monthName, width: 9}, {text: "MON", field: monthAbbreviation},
	{text: "OF", field: offset}, {text: "Q", field: quarter, width: 1}, {text: "RM", field: romanMonth, width: 4},
	{text: "SSSSS", field: secondOfDay}, {text: "SSSS", field: secondOfDay}, {text: "SS", field: second, width: 2},
	{text: "TZH", field: zoneHour, width: 2}, {text: "TZM", field: zoneMinute, width: 2}, {text: "TZ", field: zoneName},
	{text: "US", field: fraction, width: 6}, {text: "WW", field: weekOfYear, width: 2}, {text: "W", field: weekOfMonth, width: 1},
	{text: "Y,YYY", field: yearWithComma}, {text: "YYYY", field: year, width: 4}, {text: "YYY", field: yearEnd, width: 3},
	{text: "YY", field: yearEnd, width: 2}, {text: "Y", field: yearEnd, width: 1},
}

// Postgres compiles a template of to_char, to_date and to_timestamp. What is not a keyword is literal.
func Postgres(text string) *Time {
	var t Time
	for text = strings.Clone(text); text != ""; {
		var trim bool
		if text, _, _ = cutKeyword(text, "FX"); text == "" {
			break
		}
		for _, prefix := range []string{"FM", "TM"} {
			if rest, _, found := cutKeyword(text, prefix); found {
				text, trim = rest, true
			}
		}
		it, rest, found := cutField(text)
		if !found {
			it, rest = cutLiteral(text)
		}
		it.trim = trim
		t.items, text = append(t.items, it), rest
	}
	return &t
}

// cutKeyword passes an upper-case keyword, which text may have in lower case too.
func cutKeyword(text, keyword string) (rest string, letters letterCase, found bool) {
	if len(text) < len(keyword) || !strings.EqualFold(text[:len(keyword)], keyword) {
		return text, titleCase, false
	}
	switch written := text[:len(keyword)]; written {
	case keyword:
		return text[len(keyword):], upperCase, true
	case strings.ToLower(keyword):
		return text[len(keyword):], lowerCase, true
	case "Day", "Dy", "Month", "Mon":
		return text[len(keyword):], titleCase, true
	}
	return text, titleCase, false
}

func cutField(text string) (it item, rest string, found bool) {
	for _, it := range keywords {
		if rest, it.letters, found = cutKeyword(text, it.text); found {
			rest, it.ordinal, _ = cutKeyword(rest, "TH")
			return it, rest, true
		}
	}
	return item{}, text, false
}

// cutLiteral passes one character, or a string in double quotes.
func cutLiteral(text string) (item, string) {
	if !strings.HasPrefix(text, `"`) {
		if strings.HasPrefix(text, `\"`) {
			text = text[1:]
		}
		_, size := utf8.DecodeRuneInString(text)
		return item{field: literal, text: text[:size]}, text[size:]
	}
	var quoted []byte
	i := 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		quoted = append(quoted, text[i])
	}
	return item{field: literal, text: string(quoted), quoted: true}, text[min(i+1, len(text)):]
}

var javaNumbers = map[byte]field{
	'y': year, 'u': year, 'Y': isoYear, 'Q': quarter, 'q': quarter, 'M': month, 'L': month, 'w': isoWeek, 'd': day, 'D': dayOfYear,
	'H': hour24, 'h': hour12, 'k': hourFrom1, 'K': hourFrom0, 'm': minute, 's': second, 'S': fraction, 'e': weekday,
}

// Java compiles a pattern of Java's DateTimeFormatter. Weeks are those of ISO 8601.
func Java(text string) (*Time, *sqlerr.Error) {
	t := Time{java: true}
	for rest := strings.Clone(text); rest != ""; {
		it := item{field: literal, text: rest[:1]}
		switch c := rest[0]; {
		case c == '\'':
			var closed bool
			if it.text, rest, closed = cutJavaQuote(rest[1:]); !closed {
				return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, `pattern "%s" has an unclosed quote`, text)
			}
		case c|0x20-'a' < 26:
			count := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			var known bool
			if it, known = javaItem(c, count); !known {
				return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, `pattern "%s" has the unknown field "%s"`, text, rest[:count]).
					WithHint("Put literal letters in single quotes.")
			}
			it.text, rest = rest[:count], rest[count:]
		case strings.IndexByte("[]{}#", c) >= 0:
			return nil, sqlerr.Unsupported(`"%c" in the pattern "%s"`, c, text).WithHint("Put it in single quotes to write it.")
		default:
			rest = rest[1:]
		}
		t.items = append(t.items, it)
	}
	return &t, nil
}

// cutJavaQuote reads what follows an opening quote. Two quotes stand for one.
func cutJavaQuote(text string) (quoted, rest string, closed bool) {
	if rest, empty := strings.CutPrefix(text, "'"); empty {
		return "'", rest, true
	}
	var all strings.Builder
	for {
		quoted, rest, closed = strings.Cut(text, "'")
		if all.WriteString(quoted); !strings.HasPrefix(rest, "'") {
			return all.String(), rest, closed
		}
		all.WriteByte('\'')
		text = rest[1:]
	}
}

func javaItem(letter byte, count int) (it item, known bool) {
	number, isNumber := javaNumbers[letter]
	switch {
	case count > 9:
		return it, false
	case number == year && count == 2:
		return item{field: yearEnd, width: 2}, true
	case letter == 'Y' && count == 2:
		return item{field: isoYearEnd, width: 2}, true
	case number == month && count == 3:
		return item{field: monthAbbreviation}, true
	case number == month && count > 3:
		return item{field: monthName}, true
	case isNumber:
		return item{field: number, width: count}, true
	case letter == 'E' && count <= 3:
		return item{field: dayAbbreviation}, true
	case letter == 'X' || letter == 'x':
		return item{field: [...]field{offset, offsetCompact, offsetISO}[min(count, 3)-1], zulu: letter == 'X'}, true
	}
	it.field, known = map[byte]field{'E': dayName, 'a': meridiem, 'G': era, 'z': zoneName, 'Z': offsetCompact}[letter]
	return it, known
}
