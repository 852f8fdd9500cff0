package datetime

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestCalendarMatchesPackageTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		date := rapid.OneOf(rapid.Int64Range(MinDate, MaxDate), rapid.Int64Range(-40000, 60000)).Draw(t, "date")
		want := time.Unix(date*86400, 0).UTC()
		year, month, day := Civil(date)
		isoYear, week := ISOWeek(date)
		wantYear, wantWeek := want.ISOWeek()
		got := [...]int{year, month, day, Weekday(date), YearDay(date), isoYear, week}
		if got != [...]int{want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), want.YearDay(), wantYear, wantWeek} {
			t.Fatalf("day %d has the fields %v, want those of %s", date, got, want)
		}
		if DateOf(year, month, day) != date || DateOfISOWeek(isoYear, week)+int64(ISOWeekday(date)-1) != date {
			t.Fatalf("day %d does not come back from its fields %v", date, got)
		}
	})
}

func TestRangeEnds(t *testing.T) {
	for got, want := range map[string]string{
		string(AppendDate(nil, MaxDate)):           "5874897-12-31",
		string(AppendTimestamp(nil, MinTimestamp)): "4714-11-24 00:00:00 BC",
		string(AppendTimestamp(nil, MaxTimestamp)): "294199-12-31 23:59:59.999999",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestZoneNamesReadBack(t *testing.T) {
	for name, east := range map[string]int{
		"utc": 0, "asia/kolkata": 19800, "PST": -8 * 3600, "UTC+3": -3 * 3600, "-02:30": 9000, FixedZone(3600).String(): 3600,
	} {
		for range 2 {
			zone, err := Zone(name)
			if err != nil || Offset(0, zone) != east {
				t.Fatalf("%s is %v, %v; want the offset %d", name, zone, err, east)
			}
			name = zone.String()
		}
	}
	for _, name := range []string{"", "Local", "localtime", "../UTC", "/etc/localtime", "Mars/Olympus", "America"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%q is a zone", name)
		}
	}
}

func TestEveryRegionLoads(t *testing.T) {
	for lower, name := range regionSpellings() {
		if zone, err := Zone(lower); err != nil || !strings.EqualFold(zone.String(), name) {
			t.Errorf("%s is %v, %v; want %s", lower, zone, err, name)
		}
	}
}

func TestQualifiedInterval(t *testing.T) {
	for _, c := range []struct {
		text        string
		first, last Unit
		want        string
	}{
		{"1-2", UnitYear, UnitMonth, "1 year 2 mons"},
		{"14", UnitMonth, NoUnit, "1 year 2 mons"},
		{"1 02:03:04", UnitDay, UnitMinute, "1 day 02:03:00"},
		{"1 2", UnitDay, UnitHour, "1 day 02:00:00"},
		{"2:03", UnitMinute, UnitSecond, "00:02:03"},
		{"1.5", UnitDay, NoUnit, "1 day"},
		{"0.25", UnitSecond, NoUnit, "00:00:00.25"},
		{"2", UnitWeek, NoUnit, "14 days"},
	} {
		if got, err := ParseInterval(c.text, c.first, c.last); err != nil || got.String() != c.want {
			t.Errorf("'%s' %s TO %s is %s, %v; want %s", c.text, c.first, c.last, got, err, c.want)
		}
	}
}

// FuzzParseISO checks the fast path against the general one.
func FuzzParseISO(f *testing.F) {
	for _, seed := range []string{"2024-02-29", "2024-05-06T07:08:09.123456789Z", "1969-12-31 23:59:59-03:30", "2024-05-06 07:08:09+0530"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if local, offset, _, ok := ParseISO([]byte(text)); ok && len(text) <= maxInput {
			want, zone, err := Reader{}.readTimestamp(text, "timestamp")
			if err != nil || local != want || local-offset != FromLocal(want, zone) {
				t.Fatalf("%q is %d at offset %d, want %d in %s, %v", text, local, offset, want, zone, err)
			}
		}
	})
}

func BenchmarkParseISO(b *testing.B) {
	text := []byte("2024-05-06 07:08:09.123")
	for b.Loop() {
		ParseISO(text)
	}
}

func BenchmarkAppendTimestamp(b *testing.B) {
	buf := make([]byte, 0, 32)
	for b.Loop() {
		AppendTimestamp(buf, 1715000000123000)
	}
}
