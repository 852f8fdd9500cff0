package pgtype

import (
	"cmp"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
)

// An interval's modifier has a bit for each of its fields in the upper half, and its precision in the lower.
const (
	allFields     = 0x7fff << 16
	fullPrecision = 0xffff
)

var fieldBits = [...]int32{
	datetime.UnitYear: 1 << 18, datetime.UnitMonth: 1 << 17, datetime.UnitDay: 1 << 19,
	datetime.UnitHour: 1 << 26, datetime.UnitMinute: 1 << 27, datetime.UnitSecond: 1 << 28,
}

func intervalModifier(t changelog.Type) int32 {
	first, last := t.IntervalFields()
	if first == datetime.NoUnit {
		return allFields | t.Precision
	}
	modifier := t.Precision
	if modifier == datetime.MaxPrecision {
		modifier = fullPrecision
	}
	for unit := last; unit <= first; unit++ {
		modifier |= fieldBits[unit]
	}
	return modifier
}

func withIntervalModifier(t changelog.Type, modifier int32) changelog.Type {
	t.Modified, t.Precision = true, min(modifier&fullPrecision, datetime.MaxPrecision)
	if modifier&allFields == allFields {
		return t
	}
	var first, last datetime.Unit
	for unit, bit := range fieldBits {
		if modifier&bit != 0 {
			first, last = datetime.Unit(unit), cmp.Or(last, datetime.Unit(unit))
		}
	}
	return t.WithFields(first, last)
}
