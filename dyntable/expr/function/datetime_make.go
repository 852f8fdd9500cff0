package function

import (
	"math"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(datetimeFamily, declareTimeConstructors)
	register(datetimeFamily, declareZoneConversions)
}

func declareTimeConstructors(f *family) {
	n, seconds := tInt4.Type, tFloat8.Type
	fields, names := types{n, n, n, n, n, seconds, tText.Type}, []string{"year", "month", "mday", "hour", "min", "sec", "timezone"}
	f.add("make_date", "The date of a year, month and day. A negative year is BC.",
		try3(tInt4, tInt4, tInt4, tDate, makeDate).named("year", "month", "day"))
	f.add("make_time", "The time of an hour, minute and second.", try3(tInt4, tInt4, tFloat8, tTime, makeTime).named(names[3:6]...))
	for name, t := range map[string]changelog.Type{"timestamp": tTimestamp.Type, "timestamptz": tTimestampTZ.Type} {
		f.add(name, "The "+name+" of a date and a time.", inlined(types{tDate.Type, tTime.Type}, t, func(args []*expr.Expr) (*expr.Expr, error) {
			sum, err := expr.Call("+", args...)
			if err != nil {
				return nil, err
			}
			return expr.Cast(sum, t, expr.Implicit)
		}))
	}
	f.add("last_day", "The last day of a date's month (Flink).", func1(tDate, tDate, lastDay), func1(tTimestamp, tDate, func(ts int64) int64 {
		return lastDay(datetime.TimestampToDate(ts))
	}))
	f.add("make_timestamp", "The timestamp of a year, month, day, hour, minute and second.",
		rowwise(fields[:6], tTimestamp.Type, eachRow(makeTimestamp(nil))).named(names[:6]...))
	inZone := func(s *expr.Site) rowFunc { return makeTimestamp(s.Env.Location()) }
	f.add("make_timestamptz", "Like make_timestamp, in the given or the session's time zone.",
		rowwise(fields[:6], tTimestampTZ.Type, inZone).named(names[:6]...).stable(),
		rowwise(fields, tTimestampTZ.Type, inZone).named(names...))
	f.add("make_interval", "The interval of some years, months, weeks, days, hours, minutes and seconds.",
		rowwise(types{n, n, n, n, n, n, seconds}, tInterval.Type, eachRow(makeInterval)).
			named("years", "months", "weeks", "days", "hours", "mins", "secs").defaults("0", "0", "0", "0", "0", "0", "0"))
	f.add("to_timestamp", "The instant that is some seconds after 1970 began.", try1(tFloat8, tTimestampTZ, secondsToInstant))
	f.add("generate_series", "The timestamps from a start to a stop, by a step.",
		timestampSeries(tTimestamp.Type, tTimestamp.Type, tInterval.Type),
		timestampSeries(tTimestampTZ.Type, tTimestampTZ.Type, tInterval.Type).stable(),
		timestampSeries(tTimestampTZ.Type, tTimestampTZ.Type, tInterval.Type, tText.Type))
}

func declareZoneConversions(f *family) {
	for _, c := range []struct {
		from, to codec[int64]
		convert  func(int64, *time.Location) int64
		sign     int64
	}{{tTimestampTZ, tTimestamp, datetime.ToLocal, 1}, {tTimestamp, tTimestampTZ, datetime.FromLocal, -1}} {
		f.add("timezone", "AT TIME ZONE: an instant as a zone's wall clock shows it, or the reverse.",
			try2(tZone, c.from, c.to, func(zone zoneArg, ts int64) (int64, *sqlerr.Error) {
				if zone.err != nil {
					return 0, zone.err
				}
				return checkConverted(c.convert(ts, zone.value))
			}),
			try2(tInterval, c.from, c.to, func(east datetime.Interval, ts int64) (int64, *sqlerr.Error) {
				switch {
				case datetime.IsInfinite(ts):
					return ts, nil
				case east.Months != 0 || east.Days != 0 || east.Micros > 7*datetime.Day || east.Micros < -7*datetime.Day:
					return 0, sqlerr.New(sqlerr.InvalidParameterValue, `interval time zone "%s" must not include months or days`, east)
				}
				return datetime.CheckTimestamp(ts + c.sign*(east.Micros-east.Micros%datetime.Second))
			}),
			zoned(func(zone *time.Location) body {
				return try1(c.from, c.to, func(ts int64) (int64, *sqlerr.Error) { return checkConverted(c.convert(ts, zone)) })
			}))
	}
}

// checkConverted refuses a timestamp that a zone's offset has moved out of range.
func checkConverted(ts int64) (int64, *sqlerr.Error) {
	if datetime.IsInfinite(ts) {
		return ts, nil
	}
	return datetime.CheckTimestamp(ts)
}

func makeDate(year, month, day int64) (int64, *sqlerr.Error) {
	y := int(year)
	if y < 0 {
		y++
	}
	if year == 0 || !datetime.ValidDay(y, int(month), int(day)) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return datetime.CheckDate(datetime.DateOf(y, int(month), int(day)))
}

func makeTime(hour, minute int64, second float64) (int64, *sqlerr.Error) {
	if hour >= 0 && hour <= 24 && minute >= 0 && minute <= 59 && second >= 0 && second <= 60 {
		if clock := hour*datetime.Hour + minute*datetime.Minute + int64(math.RoundToEven(second*1e6)); clock <= datetime.Day {
			return clock, nil
		}
	}
	return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
}

// makeTimestamp reads the wall clock of zone, unless a seventh argument names another.
func makeTimestamp(zone *time.Location) rowFunc {
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		date, err := makeDate(args[0].Words[i], args[1].Words[i], args[2].Words[i])
		if err != nil {
			return err
		}
		clock, err := makeTime(args[3].Words[i], args[4].Words[i], args[5].Floats()[i])
		if err != nil {
			return err
		}
		if len(args) > 6 {
			if zone, err = zoneOrISOOffset(args[6].Text(i)); err != nil {
				return err
			}
		}
		local, err := datetime.Combine(date, clock)
		if err != nil {
			return err
		}
		ts, err := datetime.CheckTimestamp(datetime.FromLocal(local, zone))
		out.AppendInt(ts)
		return err
	}
}

// zoneOrISOOffset looks up a zone, where a bare offset is east of Greenwich.
func zoneOrISOOffset(name string) (*time.Location, *sqlerr.Error) {
	switch {
	case name == "":
	case name[0] == '+' || name[0] == '-':
		return datetime.JavaZone(name)
	case name[0] >= '0' && name[0] <= '9':
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	return datetime.LookupZone(name)
}

func makeInterval(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	n := func(arg int) int64 { return args[arg].Words[i] }
	seconds := math.RoundToEven(args[6].Floats()[i] * 1e6)
	whole, _ := decimal.FromInt(n(4)*60 + n(5)).Mul(decimal.FromInt(datetime.Minute))
	micros, fits := whole.Add(decimal.FromInt(int64(seconds))).Int64()
	if !fits || math.IsNaN(seconds) || math.Abs(seconds) >= 1<<63 {
		return datetime.ErrIntervalRange
	}
	v, err := datetime.MakeInterval(n(0)*12+n(1), n(2)*7+n(3), micros)
	if err == nil {
		out.AppendInterval(v)
	}
	return err
}

func secondsToInstant(seconds float64) (int64, *sqlerr.Error) {
	switch {
	case math.IsInf(seconds, 0):
		return datetime.InfiniteInterval(int(math.Copysign(1, seconds))).Micros, nil
	case math.IsNaN(seconds):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.Abs(seconds) > float64(datetime.MaxTimestamp/datetime.Second):
		return 0, datetime.ErrTimestampRange
	}
	const year2000 = 946684800 // PostgreSQL counts from there, which decides how the last digit is rounded.
	return datetime.CheckTimestamp(int64(math.RoundToEven((seconds-year2000)*1e6)) + year2000*datetime.Second)
}

func timestampSeries(params ...changelog.Type) body {
	return generated(params, params[0], func(s *expr.Site) expr.Generator {
		var series timeSeries
		if params[0].Kind == changelog.TimestampTZ {
			series.zone = s.Env.Location()
		}
		return expr.Generator{Open: series.open, Next: series.next}
	})
}

type timeSeries struct {
	at, stop int64
	step     datetime.Interval
	zone     *time.Location
	done     bool
}

func (s *timeSeries) open(args []*changelog.Vector, row int) (err *sqlerr.Error) {
	s.at, s.stop, s.step, s.done = args[0].Words[row], args[1].Words[row], args[2].Interval(row), false
	switch {
	case s.step.Sign() == 0:
		return errSeriesStep
	case s.step.IsInfinite():
		return sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot be infinite")
	case len(args) > 3:
		s.zone, err = datetime.LookupZone(args[3].Text(row))
	}
	return err
}

func (s *timeSeries) next(out []*changelog.Vector) bool {
	if s.done || s.at != s.stop && (s.at > s.stop) == (s.step.Sign() > 0) {
		return false
	}
	out[0].AppendInt(s.at)
	at, err := datetime.AddInterval(s.at, s.step, s.zone)
	s.at, s.done = at, err != nil || at == s.at
	return true
}

func lastDay(date int64) int64 {
	if datetime.IsInfinite(date) {
		return date
	}
	year, month, day := datetime.Civil(date)
	return date + int64(datetime.DaysInMonth(year, month)-day)
}
