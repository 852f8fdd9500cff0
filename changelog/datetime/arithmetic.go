package datetime

import (
	"time"

	"streamsql/internal/sqlerr"
)

// AddMonths moves a finite date by months. A day that the month lacks becomes its last.
func AddMonths(date, months int64) int64 {
	year, month, day := Civil(date)
	months += int64(year)*12 + int64(month-1)
	year, month = int(FloorDiv(months, 12)), int(FloorMod(months, 12))+1
	return DateOf(year, month, min(day, DaysInMonth(year, month)))
}

// AddInterval returns ts + v. Months and days move the zone's wall clock, in
// that order; the zone is nil for a timestamp that has none.
func AddInterval(ts int64, v Interval, zone *time.Location) (int64, *sqlerr.Error) {
	switch {
	case v.IsInfinite() && IsInfinite(ts) && ts != v.Micros:
		return 0, ErrTimestampRange
	case v.IsInfinite():
		return v.Micros, nil
	case IsInfinite(ts):
		return ts, nil
	}
	if v.Months != 0 {
		date, clock := Split(ToLocal(ts, zone))
		local, err := Combine(AddMonths(date, int64(v.Months)), clock)
		if err != nil {
			return 0, ErrTimestampRange
		}
		ts = FromLocal(local, zone)
	}
	if v.Days != 0 {
		date, clock := Split(ToLocal(ts, zone))
		local, err := Combine(date+int64(v.Days), clock)
		if err != nil {
			return 0, ErrTimestampRange
		}
		ts = FromLocal(local, zone)
	}
	if ts, ok := addChecked(ts, v.Micros); ok {
		return CheckTimestamp(ts)
	}
	return 0, ErrTimestampRange
}

// SubInterval returns ts - v, as [AddInterval] does.
func SubInterval(ts int64, v Interval, zone *time.Location) (int64, *sqlerr.Error) {
	v, err := v.Neg()
	if err != nil {
		return 0, err
	}
	return AddInterval(ts, v, zone)
}

// Difference returns a - b in days of 24 hours and a time.
func Difference(a, b int64) (Interval, *sqlerr.Error) {
	if IsInfinite(a) || IsInfinite(b) {
		return infiniteDifference(a, b)
	}
	micros, ok := addChecked(a, -b)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Days: int32(micros / Day), Micros: micros % Day}, nil
}

func infiniteDifference(a, b int64) (Interval, *sqlerr.Error) {
	return infiniteProduct(float64(a) - float64(b))
}

// Age returns a - b in the years, months and days of the calendar.
func Age(a, b int64) (Interval, *sqlerr.Error) {
	if IsInfinite(a) || IsInfinite(b) {
		return infiniteDifference(a, b)
	}
	laterDate, laterClock := Split(max(a, b))
	earlierDate, earlierClock := Split(min(a, b))
	y1, m1, d1 := Civil(laterDate)
	y0, m0, d0 := Civil(earlierDate)
	v := Interval{Months: int32((y1-y0)*12 + m1 - m0), Days: int32(d1 - d0), Micros: laterClock - earlierClock}
	if v.Micros < 0 {
		v.Days, v.Micros = v.Days-1, v.Micros+Day
	}
	if v.Days < 0 {
		v.Months, v.Days = v.Months-1, v.Days+int32(DaysInMonth(y0, m0))
	}
	if a < b {
		return v.Neg()
	}
	return v, nil
}

// Truncate returns the start of the unit, which is a length of time, in which a timestamp falls.
func Truncate(ts int64, unit Unit) int64 {
	if IsInfinite(ts) {
		return ts
	}
	if unit <= UnitDay {
		return ts - FloorMod(ts, unit.Micros())
	}
	date := FloorDiv(ts, Day)
	if unit == UnitWeek {
		return (date + int64(1-ISOWeekday(date))) * Day
	}
	year, month, _ := Civil(date)
	months, origin := int64(year*12+month-1), int64(0)
	if unit >= UnitCentury {
		origin = 12 // centuries and millennia begin with a year 1
	}
	months -= FloorMod(months-origin, unit.Months())
	return DateOf(int(FloorDiv(months, 12)), int(FloorMod(months, 12))+1, 1) * Day
}

// TruncateIn is [Truncate] for an instant, by the zone's wall clock.
func TruncateIn(ts int64, unit Unit, zone *time.Location) int64 {
	local := ToLocal(ts, zone)
	if unit < UnitDay {
		// The offset stays, so an hour that is shown twice is two hours.
		return Truncate(local, unit) + (ts - local)
	}
	return FromLocal(Truncate(local, unit), zone)
}
