package function

import (
	"strconv"
	"strings"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// mysqlEpochDay is TO_DAYS('1970-01-01').
const mysqlEpochDay = 719528

// civil is a timestamp in parts.
type civil struct{ year, month, day, hour, minute, second, micros int }

func civilOf(ts int64) (c civil) {
	date, clock := datetime.Split(ts)
	c.year, c.month, c.day = datetime.Civil(date)
	c.hour, c.minute, c.second, c.micros = datetime.SplitClock(clock)
	return c
}

func (c civil) date() int64 { return datetime.DateOf(c.year, c.month, c.day) }

func (c civil) clock() int64 {
	return int64((c.hour*60+c.minute)*60+c.second)*datetime.Second + int64(c.micros)
}

func (c civil) timestamp() (ts int64, valid bool) {
	if c.year < 1 || c.month < 1 || c.month > 12 || !datetime.ValidDay(c.year, c.month, c.day) || c.hour > 23 || c.minute > 59 || c.second > 59 {
		return 0, false
	}
	return c.date()*datetime.Day + c.clock(), true
}

func init() {
	register(mysqlFamily, func(f *family) {
		const same = "MySQL's date function of that name."
		ofDate := map[string]func(c civil, date int64) int{
			"year":      func(c civil, _ int64) int { return c.year },
			"quarter":   func(c civil, _ int64) int { return (c.month + 2) / 3 },
			"month":     func(c civil, _ int64) int { return c.month },
			"day":       func(c civil, _ int64) int { return c.day },
			"dayofweek": func(_ civil, date int64) int { return datetime.Weekday(date) + 1 },
			"weekday":   func(_ civil, date int64) int { return datetime.ISOWeekday(date) - 1 },
			"dayofyear": func(_ civil, date int64) int { return datetime.YearDay(date) },
			"to_days":   func(_ civil, date int64) int { return int(date) + mysqlEpochDay },
		}
		for name, field := range ofDate {
			f.add("mysql_"+name, same, try1(tDate, tInt4, func(date int64) (int64, *sqlerr.Error) {
				if !inMySQLRange(date) {
					return 0, expr.ErrNull
				}
				return int64(field(civilOf(date*datetime.Day), date)), nil
			}).total())
		}
		for name, span := range map[string][2]int64{
			"hour": {datetime.Hour, 25}, "minute": {datetime.Minute, 60}, "second": {datetime.Second, 60}, "microsecond": {1, datetime.Second},
		} {
			f.add("mysql_"+name, same, func1(tTime, tInt4, func(clock int64) int64 { return clock / span[0] % span[1] }))
		}
		f.add("mysql_last_day", same,
			try1(tDate, tDate, func(date int64) (int64, *sqlerr.Error) { return orNull(lastDay(date), inMySQLRange(date)) }).total())
		f.add("mysql_week", same, try2(tDate, tInt4, tInt4, func(date, mode int64) (int64, *sqlerr.Error) {
			_, week := mysqlWeek(date, mode)
			return orNull(int64(week), inMySQLRange(date))
		}).total().defaults("0"))
		f.add("mysql_yearweek", same, try2(tDate, tInt4, tInt4, func(date, mode int64) (int64, *sqlerr.Error) {
			year, week := mysqlWeek(date, mode|weekFromOne)
			return orNull(int64(year*100+week), inMySQLRange(date))
		}).total().defaults("0"))
		f.add("mysql_timestampdiff", same, try3(tText, tTimestamp, tTimestamp, tInt8, mysqlDifference).total())
		f.add("mysql_date_format", same, append2(tTimestamp, tText, tText, func(dst []byte, ts int64, format string) ([]byte, *sqlerr.Error) {
			if format == "" || !inMySQLRange(datetime.TimestampToDate(ts)) {
				return dst, expr.ErrNull
			}
			return civilOf(ts).appendFormatted(dst, format), nil
		}))
		f.add("mysql_from_unixtime", same, try1(tNumeric, tTimestampTZ, func(seconds decimal.Decimal) (int64, *sqlerr.Error) {
			const last = 32536771199 * datetime.Second
			scaled, err := seconds.Mul(decimal.FromInt(datetime.Second))
			micros, fits := scaled.Int64()
			return orNull(micros, err == nil && fits && micros >= 0 && micros <= last)
		}).total())
		const written = "A time with that many digits after the seconds. For -1 it has six if any is not zero."
		f.add("mysql_text", written,
			append2(tTimestamp, tInt4, tText, mysqlTimeText("%Y-%m-%d %T.%f")), append2(tTime, tInt4, tText, mysqlTimeText("%T.%f")))
	})
}

// inMySQLRange reports whether a date is in the years from 1 to 9999.
func inMySQLRange(date int64) bool { return date >= -719162 && date <= 2932896 }

func mysqlTimeText(format string) func([]byte, int64, int64) ([]byte, *sqlerr.Error) {
	return func(dst []byte, ts, digits int64) ([]byte, *sqlerr.Error) {
		if !inMySQLRange(datetime.TimestampToDate(ts)) {
			return dst, expr.ErrNull
		}
		c := civilOf(ts)
		if dst = c.appendFormatted(dst, format); digits == 0 || digits < 0 && c.micros == 0 {
			return dst[:len(dst)-len(".000000")], nil
		}
		if digits > 0 {
			dst = dst[:len(dst)-int(max(datetime.MaxPrecision-digits, 0))]
		}
		return dst, nil
	}
}

// The bits of WEEK's mode. In modes 1, 3, 4 and 6 a year's first week is the first with four of its days.
const (
	weekFromMonday = 1
	weekFromOne    = 2
	weekOtherRule  = 4
)

func mysqlWeek(date, mode int64) (year, week int) {
	if !inMySQLRange(date) {
		return 0, 0
	}
	fromMonday := mode&weekFromMonday != 0
	firstWeek := func(year int) int64 {
		day := datetime.DateOf(year, 1, 7)
		if fromMonday != (mode&weekOtherRule != 0) {
			day = datetime.DateOf(year, 1, 4)
		}
		if fromMonday {
			return day - int64(datetime.ISOWeekday(day)-1)
		}
		return day - int64(datetime.Weekday(day))
	}
	year, _, _ = datetime.Civil(date)
	if mode&weekFromOne != 0 {
		for year++; date < firstWeek(year); {
			year--
		}
	}
	return year, int(datetime.FloorDiv(date-firstWeek(year), 7)) + 1
}

func mysqlDifference(unit string, from, to int64) (int64, *sqlerr.Error) {
	if !inMySQLRange(datetime.TimestampToDate(from)) || !inMySQLRange(datetime.TimestampToDate(to)) {
		return 0, expr.ErrNull
	}
	per := int64(1)
	switch unit {
	case "YEAR":
		return mysqlMonths(from, to) / 12, nil
	case "QUARTER":
		return mysqlMonths(from, to) / 3, nil
	case "MONTH":
		return mysqlMonths(from, to), nil
	case "WEEK":
		per = 7 * datetime.Day
	case "DAY":
		per = datetime.Day
	case "HOUR":
		per = datetime.Hour
	case "MINUTE":
		per = datetime.Minute
	case "SECOND":
		per = datetime.Second
	}
	return (to - from) / per, nil
}

func mysqlMonths(from, to int64) int64 {
	if to < from {
		return -mysqlMonths(to, from)
	}
	a, b := civilOf(from), civilOf(to)
	return int64((b.year-a.year)*12+b.month-a.month) - bit(b.day < a.day || b.day == a.day && b.clock() < a.clock())
}

func (c civil) appendFormatted(dst []byte, format string) []byte {
	for {
		before, after, _ := strings.Cut(format, "%")
		if after == "" {
			return append(dst, format...)
		}
		dst, format = c.appendPart(append(dst, before...), after[0]), after[1:]
	}
}

func (c civil) appendPart(dst []byte, letter byte) []byte {
	padded := func(n, width int) []byte { return datetime.AppendPadded(dst, int64(n), width) }
	switch letter {
	case 'Y':
		return padded(c.year, 4)
	case 'y':
		return padded(c.year%100, 2)
	case 'm':
		return padded(c.month, 2)
	case 'c':
		return padded(c.month, 1)
	case 'M':
		return append(dst, time.Month(c.month).String()...)
	case 'b':
		return append(dst, time.Month(c.month).String()[:3]...)
	case 'd':
		return padded(c.day, 2)
	case 'e':
		return padded(c.day, 1)
	case 'D':
		suffix := "th"
		if c.day/10 != 1 && c.day%10 <= 3 {
			suffix = [...]string{"th", "st", "nd", "rd"}[c.day%10]
		}
		return append(strconv.AppendInt(dst, int64(c.day), 10), suffix...)
	case 'j':
		return padded(datetime.YearDay(c.date()), 3)
	case 'W':
		return append(dst, time.Weekday(datetime.Weekday(c.date())).String()...)
	case 'a':
		return append(dst, time.Weekday(datetime.Weekday(c.date())).String()[:3]...)
	case 'w':
		return padded(datetime.Weekday(c.date()), 1)
	case 'U', 'u', 'V', 'v':
		_, week := mysqlWeek(c.date(), int64(strings.IndexByte("UuVv", letter)))
		return padded(week, 2)
	case 'X', 'x':
		year, _ := mysqlWeek(c.date(), weekFromOne|bit(letter == 'x'))
		return padded(year, 4)
	case 'H':
		return padded(c.hour, 2)
	case 'k':
		return padded(c.hour, 1)
	case 'h', 'I':
		return padded((c.hour+11)%12+1, 2)
	case 'l':
		return padded((c.hour+11)%12+1, 1)
	case 'i':
		return padded(c.minute, 2)
	case 's', 'S':
		return padded(c.second, 2)
	case 'f':
		return padded(c.micros, 6)
	case 'p':
		return append(dst, "AP"[min(c.hour/12, 1)], 'M')
	case 'T', 'r':
		return c.appendFormatted(dst, clockFormats[letter])
	}
	return append(dst, letter)
}

var clockFormats = map[byte]string{'T': "%H:%i:%s", 'r': "%I:%i:%s %p"}
