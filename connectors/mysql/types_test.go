package mysql

import (
	"slices"
	"testing"

	"streamsql/connectors/sqldb"
)

// FuzzParseType checks that no text panics it, and that the labels of an enum read back.
func FuzzParseType(f *testing.F) {
	for _, seed := range []string{"", "int(11) unsigned", "enum('", `a'b\`, "x,y)", "decimal(10,"} {
		f.Add(seed, "b")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		columnOf("c", first, second)
		got := parseType("enum(" + sqldb.Literal(Dialect{}, first) + "," + sqldb.Literal(Dialect{}, second) + ")")
		if !slices.Equal(got.arguments, []string{first, second}) || got.unsigned {
			t.Fatalf("got %+v", got)
		}
	})
}
