package jsonpath

import (
	"strings"
	"testing"

	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
)

var (
	document  = jsonb.Value(`{"a": [1, 2.5, {"b": "xy"}], "k k": null}`)
	variables = jsonb.Value(`{"n": 2}`)

	examples = map[string]string{
		`$.a[0 to 1, last].b`:                        `["xy"]`,
		`$.["a"].length()`:                           `[3]`,
		`strict $.x-request-id`:                      `2203A`,
		`$['k k']`:                                   `[null]`,
		`$.a ? (@ > $n || @.b starts with "x")`:      `[2.5, {"b": "xy"}]`,
		`strict $.** ? (@ like_regex "^X" flag "i")`: `["xy"]`,
		`-$.a[1].floor() * ($.a.size() + 1)`:         `[-8]`,
		`exists($.z) || ($.a[0] == "1") is unknown`:  `[true]`,
		`strict $.z`:                                 `2203A`,
		`$.a +`:                                      `42601`,
		`@`:                                          `42601`,
		`$.a[2].keyvalue().key`:                      `["b"]`,
		`$.**{2 to last}.type()`:                     `["number", "number", "object", "string"]`,
		`"2024-01-02".datetime() < "2024-01-02 00:00:01".datetime()`: `[true]`,
		`$.a.time()`:               `0A000`,
		`$missing`:                 `42704`,
		strings.Repeat("(", 1<<20): `54001`,
	}
)

func query(text string, doc jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	path, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return path.Query(nil, doc, variables)
}

func TestQuery(t *testing.T) {
	for text, want := range examples {
		items, err := query(text, document)
		got := string(jsonb.AppendArray(nil, items))
		if err != nil {
			got = string(err.Code)
		}
		if got != want {
			t.Errorf("%.60s gives %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	deep := jsonb.Value(strings.Repeat("[", 200) + strings.Repeat("]", 200))
	if _, err := query("$"+strings.Repeat(".**", 20), deep); err != errTooCostly {
		t.Errorf("got %v", err)
	}
}

func FuzzQuery(f *testing.F) {
	for text := range examples {
		f.Add(text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		items, _ := query(text, document)
		for _, item := range items {
			if err := jsonb.Validate(item); err != nil {
				t.Fatalf("%q gives %q: %v", text, item, err)
			}
		}
	})
}
