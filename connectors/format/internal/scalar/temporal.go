package scalar

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

// stamps reads timestamps in ISO form. It remembers the last date, which the next one mostly shares.
type stamps struct {
	precision int
	zoned     bool
	// needsOffset says that text without an offset is in a zone other than UTC.
	needsOffset bool

	yearMonth uint64 // "2006-01-"
	day       uint16 // "02"
	midnight  int64
}

func newStamps(t changelog.Type, zone *time.Location) stamps {
	s := stamps{precision: datetime.MaxPrecision, zoned: t.Kind == changelog.TimestampTZ}
	s.needsOffset = s.zoned && zone.String() != "UTC"
	if t.Modified {
		s.precision = min(s.precision, int(t.Precision))
	}
	s.learnDate([]byte("1970-01-01"))
	return s
}

// Timestamp reads "2006-01-02 15:04:05.999Z" and its near kin at src[at:], which
// is padded, and returns where that ends: at, if the text must go through [Parser.Append].
func (s *stamps) Timestamp(src []byte, at int) (micros int64, end int) {
	text := src[at : at+40]
	if swar.Load(text, 0) != s.yearMonth || uint16(swar.Load(text, 8)) != s.day {
		if !s.learnDate(text) {
			return 0, at
		}
	}
	// Adding limits sets the high bit of a byte that is too large for its place in "29:59:59".
	const zeros, limits = 0x30303a30303a3030, 0x767a7f767a7f767d
	clock := swar.Load(text, 11) ^ zeros // "15:04:05", each digit as its value
	pairs := clock*10 + clock>>8
	if ((clock+limits)|clock)&swar.Repeat(0x80) != 0 || byte(pairs) > 23 || text[10] != ' ' && text[10] != 'T' {
		return 0, at
	}
	seconds := pairs&0xff*3600 + pairs>>24&0xff*60 + pairs>>48&0xff
	micros, end = s.midnight+int64(seconds)*datetime.Second, 19
	if text[19] == '.' {
		w := swar.Load(text, 20)
		n := swar.CountDigits(w)
		if n == 0 {
			return 0, at
		}
		end = 20 + n
		if n <= s.precision {
			micros += int64(swar.Digits(w, n) * powersOfTen[6-n])
		} else {
			nanos := swar.Digits(w, n) * powersOfTen[9-n]
			if n == 8 && isDigit(text[end]) {
				nanos, end = nanos+uint64(text[end]-'0'), end+1
			}
			if nanos%1000 == 500 {
				return 0, at // PostgreSQL breaks this tie in floating point
			}
			micros = datetime.RoundTimestamp(micros+int64(nanos+500)/1000, s.precision)
		}
	}
	switch c := text[end]; {
	case c == 'Z':
		return micros, at + end + 1
	case s.zoned && (c == '+' || c == '-'):
		hours, minutes := twoDigits(text[end+1:]), twoDigits(text[end+4:])
		if hours > 15 || minutes > 59 || text[end+3] != ':' {
			return 0, at
		}
		return micros - int64(','-int(c))*int64(hours*60+minutes)*datetime.Minute, at + end + 6
	case s.needsOffset:
		return 0, at
	}
	return micros, at + end
}

// twoDigits returns the number that text begins with, or a number too large for any field.
func twoDigits(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return math.MaxInt16
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func (s *stamps) learnDate(text []byte) bool {
	year, month, day := twoDigits(text)*100+twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])
	if text[4] != '-' || text[7] != '-' || year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > datetime.DaysInMonth(year, month) {
		return false
	}
	s.yearMonth, s.day = swar.Load(text, 0), uint16(text[8])|uint16(text[9])<<8
	s.midnight = datetime.DateOf(year, month, day) * datetime.Day
	return true
}

func (p *Parser) appendTemporal(v *changelog.Vector, text []byte) *sqlerr.Error {
	if isNumeral(text) {
		return p.appendCount(v, text)
	}
	if len(text) > 0 && text[0] > '9' {
		for _, word := range [...]string{"now", "today", "tomorrow", "yesterday"} {
			if len(text) >= len(word) && strings.EqualFold(string(text[:len(word)]), word) {
				return sqlerr.New(sqlerr.InvalidDatetimeFormat, "%q depends on when it is read", text)
			}
		}
	}
	before, parts, after, found := cutShortDate(text)
	if !found || p.kind == changelog.Time {
		return p.parse(v, text)
	}
	order := p.dialect.dateOrder
	if order == "" {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "the order of day, month and year in %q is not known", text).
			WithHint("Set '%s' to 'DMY', 'MDY' or 'YMD'.", p.dialect.options.dateOrder.Key())
	}
	part := func(name byte) []byte { return parts[strings.IndexByte(order, name)] }
	slash := []byte{'/'}
	if err := p.parse(v, slices.Concat(before, part('M'), slash, part('D'), slash, part('Y'), after)); err != nil {
		return sqlerr.New(err.Code, "%q is not a valid %s in the order %s", text, p.kind, order)
	}
	return nil
}

// cutShortDate finds a date of three numbers that does not begin with a year of four digits.
func cutShortDate(text []byte) (before []byte, parts [3][]byte, after []byte, found bool) {
	for start := 0; start < len(text); {
		end, count := start, 0
		for count < len(parts) {
			from := end
			for end < len(text) && isDigit(text[end]) {
				end++
			}
			if end == from {
				break
			}
			parts[count] = text[from:end]
			if count++; count == len(parts) {
				return text[:start], parts, text[end:], len(parts[0]) <= 2
			}
			if end == len(text) || strings.IndexByte("/.- ", text[end]) < 0 {
				break
			}
			end = len(text) - len(bytes.TrimLeft(text[end+1:], " "))
		}
		space := bytes.IndexByte(text[start:], ' ')
		if space < 0 {
			break
		}
		start = max(start+space+1, end)
	}
	return nil, parts, nil, false
}

// appendCount adds a date or time that is given as a number.
func (p *Parser) appendCount(v *changelog.Vector, text []byte) *sqlerr.Error {
	var shift int
	switch unit := p.dialect.unit; {
	case p.kind == changelog.Date:
		if !p.dialect.EpochDays && len(text) == len("20060102") {
			return p.parse(v, text)
		}
		if !p.dialect.EpochDays {
			return sqlerr.New(sqlerr.InvalidDatetimeFormat, "the number %s is not a date", text).WithHint("Write dates as 2024-03-15.")
		}
	case unit == "":
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "the unit of the number %s is not known", text).
			WithHint("Set '%s' to 'seconds', 'milliseconds', 'microseconds' or 'nanoseconds'.", p.dialect.options.unit.Key())
	case unit == "seconds":
		shift = 6
	case unit == "milliseconds":
		shift = 3
	case unit == "nanoseconds":
		shift = -3
	}
	n, _, ok := scaled(text, shift)
	var err *sqlerr.Error
	switch p.kind {
	case changelog.Date:
		n, err = datetime.CheckDate(n)
	case changelog.Time:
		n, ok = datetime.RoundMicros(n, p.precision), ok && 0 <= n && n <= datetime.Day
	default:
		if n, err = datetime.CheckTimestamp(n); err == nil {
			n = datetime.RoundTimestamp(n, p.precision)
		}
	}
	if !ok || err != nil {
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "the number %s is out of range for type %s", text, p.kind)
	}
	v.AppendInt(n)
	return nil
}
