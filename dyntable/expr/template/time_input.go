package template

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"streamsql/changelog/datetime"
	"streamsql/internal/sqlerr"
)

// scanner reads the fields of one text.
type scanner struct {
	rest string
	// pastSpaces is what follows the spaces that passLiteral last looked past. It is stale once rest is no longer.
	pastSpaces string
	// values has what was read for each field in seen.
	values [offsetCompact + 1]int
	seen   uint64
	zone   *time.Location
	west   bool
	// shortYear says that the year had at most two digits, and so leaves its century open.
	shortYear bool
}

func (s *scanner) has(f field) bool { return s.seen>>f&1 != 0 }

func (s *scanner) get(f field, otherwise int) int {
	if s.has(f) {
		return s.values[f]
	}
	return otherwise
}

// Parse reads text as a wall clock time. The zone is nil unless the text gives one.
// Fields that the template lacks are those of the first moment of 1 BC, or of 1970 for Java.
func (t *Time) Parse(text string) (local int64, zone *time.Location, err *sqlerr.Error) {
	s := scanner{rest: text, pastSpaces: text}
	for i := range t.items {
		it := &t.items[i]
		switch {
		case s.rest == "" && !t.java:
		case it.field == literal && t.java:
			var found bool
			if s.rest, found = strings.CutPrefix(s.rest, it.text); !found {
				err = s.invalid(it)
			}
		case it.field == literal:
			s.passLiteral(it)
		default:
			err = s.read(it, i+1 < len(t.items) && t.items[i+1].startsWithDigit(), t.java)
		}
		if err != nil {
			return 0, nil, err
		}
	}
	defaultYear := 0
	if t.java {
		defaultYear = 1970
	}
	date, okDate := s.date(defaultYear)
	clock, okClock := s.clock()
	if hour := s.get(hour12, 1); hour < 1 || hour > 12 {
		return 0, nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour).
			WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
	}
	if local, err = datetime.Combine(date, clock); err != nil || !okDate || !okClock {
		return 0, nil, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	}
	if s.has(zoneHour) || s.has(zoneMinute) {
		east := s.values[zoneHour]*3600 + s.values[zoneMinute]*60
		if s.values[zoneHour] > 15 || s.values[zoneMinute] > 59 {
			return 0, nil, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
		}
		if s.west {
			east = -east
		}
		s.zone = time.FixedZone("", east)
	}
	return local, s.zone, nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSeparator(c byte) bool { return !isDigit(c) && c|0x20-'a' >= 26 && c < utf8.RuneSelf }

func (it *item) startsWithDigit() bool {
	if it.field == literal {
		return it.text != "" && isDigit(it.text[0])
	}
	return it.words() == nil && it.field < zoneFields
}

// passLiteral passes as many characters as a literal has, but for a separator only a separator.
func (s *scanner) passLiteral(it *item) {
	if !it.quoted && it.text != "" && isSeparator(it.text[0]) {
		if len(s.rest) <= len(s.pastSpaces) {
			s.pastSpaces = strings.TrimLeft(s.rest, " ")
		}
		if s.pastSpaces != "" && isSeparator(s.pastSpaces[0]) && it.text[0] != ' ' {
			s.rest = s.pastSpaces
		}
		if isSeparator(s.rest[0]) {
			s.west, s.rest = s.rest[0] == '-' || s.west && s.has(zoneHour), s.rest[1:]
		}
		return
	}
	for range utf8.RuneCountInString(it.text) {
		_, size := utf8.DecodeRuneInString(s.rest)
		s.rest = s.rest[size:]
	}
}

func (s *scanner) invalid(it *item) *sqlerr.Error {
	shown, _, _ := strings.Cut(s.rest, " ")
	if it.width > 0 && it.words() == nil {
		shown = strings.ToValidUTF8(s.rest[:min(it.width, len(s.rest))], "")
	}
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%.40s" for "%s"`, shown, it.text)
}

var monthNames, monthAbbreviations, dayNames, dayAbbreviations = func() (months, mons, days, dys []string) {
	for i := range 12 {
		months, mons = append(months, datetime.MonthName(i+1)), append(mons, datetime.MonthName(i + 1)[:3])
	}
	for i := range 7 {
		days, dys = append(days, datetime.WeekdayName(i)), append(dys, datetime.WeekdayName(i)[:3])
	}
	return months, mons, days, dys
}()

// words returns the spellings of a field that is not a number.
func (it *item) words() []string {
	switch it.field {
	case monthName:
		return monthNames
	case monthAbbreviation:
		return monthAbbreviations
	case romanMonth:
		return romanMonths
	case dayName:
		return dayNames
	case dayAbbreviation:
		return dayAbbreviations
	case meridiem:
		return meridiems
	case era:
		return eras
	}
	return nil
}

// read reads one field. If digits follow at once, a number must have exactly the item's width.
func (s *scanner) read(it *item, digitsFollow, java bool) *sqlerr.Error {
	s.rest = strings.TrimLeft(s.rest, " \t\n\r")
	var n int
	var ok bool
	f := it.field
	switch words := it.words(); {
	case words != nil:
		n, ok = s.word(words)
		if f == meridiem || f == era {
			n %= 2
		} else if len(words) == 12 {
			f, n = month, n+1
		}
	case f > zoneFields && f != zoneMinute:
		if !s.readZone(f) {
			return s.invalid(it)
		}
		return nil
	default:
		f, n, ok = s.readNumber(it, digitsFollow && !it.trim && it.ordinal == titleCase, java)
	}
	switch {
	case !ok:
		return s.invalid(it)
	case f == fraction:
		n += s.values[f] // MS and US add up
	case s.has(f) && s.values[f] != n:
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, it.text)
	}
	s.values[f], s.seen = n, s.seen|1<<f
	return nil
}

// word passes the longest of the words that begins the text, and returns its index.
func (s *scanner) word(words []string) (index int, found bool) {
	size := 0
	for i, word := range words {
		if len(word) > size && len(word) <= len(s.rest) && strings.EqualFold(s.rest[:len(word)], word) {
			index, size = i, len(word)
		}
	}
	s.rest = s.rest[size:]
	return index, size > 0
}

// digits passes at most limit digits, and returns their value and their number.
func (s *scanner) digits(limit int) (n, size int) {
	for size < min(limit, len(s.rest)) && isDigit(s.rest[size]) {
		size++
	}
	n, _ = strconv.Atoi(s.rest[:size])
	s.rest = s.rest[size:]
	return n, size
}

// readNumber reads a number, and returns the field under which it is kept.
func (s *scanner) readNumber(it *item, exact, java bool) (f field, n int, ok bool) {
	const maxDigits = 9
	f, limit, start := it.field, maxDigits, s.rest
	if exact = exact && it.width > 0; exact {
		limit = it.width
	}
	n, size := s.digits(limit)
	if size == 0 || exact && size < limit && s.rest == "" {
		s.rest = start
		return f, 0, false
	}
	if it.ordinal != titleCase {
		s.rest = s.rest[min(2, len(s.rest)):]
	}
	switch f {
	case fraction:
		if n = n * powersOfTen[maxDigits-size] / 1000; strings.HasPrefix(strings.ToUpper(it.text), "FF") {
			unit := powersOfTen[6-it.width]
			n = (n + unit/2) / unit * unit
		}
	case yearWithComma:
		s.rest = strings.TrimPrefix(s.rest, ",")
		units, _ := s.digits(3)
		f, n = year, n*1000+units
	case yearEnd, isoYearEnd:
		f-- // the whole year
		if java {
			n += 2000
		} else if size < 4 {
			n, s.shortYear = nearestYear(n), size <= 2
		}
	case hourFrom1:
		f, n = hour24, n%24
	case hourFrom0:
		f, n = hour12, (n+11)%12+1
	}
	return f, n, true
}

// nearestYear completes a year of up to three digits, so that it is near 2020.
func nearestYear(n int) int {
	switch {
	case n < 70 || n >= 100 && n < 520:
		return 2000 + n
	case n < 100:
		return 1900 + n
	}
	return 1000 + n
}

// readZone reads an abbreviation or a signed offset.
func (s *scanner) readZone(f field) bool {
	if size := len(s.rest) - len(strings.TrimLeftFunc(s.rest, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' })); size > 0 {
		zone, err := datetime.LookupZone(s.rest[:size])
		if err == nil {
			s.zone, s.rest = zone, s.rest[size:]
		}
		return err == nil
	}
	if s.rest != "" && (s.rest[0] == '-' || s.rest[0] == '+') {
		s.west, s.rest = s.rest[0] == '-', s.rest[1:]
	}
	hours, size := s.digits(2)
	s.values[zoneHour], s.seen = hours, s.seen|1<<zoneHour
	if f != zoneHour {
		s.rest = strings.TrimPrefix(s.rest, ":")
		s.values[zoneMinute], _ = s.digits(2)
	}
	return size > 0
}

func (s *scanner) date(defaultYear int) (date int64, ok bool) {
	y := s.get(year, s.get(isoYear, defaultYear))
	if s.has(century) && !s.has(year) {
		y = (s.values[century]-1)*100 + 1
	} else if s.has(century) && s.shortYear {
		y = (s.values[century]-1)*100 + (y+99)%100 + 1
	}
	if s.values[era] == 1 {
		y = 1 - y
	}
	m, d := max(s.values[month], 1), max(s.values[day], 1)
	switch {
	case s.has(julianDay):
		return int64(s.values[julianDay]) - datetime.JulianDay(0), true
	case s.has(isoWeek) || s.has(isoDayOfYear):
		named := (s.get(dayName, s.get(dayAbbreviation, 1))+6)%7 + 1
		return datetime.DateOfISOWeek(y, s.get(isoWeek, 1)) + int64(s.get(isoDayOfYear, s.get(isoWeekday, named))-1), true
	case s.has(dayOfYear) || s.has(weekOfYear):
		date = datetime.DateOf(y, 1, 1) + int64(s.get(dayOfYear, s.values[weekOfYear]*7-6)-1)
		return date, date < datetime.DateOf(y+1, 1, 1)
	case s.has(weekOfMonth) && !s.has(day):
		d = s.values[weekOfMonth]*7 - 6
	}
	return datetime.DateOf(y, min(m, 12), d), datetime.ValidDay(y, m, d)
}

func (s *scanner) clock() (clock int64, ok bool) {
	hour := s.get(hour24, s.values[hour12]%12)
	if s.has(meridiem) {
		hour = hour%12 + 12*s.values[meridiem]
	}
	seconds := s.get(secondOfDay, hour*3600+s.values[minute]*60+s.values[second])
	if seconds >= 24*3600 || s.values[minute] > 59 || s.values[second] > 59 {
		return 0, false
	}
	return int64(seconds)*datetime.Second + int64(s.values[fraction]), true
}
