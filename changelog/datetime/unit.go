package datetime

import "strings"

// Unit is a field of a date, a time or an interval.
type Unit uint8

// The units. Those up to UnitMillennium are lengths of time, in order.
const (
	NoUnit Unit = iota
	UnitMicrosecond
	UnitMillisecond
	UnitSecond
	UnitMinute
	UnitHour
	UnitDay
	UnitWeek
	UnitMonth
	UnitQuarter
	UnitYear
	UnitDecade
	UnitCentury
	UnitMillennium
	UnitEpoch
	UnitDayOfWeek
	UnitISODayOfWeek
	UnitDayOfYear
	UnitISOYear
	UnitJulian
	UnitZone
	UnitZoneHour
	UnitZoneMinute
)

var units = [...]struct {
	names          string
	micros, months int64
}{
	UnitMicrosecond:  {names: "microsecond microseconds microsecon us usec usecs usecond useconds", micros: 1},
	UnitMillisecond:  {names: "millisecond milliseconds millisecon ms msec msecs msecond mseconds", micros: Millisecond},
	UnitSecond:       {names: "second seconds s sec secs", micros: Second},
	UnitMinute:       {names: "minute minutes m min mins", micros: Minute},
	UnitHour:         {names: "hour hours h hr hrs", micros: Hour},
	UnitDay:          {names: "day days d", micros: Day},
	UnitWeek:         {names: "week weeks w", micros: 7 * Day},
	UnitMonth:        {names: "month months mon mons", months: 1},
	UnitQuarter:      {names: "quarter quarters qtr", months: 3},
	UnitYear:         {names: "year years y yr yrs", months: 12},
	UnitDecade:       {names: "decade decades dec decs", months: 120},
	UnitCentury:      {names: "century centuries c cent", months: 1200},
	UnitMillennium:   {names: "millennium millennia mil mils", months: 12000},
	UnitEpoch:        {names: "epoch"},
	UnitDayOfWeek:    {names: "dow"},
	UnitISODayOfWeek: {names: "isodow"},
	UnitDayOfYear:    {names: "doy"},
	UnitISOYear:      {names: "isoyear"},
	UnitJulian:       {names: "julian j jd"},
	UnitZone:         {names: "timezone"},
	UnitZoneHour:     {names: "timezone_hour timezone_h"},
	UnitZoneMinute:   {names: "timezone_minute timezone_m"},
}

var unitsByName = func() map[string]Unit {
	byName := map[string]Unit{}
	for unit, u := range units {
		for name := range strings.FieldsSeq(u.names) {
			byName[name] = Unit(unit)
		}
	}
	return byName
}()

// UnitNamed returns the unit that has the name or abbreviation, in any case, or NoUnit.
func UnitNamed(name string) Unit { return unitsByName[strings.ToLower(name)] }

func (u Unit) String() string {
	name, _, _ := strings.Cut(units[u].names, " ")
	return name
}

// Micros returns the length of a unit up to a week, and otherwise 0.
func (u Unit) Micros() int64 { return units[u].micros }

// Months returns the length of a unit from a month to a millennium, and otherwise 0.
func (u Unit) Months() int64 { return units[u].months }

// IsLength reports whether u is a length of time.
func (u Unit) IsLength() bool { return u >= UnitMicrosecond && u <= UnitMillennium }
