package datetime

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the server must not depend on the host's zone files

	"streamsql/internal/sqlerr"
)

// maxZoneName is longer than the name of any zone.
const maxZoneName = 64

// regions holds the zones of the tz database that were asked for, by lower-case name.
var regions sync.Map

// Zone returns the zone that PostgreSQL means by name: one of the tz database,
// in any case, an abbreviation such as PST, or a POSIX offset such as UTC+3,
// which is west of Greenwich. Zone accepts the String of what it returns.
func Zone(name string) (*time.Location, error) {
	zone, err := LookupZone(name)
	if err != nil {
		return nil, err
	}
	return zone, nil
}

// LookupZone is [Zone] with the type of error that expressions pass on.
func LookupZone(name string) (*time.Location, *sqlerr.Error) {
	if zone := namedZone(name); zone != nil {
		return zone, nil
	}
	label, offset := name, ""
	if i := strings.IndexByte(name, '>'); strings.HasPrefix(name, "<") && i > 0 {
		label, offset = name[1:i], name[i+1:]
	} else if i := strings.IndexAny(name, "+-0123456789"); i >= 0 {
		label, offset = name[:i], name[i:]
	}
	if west, ok := parseOffset(offset); ok && len(name) <= maxZoneName && !strings.ContainsAny(label, "/ ") {
		return time.FixedZone(strings.ToUpper(strings.Clone(name)), -west), nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// JavaZone is like [LookupZone], but an offset such as GMT+08:00 is east of Greenwich, as in Flink.
func JavaZone(name string) (*time.Location, *sqlerr.Error) {
	if east, ok := parseOffset(strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")); ok {
		return FixedZone(east), nil
	}
	return LookupZone(name)
}

// FixedZone returns the zone that is always the given number of seconds east of Greenwich.
func FixedZone(east int) *time.Location {
	return time.FixedZone("<"+string(AppendOffset(nil, east))+">"+string(AppendOffset(nil, -east)), east)
}

func namedZone(name string) *time.Location {
	if len(name) > maxZoneName {
		return nil
	}
	lower := strings.ToLower(name)
	if lower == "utc" {
		return time.UTC
	}
	if zone, ok := regions.Load(lower); ok {
		return zone.(*time.Location)
	}
	var zone *time.Location
	if minutes, ok := abbreviations[lower]; ok {
		zone = time.FixedZone(strings.Clone(strings.ToUpper(lower)), minutes*60)
	} else if spelling, ok := regionSpellings()[lower]; ok {
		zone, _ = time.LoadLocation(spelling) // nil if it fails
	}
	if zone != nil {
		regions.Store(strings.Clone(lower), zone)
	}
	return zone
}

// abbreviations are minutes east of Greenwich.
var abbreviations = map[string]int{
	"z": 0, "zulu": 0, "ut": 0, "uct": 0, "gmt": 0, "wet": 0, "west": 60, "bst": 60, "wat": 60,
	"cet": 60, "cest": 120, "met": 60, "mest": 120, "mez": 60, "mesz": 120, "eet": 120, "eest": 180,
	"sast": 120, "ist": 120, "idt": 180, "msk": 180, "eat": 180, "pkt": 300, "npt": 345, "ict": 420,
	"hkt": 480, "sgt": 480, "myt": 480, "pht": 480, "awst": 480, "jst": 540, "kst": 540,
	"acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
	"nst": -210, "ndt": -150, "brt": -180, "brst": -120, "art": -180, "ast": -240, "adt": -180,
	"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480, "pdt": -420,
	"akst": -540, "akdt": -480, "hst": -600,
}

// parseOffset reads [sign]h[:mm[:ss]] as seconds.
func parseOffset(s string) (seconds int, ok bool) {
	s, sign := cutSign(s)
	unit := 3600
	for part := range strings.SplitSeq(s, ":") {
		n, ok := atoi(part)
		if !ok || unit == 0 || n > 59 {
			return 0, false
		}
		seconds, unit = seconds+n*unit, unit/60
	}
	return sign * seconds, true
}

// Offset returns how many seconds the zone is east of Greenwich at an instant.
func Offset(ts int64, zone *time.Location) int {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, east := time.UnixMicro(ts).In(zone).Zone()
	return east
}

// Abbreviation returns the zone's short name at an instant, such as CEST.
func Abbreviation(ts int64, zone *time.Location) string {
	if zone == nil {
		return "UTC"
	}
	name, _ := time.UnixMicro(ts).In(zone).Zone()
	if label, _, ok := strings.Cut(name, ">"); ok {
		return label[1:]
	}
	if i := strings.IndexAny(name, "+-0123456789"); i > 0 {
		return name[:i]
	}
	return name
}

// ToLocal returns what the zone's clocks show at an instant.
func ToLocal(ts int64, zone *time.Location) int64 {
	if zone == time.UTC || IsInfinite(ts) {
		return ts
	}
	return ts + int64(Offset(ts, zone))*Second
}

// FromLocal returns the instant at which the zone's clocks show local. A time
// that is shown twice is the later instant, and one that is skipped takes the
// offset from before the change.
func FromLocal(local int64, zone *time.Location) int64 {
	if zone == time.UTC || IsInfinite(local) {
		return local
	}
	after := Offset(local+Day, zone)
	if ts := local - int64(after)*Second; Offset(ts, zone) == after {
		return ts
	}
	return local - int64(Offset(local-Day, zone))*Second
}
