package datetime

import (
	"strings"
	"time"
)

// fieldSet says which fields a text has given.
type fieldSet uint16

const (
	hasYear fieldSet = 1 << iota
	hasMonth
	hasDay
	hasClock
	hasZone
	hasEra
	hasMeridiem
	hasWeekday

	hasDate = hasYear | hasMonth | hasDay
)

// moment gathers the fields of a date and time, which may come in many orders.
type moment struct {
	clockOnly bool

	seen             fieldSet
	repeated         bool
	year, month, day int
	dayOfYear        int
	shortYear        bool
	namedMonth       bool
	bc, pm           bool
	zoneName         string

	// settled says that date was given whole, and not as year, month and day.
	settled     bool
	date, clock int64
	zone        *time.Location
}

func (m *moment) mark(fields fieldSet) {
	m.repeated = m.repeated || m.seen&fields != 0
	m.seen |= fields
}

func (m *moment) decode(text string, needed fieldSet) fault {
	s := strings.ToLower(text)
	for {
		if s = strings.TrimLeft(s, spaces+`,()"@`); s == "" {
			break
		}
		var f fault
		switch {
		case startsWith(s, digits):
			s, f = m.readDigits(s)
		case startsWith(s, letters):
			s, f = m.readWord(s)
		case startsWith(s, "+-"):
			s, f = m.readSigned(s)
		default:
			f = badSyntax
		}
		if f != noFault {
			return f
		}
	}
	if m.repeated || m.seen&needed != needed {
		return badSyntax
	}
	return m.finish()
}

func (m *moment) finish() fault {
	if m.seen&hasMeridiem != 0 {
		if m.clock >= 13*Hour {
			return badField
		}
		if m.clock %= 12 * Hour; m.pm {
			m.clock += 12 * Hour
		}
	}
	switch {
	case m.clock > Day:
		return badField
	case m.settled || m.seen&hasDate == 0:
		return noFault
	case m.seen&hasDate != hasDate:
		return badSyntax
	case m.shortYear && !m.bc:
		m.year = 1970 + (m.year+30)%100
	case m.year == 0 || m.year >= 1<<31:
		return badField
	case m.bc:
		m.year = 1 - m.year
	}
	if m.dayOfYear > 0 {
		m.month, m.day = 1, 1
	}
	if !ValidDay(m.year, m.month, m.day) {
		return badField
	}
	m.date = DateOf(m.year, m.month, m.day) + int64(max(m.dayOfYear-1, 0))
	return noFault
}

func (m *moment) settle(date int64) {
	m.mark(hasDate)
	m.date, m.settled = date, true
}

func (m *moment) setClock(clock int64) {
	m.mark(hasClock)
	m.clock = clock
}

func (m *moment) setZone(zone *time.Location) {
	m.mark(hasZone)
	m.zone = zone
}

// readDigits reads a time, a date with separators, or a number.
func (m *moment) readDigits(s string) (string, fault) {
	number, rest := cutRun(s, digits)
	expectsClock := m.seen&hasDate == hasDate
	switch {
	case startsWith(rest, ":"):
		field, rest := cutRun(s, digits+":.")
		clock, f := parseClock(field, false)
		m.setClock(clock)
		return rest, f
	case startsWith(rest, ".") && len(number) == len("150405") && (expectsClock || m.clockOnly):
		micros, n := fractionMicros(rest[1:])
		f := m.packedClock(number)
		m.clock += micros
		return rest[1+n:], f
	case startsWith(rest, "-/.") && !expectsClock:
		set := digits + rest[:1]
		if startsWith(rest[1:], letters) {
			set += letters
		}
		field, rest := cutRun(s, set)
		return rest, m.separatedDate(field)
	case len(number) >= 4 && (expectsClock || m.clockOnly):
		return rest, m.packedClock(number)
	case len(number) >= 6 && m.seen&hasDate == 0:
		n, _ := atoi(number)
		m.mark(hasDate)
		m.year, m.month, m.day, m.shortYear = n/10000, n/100%100, n%100, len(number) == 6
		return rest, noFault
	}
	return rest, m.datePart(number)
}

// packedClock reads hhmm or hhmmss.
func (m *moment) packedClock(s string) fault {
	if len(s) == 4 {
		s += "00"
	}
	if len(s) != 6 {
		return badSyntax
	}
	clock, f := parseClock(s[:2]+":"+s[2:4]+":"+s[4:], false)
	m.setClock(clock)
	return f
}

// separatedDate reads a date such as 1/8/1999 or 08-jan-99.
func (m *moment) separatedDate(field string) fault {
	parts := strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune("-/.", r) })
	for _, part := range parts {
		if month := nameNumber(monthNames, part); month != 0 {
			m.mark(hasMonth)
			m.month, m.namedMonth = month, true
		}
	}
	for _, part := range parts {
		if nameNumber(monthNames, part) == 0 && m.datePart(part) != noFault {
			return badSyntax
		}
	}
	if m.seen&hasDate != hasDate {
		return badSyntax
	}
	return noFault
}

// datePart takes a number as the year, month or day, by its length and by what came before.
func (m *moment) datePart(number string) fault {
	n, ok := atoi(number)
	seen, long := m.seen&hasDate, len(number) >= 3
	switch {
	case !ok || seen == hasDate:
		return badSyntax
	case seen == hasYear && len(number) == 3 && n >= 1 && n <= 366:
		m.mark(hasMonth | hasDay)
		m.dayOfYear = n
	case seen == hasMonth|hasDay || long && (seen == 0 || seen == hasMonth && m.namedMonth):
		m.mark(hasYear)
		m.year, m.shortYear = n, !long
	case seen&hasMonth == 0:
		m.mark(hasMonth)
		m.month = n
	default:
		m.mark(hasDay)
		m.day = n
	}
	return noFault
}

// readSigned reads an offset or an infinity.
func (m *moment) readSigned(s string) (string, fault) {
	s, sign := cutSign(s)
	s = strings.TrimLeft(s, spaces)
	if rest, found := strings.CutPrefix(s, "infinity"); found {
		m.mark(hasZone)
		m.settle(InfiniteInterval(sign).Micros)
		return rest, noFault
	}
	field, rest := cutRun(s, digits+":")
	if field == "" {
		return rest, badSyntax
	}
	if n := len(field); n > 2 && !strings.Contains(field, ":") {
		field = field[:n-2] + ":" + field[n-2:]
	}
	east, ok := parseOffset(field)
	if !ok || east/3600 > maxOffsetHours {
		return rest, badOffset
	}
	m.setZone(time.FixedZone("", sign*east))
	return rest, noFault
}

// readWord reads a name, a keyword or a zone.
func (m *moment) readWord(s string) (string, fault) {
	word, rest := cutRun(s, letters)
	if month := nameNumber(monthNames, word); month != 0 {
		if startsWith(rest, "-/.") && startsWith(rest[1:], digits) {
			field, rest := cutRun(s, letters+digits+rest[:1])
			return rest, m.separatedDate(field)
		}
		if m.seen&(hasMonth|hasDay) == hasMonth && !m.namedMonth {
			// The number that was taken for the month is the day, as in "8 January".
			m.day, m.seen = m.month, m.seen^(hasMonth|hasDay)
		}
		m.mark(hasMonth)
		m.month, m.namedMonth = month, true
		return rest, noFault
	}
	if nameNumber(weekdayNames, word) != 0 {
		m.mark(hasWeekday)
		return rest, noFault
	}
	switch word {
	case "at", "on":
	case "t":
		if !startsWith(rest, digits) {
			return rest, badSyntax
		}
	case "am", "pm":
		m.mark(hasMeridiem)
		m.pm = word == "pm"
	case "ad", "bc":
		m.mark(hasEra)
		m.bc = word == "bc"
	case "infinity":
		return m.readSigned(s)
	case "epoch":
		m.settle(0)
		m.setZone(time.UTC)
	case "allballs":
		m.setClock(0)
		m.setZone(time.UTC)
	case "j":
		number, rest := cutRun(rest, digits)
		day, ok := atoi(number)
		if m.settle(int64(day) - julianEpoch); !ok {
			return rest, badSyntax
		}
		return rest, noFault
	case "now", "today", "tomorrow", "yesterday":
		return rest, needsClock
	default:
		return m.readZone(s)
	}
	return rest, noFault
}

func (m *moment) readZone(s string) (string, fault) {
	name, rest := cutRun(s, letters+digits+"/_+-:")
	zone, err := LookupZone(name)
	switch {
	case err == nil:
		m.setZone(zone)
		return rest, noFault
	case strings.Contains(name, "/"):
		m.zoneName = name
		return rest, badZone
	}
	return rest, badSyntax
}
