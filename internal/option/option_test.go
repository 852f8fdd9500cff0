package option

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/internal/sqlerr"
)

var (
	path     = String("path", "Where to read.").Required()
	pin      = Int("pin", "A secret number.", 0, 9999).Secret()
	interval = Duration("source.interval", "How often.").Default("1 min")
	kind     = Enum("fields.#.kind", "How to fill a column.", "random", "sequence").Default("random")
	all      = Set{path, pin, interval, kind, NoEffect("sink.parallelism"), Refused("compact", "Roll larger files.")}
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"fields.a.b.kind", "Sequence", ""},
		{"sink.parallelism", "4", `option "sink.parallelism" has no effect here`},
		{"paht", "x", `unknown option "paht"; did you mean "path"?`},
		{"interval", "1s", `unknown option "interval"; did you mean "source.interval"?`},
		{"fields.id.knid", "random", `unknown option "fields.id.knid"; did you mean "fields.id.kind"?`},
		{"zzzzzzzz", "", `unknown option "zzzzzzzz"`},
		{"compact", "true", `option "compact" is not supported`},
		{"fields.id.kind", "x", `invalid value "x" for option "fields.id.kind": expected one of 'random', 'sequence'`},
		{"pin", "12345", `invalid value "********" for option "pin": expected a whole number from 0 to 9999`},
	} {
		notices, err := all.Check(Values{"path": "p", c.key: c.value})
		got := strings.Join(notices, ";")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s = %s: got %q, want %q", c.key, c.value, got, c.want)
		}
	}
	if _, err := all.Check(nil); !sqlerr.Is(err, sqlerr.InvalidParameterValue) {
		t.Errorf("without a required option: %v", err)
	}
}

func TestValues(t *testing.T) {
	values := Values{"pin": "42", "fields.id.kind": "SEQUENCE", "other": "x"}
	if pin.Get(values) != 42 || interval.Get(values) != time.Minute || path.IsSet(values) {
		t.Error("wrong plain values")
	}
	if kind.For("id").Get(values) != "sequence" || kind.For("name").Get(values) != "random" {
		t.Error("wrong wildcard values")
	}
	if got := all.Parts(values); !maps.Equal(got, map[string]string{"fields.id.kind": "id"}) {
		t.Errorf("parts: %v", got)
	}
	if own, rest := all.Split(values); len(own) != 2 || !maps.Equal(rest, Values{"other": "x"}) {
		t.Errorf("split: %v, %v", own, rest)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"250": 250 * time.Millisecond, "10 s": 10 * time.Second, "1 MIN": time.Minute, "1h30m": 90 * time.Minute,
		"1.5 hours": 90 * time.Minute, "1 day 02:00:03.5": 26*time.Hour + 3500*time.Millisecond, "00:10": 10 * time.Minute, "0": 0,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1 s", "1 month", "1 h 30", "s", "999999999999 d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "128MB": 128 << 20, "1.5 kib": 1536} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1 day 02:00:03.5")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := ParseDuration(d.String()); again != d || err != nil {
			t.Errorf("%q is %v, which reads back as %v, %v", text, d, again, err)
		}
	})
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5 kib")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := ParseSize(text)
		if err != nil {
			return
		}
		if again, err := ParseSize(strconv.FormatInt(size, 10)); again != size || err != nil {
			t.Errorf("%q is %d, which reads back as %d, %v", text, size, again, err)
		}
	})
}
