// Package datetime has the calendar, the intervals and the zones of SQL, with
// PostgreSQL's input, output and arithmetic.
//
// Values are plain integers. A date is days since 1970-01-01 in the proleptic
// Gregorian calendar, a time is microseconds since midnight, and a timestamp is
// microseconds since 1970-01-01 00:00. A timestamp with a zone counts in UTC;
// [ToLocal] and [FromLocal] convert between it and a wall clock. Dates and
// timestamps may be [Infinity] or [NegInfinity]. A nil zone is UTC.
package datetime

import (
	"math"

	"streamsql/internal/sqlerr"
)

// Lengths of time, in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// The infinite dates and timestamps.
const (
	Infinity    int64 = math.MaxInt64
	NegInfinity int64 = math.MinInt64
)

// The range of finite values. Timestamps end 77 years before PostgreSQL's,
// which count from the year 2000.
const (
	MinDate      int64 = -julianEpoch // 4714-11-24 BC
	MaxDate      int64 = 2145042905   // 5874897-12-31
	MinTimestamp       = MinDate * Day
	MaxTimestamp       = maxTimestampDate*Day + Day - 1

	maxTimestampDate int64 = 106734815 // 294199-12-31
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
)

// The errors for results outside the range of their type.
var (
	ErrDateRange      = sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range")
	ErrTimestampRange = sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range")
	ErrIntervalRange  = sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
)

// IsInfinite reports whether a date or timestamp is one of the infinities.
func IsInfinite(x int64) bool { return x == Infinity || x == NegInfinity }

// CheckDate returns date if it is finite and in range.
func CheckDate(date int64) (int64, *sqlerr.Error) {
	if date < MinDate || date > MaxDate {
		return 0, ErrDateRange
	}
	return date, nil
}

// CheckTimestamp returns ts if it is finite and in range.
func CheckTimestamp(ts int64) (int64, *sqlerr.Error) {
	if ts < MinTimestamp || ts > MaxTimestamp {
		return 0, ErrTimestampRange
	}
	return ts, nil
}

// FloorDiv divides by a positive b, rounding down.
func FloorDiv(a, b int64) int64 {
	q := a / b
	return q + (a-q*b)>>63
}

// FloorMod is the remainder of [FloorDiv], which is never negative.
func FloorMod(a, b int64) int64 {
	r := a % b
	return r + b&(r>>63)
}

// The calendar repeats every era of 400 years. Counting years from March puts
// the leap day last, and eraShift makes every day that can occur positive.
const (
	eraDays  = 146097
	eraShift = 1 << 24
	// marchEpoch is the number of days from 0000-03-01 to 1970-01-01.
	marchEpoch = 719468
)

// DateOf returns the date of a day of the calendar. Year 0 is 1 BC, and month is from 1 to 12.
func DateOf(year, month, day int) int64 {
	y, m := uint64(year+400*eraShift), uint64(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	century := y / 100
	return int64(y*365+y/4-century+century/4+(153*m-457)/5) + int64(day) - 1 - marchEpoch - eraDays*eraShift
}

// Civil is the inverse of [DateOf].
func Civil(date int64) (year, month, day int) {
	quarters := 4*uint64(date+marchEpoch+eraDays*eraShift) + 3
	century := quarters / eraDays
	quarters = quarters%eraDays | 3
	dayOfYear := quarters % 1461 / 4
	m := (5*dayOfYear + 461) / 153
	year, month, day = int(100*century+quarters/1461)-400*eraShift, int(m), int(dayOfYear-(153*m-457)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// IsLeap reports whether the year has 366 days.
func IsLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// DaysInMonth returns the length of a month, which is from 1 to 12.
func DaysInMonth(year, month int) int {
	if month != 2 {
		return 30 + (month+month>>3)&1
	}
	if IsLeap(year) {
		return 29
	}
	return 28
}

// ValidDay reports whether the calendar has such a day.
func ValidDay(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= DaysInMonth(year, month)
}

// Weekday returns the day of the week, from 0 for Sunday.
func Weekday(date int64) int { return int(FloorMod(date+4, 7)) }

// ISOWeekday returns the day of the week, from 1 for Monday to 7.
func ISOWeekday(date int64) int { return int(FloorMod(date+3, 7)) + 1 }

// YearDay returns the day of the year, from 1.
func YearDay(date int64) int {
	year, _, _ := Civil(date)
	return int(date-DateOf(year, 1, 1)) + 1
}

// ISOWeek returns the ISO 8601 year and week of a date.
func ISOWeek(date int64) (year, week int) {
	thursday := date + int64(4-ISOWeekday(date))
	year, _, _ = Civil(thursday)
	return year, int(thursday-DateOf(year, 1, 1))/7 + 1
}

// DateOfISOWeek returns the Monday of an ISO 8601 week.
func DateOfISOWeek(year, week int) int64 {
	fourth := DateOf(year, 1, 4)
	return fourth + int64(1-ISOWeekday(fourth)+7*(week-1))
}

// JulianDay returns the number of days since 4714-11-24 BC.
func JulianDay(date int64) int64 { return date + julianEpoch }

// Split returns the date and the time of day of a finite timestamp.
func Split(ts int64) (date, clock int64) {
	date = FloorDiv(ts, Day)
	return date, ts - date*Day
}

// SplitClock returns the parts of a time of day. They all have the sign of clock.
func SplitClock(clock int64) (hour, minute, second, micros int) {
	seconds := clock / Second
	return int(seconds / 3600), int(seconds / 60 % 60), int(seconds % 60), int(clock % Second)
}

// Combine returns the timestamp at a time of day on a date.
func Combine(date, clock int64) (int64, *sqlerr.Error) {
	switch {
	case IsInfinite(date):
		return date, nil
	case date < MinDate || date > maxTimestampDate:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return CheckTimestamp(date*Day + clock)
}

// DateToTimestamp returns the midnight that begins a date.
func DateToTimestamp(date int64) (int64, *sqlerr.Error) { return Combine(date, 0) }

// TimestampToDate returns the date in which a timestamp falls.
func TimestampToDate(ts int64) int64 {
	if IsInfinite(ts) {
		return ts
	}
	return FloorDiv(ts, Day)
}

var precisionUnits = [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// MaxPrecision is the number of fraction digits that a second has.
const MaxPrecision = 6

// RoundMicros rounds a time or an interval's time to a number of fraction digits, half away from zero.
func RoundMicros(micros int64, precision int) int64 {
	unit := precisionUnits[min(max(precision, 0), MaxPrecision)]
	rest := micros % unit
	rounded := micros - rest
	if 2*rest >= unit && rounded <= math.MaxInt64-unit {
		return rounded + unit
	}
	if -2*rest >= unit && rounded >= math.MinInt64+unit {
		return rounded - unit
	}
	return rounded
}

// RoundTimestamp applies the modifier of timestamp(precision). As in
// PostgreSQL, a half rounds away from the start of the year 2000.
func RoundTimestamp(ts int64, precision int) int64 {
	const year2000 = 10957 * Day
	if precision >= MaxPrecision || precision >= 3 && ts%Millisecond == 0 || IsInfinite(ts) {
		return ts
	}
	return RoundMicros(ts-year2000, precision) + year2000
}

// Ordinal returns the century or millennium of a year, given that span in years. There is no number 0.
func Ordinal(year, span int) int {
	if year > 0 {
		return (year + span - 1) / span
	}
	return year/span - 1
}
