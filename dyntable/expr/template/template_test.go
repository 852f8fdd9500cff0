package template

import (
	"testing"
	"unicode/utf8"

	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
)

// instant is 2024-03-02 15:04:05.678 in zone.
var (
	zone    = datetime.FixedZone(5*3600 + 1800)
	instant = datetime.FromLocal(datetime.DateOf(2024, 3, 2)*datetime.Day+54245678*datetime.Millisecond, zone)
)

func TestJavaPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXX":                "2024-03-02T15:04:05.678+05:30",
		"yyMMddHHmmssSSSZ":                            "240302150405678+0530",
		"EEEE, d MMMM y, h 'o''clock' a m s.SSSSSS X": "Saturday, 2 March 2024, 3 o'clock PM 4 5.678000 +05:30",
	} {
		compiled, err := Java(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(compiled.AppendTimestamp(nil, instant, zone)); got != want {
			t.Errorf("%s gives %s, want %s", pattern, got, want)
		}
		if local, given, err := compiled.Parse(want); err != nil || datetime.FromLocal(local, given) != instant {
			t.Errorf("%s reads %s as %d in %v, %v", pattern, want, local, given, err)
		}
	}
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", "HH[:mm]"} {
		if _, err := Java(pattern); err == nil {
			t.Errorf("%s is accepted", pattern)
		}
	}
}

// FuzzTemplates checks that no template or input panics, that output is text, and that Resolution holds.
func FuzzTemplates(f *testing.F) {
	f.Add("YYYY-MM-DD HH24:MI:SS.US TZH:TZM", "2024-03-02 15:04:05.6 -03:30")
	f.Add(`FMDay "the" DDth RM Y,YYY BC`, "Monday the 1st XII 2,024 AD")
	f.Add("yyyy-MM-dd HH:mm", "2024-03-02 15:04")
	f.Add("FMS9,990.099", "-1,234.5")
	f.Add("9.99EEEE", "NaN")
	f.Fuzz(func(t *testing.T, text, input string) {
		if !utf8.ValidString(text) {
			return
		}
		templates := []*Time{Postgres(text)}
		if java, err := Java(text); err == nil {
			templates = append(templates, java)
		}
		for _, compiled := range templates {
			if ts, _, err := compiled.Parse(input); err == nil && (ts < datetime.MinTimestamp || ts > datetime.MaxTimestamp) {
				t.Fatalf("%q reads %q as %d", text, input, ts)
			}
			start := instant - instant%compiled.Resolution()
			first, last := compiled.AppendTimestamp(nil, start, nil), compiled.AppendTimestamp(nil, start+compiled.Resolution()-1, nil)
			if string(first) != string(last) || !utf8.Valid(first) {
				t.Fatalf("%q gives %q and then %q", text, first, last)
			}
		}
		if number, err := ForNumbers(text); err == nil {
			read, _ := number.Parse(input)
			plain, _ := decimal.ParseString(input)
			if out := number.Append(number.Append(nil, read), plain); !utf8.Valid(out) {
				t.Fatalf("%q gives %q", text, out)
			}
		}
	})
}
