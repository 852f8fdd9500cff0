package function

import (
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/internal/sqlerr"
)

const datetimeFamily = "Dates and times"

// zoneArg is a time zone that is passed by name.
type zoneArg = prepared[*time.Location]

var (
	tZone     = preparedText(datetime.LookupZone)
	tJavaZone = preparedText(datetime.JavaZone)
)

// timeUnit is a unit that is passed by name. It is NoUnit if the name is unknown.
type timeUnit struct {
	datetime.Unit
	name string
}

type unitArg = prepared[timeUnit]

var tUnit = preparedText(func(name string) (timeUnit, *sqlerr.Error) {
	name = strings.ToLower(name)
	return timeUnit{datetime.UnitNamed(strings.TrimPrefix(name, "sql_tsi_")), name}, nil
})

// refused is the error for a unit that a type does not have.
func (u timeUnit) refused(kind changelog.Kind) *sqlerr.Error {
	if u.Unit == datetime.NoUnit {
		return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, u.name, kind)
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, u.name, kind)
}

// forTimestamps builds an overload for timestamps, where the zone is nil, and one for instants.
func forTimestamps(build func(t codec[int64], zone *time.Location) body) []body {
	return []body{build(tTimestamp, nil), zoned(func(zone *time.Location) body { return build(tTimestampTZ, zone) })}
}
