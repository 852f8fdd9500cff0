package datetime

import (
	"cmp"
	"math"

	"streamsql/internal/sqlerr"
)

// Interval is a length of time in three parts, because months and days vary in
// length. When all parts are at their greatest or least, it is infinite.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// monthDays is the length of a month wherever one must be assumed.
const monthDays = 30

// InfiniteInterval returns the infinity of the given sign.
func InfiniteInterval(sign int) Interval {
	if sign < 0 {
		return Interval{math.MinInt32, math.MinInt32, math.MinInt64}
	}
	return Interval{math.MaxInt32, math.MaxInt32, math.MaxInt64}
}

// IsInfinite reports whether v is one of the infinities.
func (v Interval) IsInfinite() bool { return v == InfiniteInterval(int(v.Months)) }

// MakeInterval returns a finite interval, if the parts fit.
func MakeInterval(months, days, micros int64) (Interval, *sqlerr.Error) {
	v := Interval{int32(months), int32(days), micros}
	if int64(v.Months) != months || int64(v.Days) != days || v.IsInfinite() {
		return Interval{}, ErrIntervalRange
	}
	return v, nil
}

// Span returns the length by which intervals compare, in which a month is 30
// days. The microseconds are less than a day, and not negative.
func (v Interval) Span() (days, micros int64) {
	return int64(v.Months)*monthDays + int64(v.Days) + FloorDiv(v.Micros, Day), FloorMod(v.Micros, Day)
}

// Cmp returns -1, 0 or 1 as v is shorter than, as long as or longer than o.
func (v Interval) Cmp(o Interval) int {
	vDays, vMicros := v.Span()
	oDays, oMicros := o.Span()
	return cmp.Or(cmp.Compare(vDays, oDays), cmp.Compare(vMicros, oMicros))
}

// Sign returns -1, 0 or 1.
func (v Interval) Sign() int { return v.Cmp(Interval{}) }

// Fixed returns the length in microseconds, with days of 24 hours. It fails if v has months or is too long.
func (v Interval) Fixed() (micros int64, ok bool) {
	micros, ok = mulAdd(int64(v.Days), Day, v.Micros)
	return micros, ok && v.Months == 0
}

func addChecked(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (a^sum)&(b^sum) >= 0
}

// mulAdd returns n*unit + rest, for a positive unit.
func mulAdd(n, unit, rest int64) (sum int64, ok bool) {
	sum, ok = addChecked(n*unit, rest)
	return sum, ok && n <= math.MaxInt64/unit && n >= math.MinInt64/unit
}

// Neg returns -v.
func (v Interval) Neg() (Interval, *sqlerr.Error) {
	switch {
	case v.IsInfinite():
		return InfiniteInterval(-int(v.Months)), nil
	case v.Micros == math.MinInt64:
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(-int64(v.Months), -int64(v.Days), -v.Micros)
}

// Add returns v + o.
func (v Interval) Add(o Interval) (Interval, *sqlerr.Error) {
	micros, ok := addChecked(v.Micros, o.Micros)
	switch {
	case v.IsInfinite() && (v == o || !o.IsInfinite()):
		return v, nil
	case o.IsInfinite() && !v.IsInfinite():
		return o, nil
	case !ok || v.IsInfinite():
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(v.Months)+int64(o.Months), int64(v.Days)+int64(o.Days), micros)
}

// Sub returns v - o.
func (v Interval) Sub(o Interval) (Interval, *sqlerr.Error) {
	o, err := o.Neg()
	if err != nil {
		return Interval{}, err
	}
	return v.Add(o)
}

// Mul returns v * factor. Fractions of months become days, and those of days become time.
func (v Interval) Mul(factor float64) (Interval, *sqlerr.Error) {
	if v.IsInfinite() || math.IsInf(factor, 0) {
		return infiniteProduct(float64(v.Sign()) * factor)
	}
	return fromFractions(float64(v.Months)*factor, float64(v.Days)*factor, float64(v.Micros)*factor)
}

// Div returns v / divisor, with fractions as for Mul.
func (v Interval) Div(divisor float64) (Interval, *sqlerr.Error) {
	switch {
	case divisor == 0:
		return Interval{}, sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	case v.IsInfinite():
		return infiniteProduct(float64(v.Sign()) / divisor)
	}
	return fromFractions(float64(v.Months)/divisor, float64(v.Days)/divisor, float64(v.Micros)/divisor)
}

func infiniteProduct(sign float64) (Interval, *sqlerr.Error) {
	if sign == 0 || math.IsNaN(sign) {
		return Interval{}, ErrIntervalRange
	}
	return InfiniteInterval(cmp.Compare(sign, 0)), nil
}

func fromFractions(months, days, micros float64) (Interval, *sqlerr.Error) {
	const daySeconds = float64(Day / Second)
	// Rounding to millionths keeps a third of 30 days from being just under 10.
	tidy := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthFraction := math.Modf(months)
	days, dayFraction := math.Modf(days)
	extraDays, extraFraction := math.Modf(tidy(monthFraction * monthDays))
	seconds := tidy((dayFraction + extraFraction) * daySeconds)
	carried := math.Trunc(seconds / daySeconds)
	days += extraDays + carried
	micros = math.RoundToEven(micros + (seconds-carried*daySeconds)*1e6)
	if !fitsInt64(months) || !fitsInt64(days) || !fitsInt64(micros) {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(months), int64(days), int64(micros))
}

func fitsInt64(x float64) bool { return x >= -1<<63 && x < 1<<63 }

// borrow moves one unit between two parts of opposite signs, so that they agree.
func borrow(large, small, unit int64) (int64, int64) {
	switch {
	case large > 0 && small < 0:
		return large - 1, small + unit
	case large < 0 && small > 0:
		return large + 1, small - unit
	}
	return large, small
}

// JustifyHours turns each 24 hours into a day.
func (v Interval) JustifyHours() (Interval, *sqlerr.Error) {
	if v.IsInfinite() {
		return v, nil
	}
	days, micros := borrow(int64(v.Days)+v.Micros/Day, v.Micros%Day, Day)
	return MakeInterval(int64(v.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func (v Interval) JustifyDays() (Interval, *sqlerr.Error) {
	if v.IsInfinite() {
		return v, nil
	}
	months, days := borrow(int64(v.Months)+int64(v.Days/monthDays), int64(v.Days%monthDays), monthDays)
	return MakeInterval(months, days, v.Micros)
}

// Justify turns hours into days and days into months, and gives all parts one sign.
func (v Interval) Justify() (Interval, *sqlerr.Error) {
	if v.IsInfinite() {
		return v, nil
	}
	days, micros := v.Span()
	days, micros = borrow(days, micros, Day)
	return MakeInterval(days/monthDays, days%monthDays, micros)
}

// Restrict drops the parts that are smaller than the last field of a qualifier such as DAY TO MINUTE.
func (v Interval) Restrict(last Unit) Interval {
	if v.IsInfinite() {
		return v
	}
	switch last {
	case UnitYear:
		return Interval{Months: v.Months / 12 * 12}
	case UnitMonth:
		return Interval{Months: v.Months}
	case UnitDay, UnitHour, UnitMinute:
		if v.Micros -= v.Micros % last.Micros(); last == UnitDay {
			v.Micros = 0
		}
	}
	return v
}

// Round applies the modifier of interval(precision).
func (v Interval) Round(precision int) Interval {
	if !v.IsInfinite() {
		v.Micros = RoundMicros(v.Micros, precision)
	}
	return v
}
