package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"streamsql/internal/sqlerr"
)

// ParseInterval reads an interval in PostgreSQL's spelling (1 day 02:03 ago),
// the SQL standard's (1-2 3 4:05:06) or ISO 8601's (P1Y2DT3H).
//
// The units are those of INTERVAL 'text' first TO last, and NoUnit where there is none.
// A final bare number counts the last field, and anything smaller is dropped.
func ParseInterval(text string, first, last Unit) (Interval, *sqlerr.Error) {
	if last == NoUnit {
		last = first
	}
	if len(text) > maxInput {
		return Interval{}, syntaxError("interval", text)
	}
	var sum intervalSum
	var ok bool
	s := strings.ToLower(strings.Trim(text, spaces))
	if rest, sign := cutSign(s); rest == "infinity" {
		return InfiniteInterval(sign), nil
	}
	if rest, isISO := strings.CutPrefix(s, "p"); isISO {
		ok = sum.readISO(rest)
	} else {
		ok = sum.readFields(s, first, last)
	}
	v, err := MakeInterval(sum.months, sum.days, sum.micros)
	switch {
	case sum.overflow || int64(int32(sum.days)) != sum.days:
		return v, sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case !ok:
		return v, syntaxError("interval", text)
	}
	return v.Restrict(last), err
}

// intervalSum adds up the fields of an interval.
type intervalSum struct {
	months, days, micros int64
	// seen has a bit for each unit that was given.
	seen     uint32
	overflow bool
}

func (s *intervalSum) grow(part *int64, n, unit int64) {
	sum, ok := mulAdd(n, unit, *part)
	*part, s.overflow = sum, s.overflow || !ok
}

// claim reports whether the units are all new.
func (s *intervalSum) claim(units ...Unit) bool {
	for _, unit := range units {
		if s.seen>>unit&1 != 0 {
			return false
		}
		s.seen |= 1 << unit
	}
	return true
}

// add adds a signed decimal number of units. A fraction spills into smaller units.
func (s *intervalSum) add(number string, unit Unit) bool {
	number, sign := cutSign(number)
	wholeDigits, rest := cutRun(number, digits)
	if rest != "" && strings.TrimRight(rest, digits) != "." || number == "" || !unit.IsLength() || !s.claim(unit) {
		return false
	}
	whole, err := strconv.ParseInt("0"+wholeDigits, 10, 64)
	fraction, _ := strconv.ParseFloat("0"+rest, 64)
	s.overflow = s.overflow || err != nil
	whole, fraction = whole*int64(sign), fraction*float64(sign)
	switch {
	case unit > UnitMonth:
		s.grow(&s.months, whole, unit.Months())
		s.grow(&s.months, int64(math.RoundToEven(fraction*float64(unit.Months()))), 1)
	case unit == UnitMonth:
		s.grow(&s.months, whole, 1)
		s.addDays(fraction * monthDays)
	case unit >= UnitDay:
		s.grow(&s.days, whole, unit.Micros()/Day)
		s.addDays(fraction * float64(unit.Micros()/Day))
	default:
		s.grow(&s.micros, whole, unit.Micros())
		s.grow(&s.micros, int64(math.RoundToEven(fraction*float64(unit.Micros()))), 1)
	}
	return true
}

func (s *intervalSum) addDays(days float64) {
	whole, fraction := math.Modf(days)
	s.grow(&s.days, int64(whole), 1)
	s.grow(&s.micros, int64(math.RoundToEven(fraction*float64(Day))), 1)
}

func (s *intervalSum) addClock(field string, minutesFirst bool) bool {
	field, sign := cutSign(field)
	clock, f := parseClock(field, minutesFirst)
	s.grow(&s.micros, clock*int64(sign), 1)
	s.overflow = s.overflow || f == badField
	return f == noFault && s.claim(UnitHour, UnitMinute, UnitSecond, UnitMillisecond, UnitMicrosecond)
}

// addYearMonth adds a field such as -1-2.
func (s *intervalSum) addYearMonth(field string) bool {
	field, sign := cutSign(field)
	yearDigits, monthDigits, _ := strings.Cut(field, "-")
	years, okYears := atoi(yearDigits)
	months, okMonths := atoi(monthDigits)
	s.grow(&s.months, int64(sign*(years*12+months)), 1)
	s.overflow = s.overflow || months > 11
	return okYears && okMonths && s.claim(UnitMonth)
}

// intervalFields splits text into words and signed numbers.
func intervalFields(text string) (fields []string, ok bool) {
	for {
		var field, sign string
		switch text = strings.TrimLeft(text, spaces+"@,"); {
		case text == "":
			return fields, len(fields) > 0
		case startsWith(text, letters):
			field, text = cutRun(text, letters)
		default:
			if startsWith(text, "+-") {
				sign, text = text[:1], strings.TrimLeft(text[1:], spaces)
			}
			if !startsWith(text, digits+".") {
				return nil, false
			}
			field, text = cutRun(text, digits+".:-")
		}
		fields = append(fields, sign+field)
	}
}

// readFields reads from the right, because a unit follows its number.
func (s *intervalSum) readFields(text string, first, last Unit) bool {
	text, ago := strings.CutSuffix(text, " ago")
	fields, ok := intervalFields(text)
	unit, named := UnitSecond, false
	if last != NoUnit {
		unit = last
	}
	for _, field := range slices.Backward(fields) {
		isWord := startsWith(field, letters)
		switch {
		case isWord:
			unit, ok = UnitNamed(field), !named
		case strings.Contains(field, ":"):
			unit, ok = UnitDay, !named && s.addClock(field, first == UnitMinute && last == UnitSecond)
		case strings.Contains(field[1:], "-"):
			unit, ok = UnitMonth, s.addYearMonth(field)
		default:
			if ok = s.add(field, unit); unit == UnitHour {
				unit = UnitDay
			}
		}
		if named = isWord; !ok {
			return false
		}
	}
	if ago {
		s.overflow = s.overflow || s.micros == math.MinInt64
		s.months, s.days, s.micros = -s.months, -s.days, -s.micros
	}
	return ok && !named
}

var (
	isoDateUnits  = map[string]Unit{"y": UnitYear, "m": UnitMonth, "w": UnitWeek, "d": UnitDay}
	isoClockUnits = map[string]Unit{"h": UnitHour, "m": UnitMinute, "s": UnitSecond}
)

// readISO reads what follows the P of an ISO 8601 duration.
func (s *intervalSum) readISO(text string) bool {
	date, clock, _ := strings.Cut(text, "t")
	if _, ok := atoi(date); ok && len(date) == len("YYYYMMDD") {
		date = date[:4] + "-" + date[4:6] + "-" + date[6:]
	}
	if whole, rest := cutRun(clock, digits); len(whole) == len("hhmmss") && !strings.ContainsAny(rest, letters+":") {
		clock = clock[:2] + ":" + clock[2:4] + ":" + clock[4:]
	}
	return text != "" &&
		s.readISOPart(date, isoDateUnits, "-", UnitYear, UnitMonth, UnitDay) &&
		s.readISOPart(clock, isoClockUnits, ":", UnitHour, UnitMinute, UnitSecond)
}

// readISOPart reads numbers that each have a letter, or else that come in order, with a separator.
func (s *intervalSum) readISOPart(text string, lettered map[string]Unit, separator string, order ...Unit) bool {
	if text != "" && !strings.ContainsAny(text, letters) {
		for i, number := range strings.Split(text, separator) {
			if i >= len(order) || !s.add(number, order[i]) {
				return false
			}
		}
		return true
	}
	for text != "" {
		number, rest := cutRun(text, digits+".+-")
		if rest == "" || !s.add(number, lettered[rest[:1]]) {
			return false
		}
		text = rest[1:]
	}
	return true
}
