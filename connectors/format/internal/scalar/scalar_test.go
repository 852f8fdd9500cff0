package scalar

import (
	"math/big"
	"strconv"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

func padded(text string) []byte { return format.Block{Data: []byte(text)}.Padded() }

// FuzzTimestamp checks the quick way against PostgreSQL's rules.
func FuzzTimestamp(f *testing.F) {
	for _, seed := range []string{
		"2024-02-29 23:59:59", "1969-12-31T00:00:00.9995Z", "2024-03-15 10:00:00.123456789-05:30", "9999-12-31 23:59:59.9999999+00:00",
	} {
		f.Add(seed)
	}
	columns := connectortest.Columns("a timestamp, b timestamp(3), c timestamptz(0), d timestamptz")
	f.Fuzz(func(t *testing.T, text string) {
		for _, zone := range []*time.Location{time.UTC, time.FixedZone("east", 3600)} {
			for _, c := range columns {
				s, v := newStamps(c.Type, zone), changelog.NewVector(c.Type)
				if got, end := s.Timestamp(padded(text), 0); end > 0 && end == len(text) {
					if err := pgtext.Parser(c.Type, zone)(v, []byte(text)); err != nil || v.Words[0] != got {
						t.Fatalf("%q as %s: got %d, want %v, %v", text, c.Type, got, v.Words, err)
					}
				}
			}
		}
	})
}

func FuzzIntegers(f *testing.F) {
	for n := int64(1); n < 1e18; n *= 10 {
		f.Add(n)
		f.Add(n - 1)
		f.Add(-n * 7 / 3)
	}
	f.Fuzz(func(t *testing.T, n int64) {
		text := strconv.FormatInt(n, 10)
		if got := string(AppendInteger(nil, n)); got != text {
			t.Fatalf("%d was written as %s", n, got)
		}
		if got, end := Integer(padded(text), 0); -1e18 < n && n < 1e18 && (got != n || end != len(text)) {
			t.Fatalf("%d was read as %d, up to %d", n, got, end)
		}
	})
}

func FuzzScaled(f *testing.F) {
	f.Add("1710496801.2505", int8(3))
	f.Add("-15e-1", int8(0))
	f.Fuzz(func(t *testing.T, text string, shift int8) {
		got, exact, ok := scaled([]byte(text), int(shift))
		if !ok || len(text) > 100 {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		power, _ := new(big.Rat).SetString("1e" + strconv.Itoa(int(shift)))
		miss := want.Sub(want.Mul(want, power), big.NewRat(got, 1))
		if miss.Abs(miss).Cmp(big.NewRat(1, 2)) > 0 || exact != (miss.Sign() == 0) {
			t.Fatalf("%q shifted by %d: got %d, exact %t", text, shift, got, exact)
		}
	})
}
