package function

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(datetimeFamily, func(f *family) {
		f.add("extract", "A field of a date, time, timestamp or interval.",
			append(extractors(tNumeric, func(d decimal.Decimal, _ datetime.Unit) decimal.Decimal { return d }),
				try2(tUnit, tDate, tNumeric, extractFromDate))...)
		f.add("date_part", "Like extract, but the result is a float.",
			append(extractors(tFloat8, floatField),
				castingArgs("date_part", types{tText.Type, tDate.Type}, types{tText.Type, tTimestamp.Type}, tFloat8.Type))...)
		f.add("date_trunc", "The start of the unit in which a timestamp falls, or an interval cut to a unit.",
			append(forTimestamps(func(t codec[int64], zone *time.Location) body {
				return try2(tUnit, t, t, func(u unitArg, ts int64) (int64, *sqlerr.Error) { return truncateTimestamp(u.value, ts, zone) })
			}), try3(tUnit, tTimestampTZ, tZone, tTimestampTZ, func(u unitArg, ts int64, zone zoneArg) (int64, *sqlerr.Error) {
				if zone.err != nil {
					return 0, zone.err
				}
				return truncateTimestamp(u.value, ts, zone.value)
			}), try2(tUnit, tInterval, tInterval, truncateInterval))...)
		f.add("date_bin", "The start of the stride, counted from an origin, in which a timestamp falls.",
			try3(tInterval, tTimestamp, tTimestamp, tTimestamp, binTimestamp),
			try3(tInterval, tTimestampTZ, tTimestampTZ, tTimestampTZ, binTimestamp))
	})
}

func extractors[R any](r codec[R], convert func(decimal.Decimal, datetime.Unit) R) []body {
	return append(
		forTimestamps(func(t codec[int64], zone *time.Location) body {
			return extractor(t, r, convert, func(u timeUnit, ts int64) (decimal.Decimal, *sqlerr.Error) {
				return extractFromTimestamp(u, ts, zone)
			})
		}),
		extractor(tTime, r, convert, extractFromTime), extractor(tInterval, r, convert, extractFromInterval))
}

func extractor[T, R any](t codec[T], r codec[R], convert func(decimal.Decimal, datetime.Unit) R,
	extract func(timeUnit, T) (decimal.Decimal, *sqlerr.Error),
) body {
	return try2(tUnit, t, r, func(u unitArg, x T) (R, *sqlerr.Error) {
		d, err := extract(u.value, x)
		return convert(d, u.value.Unit), err
	})
}

// floatField converts a field. Seconds are the sum of two floats, to agree with PostgreSQL in the last digit.
func floatField(d decimal.Decimal, unit datetime.Unit) float64 {
	if micros, ok := d.Small(); ok && (unit == datetime.UnitSecond || unit == datetime.UnitMillisecond) {
		fraction, size := micros%datetime.Second, unit.Micros()
		return float64((micros-fraction)/size) + float64(fraction)/float64(size)
	}
	return d.Float64()
}

func timestampKind(zone *time.Location) changelog.Kind {
	if zone == nil {
		return changelog.Timestamp
	}
	return changelog.TimestampTZ
}

// calendarField returns a field that depends only on the day.
func calendarField(unit datetime.Unit, date int64) (n int, ok bool) {
	switch unit {
	case datetime.UnitDayOfWeek:
		return datetime.Weekday(date), true
	case datetime.UnitISODayOfWeek:
		return datetime.ISOWeekday(date), true
	case datetime.UnitDayOfYear:
		return datetime.YearDay(date), true
	case datetime.UnitJulian:
		return int(datetime.JulianDay(date)), true
	case datetime.UnitWeek:
		_, week := datetime.ISOWeek(date)
		return week, true
	case datetime.UnitISOYear:
		year, _ := datetime.ISOWeek(date)
		return datetime.Ordinal(year, 1), true
	}
	switch year, month, day := datetime.Civil(date); unit {
	case datetime.UnitDay:
		return day, true
	case datetime.UnitMonth:
		return month, true
	case datetime.UnitQuarter:
		return (month + 2) / 3, true
	case datetime.UnitDecade:
		return int(datetime.FloorDiv(int64(year), 10)), true
	case datetime.UnitYear, datetime.UnitCentury, datetime.UnitMillennium:
		return datetime.Ordinal(year, int(unit.Months()/12)), true
	}
	return 0, false
}

// clockField returns a field of a time of day, or of an interval's time.
func clockField(unit datetime.Unit, clock int64) (d decimal.Decimal, ok bool) {
	switch unit {
	case datetime.UnitHour:
		return decimal.FromInt(clock / datetime.Hour), true
	case datetime.UnitMinute:
		return decimal.FromInt(clock / datetime.Minute % 60), true
	case datetime.UnitSecond:
		return decimal.New(clock%datetime.Minute, 6), true
	case datetime.UnitMillisecond:
		return decimal.New(clock%datetime.Minute, 3), true
	}
	return decimal.FromInt(clock % datetime.Minute), unit == datetime.UnitMicrosecond
}

// infiniteField is infinite for a field that only grows, and NULL for one that repeats.
func infiniteField(unit datetime.Unit, sign int64) (decimal.Decimal, *sqlerr.Error) {
	if unit >= datetime.UnitYear && unit <= datetime.UnitEpoch || unit == datetime.UnitISOYear || unit == datetime.UnitJulian {
		return decimal.Inf(int(sign)), nil
	}
	return decimal.Decimal{}, expr.ErrNull
}

func extractFromDate(arg unitArg, date int64) (decimal.Decimal, *sqlerr.Error) {
	u := arg.value
	switch {
	case u.Unit < datetime.UnitDay || u.Unit >= datetime.UnitZone:
		return decimal.Decimal{}, u.refused(changelog.Date)
	case datetime.IsInfinite(date):
		return infiniteField(u.Unit, date)
	case u.Unit == datetime.UnitEpoch:
		return decimal.FromInt(date * (datetime.Day / datetime.Second)), nil
	}
	n, _ := calendarField(u.Unit, date)
	return decimal.FromInt(int64(n)), nil
}

func extractFromTime(u timeUnit, clock int64) (decimal.Decimal, *sqlerr.Error) {
	if d, ok := clockField(u.Unit, clock); ok {
		return d, nil
	}
	if u.Unit == datetime.UnitEpoch {
		return decimal.New(clock, 6), nil
	}
	return decimal.Decimal{}, u.refused(changelog.Time)
}

func extractFromTimestamp(u timeUnit, ts int64, zone *time.Location) (decimal.Decimal, *sqlerr.Error) {
	switch {
	case u.Unit == datetime.NoUnit || u.Unit >= datetime.UnitZone && zone == nil:
		return decimal.Decimal{}, u.refused(timestampKind(zone))
	case datetime.IsInfinite(ts):
		return infiniteField(u.Unit, ts)
	case u.Unit == datetime.UnitEpoch:
		return decimal.New(ts, 6), nil
	}
	east := int64(datetime.Offset(ts, zone))
	date, clock := datetime.Split(ts + east*datetime.Second)
	switch u.Unit {
	case datetime.UnitZone:
		return decimal.FromInt(east), nil
	case datetime.UnitZoneHour:
		return decimal.FromInt(east / 3600), nil
	case datetime.UnitZoneMinute:
		return decimal.FromInt(east / 60 % 60), nil
	case datetime.UnitJulian:
		fraction, err := decimal.FromInt(clock).Div(decimal.FromInt(datetime.Day))
		return fraction.Add(decimal.FromInt(datetime.JulianDay(date))), err
	}
	if d, ok := clockField(u.Unit, clock); ok {
		return d, nil
	}
	n, _ := calendarField(u.Unit, date)
	return decimal.FromInt(int64(n)), nil
}

func extractFromInterval(u timeUnit, v datetime.Interval) (decimal.Decimal, *sqlerr.Error) {
	months, days := int64(v.Months), int64(v.Days)
	switch {
	case u.Unit == datetime.NoUnit || u.Unit > datetime.UnitEpoch:
		return decimal.Decimal{}, u.refused(changelog.Interval)
	case v.IsInfinite() && (u.Unit == datetime.UnitHour || u.Unit == datetime.UnitDay):
		return decimal.Inf(v.Sign()), nil
	case v.IsInfinite():
		return infiniteField(u.Unit, months)
	}
	switch u.Unit {
	case datetime.UnitEpoch:
		const quarterDay = 6 * 3600 // a year is 365.25 days, and a month 30
		return decimal.FromInt((1461*(months/12) + 120*(months%12) + 4*days) * quarterDay).Add(decimal.New(v.Micros, 6)), nil
	case datetime.UnitDay:
		return decimal.FromInt(days), nil
	case datetime.UnitWeek:
		return decimal.FromInt(days / 7), nil
	case datetime.UnitMonth:
		return decimal.FromInt(months % 12), nil
	case datetime.UnitQuarter:
		return decimal.FromInt(months%12/3 + (months>>63 | 1)), nil
	}
	if d, ok := clockField(u.Unit, v.Micros); ok {
		return d, nil
	}
	return decimal.FromInt(months / u.Months()), nil
}

func truncateTimestamp(u timeUnit, ts int64, zone *time.Location) (int64, *sqlerr.Error) {
	switch {
	case !u.IsLength():
		return 0, u.refused(timestampKind(zone))
	case datetime.IsInfinite(ts):
		return ts, nil
	}
	return datetime.CheckTimestamp(datetime.TruncateIn(ts, u.Unit, zone))
}

func truncateInterval(arg unitArg, v datetime.Interval) (datetime.Interval, *sqlerr.Error) {
	switch u := arg.value; {
	case !u.IsLength() || u.Unit == datetime.UnitWeek:
		return v, u.refused(changelog.Interval)
	case v.IsInfinite():
	case u.Months() > 0:
		v = datetime.Interval{Months: v.Months - v.Months%int32(u.Months())}
	case u.Unit == datetime.UnitDay:
		v.Micros = 0
	default:
		v.Micros -= v.Micros % u.Micros()
	}
	return v, nil
}

func binTimestamp(stride datetime.Interval, ts, origin int64) (int64, *sqlerr.Error) {
	size, fixed := stride.Fixed()
	switch {
	case datetime.IsInfinite(ts):
		return ts, nil
	case datetime.IsInfinite(origin):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "origin out of range")
	case stride.Months != 0 && !stride.IsInfinite():
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case !fixed:
		return 0, datetime.ErrIntervalRange
	case size <= 0:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	past := datetime.FloorMod(datetime.FloorMod(ts, size)-datetime.FloorMod(origin, size), size)
	if past > ts-datetime.MinTimestamp && ts < 0 {
		return 0, datetime.ErrTimestampRange
	}
	return datetime.CheckTimestamp(ts - past)
}
