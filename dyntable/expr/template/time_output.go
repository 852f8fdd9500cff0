package template

import (
	"slices"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/internal/sqlerr"
)

// parts are the fields of a timestamp or of an interval.
type parts struct {
	interval                     bool
	year, month, day             int
	hour, minute, second, micros int
	date, instant                int64
	zone                         *time.Location
}

// AppendTimestamp appends a finite timestamp. If zone is not nil, it is an instant and is shown in that zone.
func (t *Time) AppendTimestamp(dst []byte, ts int64, zone *time.Location) []byte {
	date, clock := datetime.Split(datetime.ToLocal(ts, zone))
	p := parts{date: date, instant: ts, zone: zone}
	p.year, p.month, p.day = datetime.Civil(date)
	p.hour, p.minute, p.second, p.micros = datetime.SplitClock(clock)
	return t.appendParts(dst, &p)
}

// AppendInterval appends a finite interval.
func (t *Time) AppendInterval(dst []byte, v datetime.Interval) ([]byte, *sqlerr.Error) {
	if slices.ContainsFunc(t.items, func(it item) bool { return it.field < dateFields || it.field > zoneFields }) {
		return dst, sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
			WithHint("Intervals are not tied to specific calendar dates.")
	}
	p := parts{interval: true, year: int(v.Months / 12), month: int(v.Months % 12), day: int(v.Days)}
	p.hour, p.minute, p.second, p.micros = datetime.SplitClock(v.Micros)
	return t.appendParts(dst, &p), nil
}

func (t *Time) appendParts(dst []byte, p *parts) []byte {
	for i := range t.items {
		it := &t.items[i]
		if it.field == literal {
			dst = append(dst, it.text...)
		} else if n, isNumber := p.number(it); isNumber {
			dst = it.appendNumber(dst, n)
		} else {
			dst = p.appendText(dst, it)
		}
	}
	return dst
}

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// eraYear counts years before 1 AD upward, as the calendar does.
func (p *parts) eraYear(year int) int {
	if year <= 0 && !p.interval {
		return 1 - year
	}
	return year
}

func (p *parts) dayOfYear() int {
	if p.interval {
		return (p.year*12+p.month)*30 + p.day
	}
	return datetime.YearDay(p.date)
}

func (p *parts) number(it *item) (n int, ok bool) {
	switch it.field {
	case year, yearWithComma:
		return p.eraYear(p.year), true
	case yearEnd:
		return p.eraYear(p.year) % powersOfTen[it.width], true
	case century:
		if p.interval {
			return p.year / 100, true
		}
		return datetime.Ordinal(p.year, 100), true
	case quarter:
		return (p.month + 2) / 3, true
	case month:
		return p.month, true
	case weekOfYear:
		return (p.dayOfYear()-1)/7 + 1, true
	case weekOfMonth:
		return (p.day-1)/7 + 1, true
	case dayOfYear:
		return p.dayOfYear(), true
	case day:
		return p.day, true
	case weekday:
		return datetime.Weekday(p.date) + 1, true
	case julianDay:
		return int(datetime.JulianDay(p.date)), true
	case isoYear, isoYearEnd, isoWeek, isoDayOfYear, isoWeekday:
		return p.isoNumber(it), true
	}
	return p.clockNumber(it)
}

func (p *parts) isoNumber(it *item) int {
	year, week := datetime.ISOWeek(p.date)
	switch it.field {
	case isoYear:
		return p.eraYear(year)
	case isoYearEnd:
		return p.eraYear(year) % powersOfTen[it.width]
	case isoWeek:
		return week
	case isoDayOfYear:
		return (week-1)*7 + datetime.ISOWeekday(p.date)
	}
	return datetime.ISOWeekday(p.date)
}

func (p *parts) clockNumber(it *item) (n int, ok bool) {
	switch it.field {
	case hour24:
		return p.hour, true
	case hour12:
		if p.hour%12 == 0 {
			return 12, true
		}
		return p.hour % 12, true
	case hourFrom1:
		return (p.hour+23)%24 + 1, true
	case hourFrom0:
		return p.hour % 12, true
	case minute:
		return p.minute, true
	case second:
		return p.second, true
	case secondOfDay:
		return p.hour*3600 + p.minute*60 + p.second, true
	case fraction:
		return p.micros * 1000 / powersOfTen[9-it.width], true
	}
	return 0, false
}

func (it *item) appendNumber(dst []byte, n int) []byte {
	width := it.width
	if n < 0 {
		dst, n = append(dst, '-'), -n
		if it.field == day || it.field == dayOfYear || it.field == fraction { // There the sign takes a digit's place.
			width--
		}
	}
	switch {
	case it.field == yearWithComma:
		dst = append(datetime.AppendPadded(dst, int64(n/1000), 1), ',')
		dst = datetime.AppendPadded(dst, int64(n%1000), 3)
	case it.trim && it.field != fraction:
		dst = datetime.AppendPadded(dst, int64(n), 1)
	default:
		dst = datetime.AppendPadded(dst, int64(n), width)
	}
	if it.ordinal != titleCase {
		dst = appendCased(dst, ordinalSuffix(n), it.ordinal)
	}
	return dst
}

func ordinalSuffix(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		return "stndrd"[2*last-2 : 2*last]
	}
	return "th"
}

func appendCased(dst []byte, word string, letters letterCase) []byte {
	for _, c := range []byte(word) {
		switch isLetter := c|0x20-'a' < 26; {
		case isLetter && letters == upperCase:
			c &^= 0x20
		case isLetter && letters == lowerCase:
			c |= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

var (
	romanMonths = []string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}
	// Each has two plain words, and then the same with dots.
	meridiems = []string{"AM", "PM", "A.M.", "P.M."}
	eras      = []string{"AD", "BC", "A.D.", "B.C."}
)

func (it *item) choose(words []string, second bool) string {
	if it.dotted {
		words = words[2:]
	}
	if second {
		return words[1]
	}
	return words[0]
}

func (p *parts) appendText(dst []byte, it *item) []byte {
	var word string
	switch it.field {
	case monthName, monthAbbreviation:
		word = datetime.MonthName(p.month)
	case dayName, dayAbbreviation:
		word = datetime.WeekdayName(datetime.Weekday(p.date))
	case romanMonth:
		word = romanMonths[(p.month+23)%12]
	case meridiem:
		word = it.choose(meridiems, p.hour%24 >= 12)
	case era:
		word = it.choose(eras, p.year <= 0)
	case zoneName:
		if p.zone != nil {
			word = datetime.Abbreviation(p.instant, p.zone)
		}
	default:
		return it.appendOffset(dst, datetime.Offset(p.instant, p.zone))
	}
	if it.field == monthAbbreviation || it.field == dayAbbreviation {
		word = word[:3]
	}
	if dst = appendCased(dst, word, it.letters); !it.trim {
		dst = appendSpaces(dst, it.width-len(word))
	}
	return dst
}

func (it *item) appendOffset(dst []byte, east int) []byte {
	var buf [16]byte
	switch iso := datetime.AppendISOOffset(buf[:0], east); {
	case it.zulu && east == 0:
		return append(dst, 'Z')
	case it.field == zoneHour:
		return append(dst, iso[:3]...)
	case it.field == zoneMinute:
		return append(dst, iso[4:6]...)
	case it.field == offsetCompact:
		return append(append(dst, iso[:3]...), iso[4:6]...)
	case it.field == offset && east%3600/60 == 0:
		return append(dst, iso[:3]...)
	default:
		return append(dst, iso[:6]...)
	}
}
