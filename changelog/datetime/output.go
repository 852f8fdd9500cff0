package datetime

import (
	"strconv"
	"time"
)

// AppendPadded appends a number that is not negative, with leading zeros up to width.
func AppendPadded(dst []byte, n int64, width int) []byte {
	for limit := int64(10); width > 1; limit, width = limit*10, width-1 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendPair(dst []byte, n int) []byte {
	return append(dst, byte('0'+uint(n)/10), byte('0'+uint(n)%10))
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// firstDayAD is 0001-01-01.
const firstDayAD = -719162

func appendDay(dst []byte, date int64) []byte {
	year, month, day := Civil(date)
	if year <= 0 {
		year = 1 - year
	}
	if year <= 9999 {
		dst = appendPair(appendPair(dst, year/100), year%100)
	} else {
		dst = strconv.AppendInt(dst, int64(year), 10)
	}
	return appendPair(append(appendPair(append(dst, '-'), month), '-'), day)
}

func appendEra(dst []byte, date int64) []byte {
	if date < firstDayAD {
		return append(dst, " BC"...)
	}
	return dst
}

// AppendDate appends a date as 2024-02-29.
func AppendDate(dst []byte, date int64) []byte {
	if IsInfinite(date) {
		return appendInfinity(dst, date)
	}
	return appendEra(appendDay(dst, date), date)
}

// AppendTime appends the magnitude of a time as 13:05:00.25.
func AppendTime(dst []byte, clock int64) []byte {
	hour, minute, second, micros := SplitClock(clock)
	if clock < 0 {
		hour, minute, second, micros = -hour, -minute, -second, -micros
	}
	if hour < 100 {
		dst = appendPair(dst, hour)
	} else {
		dst = strconv.AppendInt(dst, int64(hour), 10)
	}
	dst = appendPair(append(appendPair(append(dst, ':'), minute), ':'), second)
	if micros == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), micros/10000), micros/100%100), micros%100)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendOffset appends seconds east of Greenwich as +01 or +05:30.
func AppendOffset(dst []byte, east int) []byte { return appendOffset(dst, east, false) }

// AppendISOOffset appends seconds east of Greenwich as +01:00.
func AppendISOOffset(dst []byte, east int) []byte { return appendOffset(dst, east, true) }

func appendOffset(dst []byte, east int, withMinutes bool) []byte {
	sign := byte('+')
	if east < 0 {
		sign, east = '-', -east
	}
	dst = appendPair(append(dst, sign), east/3600)
	if withMinutes || east%3600 != 0 {
		dst = appendPair(append(dst, ':'), east/60%60)
	}
	if east%60 != 0 {
		dst = appendPair(append(dst, ':'), east%60)
	}
	return dst
}

// AppendTimestamp appends a timestamp as 2024-02-29 13:05:00.25.
func AppendTimestamp(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, ' ') }

// AppendISOTimestamp appends a timestamp as 2024-02-29T13:05:00.25.
func AppendISOTimestamp(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, 'T') }

func appendTimestamp(dst []byte, ts int64, separator byte) []byte {
	if IsInfinite(ts) {
		return appendInfinity(dst, ts)
	}
	date, clock := Split(ts)
	return appendEra(AppendTime(append(appendDay(dst, date), separator), clock), date)
}

// AppendTimestampTZ appends an instant as 2024-02-29 13:05:00.25+01.
func AppendTimestampTZ(dst []byte, ts int64, zone *time.Location) []byte {
	return appendTimestampTZ(dst, ts, zone, ' ')
}

// AppendISOTimestampTZ appends an instant as 2024-02-29T13:05:00.25+01:00.
func AppendISOTimestampTZ(dst []byte, ts int64, zone *time.Location) []byte {
	return appendTimestampTZ(dst, ts, zone, 'T')
}

func appendTimestampTZ(dst []byte, ts int64, zone *time.Location, separator byte) []byte {
	if IsInfinite(ts) {
		return appendInfinity(dst, ts)
	}
	east := Offset(ts, zone)
	date, clock := Split(ts + int64(east)*Second)
	dst = AppendTime(append(appendDay(dst, date), separator), clock)
	return appendEra(appendOffset(dst, east, separator == 'T'), date)
}

// Append appends v as 1 year 2 mons -3 days +04:05:06.
func (v Interval) Append(dst []byte) []byte {
	if v.IsInfinite() {
		return appendInfinity(dst, v.Micros)
	}
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	names := [...]string{" year", " mon", " day"}
	for i, n := range [...]int32{v.Months / 12, v.Months % 12, v.Days} {
		if n == 0 {
			continue
		}
		begin(int64(n))
		if dst = append(strconv.AppendInt(dst, int64(n), 10), names[i]...); n != 1 {
			dst = append(dst, 's')
		}
	}
	if v.Micros == 0 && len(dst) > start {
		return dst
	}
	if begin(v.Micros); v.Micros < 0 {
		dst = append(dst, '-')
	}
	return AppendTime(dst, v.Micros)
}

func (v Interval) String() string { return string(v.Append(nil)) }
