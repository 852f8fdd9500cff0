package changelog_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
)

// orders lists values in ascending order. Those in one group are equal.
var orders = []struct {
	typ    changelog.Type
	groups [][]string
}{
	{changelog.Int8.Type(), [][]string{
		{"-9223372036854775808"}, {"-257"}, {"-256"}, {"-2"}, {"-1"}, {"0"}, {"1"}, {"255"}, {"256"}, {"9223372036854775807"},
	}},
	{changelog.Float8.Type(), [][]string{{"-inf"}, {"-1.5"}, {"-5e-324"}, {"0", "-0"}, {"1"}, {"inf"}, {"nan"}}},
	{changelog.Numeric.Type(), [][]string{
		{"-inf"}, {"-1e40"}, {"-1.01"}, {"-1", "-1.00"}, {"0", "0.000"}, {"1e-200"}, {"0.1"}, {"0.11"},
		{"10", "10.000000000000000000000"}, {"36028797018963968"}, {"inf"}, {"nan"},
	}},
	{changelog.Text.Type(), [][]string{{""}, {"a"}, {"a\x01"}, {"ab"}, {string(bytes.Repeat([]byte("b"), 300))}, {"é"}}},
	{changelog.Bytea.Type(), [][]string{{`\x`}, {`\x00`}, {`\x0000`}, {`\x0001`}, {`\x01`}, {`\xff`}}},
	{changelog.Interval.Type(), [][]string{{"-infinity"}, {"-1 s"}, {"0", "1 day -24 h"}, {"1 mon", "720 h"}, {"infinity"}}},
	{changelog.JSONB.Type(), [][]string{{"null"}, {`"a"`}, {"1", "1.0"}, {"[2]"}, {"[1, 1]"}, {`{"a": 1}`, `{"a": 1.0}`}}},
	{changelog.ArrayOf(changelog.Numeric.Type()), [][]string{{"{}"}, {"{1}", "{1.0}"}, {"{1,1e40}"}, {"{1,NULL}"}, {"{2}"}, {"{NULL}"}}},
	{changelog.MapOf(changelog.Text.Type(), changelog.Int4.Type()), [][]string{{"{}"}, {"{a=1}"}, {"{a=1,b=0}", "{b=0,a=1}"}, {"{a=2}"}}},
}

// sample returns the values of one of orders, then a NULL, with the place of each in the order.
func sample(n int) (v *changelog.Vector, ranks []int) {
	v = changelog.NewVector(orders[n].typ)
	for rank, group := range orders[n].groups {
		for _, text := range group {
			if err := pgtext.Parser(v.Type, nil)(v, []byte(text)); err != nil {
				panic(err)
			}
			ranks = append(ranks, rank)
		}
	}
	v.AppendNull()
	return v, append(ranks, len(orders[n].groups))
}

func TestOrder(t *testing.T) {
	for n := range orders {
		v, ranks := sample(n)
		for i := range ranks {
			for j := range ranks {
				want := min(max(ranks[i]-ranks[j], -1), 1)
				if !v.IsNull(i) && !v.IsNull(j) && changelog.Compare(v, i, v, j) != want {
					t.Errorf("%s: values %d and %d do not compare as %d", v.Type, i, j, want)
				}
				for descending, want := range map[bool]int{false: want, true: -want} {
					a, b := changelog.AppendSortKey(nil, v, i, descending, descending), changelog.AppendSortKey(nil, v, j, descending, descending)
					if bytes.Compare(a, b) != want || want != 0 && bytes.HasPrefix(a, b) {
						t.Errorf("%s: values %d and %d have the keys %x and %x, want %d", v.Type, i, j, a, b, want)
					}
				}
			}
		}
	}
}

// TestMovingValues checks every way to fill a vector against a list of row numbers.
func TestMovingValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src, _ := sample(rapid.IntRange(0, len(orders)-1).Draw(t, "type"))
		original := slices.Clone(src.Data)
		v, rowLists := changelog.NewVector(src.Type), rapid.SliceOfN(rapid.Int32Range(0, int32(src.Len()-1)), 0, 100)
		var model []int32
		adding := func(add func(rows []int32)) func(*rapid.T) {
			return func(t *rapid.T) {
				rows := rowLists.Draw(t, "rows")
				add(rows)
				model = append(model, rows...)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"AppendRows": adding(func(rows []int32) { v.AppendRows(src, rows) }),
			"Gather":     adding(func(rows []int32) { v.Gather(src, rows); model = nil }),
			"AppendAll": adding(func(rows []int32) {
				part := changelog.NewVector(src.Type)
				part.Gather(src, rows)
				v.AppendAll(part)
			}),
			"AppendFrom": adding(func(rows []int32) {
				for _, row := range rows {
					v.AppendFrom(src, int(row))
				}
			}),
			"ReadAll": adding(func(rows []int32) {
				var stored []byte
				for _, row := range rows {
					stored = changelog.AppendValue(stored, src, int(row))
				}
				if v.ReadAll(stored); changelog.Count(stored) != len(rows) {
					t.Fatalf("%d values count as %d", len(rows), changelog.Count(stored))
				}
			}),
			"Truncate": func(t *rapid.T) {
				model = model[:rapid.IntRange(0, len(model)).Draw(t, "length")]
				v.Truncate(len(model))
			},
			"": func(t *rapid.T) {
				if v.Len() != len(model) || !bytes.Equal(src.Data, original) {
					t.Fatalf("%d values, want %d; or the source changed", v.Len(), len(model))
				}
				for i, row := range model {
					if !bytes.Equal(changelog.AppendValue(nil, v, i), changelog.AppendValue(nil, src, int(row))) {
						t.Fatalf("value %d is not value %d of the source", i, row)
					}
				}
			},
		})
	})
}

func TestWordsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word, tail := rapid.Int64().Draw(t, "word"), rapid.SliceOfN(rapid.Byte(), 0, 10).Draw(t, "tail")
		if got, rest := changelog.ReadWord(append(changelog.AppendWord(nil, word), tail...)); got != word || !bytes.Equal(rest, tail) {
			t.Fatalf("read %d and %x", got, rest)
		}
	})
}
