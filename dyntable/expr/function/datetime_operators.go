package function

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(datetimeFamily, declareTimeOperators)
	register(datetimeFamily, declareIntervalFunctions)
}

func declareTimeOperators(f *family) {
	date, clock, span := tDate.Type, tTime.Type, tInterval.Type
	f.add("+", "Adds days to a date, a time to a date, or an interval to a date, time, timestamp or interval.",
		shiftTimestamp(tTimestamp, 1), shiftTimestamp(tTimestampTZ, 1).stable(),
		try2(tDate, tInt4, tDate, addDays),
		try2(tDate, tTime, tTimestamp, datetime.Combine),
		castingArgs("+", types{date, span}, types{tTimestamp.Type}, tTimestamp.Type),
		try2(tTime, tInterval, tTime, func(t int64, v datetime.Interval) (int64, *sqlerr.Error) { return shiftClock(t, v, 1) }),
		try2(tInterval, tInterval, tInterval, datetime.Interval.Add),
		commuted("+", tInt4.Type, date, date), commuted("+", clock, date, tTimestamp.Type),
		commuted("+", span, date, tTimestamp.Type), commuted("+", span, clock, clock),
		commuted("+", span, tTimestamp.Type, tTimestamp.Type), commuted("+", span, tTimestampTZ.Type, tTimestampTZ.Type))
	f.add("-", "Subtracts days or an interval, gives the difference of two dates or times, or negates an interval.",
		shiftTimestamp(tTimestamp, -1), shiftTimestamp(tTimestampTZ, -1).stable(),
		try2(tDate, tInt4, tDate, func(date, days int64) (int64, *sqlerr.Error) { return addDays(date, -days) }),
		try2(tDate, tDate, tInt4, subtractDates),
		castingArgs("-", types{date, span}, types{tTimestamp.Type}, tTimestamp.Type),
		try2(tTime, tInterval, tTime, func(t int64, v datetime.Interval) (int64, *sqlerr.Error) { return shiftClock(t, v, -1) }),
		func2(tTime, tTime, tInterval, func(a, b int64) datetime.Interval { return datetime.Interval{Micros: a - b} }),
		try2(tTimestamp, tTimestamp, tInterval, datetime.Difference),
		try2(tTimestampTZ, tTimestampTZ, tInterval, datetime.Difference),
		try2(tInterval, tInterval, tInterval, datetime.Interval.Sub),
		try1(tInterval, tInterval, datetime.Interval.Neg))
	f.add("date_add", "Adds an interval to an instant, counting days in the given or the session's time zone.",
		castingArgs("+", types{tTimestampTZ.Type, span}, nil, tTimestampTZ.Type), shiftInZone(datetime.AddInterval))
	f.add("date_subtract", "Subtracts an interval from an instant, counting days in the given or the session's time zone.",
		castingArgs("-", types{tTimestampTZ.Type, span}, nil, tTimestampTZ.Type), shiftInZone(datetime.SubInterval))
	f.add("age", "The difference of two timestamps in years, months and days; of one, from today's midnight.",
		append(forTimestamps(func(t codec[int64], zone *time.Location) body {
			return try2(t, t, tInterval, func(a, b int64) (datetime.Interval, *sqlerr.Error) {
				return datetime.Age(datetime.ToLocal(a, zone), datetime.ToLocal(b, zone))
			})
		}), ageToday(tTimestamp.Type), ageToday(tTimestampTZ.Type))...)
	for _, t := range (types{tTimestamp.Type, tTimestampTZ.Type, clock}) {
		f.add("overlaps", "Whether two periods, each a start and an end or a length, share an instant.",
			rowwise(types{t, t, t, t}, tBool.Type, eachRow(periodsOverlap)).takesNulls().total(),
			inlined(types{t, span, t, span}, tBool.Type, expandOverlaps),
			inlined(types{t, t, t, span}, tBool.Type, expandOverlaps),
			inlined(types{t, span, t, t}, tBool.Type, expandOverlaps))
	}
}

func declareIntervalFunctions(f *family) {
	f.add("*", "Multiplies an interval.",
		try2(tInterval, tFloat8, tInterval, datetime.Interval.Mul), commuted("*", tFloat8.Type, tInterval.Type, tInterval.Type))
	f.add("/", "Divides an interval.", try2(tInterval, tFloat8, tInterval, datetime.Interval.Div))
	f.add("justify_hours", "Turns each 24 hours of an interval into a day.", try1(tInterval, tInterval, datetime.Interval.JustifyHours))
	f.add("justify_days", "Turns each 30 days of an interval into a month.", try1(tInterval, tInterval, datetime.Interval.JustifyDays))
	f.add("justify_interval", "Justifies hours and days, and gives all parts one sign.", try1(tInterval, tInterval, datetime.Interval.Justify))
	isFinite := func(x int64) bool { return !datetime.IsInfinite(x) }
	f.add("isfinite", "Whether a date, timestamp or interval is not an infinity.",
		func1(tDate, tBool, isFinite), func1(tTimestamp, tBool, isFinite), func1(tTimestampTZ, tBool, isFinite),
		func1(tInterval, tBool, func(v datetime.Interval) bool { return !v.IsInfinite() }))
}

// shiftTimestamp adds or subtracts an interval. A constant of fixed length takes one addition a row.
func shiftTimestamp(t codec[int64], sign int64) body {
	shift := datetime.AddInterval
	if sign < 0 {
		shift = datetime.SubInterval
	}
	return perSite(func(s *expr.Site) body {
		zone := time.UTC
		if t.Kind == changelog.TimestampTZ {
			zone = s.Env.Location()
		}
		if constant, ok := s.Constant(1); ok {
			v := constant.Interval(0)
			micros, fixed := v.Fixed()
			if fixed && (v.Days == 0 || zone == time.UTC) && micros > -datetime.MaxTimestamp && micros < datetime.MaxTimestamp {
				return vectorized(types{t.Type, tInterval.Type}, t.Type, func(*expr.Site) expr.Kernel { return shiftKernel(sign * micros) })
			}
		}
		return try2(t, tInterval, t, func(ts int64, v datetime.Interval) (int64, *sqlerr.Error) { return shift(ts, v, zone) })
	})
}

func shiftKernel(micros int64) expr.Kernel {
	least, greatest := datetime.MinTimestamp-min(micros, 0), datetime.MaxTimestamp-max(micros, 0)
	return func(f *expr.Frame) {
		out := f.Words()
		for i, ts := range f.Args[0].Words[:len(out)] {
			if out[i] = ts + micros; ts >= least && ts <= greatest {
				continue
			}
			if out[i] = ts; !datetime.IsInfinite(ts) {
				f.Fail(i, datetime.ErrTimestampRange)
			}
		}
	}
}

func shiftInZone(shift func(int64, datetime.Interval, *time.Location) (int64, *sqlerr.Error)) body {
	return try3(tTimestampTZ, tInterval, tZone, tTimestampTZ, func(ts int64, v datetime.Interval, zone zoneArg) (int64, *sqlerr.Error) {
		if zone.err != nil {
			return 0, zone.err
		}
		return shift(ts, v, zone.value)
	})
}

func addDays(date, days int64) (int64, *sqlerr.Error) {
	if datetime.IsInfinite(date) {
		return date, nil
	}
	return datetime.CheckDate(date + days)
}

func subtractDates(a, b int64) (int64, *sqlerr.Error) {
	if datetime.IsInfinite(a) || datetime.IsInfinite(b) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return a - b, nil
}

// shiftClock moves a time of day, which wraps around at midnight.
func shiftClock(clock int64, v datetime.Interval, sign int64) (int64, *sqlerr.Error) {
	if v.IsInfinite() {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot add infinite interval to time")
	}
	return datetime.FloorMod(clock+sign*(v.Micros%datetime.Day), datetime.Day), nil
}

func ageToday(t changelog.Type) body {
	return inlined(types{t}, tInterval.Type, func(args []*expr.Expr) (*expr.Expr, error) {
		today, err := expr.Call("current_date")
		if err != nil {
			return nil, err
		}
		if today, err = expr.Cast(today, t, expr.Explicit); err != nil {
			return nil, err
		}
		return expr.Call("age", today, args[0])
	})
}

// expandOverlaps turns lengths into ends.
func expandOverlaps(args []*expr.Expr) (*expr.Expr, error) {
	for i := 1; i < len(args); i += 2 {
		if args[i].Type.Kind == changelog.Interval {
			var err error
			if args[i], err = expr.Call("+", args[i-1], args[i]); err != nil {
				return nil, err
			}
		}
	}
	return expr.Call("overlaps", args...)
}

// period is the operand of OVERLAPS. An end that is NULL is open.
type period struct {
	start, end  int64
	known, open bool
}

func periodOf(a, b *changelog.Vector, i int) period {
	if a.IsNull(i) {
		a, b = b, a
	}
	if b.IsNull(i) {
		return period{start: a.Words[i], known: !a.IsNull(i), open: true}
	}
	return period{start: min(a.Words[i], b.Words[i]), end: max(a.Words[i], b.Words[i]), known: true}
}

func periodsOverlap(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
	first, second := periodOf(args[0], args[1], i), periodOf(args[2], args[3], i)
	if second.start < first.start {
		first, second = second, first
	}
	switch {
	case !first.known || !second.known:
		return expr.ErrNull
	case !first.open && second.start > first.start && second.start < first.end:
		out.AppendBool(true)
	case first.open || second.open:
		return expr.ErrNull
	default:
		out.AppendBool(first.start == second.start)
	}
	return nil
}
