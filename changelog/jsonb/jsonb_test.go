package jsonb

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// FuzzCanonical checks validity and meaning against encoding/json.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{"b":[1,2.50,{"z":null,"a":"]"}],"a":true,"b":1e2}`, ` "\u00e9\ud83d\ude00\n" `, `[[],{},-0]`, `{"a":}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		invalid := Validate(text)
		if !utf8.Valid(text) || invalid == ErrTooDeep {
			return
		}
		if (invalid == nil) != json.Valid(text) {
			t.Fatalf("%q: %v", text, invalid)
		}
		canonical, err := AppendCanonical(nil, text)
		var want, got any
		if err != nil || json.Unmarshal(text, &want) != nil {
			return
		}
		if err := json.Unmarshal(canonical, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %q", text, canonical)
		}
		v := Value(canonical)
		if again, _ := AppendCanonical(nil, AppendIndented(nil, v)); !bytes.Equal(again, canonical) {
			t.Fatalf("%q became %q, and then %q", text, canonical, again)
		}
		if !v.Contains(v) || !v.HasUniqueKeys() {
			t.Fatalf("%q does not contain itself, or repeats a key", canonical)
		}
	})
}

func TestSortKeys(t *testing.T) {
	ordered := []string{
		`[]`, `null`, `""`, `"a"`, `-1`, `2`, `10.0`, `false`, `true`,
		`[null]`, `[9]`, `[[]]`, `[1, 1]`, `{}`, `{"a": 2}`, `{"b": 1}`,
	}
	for i, text := range ordered[1:] {
		if bytes.Compare(Value(ordered[i]).AppendSortKey(nil), Value(text).AppendSortKey(nil)) >= 0 {
			t.Errorf("%s is not before %s", ordered[i], text)
		}
	}
}

func TestGrowthIsBounded(t *testing.T) {
	text := append(append([]byte("["), bytes.Repeat([]byte("1e99999,"), 1000)...), "0]"...)
	if _, err := AppendCanonical(nil, text); err == nil || err.Code != sqlerr.ProgramLimitExceeded {
		t.Errorf("got %v", err)
	}
}
