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
	register(datetimeFamily, declareFieldFunctions)
	register(datetimeFamily, declareUnitArithmetic)
}

func declareFieldFunctions(f *family) {
	for _, c := range []struct {
		name, doc string
		unit      datetime.Unit
		plus      int
	}{
		{"year", "The year.", datetime.UnitYear, 0},
		{"quarter", "The quarter, from 1 to 4.", datetime.UnitQuarter, 0},
		{"month", "The month, from 1 to 12.", datetime.UnitMonth, 0},
		{"week", "The ISO 8601 week of the year.", datetime.UnitWeek, 0},
		{"dayofyear", "The day of the year, from 1.", datetime.UnitDayOfYear, 0},
		{"dayofmonth, day", "The day of the month, from 1.", datetime.UnitDay, 0},
		{"dayofweek", "The day of the week, from 1 for Sunday.", datetime.UnitDayOfWeek, 1},
	} {
		field := func(date int64) int64 {
			n, _ := calendarField(c.unit, date)
			return int64(n + c.plus)
		}
		f.add(c.name, c.doc, integerField(tDate, nil, field))
		if c.name == "year" || c.name == "month" {
			f.add(c.name, c.doc, intervalField(c.name))
		}
		f.add(c.name, c.doc, forTimestamps(func(t codec[int64], zone *time.Location) body {
			return integerField(t, zone, func(ts int64) int64 { return field(datetime.FloorDiv(ts, datetime.Day)) })
		})...)
	}
	for _, c := range []struct {
		name, doc string
		field     func(int64) int64
	}{
		{"hour", "The hour, from 0 to 23.", func(t int64) int64 { return datetime.FloorMod(t, datetime.Day) / datetime.Hour }},
		{"minute", "The minute of the hour.", func(t int64) int64 { return datetime.FloorMod(t, datetime.Hour) / datetime.Minute }},
		{"second", "The whole second of the minute.", func(t int64) int64 { return datetime.FloorMod(t, datetime.Minute) / datetime.Second }},
	} {
		f.add(c.name, c.doc, integerField(tTime, nil, c.field), intervalField(c.name))
		f.add(c.name, c.doc, forTimestamps(func(t codec[int64], zone *time.Location) body { return integerField(t, zone, c.field) })...)
	}
}

// intervalField is the whole part of what extract gives for an interval.
func intervalField(unit string) body {
	return inlined(types{tInterval.Type}, tInt8.Type, func(args []*expr.Expr) (*expr.Expr, error) {
		field, err := expr.Call("extract", expr.Text(unit), args[0])
		if err == nil {
			field, err = expr.Call("trunc", field)
		}
		if err != nil {
			return nil, err
		}
		return expr.Cast(field, tInt8.Type, expr.Explicit)
	})
}

// integerField applies field to the wall clock. An infinity gives NULL.
func integerField(t codec[int64], zone *time.Location, field func(int64) int64) body {
	return vectorized(types{t.Type}, tInt8.Type, func(*expr.Site) expr.Kernel {
		shifts := zone != nil && zone != time.UTC
		return func(f *expr.Frame) {
			out := f.Words()
			for i, x := range f.Args[0].Words[:len(out)] {
				if datetime.IsInfinite(x) {
					f.Fail(i, expr.ErrNull)
					x = 0
				} else if shifts {
					x = datetime.ToLocal(x, zone)
				}
				out[i] = field(x)
			}
		}
	}).total().cheap()
}

func declareUnitArithmetic(f *family) {
	for name, round := range map[string]func(timeUnit, int64, *time.Location) (int64, *sqlerr.Error){
		"floor": truncateTimestamp, "ceil, ceiling": ceilTimestamp,
	} {
		f.add(name, "Rounds a date, time or timestamp to a unit, which is written (t TO unit).",
			append(forTimestamps(func(t codec[int64], zone *time.Location) body {
				return try2(t, tUnit, t, func(ts int64, u unitArg) (int64, *sqlerr.Error) { return round(u.value, ts, zone) })
			}), try2(tTime, tUnit, tTime, func(clock int64, u unitArg) (int64, *sqlerr.Error) {
				clock, err := round(u.value, clock, nil)
				return datetime.FloorMod(clock, datetime.Day), err
			}), try2(tDate, tUnit, tDate, func(date int64, u unitArg) (int64, *sqlerr.Error) {
				ts, err := datetime.DateToTimestamp(date)
				if err == nil {
					ts, err = round(u.value, ts, nil)
				}
				return datetime.TimestampToDate(ts), err
			}))...)
	}
	f.add("timestampadd", "Adds a number of units. A date stays one if the unit is a day or more.",
		append(forTimestamps(func(t codec[int64], zone *time.Location) body {
			return try3(tUnit, tInt8, t, t, func(u unitArg, n, ts int64) (int64, *sqlerr.Error) { return addUnits(u.value, n, ts, zone) })
		}), try3(tUnit, tInt8, tTime, tTime, func(u unitArg, n, clock int64) (int64, *sqlerr.Error) {
			clock, err := addUnits(u.value, n, clock, nil)
			return datetime.FloorMod(clock, datetime.Day), err
		}), inlined(types{tText.Type, tInt8.Type, tDate.Type}, tDate.Type, expandDateAdd))...)
	f.add("timestampdiff", "The whole units from the first time to the second.",
		append(forTimestamps(func(t codec[int64], zone *time.Location) body {
			return try3(tUnit, t, t, tInt4, func(u unitArg, from, to int64) (int64, *sqlerr.Error) { return countUnits(u.value, from, to, zone) })
		}), try3(tUnit, tTime, tTime, tInt4, func(u unitArg, from, to int64) (int64, *sqlerr.Error) {
			return countUnits(u.value, from, to, nil)
		}),
			castingArgs("timestampdiff", types{tText.Type, tDate.Type, tDate.Type},
				types{tText.Type, tTimestamp.Type, tTimestamp.Type}, tInt4.Type))...)
	f.add("to_timestamp_ltz", "The instant that is some seconds (precision 0), milliseconds (3) or microseconds (6) after 1970 began.",
		try2(tInt8, tInt4, tTimestampTZ, epochToInstant).defaults("3"),
		try2(tNumeric, tInt4, tTimestampTZ, fractionalEpochToInstant).defaults("3"),
		castingArgs("to_timestamp_ltz", types{tFloat8.Type, tInt4.Type}, types{tNumeric.Type}, tTimestampTZ.Type).defaults("3"),
		castingArgs("to_timestamp_ltz", types{tInt4.Type, tInt4.Type}, types{tInt8.Type}, tTimestampTZ.Type).defaults("3"))
}

func ceilTimestamp(u timeUnit, ts int64, zone *time.Location) (int64, *sqlerr.Error) {
	start, err := truncateTimestamp(u, ts, zone)
	if err != nil || start == ts {
		return start, err
	}
	next, err := addUnits(u, 1, start, zone)
	if err != nil || zone == nil || u.Unit < datetime.UnitDay {
		return next, err
	}
	return truncateTimestamp(u, next, zone) // A change of the clocks may have made start later than midnight.
}

func addUnits(u timeUnit, n, ts int64, zone *time.Location) (int64, *sqlerr.Error) {
	if !u.IsLength() {
		return 0, u.refused(timestampKind(zone))
	}
	if limit := math.MaxInt64 / max(u.Micros(), u.Months()); n > limit || n < -limit {
		return 0, datetime.ErrTimestampRange
	}
	var days, micros int64
	if micros = n * u.Micros(); u.Unit >= datetime.UnitDay {
		days, micros = micros/datetime.Day, 0
	}
	v, err := datetime.MakeInterval(n*u.Months(), days, micros)
	if err != nil {
		return 0, datetime.ErrTimestampRange
	}
	return datetime.AddInterval(ts, v, zone)
}

func expandDateAdd(args []*expr.Expr) (*expr.Expr, error) {
	ts, err := expr.Cast(args[2], tTimestamp.Type, expr.Explicit)
	if err != nil {
		return nil, err
	}
	sum, err := expr.Call("timestampadd", args[0], args[1], ts)
	if name, ok := literalText(args[0]); ok && err == nil && datetime.UnitNamed(name) >= datetime.UnitDay {
		return expr.Cast(sum, tDate.Type, expr.Explicit)
	}
	return sum, err
}

// literalText returns the value of a text constant.
func literalText(e *expr.Expr) (string, bool) {
	if e.Op != expr.OpConstant || e.IsNull() {
		return "", false
	}
	text, _ := changelog.ReadSpan(e.Value)
	return string(text), true
}

func countUnits(u timeUnit, from, to int64, zone *time.Location) (int64, *sqlerr.Error) {
	if !u.IsLength() {
		return 0, u.refused(timestampKind(zone))
	}
	if u.Unit >= datetime.UnitDay {
		from, to = datetime.ToLocal(from, zone), datetime.ToLocal(to, zone)
	}
	if v, err := datetime.Difference(to, from); err != nil || v.IsInfinite() {
		return 0, datetime.ErrIntervalRange
	}
	if u.Months() > 0 {
		return wholeMonths(from, to) / u.Months(), nil
	}
	return expr.RangeOf(changelog.Int4).Check((to - from) / u.Micros())
}

// wholeMonths returns the most months that can be added to the earlier time without passing the later.
func wholeMonths(from, to int64) int64 {
	if to < from {
		return -wholeMonths(to, from)
	}
	date, clock := datetime.Split(from)
	y0, m0, _ := datetime.Civil(date)
	y1, m1, _ := datetime.Civil(datetime.TimestampToDate(to))
	months := int64((y1-y0)*12 + m1 - m0)
	if datetime.AddMonths(date, months)*datetime.Day+clock > to {
		months--
	}
	return months
}

// epochUnit returns the microseconds in a count of the given precision.
func epochUnit(precision int64) (int64, *sqlerr.Error) {
	if precision < 0 || precision > datetime.MaxPrecision {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "precision %d must be between 0 and %d", precision, datetime.MaxPrecision)
	}
	return int64(math.Pow10(int(datetime.MaxPrecision - precision))), nil
}

func epochToInstant(count, precision int64) (int64, *sqlerr.Error) {
	unit, err := epochUnit(precision)
	if err != nil {
		return 0, err
	}
	if count < datetime.MinTimestamp/unit || count > datetime.MaxTimestamp/unit {
		return 0, expr.ErrNull
	}
	return count * unit, nil
}

func fractionalEpochToInstant(count decimal.Decimal, precision int64) (int64, *sqlerr.Error) {
	unit, err := epochUnit(precision)
	if err != nil {
		return 0, err
	}
	product, err := count.Mul(decimal.FromInt(unit))
	micros, fits := product.Int64()
	if err != nil || !fits {
		return 0, expr.ErrNull
	}
	return epochToInstant(micros, datetime.MaxPrecision)
}
